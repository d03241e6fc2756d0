"""Rank-normalised effective sample size and R-hat (Vehtari, Gelman, Simpson, Carpenter & Bürkner 2021)."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from inference.core.arrays import FloatArray
from inference.kernels.diagnostics import (
    compute_effective_sample_sizes,
    compute_rank_scores,
    compute_split_rhat,
    fold_about_median,
)

RHAT_LIMIT = 1.01  # as Vehtari et al. recommend
_MAX_RHAT = 1e6  # replaces an infinite or NaN R-hat, which JSON cannot hold


class Diagnostics(NamedTuple):
    """The convergence diagnostics of one scalar quantity."""

    sorted_draws: FloatArray
    ess: float  # the minimum of the bulk ESS and the ESS of the mean, with walkers as chains
    rhat: float  # the maximum of the rank-normalised and the folded R-hat, with ensembles as chains


def compute_diagnostics(draws: FloatArray, ensemble_count: int) -> Diagnostics:
    """Diagnose the draws of one quantity.

    Args:
        draws: Shape (step, walker).
        ensemble_count: The number of independent ensembles. Walkers of one ensemble are not independent chains.
    """
    flat_draws = draws.ravel()
    order = np.argsort(flat_draws)
    sorted_draws, normal_scores = flat_draws[order], _compute_normal_scores(len(flat_draws))
    bulk_scores = compute_rank_scores(sorted_draws, order, normal_scores).reshape(draws.shape)
    folded_scores = compute_rank_scores(*fold_about_median(sorted_draws, order), normal_scores).reshape(draws.shape)
    rhat = max(compute_split_rhat(bulk_scores, ensemble_count), compute_split_rhat(folded_scores, ensemble_count))
    ess = min(compute_effective_sample_sizes(bulk_scores)[0], *compute_effective_sample_sizes(draws))
    return Diagnostics(sorted_draws, ess, rhat if rhat < _MAX_RHAT else _MAX_RHAT)


@lru_cache(maxsize=4)
def _compute_normal_scores(count: int) -> FloatArray:
    """Return Φ⁻¹((rank - 3/8) / (count + 1/4)) for the ranks 1 to `count`."""
    lower_half = special.ndtri((np.arange(1, (count + 1) // 2 + 1) - 3 / 8) / (count + 1 / 4))
    return np.concatenate([lower_half, -lower_half[: count // 2][::-1]])
