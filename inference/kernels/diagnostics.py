"""Effective sample size (ESS), R-hat and rank normalisation for draws of shape (steps, walkers).

The methods are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), "Rank-normalization, folding, and
localization: an improved R-hat for assessing convergence of MCMC", Bayesian Analysis 16(2).
"""

import math

import numpy as np

from inference.core.arrays import FloatArray, IntArray
from inference.kernels.jit import compile_kernel, compile_reduction


@compile_reduction
def _compute_autocovariance(values: FloatArray, lag: int) -> float:
    """Return sum(values[i] values[i + lag]) / len(values).

    Callers write a lag of 0 as `0 * count`: a literal would make numba compile a second specialisation.
    """
    total, lagged_values = 0.0, values[lag:]
    for i in range(len(lagged_values)):
        total += values[i] * lagged_values[i]
    return total / len(values)


@compile_kernel
def _split_and_centre_chains(draws: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the centred half chains, shape (steps // 2, 2 * walkers), and their means relative to `draws[0, 0]`."""
    half_length, walker_count = len(draws) // 2, draws.shape[1]
    chains, means = np.empty((half_length, 2 * walker_count)), np.zeros(2 * walker_count)
    for half_index in range(2):
        half_means = means[half_index * walker_count :]
        for step in range(half_length):
            out = chains[step, half_index * walker_count :]
            values = draws[step + half_index * (len(draws) - half_length)]
            for i in range(walker_count):
                out[i] = values[i] - draws[0, 0]
                half_means[i] += out[i] * (1 / half_length)
    for row in chains:
        for i in range(len(row)):
            row[i] -= means[i]
    return chains, means


@compile_kernel
def compute_effective_sample_sizes(draws: FloatArray) -> tuple[float, float]:
    """Return two estimates of the ESS of the mean of `draws`, shape (steps, walkers), each walker being one chain.

    The first is N / (1 + 2 sum_t rho_t) over split chains, where the sum of autocorrelations is truncated by Geyer's
    (1992) initial monotone sequence. The second is chain_count var(draws) / var(chain means). The first has the lower
    variance. The second also detects the weak long-range autocorrelation of a walker that rejects for many steps.
    Both are 1 if the draws are constant or not finite.
    """
    chains, means = _split_and_centre_chains(draws)
    step_count, chain_count = chains.shape
    values = chains.ravel()
    within_variance = _compute_autocovariance(values, 0 * chain_count) * step_count / (step_count - 1)
    between_variance = means.var() * chain_count / (chain_count - 1)
    variance = within_variance * (step_count - 1) / step_count + between_variance
    if not 0 < variance < math.inf:
        return 1.0, 1.0
    autocorrelation_time, min_pair_sum = -1.0, math.inf
    for lag in range(0, step_count - 1, 2):
        even_correlation = (
            1.0 if lag == 0 else 1 - (within_variance - _compute_autocovariance(values, lag * chain_count)) / variance
        )
        odd_autocovariance = _compute_autocovariance(values, (lag + 1) * chain_count)
        pair_sum = even_correlation + 1 - (within_variance - odd_autocovariance) / variance
        if pair_sum < 0 or lag + 4 >= step_count:
            autocorrelation_time += max(even_correlation, 0.0)
            break
        min_pair_sum = min(min_pair_sum, pair_sum)
        autocorrelation_time += 2 * min_pair_sum
    autocorrelation_time = max(autocorrelation_time, 1 / math.log10(len(values)))  # caps the ESS at N log10(N)
    return len(values) / autocorrelation_time, chain_count * variance / between_variance


@compile_reduction
def compute_split_rhat(scores: FloatArray, ensemble_count: int) -> float:
    """Return the split R-hat, sqrt((n - 1) / n + var(chain means) / within-chain variance).

    Each half of each ensemble's run is one chain of n draws, because walkers of one ensemble are not independent.

    Args:
        scores: Rank-normalised draws, shape (steps, walkers), with the walkers of each ensemble adjacent.
        ensemble_count: The number of independent ensembles.
    """
    half_length, ensemble_size = len(scores) // 2, scores.shape[1] // ensemble_count
    means, draw_count, sum_of_squares = np.zeros(2 * ensemble_count), half_length * ensemble_size, 0.0
    for chain in range(2 * ensemble_count):
        total = 0.0
        for step in range(half_length):
            values = scores[step + chain % 2 * (len(scores) - half_length), chain // 2 * ensemble_size :]
            for i in range(ensemble_size):
                total += values[i]
                sum_of_squares += values[i] * values[i]
        means[chain] = total / draw_count
    within_variance = (sum_of_squares / len(means) - draw_count * _compute_autocovariance(means, 0 * ensemble_size)) / (
        draw_count - 1
    )
    return math.sqrt((draw_count - 1) / draw_count + means.var() * len(means) / (len(means) - 1) / within_variance)


@compile_kernel
def compute_rank_scores(sorted_draws: FloatArray, sort_indices: IntArray, normal_scores: FloatArray) -> FloatArray:
    """Replace each draw with the normal score of its rank. Tied draws get the score of their middle rank.

    Args:
        sorted_draws: The draws in ascending order, shape (draws,).
        sort_indices: The original index of each sorted draw, shape (draws,).
        normal_scores: The score of each rank, shape (draws,).

    Returns:
        The scores in the original order, shape (draws,).
    """
    result, tie_starts = np.empty(len(sort_indices)), np.empty(len(sort_indices), np.int64)
    tie_start, tie_end = 0, len(sort_indices) - 1
    for i in range(len(sort_indices)):
        tie_start = tie_start if sorted_draws[i] == sorted_draws[max(i - 1, 0)] else i
        tie_starts[i] = tie_start
    for i in range(len(sort_indices) - 1, -1, -1):
        tie_end = tie_end if sorted_draws[i] == sorted_draws[tie_end] else i
        rank_sum = tie_starts[i] + tie_end
        result[sort_indices[i]] = (normal_scores[rank_sum // 2] + normal_scores[(rank_sum + 1) // 2]) / 2
    return result


@compile_kernel
def fold_about_median(sorted_draws: FloatArray, sort_indices: IntArray) -> tuple[FloatArray, IntArray]:
    """Return |draw - median| in ascending order, and the original index of each, both of shape (draws,).

    The two halves of `sorted_draws` are merged, which takes linear time. Arguments are as in `compute_rank_scores`.
    """
    draw_count = len(sort_indices)
    median = (sorted_draws[(draw_count - 1) // 2] + sorted_draws[draw_count // 2]) / 2
    distances, folded_indices = np.empty(draw_count), np.empty(draw_count, np.int64)
    lower_index, upper_index = 0, draw_count - 1
    for i in range(draw_count - 1, -1, -1):
        is_lower_farther = median - sorted_draws[lower_index] > sorted_draws[upper_index] - median
        index = lower_index if is_lower_farther else upper_index
        distances[i], folded_indices[i] = abs(sorted_draws[index] - median), sort_indices[index]
        lower_index, upper_index = lower_index + is_lower_farther, upper_index - (not is_lower_farther)
    return distances, folded_indices
