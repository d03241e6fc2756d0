"""Point estimates and standard errors with no priors, for baselines and for the check of prior conflicts.

Here `theta` holds only the rows of the curve, shape (row, 1).
"""

from dataclasses import replace

import numpy as np

from inference.core.arrays import FloatArray
from inference.models.initial_estimates import create_regression
from inference.models.model import Model
from inference.models.regression import Regression, RegressionFits, compute_covariance_root

_FINITE_DIFFERENCE_STEP = 1e-4  # in standard errors


def fit_least_squares(model: Model) -> dict[str, float]:
    """Return the curve's free parameters by least squares, weighted by any errors; for a location, the sample mean."""
    y = model.prepared_series.scaled_series.y
    if model.spec.curve.is_location:
        return dict.fromkeys(
            model.layout.free_curve_names, float(np.exp(y.mean()) if model.spec.is_log_scale else y.mean())
        )
    return get_reported_values(model, minimize_squares(model, build_prior_free_regression(model)))


def build_prior_free_regression(model: Model) -> Regression:
    """Return the regression on all points, weighted by any errors, with detection limits treated as values."""
    regression = remove_priors(model, create_regression(model.prepared_series, slice(None)).ignore_censoring())
    if not model.residual_scale.median_error:
        return regression
    return replace(
        regression, inverse_scale=model.residual_scale.median_error / model.prepared_series.scaled_series.y_error
    )


def remove_priors(model: Model, regression: Regression) -> Regression:
    """Return `regression` with each free parameter bounded only by its support. Fixed parameters stay fixed."""
    supports = np.array([parameter.support for parameter in model.spec.curve.parameters]).T[..., None]
    lower, upper = np.where(regression.is_free[:, None], supports, regression.lower)
    return replace(regression, lower=lower, upper=upper, prior_precision=0 * regression.prior_precision)


def minimize_squares(model: Model, regression: Regression, initial_theta: FloatArray | None = None) -> FloatArray:
    """Return the least-squares `theta`. By default the search starts at the model's best least-squares estimate."""
    if initial_theta is None:
        initial_theta = model.initial_estimates.fits.theta[:, [model.initial_estimates.get_best_index(False)]]
    estimates = refine_estimate(regression, initial_theta, is_robust=False)
    return estimates.theta if len(estimates.cost) else initial_theta


def refine_estimate(regression: Regression, theta: FloatArray, is_robust: bool) -> RegressionFits:
    """Minimise the robust or the squared loss from `theta`. The result is empty if the curve is undefined there."""
    estimates = regression.initialize_fits(theta)
    return regression.minimize_cost(
        estimates.select_fits(estimates.is_robust == is_robust), margin=np.inf, min_active_count=1
    )


def compute_standard_errors(
    model: Model, regression: Regression, estimate: RegressionFits, variance: float
) -> dict[str, float]:
    """Return the standard errors of the reported parameters by the delta method, for the residual `variance`."""
    free_rows = np.flatnonzero(regression.is_free)
    information = regression.compute_information(estimate)[0][np.ix_(free_rows, free_rows)]
    perturbed_theta = np.repeat(estimate.theta, len(free_rows) + 1, axis=1)
    perturbed_theta[free_rows, 1:] += _FINITE_DIFFERENCE_STEP * compute_covariance_root(information / variance)
    return {
        name: np.hypot.reduce([0, *(values[1:] - values[0])]) / _FINITE_DIFFERENCE_STEP
        for name, values in model.layout.get_curve_values(perturbed_theta).items()
    }


def get_reported_values(model: Model, theta: FloatArray) -> dict[str, float]:
    """Return the free parameters of `theta` by name."""
    return {name: float(values[0]) for name, values in model.layout.get_curve_values(theta).items()}
