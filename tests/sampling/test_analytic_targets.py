"""The sampler and each move on analytic densities. Controls with a wrong density must fail the same checks."""

from dataclasses import replace
from functools import cache

import emcee
import numpy as np
import pytest

from inference.sampling.budget import EvaluationBudget
from inference.sampling.mode_search import find_modes
from inference.sampling.moves import DifferentialEvolution, IndependenceSweep
from inference.sampling.proposal import Proposal
from inference.sampling.run import sample_posterior
from inference.sampling.warmup import Warmup
from support.targets import LOG_INTEGRAL, TARGETS

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # far proposals overflow the densities

MAX_STANDARD_ERRORS = 4.5  # a two-sided probability of 7e-6 for each comparison
LEVELS = np.array([0.025, 0.16, 0.5, 0.84, 0.975])
WRONG_INVERSE_TEMPERATURE = 1.5  # narrows a Gaussian by 18%
WALKER_COUNT, STEP_COUNT = 8192, 30


def compute_max_error(scores, ess):
    """Return the largest error of the empirical CDFs of uniform `scores` (dimension, count), in standard errors."""
    fractions = (scores[..., None] < LEVELS).mean(axis=1)
    return (np.abs(fractions - LEVELS) / np.sqrt(LEVELS * (1 - LEVELS) / ess)).max()


def find_target_modes(target):
    return find_modes(target, target.starts.copy(), np.tile(np.eye(target.dimension), (len(target.starts), 1, 1)))


def create_proposal(target):
    return Proposal.create_from_modes(target, find_target_modes(target), target.scale_index)


@cache
def sample_target(name, inverse_temperature=1.0):
    target = replace(TARGETS[name], inverse_temperature=inverse_temperature)
    *_, posterior = sample_posterior(target, create_proposal(target), 10_000, np.random.default_rng(0))
    return posterior


def compute_posterior_error(posterior):
    return compute_max_error(np.array([draws.ravel() for draws in posterior.draws.values()]), posterior.ess)


def create_independence_sweep(target, rng):
    """Without the warm-up, the funnel's proposal would be rejected so often that no error could show."""
    warmup = Warmup(target, EvaluationBudget(1e6), 64, 10_000, rng)
    *_, (proposal, _) = warmup.adapt_proposal(create_proposal(target))
    return IndependenceSweep(target, proposal, rng)


def compute_move_error(name, create_move, inverse_temperature=1.0):
    """Apply a move to exact draws, and return the error of the final positions in standard errors.

    A correct move preserves the product of the target over all walkers, so the final positions are independent draws.
    """
    target, rng = replace(TARGETS[name], inverse_temperature=inverse_temperature), np.random.default_rng(0)
    initial_positions = target.draw_exact_positions(WALKER_COUNT, rng)
    state = emcee.State(initial_positions.T, log_prob=target.compute_log_density(initial_positions))
    move = create_move(target, rng)
    for _ in range(STEP_COUNT):
        state, _ = move.propose(None, state)
    return compute_max_error(target.compute_uniform_scores(state.coords.T), WALKER_COUNT)


for_each_target = pytest.mark.parametrize("name", TARGETS)
for_each_move = pytest.mark.parametrize("create_move", [create_independence_sweep, DifferentialEvolution])


@for_each_target
def test_sampler_converges(name):
    assert sample_target(name).converged


@for_each_target
def test_draws_match_the_target_within_monte_carlo_error(name):
    assert compute_posterior_error(sample_target(name)) < MAX_STANDARD_ERRORS


@for_each_target
def test_draws_from_a_wrong_density_are_detected(name):
    assert compute_posterior_error(sample_target(name, WRONG_INVERSE_TEMPERATURE)) > MAX_STANDARD_ERRORS


@for_each_target
def test_log_evidence_matches_the_integral_of_the_density(name):
    """The importance sample has at least the ESS of the chains, so its relative error is below 1 / sqrt(ESS)."""
    posterior = sample_target(name)
    assert abs(posterior.log_evidence - LOG_INTEGRAL) < MAX_STANDARD_ERRORS / np.sqrt(posterior.ess)


@for_each_target
@for_each_move
def test_move_preserves_the_target(name, create_move):
    assert compute_move_error(name, create_move) < MAX_STANDARD_ERRORS


@for_each_target
@for_each_move
def test_move_with_a_wrong_density_is_detected(name, create_move):
    assert compute_move_error(name, create_move, WRONG_INVERSE_TEMPERATURE) > MAX_STANDARD_ERRORS


def test_independence_sweep_that_omits_the_proposal_density_is_detected(monkeypatch):
    def create_incorrect_sweep(target, rng):
        move = create_independence_sweep(target, rng)
        monkeypatch.setattr(Proposal, "compute_log_density", lambda _, positions: np.zeros(positions.shape[1]))
        return move

    assert compute_move_error("correlated normal", create_incorrect_sweep) > MAX_STANDARD_ERRORS


def test_mode_search_finds_both_modes_and_their_masses():
    modes = find_target_modes(TARGETS["two modes"])
    np.testing.assert_allclose(modes.centers, [[-8, -8], [8, 8]], atol=1e-3)
    # Laplace's method is exact for these modes. `log_masses` omits the factor (2π)^(dimension / 2).
    np.testing.assert_allclose(2 * np.pi * np.exp(modes.log_masses - LOG_INTEGRAL), [0.3, 0.7], rtol=1e-3)
