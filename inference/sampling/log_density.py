"""The interface between a sampler and its target distribution."""

from collections.abc import Mapping
from typing import Protocol

from inference.core.arrays import FloatArray


class LogDensity(Protocol):
    """An unnormalised density over unconstrained positions. It is all that a sampler knows about a model."""

    @property
    def dimension(self) -> int:
        """The number of coordinates of a position."""

    @property
    def observation_count(self) -> int:
        """The number of terms in the density. The cost of an evaluation is proportional to it."""

    @property
    def circular_indices(self) -> tuple[int, ...]:
        """The coordinates in which the density has the period 2π."""

    @property
    def circular_centers(self) -> Mapping[str, float]:
        """For each reported parameter that is an angle, the center of the turn in which it is reported."""

    def compute_log_density(self, positions: FloatArray) -> FloatArray:
        """Map C-contiguous `positions` (dimension, count) to log densities (count,); -inf outside the support."""

    def compute_theta(self, positions: FloatArray) -> FloatArray:
        """Map `positions` (dimension, count) to full parameter vectors (row, count)."""

    def get_values(self, theta: FloatArray) -> Mapping[str, FloatArray]:
        """Return the reported parameters of `theta` (row, count) by name. Convergence is diagnosed on them."""
