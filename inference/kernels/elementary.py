"""exp, log and sin by range reduction and polynomials. A call to the C library would prevent vectorisation."""

import math

import numpy as np

from inference.kernels.jit import compile_inline

LOG_2 = math.log(2)
# Cody-Waite split of log 2: the high part has few enough bits for its integer multiples to be exact.
_LOG_2_HIGH = float(np.float32(LOG_2))
_LOG_2_LOW = -1.904654299957768e-09
_ROUNDING_OFFSET = 1.5 * 2**52  # adding this to a float leaves the nearest integer in the low mantissa bits
_MANTISSA_MASK = 2**52 - 1
_EXPONENT_BIAS = 1023
_BITS_OF_ONE = _EXPONENT_BIAS << 52
_SMALLEST_NORMAL = float(np.finfo(float).tiny)
_MIN_EXP_ARGUMENT, _MAX_EXP_ARGUMENT = -708, 709  # the range in which exp is a normal float
_MAX_NEGATIVE_EXP_ARGUMENT = 600.0  # exp(-600) = 3e-261 can still be scaled by a density without underflow

# Taylor coefficients, highest degree first.
_EXP_COEFFICIENTS = tuple(1 / math.factorial(k) for k in range(12, -1, -1))
_SHORT_EXP_COEFFICIENTS = _EXP_COEFFICIENTS[-8:]
_ATANH_COEFFICIENTS = tuple(2 / k for k in range(19, 0, -2))
_SIN_COEFFICIENTS = tuple((-1) ** (k // 2) * math.tau**k / math.factorial(k) for k in range(19, 0, -2))


@compile_inline
def evaluate_polynomial(coefficients: tuple[float, ...], x: float) -> float:
    """Evaluate a polynomial at `x` by Horner's method. `coefficients` starts with the highest degree."""
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total


@compile_inline
def _compute_power_of_two(offset_exponent: float) -> float:
    """Return 2^k, where `offset_exponent` is k + `_ROUNDING_OFFSET`."""
    return np.int64((np.float64(offset_exponent).view(np.int64) + _EXPONENT_BIAS) << 52).view(np.float64)


@compile_inline
def compute_exp(x: float) -> float:
    """Return exp(x) = 2^k exp(x - k log 2), with k the integer nearest to x / log 2. Subnormal results are 0."""
    offset_exponent = x * (1 / LOG_2) + _ROUNDING_OFFSET
    exponent = offset_exponent - _ROUNDING_OFFSET
    remainder = x - exponent * _LOG_2_HIGH - exponent * _LOG_2_LOW
    value = evaluate_polynomial(_EXP_COEFFICIENTS, remainder) * _compute_power_of_two(offset_exponent)
    value = 0.0 if x < _MIN_EXP_ARGUMENT else value
    return math.inf if x > _MAX_EXP_ARGUMENT else value


@compile_inline
def compute_negative_exp(x: float) -> float:
    """Return exp(-x) for x >= 0 with relative error 1e-8, at two thirds of the cost of `compute_exp`.

    `x` is clipped at 600, so the result is never 0.
    """
    x = _MAX_NEGATIVE_EXP_ARGUMENT if x > _MAX_NEGATIVE_EXP_ARGUMENT else x
    offset_exponent = _ROUNDING_OFFSET - x * (1 / LOG_2)
    remainder = (_ROUNDING_OFFSET - offset_exponent) * LOG_2 - x
    return evaluate_polynomial(_SHORT_EXP_COEFFICIENTS, remainder) * _compute_power_of_two(offset_exponent)


@compile_inline
def split_float(x: float) -> tuple[float, int]:
    """Return the mantissa m and the biased exponent e + 1023 of a positive x = m 2^e, with 1 <= m < 2."""
    bits = np.float64(x).view(np.int64)
    return np.int64(bits & _MANTISSA_MASK | _BITS_OF_ONE).view(np.float64), np.uint64(bits) >> np.uint64(52)  # type: ignore[return-value]


@compile_inline
def compute_log(x: float) -> float:
    """Return log(x) = 2 atanh((m - 1) / (m + 1)) + e log 2, where x = m 2^e. A subnormal `x` gives -inf."""
    mantissa, biased_exponent = split_float(x)
    is_halved = mantissa > math.sqrt(2)
    mantissa = mantissa * 0.5 if is_halved else mantissa
    ratio = (mantissa - 1) / (mantissa + 1)
    exponent = float(np.int32(biased_exponent)) - (1022.0 if is_halved else 1023.0)
    value = ratio * evaluate_polynomial(_ATANH_COEFFICIENTS, ratio * ratio) + exponent * LOG_2
    value = -math.inf if x < _SMALLEST_NORMAL else value
    value = value if x < math.inf else x
    return math.nan if x < 0 else value


@compile_inline
def compute_sin_of_turns(turns: float) -> float:
    """Return sin(2 pi turns), after reducing `turns` to [-1/4, 1/4]."""
    turns -= np.rint(turns)
    turns = math.copysign(0.5, turns) - turns if abs(turns) > 0.25 else turns
    return turns * evaluate_polynomial(_SIN_COEFFICIENTS, turns * turns)
