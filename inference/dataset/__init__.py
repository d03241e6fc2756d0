"""Selection of the observations that are fitted: a `Table` and an `Analysis` give a long-form `Dataset`."""

from typing import TYPE_CHECKING

from inference.core.interface import create_lazy_getattr

if TYPE_CHECKING:
    from inference.dataset.columns import find_time_unit
    from inference.dataset.dataset import Dataset
    from inference.dataset.factors import Factor
    from inference.dataset.filters import identify_unit
    from inference.dataset.selection import build_dataset, check_observations
    from inference.dataset.series import Series
    from inference.dataset.suggestions import suggest_columns

__all__ = [
    "Dataset",
    "Factor",
    "Series",
    "build_dataset",
    "check_observations",
    "find_time_unit",
    "identify_unit",
    "suggest_columns",
]

__getattr__ = create_lazy_getattr(__name__)
