"""An expression graph with symbolic differentiation, which compiles to bytecode for `kernels.interpreter`."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inference.core.arrays import FloatArray
from inference.kernels.operations import Opcode

_LEAF_OPERATIONS = (Opcode.X, Opcode.PARAMETER, Opcode.CONSTANT)
_X_DEPENDENCY = -1  # represents x among parameter indices
_MAX_EXPANDED_EXPONENT = 64  # limits the number of multiplications that one power expands to


class Program(NamedTuple):
    """Bytecode. An instruction is a row (operation, result register, first operand, second operand)."""

    setup: NDArray[np.int64]  # the instructions that do not depend on x, shape (instructions, 4)
    body: NDArray[np.int64]  # the instructions that run for each x, shape (instructions, 4)
    constants: FloatArray
    outputs: NDArray[np.int64]  # the registers that hold the results


class ExpressionGraph:
    """A directed acyclic graph in which equal subexpressions share one node.

    A node is an index into `nodes`, which is in topological order. Each entry is (operation, left, right). For
    `Opcode.PARAMETER` and `Opcode.CONSTANT`, `left` is the index of the parameter or constant; an unused operand is 0.
    """

    def __init__(self) -> None:
        self.nodes: list[tuple[Opcode, int, int]] = []
        self.dependencies: list[frozenset[int]] = []  # for each node, its parameter indices and `_X_DEPENDENCY`
        self.constants: list[float] = []
        self._node_indices: dict[tuple[Opcode, int, int], int] = {}
        self.zero, self.one = self.add_constant(0), self.add_constant(1)

    def add_node(self, operation: Opcode, left: int = 0, right: int = 0) -> int:
        """Return the node that applies `operation` to its operands, adding it if it does not exist."""
        key = (operation, left, right)
        if key not in self._node_indices:
            leaf_dependencies = {Opcode.X: [_X_DEPENDENCY], Opcode.PARAMETER: [left], Opcode.CONSTANT: []}
            self.dependencies.append(
                frozenset(leaf_dependencies[operation])
                if operation in leaf_dependencies
                else self.dependencies[left] | self.dependencies[right]
            )
            self._node_indices[key] = len(self.nodes)
            self.nodes.append(key)
        return self._node_indices[key]

    def add_constant(self, value: float) -> int:
        """Return the node that holds `value`."""
        if value not in self.constants:
            self.constants.append(value)
        return self.add_node(Opcode.CONSTANT, self.constants.index(value))

    def add_negation(self, node: int) -> int:
        """Return the node for -`node`. A constant is folded."""
        value = self._get_constant_value(node)
        return self.add_node(Opcode.SUBTRACT, self.zero, node) if value is None else self.add_constant(-value)

    def add_power(self, base: int, exponent: int) -> int:
        """Return the node for `base` ^ `exponent`, which in general is exp(exponent log(base)).

        A small integer exponent is expanded by repeated squaring, which is faster and allows a negative base.
        """
        value = self._get_constant_value(exponent)
        if value is None or abs(value) > _MAX_EXPANDED_EXPONENT or value % 1:
            return self.add_node(Opcode.EXP, self.add_node(Opcode.MULTIPLY, exponent, self.add_node(Opcode.LOG, base)))
        result = self.one
        for bit in f"{abs(int(value)):b}":
            result = self._add_product(self._add_product(result, result), base if bit == "1" else self.one)
        return result if value >= 0 else self.add_node(Opcode.DIVIDE, self.one, result)

    def add_derivative(self, root: int, parameter_index: int) -> int:
        """Return the node for the derivative of `root` with respect to one parameter, by the forward chain rule."""
        derivatives: list[int] = []
        for node, (operation, left, right) in enumerate(self.nodes[: root + 1]):
            if parameter_index not in self.dependencies[node]:
                derivatives.append(self.zero)
            elif operation == Opcode.PARAMETER:
                derivatives.append(self.one)
            else:
                left_partial, right_partial = self._add_partials(node)
                left_term = self._add_product(left_partial, derivatives[left])
                derivatives.append(self._add_sum(left_term, self._add_product(right_partial, derivatives[right])))
        return derivatives[root]

    def compile_program(self, outputs: list[int]) -> Program:
        """Return bytecode for the nodes that `outputs` depend on, with one register for each instruction."""
        required_nodes = {self.zero, *outputs}
        for node in range(max(outputs), -1, -1):
            if node in required_nodes and self.nodes[node][0] not in _LEAF_OPERATIONS:
                required_nodes.update(self.nodes[node][1:])
        registers = {node: index for index, node in enumerate(sorted(required_nodes))}
        setup: list[tuple[int, ...]] = []
        body: list[tuple[int, ...]] = []
        for node, register in registers.items():
            operation, left, right = self.nodes[node]
            operands = (left, right) if operation in _LEAF_OPERATIONS else (registers[left], registers[right])
            (body if _X_DEPENDENCY in self.dependencies[node] else setup).append((operation, register, *operands))
        return Program(
            np.array(setup, np.int64).reshape(-1, 4),
            np.array(body, np.int64).reshape(-1, 4),
            np.array(self.constants, float),
            np.array([registers[node] for node in outputs], np.int64),
        )

    def _get_constant_value(self, node: int) -> float | None:
        operation, index, _ = self.nodes[node]
        return self.constants[index] if operation == Opcode.CONSTANT else None

    def _add_sum(self, left: int, right: int) -> int:
        return right if left == self.zero else left if right == self.zero else self.add_node(Opcode.ADD, left, right)

    def _add_product(self, left: int, right: int) -> int:
        if self.zero in (left, right):
            return self.zero
        return right if left == self.one else left if right == self.one else self.add_node(Opcode.MULTIPLY, left, right)

    def _add_partials(self, node: int) -> tuple[int, int]:
        """Return the nodes for the partial derivatives of `node` with respect to its left and right operands."""
        operation, left, right = self.nodes[node]
        add_node, one = self.add_node, self.one
        if operation in (Opcode.ADD, Opcode.SUBTRACT):
            return one, self.add_constant(1 if operation == Opcode.ADD else -1)
        if operation == Opcode.MULTIPLY:
            return right, left
        if operation == Opcode.DIVIDE:
            return add_node(Opcode.DIVIDE, one, right), self.add_negation(add_node(Opcode.DIVIDE, node, right))
        square = add_node(Opcode.MULTIPLY, left, left)
        rules = {
            Opcode.EXP: lambda: node,
            Opcode.LOG: lambda: add_node(Opcode.DIVIDE, one, left),
            Opcode.SIN: lambda: add_node(Opcode.COS, left),
            Opcode.COS: lambda: self.add_negation(add_node(Opcode.SIN, left)),
            Opcode.SQRT: lambda: add_node(Opcode.DIVIDE, self.add_constant(0.5), node),
            Opcode.ABS: lambda: add_node(Opcode.DIVIDE, left, node),
            Opcode.ARCTAN: lambda: add_node(Opcode.DIVIDE, one, add_node(Opcode.ADD, one, square)),
            Opcode.ARCSIN: lambda: add_node(
                Opcode.DIVIDE, one, add_node(Opcode.SQRT, add_node(Opcode.SUBTRACT, one, square))
            ),
            Opcode.ERF: lambda: add_node(
                Opcode.DIVIDE, self.add_constant(2 / math.sqrt(math.pi)), add_node(Opcode.EXP, square)
            ),
        }
        return rules[operation](), self.zero
