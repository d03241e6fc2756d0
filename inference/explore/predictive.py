"""Prior and posterior predictive simulation at the observed x values and measurement errors."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from inference.core.arrays import FloatArray, IntArray
from inference.explore.prior import sample_prior
from inference.results.group_result import GroupResult

MAX_SAMPLE_SIZE = 1000  # a longer series is subsampled at random
_DRAW_COUNT = 400
_IMPUTATION_ATTEMPT_COUNT = 30  # of rejection sampling for a value beyond a detection limit


@dataclass(frozen=True)
class Prediction:
    """Simulated data sets for one group."""

    group: GroupResult
    indices: IntArray  # the simulated observations of the series, shape (observations,)
    theta: FloatArray  # shape (parameters, draws)
    values: FloatArray  # in the user's units, shape (observations, draws)


@dataclass(frozen=True)
class ResidualQuantiles:
    """The data of a Q-Q plot: sorted residuals divided by the inlier scale. The last axis of each array is the rank."""

    normal_quantiles: FloatArray  # the standard normal quantile of each rank
    observed: FloatArray
    expected: (
        FloatArray  # the 2.5%, 50% and 97.5% quantiles of each rank in the simulated data, shape (3, observations)
    )
    indices: IntArray  # the index in the series of the observation at each rank


def simulate_prior_predictive(group: GroupResult) -> Prediction:
    """Simulate data sets from the prior predictive distribution of `group`, with a fixed seed."""
    rng = np.random.default_rng(0)
    return _simulate_data(group, sample_prior(group.layout, _DRAW_COUNT, rng), rng)


def simulate_posterior_predictive(group: GroupResult, mode: int = 0) -> Prediction:
    """Simulate data sets from the posterior draws of the mode with index `mode`, with a fixed seed."""
    return _simulate_data(group, group.select_theta(_DRAW_COUNT, mode), np.random.default_rng(0))


def compute_residual_quantiles(prediction: Prediction) -> ResidualQuantiles:
    """Return the order statistics of the observed and the simulated residuals, (y - curve) / sqrt(error² + sigma²).

    Both are computed from the same parameter draws, which accounts for the effect of fitting on the residuals.
    """
    group, theta, indices = prediction.group, prediction.theta, prediction.indices
    to_fitted_scale = np.log if group.spec.is_log_scale else np.asarray
    with np.errstate(all="ignore"):
        curves = group.predict_mean(theta, group.series.x[indices])
        scales = np.hypot(group.prepared_series.scaled_series.y_error[indices, None], theta[group.layout.rows["sigma"]])
        observed, simulated = (
            (to_fitted_scale(values) - to_fitted_scale(curves)) / scales
            for values in (_impute_censored_values(prediction, curves), prediction.values)
        )
    return ResidualQuantiles(
        special.ndtri((np.arange(len(indices)) + 0.5) / len(indices)),
        np.median(np.sort(observed, axis=0), axis=1),
        np.quantile(np.sort(simulated, axis=0), [0.025, 0.5, 0.975], axis=1),
        indices[np.argsort(np.median(observed, axis=1))],
    )


def _simulate_data(group: GroupResult, theta: FloatArray, rng: np.random.Generator) -> Prediction:
    indices = np.sort(rng.choice(len(group.series), min(len(group.series), MAX_SAMPLE_SIZE), replace=False))
    with np.errstate(all="ignore"):
        curves = group.predict_mean(theta, group.series.x[indices])
        values = group.predictor.simulate_data(theta, curves, group.prepared_series.scaled_series.y_error[indices], rng)
    return Prediction(group, indices, theta, values)


def _impute_censored_values(prediction: Prediction, curves: FloatArray) -> FloatArray:
    """Return the observed y, shape (observations, draws), with each limit replaced by a simulated value beyond it.

    A limit stays where no attempt falls beyond it.
    """
    group, rng = prediction.group, np.random.default_rng(1)
    series = group.series.select_points(prediction.indices)
    values, censored_indices = np.repeat(series.y[:, None], curves.shape[1], axis=1), np.flatnonzero(series.censoring)
    error = group.prepared_series.scaled_series.y_error[prediction.indices[censored_indices]]
    for _ in range(_IMPUTATION_ATTEMPT_COUNT):
        candidates = group.predictor.simulate_data(prediction.theta, curves[censored_indices], error, rng)
        is_accepted = np.sign(candidates - series.y[censored_indices, None]) == series.censoring[censored_indices, None]
        values[censored_indices] = np.where(is_accepted, candidates, values[censored_indices])
    return values
