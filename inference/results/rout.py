"""ROUT (Motulsky & Brown 2006), the outlier removal of GraphPad Prism, as a baseline."""

from dataclasses import replace

import numpy as np
from scipy import special

from inference.core.arrays import BoolArray, FloatArray
from inference.results.group_result import GroupResult
from inference.results.least_squares import build_prior_free_regression, minimize_squares

# From Motulsky & Brown.
_FALSE_DISCOVERY_RATE = 0.01  # their Q
_UNTESTED_FRACTION = 0.7  # only the largest 30% of the residuals are tested
_SCALE_QUANTILE = 0.6827  # of |residual|: one SD of a Gaussian

_MAX_ITERATIONS = 200
_TOLERANCE = 1e-4  # the largest change of a residual at convergence, in scales


def find_rout_outliers(group: GroupResult) -> BoolArray:
    """Return the points that ROUT removes. Detection limits are treated as values, as the method has no censoring."""
    model = group.fitted_model.model
    regression = build_prior_free_regression(model)
    theta, parameter_count = minimize_squares(model, regression), int(regression.is_free.sum())
    for _ in range(_MAX_ITERATIONS if model.observation_count > parameter_count else 0):
        # Iteratively reweighted least squares minimises the sum of ln(1 + (residual / scale)²).
        residuals = regression.compute_residuals(theta)[:, 0]
        scale = _compute_robust_scale(residuals, parameter_count)
        weights = (1 + (residuals / scale) ** 2) ** -0.5
        theta = minimize_squares(model, replace(regression, inverse_scale=regression.inverse_scale * weights), theta)
        if np.abs(regression.compute_residuals(theta)[:, 0] - residuals).max() < _TOLERANCE * scale:
            break
    return _flag_residuals(regression.compute_residuals(theta)[:, 0], parameter_count)


def _flag_residuals(residuals: FloatArray, parameter_count: int) -> BoolArray:
    """Flag the smallest tested residual that is significant at the false discovery rate, and all larger ones."""
    count, is_flagged = len(residuals), np.zeros(len(residuals), bool)
    if count > parameter_count:
        order, ranks = np.argsort(np.abs(residuals)), np.arange(1, count + 1)
        t_values = np.abs(residuals[order]) / _compute_robust_scale(residuals, parameter_count)
        p_values = 2 * special.stdtr(count - parameter_count, -t_values)
        is_significant = p_values < _FALSE_DISCOVERY_RATE * (count - ranks + 1) / count
        is_flagged[order] = np.logical_or.accumulate((ranks > _UNTESTED_FRACTION * count) & is_significant)
    return is_flagged


def _compute_robust_scale(residuals: FloatArray, parameter_count: int) -> float:
    count = len(residuals)
    return float(np.quantile(np.abs(residuals), _SCALE_QUANTILE) * count / (count - parameter_count)) or 1e-300
