"""Frequentist baselines for a comparison: least squares on all observations, and on those that ROUT retains."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from inference.core.arrays import BoolArray
from inference.results.contrasts import Contrast
from inference.results.group_result import GroupResult
from inference.results.least_squares import (
    build_prior_free_regression,
    compute_standard_errors,
    get_reported_values,
    minimize_squares,
)
from inference.results.result import Result
from inference.results.rout import find_rout_outliers
from inference.results.summary import format_rounded


@dataclass(frozen=True)
class Estimate:
    """A point estimate and its 95% interval. The bounds are NaN if the data do not determine them."""

    value: float
    lower: float
    upper: float
    text: str


@dataclass(frozen=True)
class Baseline:
    """The estimates of one frequentist method."""

    label: str
    estimates: dict[str, Estimate]  # with the keys of `Result.parameters`
    flagged: BoolArray  # the removed observations, in the order of `Result.points`


@dataclass(frozen=True)
class _StudentEstimate:
    """A least-squares estimate whose standardised error has a Student-t distribution."""

    value: float
    standard_error: float
    degrees_of_freedom: float

    def to_log_scale(self) -> _StudentEstimate:
        """Return the estimate of log(value), by the delta method."""
        return _StudentEstimate(np.log(self.value), self.standard_error / self.value, self.degrees_of_freedom)

    def __sub__(self, other: _StudentEstimate) -> _StudentEstimate:
        """Return the difference of independent estimates, with the Welch-Satterthwaite degrees of freedom."""
        error = np.hypot(self.standard_error, other.standard_error)
        degrees_of_freedom = 1 / sum((e.standard_error / error) ** 4 / e.degrees_of_freedom for e in (self, other))
        return _StudentEstimate(self.value - other.value, error, degrees_of_freedom)

    def compute_interval(self, is_log: bool = False) -> Estimate:
        """Return value ± t_0.975 standard_error, exponentiated if `is_log`."""
        bounds = self.value + special.stdtrit(self.degrees_of_freedom, 0.975) * self.standard_error * np.array([-1, 1])
        value, lower, upper = (np.exp if is_log else np.asarray)([self.value, *bounds]).tolist()
        if not math.isfinite(upper - lower):
            return Estimate(value, math.nan, math.nan, f"{value:.4g}")
        texts = [format_rounded(number, (value - lower) / 2) for number in (value, lower, upper)]
        return Estimate(value, lower, upper, "{} (95%: {} to {})".format(*texts))


def compute_baselines(result: Result) -> tuple[Baseline, Baseline]:
    """Return the least-squares and the ROUT (Motulsky and Brown 2006) baselines for the curve of `result`.

    Both treat a detection limit as a measured value, and ignore every prior except `fixed`.
    """
    is_mean = result.groups[0].curve.is_location
    with np.errstate(all="ignore"):
        empty_masks = [np.zeros(len(group.series), bool) for group in result.groups]
        rout_masks = [find_rout_outliers(group) for group in result.groups]
        return (
            _fit_baseline("Plain mean" if is_mean else "Least squares", result, empty_masks, is_weighted=not is_mean),
            _fit_baseline("ROUT, Q = 1%", result, rout_masks, is_weighted=True),
        )


def _fit_baseline(label: str, result: Result, outlier_masks: list[BoolArray], is_weighted: bool) -> Baseline:
    group_estimates = {
        group.name: _fit_group(group, is_outlier, is_weighted)
        for group, is_outlier in zip(result.groups, outlier_masks, strict=True)
    }
    is_log = result.groups[0].curve.is_location and result.analysis.log
    estimates = {
        result.get_parameter_key(name, group): (estimate.to_log_scale() if is_log else estimate).compute_interval(
            is_log
        )
        for group in result.groups
        for name, estimate in group_estimates[group.name].items()
    }
    for contrast in result.contrasts:
        is_circular = result.groups[0].parameters[contrast.parameter].is_circular
        estimates[contrast.key] = _estimate_contrast(contrast, group_estimates, is_circular)
    return Baseline(label, estimates, np.concatenate(outlier_masks))


def _estimate_contrast(
    contrast: Contrast, group_estimates: dict[str, dict[str, _StudentEstimate]], is_circular: bool
) -> Estimate:
    estimate, reference = (group_estimates[name][contrast.parameter] for name in (contrast.group, contrast.reference))
    if contrast.kind == "ratio":
        return (estimate.to_log_scale() - reference.to_log_scale()).compute_interval(is_log=True)
    difference = estimate - reference
    if is_circular:
        difference = replace(difference, value=math.remainder(difference.value, math.tau))
    return difference.compute_interval()


def _fit_group(group: GroupResult, is_outlier: BoolArray, is_weighted: bool) -> dict[str, _StudentEstimate]:
    model = group.fitted_model.model
    regression = build_prior_free_regression(model).drop_observations(is_outlier)
    if not is_weighted:
        regression = replace(regression, inverse_scale=np.ones(len(regression.y)))
    theta = minimize_squares(model, regression)
    degrees_of_freedom = np.float64(len(regression.y) - regression.is_free.sum())
    fits, variance = (
        regression.initialize_fits(theta),
        (regression.compute_residuals(theta) ** 2).sum() / degrees_of_freedom,
    )
    errors = (
        compute_standard_errors(model, regression, fits.select_fits(~fits.is_robust), variance)
        if len(fits.cost)
        else {}
    )
    return {
        name: _StudentEstimate(value, errors.get(name, np.nan), degrees_of_freedom)
        for name, value in get_reported_values(model, theta).items()
    }
