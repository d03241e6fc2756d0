"""Checks for conflict between the user's priors and the data."""

from collections.abc import Iterator

import numpy as np

from inference.core.errors import AnalysisWarning
from inference.models.parameters import Parameter
from inference.models.priors import Prior
from inference.options.analysis import Analysis
from inference.results.group_result import GroupResult
from inference.results.least_squares import compute_standard_errors, get_reported_values, refine_estimate, remove_priors

# The fraction of the draws within SD / 4 of a bound is 7% for a uniform posterior, and 12% for a normal posterior that
# is truncated at its mode.
_MAX_BOUNDARY_FRACTION = 0.085
_BOUNDARY_SAMPLE_SIZE = 1000

# These constants are empirical.
_CONFLICT_TAIL_MASS = 0.005  # a prior conflicts if the data's interval lies within a tail of this mass
_ROBUST_ERROR_FACTOR = 1.5  # widens the approximate standard errors of a Student-t regression
_FULL_CYCLE_WIDTH = 6  # radians: the bounds of a wider phase prior do not constrain it


def check_priors(group: GroupResult, analysis: Analysis) -> Iterator[AnalysisWarning]:
    """Warn about each of the user's priors that conflicts with the data, or whose bound truncates the posterior."""
    parameters = [group.parameters[name] for name in group.layout.free_names if not group.parameters[name].is_default]
    intervals = _estimate_prior_free_intervals(group) if parameters else {}
    for parameter in parameters:
        name, prior = parameter.name, parameter.prior
        remedy = {"priors": {key: text for key, text in analysis.priors.items() if key != name}}
        if name in intervals and not parameter.is_circular and _is_interval_in_tail(prior, *intervals[name]):
            message = (
                f"The prior of {name}, {prior}, conflicts with the data, which alone put it near "
                f"{sum(intervals[name]) / 2:.4g}. Is it left from other data, or in another unit? Widen it or reset it."
            )
            yield AnalysisWarning("prior-conflict", message, remedy, f"Reset the prior of {name}")
        elif (bound := _find_active_bound(group, parameter)) is not None:
            message = f"{name} is limited by the bound {bound:g} of its prior, {prior}. Widen the prior or reset it."
            yield AnalysisWarning("prior-bound", message, remedy, f"Reset the prior of {name}")


def _is_interval_in_tail(prior: Prior, lower: float, upper: float) -> bool:
    """Return whether [lower, upper] lies in a tail of `prior`, or outside it for a uniform or log-uniform prior."""
    terms = prior.distribution.terms
    is_flat = not (
        terms.rate
        or terms.log_complement_coefficient
        or terms.gaussian_coefficient
        or terms.log_gaussian_coefficient
        or terms.cauchy_coefficient
    )
    tail_mass = 0 if is_flat else _CONFLICT_TAIL_MASS
    return bool(prior.compute_cdf(upper) <= tail_mass or prior.compute_cdf(lower) >= 1 - tail_mass - 1e-12)


def _estimate_prior_free_intervals(group: GroupResult) -> dict[str, tuple[float, float]]:
    """Return an interval of about ± 2 standard errors for each parameter, from a regression without priors."""
    model, intervals = group.fitted_model.model, {}
    if not model.residual_scale.median_error:
        intervals["sigma"] = (model.residual_scale.sd_q50 / 3, model.residual_scale.sd_q80 * 2)
    if any(not group.parameters[name].is_default for name in group.free_curve_names):
        parameter_count = group.layout.curve_row_count
        degrees_of_freedom = model.observation_count - parameter_count
        regression = remove_priors(model, model.initial_estimates.regression)
        fits = refine_estimate(regression, group.representative_theta[:parameter_count], model.likelihood.is_robust)
        if len(fits.cost) and degrees_of_freedom > 0:
            # The last factor allows for the heavier tails of a Student-t interval.
            multiplier = 2 * (_ROBUST_ERROR_FACTOR if model.likelihood.is_robust else 1) * (1 + 3 / degrees_of_freedom)
            errors = compute_standard_errors(model, regression, fits, fits.variance[0])
            for name, value in get_reported_values(model, fits.theta).items():
                intervals[name] = value - multiplier * errors[name], value + multiplier * errors[name]
    return intervals


def _find_active_bound(group: GroupResult, parameter: Parameter) -> float | None:
    """Return the bound of the prior at which the posterior draws accumulate, or None."""
    sorted_draws, bounds = group.posterior.diagnostics[parameter.name].sorted_draws, np.array(parameter.prior.bounds)
    if parameter.is_circular and bounds[1] - bounds[0] > _FULL_CYCLE_WIDTH:
        return None
    to_prior_scale = np.log if group.layout.transforms[parameter.name].is_logarithmic else np.asarray
    values = to_prior_scale(sorted_draws[:: len(sorted_draws) // _BOUNDARY_SAMPLE_SIZE + 1])
    fractions = (np.abs(values - to_prior_scale(bounds)[:, None]) < values.std() / 4).mean(axis=1)
    fractions[bounds == (parameter.lower, parameter.upper)] = 0  # bounds of the support, such as sigma = 0, are exempt
    return float(bounds[fractions.argmax()]) if fractions.max() > _MAX_BOUNDARY_FRACTION else None
