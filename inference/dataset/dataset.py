"""The observations that an analysis selects from a table, with the origin of each."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inference.core.arrays import IntArray
from inference.core.errors import AnalysisWarning
from inference.dataset.exclusions import ExclusionLog, UserExclusion
from inference.dataset.observations import Observations
from inference.dataset.series import Series
from inference.options.analysis import Analysis
from inference.tables import Table


class SourceRows(NamedTuple):
    """The 1-based row numbers of the readings in use, each of shape (reading_count,). Averaging makes them differ."""

    reading_rows: IntArray  # the row of the reading
    observation_rows: IntArray  # the entry of `Dataset.row_numbers` for the observation that it contributes to


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset(Observations):
    """All observations of an analysis in long form: `y`, `x`, `y_error`, `censoring`, `row_numbers` and `factors`.

    The observations are sorted by group, and by row within a group. `get_group_indices` returns a group as an index
    array, and `series` has the same observations as views.
    """

    table: Table
    analysis: Analysis  # with y filled in, and with column and group names exactly as in the table
    excluded_observations: Observations  # those that the user excluded; never averaged
    exclusions: tuple[UserExclusion, ...]
    warnings: tuple[AnalysisWarning, ...]
    x_label: str
    y_label: str
    is_grouped: bool
    group_count: int  # in the table, even if `analysis.only` selects one of them
    source_rows: SourceRows = field(repr=False)
    exclusion_log: ExclusionLog = field(repr=False)

    @cached_property
    def series(self) -> tuple[Series, ...]:
        """The observations of each of `group_names`. A series can be empty."""
        return self.split_by_group()

    @cached_property
    def excluded(self) -> tuple[Series, ...]:
        """The `excluded_observations` of each of `group_names`."""
        return self.excluded_observations.split_by_group()

    @cached_property
    def exclusion_reasons(self) -> NDArray[Any]:
        """(row_count,) the reason why each table row is not used, or "" if any of its cells is."""
        reasons = np.full(len(self.table.frame), "", object)
        for entry in reversed(self.exclusion_log.entries):
            reasons[entry.row_indices] = entry.format_reasons()
        for _, reason, row_numbers in self.exclusions:
            reasons[row_numbers - 1] = f"excluded: {reason}" if reason else "excluded"
        reasons[self.source_rows.reading_rows - 1] = ""
        return reasons

    @property
    def excluded_rows(self) -> dict[int, str]:
        """The reason for each row number that the user excluded from this selection."""
        return {row: reason for _, reason, row_numbers in self.exclusions for row in row_numbers.tolist()}
