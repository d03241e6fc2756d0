"""The accumulators that the likelihood kernels share, with one column for each walker of a block.

A walker's log-likelihood is LOG_SUM + point_count LOG_CONSTANT, plus a multiple of the logarithm of the product
MANTISSA 2^binary_exponents. With that product, one logarithm at the end serves all points, and nothing overflows.
"""

import math

import numpy as np

from inference.core.arrays import FloatArray
from inference.kernels.elementary import LOG_2, compute_log, split_float
from inference.kernels.interpreter import Bytecode
from inference.kernels.jit import compile_inline

LOG_SUM, LOG_CONSTANT, MANTISSA, FIRST_FREE_ROW = range(4)  # each density assigns the rows from FIRST_FREE_ROW on
WORKSPACE_ROW_COUNT = 8
X_COLUMN, Y_COLUMN, ERROR_COLUMN, SIDE_COLUMN = range(4)  # of `points`
_EXPONENT_BIAS = 1023  # of an IEEE 754 double


@compile_inline
def has_new_error(points: FloatArray, index: int) -> bool:
    """Whether the scales of the previous point do not apply to the point `index`."""
    return index == 0 or points[index, ERROR_COLUMN] != points[index - 1, ERROR_COLUMN]


@compile_inline
def fill_row(row: FloatArray, size: int, value: float) -> None:
    for i in range(size):
        row[i] = value


@compile_inline
def multiply_factor(mantissas: FloatArray, binary_exponents: Bytecode, i: int, factor: float) -> None:
    """Multiply the product of walker `i` by `factor`."""
    mantissas[i], biased_exponent = split_float(mantissas[i] * factor)
    binary_exponents[i] += np.int64(biased_exponent)


@compile_inline
def compute_log_product(mantissa: float, binary_exponent: int, factor_count: int) -> float:
    """Return the logarithm of a product after `factor_count` calls of `multiply_factor`."""
    return compute_log(mantissa) + LOG_2 * (binary_exponent - _EXPONENT_BIAS * factor_count)


@compile_inline
def finalize_log_likelihood(log_sum: float, log_constant: float, point_count: int) -> float:
    """Add the normalising constant of every point, and map NaN and +inf to -inf."""
    log_likelihood = log_sum + point_count * log_constant
    return log_likelihood if log_likelihood < math.inf else -math.inf
