"""The emcee moves. One sampler holds `ENSEMBLE_COUNT` ensembles, and no move passes information between them."""

import math
from typing import Any

import emcee
import numpy as np

from inference.core.arrays import FloatArray
from inference.kernels.sampling import run_metropolis_steps
from inference.sampling.angles import wrap_offsets
from inference.sampling.importance import ImportanceSample
from inference.sampling.log_density import LogDensity
from inference.sampling.proposal import Proposal

ENSEMBLE_COUNT = 4  # the chains of R-hat; Vehtari et al. (2021) recommend at least four
_OPTIMAL_STEP_SCALE = 2.38  # ter Braak's step factor is 2.38 / sqrt(2 dimension)


class IndependenceSweep(emcee.moves.Move):
    """`step_count` independence Metropolis updates of every walker, from a fixed proposal q.

    A walker at u accepts the candidate u' with probability min(1, w(u') / w(u)), where w = p / q. Candidates do not
    depend on the walkers, so one call of the density evaluates those of a whole sweep.

    Attributes:
        samples: The candidates of every sweep so far.
        visited_positions: The chains of the latest sweep, shape (dimension, step, walker).
    """

    def __init__(self, density: LogDensity, proposal: Proposal, rng: np.random.Generator) -> None:
        self.density, self.proposal, self.rng = density, proposal, rng
        self.step_count = 1
        self.samples: list[ImportanceSample] = []
        self.visited_positions: FloatArray = np.empty((density.dimension, 0, 0))

    def propose(self, _: Any, state: emcee.State) -> tuple[emcee.State, Any]:
        self.samples.append(self.proposal.draw_sample(self.density, self.step_count * len(state.coords), self.rng))
        new_state, self.visited_positions = self.advance_walkers(state, self.samples[-1])
        return new_state, new_state.log_prob != state.log_prob

    def advance_walkers(self, state: emcee.State, candidates: ImportanceSample) -> tuple[emcee.State, FloatArray]:
        """Offer `candidates` to the walkers in order. Return the final state and the visited positions."""
        positions = np.ascontiguousarray(state.coords.T)
        candidate_log_weights = candidates.log_weights.reshape(-1, len(state.coords))
        log_weights = np.fmax(state.log_prob - self.proposal.compute_log_density(positions), -math.inf)
        exponential_variates = self.rng.standard_exponential(candidate_log_weights.shape)
        indices = run_metropolis_steps(log_weights, candidate_log_weights, exponential_variates)
        visited_positions = np.concatenate([positions, candidates.positions], axis=1).take(indices, axis=1)
        log_densities = np.concatenate([state.log_prob, candidates.log_densities])[indices[-1]]
        return emcee.State(visited_positions[:, -1].T, log_prob=log_densities), visited_positions


class DifferentialEvolution(emcee.moves.Move):
    """The Metropolis move u' = u + γ (a - b) of ter Braak (2006), which needs no fitted proposal.

    a and b are walkers from the other half of u's ensemble. γ is uniform from 0 to 2.38 / sqrt(2 dimension).
    """

    def __init__(self, density: LogDensity, rng: np.random.Generator) -> None:
        self.density, self.rng = density, rng

    def propose(self, _: Any, state: emcee.State) -> tuple[emcee.State, Any]:
        density, rng = self.density, self.rng
        positions, log_densities = state.coords.T.copy(), state.log_prob.copy()
        walker_indices = np.arange(len(log_densities)).reshape(ENSEMBLE_COUNT, 2, -1)
        max_step_factor = _OPTIMAL_STEP_SCALE / math.sqrt(2 * density.dimension)
        for half in (0, 1):
            active_indices, complement_indices = walker_indices[:, half].ravel(), walker_indices[:, 1 - half]
            indices_a, indices_b = (rng.permuted(complement_indices, axis=1).ravel() for _ in range(2))
            step_factors = max_step_factor * np.exp(-rng.standard_exponential(len(active_indices)))
            differences = wrap_offsets(positions[:, indices_a] - positions[:, indices_b], density.circular_indices)
            candidates = positions[:, active_indices] + step_factors * differences
            candidate_log_densities = density.compute_log_density(np.ascontiguousarray(candidates))
            exponential_variates = rng.standard_exponential(len(active_indices))
            is_accepted = candidate_log_densities + exponential_variates > log_densities[active_indices]
            positions[:, active_indices[is_accepted]] = candidates[:, is_accepted]
            log_densities[active_indices[is_accepted]] = candidate_log_densities[is_accepted]
        return emcee.State(positions.T, log_prob=log_densities), log_densities != state.log_prob
