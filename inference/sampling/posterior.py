"""The output of a sampler: draws and their diagnostics, with no reference to a model or a sampler."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from inference.core.arrays import FloatArray
from inference.kernels.diagnostics import compute_effective_sample_sizes
from inference.sampling.angles import unwrap_angles
from inference.sampling.diagnostics import Diagnostics, compute_diagnostics


@dataclass(frozen=True)
class SamplerInfo:
    """The settings of a run, as the methods paragraph reports them.

    Attributes:
        description: The algorithm and its citations; completes "The posterior was sampled with ...".
        ensemble_count: Independent ensembles. Each holds an equal, contiguous range of the walkers.
        walker_count: Walkers of all ensembles together.
        target_ess: The effective sample size that every parameter must reach.
        rhat_limit: The R-hat that every parameter must stay below.
    """

    description: str
    ensemble_count: int
    walker_count: int
    target_ess: int
    rhat_limit: float


class DrawBlock(NamedTuple):
    """Consecutive steps of all walkers. Along the draw axis, the walker index varies fastest."""

    theta: FloatArray  # (row, draw): full parameter vectors, including fixed and internal rows
    values: Mapping[str, FloatArray]  # (draw,) for each reported parameter


@dataclass(frozen=True)
class Posterior:
    """The draws of a run so far. Derived values are lazy, so an unread provisional posterior costs nothing.

    Attributes:
        blocks: The draws, in the order of sampling.
        circular_centers: For each parameter that is an angle, the center of the turn in which it is reported.
        sampler_info: The settings of the run.
        log_evidence: The log marginal likelihood, or NaN if it was not estimated.
        is_covered: Whether the run was long enough to sample every region that has posterior mass.
    """

    blocks: tuple[DrawBlock, ...]
    circular_centers: Mapping[str, float]
    sampler_info: SamplerInfo
    log_evidence: float
    is_covered: bool = False

    @property
    def draw_count(self) -> int:
        return sum(block.theta.shape[1] for block in self.blocks)

    @property
    def walker_count(self) -> int:
        return self.sampler_info.walker_count

    @property
    def step_count(self) -> int:
        return self.draw_count // self.walker_count

    @cached_property
    def theta(self) -> FloatArray:
        """The full parameter vectors, shape (row, draw)."""
        return _concatenate_draws([block.theta for block in self.blocks])

    @cached_property
    def draws(self) -> dict[str, FloatArray]:
        """The draws of each reported parameter, shape (step, walker). Angles are unwrapped about their mean."""
        draws = {
            name: _concatenate_draws([block.values[name] for block in self.blocks]) for name in self.blocks[0].values
        }
        draws |= {name: unwrap_angles(draws[name], center) for name, center in self.circular_centers.items()}
        return {name: values.reshape(-1, self.walker_count) for name, values in draws.items()}

    @cached_property
    def diagnostics(self) -> dict[str, Diagnostics]:
        return {
            name: compute_diagnostics(values, self.sampler_info.ensemble_count) for name, values in self.draws.items()
        }

    @cached_property
    def ess_upper_bound(self) -> float:
        """An upper bound on `ess` that needs no sorting."""
        return min(min(compute_effective_sample_sizes(values)) for values in self.draws.values())

    @property
    def ess(self) -> float:
        """The lowest effective sample size of any parameter."""
        return min(diagnostics.ess for diagnostics in self.diagnostics.values())

    @property
    def rhat(self) -> float:
        """The highest R-hat of any parameter."""
        return max(diagnostics.rhat for diagnostics in self.diagnostics.values())

    @property
    def converged(self) -> bool:
        target_ess = self.sampler_info.target_ess
        if not self.is_covered or self.ess_upper_bound < target_ess:
            return False
        return self.ess >= target_ess and self.rhat < self.sampler_info.rhat_limit

    def thin_theta(self, max_count: int) -> FloatArray:
        """Return up to `max_count` columns of `theta`, from every walker and from evenly spaced steps."""
        kept_step_count = min(self.step_count, math.ceil(max_count / self.walker_count))
        steps = self.step_count - 1 - np.arange(kept_step_count) * self.step_count // kept_step_count
        indices = steps[:, None] * self.walker_count + np.arange(self.walker_count)
        return self.theta.take(indices.ravel()[:max_count], axis=1)


def _concatenate_draws(arrays: list[FloatArray]) -> FloatArray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays, axis=-1)
