"""A numeric column as a candidate for x, y or error, and the evidence that its values give for each role.

The thresholds are empirical. They decide only which columns are preselected, never the result of an analysis.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inference.core.arrays import FloatArray
from inference.dataset.keywords import (
    CONDITION_KEYWORDS,
    GROUP_KEYWORDS,
    ID_KEYWORDS,
    PREDICTOR_KEYWORDS,
    RESPONSE_KEYWORDS,
    matches_keywords,
)

MIN_FILLED_FRACTION = 0.8  # of the rows, for a column to be used with another
MAX_MEDIAN_RATIO = 5  # between columns of one quantity

_MAX_SD_RATIO = 10  # between columns of one quantity
_MIN_SORTED_COUNT = 7  # fewer values are too often in order by chance
_OUTLIER_MADS = 4.5  # three SDs of a normal distribution
_MIN_CORRELATION_Z = 3  # standard errors of the Fisher-transformed correlation
_STEP_TOLERANCE = 0.05  # range of the steps of a regular series, relative to their mean


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    values: FloatArray  # (row_count,) NaN where a cell holds no number

    @cached_property
    def finite_values(self) -> FloatArray:
        return self.values[np.isfinite(self.values)]

    @cached_property
    def unique_count(self) -> int:
        return len(np.unique(self.finite_values))

    @property
    def last_finite_index(self) -> int:
        return int(np.flatnonzero(np.isfinite(self.values))[-1])

    @property
    def is_integer(self) -> bool:
        return bool((self.finite_values == self.finite_values.round()).all())

    @property
    def is_monotonic(self) -> bool:
        steps = np.diff(self.finite_values)
        return bool((steps >= 0).all() or (steps <= 0).all())

    @property
    def is_sorted(self) -> bool:
        """Whether the values are monotonic, with more than three of them distinct."""
        return self.unique_count > 3 and self.is_monotonic

    @property
    def is_identifier(self) -> bool:
        """Whether the column counts rows, or holds integer labels."""
        if not self.is_integer or self.has_keyword(PREDICTOR_KEYWORDS, RESPONSE_KEYWORDS):
            return False
        values = self.finite_values
        is_row_counter = self.unique_count > 2 and values[0] in (0, 1) and (np.diff(values) == 1).all()
        has_label_name = self.has_keyword(ID_KEYWORDS, GROUP_KEYWORDS) and not self.has_keyword(CONDITION_KEYWORDS)
        return bool(is_row_counter) or has_label_name

    @cached_property
    def is_design_variable(self) -> bool:
        """Whether the experimenter appears to have set the values: a regular or round series, or balanced levels."""
        levels, counts = np.unique(self.finite_values, return_counts=True)
        if len(levels) < 3:
            return False
        if counts.min() > 1 and np.ptp(counts) <= 1:
            return True
        is_regular = any(
            len(steps) > 1 and np.ptp(steps) <= _STEP_TOLERANCE * steps.mean()
            for steps in (np.diff(levels), np.diff(np.log(levels[levels > 0])))
        )
        is_round = all(float(f"{level:.2g}") == level for level in levels[:100]) and levels[-1] >= 4 * levels[0]
        return bool((is_regular or is_round) and self.is_monotonic)

    def has_keyword(self, *keyword_lists: str) -> bool:
        return matches_keywords(self.name, *keyword_lists)

    def covers_rows_of(self, other: Candidate) -> bool:
        """Return whether this column is finite in at least `MIN_FILLED_FRACTION` of the finite rows of `other`."""
        return bool(np.isfinite(self.values[np.isfinite(other.values)]).mean() >= MIN_FILLED_FRACTION)

    def has_similar_scale(self, other: Candidate) -> bool:
        """Return whether the medians and SDs of both columns allow them to be one quantity under two conditions."""
        medians = [np.median(np.abs(column.finite_values)) for column in (self, other)]
        sds = [column.finite_values.std() for column in (self, other)]
        return bool(max(medians) <= MAX_MEDIAN_RATIO * min(medians) and max(sds) <= _MAX_SD_RATIO * min(sds))

    def is_correlated_with(self, other: Candidate) -> bool:
        """Return whether |arctanh(r)| * sqrt(n - 3) exceeds `_MIN_CORRELATION_Z`, with or without the outliers."""
        is_paired = np.isfinite(self.values) & np.isfinite(other.values)
        pairs = np.array([self.values[is_paired], other.values[is_paired]])
        if pairs.shape[1] < 4 or (self.is_sorted and other.is_sorted and self.has_similar_scale(other)):
            return False  # two independent groups are correlated if each is sorted
        deviations = np.abs(pairs - np.median(pairs, axis=1, keepdims=True))
        is_inlier = (deviations <= _OUTLIER_MADS * np.median(deviations, axis=1, keepdims=True)).all(axis=0)
        with np.errstate(all="ignore"):
            return any(
                abs(np.arctanh(np.corrcoef(subset)[0, 1])) * np.sqrt(subset.shape[1] - 3) > _MIN_CORRELATION_Z
                for subset in (pairs, pairs[:, is_inlier])
                if subset.shape[1] > 3
            )

    def is_axis_of(self, others: list[Candidate]) -> bool:
        """Return whether the order of the values marks this column as x, and not as one of several sorted groups."""
        if not self.is_sorted:
            return False
        are_sorted_groups = all(other.is_sorted and self.has_similar_scale(other) for other in others)
        return self.is_design_variable or (len(self.finite_values) >= _MIN_SORTED_COUNT and not are_sorted_groups)

    def could_be_error_of(self, y: Candidate) -> bool:
        """Return whether the values are small enough for errors of `y`, or vary much less than `y`."""
        median, y_sd = np.median(self.finite_values), y.finite_values.std()
        is_small = median <= np.median(np.abs(y.finite_values)) / 2
        is_like_scatter = median <= 3 * y_sd and (self.finite_values.std() <= y_sd / 2 or y.finite_values.min() <= 0)
        return bool(median > 0 and y.covers_rows_of(self) and (is_small or is_like_scatter))
