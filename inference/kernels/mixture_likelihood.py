"""The kernel of `Density.MIXTURE` and `Density.BACKGROUND`.

    p(y) = (1 - f_bad) Normal(curve, sqrt(sigma² + error²)) + f_bad Normal(outlier_center, sqrt(sigma_bad² + error²))

The noise rows are sigma, sigma_bad and f_bad. `outlier_center` is the curve or, for the background, a fourth row,
mu_bad. If `gross_inverse_scale` is positive, p is mixed with GROSS_WEIGHT Cauchy(curve, 1 / gross_inverse_scale).
"""

import math

from inference.core.arrays import FloatArray
from inference.kernels.elementary import compute_negative_exp
from inference.kernels.interpreter import Bytecode, execute_instructions
from inference.kernels.jit import compile_inline, compile_kernel, compile_reduction
from inference.kernels.likelihood_workspace import (
    ERROR_COLUMN,
    FIRST_FREE_ROW,
    LOG_CONSTANT,
    LOG_SUM,
    MANTISSA,
    SIDE_COLUMN,
    X_COLUMN,
    Y_COLUMN,
    compute_log_product,
    fill_row,
    finalize_log_likelihood,
    has_new_error,
    multiply_factor,
)
from inference.kernels.normal_likelihood import NORMAL_CONSTANT, compute_normal_term
from inference.kernels.operations import GROSS_WEIGHT
from inference.kernels.tails import compute_cauchy_tail

# A component's term for a residual r is NORMAL_CONSTANT HEIGHT exp(-RATE r²).
_INLIER_HEIGHT, _INLIER_RATE, _OUTLIER_HEIGHT, _OUTLIER_RATE, _F_BAD = range(FIRST_FREE_ROW, FIRST_FREE_ROW + 5)


@compile_inline
def _set_scales(noise: FloatArray, start: int, error: float, size: int, workspace: FloatArray) -> None:
    sigma, sigma_bad, f_bad = noise[0, start:], noise[1, start:], noise[2, start:]
    heights, rates = workspace[_INLIER_HEIGHT], workspace[_INLIER_RATE]
    for i in range(size):
        precision = 1 / (sigma[i] * sigma[i] + error * error)
        heights[i], rates[i] = (1 - f_bad[i]) * math.sqrt(precision), 0.5 * precision
    heights, rates = workspace[_OUTLIER_HEIGHT], workspace[_OUTLIER_RATE]
    for i in range(size):
        precision = 1 / (sigma_bad[i] * sigma_bad[i] + error * error)
        heights[i], rates[i] = f_bad[i] * math.sqrt(precision), 0.5 * precision


@compile_inline
def _set_weights(noise: FloatArray, start: int, size: int, workspace: FloatArray) -> None:
    f_bad, weights = noise[2, start:], workspace[_F_BAD]
    for i in range(size):
        weights[i] = f_bad[i]


@compile_inline
def _compute_terms(
    workspace: FloatArray, i: int, residual: float, outlier_residual: float, side: int, gross_inverse_scale: float
) -> tuple[float, float, float]:
    """Return (inlier, outlier, negative_exponent), where p ∝ (inlier + outlier) exp(-negative_exponent)."""
    inlier, inlier_exponent = compute_normal_term(
        1 - workspace[_F_BAD, i], workspace[_INLIER_HEIGHT, i], workspace[_INLIER_RATE, i], residual, side
    )
    outlier, outlier_exponent = compute_normal_term(
        workspace[_F_BAD, i], workspace[_OUTLIER_HEIGHT, i], workspace[_OUTLIER_RATE, i], outlier_residual, side
    )
    if gross_inverse_scale > 0:  # the Cauchy term cannot underflow, so no exponent is factored out
        weight, z = GROSS_WEIGHT / (1 - GROSS_WEIGHT) / NORMAL_CONSTANT, gross_inverse_scale * residual
        gross = (
            weight * gross_inverse_scale / math.pi / (1 + z * z)
            if side == 0
            else weight * compute_cauchy_tail(side * z)
        )
        return (
            inlier * compute_negative_exp(inlier_exponent),
            outlier * compute_negative_exp(outlier_exponent) + gross,
            0.0,
        )
    ratio = compute_negative_exp(abs(inlier_exponent - outlier_exponent))
    is_inlier_larger = inlier_exponent < outlier_exponent
    inlier, outlier = inlier * (1.0 if is_inlier_larger else ratio), outlier * (ratio if is_inlier_larger else 1.0)
    return inlier, outlier, inlier_exponent if is_inlier_larger else outlier_exponent


@compile_inline
def _propagate_nan(curve: float, inlier: float, side: int) -> float:
    """Return NaN for an undefined curve or an SD whose square underflows, else 0.

    At a detection limit an infinite curve is valid: on the log scale, a curve of 0 lies below the limit.
    """
    return 0 * (curve + inlier if side == 0 else inlier)


@compile_inline
def _add_point(
    y: float,
    side: int,
    curve: FloatArray,
    outlier_center: FloatArray,
    gross_inverse_scale: float,
    size: int,
    workspace: FloatArray,
    binary_exponents: Bytecode,
) -> None:
    log_sums, mantissas = workspace[LOG_SUM], workspace[MANTISSA]
    if gross_inverse_scale > 0:
        for i in range(size):
            inlier, outlier, _ = _compute_terms(
                workspace, i, y - curve[i], y - outlier_center[i], side, gross_inverse_scale
            )
            log_sums[i] += _propagate_nan(curve[i], inlier, side)
            multiply_factor(mantissas, binary_exponents, i, inlier + outlier)
    else:
        for i in range(size):
            inlier, outlier, negative_exponent = _compute_terms(
                workspace, i, y - curve[i], y - outlier_center[i], side, 0.0
            )
            log_sums[i] += _propagate_nan(curve[i], inlier, side) - negative_exponent
            multiply_factor(mantissas, binary_exponents, i, inlier + outlier)


@compile_kernel
def _add_censored_point(
    point: FloatArray,
    curve: FloatArray,
    outlier_center: FloatArray,
    gross_inverse_scale: float,
    size: int,
    workspace: FloatArray,
    binary_exponents: Bytecode,
) -> None:
    side = 1 if point[SIDE_COLUMN] > 0 else -1
    _add_point(point[Y_COLUMN], side, curve, outlier_center, gross_inverse_scale, size, workspace, binary_exponents)


@compile_inline
def evaluate_mixture_block(
    body: Bytecode,
    registers: FloatArray,
    curve: FloatArray,
    noise: FloatArray,
    start: int,
    points: FloatArray,
    workspace: FloatArray,
    out: FloatArray,
    binary_exponents: Bytecode,
    has_background: bool,
    gross_inverse_scale: float,
) -> None:
    """Write the log-likelihoods of one block of walkers to `out`. See `kernels.likelihoods`."""
    size, outlier_center = len(out), noise[3, start:] if has_background else curve
    log_constant = math.log(NORMAL_CONSTANT * (1 - GROSS_WEIGHT if gross_inverse_scale > 0 else 1))
    fill_row(workspace[LOG_CONSTANT], size, log_constant)
    _set_weights(noise, start, size, workspace)
    for index in range(len(points)):
        if has_new_error(points, index):
            _set_scales(noise, start, points[index, ERROR_COLUMN], size, workspace)
        execute_instructions(body, points[index, X_COLUMN], size, registers)
        if points[index, SIDE_COLUMN] == 0:
            y = points[index, Y_COLUMN]
            _add_point(y, 0, curve, outlier_center, gross_inverse_scale, size, workspace, binary_exponents)
        else:
            _add_censored_point(
                points[index], curve, outlier_center, gross_inverse_scale, size, workspace, binary_exponents
            )
    log_sums, mantissas = workspace[LOG_SUM], workspace[MANTISSA]
    for i in range(size):
        log_product = compute_log_product(mantissas[i], binary_exponents[i], len(points))
        out[i] = finalize_log_likelihood(log_sums[i] + log_product, workspace[LOG_CONSTANT, i], len(points))


@compile_inline
def _set_outlier_probabilities(
    y: float,
    side: int,
    curve: FloatArray,
    outlier_center: FloatArray,
    gross_inverse_scale: float,
    size: int,
    workspace: FloatArray,
) -> None:
    probabilities = workspace[LOG_SUM]
    for i in range(size):
        inlier, outlier, _ = _compute_terms(
            workspace, i, y - curve[i], y - outlier_center[i], side, gross_inverse_scale
        )
        probabilities[i] = outlier / (inlier + outlier)


@compile_reduction
def _sum_values(values: FloatArray, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += values[i]
    return total


@compile_inline
def add_mixture_outlier_probabilities(
    body: Bytecode,
    registers: FloatArray,
    curve: FloatArray,
    noise: FloatArray,
    start: int,
    points: FloatArray,
    workspace: FloatArray,
    out: FloatArray,
    size: int,
    has_background: bool,
    gross_inverse_scale: float,
) -> None:
    """Add the contribution of one block of walkers to each point's mean outlier probability in `out` (point,)."""
    outlier_center = noise[3, start:] if has_background else curve
    _set_weights(noise, start, size, workspace)
    for index in range(len(points)):
        if has_new_error(points, index):
            _set_scales(noise, start, points[index, ERROR_COLUMN], size, workspace)
        execute_instructions(body, points[index, X_COLUMN], size, registers)
        y = points[index, Y_COLUMN]
        if points[index, SIDE_COLUMN] == 0:  # the constant side compiles to a loop with no tail probabilities
            _set_outlier_probabilities(y, 0, curve, outlier_center, gross_inverse_scale, size, workspace)
        else:
            side = 1 if points[index, SIDE_COLUMN] > 0 else -1
            _set_outlier_probabilities(y, side, curve, outlier_center, gross_inverse_scale, size, workspace)
        out[index] += _sum_values(workspace[LOG_SUM], size) / noise.shape[1]
