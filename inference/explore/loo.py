"""Leave-one-out (LOO) cross-validation: elpd_i = log p(y_i | y_-i), the log density of y_i given all other data.

Pareto-smoothed importance sampling (PSIS; Vehtari, Gelman and Gabry 2017) estimates most scores from the posterior
draws. It fails for outliers, so the model is refitted without each of them. Then p(y_i | y_-i) = p(y) / p(y_-i), a
ratio of two evidences that the sampler estimates.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats

from inference.core.arrays import BoolArray, FloatArray, IntArray
from inference.core.cancellation import raise_if_cancelled
from inference.core.errors import InputError
from inference.results.group_result import GroupResult
from inference.results.result import Result

MAX_PARETO_K = 0.7  # above this, PSIS is unreliable (Vehtari, Gelman and Gabry 2017)
_MIN_LOG_WEIGHT_RANGE = 0.5  # empirical: weights within this range have no tail to smooth
_MIN_RELATIVE_EFFICIENCY = 0.1  # empirical: a lower bound on ESS / draws, which sets the length of the smoothed tail

# These limits bound the time of a comparison.
MAX_SAMPLE_SIZE = 2000
_DRAW_COUNT = 4000
_REFIT_ESS = 1000
_MAX_REFIT_COUNT = 60
_MAX_REFIT_COST = 300_000  # the observations of all refits together


@dataclass(frozen=True)
class LooSample:
    """The observations that are scored. The arrays have shape (sample,)."""

    indices: IntArray  # into `Result.points`, ascending
    is_random: BoolArray  # False for an observation that was selected with certainty
    observation_count: int  # of the whole data set

    def estimate_total(self, values: FloatArray) -> tuple[float, float]:
        """Estimate the sum of a pointwise quantity over all n observations, and its standard error.

        The m random observations represent the N that were not selected with certainty, so their weight w is N / m:

            total = sum(w values)
            error² = sum(w (values - total / n)²) + N (N - m) var(random values) / m

        Args:
            values: Shape (sample,).
        """
        random_values = values[self.is_random]
        sample_size, stratum_size = len(random_values), self.observation_count - np.count_nonzero(~self.is_random)
        weights = np.where(self.is_random, stratum_size / max(sample_size, 1), 1)
        total = float(weights @ values)
        sampling_variance = (
            stratum_size * (stratum_size - sample_size) * random_values.var() / sample_size if sample_size else 0
        )
        return total, math.sqrt(weights @ (values - total / self.observation_count) ** 2 + sampling_variance)


@dataclass(frozen=True)
class LooScores:
    """The pointwise scores of one model. The arrays have shape (sample,)."""

    elpd: FloatArray
    pareto_k: FloatArray
    is_refitted: BoolArray

    @property
    def unreliable_count(self) -> int:
        """The number of observations for which PSIS failed and no refit is available."""
        return int(np.count_nonzero((self.pareto_k > MAX_PARETO_K) & ~self.is_refitted))


def select_loo_sample(results: Sequence[Result]) -> LooSample:
    """Select the observations to score for `results`, which are fits of the same data.

    Above `MAX_SAMPLE_SIZE` observations, half of the sample is those with the largest standardised residual under any
    model, and half is a simple random sample of the rest.
    """
    count, half_size = results[0].n, MAX_SAMPLE_SIZE // 2
    if count <= MAX_SAMPLE_SIZE:
        return LooSample(np.arange(count), np.zeros(count, bool), count)
    residuals = [np.concatenate([_compute_absolute_residuals(group) for group in result.groups]) for result in results]
    order = np.argpartition(np.max(residuals, axis=0), count - half_size)
    random_indices = np.random.default_rng(0).choice(np.sort(order[:-half_size]), half_size, replace=False)
    indices = np.sort(np.concatenate([random_indices, order[-half_size:]]))
    return LooSample(indices, np.isin(indices, random_indices), count)


def compute_loo_scores(result: Result, indices: IntArray) -> LooScores:
    """Score the observations at `indices` into `result.points`, shape (sample,).

    Densities are in the user's units, so a fit on the log scale includes the Jacobian -log(y). Observations are
    refitted in descending order of Pareto k, until a limit on the count or cost is reached.
    """
    group_starts = np.cumsum([0, *(len(group.series) for group in result.groups)])
    group_indices = np.searchsorted(group_starts, indices, side="right") - 1
    series_indices = indices - group_starts[group_indices]
    elpd, pareto_k, log_jacobian = np.zeros((3, len(indices)))
    is_refitted = np.zeros(len(indices), bool)
    with np.errstate(all="ignore"):
        for group_index, group in enumerate(result.groups):
            is_in_group = group_indices == group_index
            selected = series_indices[is_in_group]
            elpd[is_in_group], pareto_k[is_in_group] = _compute_psis_scores(group, selected)
            if result.analysis.log:
                log_jacobian[is_in_group] = np.where(
                    group.series.censoring[selected], 0, -np.log(group.series.y[selected])
                )
        cost = 0
        for index in np.argsort(-pareto_k)[: min(np.count_nonzero(pareto_k > MAX_PARETO_K), _MAX_REFIT_COUNT)]:
            group, series_index = result.groups[group_indices[index]], series_indices[index]
            if cost < _MAX_REFIT_COST and (score := _compute_refit_score(group, series_index, result.analysis.seed)):
                elpd[index], is_refitted[index] = score, True
            cost += len(group.series)
    return LooScores(elpd + log_jacobian, pareto_k, is_refitted)


def _compute_absolute_residuals(group: GroupResult) -> FloatArray:
    """Return the absolute residuals on the fitted scale, in robust SDs."""
    series = group.prepared_series.scaled_series
    with np.errstate(all="ignore"):
        residuals = series.y - (np.log(group.fitted_values) if group.spec.is_log_scale else group.fitted_values)
    return np.asarray(np.abs(residuals) / np.hypot(group.residual_scale.sd_q50, series.y_error))


def _compute_psis_scores(group: GroupResult, indices: IntArray) -> FloatArray:
    """Return the scores and their Pareto k, shape (2, len(indices)). k is inf where smoothing fails."""
    theta, scores = group.posterior.thin_theta(_DRAW_COUNT), np.zeros((2, len(indices)))
    efficiency = min(max(group.posterior.ess / theta.shape[1], _MIN_RELATIVE_EFFICIENCY), 1)
    for column, log_likelihood in enumerate(group.fitted_model.iterate_pointwise_log_likelihood(theta, indices)):
        raise_if_cancelled()
        minimum = log_likelihood.min()  # SciPy's logsumexp would dominate the time of this loop
        score, pareto_k = minimum - math.log(np.exp(minimum - log_likelihood).mean()), 0.0
        if np.ptp(log_likelihood) > _MIN_LOG_WEIGHT_RANGE:
            smoothed_score, shape, _ = array_stats.loo(log_likelihood, chain_axis=None, r_eff=efficiency)
            score, pareto_k = (smoothed_score, shape) if math.isfinite(smoothed_score + shape) else (score, math.inf)
        scores[:, column] = score, pareto_k
    return scores


def _compute_refit_score(group: GroupResult, index: int, seed: int) -> float | None:
    """Return log p(y) - log p(y_-i), or None if the refit fails. The refit keeps the data-dependent default priors."""
    rng = np.random.Generator(np.random.SFC64([seed, index]))
    with suppress(InputError):
        posterior = group.fitted_model.refit_without_observation(index, _REFIT_ESS, rng)
        if posterior.converged:
            return group.posterior.log_evidence - posterior.log_evidence
    return None
