"""Robust scales of a data set. Default priors are proportional to them, so that a fit does not depend on the units."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from inference.core.arrays import FloatArray
from inference.dataset.series import Series

LARGE_OFFSET_SPANS = 10  # x has a large offset, as Julian dates do, if the data lie more than this many spans from 0

# Empirical thresholds for grid detection.
_MAX_GRID_SPACING_RATIO = 1000  # larger multiples of the smallest spacing amplify its rounding error
_MAX_GRID_SUBDIVISION = 100  # of the smallest spacing
_GRID_TOLERANCE = 2e-3  # in grid steps
_GRID_SAMPLE_SIZE = 12  # spacings that are tested

# Empirical thresholds for ties and exact fits.
_MIN_TIE_FRACTION = 0.25  # with this fraction of the observations on one value, a scale could collapse onto it
_MIN_TIE_COUNT = 3
_TIE_OUTLIER_CUTOFF = 8  # in median absolute residuals of the untied observations
_TIE_SD_FACTOR = 0.9
_ZERO_RESIDUAL_TOLERANCE = 1e-14  # relative to the median response
_EXACT_FIT_RELATIVE_SD = 1e-8


@dataclass(frozen=True)
class Extent:
    """The range and spacing of the predictor `x`, shape (observations,)."""

    x: FloatArray

    @cached_property
    def distinct_values(self) -> FloatArray:
        """The distinct values in ascending order."""
        return np.unique(self.x)

    @property
    def minimum(self) -> float:
        return float(self.distinct_values[0])

    @property
    def maximum(self) -> float:
        return float(self.distinct_values[-1])

    @property
    def span(self) -> float:
        """The length of the range. For constant x it is |x|, or 1, so it is always positive."""
        return self.maximum - self.minimum or abs(self.maximum) or 1.0

    @property
    def relative_offset(self) -> float:
        """The distance from x = 0 to the nearest observation, divided by `span`; 0 if the range contains 0."""
        return max(self.minimum, -self.maximum, 0) / self.span

    @property
    def median(self) -> float:
        """The upper median of the distinct values."""
        return float(self.distinct_values[len(self.distinct_values) // 2])

    @property
    def positive_range(self) -> tuple[float, float]:
        """The smallest and the largest positive x, or (1, 1) if there is none."""
        positive_values = self.distinct_values[self.distinct_values > 0]
        return (float(positive_values[0]), self.maximum) if len(positive_values) else (1.0, 1.0)

    @cached_property
    def spacing_q10(self) -> float:
        """The 10th percentile of the spacings between adjacent distinct values."""
        spacings = np.sort(np.diff(self.distinct_values))
        return float(spacings[len(spacings) // 10]) if len(spacings) else self.span


@dataclass(frozen=True)
class ResidualScale:
    """Robust scales of the residuals of an initial fit, on the fitted (possibly logarithmic) scale."""

    sd_q50: float  # the SD implied by the median absolute residual, with a breakdown point of 50%
    sd_q80: float  # the SD implied by the 80th percentile
    min_sd: float  # the smallest SD that rounded or tied responses can resolve
    tie_fraction: float  # the fraction of observations with the most frequent response, or 0 if ties are rare
    median_error: float  # the median of the measurement errors
    response_median: float  # the median of the uncensored responses
    response_sd: float  # the robust SD of the responses about that median
    uncensored_fraction: float  # the fraction of observations that are not censored


@dataclass(frozen=True)
class ParameterScale:
    """The scales that set the default prior of one curve parameter, from the initial fit, in the user's units."""

    estimate: float
    prior_scale: float  # a change in the parameter that moves the curve far beyond the range of the data
    response_median: float  # the median of the fitted curve
    response_half_range: float  # half the range of the fitted curve, plus `noise_sd`
    noise_sd: float
    extent: Extent


def estimate_robust_sd(sorted_absolute_residuals: FloatArray, probability: float = 0.5) -> float:
    """Estimate a normal SD from one quantile of the absolute residuals.

        sd = |r|_(k) / Phi^-1((1 + k / (n + 1)) / 2),  k = min(floor(probability n) + 1, n)

    Args:
        sorted_absolute_residuals: In ascending order, shape (n,).
        probability: The level of the quantile. For large n, 0.5 gives the scaled median absolute deviation.
    """
    count = len(sorted_absolute_residuals)
    index = min(int(probability * count), count - 1)
    return float(sorted_absolute_residuals[index] / scipy.special.ndtri(0.5 + 0.5 * (index + 1) / (count + 1)))


def compute_scaled_ranks(values: FloatArray) -> FloatArray:
    """Return (2 rank - 1) / n for `values`, shape (n,). Results lie between 0 and 2, and ties get their mean rank."""
    sorted_values = np.sort(values)
    rank_sums = sorted_values.searchsorted(values, "left") + sorted_values.searchsorted(values, "right")
    return np.asarray(rank_sums / len(values))


def find_grid_step(distinct_values: FloatArray) -> float:
    """Return the step of a regular grid that contains the sorted `distinct_values`, or 0 if there is none.

    Only ratios of spacings are used, so any unit and offset of the grid are detected.
    """
    spacings = np.sort(np.diff(distinct_values))
    if not len(spacings):
        return 0.0
    spacings = spacings[spacings < _MAX_GRID_SPACING_RATIO * spacings[0]]
    ratios = spacings[:: len(spacings) // _GRID_SAMPLE_SIZE + 1] / spacings[0]
    multiples = np.outer(ratios, np.arange(1, _MAX_GRID_SUBDIVISION + 1))
    is_integral = np.abs(multiples - np.rint(multiples)).max(axis=0) < _GRID_TOLERANCE
    return float(spacings[0] / (is_integral.argmax() + 1)) if is_integral.any() else 0.0


def estimate_residual_scale(series: Series, residuals: FloatArray, free_parameter_count: int) -> ResidualScale:
    """Estimate the scale of the residuals of an initial fit.

    Censored observations are ignored, because the distance between the curve and a limit is arbitrary.

    Args:
        series: The observations on the fitted scale.
        residuals: Shape (observations,).
        free_parameter_count: Each free parameter can make one residual 0, so this many of the smallest are ignored.
    """
    y, error, is_uncensored = series.y, series.y_error, series.censoring == 0
    sorted_y = np.sort(y[is_uncensored])
    y_median = float(sorted_y[len(sorted_y) // 2])
    y_sd = estimate_robust_sd(np.sort(np.abs(y - y_median)), 0.8)
    magnitudes = np.sort(np.abs(residuals[is_uncensored]))[min(free_parameter_count, len(sorted_y) - 1) :]
    magnitudes = magnitudes[magnitudes > _ZERO_RESIDUAL_TOLERANCE * abs(y_median)]  # zeros do not indicate a scale
    median_error = float(np.partition(error, len(error) // 2)[len(error) // 2])
    if not len(magnitudes):  # an exact fit implies a small scale only if there are spare degrees of freedom
        relative_sd = _EXACT_FIT_RELATIVE_SD if len(sorted_y) > free_parameter_count + 1 else 1
        magnitudes = np.array([median_error or (y_sd or abs(y_median) or 1.0) * relative_sd])
    min_sd, tie_fraction = (0.0, 0.0) if median_error else _estimate_resolution(sorted_y, y, residuals)
    sd_q50 = max(estimate_robust_sd(magnitudes, 0.499), min_sd)  # 0.499 selects the lower median
    sd_q80 = max(estimate_robust_sd(magnitudes, 0.8), sd_q50)
    uncensored_fraction = len(sorted_y) / len(y)
    return ResidualScale(
        sd_q50, sd_q80, min_sd, tie_fraction, median_error, y_median, max(y_sd, sd_q80), uncensored_fraction
    )


def _estimate_resolution(sorted_y: FloatArray, y: FloatArray, residuals: FloatArray) -> tuple[float, float]:
    """Return the `min_sd` and `tie_fraction` of `ResidualScale`. `sorted_y` holds the uncensored responses."""
    run_edges = np.flatnonzero(np.concatenate([[True], sorted_y[1:] != sorted_y[:-1], [True]]))
    if len(run_edges) > len(sorted_y):
        return 0.0, 0.0
    tie_counts = np.diff(run_edges)
    min_sd = find_grid_step(sorted_y[run_edges[:-1]]) / 2
    untied_magnitudes = np.sort(np.abs(residuals[y != sorted_y[run_edges[tie_counts.argmax()]]]))
    if tie_counts.max() < max(_MIN_TIE_COUNT, _MIN_TIE_FRACTION * len(y)) or not len(untied_magnitudes):
        return min_sd, 0.0
    # Without this lower bound, the tied values would be fitted as inliers of zero width and all others as outliers.
    cutoff = _TIE_OUTLIER_CUTOFF * max(untied_magnitudes[(len(untied_magnitudes) - 1) // 2], 2 * min_sd)
    inlier_residuals = residuals[np.abs(residuals) <= cutoff]
    return max(min_sd, _TIE_SD_FACTOR * math.sqrt(inlier_residuals.var())), float(tie_counts.max() / len(y))
