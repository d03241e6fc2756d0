"""One analysis applied to many series, each fitted separately, in local processes or on a Dask cluster."""

from typing import TYPE_CHECKING

from inference.core.interface import create_lazy_getattr

if TYPE_CHECKING:
    from inference.batches.inputs import get_natural_sort_key
    from inference.batches.overview import fit_each_group
    from inference.batches.run import BatchResult, batch
    from inference.batches.series_result import SeriesResult

__all__ = ["BatchResult", "SeriesResult", "batch", "fit_each_group", "get_natural_sort_key"]

__getattr__ = create_lazy_getattr(__name__)
