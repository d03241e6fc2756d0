"""The observations of all groups in long form, and their per-group views."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.core.arrays import FloatArray, IntArray
from inference.dataset.factors import Factor
from inference.dataset.series import Series

# The keys of `Observations.factors`.
GROUP = "group"  # always present; a table without groups has the one level ""
UNIT = "unit"  # the animal or well of `Analysis.average_by`
REPLICATE = "replicate"  # the source column, if a group has several y columns and is not averaged


@dataclass(frozen=True, eq=False)
class Observations:
    """Observations in the user's units. Every array, and the codes of every factor, have shape (observation_count,)."""

    y: FloatArray
    x: FloatArray  # zeros without an x column
    y_error: FloatArray  # zeros without an error column
    censoring: NDArray[np.int8]  # -1: the true value is below y; 1: it is above y; 0: y is measured
    row_numbers: IntArray  # 1-based data row; for an average, the row of its first reading
    factors: Mapping[str, Factor]

    def __len__(self) -> int:
        return len(self.y)

    @property
    def group_names(self) -> tuple[str, ...]:
        """The groups in order of first appearance. A group can have no observations."""
        return self.factors[GROUP].levels

    def get_group_indices(self, group_name: str) -> IntArray:
        """Return the indices of a group's observations, in ascending order."""
        return np.flatnonzero(self.factors[GROUP].codes == self.group_names.index(group_name))

    def select_observations(self, index: Any) -> Observations:
        """Return the observations that `index` selects: a boolean mask, a slice or an integer array."""
        factors = {name: factor.select_entries(index) for name, factor in self.factors.items()}
        return Observations(
            self.y[index], self.x[index], self.y_error[index], self.censoring[index], self.row_numbers[index], factors
        )

    def sort_by_group(self) -> Observations:
        """Return the observations sorted stably by group code, or `self` if they already are."""
        codes = self.factors[GROUP].codes
        is_sorted = (codes[:-1] <= codes[1:]).all()
        return self if is_sorted else self.select_observations(np.argsort(codes, kind="stable"))

    def split_by_group(self) -> tuple[Series, ...]:
        """Return a Series for each of `group_names`. Their numeric arrays are views if `self` is sorted by group."""
        ordered = self.sort_by_group()
        label_factor = ordered.factors.get(UNIT) or ordered.factors.get(REPLICATE)
        labels = label_factor.decode_labels() if label_factor else None
        codes = ordered.factors[GROUP].codes
        starts = np.searchsorted(codes, np.arange(len(self.group_names), dtype=codes.dtype)).tolist()
        slices = (slice(start, stop) for start, stop in pairwise([*starts, len(self)]))
        return tuple(
            Series(
                name,
                ordered.y[index],
                ordered.x[index],
                ordered.y_error[index],
                ordered.censoring[index],
                ordered.row_numbers[index],
                None if labels is None else labels[index],
            )
            for name, index in zip(self.group_names, slices, strict=True)
        )
