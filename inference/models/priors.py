"""Truncated prior distributions, and their text form such as `uniform(0,600)`."""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from inference.core.arrays import FloatArray
from inference.core.errors import InputError
from inference.models.families import FAMILIES, Distribution, PriorFamily

__all__ = ["FAMILIES", "Prior", "create_prior", "parse_prior"]

_MIN_MAGNITUDE, _MAX_MAGNITUDE = 1e-100, 1e100  # of a non-zero argument, so that its square stays finite and non-zero


@dataclass(frozen=True)
class Prior:
    """A distribution from `FAMILIES`, truncated to `support` and renormalised.

    p(v) = f(v) / (F(upper) - F(lower)) for lower <= v <= upper, where (lower, upper) is `bounds`.
    """

    family: str
    argument_values: tuple[float, ...]
    support: tuple[float, float] = (-math.inf, math.inf)

    def __str__(self) -> str:
        return f"{self.family}({','.join(map(self._format_argument, self.argument_values))})"

    def _format_argument(self, value: float) -> str:
        """Format a fixed value, or one of up to 11 digits, exactly. Round others to 3 digits of the prior's width."""
        if float(text := f"{value:.11g}") == value or self.is_fixed:
            return text if float(text) == value else repr(value)
        q25, median, q75 = self.distribution.quantile(np.array([0.25, 0.5, 0.75]))
        digit_count = 3 + int(math.log10(max(abs(median) / (q75 - q25), 1))) if q75 > q25 else 15
        rounded = float(f"{value:.{digit_count}g}")
        return f"{rounded:.{15 if abs(rounded) < 1e6 else digit_count}g}"

    def restrict_support(self, lower: float, upper: float) -> Prior:
        """Return a copy whose support is intersected with [lower, upper]."""
        return replace(self, support=(max(lower, self.support[0]), min(upper, self.support[1])))

    @cached_property
    def distribution(self) -> Distribution:
        """The untruncated distribution. On a non-negative support, `between` is beta, lognormal or half-normal."""
        family, values = FAMILIES[self.family], self.argument_values
        if self.family == "between" and self.support[0] >= 0 and 0 <= values[0] < values[1]:
            family = FAMILIES["beta" if self.support[1] == 1 else "lognormal" if values[0] > 0 else "halfnormal"]
            values = family.match_interval(*values)
        return family.create_distribution(*values)

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """The intersection of `support` with the support of the distribution."""
        return max(self.distribution.lower, self.support[0]), min(self.distribution.upper, self.support[1])

    @cached_property
    def truncation_masses(self) -> tuple[float, float]:
        """The mass of the untruncated distribution below the lower bound, and its mass between the bounds."""
        if self.is_fixed:
            return 0.0, float(self.bounds[0] == self.bounds[1])
        if self.bounds[0] >= self.bounds[1]:
            return 0.0, 0.0
        lower_mass = float(self.distribution.cdf(self.bounds[0]))
        return lower_mass, float(self.distribution.cdf(self.bounds[1])) - lower_mass

    @property
    def is_fixed(self) -> bool:
        """Whether the distribution is a point mass."""
        return self.distribution.lower == self.distribution.upper

    @property
    def kernel_terms(self) -> tuple[float, ...]:
        """The bounds and then the renormalised `LogDensityTerms`, as `kernels.priors.add_log_prior` reads them."""
        constant, *coefficients = self.distribution.terms
        return (*self.bounds, constant - math.log(self.truncation_masses[1]), *coefficients)

    def compute_log_density(self, values: ArrayLike) -> FloatArray:
        """Return log p at `values`, with the same shape; -inf outside the bounds."""
        from inference.kernels.priors import add_log_prior  # deferred, so that `steadfit --help` does not import numba

        theta = np.array(values, float).reshape(1, -1)
        total = np.zeros(theta.size)
        add_log_prior(theta, np.array([(0, *self.kernel_terms)], float), total)
        return total.reshape(np.shape(values))

    def compute_density(self, values: ArrayLike) -> FloatArray:
        """Return p at `values`, with the same shape."""
        return np.exp(self.compute_log_density(values))

    def compute_cdf(self, values: Any) -> Any:
        """Return the cumulative probability at `values`, a scalar or an array."""
        return (
            self.distribution.cdf(np.clip(values, *self.bounds)) - self.truncation_masses[0]
        ) / self.truncation_masses[1]

    def compute_quantile(self, probabilities: ArrayLike) -> Any:
        """Return the inverse of the cumulative distribution at `probabilities`, with the same shape."""
        return self.distribution.quantile(
            self.truncation_masses[0] + np.asarray(probabilities) * self.truncation_masses[1]
        )

    def convert_to_family(self, family: str) -> Prior:
        """Return a prior of `family` with about the same central 90% interval, and with rounded arguments."""
        lower, upper = map(float, self.compute_quantile([0.05, 0.95]))
        if lower == upper:
            margin = abs(lower) / 10 or 1
            lower, upper = max(lower - margin, self.support[0]), min(upper + margin, self.support[1])
        if FAMILIES[family].is_positive and lower <= 0:
            upper = max(upper, -lower)
            lower = upper / 1000
        unrounded = Prior(family, FAMILIES[family].match_interval(lower, upper), self.support)
        return Prior(
            family, tuple(float(unrounded._format_argument(v)) for v in unrounded.argument_values), self.support
        )


def create_prior(family: str, *values: float) -> Prior:
    """Create an untruncated prior from the name of a family and its arguments, without validating them."""
    return Prior(family, tuple(map(float, values)))


def parse_prior(text: str) -> Prior:
    """Parse text such as `normal(0, 5)`. Case, spaces, hyphens and underscores in the family name are ignored.

    Raises:
        InputError: If the family is unknown or its arguments are invalid.
    """
    match = re.fullmatch(r"\s*([A-Za-z_ -]+)\((.*)\)\s*", text.replace("\N{MINUS SIGN}", "-"))
    family = FAMILIES.get(re.sub("[_ -]", "", match[1]).lower()) if match else None
    if match is None or family is None:
        signatures = ", ".join(map(_format_signature, FAMILIES.values()))
        raise InputError(f"{text!r} is not a prior. Write one of: {signatures}.")
    usage = f"Write {_format_signature(family)}"
    try:
        values = tuple(map(float, match[2].split(",")))
    except ValueError:
        raise InputError(f"The prior {text!r} has an argument that is not a number. {usage} in numbers.") from None
    if len(values) != len(family.arguments):
        raise InputError(f"The prior {text!r} has {len(values)} numbers. {usage}, with a point for decimals.")
    if not all(value == 0 or _MIN_MAGNITUDE <= abs(value) <= _MAX_MAGNITUDE for value in values):
        raise InputError(f"The prior {text!r} needs finite numbers: 0, or of magnitude 1e-100 to 1e100. {usage}.")
    if not family.is_valid(*values):
        raise InputError(f"The prior {text!r} is not valid: {family.requirement}. {usage}.")
    return Prior(family.name, values)


def _format_signature(family: PriorFamily) -> str:
    return f"{family.name}({', '.join(family.arguments)})"
