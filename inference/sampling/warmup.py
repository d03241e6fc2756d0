"""The warm-up: adaptive importance sampling, which fits the proposal before it is frozen."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from inference.sampling.budget import EvaluationBudget
from inference.sampling.importance import ImportanceSample
from inference.sampling.log_density import LogDensity
from inference.sampling.proposal import Proposal

# All values are empirical. An efficiency is that of `ImportanceSample`.
_TARGET_EFFICIENCY = 0.8  # a better proposal would shorten the run by too little to pay for a refit
# A refitted proposal replaces the current one unless its efficiency is lower by this factor: the estimate is noisy,
# and falls when a refit discovers a new region.
_MIN_EFFICIENCY_RATIO = 0.7
# The warm-up also stops when evaluations * efficiency^3 exceeds 0.2 target_ess. It is then short if the proposal is
# nearly good enough, and long if the proposal is poor.
_STOP_EFFICIENCY_EXPONENT, _STOP_ESS_FRACTION = 3, 0.2

_PLAIN_REFIT_COUNT = 1  # the first refit adds no component, which is enough for most targets
_COMPONENTS_PER_ADDITION = 4  # a later refit adds one component, and one more for every four present
# At a lower efficiency the highest weights say little about missing regions, so only every third refit adds any.
_MIN_EFFICIENCY_FOR_ADDITION, _FORCED_ADDITION_INTERVAL = 0.02, 3

_MIN_DRAWS_PER_WALKER = 8  # the last sample is also the burn-in, so this is its minimum number of steps
# A sample has 1200 component_count^0.8 draws, as components share draws. From 2000 observations it has the minimum
# size, because evaluations are expensive and the target is nearly Gaussian.
_DRAWS_PER_COMPONENT, _COMPONENT_COUNT_EXPONENT = 1200, 0.8
_LARGE_OBSERVATION_COUNT = 2000
_MIN_SAMPLES_PER_BUDGET = 25  # limits the sample size, so that the warm-up can refit about 12 times


@dataclass
class Warmup:
    """The state of the adaptation. It persists, because a failed sampling phase resumes the warm-up."""

    density: LogDensity
    budget: EvaluationBudget
    walker_count: int
    target_ess: int
    rng: np.random.Generator
    refit_count: int = 0
    _training_samples: list[ImportanceSample] = field(default_factory=list)

    def adapt_proposal(self, proposal: Proposal) -> Iterator[tuple[Proposal, ImportanceSample]]:
        """Refit `proposal` repeatedly. After each round, yield the best proposal so far and its sample."""
        initial_used_count, best_sample = self.budget.used_count, None
        while True:
            sample = proposal.draw_sample(self.density, self._compute_sample_size(proposal), self.rng)
            self.budget.used_count += len(sample)
            if best_sample is None or sample.efficiency > _MIN_EFFICIENCY_RATIO * best_sample.efficiency:
                best_proposal, best_sample = proposal, sample
            yield best_proposal, best_sample
            if self._should_stop(best_sample.efficiency, self.budget.used_count - initial_used_count):
                return
            proposal = self._refit_proposal(proposal, sample)

    def extend_proposal(self, proposal: Proposal, refit_sample: ImportanceSample) -> Proposal:
        """Refit `proposal`, with new components, to the sample of a failed sampling phase."""
        self.refit_count = max(self.refit_count, _FORCED_ADDITION_INTERVAL - 1)
        return self._refit_proposal(proposal, refit_sample)

    def _should_stop(self, efficiency: float, evaluation_count: int) -> bool:
        return (
            efficiency > _TARGET_EFFICIENCY
            or evaluation_count * efficiency**_STOP_EFFICIENCY_EXPONENT > _STOP_ESS_FRACTION * self.target_ess
            or self.budget.used_count > self.budget.warmup_limit
        )

    def _refit_proposal(self, proposal: Proposal, sample: ImportanceSample) -> Proposal:
        self.refit_count += 1
        self._training_samples.append(sample)
        should_add_components = self.refit_count > _PLAIN_REFIT_COUNT and (
            sample.efficiency > _MIN_EFFICIENCY_FOR_ADDITION or self.refit_count % _FORCED_ADDITION_INTERVAL == 0
        )
        if not should_add_components:
            return proposal.fit_to_samples(self._training_samples, new_component_count=0, iteration_count=1)
        new_component_count = 1 + len(proposal.components) // _COMPONENTS_PER_ADDITION
        # New components start from a rough guess, so they get a second EM iteration.
        return proposal.fit_to_samples(self._training_samples, new_component_count, iteration_count=2)

    def _compute_sample_size(self, proposal: Proposal) -> int:
        """Return a multiple of `walker_count`."""
        size: float = _MIN_DRAWS_PER_WALKER * self.walker_count
        if self.density.observation_count < _LARGE_OBSERVATION_COUNT:
            preferred_size = _DRAWS_PER_COMPONENT * len(proposal.components) ** _COMPONENT_COUNT_EXPONENT
            size = max(size, min(preferred_size, self.budget.limit / _MIN_SAMPLES_PER_BUDGET))
        return self.walker_count * math.ceil(size / self.walker_count)
