"""Weighted ridge regression for a curve's linear parameters, conditional on each walker's nonlinear parameters."""

import math

import numpy as np

from inference.core.arrays import FloatArray, IntArray
from inference.kernels.elementary import compute_log
from inference.kernels.interpreter import (
    ALIGNED_ROW_LENGTH,
    Bytecode,
    allocate_aligned_rows,
    execute_instructions,
    load_registers,
)
from inference.kernels.jit import BLOCK_SIZE, compile_inline, compile_kernel

_MIN_RELATIVE_PIVOT = 1e-14  # keeps the Cholesky factor real where rounding makes the matrix singular


@compile_kernel
def transform_linear_parameters(
    setup: Bytecode,
    body: Bytecode,
    constants: FloatArray,
    outputs: IntArray,
    theta: FloatArray,
    observations: FloatArray,
    linear_priors: FloatArray,
    noise_sd: FloatArray,
    inputs: FloatArray,
    is_forward: bool,
) -> tuple[FloatArray, FloatArray]:
    """Map standard scores z to linear parameters b if `is_forward`, else b to z.

    With the curve f and its Jacobian J in the linear parameters at `theta`, weights W, and a normal prior with mean m
    and diagonal precision P:

        L L' = J' W J / noise_sd² + P
        L L' b_hat = J' W (y - f) / noise_sd² + P m
        z = L' (b - b_hat)

    b and m are offsets from the values in `theta`.

    Args:
        setup, body, constants, outputs: A `Program` whose outputs are f and then the columns of J.
        theta: Parameter values, shape (parameters, walkers).
        observations: Rows of (x, y, weight), shape (observations, 3).
        linear_priors: Rows of (mean, precision), shape (linear parameters, 2).
        noise_sd: Shape (walkers,).
        inputs: z or b, shape (linear parameters, walkers).

    Returns:
        b or z, shaped like `inputs`, and log |db/dz| in either direction, shape (walkers,).
    """
    size, walker_count = inputs.shape
    result, log_jacobian = np.empty((size, walker_count)), np.zeros(walker_count)
    registers, scratch = allocate_aligned_rows(len(setup) + len(body)), allocate_aligned_rows(1)[0]
    # The lower triangle of the normal matrix, with the right-hand side as an extra row.
    system = allocate_aligned_rows((size + 1) * size).reshape(size + 1, size, ALIGNED_ROW_LENGTH)
    for block_start in range(0, walker_count, BLOCK_SIZE):
        block_length = min(BLOCK_SIZE, walker_count - block_start)
        load_registers(setup, constants, theta, block_start, block_length, registers)
        system[:] = 0
        for x, y, weight in observations:
            execute_instructions(body, x, block_length, registers)
            for row in range(size + 1):
                values = registers[outputs[(row + 1) % (size + 1)]]
                for i in range(block_length):
                    scratch[i] = weight * (values[i] if row < size else y - values[i])
                for column in range(min(row + 1, size)):
                    _add_product(system[row, column], 1.0, scratch, registers[outputs[column + 1]], block_length)
        _factorise_system(
            system, linear_priors, noise_sd[block_start:], block_length, scratch, log_jacobian[block_start:]
        )
        for row in range(size - 1, -1, -1):
            out, source = result[row, block_start:], inputs[row, block_start:]
            pivot, whitened_estimate = system[row, row], system[size, row]
            scratch[:] = 0
            for later_row in range(row + 1, size):
                b = result[later_row, block_start:] if is_forward else inputs[later_row, block_start:]
                _add_product(scratch, 1.0, system[later_row, row], b, block_length)
            for i in range(block_length):
                out[i] = (
                    (source[i] + whitened_estimate[i] - scratch[i]) / pivot[i]
                    if is_forward
                    else source[i] * pivot[i] + scratch[i] - whitened_estimate[i]
                )
    return result, log_jacobian


@compile_inline
def _add_product(total: FloatArray, sign: float, left: FloatArray, right: FloatArray, block_length: int) -> None:
    for i in range(block_length):
        total[i] += sign * left[i] * right[i]


@compile_inline
def _factorise_system(
    system: FloatArray,
    linear_priors: FloatArray,
    noise_sd: FloatArray,
    block_length: int,
    scratch: FloatArray,
    log_jacobian: FloatArray,
) -> None:
    """Scale `system`, add the prior, and overwrite it with its Cholesky factor L. The last row becomes L' b_hat."""
    size = len(linear_priors)
    for column in range(size):
        for row in range(column, size + 1):
            entry = system[row, column]
            prior_term = linear_priors[column, 1] * (
                1.0 if row == column else linear_priors[column, 0] if row == size else 0.0
            )
            for i in range(block_length):
                entry[i] = entry[i] / (noise_sd[i] * noise_sd[i]) + prior_term
                scratch[i] = entry[i]
            for earlier_column in range(column):
                _add_product(entry, -1.0, system[row, earlier_column], system[column, earlier_column], block_length)
            pivot = system[column, column]
            if row == column:
                for i in range(block_length):
                    entry[i] = math.sqrt(max(entry[i], _MIN_RELATIVE_PIVOT * scratch[i]))
                    log_jacobian[i] -= compute_log(entry[i])
            else:
                for i in range(block_length):
                    entry[i] /= pivot[i]
