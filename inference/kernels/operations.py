"""Constants that kernels share with their callers. Importing this module does not import numba."""

from enum import Enum, IntEnum, auto

# The weight of a mixture's Cauchy component for gross errors. Empirical: it absorbs a value of any size, and leaves
# the estimates and flags of the other points unchanged.
GROSS_WEIGHT = 0.001


class Density(Enum):
    """The likelihood kernels. The members have no order: `kernels.likelihoods` dispatches on each by name."""

    NORMAL = 0
    STUDENT = 1
    MIXTURE = 2
    BACKGROUND = 3


class Opcode(IntEnum):
    """The opcodes that formulas compile to."""

    X = 0
    PARAMETER = auto()
    CONSTANT = auto()
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    EXP = auto()
    LOG = auto()
    SIN = auto()
    COS = auto()
    SQRT = auto()
    ABS = auto()
    ARCTAN = auto()
    ARCSIN = auto()
    ERF = auto()
