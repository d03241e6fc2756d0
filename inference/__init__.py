"""Robust Bayesian fits of data that contain outliers."""

from typing import TYPE_CHECKING

from inference.core.errors import InputError
from inference.core.interface import create_lazy_getattr

if TYPE_CHECKING:
    from inference.api import Fit, compare, fit, stream
    from inference.batches.run import batch
    from inference.export.bundle_reader import read_bundle
    from inference.options.analysis import Analysis
    from inference.results.result import Result
    from inference.tables import Table, load_table, read_table

__all__ = [
    "Analysis",
    "Fit",
    "InputError",
    "Result",
    "Table",
    "batch",
    "compare",
    "fit",
    "load_table",
    "read_bundle",
    "read_table",
    "stream",
]

__getattr__ = create_lazy_getattr(__name__)
