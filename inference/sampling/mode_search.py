"""The mode search: Newton's method from all starts at once, by finite differences in each start's whitened axes."""

import itertools
import math
from functools import cache
from typing import NamedTuple

import numpy as np

from inference.core.arrays import BoolArray, FloatArray
from inference.core.errors import InputError
from inference.kernels.sampling import multiply_matrices
from inference.sampling.angles import wrap_offsets
from inference.sampling.log_density import LogDensity

# All values are empirical. Lengths are in local SDs, and gains and margins in units of log density.
_FINITE_DIFFERENCE_STEP = 0.03
_LINE_SEARCH_FACTORS = np.array([0, 1, 2.5, 0.5, 0.15, 0.03, 0.003])  # multiples of the Newton step
_MAX_ITERATIONS = 40
_MIN_GAIN = 0.15  # a start has converged when an iteration gains less,
_MAX_RESCALING_ITERATIONS = 10  # unless, in the first iterations, its scale matrix is still changing
_MAX_LOG_CURVATURE = 1.5  # a larger |log curvature| counts as such a change
_MIN_CURVATURE = 0.1  # limits the growth of a scale matrix to a factor of 3.2 an iteration
_BOUNDARY_CURVATURE = 4  # halves a scale matrix whose stencil leaves the support
_FALLBACK_SCALE = 0.1  # replaces a singular scale matrix; the iterations correct it
# A start is dropped at once if it lies below the best by more than 50 plus 2 for each observation.
_START_MARGIN, _START_MARGIN_PER_OBSERVATION = 50, 2
# A mode is dropped if its log mass lies this far below the best. One that has not converged is credited with 20 times
# its last gain plus 10.
_MAX_LOG_MASS_DEFICIT = 14
_FUTURE_GAIN_FACTOR, _FUTURE_GAIN_MARGIN = 20, 10
# Two modes are the same if their squared distance is below these limits in the axes of the higher and the lower one.
_DUPLICATE_LIMIT_HIGHER, _DUPLICATE_LIMIT_LOWER = 3, 12


class Modes(NamedTuple):
    """The Laplace approximations of the modes of a density."""

    centers: FloatArray  # (mode, dimension)
    scale_matrices: FloatArray  # (mode, dimension, dimension): square roots of the covariances
    log_masses: FloatArray  # (mode,), up to a common constant


def find_modes(density: LogDensity, centers: FloatArray, scale_matrices: FloatArray) -> Modes:
    """Maximise `density` from every start, and return the distinct modes that have appreciable mass.

    Args:
        density: The target.
        centers: Starting positions, shape (start, dimension).
        scale_matrices: Approximate square roots of the covariance at each start, shape (start, dimension, dimension).

    Raises:
        InputError: If the density is zero at every start.
    """
    log_densities = density.compute_log_density(np.ascontiguousarray(centers.T))
    if log_densities.max() == -math.inf:
        raise InputError("The priors rule out every fit that was tried. Widen them, or reset them to their defaults.")
    is_kept = log_densities >= (
        log_densities.max() - _START_MARGIN - _START_MARGIN_PER_OBSERVATION * density.observation_count
    )
    centers, scale_matrices, log_densities = centers[is_kept], scale_matrices[is_kept], log_densities[is_kept]
    scale_matrices[~np.isfinite(np.linalg.slogdet(scale_matrices)[1])] = _FALLBACK_SCALE * np.eye(density.dimension)
    is_active = np.ones(len(log_densities), bool)
    for iteration in range(_MAX_ITERATIONS):
        centers[is_active], scale_matrices[is_active], new_log_densities, is_rescaled = _take_newton_step(
            density, centers[is_active], scale_matrices[is_active]
        )
        gains = np.zeros(len(log_densities))
        gains[is_active], log_densities[is_active] = new_log_densities - log_densities[is_active], new_log_densities
        is_active[is_active] = (gains[is_active] > _MIN_GAIN) | (is_rescaled & (iteration < _MAX_RESCALING_ITERATIONS))
        if len(log_densities) > 1:
            log_masses = log_densities + np.linalg.slogdet(scale_matrices)[1]
            future_gains = is_active * (_FUTURE_GAIN_FACTOR * gains + _FUTURE_GAIN_MARGIN)
            is_candidate = log_masses + future_gains >= log_masses.max() - _MAX_LOG_MASS_DEFICIT
            is_kept = is_candidate & ~_find_duplicate_modes(
                centers, scale_matrices, log_densities, is_candidate, density.circular_indices
            )
            centers, scale_matrices = centers[is_kept], scale_matrices[is_kept]
            log_densities, is_active = log_densities[is_kept], is_active[is_kept]
        if not is_active.any():
            break
    return Modes(centers, scale_matrices, log_densities + np.linalg.slogdet(scale_matrices)[1])


def _take_newton_step(
    density: LogDensity, centers: FloatArray, scale_matrices: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray, BoolArray]:
    """Return the new centers, scale matrices and log densities, and whether each scale matrix changed much."""
    start_count, dimension = centers.shape
    offsets, difference_matrix = _build_stencil(dimension)
    log_densities = _evaluate_batches(density, centers[:, :, None] + scale_matrices @ offsets)
    is_at_boundary = log_densities.min(axis=1) == -math.inf
    differences = np.where(is_at_boundary[:, None], 0, log_densities - log_densities[:, :1])
    derivatives = multiply_matrices(differences, difference_matrix)
    curvatures, axes = np.linalg.eigh(derivatives[:, dimension:].reshape(start_count, dimension, dimension))
    # Absolute curvatures make the step an ascent at a saddle point too.
    curvatures = np.maximum(np.abs(curvatures), np.where(is_at_boundary, _BOUNDARY_CURVATURE, _MIN_CURVATURE)[:, None])
    rescaling = axes / np.sqrt(curvatures)[:, None, :]
    scale_matrices = scale_matrices @ rescaling
    newton_steps = scale_matrices @ (derivatives[:, None, :dimension] @ rescaling).mT
    trials = centers[:, :, None] + newton_steps * _LINE_SEARCH_FACTORS
    log_densities = _evaluate_batches(density, trials)
    best_indices = (np.arange(start_count), log_densities.argmax(axis=1))
    is_rescaled = np.abs(np.log(curvatures)).max(axis=1) > _MAX_LOG_CURVATURE
    return trials.mT[best_indices], scale_matrices, log_densities[best_indices], is_rescaled


def _evaluate_batches(density: LogDensity, batches: FloatArray) -> FloatArray:
    """Map positions (start, dimension, count) to log densities (start, count) in one call."""
    positions = np.ascontiguousarray(batches.transpose(1, 0, 2)).reshape(batches.shape[1], -1)
    return density.compute_log_density(positions).reshape(len(batches), -1)


def _find_duplicate_modes(
    centers: FloatArray,
    scale_matrices: FloatArray,
    log_densities: FloatArray,
    is_candidate: BoolArray,
    circular_indices: tuple[int, ...],
) -> BoolArray:
    """Return whether each mode coincides with a candidate of higher density."""
    offsets = wrap_offsets(centers.T[:, None, :] - centers.T[:, :, None], circular_indices).transpose(1, 0, 2)
    squared_distances = (np.linalg.solve(scale_matrices, offsets) ** 2).sum(axis=1)
    ranks = np.argsort(np.argsort(-log_densities.round(6), kind="stable"))
    is_close = (squared_distances < _DUPLICATE_LIMIT_HIGHER) & (squared_distances.T < _DUPLICATE_LIMIT_LOWER)
    return np.asarray((is_close & (ranks[:, None] < ranks) & is_candidate[:, None]).any(axis=0))


@cache
def _build_stencil(dimension: int) -> tuple[FloatArray, FloatArray]:
    """Return offsets (dimension, point), and the matrix from log densities there to (gradient, negated Hessian)."""
    axes, axis_pairs = np.eye(dimension), list(itertools.combinations(range(dimension), 2))
    directions = np.array([*axes, *(axes[row] + axes[column] for row, column in axis_pairs)])
    selectors = np.eye(1 + 2 * len(directions))
    forward, backward = selectors[1 : 1 + len(directions)], selectors[1 + len(directions) :]
    curvatures = (2 * selectors[0] - forward - backward) / _FINITE_DIFFERENCE_STEP**2
    hessian = np.zeros((dimension, dimension, len(selectors)))
    hessian[range(dimension), range(dimension)] = curvatures[:dimension]
    for curvature, (row, column) in zip(curvatures[dimension:], axis_pairs, strict=True):
        hessian[row, column] = hessian[column, row] = (curvature - curvatures[row] - curvatures[column]) / 2
    gradient = (forward - backward)[:dimension] / (2 * _FINITE_DIFFERENCE_STEP)
    offsets = _FINITE_DIFFERENCE_STEP * np.concatenate([np.zeros((1, dimension)), directions, -directions])
    return offsets.T, np.ascontiguousarray(np.concatenate([gradient, hessian.reshape(dimension**2, -1)]).T)
