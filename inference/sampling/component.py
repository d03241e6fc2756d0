"""A proposal component: a multivariate Student-t, mixed with a defensive one, with an optional triangular map."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from inference.core.arrays import FloatArray
from inference.kernels.sampling import compute_gram_matrix, compute_student_mixture_density, multiply_matrices
from inference.sampling.angles import wrap_offsets
from inference.sampling.triangular_map import TriangularMap

# A proposal whose tails are too light looks converged and is wrong, so a fraction of the draws comes from a much
# wider Student-t. Half of those skip the triangular map, which may be wrong far from the samples it was fitted to.
_DEFENSIVE_DF, _DEFENSIVE_SCALE = 2.0, 1.5
_MAX_CIRCULAR_SCALE = 1.5  # radians; a wider component would only wrap around the circle
_MAX_MAP_RADIUS = 12  # in SDs; farther out, the triangular map is an extrapolation
_SCALE_AXIS_PRIORITY = 100  # any large factor makes the scale coordinate the first principal axis


class Component(Protocol):
    """What `Proposal` needs of a mixture component. A model may supply an implementation of its own."""

    def draw_positions(self, count: int, rng: np.random.Generator) -> FloatArray:
        """Return independent draws, shape (dimension, count). A draw that contains NaN is always rejected."""

    def compute_density(self, positions: FloatArray, log_weight: float) -> tuple[FloatArray, FloatArray]:
        """Return exp(`log_weight`) times the density, and the squared Mahalanobis radius, each of shape (count,)."""

    def fit_to_samples(self, positions: FloatArray, weights: FloatArray, squared_radii: FloatArray) -> Component:
        """Return the component after one EM step on weighted `positions` (dimension, count)."""

    def create_component_at(self, position: FloatArray) -> Component:
        """Return a new component that is centered on `position` (dimension,), with a suitable local scale."""


@dataclass(frozen=True)
class ProposalComponent:
    """The distribution of `center + scale_matrix @ triangular_map(z)`, where z is a standard Student-t."""

    center: FloatArray
    scale_matrix: FloatArray
    df: float
    circular_indices: tuple[int, ...]
    scale_index: int | None  # the coordinate on which the widths of the others depend most, as in a funnel
    triangular_map: TriangularMap | None = None

    @classmethod
    def create_at_mode(
        cls,
        center: FloatArray,
        scale_matrix: FloatArray,
        df: float,
        circular_indices: tuple[int, ...] = (),
        scale_index: int | None = None,
    ) -> ProposalComponent:
        """Return a component with no triangular map. `scale_matrix` is any square root of the covariance."""
        if not _is_well_conditioned(scale_matrix):
            scale_matrix = np.diag(np.nan_to_num(np.abs(scale_matrix).max(axis=1), nan=1).clip(1e-100, 1e100))
        for index in circular_indices:
            scale_matrix = scale_matrix.copy()
            scale_matrix[index] /= max(np.linalg.norm(scale_matrix[index]) / _MAX_CIRCULAR_SCALE, 1)
        # The Cholesky factor is unique, so rounding cannot rotate the axes, and a change of units gives the same draws.
        factor = np.linalg.qr(scale_matrix.T).R.T
        return cls(center, factor * np.sign(np.diag(factor)), df, circular_indices, scale_index)

    @property
    def _defensive_weight(self) -> float:
        """Empirical: 12% at df = 5, and 3% at df = 40, where the target is nearly Gaussian."""
        return 0.02 + 0.5 / self.df

    @cached_property
    def _inverse_scale_matrix(self) -> FloatArray:
        row_scales = np.abs(self.scale_matrix).max(axis=1)
        return np.asarray(np.linalg.inv(self.scale_matrix / row_scales[:, None]) / row_scales)

    @cached_property
    def log_determinant(self) -> float:
        return float(np.linalg.slogdet(self.scale_matrix)[1])

    def draw_positions(self, count: int, rng: np.random.Generator) -> FloatArray:
        """A circular offset beyond ±π becomes NaN, because `compute_density` does not sum over turns."""
        variances = self.df / 2 / rng.standard_gamma(self.df / 2, count)
        defensive_indices = np.flatnonzero(rng.random(count) < self._defensive_weight)
        variances[defensive_indices] = (
            _DEFENSIVE_SCALE**2 * _DEFENSIVE_DF / rng.chisquare(_DEFENSIVE_DF, len(defensive_indices))
        )
        z = rng.standard_normal((len(self.center), count))
        z *= np.sqrt(variances)
        whitened = z
        if self.triangular_map:
            whitened = self.triangular_map.apply_forward(z)
            unmapped_indices = defensive_indices[rng.random(len(defensive_indices)) < 0.5]
            whitened[:, unmapped_indices] = z[:, unmapped_indices]
        offsets = multiply_matrices(np.ascontiguousarray(self.scale_matrix), whitened)
        for index in self.circular_indices:
            offsets[index, np.abs(offsets[index]) > math.pi] = math.nan
        offsets += self.center[:, None]
        return offsets

    def compute_density(self, positions: FloatArray, log_weight: float) -> tuple[FloatArray, FloatArray]:
        whitened = self._whiten_positions(positions)
        log_factor, zero_log_jacobian = log_weight - self.log_determinant, np.zeros(whitened.shape[1])
        main_term = (1 - self._defensive_weight, self.df, 1)
        if self.triangular_map is None:
            defensive_term = (self._defensive_weight, _DEFENSIVE_DF, _DEFENSIVE_SCALE)
            return compute_student_mixture_density(
                whitened, zero_log_jacobian, np.array([main_term, defensive_term]), log_factor
            )
        half_defensive_term = (self._defensive_weight / 2, _DEFENSIVE_DF, _DEFENSIVE_SCALE)
        z, log_jacobian = self.triangular_map.apply_inverse(whitened)
        mapped_density, squared_radii = compute_student_mixture_density(
            z, log_jacobian, np.array([main_term, half_defensive_term]), log_factor
        )
        unmapped_density, _ = compute_student_mixture_density(
            whitened, zero_log_jacobian, np.array([half_defensive_term]), log_factor
        )
        return mapped_density + unmapped_density, squared_radii

    def fit_to_samples(
        self, positions: FloatArray, weights: FloatArray, squared_radii: FloatArray
    ) -> ProposalComponent:
        """The component is unchanged if the effective sample size is too low or the covariance is degenerate."""
        dimension = len(self.center)
        weights = weights * (2 * self.df + dimension) / (2 * self.df + squared_radii)
        weights /= weights.sum() or 1
        ess = 1 / ((weights**2).sum() or math.inf)
        if ess < 2 * dimension + 2:
            return self
        whitened = self._whiten_positions(positions)
        mean = (whitened * weights).sum(axis=1)
        whitened -= mean[:, None]
        covariance = compute_gram_matrix(whitened, weights)
        if not 0 < np.trace(covariance) < math.inf:
            return self
        jitter = 1e-14 * np.trace(covariance) * np.eye(dimension)
        scale_matrix = self.scale_matrix @ np.linalg.cholesky(covariance + jitter)
        if not _is_well_conditioned(scale_matrix):
            return self
        affine_component = replace(
            self,
            center=self.center + self.scale_matrix @ mean,
            scale_matrix=scale_matrix @ self._compute_axis_rotation(scale_matrix),
            triangular_map=None,
        )
        triangular_map = TriangularMap.fit_to_samples(
            affine_component._whiten_positions(positions), weights * ess, scale_factor=1 + 0.5 / self.df
        )
        return replace(affine_component, triangular_map=triangular_map)

    def create_component_at(self, position: FloatArray) -> ProposalComponent:
        """The new scale matrix is the Jacobian of this component's map at `position`, by finite differences."""
        scale_matrix = self.scale_matrix
        if self.triangular_map:
            z, _ = self.triangular_map.apply_inverse(self._whiten_positions(position[:, None]))
            if np.abs(z).max() < _MAX_MAP_RADIUS:
                apply_forward = self.triangular_map.apply_forward
                scale_matrix = scale_matrix @ (apply_forward(z + 1e-3 * np.eye(len(z))) - apply_forward(z)) * 1e3
        if not _is_well_conditioned(scale_matrix):
            scale_matrix = self.scale_matrix
        return replace(self, center=position, scale_matrix=scale_matrix, triangular_map=None)

    def _compute_axis_rotation(self, scale_matrix: FloatArray) -> FloatArray:
        """Order the axes for the triangular map: `scale_index` first, then the longest, on which thin ones depend."""
        unit_rows = scale_matrix / np.sqrt((scale_matrix**2).sum(axis=1))[:, None]
        if self.scale_index is not None:
            unit_rows[self.scale_index] *= _SCALE_AXIS_PRIORITY
        left_vectors, _, right_vectors = np.linalg.svd(unit_rows)
        signs = np.sign(np.sqrt(np.arange(1, len(unit_rows) + 1)) @ left_vectors)  # the SVD leaves them arbitrary
        return np.asarray(right_vectors.T * signs)

    def _whiten_positions(self, positions: FloatArray) -> FloatArray:
        offsets = wrap_offsets(positions - self.center[:, None], self.circular_indices)
        return multiply_matrices(self._inverse_scale_matrix, offsets)


def _is_well_conditioned(scale_matrix: FloatArray) -> bool:
    """Whether the matrix can be squared and inverted; a prior that is many decades from the data can prevent that."""
    row_scales = np.abs(scale_matrix).max(axis=1)
    is_in_range = row_scales.min() > 1e-140 and row_scales.max() < 1e140
    return bool(is_in_range and np.linalg.cond(scale_matrix / row_scales[:, None]) < 1e15)
