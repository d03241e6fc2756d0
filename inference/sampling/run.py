"""One run: fit the proposal, freeze it, and sample with emcee until convergence or the end of the budget."""

import math
from collections.abc import Generator, Iterator, Sequence

import emcee
import numpy as np

from inference.core.arrays import FloatArray
from inference.core.errors import InputError
from inference.sampling.budget import create_budget
from inference.sampling.diagnostics import RHAT_LIMIT
from inference.sampling.importance import ImportanceSample, concatenate_samples
from inference.sampling.log_density import LogDensity
from inference.sampling.moves import ENSEMBLE_COUNT, DifferentialEvolution, IndependenceSweep
from inference.sampling.posterior import DrawBlock, Posterior, SamplerInfo
from inference.sampling.proposal import Proposal
from inference.sampling.warmup import Warmup

# The values are empirical unless their comment derives them. An efficiency is that of `ImportanceSample`.

# An ensemble has 8 walkers for every 2000 effective draws, from 16 to 64. More walkers amortise Python's overhead for
# each step, and fewer give each chain the length that its diagnostics need.
_WALKER_INCREMENT, _ESS_PER_WALKER_INCREMENT = 8, 2000
_MIN_WALKER_INCREMENTS, _MAX_WALKER_INCREMENTS = 2, 8

_MIN_DIAGNOSABLE_STEP_COUNT = 4  # a split chain needs two steps in each half for a variance
_MAX_DRAW_COUNT = 4_000_000  # bounds the memory, whatever the target ESS
# A provisional posterior follows each sweep, so these limits set the interval between progress updates.
_MAX_SWEEP_WORK = 60_000_000  # observations times candidates
_MAX_SWEEP_DRAW_COUNT = 32_768

# The planned number of draws is target_ess * 1.2 / efficiency^1.2, because the autocorrelation time of an
# independence chain grows faster than 1 / efficiency. The floor bounds the plan at 131 draws for each effective one.
_PLAN_FACTOR, _PLAN_EFFICIENCY_EXPONENT, _MIN_PLAN_EFFICIENCY = 1.2, 1.2, 0.02
_MIN_PLANNED_STEP_COUNT = 24  # shorter chains give unreliable autocorrelation estimates

# Factors by which an unconverged run is lengthened.
_ESS_EXTENSION_MARGIN = 1.08  # beyond the length that its ESS implies, so that it rarely falls short twice
_RHAT_EXTENSION_FACTOR = 1.4  # if the ESS suffices, and R-hat or coverage fails
_MAX_EXTENSION_FACTOR = 3  # a low ESS estimate is noisy

# The warm-up resumes if the run would need more than 2.5 times its planned length. Each refit raises that factor by
# 0.5, up to 8, since a further refit becomes less likely to help.
_INITIAL_LENGTH_FACTOR, _LENGTH_FACTOR_PER_REFIT, _MAX_LENGTH_FACTOR = 2.5, 0.5, 8
_COVERAGE_LENGTH_MARGIN = 1.5  # it also resumes unless a run this much shorter than that limit would have coverage

# Coverage: see `_is_covered`.
_MIN_STEPS_PER_WEIGHT = 8  # a region of weight w mixes in about w steps, so 8 w steps sample it well
_BURN_IN_STEP_COUNT = 6  # the burn-in that is credited; a region of weight w keeps exp(-6 / w) of its initial error
_MAX_UNCOVERED_ERROR = 0.5  # times 1 / sqrt(target_ess): the largest Monte Carlo SD of a probability

# Differential evolution gets 0.1 / efficiency steps a sweep, so more as the proposal gets worse, and at most 3.3.
_EVOLUTION_WEIGHT, _MIN_EVOLUTION_EFFICIENCY = 0.1, 0.03


def sample_posterior(
    density: LogDensity, proposal: Proposal, target_ess: int, rng: np.random.Generator, budget_fraction: float = 1
) -> Iterator[Posterior]:
    """Sample `density` with independence Metropolis and differential evolution moves.

    Args:
        density: The target.
        proposal: The initial proposal, from `Proposal.create_from_modes`.
        target_ess: The effective sample size that every reported parameter must reach.
        rng: The only source of randomness.
        budget_fraction: The fraction of the full evaluation budget that the run may use.

    Yields:
        Provisional posteriors, then the final one, which has not converged if the budget ran out.

    Raises:
        InputError: If the density is zero at every draw of the proposal.
    """
    return _Run(density, target_ess, rng, budget_fraction).stream_posteriors(proposal)


class _Run:
    def __init__(self, density: LogDensity, target_ess: int, rng: np.random.Generator, budget_fraction: float) -> None:
        self.density, self.target_ess, self.rng = density, target_ess, rng
        self.sampler_info = _create_sampler_info(target_ess)
        self.walker_count = self.sampler_info.walker_count
        self.budget = create_budget(density.observation_count, target_ess, budget_fraction)
        self.warmup = Warmup(density, self.budget, self.walker_count, target_ess, rng)

    def stream_posteriors(self, initial_proposal: Proposal) -> Iterator[Posterior]:
        while True:
            for proposal, warmup_sample in self.warmup.adapt_proposal(initial_proposal):  # noqa: B007
                if warmup_sample.efficiency > 0:
                    yield self._resample_posterior(warmup_sample)
            refit_sample = yield from self._run_chains(proposal, warmup_sample)
            if refit_sample is None:
                return
            initial_proposal = self.warmup.extend_proposal(proposal, refit_sample)

    def _run_chains(
        self, proposal: Proposal, warmup_sample: ImportanceSample
    ) -> Generator[Posterior, None, ImportanceSample | None]:
        """Return None at the end of the run, or all candidates so far if the proposal must be refitted to them."""
        move = IndependenceSweep(self.density, proposal, self.rng)
        sweeps = self._iterate_sweeps(move, self._burn_in(move, warmup_sample), warmup_sample.efficiency)
        target_step_count = planned_step_count = self._plan_step_count(warmup_sample.efficiency)
        blocks: list[DrawBlock] = []
        step_count = 0
        while True:
            move.step_count = self._compute_sweep_length(target_step_count - step_count)
            blocks.append(self._create_block(next(sweeps)))
            step_count += move.step_count
            is_diagnosable = step_count >= _MIN_DIAGNOSABLE_STEP_COUNT
            is_exhausted = (
                self.budget.used_count >= self.budget.limit or step_count * self.walker_count >= _MAX_DRAW_COUNT
            )
            if step_count < target_step_count and not is_exhausted:
                if is_diagnosable:
                    yield self._create_posterior(blocks, warmup_sample.log_evidence)
                continue
            sample = concatenate_samples([warmup_sample, *move.samples])
            posterior = self._create_posterior(blocks, sample.log_evidence, self._is_covered(sample, step_count))
            yield posterior
            if posterior.converged or (is_exhausted and is_diagnosable):
                return None
            has_exact_ess = posterior.is_covered and posterior.ess_upper_bound >= self.target_ess
            ess = posterior.ess if has_exact_ess else posterior.ess_upper_bound
            if self._should_refit(sample, step_count * max(self.target_ess / ess, 1), planned_step_count):
                return sample
            target_step_count = step_count * self._compute_extension_factor(ess)

    def _plan_step_count(self, efficiency: float) -> float:
        draws_per_ess = _PLAN_FACTOR / max(efficiency, _MIN_PLAN_EFFICIENCY) ** _PLAN_EFFICIENCY_EXPONENT
        return max(self.target_ess * draws_per_ess / self.walker_count, _MIN_PLANNED_STEP_COUNT)

    def _compute_sweep_length(self, remaining_step_count: float) -> int:
        """Return an even number of steps, so that every chain splits into equal halves."""
        max_draw_count = min(_MAX_SWEEP_WORK // self.density.observation_count, _MAX_SWEEP_DRAW_COUNT)
        max_step_count = max(max_draw_count // self.walker_count, _MIN_DIAGNOSABLE_STEP_COUNT)
        return 2 * max(math.ceil(min(remaining_step_count, max_step_count) / 2), 1)

    def _compute_extension_factor(self, ess: float) -> float:
        min_factor = _ESS_EXTENSION_MARGIN if ess < self.target_ess else _RHAT_EXTENSION_FACTOR
        return min(max(_ESS_EXTENSION_MARGIN * self.target_ess / ess, min_factor), _MAX_EXTENSION_FACTOR)

    def _should_refit(self, sample: ImportanceSample, required_step_count: float, planned_step_count: float) -> bool:
        max_length_factor = min(
            _INITIAL_LENGTH_FACTOR + _LENGTH_FACTOR_PER_REFIT * self.warmup.refit_count, _MAX_LENGTH_FACTOR
        )
        max_step_count = max_length_factor * planned_step_count
        return self.budget.used_count < self.budget.warmup_limit and (
            required_step_count > max_step_count
            or not self._is_covered(sample, max_step_count / _COVERAGE_LENGTH_MARGIN)
        )

    def _is_covered(self, sample: ImportanceSample, step_count: float) -> bool:
        """Return whether chains of `step_count` steps can sample every region in `sample`.

        An independence chain stays about w steps at a point of normalised importance weight w, so regions with
        w > step_count / 8 are under-sampled. Their mass, times the mean of the relaxation exp(-step / w) over the
        chain, must be below the Monte Carlo error at the target ESS.
        """
        weights = sample.weights[sample.weights > step_count / _MIN_STEPS_PER_WEIGHT]
        uncovered_masses = (
            weights * (weights / step_count) * -np.expm1(-step_count / weights) * np.exp(-_BURN_IN_STEP_COUNT / weights)
        )
        return bool(uncovered_masses.sum() / len(sample) < _MAX_UNCOVERED_ERROR / math.sqrt(self.target_ess))

    def _burn_in(self, move: IndependenceSweep, sample: ImportanceSample) -> emcee.State:
        """Start the walkers at draws of the proposal, which is overdispersed, and advance them through `sample`."""
        supported_indices = np.flatnonzero(sample.weights > 0)
        if not len(supported_indices):
            raise InputError("The priors rule out nearly every fit. Widen them, or reset them to their defaults.")
        indices = self.rng.choice(supported_indices, self.walker_count)
        state = emcee.State(sample.positions[:, indices].T, log_prob=sample.log_densities[indices])
        return move.advance_walkers(state, sample)[0]

    def _iterate_sweeps(self, move: IndependenceSweep, state: emcee.State, efficiency: float) -> Iterator[FloatArray]:
        """Run emcee's loop, and yield the visited positions (dimension, step, walker) after each sweep."""
        evolution_weight = _EVOLUTION_WEIGHT / max(efficiency, _MIN_EVOLUTION_EFFICIENCY)
        moves = [(move, 1.0), (DifferentialEvolution(self.density, self.rng), evolution_weight)]
        sampler = emcee.EnsembleSampler(
            self.walker_count, self.density.dimension, self.density.compute_log_density, moves=moves
        )
        state.random_state = np.random.RandomState(np.random.MT19937(self.rng.integers(2**63))).get_state()
        sweep_count = 0
        for _ in sampler.sample(state, iterations=None, store=False, skip_initial_state_check=True):
            is_sweep, sweep_count = len(move.samples) > sweep_count, len(move.samples)
            self.budget.used_count += self.walker_count * (move.step_count if is_sweep else 1)
            if is_sweep:
                yield move.visited_positions

    def _resample_posterior(self, sample: ImportanceSample) -> Posterior:
        """Return a provisional posterior by importance resampling."""
        shape = (_MIN_DIAGNOSABLE_STEP_COUNT, self.walker_count)
        indices = self.rng.choice(len(sample), shape, p=sample.weights / len(sample))
        return self._create_posterior([self._create_block(sample.positions.take(indices, axis=1))], sample.log_evidence)

    def _create_block(self, positions: FloatArray) -> DrawBlock:
        theta = self.density.compute_theta(positions.reshape(len(positions), -1))
        return DrawBlock(theta, self.density.get_values(theta))

    def _create_posterior(
        self, blocks: Sequence[DrawBlock], log_evidence: float, is_covered: bool = False
    ) -> Posterior:
        return Posterior(tuple(blocks), self.density.circular_centers, self.sampler_info, log_evidence, is_covered)


def _create_sampler_info(target_ess: int) -> SamplerInfo:
    increment_count = min(max(target_ess // _ESS_PER_WALKER_INCREMENT, _MIN_WALKER_INCREMENTS), _MAX_WALKER_INCREMENTS)
    ensemble_size = _WALKER_INCREMENT * increment_count
    description = (
        f"emcee (Foreman-Mackey et al. 2013) in {ENSEMBLE_COUNT} independent ensembles of {ensemble_size} walkers, "
        "using independence Metropolis moves from a proposal fitted during warm-up and differential evolution moves "
        "(ter Braak 2006)"
    )
    return SamplerInfo(description, ENSEMBLE_COUNT, ENSEMBLE_COUNT * ensemble_size, target_ess, RHAT_LIMIT)
