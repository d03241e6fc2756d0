"""The likelihood of a whole ensemble: dispatches each block of walkers to the kernel of one `Density`.

A density's `evaluate_*_block` receives the curve's program (`body`, `registers`, and the register `curve` that holds
its value), the noise rows of theta, the index `start` of the block's first walker, the points, a reset workspace, and
`out`, whose length is the size of the block.
"""

import numpy as np

from inference.core.arrays import FloatArray
from inference.kernels.interpreter import Bytecode, allocate_aligned_rows, load_registers
from inference.kernels.jit import BLOCK_SIZE, compile_kernel
from inference.kernels.likelihood_workspace import LOG_SUM, MANTISSA, WORKSPACE_ROW_COUNT
from inference.kernels.mixture_likelihood import add_mixture_outlier_probabilities, evaluate_mixture_block
from inference.kernels.normal_likelihood import evaluate_normal_block
from inference.kernels.operations import Density
from inference.kernels.student_likelihood import evaluate_student_block


@compile_kernel
def compute_log_likelihood(
    setup: Bytecode,
    body: Bytecode,
    constants: FloatArray,
    outputs: Bytecode,
    theta: FloatArray,
    first_noise_row: int,
    points: FloatArray,
    density: int,
    gross_inverse_scale: float,
) -> FloatArray:
    """Return the log-likelihood of all `points` for each walker, shape (walker,); -inf where the curve is undefined.

    Args:
        setup, body, constants, outputs: The `Program` of the curve.
        theta: Shape (row, walker): the curve's parameters, then the noise rows of `density`.
        first_noise_row: The number of curve parameters.
        points: Rows of (x, y, error, side). A side of -1 or 1 marks a detection limit, which contributes the
            probability of lying below or above y instead of a density.
        density: The value of a `Density`.
        gross_inverse_scale: 1 / the scale of a mixture's Cauchy component, or 0 to omit that component.

    Raises:
        ValueError: If `density` has no kernel.
    """
    noise, walker_count = theta[first_noise_row:], theta.shape[1]
    result = np.empty(walker_count)
    registers, workspace = allocate_aligned_rows(len(setup) + len(body)), allocate_aligned_rows(WORKSPACE_ROW_COUNT)
    curve, binary_exponents = registers[outputs[0]], allocate_aligned_rows(1)[0].view(np.int64)
    for start in range(0, walker_count, BLOCK_SIZE):
        out = result[start : start + BLOCK_SIZE]
        load_registers(setup, constants, theta, start, len(out), registers)
        workspace[LOG_SUM], workspace[MANTISSA], binary_exponents[:] = 0, 1, 0
        block = body, registers, curve, noise, start, points, workspace, out
        if density == Density.NORMAL.value:
            evaluate_normal_block(*block)
        elif density == Density.STUDENT.value:
            evaluate_student_block(*block, binary_exponents)
        elif density in (Density.MIXTURE.value, Density.BACKGROUND.value):
            evaluate_mixture_block(*block, binary_exponents, density == Density.BACKGROUND.value, gross_inverse_scale)
        else:
            raise ValueError("The density has no log-likelihood kernel.")
    return result


@compile_kernel
def compute_outlier_probability(
    setup: Bytecode,
    body: Bytecode,
    constants: FloatArray,
    outputs: Bytecode,
    theta: FloatArray,
    first_noise_row: int,
    points: FloatArray,
    density: int,
    gross_inverse_scale: float,
) -> FloatArray:
    """Return the responsibility of the outlier components for each point, averaged over walkers, shape (point,).

    The arguments are those of `compute_log_likelihood`.

    Raises:
        ValueError: If `density` has no outlier component.
    """
    noise, walker_count = theta[first_noise_row:], theta.shape[1]
    result = np.zeros(len(points))
    registers, workspace = allocate_aligned_rows(len(setup) + len(body)), allocate_aligned_rows(WORKSPACE_ROW_COUNT)
    curve = registers[outputs[0]]
    for start in range(0, walker_count, BLOCK_SIZE):
        size = min(BLOCK_SIZE, walker_count - start)
        load_registers(setup, constants, theta, start, size, registers)
        block = body, registers, curve, noise, start, points, workspace, result, size
        if density in (Density.MIXTURE.value, Density.BACKGROUND.value):
            add_mixture_outlier_probabilities(*block, density == Density.BACKGROUND.value, gross_inverse_scale)
        else:
            raise ValueError("The density has no outlier component.")
    return result
