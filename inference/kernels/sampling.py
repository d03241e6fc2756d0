"""The sampler's inner loops. Small matrix products avoid BLAS, whose idle threads busy-wait."""

import math

import numpy as np

from inference.core.arrays import FloatArray, IntArray
from inference.kernels.elementary import compute_exp, compute_log
from inference.kernels.jit import compile_kernel, compile_reduction


@compile_kernel
def multiply_matrices(matrix: FloatArray, points: FloatArray) -> FloatArray:
    """Return `matrix @ points` for shapes (m, k) and (k, samples). Zero entries of `matrix` are skipped."""
    result = np.zeros((len(matrix), points.shape[1]))
    for row in range(len(matrix)):
        out = result[row]
        for column in range(len(points)):
            weight, values = matrix[row, column], points[column]
            if weight != 0:
                for i in range(len(out)):
                    out[i] += weight * values[i]
    return result


@compile_reduction
def compute_weighted_products(left: FloatArray, right: FloatArray, weights: FloatArray) -> FloatArray:
    """Return `(left * weights) @ right.T` for shapes (m, samples), (k, samples) and (samples,)."""
    result, weighted_row = np.empty((len(left), len(right))), np.empty(len(weights))
    for row in range(len(left)):
        for i in range(len(weights)):
            weighted_row[i] = left[row, i] * weights[i]
        for column in range(len(right)):
            total = 0.0
            for i in range(len(weights)):
                total += weighted_row[i] * right[column, i]
            result[row, column] = total
    return result


@compile_kernel
def compute_gram_matrix(rows: FloatArray, weights: FloatArray) -> FloatArray:
    """Return the symmetric matrix `(rows * weights) @ rows.T` for shapes (m, samples) and (samples,)."""
    result = np.empty((len(rows), len(rows)))
    for row in range(len(rows)):
        products = compute_weighted_products(rows[row : row + 1], rows[: row + 1], weights)
        for column in range(row + 1):
            result[row, column] = result[column, row] = products[0, column]
    return result


@compile_kernel
def compute_student_mixture_density(
    z: FloatArray, log_jacobian: FloatArray, components: FloatArray, log_factor: float
) -> tuple[FloatArray, FloatArray]:
    """Evaluate a mixture of spherical multivariate Student-t densities centred on the origin.

        density = exp(log_factor - log_jacobian) sum_k weight_k t(z; df_k, scale_k² I)

    Args:
        z: Standardised points, shape (dimension, samples).
        log_jacobian: log |d point / dz| of the map that standardised each point, shape (samples,).
        components: Rows of (weight, df, scale), shape (components, 3).
        log_factor: The log of a constant factor. It is applied before exponentiation, to avoid underflow.

    Returns:
        The density, which is 0 for a NaN point, and |z|², both of shape (samples,).
    """
    dimension, sample_count = z.shape
    density, squared_radius = np.zeros(sample_count), np.zeros(sample_count)
    for axis in range(dimension):
        for i in range(sample_count):
            squared_radius[i] += z[axis, i] ** 2
    for component in components:
        weight, df, scale = component
        power, divisor = (df + dimension) / 2, df * scale * scale
        log_peak = math.lgamma(power) - math.lgamma(df / 2) - dimension / 2 * math.log(math.pi * divisor) + log_factor
        for i in range(sample_count):
            value = compute_exp(log_peak - log_jacobian[i] - power * compute_log(1 + squared_radius[i] * (1 / divisor)))
            density[i] += weight * value if value > 0 else 0.0
    return density, squared_radius


@compile_kernel
def run_metropolis_steps(
    initial_log_weights: FloatArray, log_weights: FloatArray, exponential_variates: FloatArray
) -> IntArray:
    """Run independence Metropolis-Hastings updates (Tierney 1994) over candidates that are already evaluated.

    With w = posterior / proposal, a candidate is accepted if log w(candidate) + E > log w(current), where E is standard
    exponential. This has probability min(1, w(candidate) / w(current)).

    Args:
        initial_log_weights: log w of each walker's initial state, shape (walkers,).
        log_weights: log w of the candidates, shape (steps, walkers).
        exponential_variates: E, shape (steps, walkers).

    Returns:
        The state after each step, shape (steps, walkers), as an index into the initial states followed by the flattened
        candidates.
    """
    step_count, walker_count = log_weights.shape
    state_indices = np.empty((step_count, walker_count), np.int64)
    current_indices, current_log_weights = np.arange(walker_count), initial_log_weights.copy()
    for step in range(step_count):
        for i in range(walker_count):
            is_accepted = log_weights[step, i] + exponential_variates[step, i] > current_log_weights[i]
            current_indices[i] = (step + 1) * walker_count + i if is_accepted else current_indices[i]
            current_log_weights[i] = log_weights[step, i] if is_accepted else current_log_weights[i]
            state_indices[step, i] = current_indices[i]
    return state_indices
