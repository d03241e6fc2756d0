"""Compares the fitted mixture with a lognormal, so that the long tail of skewed values is not flagged as outliers."""

import math
from dataclasses import dataclass, replace

import numpy as np

from inference.core.arrays import BoolArray
from inference.dataset.series import Series
from inference.fitting.fitted_model import FittedModel
from inference.kernels.operations import Density
from inference.models.formula import compile_formula
from inference.models.likelihood_evaluator import LikelihoodEvaluator
from inference.models.scales import estimate_robust_sd

# All values are empirical.
_MIN_POINT_COUNT, _MAX_POINT_COUNT = 5, 3000  # a longer series is thinned
# An inlier of the log scale lies within 4.5 + 20 / n robust SDs of the median; the SD of few points is uncertain.
_INLIER_LIMIT, _SMALL_SAMPLE_MARGIN = 4.5, 20
_MIXTURE_DRAW_COUNT = 64
# The prior log odds of the lognormal rise with the SD of log y. Values that vary by 20% are nearly the same on both
# scales, and a distant one among them is more probably an outlier.
_LOG_SD_KNOTS, _PRIOR_LOG_ODDS_KNOTS = (0.2, 0.4), (-4, 1)
_SEARCH_GRID = np.mgrid[-1:1:11j, -1:1:11j].reshape(2, -1)


@dataclass(frozen=True)
class LogScaleComparison:
    log_odds: float  # of a lognormal with no outliers against the fitted mixture
    is_inlier: BoolArray  # on the log scale


def compare_log_scale(fitted_model: FittedModel) -> LogScaleComparison | None:
    """Compare maximum likelihoods. Return None except for one non-negative quantity, with no errors, fitted linearly.

    Counts are shifted by their smallest positive value, so that zeros have a logarithm.
    """
    model = fitted_model.model
    series, residual_scale = model.prepared_series.series, model.residual_scale
    min_y = series.y.min()
    if (
        model.spec.is_log_scale
        or model.spec.curve.needs_x
        or min_y < 0
        or len(series) < _MIN_POINT_COUNT
        or residual_scale.median_error
    ):
        return None
    if min_y == 0 and not residual_scale.min_sd:
        return None
    log_y = np.log(series.y + (series.y[series.y > 0].min() if min_y == 0 else 0))
    deviations = np.abs(log_y - np.partition(log_y, len(log_y) // 2)[len(log_y) // 2])
    sorted_deviations = np.sort(deviations[(deviations > 0) & (series.censoring == 0)])
    if not len(sorted_deviations):
        return None
    is_inlier = deviations < (_INLIER_LIMIT + _SMALL_SAMPLE_MARGIN / len(log_y)) * estimate_robust_sd(
        sorted_deviations, 0.6
    )
    # Points that are outliers on both scales carry no information about the scale.
    indices = np.flatnonzero(is_inlier)
    indices = indices[:: len(indices) // _MAX_POINT_COUNT + 1]
    measured_log_y = log_y[indices][series.censoring[indices] == 0]
    if not len(measured_log_y) or np.ptp(measured_log_y) == 0:
        return None
    normal_log_likelihood, log_sd = _maximize_normal_likelihood(replace(series, y=log_y).select_points(indices))
    lognormal_log_likelihood = normal_log_likelihood - measured_log_y.sum()
    log_ratio = lognormal_log_likelihood - _maximize_mixture_likelihood(fitted_model, series.select_points(indices))
    return LogScaleComparison(log_ratio + float(np.interp(log_sd, _LOG_SD_KNOTS, _PRIOR_LOG_ODDS_KNOTS)), is_inlier)


def _maximize_mixture_likelihood(fitted_model: FittedModel, series: Series) -> float:
    """Return the highest log-likelihood among some draws. A value below a limit counts only the mass above zero."""
    evaluator, theta = fitted_model.model.evaluator, fitted_model.posterior.thin_theta(_MIXTURE_DRAW_COUNT)
    log_likelihoods = evaluator.replace_series(series).compute_log_likelihood(theta)
    if len(limits := series.select_points((series.censoring < 0) & (series.y > 0))):
        _, first_indices, counts = np.unique(limits.y, return_index=True, return_counts=True)  # usually one limit
        limits = limits.select_points(first_indices)
        log_cdf_at_limit, log_cdf_at_zero = (
            evaluator.replace_series(replace(limits, y=y)).compute_pointwise_log_likelihood(theta)
            for y in (limits.y, 0 * limits.y)
        )
        negative_fractions = np.exp(log_cdf_at_zero - log_cdf_at_limit).clip(0, 1)
        log_likelihoods += (counts[:, None] * np.log1p(-negative_fractions)).sum(axis=0)
    return float(log_likelihoods.max())


def _maximize_normal_likelihood(series: Series) -> tuple[float, float]:
    """Return the maximum Gaussian log-likelihood and its SD; with detection limits, from successively finer grids."""
    mean, sd = series.y.mean(), series.y.std()
    if not series.censoring.any():
        return -len(series) * (math.log(sd) + (1 + math.log(math.tau)) / 2), sd
    evaluator = LikelihoodEvaluator(series, compile_formula("mu").value_program, 1, Density.NORMAL)
    for grid_radius in 2.0 ** -np.arange(-2, 8):
        mean_offsets, log_variance_offsets = grid_radius * _SEARCH_GRID
        theta = np.array([mean + sd * mean_offsets, sd * np.exp(log_variance_offsets / 2)])
        log_likelihoods = evaluator.compute_log_likelihood(theta)
        mean, sd = theta[:, log_likelihoods.argmax()]
    return log_likelihoods.max(), sd
