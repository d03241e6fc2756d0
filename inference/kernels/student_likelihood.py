"""The kernel of `Density.STUDENT`: Student-t(nu, curve, sqrt(sigma² + error²)). The noise rows are sigma and nu."""

import math

from inference.core.arrays import FloatArray
from inference.kernels.elementary import compute_exp, compute_log
from inference.kernels.interpreter import Bytecode, execute_instructions
from inference.kernels.jit import compile_inline, compile_kernel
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
    finalize_log_likelihood,
    has_new_error,
    multiply_factor,
)
from inference.kernels.tails import compute_student_tail, select_tail_or_complement

# The density of a residual r is exp(LOG_CONSTANT + LOG_HEIGHT) (1 + RATE r²)^(-(nu + 1) / 2).
_LOG_HEIGHT, _RATE, _NU = range(FIRST_FREE_ROW, FIRST_FREE_ROW + 3)


@compile_inline
def _set_constants(nu: FloatArray, size: int, workspace: FloatArray) -> None:
    log_constant = 0.0
    for i in range(size):
        if i == 0 or nu[i] != nu[i - 1]:  # lgamma is slow, and a fixed nu needs it once
            log_constant = math.lgamma((nu[i] + 1) / 2) - math.lgamma(nu[i] / 2) - 0.5 * math.log(math.pi * nu[i])
        workspace[_NU, i], workspace[LOG_CONSTANT, i] = nu[i], log_constant


@compile_kernel
def _add_censored_point(
    point: FloatArray, curve: FloatArray, size: int, workspace: FloatArray, binary_exponents: Bytecode
) -> None:
    y, side = point[Y_COLUMN], 1 if point[SIDE_COLUMN] > 0 else -1
    log_sums, rates, nu, log_constants = workspace[LOG_SUM], workspace[_RATE], workspace[_NU], workspace[LOG_CONSTANT]
    for i in range(size):
        tail = compute_student_tail(rates[i] * (y - curve[i]) ** 2, nu[i], compute_exp(log_constants[i]))
        factor, negative_exponent = select_tail_or_complement(tail, side * (y - curve[i]) > 0)
        log_sums[i] += compute_log(factor) - negative_exponent - log_constants[i]
    for i in range(size):  # `compute_log_product` counts one factor for each point
        multiply_factor(workspace[MANTISSA], binary_exponents, i, 1.0)


@compile_inline
def evaluate_student_block(
    body: Bytecode,
    registers: FloatArray,
    curve: FloatArray,
    noise: FloatArray,
    start: int,
    points: FloatArray,
    workspace: FloatArray,
    out: FloatArray,
    binary_exponents: Bytecode,
) -> None:
    """Write the log-likelihoods of one block of walkers to `out`. See `kernels.likelihoods`."""
    size, sigma, nu = len(out), noise[0, start:], noise[1, start:]
    log_sums, mantissas = workspace[LOG_SUM], workspace[MANTISSA]
    log_heights, rates, log_constants = workspace[_LOG_HEIGHT], workspace[_RATE], workspace[LOG_CONSTANT]
    _set_constants(nu, size, workspace)
    for index in range(len(points)):
        if has_new_error(points, index):
            error = points[index, ERROR_COLUMN]
            for i in range(size):
                squared_scale = sigma[i] * sigma[i] + error * error
                log_heights[i], rates[i] = -0.5 * compute_log(squared_scale), 1 / (squared_scale * nu[i])
        execute_instructions(body, points[index, X_COLUMN], size, registers)
        if points[index, SIDE_COLUMN] == 0:
            y = points[index, Y_COLUMN]
            for i in range(size):
                log_sums[i] += log_heights[i] + 0 * curve[i]  # propagates NaN, which `multiply_factor` would drop
                multiply_factor(mantissas, binary_exponents, i, 1 + rates[i] * (y - curve[i]) ** 2)
        else:
            _add_censored_point(points[index], curve, size, workspace, binary_exponents)
    for i in range(size):
        log_product = compute_log_product(mantissas[i], binary_exponents[i], len(points))
        exponent = -(nu[i] + 1) / 2
        out[i] = finalize_log_likelihood(log_sums[i] + exponent * log_product, log_constants[i], len(points))
