"""Parses a formula into an `ExpressionGraph` and compiles it to bytecode. The text is never executed as Python."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NoReturn

from inference.core.errors import InputError
from inference.kernels.operations import Opcode
from inference.models.program import ExpressionGraph, Program

# These limits bound the time and the stack depth that untrusted text can use.
MAX_LENGTH = 500
MAX_DEPTH = 30
MAX_PARAMETERS = 20

_TOKEN_PATTERN = re.compile(r"(?P<number>([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?)|(?P<name>[^\W\d_]\w*)|\*\*|\S")
_BRACKET_PAIRS = {"(": ")", "[": "]"}
_ADDITIVE_OPERATORS = {"+": Opcode.ADD, "-": Opcode.SUBTRACT}
_MULTIPLICATIVE_OPERATORS = {"*": Opcode.MULTIPLY, "/": Opcode.DIVIDE}

# Each function is an operation of the interpreter, or a formula in its argument u.
FUNCTIONS: dict[str, Opcode | str] = {
    **{operation.name.lower(): operation for operation in Opcode if operation >= Opcode.EXP},
    "ln": Opcode.LOG,
    "log10": "log(u)/log(10)",
    "log2": "log(u)/log(2)",
    "tan": "sin(u)/cos(u)",
    "atan": Opcode.ARCTAN,
    "asin": Opcode.ARCSIN,
    "arccos": "pi/2 - arcsin(u)",
    "acos": "arccos(u)",
    "sinh": "(exp(u) - exp(-u))/2",
    "cosh": "(exp(u) + exp(-u))/2",
    "tanh": "1 - 2/(exp(2*u) + 1)",
}


@dataclass(frozen=True)
class Formula:
    """A compiled formula."""

    parameter_names: tuple[str, ...]
    value_program: Program
    jacobian_program: Program  # outputs the value, then its derivative with respect to each parameter
    is_linear: tuple[bool, ...]  # marks a set of parameters in which the formula is jointly linear, given the others


@lru_cache(maxsize=128)
def compile_formula(text: str, parameter_order: tuple[str, ...] = (), log: bool = False) -> Formula:
    """Compile a formula in x, in which every unknown name is a parameter.

    Args:
        text: The formula, such as `a*exp(-x/b) + c`.
        parameter_order: The names that get the first parameter indices. Others follow in order of appearance.
        log: Whether the programs compute the logarithm of the formula. `is_linear` always describes the formula itself.

    Raises:
        InputError: If `text` has a syntax error or exceeds a limit. The message marks the position.
    """
    graph, names = ExpressionGraph(), list(parameter_order)
    root = _Parser(text, graph, names, {}).parse_formula()
    linear_indices: set[int] = set()
    for index in range(len(names)):
        if not graph.dependencies[graph.add_derivative(root, index)] & {index, *linear_indices}:
            linear_indices.add(index)
    root = graph.add_node(Opcode.LOG, root) if log else root
    derivatives = [graph.add_derivative(root, index) for index in range(len(names))]
    is_linear = tuple(index in linear_indices for index in range(len(names)))
    return Formula(tuple(names), graph.compile_program([root]), graph.compile_program([root, *derivatives]), is_linear)


@lru_cache(maxsize=128)
def compile_derivatives(text: str, parameter_order: tuple[str, ...], parameter_indices: tuple[int, ...]) -> Program:
    """Return a program that outputs the formula, then its derivative for each of `parameter_indices`."""
    graph = ExpressionGraph()
    root = _Parser(text, graph, list(parameter_order), {}).parse_formula()
    return graph.compile_program([root, *(graph.add_derivative(root, index) for index in parameter_indices)])


class _Parser:
    """A recursive-descent parser that adds nodes to `graph` and appends new parameters to `parameter_names`.

    sum     = product {("+" | "-") product}
    product = power {("*" | "/") power}
    power   = ("+" | "-") power | atom [("^" | "**") power]
    atom    = number | name | [name] "(" sum ")"
    """

    def __init__(self, text: str, graph: ExpressionGraph, parameter_names: list[str], bindings: dict[str, int]) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"The formula has {len(text)} characters and the limit is {MAX_LENGTH}. Shorten it.")
        self.text = re.sub(r"\s", " ", text).replace("\N{MINUS SIGN}", "-")
        self.graph, self.parameter_names = graph, parameter_names
        self.bindings = {"x": graph.add_node(Opcode.X), "pi": graph.add_constant(math.pi), **bindings}
        self.tokens = list(_TOKEN_PATTERN.finditer(self.text))
        self.token_index = 2 if [token[0] for token in self.tokens[:2]] == ["y", "="] else 0
        self.depth = 0

    def parse_formula(self) -> int:
        """Parse the whole text and return its root node."""
        root = self._parse_sum()
        if self._next_token in _BRACKET_PAIRS.values():
            self._raise_error("this bracket has no opening bracket. Remove it, or add one")
        if self._next_token:
            self._raise_error("one of + - * / ^ is needed here. Write a product as 2*x")
        return root

    @property
    def _next_token(self) -> str:
        return self.tokens[self.token_index][0] if self.token_index < len(self.tokens) else ""

    def _consume_token(self) -> str:
        self.token_index += 1
        return self.tokens[self.token_index - 1][0]

    def _raise_error(self, message: str, token_offset: int = 0) -> NoReturn:
        index = self.token_index + token_offset
        column = self.tokens[index].start() if index < len(self.tokens) else len(self.text)
        location = repr(self.tokens[index][0]) if index < len(self.tokens) else "its end"
        raise InputError(
            f"In the formula, at {location} (character {column + 1}): {message}.\n{self.text}\n{'^':>{column + 1}}"
        )

    def _parse_sum(self) -> int:
        node = self._parse_product()
        while self._next_token in _ADDITIVE_OPERATORS:
            node = self.graph.add_node(_ADDITIVE_OPERATORS[self._consume_token()], node, self._parse_product())
        return node

    def _parse_product(self) -> int:
        node = self._parse_power()
        while self._next_token in _MULTIPLICATIVE_OPERATORS:
            node = self.graph.add_node(_MULTIPLICATIVE_OPERATORS[self._consume_token()], node, self._parse_power())
        return node

    def _parse_power(self) -> int:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self._raise_error(f"it is nested more than {MAX_DEPTH} levels deep. Simplify it")
        if self._next_token in _ADDITIVE_OPERATORS:
            node = self.graph.add_negation(self._parse_power()) if self._consume_token() == "-" else self._parse_power()
        else:
            node = self._parse_atom()
            if self._next_token in ("**", "^"):
                self._consume_token()
                node = self.graph.add_power(node, self._parse_power())
        self.depth -= 1
        return node

    def _parse_atom(self) -> int:
        if self._next_token in _BRACKET_PAIRS:
            return self._parse_brackets()
        token_type = self.tokens[self.token_index].lastgroup if self._next_token else None
        if token_type is None:
            self._raise_error("a number, a name or an opening bracket is needed here")
        token = self._consume_token()
        if token_type == "number":
            if math.isinf(float(token)):
                self._raise_error("this number is too large. Use a smaller one", token_offset=-1)
            return self.graph.add_constant(float(token))
        if self._next_token in _BRACKET_PAIRS:
            return self._parse_call(token)
        if token in FUNCTIONS:
            self._raise_error(f"{token} is a function. Write {token}(...)", token_offset=-1)
        if token in self.bindings:
            return self.bindings[token]
        if token not in self.parameter_names:
            self.parameter_names.append(token)
        if len(self.parameter_names) > MAX_PARAMETERS:
            message = f"it has more than {MAX_PARAMETERS} parameters. Replace some with numbers"
            self._raise_error(message, token_offset=-1)
        return self.graph.add_node(Opcode.PARAMETER, self.parameter_names.index(token))

    def _parse_brackets(self) -> int:
        closing_bracket = _BRACKET_PAIRS[self._consume_token()]
        node = self._parse_sum()
        if self._next_token != closing_bracket:
            self._raise_error(f"one of + - * / ^ or a closing {closing_bracket} is needed here")
        self._consume_token()
        return node

    def _parse_call(self, name: str) -> int:
        function = FUNCTIONS.get(name.lower())
        if function is None:
            message = f"there is no such function. Write {name}*(...) for a product, or use {', '.join(FUNCTIONS)}"
            self._raise_error(message, token_offset=-1)
        argument = self._parse_brackets()
        if isinstance(function, Opcode):
            return self.graph.add_node(function, argument)
        return _Parser(function, self.graph, self.parameter_names, {"u": argument}).parse_formula()
