"""The validated description of a model, and a series that is validated and transformed for it."""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from inference.core.errors import InputError
from inference.dataset.series import Series
from inference.models.curves import CURVES, Curve, build_formula_curve, build_named_curve
from inference.models.formula import Formula, compile_formula
from inference.models.likelihoods import Likelihood, get_likelihood
from inference.models.parameters import POSITIVE, parse_user_priors, resolve_prior
from inference.models.priors import Prior
from inference.models.scales import LARGE_OFFSET_SPANS, Extent, ParameterScale
from inference.options.analysis import Analysis

_MAX_ABSOLUTE_VALUE = 1e100  # squares of ratios must stay finite
_MIN_FULL_TURN = 0.95 * math.tau  # a prior on an angle that is wider counts as the whole circle, as in uniform(0,6.28)


def get_curve(analysis: Analysis) -> Curve:
    """Return the curve that `analysis` selects, or raise `InputError`."""
    if analysis.formula is None:
        options = {curve.option: getattr(analysis, curve.option) for curve in CURVES.values() if curve.option}
        return build_named_curve(analysis.curve_name, options, analysis.log)
    if analysis.curve is not None:
        raise InputError("Both a curve and a formula are given. Give only one of them.")
    return build_formula_curve(analysis.formula)


@dataclass(frozen=True)
class ModelSpec:
    """The part of an `Analysis` that describes the model, validated once for all groups."""

    curve: Curve
    likelihood: Likelihood
    user_priors: dict[str, Prior]  # the user's priors, by parameter name
    is_log_scale: bool  # whether the likelihood applies to log y

    @classmethod
    def from_analysis(cls, analysis: Analysis) -> ModelSpec:
        """Raises `InputError` if the curve, likelihood, rule and priors of `analysis` are not compatible."""
        curve, likelihood = get_curve(analysis), get_likelihood(analysis.likelihood_name)
        analysis.check_curve_options()
        user_priors = parse_user_priors(analysis.priors, [*curve.parameters, *likelihood.parameters])
        if curve.needs_x and analysis.x is None:
            raise InputError(f"The {curve.label.lower()} needs an x column. Choose one, or use the constant curve.")
        if analysis.rule not in likelihood.rules:
            raise InputError(
                f"The {analysis.rule} rule does not apply to {likelihood.name}. Use good-bad, or leave it out."
            )
        for name in (parameter.name for parameter in likelihood.parameters if parameter.support == POSITIVE):
            if name in user_priors and user_priors[name].bounds[1] == 0 and (name != "sigma" or analysis.error is None):
                raise InputError(
                    f"{name} cannot be 0. Give it a positive prior; only sigma may be 0, with an error column."
                )
        return cls(curve, likelihood, user_priors, analysis.log)

    def replace_likelihood(self, likelihood_name: str) -> ModelSpec:
        """Return a copy with another likelihood, and without the priors of parameters that it does not have."""
        likelihood = get_likelihood(likelihood_name)
        names = {*self.curve.parameter_names, *(parameter.name for parameter in likelihood.parameters)}
        user_priors = {name: prior for name, prior in self.user_priors.items() if name in names}
        return ModelSpec(self.curve, likelihood, user_priors, self.is_log_scale)

    @property
    def formula(self) -> Formula:
        """The compiled curve on the fitted scale."""
        return compile_formula(self.curve.formula, self.curve.parameter_names, self.is_log_scale)

    @property
    def linear_scale_formula(self) -> Formula:
        """The compiled curve in the user's units."""
        return compile_formula(self.curve.formula, self.curve.parameter_names, False)


@dataclass(frozen=True)
class PreparedSeries:
    """A series with its origin of x and its fitted scale. Raises `InputError` if the model cannot be fitted to it."""

    spec: ModelSpec
    series: Series

    def __post_init__(self) -> None:
        series, curve = self.series, self.spec.curve
        if not (series.censoring == 0).any():
            raise InputError("There is no measured value to fit, only limits or no rows at all. Add at least one.")
        if max(np.abs(values).max() for values in (series.x, series.y, series.y_error)) > _MAX_ABSOLUTE_VALUE:
            raise InputError(f"A value is larger than {_MAX_ABSOLUTE_VALUE:g}. Change the unit, or exclude that row.")
        if len(series) > 2 and series.y.min() == series.y.max() and not series.y_error.any():
            raise InputError(
                f"All {len(series)} values are identical ({series.y[0]:g}), so there is no scatter to estimate. "
                "Check the column, record more digits, or give a column of errors."
            )
        if curve.needs_x and series.x.min() == series.x.max():
            raise InputError(
                f"Every point has x = {series.x[0]:g}, and a curve needs two or more. Use the constant curve."
            )
        if curve.has_log_x and series.x.min() < 0:
            raise InputError(
                f"Row {series.row_numbers[series.x.argmin()]} has a negative x, "
                f"where the {curve.label.lower()} is undefined. "
                "If x holds logarithms, give the values themselves."
            )

    @cached_property
    def extent(self) -> Extent:
        return Extent(self.series.x)

    @cached_property
    def data_independent_priors(self) -> dict[str, Prior]:
        """The curve's priors that need no initial estimate: the user's, and the defaults that depend on x alone."""
        curve, user_priors = self.spec.curve, self.spec.user_priors
        x_only_scale = ParameterScale(math.nan, math.nan, math.nan, math.nan, math.nan, self.extent)
        return {
            parameter.name: resolve_prior(parameter, x_only_scale, user_priors).prior
            for parameter in curve.parameters
            if parameter.name in user_priors or parameter.name in curve.searched_names or parameter.is_circular
        }

    @property
    def has_large_x_offset(self) -> bool:
        """Whether the data lie many spans from x = 0, as Julian dates do."""
        return self.extent.relative_offset > LARGE_OFFSET_SPANS

    @cached_property
    def anchored_row(self) -> int | None:
        """The row of the parameter that is sampled at the median x. A bounded prior keeps it at x = 0."""
        curve = self.spec.curve
        if curve.anchor is None:
            return None
        row, prior = curve.parameter_names.index(curve.anchor.name), self.data_independent_priors.get(curve.anchor.name)
        if prior is None:
            return row
        prior_width = prior.bounds[1] - prior.bounds[0]
        if curve.parameters[row].is_circular:
            return row if prior_width > 0 and (prior_width > _MIN_FULL_TURN or self.has_large_x_offset) else None
        return row if prior.bounds == (-math.inf, math.inf) else None

    @cached_property
    def x_origin(self) -> float:
        """The value that is subtracted from x before the kernels receive it."""
        if self.anchored_row is not None:
            return self.extent.median
        if self.spec.curve.needs_x and self.extent.relative_offset > self.spec.curve.max_x_offset:
            rounding_unit = 10.0 ** math.floor(math.log10(self.extent.span))
            return float(f"{math.floor(self.extent.minimum / rounding_unit) * rounding_unit:.15g}")
        return 0.0

    @cached_property
    def scaled_series(self) -> Series:
        """The series with x measured from the origin and, on the log scale, with log y and relative errors."""
        series = replace(self.series, x=self.series.x - self.x_origin) if self.x_origin else self.series
        return (
            replace(series, y=np.log(series.y), y_error=series.y_error / series.y) if self.spec.is_log_scale else series
        )

    @property
    def formula_text(self) -> str:
        """The formula to which the reported parameters apply."""
        text = self.spec.curve.formula
        if self.x_origin and self.anchored_row is None:
            return re.sub(r"\bx\b", f"(x {'-' if self.x_origin > 0 else '+'} {abs(self.x_origin):.15g})", text)
        return text
