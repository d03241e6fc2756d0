"""A register-based bytecode interpreter that evaluates a curve for one block of walkers at a time.

Every curve is a `models.program.Program` for this interpreter, so a new curve compiles no machine code. An instruction
is a row (operation, result register, first operand, second operand). A register holds one value for each walker.
"""

import math

import numpy as np

from inference.core.arrays import FloatArray, IntArray
from inference.kernels.elementary import compute_exp, compute_log, compute_sin_of_turns
from inference.kernels.jit import BLOCK_SIZE, compile_inline, compile_kernel
from inference.kernels.operations import Opcode

type Bytecode = IntArray

ALIGNED_ROW_LENGTH = BLOCK_SIZE + 8  # one block, padded by one 64-byte cache line


@compile_inline
def load_registers(
    setup: Bytecode,
    constants: FloatArray,
    theta: FloatArray,
    block_start: int,
    block_length: int,
    registers: FloatArray,
) -> None:
    """Execute the instructions that do not depend on x, for `block_length` walkers from index `block_start`.

    Args:
        setup: Instructions, shape (instructions, 4).
        constants: The values that `Opcode.CONSTANT` loads, shape (constants,).
        theta: The values that `Opcode.PARAMETER` loads, shape (parameters, walkers).
        registers: Output, from `allocate_aligned_rows`.
    """
    for index in range(len(setup)):
        out, source_index = registers[setup[index, 1]], setup[index, 2]
        if setup[index, 0] == Opcode.PARAMETER.value:
            values = theta[source_index, block_start:]
            for i in range(block_length):
                out[i] = values[i]
        elif setup[index, 0] == Opcode.CONSTANT.value:
            for i in range(block_length):
                out[i] = constants[source_index]
        else:
            execute_instructions(setup[index : index + 1], 0.0, block_length, registers)


@compile_kernel
def execute_instructions(code: Bytecode, x: float, block_length: int, registers: FloatArray) -> None:
    """Execute `code`, shape (instructions, 4), at one `x` on the first `block_length` columns of `registers`."""
    for index in range(len(code)):
        out, left, right = registers[code[index, 1]], registers[code[index, 2]], registers[code[index, 3]]
        _apply_operation(code[index, 0], out, left, right, x, block_length)


@compile_inline
def _apply_operation(
    operation: int, out: FloatArray, left: FloatArray, right: FloatArray, x: float, block_length: int
) -> None:
    if operation == Opcode.X.value:
        for i in range(block_length):
            out[i] = x
    elif operation == Opcode.ADD.value:
        for i in range(block_length):
            out[i] = left[i] + right[i]
    elif operation == Opcode.SUBTRACT.value:
        for i in range(block_length):
            out[i] = left[i] - right[i]
    elif operation == Opcode.MULTIPLY.value:
        for i in range(block_length):
            out[i] = left[i] * right[i]
    elif operation == Opcode.DIVIDE.value:
        for i in range(block_length):
            out[i] = left[i] / right[i]
    elif operation == Opcode.EXP.value:
        for i in range(block_length):
            out[i] = compute_exp(left[i])
    elif operation == Opcode.LOG.value:
        for i in range(block_length):
            out[i] = compute_log(left[i])
    elif operation in (Opcode.SIN.value, Opcode.COS.value):
        phase_shift = 0.25 if operation == Opcode.COS.value else 0.0
        for i in range(block_length):
            out[i] = compute_sin_of_turns(left[i] * (1 / math.tau) + phase_shift)
    elif operation == Opcode.SQRT.value:
        for i in range(block_length):
            out[i] = math.sqrt(left[i])
    elif operation == Opcode.ABS.value:
        for i in range(block_length):
            out[i] = abs(left[i])
    else:
        for i in range(block_length):
            out[i] = (
                math.atan(left[i])
                if operation == Opcode.ARCTAN.value
                else math.asin(left[i])
                if operation == Opcode.ARCSIN.value
                else math.erf(left[i])
            )


@compile_kernel
def allocate_aligned_rows(row_count: int) -> FloatArray:
    """Allocate an uninitialised array of shape (row_count, ALIGNED_ROW_LENGTH) whose rows start on cache lines.

    A vector load that spans two cache lines costs twice as much.
    """
    buffer = np.empty(row_count * ALIGNED_ROW_LENGTH + 8)
    offset = -(buffer.ctypes.data // 8) & 7
    return buffer[offset : offset + row_count * ALIGNED_ROW_LENGTH].reshape(row_count, ALIGNED_ROW_LENGTH)


@compile_kernel
def evaluate_program(
    setup: Bytecode, body: Bytecode, constants: FloatArray, outputs: IntArray, theta: FloatArray, x: FloatArray
) -> FloatArray:
    """Evaluate every output of a program at every `x` for every walker.

    Args:
        setup, body, constants, outputs: The fields of a `Program`.
        theta: Parameter values, shape (parameters, walkers).
        x: Predictor values, shape (observations,).

    Returns:
        An array of shape (outputs, observations, walkers).
    """
    walker_count = theta.shape[1]
    result = np.empty((len(outputs), len(x), walker_count))
    registers = allocate_aligned_rows(len(setup) + len(body))
    for block_start in range(0, walker_count, BLOCK_SIZE):
        block_length = min(BLOCK_SIZE, walker_count - block_start)
        load_registers(setup, constants, theta, block_start, block_length, registers)
        for x_index in range(len(x)):
            execute_instructions(body, x[x_index], block_length, registers)
            for output_index in range(len(outputs)):
                out, values = result[output_index, x_index, block_start:], registers[outputs[output_index]]
                for i in range(block_length):
                    out[i] = values[i]
    return result
