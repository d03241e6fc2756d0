"""Previews of a fit under other priors, by importance resampling: p'(θ | y) ∝ p(θ | y) p'(θ) / p(θ).

The likelihood is never evaluated. The draws cannot reveal posterior mass that the old prior excluded, so the ratio of
the priors must be bounded wherever the new prior has mass, not only at the draws. Bounded weights have a Pareto k
below 0.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from inference.core.arrays import FloatArray, IntArray
from inference.explore.prior import get_prior_variables
from inference.fitting.fitted_model import FittedModel
from inference.models.parameters import Parameter
from inference.models.specification import ModelSpec
from inference.options.analysis import Analysis
from inference.results.group_result import GroupResult
from inference.results.outliers import Outliers
from inference.results.result import Result
from inference.sampling.posterior import Posterior

# These constants are empirical.
_MAX_WEIGHT = 12  # anywhere under the new prior, relative to the mean weight of the draws
_MIN_EFFICIENCY = 0.3  # importance ESS / draws
_DRAW_COUNT = 3200  # enough for a plot, and fast to render
_PREVIEW_ESS = 600
_PROBE_PROBABILITIES = special.ndtr(np.linspace(-7, 7, 141))  # levels of the new prior at which weights are bounded


@dataclass
class PreviewCache:
    """The fits that can be reweighted during one drag of a prior's slider."""

    initial_fit: Result | None = None  # from before the drag
    lookahead_fit: Result | None = None  # under a prior wider than any that the drag has reached
    is_lookahead_enabled: bool = (
        True  # False once a lookahead fit is unusable, for example because another mode dominates it
    )

    def create_preview(self, priors: Mapping[str, str]) -> Result | None:
        """Return a provisional result for `priors` from the first cached fit that can be reweighted, or None."""
        fits = (fit for fit in (self.initial_fit, self.lookahead_fit) if fit)
        return next(filter(None, (reweight_fit(fit, priors) for fit in fits)), None)

    def add_lookahead_fit(self, lookahead_fit: Result | None, priors: Mapping[str, str]) -> None:
        """Store `lookahead_fit` if it can be reweighted to `priors`, and otherwise disable lookahead."""
        self.is_lookahead_enabled = bool(lookahead_fit and reweight_fit(lookahead_fit, priors))
        self.lookahead_fit = lookahead_fit if self.is_lookahead_enabled else self.lookahead_fit


def reweight_fit(result: Result, priors: Mapping[str, str]) -> Result | None:
    """Return a provisional result under `priors`, or None if the draws of `result` cannot represent that posterior."""
    if not result.converged:
        return None
    analysis = result.analysis.replace_fields(priors=priors)
    spec, groups = ModelSpec.from_analysis(analysis), []
    for group in result.groups:
        with np.errstate(all="ignore"):
            reweighted_group = _reweight_group(group, spec)
        if reweighted_group is None:
            return None
        groups.append(reweighted_group)
    return Result(replace(result.dataset, analysis=analysis), tuple(groups), False, 0.0, result.unfitted_warnings)


def limit_preview_ess(analysis: Analysis) -> Analysis:
    """Return `analysis` with a low target ESS, for a new fit when no cached fit can be reweighted."""
    return analysis.replace_fields(ess=min(analysis.ess, _PREVIEW_ESS))


def _reweight_group(group: GroupResult, spec: ModelSpec) -> GroupResult | None:
    main_fit = None if group.alternative else _reweight_model(group.fitted_model, spec)
    if main_fit is None:
        return None
    outlier_fit = group.outliers.fitted_model
    auxiliary_fit = main_fit if outlier_fit is group.fitted_model else _reweight_model(outlier_fit, spec)
    return replace(group, fitted_model=main_fit, outliers=Outliers(auxiliary_fit)) if auxiliary_fit else None


def _reweight_model(fitted_model: FittedModel, spec: ModelSpec) -> FittedModel | None:
    old_layout, posterior = fitted_model.layout, fitted_model.posterior
    new_model = fitted_model.build_model_with_priors(spec)
    values = get_prior_variables(old_layout, posterior.theta)
    log_weights, max_log_weight = np.zeros(posterior.draw_count), 0.0
    for name, new in new_model.layout.parameters.items():
        old = old_layout.parameters[name]
        if new.prior == old.prior and new.ratio_base_name == old.ratio_base_name:
            continue
        if new.ratio_base_name != old.ratio_base_name or new.prior.is_fixed or old.prior.is_fixed:
            return None
        log_ratios = _compute_log_prior_ratio(new, old, values[name])
        probe_log_ratios = _compute_log_prior_ratio(new, old, new.prior.compute_quantile(_PROBE_PROBABILITIES))
        log_weights += log_ratios
        max_log_weight += max(probe_log_ratios.max(), log_ratios.max())
    weights = np.exp(log_weights - max_log_weight)
    mean_weight = weights.mean()
    if not (mean_weight * _MAX_WEIGHT > 1 and mean_weight**2 > _MIN_EFFICIENCY * (weights**2).mean()):
        return None
    step_count = min(posterior.step_count, 2 * math.ceil(_DRAW_COUNT / posterior.walker_count / 2))
    return fitted_model.transfer_draws(new_model, _resample_draws(posterior, weights, step_count))


def _compute_log_prior_ratio(new: Parameter, old: Parameter, values: FloatArray) -> FloatArray:
    """Return log p'(values) - log p(values), which is -inf wherever p' is 0."""

    def compute_log_prior(parameter: Parameter) -> FloatArray:
        turns = np.rint((values - parameter.prior_midpoint) / math.tau) if parameter.is_circular else 0
        return parameter.prior.compute_log_density(values - math.tau * turns)

    new_log_prior = compute_log_prior(new)
    return np.where(new_log_prior == -math.inf, new_log_prior, new_log_prior - compute_log_prior(old))


def _resample_draws(posterior: Posterior, weights: FloatArray, step_count: int) -> IntArray:
    """Return draw indices by systematic resampling, shape (step_count, walkers).

    The draws are ordered by walker, so that duplicates are adjacent in a chain and lower the estimated ESS.
    """
    order = np.arange(len(weights)).reshape(-1, posterior.walker_count).T.ravel()
    draw_count, cumulative_weights = step_count * posterior.walker_count, np.cumsum(weights[order])
    thresholds = (np.arange(draw_count) + 0.5) * cumulative_weights[-1] / draw_count
    return order[np.searchsorted(cumulative_weights, thresholds)].reshape(-1, step_count).T
