"""The kernel of `Density.NORMAL`: Normal(curve, sqrt(sigma² + error²)). The only noise row is sigma."""

import math

from inference.core.arrays import FloatArray
from inference.kernels.elementary import compute_log
from inference.kernels.interpreter import Bytecode, execute_instructions
from inference.kernels.jit import compile_inline, compile_kernel
from inference.kernels.likelihood_workspace import (
    ERROR_COLUMN,
    FIRST_FREE_ROW,
    LOG_CONSTANT,
    LOG_SUM,
    SIDE_COLUMN,
    X_COLUMN,
    Y_COLUMN,
    fill_row,
    finalize_log_likelihood,
    has_new_error,
)
from inference.kernels.tails import compute_normal_tail, select_tail_or_complement

NORMAL_CONSTANT = 1 / math.sqrt(math.tau)

# The density of a residual r is NORMAL_CONSTANT exp(LOG_HEIGHT - RATE r²).
_LOG_HEIGHT, _RATE = range(FIRST_FREE_ROW, FIRST_FREE_ROW + 2)


@compile_inline
def compute_normal_term(weight: float, height: float, rate: float, residual: float, side: int) -> tuple[float, float]:
    """Return a component's term of the likelihood, NORMAL_CONSTANT factor exp(-negative_exponent).

    Args:
        weight: The mixture weight of the component.
        height: weight / SD.
        rate: 1 / (2 SD²).
        residual: y minus the component's center.
        side: 0 for a density; -1 or 1 for the probability of lying below or above y.
    """
    negative_exponent = rate * (residual * residual)
    if side == 0:
        return height, negative_exponent
    factor, negative_exponent = select_tail_or_complement(compute_normal_tail(negative_exponent), side * residual > 0)
    return weight * (1 / NORMAL_CONSTANT) * factor, negative_exponent


@compile_kernel
def _add_censored_point(point: FloatArray, curve: FloatArray, size: int, workspace: FloatArray) -> None:
    y, side = point[Y_COLUMN], 1 if point[SIDE_COLUMN] > 0 else -1
    log_sums, rates = workspace[LOG_SUM], workspace[_RATE]
    for i in range(size):
        factor, negative_exponent = compute_normal_term(1.0, 0.0, rates[i], y - curve[i], side)
        log_sums[i] += compute_log(factor) - negative_exponent


@compile_inline
def evaluate_normal_block(
    body: Bytecode,
    registers: FloatArray,
    curve: FloatArray,
    noise: FloatArray,
    start: int,
    points: FloatArray,
    workspace: FloatArray,
    out: FloatArray,
) -> None:
    """Write the log-likelihoods of one block of walkers to `out`. See `kernels.likelihoods`."""
    size, sigma = len(out), noise[0, start:]
    log_sums, log_heights, rates = workspace[LOG_SUM], workspace[_LOG_HEIGHT], workspace[_RATE]
    fill_row(workspace[LOG_CONSTANT], size, math.log(NORMAL_CONSTANT))
    for index in range(len(points)):
        if has_new_error(points, index):
            error = points[index, ERROR_COLUMN]
            for i in range(size):
                variance = sigma[i] * sigma[i] + error * error
                log_heights[i], rates[i] = -0.5 * compute_log(variance), 1 / (variance * 2.0)
        execute_instructions(body, points[index, X_COLUMN], size, registers)
        if points[index, SIDE_COLUMN] == 0:
            y = points[index, Y_COLUMN]
            for i in range(size):
                log_sums[i] += log_heights[i] - rates[i] * (y - curve[i]) ** 2
        else:
            _add_censored_point(points[index], curve, size, workspace)
    for i in range(size):
        out[i] = finalize_log_likelihood(log_sums[i], workspace[LOG_CONSTANT, i], len(points))
