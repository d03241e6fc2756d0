"""Prior and likelihood sensitivity by power-scaling (Kallioinen, Paananen, Bürkner and Vehtari 2024).

The prior or the likelihood is raised to a power alpha near 1, which gives the draws the importance weights
p^(alpha - 1). The sensitivity of a parameter is the distance between its weighted and unweighted posteriors.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from arviz_stats.base import array_stats

from inference.core.arrays import FloatArray
from inference.explore.prior import get_prior_variables
from inference.models.layout import ParameterLayout
from inference.options.analysis import Analysis
from inference.results.checks.priors import check_priors
from inference.results.group_result import GroupResult
from inference.sampling.angles import unwrap_angles

_POWERS = (0.99, 1.01)
_SENSITIVITY_THRESHOLD = 0.05  # as Kallioinen et al. recommend
_DOMINANCE_RATIO = 3  # empirical: the ratio of sensitivities above which one source determines the posterior
_MIN_DRAW_COUNT, _MAX_DRAW_COUNT = 500, 4000
_MAX_COST = 200_000_000  # observations times draws; bounds the time of the likelihood evaluation

type Source = Literal["data", "prior", "both"]


@dataclass(frozen=True)
class Sensitivity:
    """The change in one marginal posterior for each doubling of the power, as a cumulative Jensen-Shannon distance."""

    prior: float
    likelihood: float
    dominant_source: Source
    has_conflict: bool  # `check_priors` warns about this parameter's prior


def compute_sensitivities(group: GroupResult) -> dict[str, Sensitivity]:
    """Return the sensitivity of each free parameter within the main mode.

    Across modes, the change in their relative weights would dominate the distance.
    """
    layout = group.layout
    theta = group.select_theta(min(max(_MAX_COST // len(group.series), _MIN_DRAW_COUNT), _MAX_DRAW_COUNT))
    with np.errstate(all="ignore"):
        variables, log_likelihood = get_prior_variables(layout, theta), group.fitted_model.compute_log_likelihood(theta)
        log_priors = (_compute_log_prior(layout, name, values) for name, values in variables.items())
        log_prior = sum(log_priors, 0 * log_likelihood)
        conflicting_names = _find_conflicting_priors(group)
    results = {}
    for name, values in layout.get_values(theta).items():
        if layout.parameters[name].is_circular:
            values = unwrap_angles(values, 0)
        elif layout.parameters[name].lower == 0:
            values = np.log(values)  # otherwise the long tail of a scale parameter would dominate the distance
        prior, likelihood = _compute_sensitivity(values, log_prior), _compute_sensitivity(values, log_likelihood)
        has_conflict = name in conflicting_names
        results[name] = Sensitivity(prior, likelihood, _classify_source(prior, likelihood, has_conflict), has_conflict)
    return results


def _compute_log_prior(layout: ParameterLayout, name: str, values: FloatArray) -> FloatArray:
    """Return the log prior density, on the log scale for a log-uniform prior, so that power-scaling leaves it flat."""
    log_prior = layout.parameters[name].prior.compute_log_density(values)
    return log_prior + np.log(values) if layout.transforms[name].is_logarithmic else log_prior


def _compute_sensitivity(values: FloatArray, log_density: FloatArray) -> float:
    lower_weights, upper_weights = [np.exp((power - 1) * (log_density - log_density.mean()))[None] for power in _POWERS]
    return float(array_stats.power_scale_sense(values[None], lower_weights, upper_weights, *_POWERS))


def _classify_source(prior: float, likelihood: float, has_conflict: bool) -> Source:
    """Return what determines a posterior that has these sensitivities."""
    if likelihood < max(prior / _DOMINANCE_RATIO, _SENSITIVITY_THRESHOLD / 2):
        return "prior"
    return "data" if prior < min(likelihood / _DOMINANCE_RATIO, _SENSITIVITY_THRESHOLD) and not has_conflict else "both"


def _find_conflicting_priors(group: GroupResult) -> set[str]:
    """Return the parameters whose priors `check_priors` would reset. Power-scaling misses the bound of a flat prior."""
    user_priors = {name: str(prior) for name, prior in group.spec.user_priors.items()}
    remedies = [warning.remedy for warning in check_priors(group, Analysis(priors=user_priors)) if warning.remedy]
    return {name for remedy in remedies for name in user_priors.keys() - remedy["priors"].keys()}
