"""Tail probabilities with a relative error below 1e-8, with no branch or call that would prevent vectorisation.

A tail is the pair (factor, negative_exponent). It stands for factor exp(-negative_exponent), and so never underflows.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy import special

from inference.core.arrays import FloatArray
from inference.kernels.elementary import compute_log, compute_negative_exp, evaluate_polynomial
from inference.kernels.jit import compile_inline


def _interpolate_polynomial(function: Callable[[FloatArray], FloatArray], degree: int) -> tuple[float, ...]:
    """Return the coefficients of the Chebyshev interpolant of `function` on [0, 1], highest power first."""
    return tuple(Chebyshev.interpolate(function, degree, (0, 1)).convert(kind=Polynomial).coef[::-1].tolist())


# The degrees and the number of steps suffice for the accuracy above.
_ERFCX_COEFFICIENTS = _interpolate_polynomial(lambda t: special.erfcx(3 / t - 3) / t, 12)
_ARCTAN_COEFFICIENTS = _interpolate_polynomial(lambda square: np.arctan(square**0.5) / square**0.5 / math.pi, 10)
_RECURRENCE_STEP_COUNT = 10


@compile_inline
def _compute_erfcx(x: float) -> float:
    """Return exp(x²) erfc(x), for x >= 0."""
    t = 3 / (3 + x)
    return t * evaluate_polynomial(_ERFCX_COEFFICIENTS, t)


@compile_inline
def compute_normal_tail(half_squared_z: float) -> tuple[float, float]:
    """Return P(Z > |z|) for a standard normal Z, from z² / 2."""
    return 0.5 * _compute_erfcx(math.sqrt(half_squared_z)), half_squared_z


@compile_inline
def compute_student_tail(ratio: float, nu: float, peak_density: float) -> tuple[float, float]:
    """Return P(T > |t|) for a standard Student-t T, from `ratio` = t² / nu and the density at 0.

    With a = nu / 2 and w = log(1 + ratio), the tail is proportional to the integral of exp(-a s) / sqrt(1 - exp(-s))
    from w to infinity. That has a short expansion for large a (DiDonato & Morris 1992), which is evaluated at
    a + `_RECURRENCE_STEP_COUNT`, and an exact recurrence down to a.
    """
    ratio = 1e300 if ratio > 1e300 else ratio
    x = 1 / (1 + ratio)
    w = compute_log(1 + ratio) + (ratio - (1 + ratio - 1)) * x  # the second term corrects the rounding of 1 + ratio
    rate = nu / 2 + _RECURRENCE_STEP_COUNT - 0.25
    inverse_rate, root_w = 1 / rate, math.sqrt(w)
    moment0 = math.sqrt(math.pi * inverse_rate) * _compute_erfcx(math.sqrt(w * rate))
    moment2 = inverse_rate * (root_w * w + 1.5 * inverse_rate * (root_w + 0.5 * moment0))
    moment4 = inverse_rate * (root_w * w * w * w + 3.5 * inverse_rate * (root_w * w * w + 2.5 * moment2))
    numerator, denominator = moment0 - moment2 * (1 / 48) + moment4 * (1 / 2560), math.sqrt(math.sqrt(x))
    boundary_term = math.sqrt(ratio * x)
    for step in range(_RECURRENCE_STEP_COUNT):
        a = nu / 2 + (_RECURRENCE_STEP_COUNT - 1 - step)
        numerator, denominator = boundary_term * denominator + (a + 0.5) * x * numerator, a * denominator
    return 0.5 * peak_density * math.sqrt(nu) * numerator / denominator, nu / 2 * w


@compile_inline
def select_tail_or_complement(tail: tuple[float, float], is_tail: bool) -> tuple[float, float]:
    """Return `tail` if `is_tail`, else 1 - `tail` in the same form."""
    factor, negative_exponent = tail
    complement = 1 - factor * compute_negative_exp(negative_exponent)
    return factor if is_tail else complement, negative_exponent if is_tail else 0.0


@compile_inline
def compute_cauchy_tail(z: float) -> float:
    """Return P(Z > z) for a standard Cauchy Z, as one number: this tail is too heavy to underflow."""
    is_large = abs(z) > 1
    reduced_z = 1 / z if is_large else z
    angle = reduced_z * evaluate_polynomial(_ARCTAN_COEFFICIENTS, reduced_z * reduced_z)
    return angle + (1.0 if z < 0 else 0.0) if is_large else 0.5 - angle
