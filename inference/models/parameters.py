"""Parameters: their declaration by a curve or a likelihood, and their priors in one fit."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from inference.core.errors import InputError
from inference.models.priors import Prior, parse_prior

REAL_LINE = (-math.inf, math.inf)
POSITIVE = (0.0, math.inf)
_MIN_TRUNCATED_MASS = 1e-9  # a prior that keeps less of its mass after truncation is refused as a mistake


@dataclass(frozen=True)
class ParameterSpec[DataScale]:
    """The declaration of a parameter.

    Attributes:
        default: Creates the default prior from the scales of the data.
        above: The name of an earlier parameter that this one must exceed.
        has_ratio_default: Whether the default prior applies to the ratio of this parameter to that one.
        circular: Whether it is an angle in radians.
        is_x_position: Whether it is a position on the x axis, which data can locate only within their range.
        has_zero: Whether its zero is not arbitrary, so that the ratio of two values is meaningful.
    """

    name: str
    label: str
    create_default_prior: Callable[[DataScale], Prior]
    support: tuple[float, float] = REAL_LINE
    lower_bound_name: str = ""
    has_ratio_default: bool = False
    is_circular: bool = False
    is_x_position: bool = False
    has_true_zero: bool = True


@dataclass(frozen=True)
class Parameter:
    """A parameter with its prior. The attributes without a comment are those of `ParameterSpec`."""

    name: str
    label: str
    prior: Prior
    is_default: bool  # whether `prior` is the default
    lower: float  # the bounds of the support
    upper: float
    lower_bound_name: str = ""
    ratio_base_name: str = ""  # if set, `prior` applies to the ratio to the inlier SD that this named parameter gives
    is_circular: bool = False
    is_x_position: bool = False

    @property
    def ratio_unit_text(self) -> str:
        """The unit of a ratio prior, in words."""
        return "the scatter of good points" if self.ratio_base_name else ""

    @property
    def prior_text(self) -> str:
        return f"{self.prior} times {self.ratio_unit_text}" if self.ratio_base_name else str(self.prior)

    @property
    def prior_midpoint(self) -> float:
        """The midpoint of the prior's bounds. An angle is reported within π of it."""
        return sum(self.prior.bounds) / 2


def parse_user_priors(prior_texts: Mapping[str, str], specs: list[ParameterSpec[Any]]) -> dict[str, Prior]:
    """Parse `prior_texts`, and truncate each prior to its parameter's support or, for an angle, to one turn.

    Raises:
        InputError: If a name is not in `specs`, a text is invalid, or a prior has no mass in the support.
    """
    specs_by_name = {spec.name: spec for spec in specs}
    priors = {}
    for name, text in prior_texts.items():
        if name not in specs_by_name:
            raise InputError(f"This model has no parameter {name!r}. Give priors only for: {', '.join(specs_by_name)}.")
        lower, upper = specs_by_name[name].support
        try:
            priors[name] = parse_prior(text).restrict_support(lower, upper)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        if specs_by_name[name].is_circular:
            median = float(priors[name].compute_quantile(0.5))
            priors[name] = priors[name].restrict_support(median - math.pi, median + math.pi)
        if priors[name].truncation_masses[1] < _MIN_TRUNCATED_MASS:
            support_text = f"above {lower:g}" if math.isinf(upper) else f"from {lower:g} to {upper:g}"
            raise InputError(f"The prior {text} leaves {name} no possible value. Move it to values {support_text}.")
    return priors


def resolve_prior[DataScale](
    spec: ParameterSpec[DataScale], data_scale: DataScale, user_priors: Mapping[str, Prior]
) -> Parameter:
    """Return the parameter with the user's prior if there is one, else with its default for `data_scale`."""
    is_default = spec.name not in user_priors
    prior = (
        spec.create_default_prior(data_scale).restrict_support(*spec.support) if is_default else user_priors[spec.name]
    )
    # A ratio prior with a lower bound of 1 already implies the order.
    above, base = ("", spec.lower_bound_name) if is_default and spec.has_ratio_default else (spec.lower_bound_name, "")
    return Parameter(
        spec.name, spec.label, prior, is_default, *spec.support, above, base, spec.is_circular, spec.is_x_position
    )


def apply_order_constraints(parameters: dict[str, Parameter]) -> dict[str, Parameter]:
    """Truncate each prior at the upper bound of the parameter that must exceed it.

    Raises:
        InputError: If two priors exclude the order of their parameters.
    """
    result = dict(parameters)
    for greater in parameters.values():
        if greater.lower_bound_name:
            lesser, upper_bound = parameters[greater.lower_bound_name], greater.prior.bounds[1]
            result[lesser.name] = replace(lesser, prior=lesser.prior.restrict_support(-math.inf, upper_bound))
            if (
                lesser.prior.bounds[0] >= upper_bound
                or result[lesser.name].prior.truncation_masses[1] < _MIN_TRUNCATED_MASS
            ):
                raise InputError(
                    f"{greater.name} must exceed {lesser.name}, which their priors, {greater.prior} and "
                    f"{lesser.prior}, rule out. Raise the prior of {greater.name} or lower that of {lesser.name}."
                )
    return result
