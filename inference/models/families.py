"""The registry of prior families. To add a family, add one record to `FAMILIES`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy  # submodules load on first use, so `steadfit --help` does not import them

_NORMAL_Q95 = 1.6448536269514722  # the 95% quantile of the standard normal distribution
_LOG_SQRT_TAU = math.log(math.tau) / 2


class LogDensityTerms(NamedTuple):
    """The coefficients of one expression that gives the log density of every family. With z(v) = (v - centre) / scale:

    log p(v) = constant + log_coefficient log(v) - rate v + log_complement_coefficient log(1 - v)
               - gaussian_coefficient z(v)² - log_gaussian_coefficient z(log v)² - cauchy_coefficient log(1 + z(v)²)
    """

    constant: float
    log_coefficient: float = 0
    rate: float = 0
    log_complement_coefficient: float = 0
    centre: float = 0
    scale: float = 1
    gaussian_coefficient: float = 0
    log_gaussian_coefficient: float = 0
    cauchy_coefficient: float = 0


class Distribution(NamedTuple):
    """An untruncated distribution on [lower, upper]. `cdf` and `quantile` accept scalars and arrays."""

    lower: float
    upper: float
    terms: LogDensityTerms
    cdf: Callable[[Any], Any]
    quantile: Callable[[Any], Any]


@dataclass(frozen=True)
class PriorFamily:
    """A parametric family of distributions that the user can name in a prior."""

    name: str
    arguments: tuple[str, ...]
    requirement: str  # describes `is_valid` in error messages
    is_valid: Callable[..., bool]
    create_distribution: Callable[..., Distribution]
    match_interval: Callable[
        [float, float], tuple[float, ...]
    ]  # (lower, upper) -> arguments that put 90% of the mass there
    is_positive: bool = False  # the support has no negative values


def _create_uniform(lower: float, upper: float) -> Distribution:
    width = upper - lower
    terms = LogDensityTerms(-math.log(width) if upper > lower else 0)
    return Distribution(lower, upper, terms, lambda v: (v - lower) / width, lambda p: lower + p * width)


def _create_loguniform(lower: float, upper: float) -> Distribution:
    width = math.log(upper) - math.log(lower)
    terms = LogDensityTerms(-math.log(width or 1), log_coefficient=-1)
    return Distribution(lower, upper, terms, lambda v: np.log(v / lower) / width, lambda p: lower * np.exp(p * width))


def _create_normal(mean: float, sd: float) -> Distribution:
    return Distribution(
        -math.inf,
        math.inf,
        LogDensityTerms(-_LOG_SQRT_TAU - math.log(sd), centre=mean, scale=sd, gaussian_coefficient=0.5),
        lambda v: scipy.special.ndtr((v - mean) / sd),
        lambda p: mean + sd * scipy.special.ndtri(p),
    )


def _create_lognormal(log_mean: float, log_sd: float) -> Distribution:
    normal = _create_normal(log_mean, log_sd)
    return Distribution(
        0,
        math.inf,
        LogDensityTerms(
            -_LOG_SQRT_TAU - math.log(log_sd),
            log_coefficient=-1,
            centre=log_mean,
            scale=log_sd,
            log_gaussian_coefficient=0.5,
        ),
        lambda v: normal.cdf(scipy.special.xlogy(1, v)),
        lambda p: np.exp(normal.quantile(p)),
    )


def _create_cauchy(centre: float, scale: float) -> Distribution:
    return Distribution(
        -math.inf,
        math.inf,
        LogDensityTerms(-math.log(math.pi * scale), centre=centre, scale=scale, cauchy_coefficient=1),
        lambda v: np.arctan2(scale, centre - v) / math.pi,
        lambda p: centre + scale * np.tan(math.pi * (p - 0.5)),
    )


def _create_gamma(shape: float, scale: float) -> Distribution:
    return Distribution(
        0,
        math.inf,
        LogDensityTerms(-math.lgamma(shape) - shape * math.log(scale), log_coefficient=shape - 1, rate=1 / scale),
        lambda v: scipy.special.gammainc(shape, v / scale),
        lambda p: scale * scipy.special.gammaincinv(shape, p),
    )


def _create_beta(a: float, b: float) -> Distribution:
    return Distribution(
        0,
        1,
        LogDensityTerms(
            math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b),
            log_coefficient=a - 1,
            log_complement_coefficient=b - 1,
        ),
        lambda v: scipy.special.betainc(a, b, v),
        lambda p: scipy.special.betaincinv(a, b, p),
    )


def _create_between(lower: float, upper: float) -> Distribution:
    return _create_normal(*_match_normal(lower, upper)) if lower < upper else _create_uniform(lower, upper)


def _match_normal(lower: float, upper: float) -> tuple[float, float]:
    return (lower + upper) / 2, (upper - lower) / (2 * _NORMAL_Q95)


def _match_uniform(lower: float, upper: float) -> tuple[float, float]:
    return lower - (upper - lower) / 18, upper + (upper - lower) / 18


def _match_tail_masses(
    solve_second_argument: Callable[[float], float], compute_lower_mass: Callable[[float, float], float]
) -> tuple[float, float]:
    """Return the two arguments of a family that leave 5% of the mass on each side of an interval.

    The shape argument is bisected on the log scale until `compute_lower_mass` is 5%. For each shape,
    `solve_second_argument` returns the value that leaves 5% above the interval.
    """
    min_shape, max_shape = 1e-3, 1e9
    for _ in range(60):
        shape = math.sqrt(min_shape * max_shape)
        is_too_small = compute_lower_mass(shape, solve_second_argument(shape)) > 0.05
        min_shape, max_shape = (shape, max_shape) if is_too_small else (min_shape, shape)
    return shape, float(solve_second_argument(shape))


def _match_gamma(lower: float, upper: float) -> tuple[float, float]:
    return _match_tail_masses(
        lambda shape: upper / scipy.special.gammaincinv(shape, 0.95),
        lambda shape, scale: scipy.special.gammainc(shape, lower / scale),
    )


def _match_beta(lower: float, upper: float) -> tuple[float, float]:
    if 0 < lower < upper < 1:
        return _match_tail_masses(
            lambda a: scipy.special.btdtrib(a, 0.95, upper), lambda a, b: scipy.special.betainc(a, b, lower)
        )
    # If the interval reaches 0 or 1, the remaining 10% of the mass lies on its other side.
    return (
        math.log(0.1) / math.log(lower) if 0 < lower < 1 else 1,
        math.log(0.1) / math.log(1 - upper) if 0 < upper < 1 else 1,
    )


def _are_positive(*values: float) -> bool:
    return min(values) > 0


FAMILIES = {
    family.name: family
    for family in (
        PriorFamily(
            "uniform",
            ("lower", "upper"),
            "lower must not exceed upper",
            lambda lower, upper: lower <= upper,
            _create_uniform,
            _match_uniform,
        ),
        PriorFamily(
            "loguniform",
            ("lower", "upper"),
            "lower must be above 0 and must not exceed upper",
            lambda lower, upper: 0 < lower <= upper,
            _create_loguniform,
            lambda lower, upper: tuple(map(math.exp, _match_uniform(math.log(lower), math.log(upper)))),
            is_positive=True,
        ),
        PriorFamily(
            "normal", ("mean", "sd"), "sd must be above 0", lambda _, sd: sd > 0, _create_normal, _match_normal
        ),
        PriorFamily(
            "halfnormal",
            ("scale",),
            "scale must be above 0",
            _are_positive,
            lambda scale: _create_normal(0, scale)._replace(lower=0),
            lambda _, upper: (upper / _NORMAL_Q95,),
            is_positive=True,
        ),
        PriorFamily(
            "lognormal",
            ("mean of log", "sd of log"),
            "its arguments describe the natural logarithm: the mean must lie within ±230 and the sd above 0",
            lambda log_mean, log_sd: abs(log_mean) <= 230 and log_sd > 0,  # exp(230) is about 1e100
            _create_lognormal,
            lambda lower, upper: _match_normal(math.log(lower), math.log(upper)),
            is_positive=True,
        ),
        PriorFamily(
            "cauchy",
            ("centre", "scale"),
            "scale must be above 0",
            lambda _, scale: scale > 0,
            _create_cauchy,
            lambda lower, upper: ((lower + upper) / 2, (upper - lower) / 2 / math.tan(0.45 * math.pi)),
        ),
        PriorFamily(
            "exponential",
            ("mean",),
            "mean must be above 0",
            _are_positive,
            lambda mean: _create_gamma(1, mean),
            lambda _, upper: (upper / math.log(10),),
            is_positive=True,
        ),
        PriorFamily(
            "gamma",
            ("shape", "scale"),
            "shape and scale must be above 0",
            _are_positive,
            _create_gamma,
            _match_gamma,
            is_positive=True,
        ),
        PriorFamily("beta", ("a", "b"), "a and b must be above 0", _are_positive, _create_beta, _match_beta),
        PriorFamily(
            "fixed",
            ("value",),
            "",
            lambda _: True,
            lambda value: _create_uniform(value, value),
            lambda lower, upper: ((lower + upper) / 2,),
        ),
        PriorFamily(
            "between",
            ("lower", "upper"),
            "lower must not exceed upper",
            lambda lower, upper: lower <= upper,
            _create_between,
            lambda lower, upper: (lower, upper),
        ),
    )
}
