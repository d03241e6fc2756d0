"""A lower-triangular transport map, and its fit to weighted samples.

The map from reference coordinates z to target coordinates v is

    v[j] = mean_j(v[:j]) + exp(log_scale_j(v[:j])) z[j],

where mean_j is a polynomial of degree at most 3 and log_scale_j is affine, with its linear part clipped. A monomial is
a non-decreasing triple of indices into (1, v). Monomials are sorted by their last index, so those available to axis j
are a prefix.
"""

import math

import numpy as np

from inference.core.arrays import FloatArray, IntArray
from inference.kernels.elementary import compute_exp
from inference.kernels.jit import BLOCK_SIZE, compile_inline, compile_kernel
from inference.kernels.regression import solve_augmented_system
from inference.kernels.sampling import compute_gram_matrix, compute_weighted_products, multiply_matrices

# These constants are empirical. They affect the efficiency of the proposal, not the posterior.
_MAX_LOG_SCALE = 5.0  # bounds the linear part of log_scale, so that the map is well conditioned in the tails
_INITIAL_LOG_SCALE = -1.0
_REWEIGHTING_COUNT = 2  # alternations between the fit of the mean and the fit of the scale
_SCORING_STEP_COUNT = 2  # Fisher scoring steps in each fit of the scale
_MAX_VARIANCE_CORRECTION = 1.5  # bounds the degrees-of-freedom correction n / (n - monomials)
_MAX_SQUARED_RESIDUAL = 15.0  # bounds the influence of one standardised sample on the scale

_DIAGONAL_JITTER = 1e-13  # relative; keeps the normal matrix positive definite under rounding


@compile_inline
def _clip_log_scale(value: float) -> float:
    return _MAX_LOG_SCALE if value > _MAX_LOG_SCALE else -_MAX_LOG_SCALE if value < -_MAX_LOG_SCALE else value


@compile_inline
def _add_multiple(total: FloatArray, weight: float, values: FloatArray, block_length: int) -> None:
    for i in range(block_length):
        total[i] += weight * values[i]


@compile_kernel
def apply_triangular_map(
    points: FloatArray,
    monomials: IntArray,
    mean_coefficients: FloatArray,
    scale_coefficients: FloatArray,
    is_forward: bool,
) -> tuple[FloatArray, FloatArray]:
    """Map z to v if `is_forward`, else v to z.

    Args:
        points: z or v, shape (dimension, samples).
        monomials: Index triples, shape (monomials, 3).
        mean_coefficients: Shape (dimension, monomials).
        scale_coefficients: The coefficients of (1, v[:j]) in log_scale_j, shape (dimension, dimension).

    Returns:
        The mapped points, shape (dimension, samples), and log |dv/dz| in either direction, shape (samples,).
    """
    dimension, sample_count = points.shape
    result, log_jacobian = np.empty((dimension, sample_count)), np.zeros(sample_count)
    factors, means, term = np.ones((dimension + 1, BLOCK_SIZE)), np.empty((dimension, BLOCK_SIZE)), np.empty(BLOCK_SIZE)
    for block_start in range(0, sample_count, BLOCK_SIZE):
        block_length, monomial_index = min(BLOCK_SIZE, sample_count - block_start), 0
        means[:] = 0
        for axis in range(dimension):
            while monomial_index < len(monomials) and monomials[monomial_index, 2] == axis:
                a, b, c = factors[monomials[monomial_index, 0]], factors[monomials[monomial_index, 1]], factors[axis]
                for i in range(block_length):
                    term[i] = a[i] * b[i] * c[i]
                for later_axis in range(axis, dimension):
                    _add_multiple(means[later_axis], mean_coefficients[later_axis, monomial_index], term, block_length)
                monomial_index += 1
            term[:] = 0  # from here, `term` holds the log scale
            for factor_index in range(1, axis + 1):
                _add_multiple(term, scale_coefficients[axis, factor_index], factors[factor_index], block_length)
            source, out = points[axis, block_start:], result[axis, block_start:]
            next_factor, mean = factors[axis + 1], means[axis]
            for i in range(block_length):
                term[i] = scale_coefficients[axis, 0] + _clip_log_scale(term[i])
            _add_multiple(log_jacobian[block_start:], 1.0, term, block_length)
            for i in range(block_length):
                out[i] = (
                    source[i] * compute_exp(term[i]) + mean[i]
                    if is_forward
                    else (source[i] - mean[i]) * compute_exp(-term[i])
                )
            v = out if is_forward else source
            for i in range(block_length):
                next_factor[i] = v[i]
    return result, log_jacobian


@compile_kernel
def fit_triangular_map(
    v: FloatArray,
    sample_weights: FloatArray,
    monomials: IntArray,
    mean_prior_precision: FloatArray,
    scale_prior_precision: float,
) -> tuple[FloatArray, FloatArray]:
    """Fit the map that makes the weighted samples `v` closest to standard normal.

    Each axis is a heteroscedastic normal regression on the preceding axes. The fit alternates between weighted ridge
    regression for the mean and Fisher scoring for the log scale.

    Args:
        v: Samples, shape (dimension, samples).
        sample_weights: The number of independent observations that each sample represents, shape (samples,).
        monomials: Index triples, shape (monomials, 3).
        mean_prior_precision: 1 / prior variance of each monomial's coefficient, shape (monomials,).
        scale_prior_precision: 1 / prior variance of each slope of the log scale.

    Returns:
        `mean_coefficients` and `scale_coefficients` for `apply_triangular_map`.
    """
    dimension, sample_count = v.shape
    factors, design = np.ones((dimension + 1, sample_count)), np.empty((len(monomials), sample_count))
    for axis in range(dimension):
        for i in range(sample_count):
            factors[axis + 1, i] = v[axis, i]
    for index in range(len(monomials)):
        out = design[index]
        a, b, c = factors[monomials[index, 0]], factors[monomials[index, 1]], factors[monomials[index, 2]]
        for i in range(sample_count):
            out[i] = a[i] * b[i] * c[i]
    mean_coefficients, scale_coefficients = np.zeros((dimension, len(monomials))), np.zeros((dimension, dimension))
    information = compute_gram_matrix(factors[:dimension], sample_weights)
    total_weight, term_count = information[0, 0], 0
    weights, excess_variance = np.empty(sample_count), np.empty((1, sample_count))
    for axis in range(dimension):
        while term_count < len(monomials) and monomials[term_count, 2] <= axis:
            term_count += 1
        terms, log_scale = design[:term_count], scale_coefficients[axis, : axis + 1]
        log_scale[0] = _INITIAL_LOG_SCALE
        for _ in range(_REWEIGHTING_COUNT):
            _compute_precisions(log_scale, factors, weights)
            weights *= sample_weights
            normal_matrix = compute_gram_matrix(terms, weights)
            right_side = compute_weighted_products(v[axis : axis + 1], terms, weights)[0]
            _solve_ridge_system(normal_matrix, right_side, mean_prior_precision, mean_coefficients[axis])
            squares = multiply_matrices(mean_coefficients[axis : axis + 1, :term_count].copy(), terms)[0]
            for i in range(sample_count):
                squares[i] = (v[axis, i] - squares[i]) ** 2
            for step in range(_SCORING_STEP_COUNT + 1):
                _compute_precisions(log_scale, factors, weights)
                variance = compute_weighted_products(
                    squares.reshape(1, sample_count), weights.reshape(1, sample_count), sample_weights
                )[0, 0]
                variance /= max(total_weight - term_count, total_weight / _MAX_VARIANCE_CORRECTION)
                log_scale[0] += 0.5 * math.log(variance)
                if step < _SCORING_STEP_COUNT:
                    for i in range(sample_count):
                        excess_variance[0, i] = min(squares[i] * weights[i] / variance, _MAX_SQUARED_RESIDUAL) - 1
                    _update_scale_slopes(
                        log_scale, excess_variance, factors, sample_weights, information, scale_prior_precision
                    )
    return mean_coefficients, scale_coefficients


@compile_kernel
def _compute_precisions(coefficients: FloatArray, factors: FloatArray, out: FloatArray) -> None:
    """Write exp(-2 log_scale) of each sample to `out`, from the scale `coefficients` of one axis."""
    out[:] = 0
    for index in range(1, len(coefficients)):
        _add_multiple(out, coefficients[index], factors[index], len(out))
    for i in range(len(out)):
        out[i] = compute_exp(-2 * (coefficients[0] + _clip_log_scale(out[i])))


@compile_kernel
def _update_scale_slopes(
    coefficients: FloatArray,
    excess_variance: FloatArray,
    factors: FloatArray,
    sample_weights: FloatArray,
    information: FloatArray,
    prior_precision: float,
) -> None:
    """Apply one Fisher scoring step to `coefficients[1:]`. `excess_variance` is z² - 1, shape (1, samples)."""
    size = len(coefficients)
    score, step = compute_weighted_products(excess_variance, factors[:size], sample_weights)[0], np.empty(size)
    for index in range(size):
        score[index] = (score[index] - prior_precision * coefficients[index]) / 2 if index else 0.0
    _solve_ridge_system(information, score, np.full(size, prior_precision / 2), step)
    for index in range(1, size):
        coefficients[index] += step[index]


@compile_kernel
def _solve_ridge_system(matrix: FloatArray, right_side: FloatArray, penalty: FloatArray, out: FloatArray) -> None:
    """Solve (matrix + diag(penalty)) out = right_side, using the leading `len(right_side)` rows and columns."""
    size = len(right_side)
    system = np.empty((size, size + 1))
    for row in range(size):
        for column in range(size):
            system[row, column] = matrix[row, column]
        system[row, row], system[row, size] = matrix[row, row] * (1 + _DIAGONAL_JITTER) + penalty[row], right_side[row]
    solve_augmented_system(system, out)
