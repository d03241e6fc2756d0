"""The layout of a model's parameters: their names, rows, transforms and priors.

Parameters have three representations:

- `positions` (dimension, count): the sampler's unconstrained coordinates, one for each free parameter.
- `theta` (row, count): what the kernels read. The curve's parameters come first, with an anchored one taken at
  `x_origin`, then the noise rows of the likelihood. Fixed parameters have rows too.
- `values`: the free parameters by name, as the user states priors on them and reads them.
"""

import math
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inference.core.arrays import FloatArray
from inference.core.errors import InputError
from inference.models.curves import Anchor
from inference.models.likelihoods import Likelihood
from inference.models.parameters import Parameter
from inference.models.scales import ParameterScale
from inference.models.specification import PreparedSeries
from inference.models.transforms import ParameterTransform

# A value that is measured from a bound farther away than this, in prior scales, would lose significant digits. The
# transform then ignores the bound, and the prior enforces it.
_MAX_BOUND_DISTANCE = 1e4


@dataclass(frozen=True)
class ParameterLayout:
    """See the module's docstring for the representations.

    Attributes:
        parameters: The parameters that take priors, by name.
        transforms: One for each row of theta, in order.
        curve_row_count: The number of leading rows that belong to the curve.
        anchor: The parameter that theta holds at `x_origin` and not at x = 0, if there is one.
        x_origin: The kernels receive x minus this.
        median_error: The median measurement error, on the fitted scale.
    """

    parameters: dict[str, Parameter]
    transforms: dict[str, ParameterTransform]
    curve_row_count: int
    anchor: Anchor | None
    x_origin: float
    median_error: float

    @cached_property
    def rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.transforms)}

    @cached_property
    def free_names(self) -> list[str]:
        """The parameters that are sampled, in the order of their coordinates."""
        return [name for name, parameter in self.parameters.items() if not parameter.prior.is_fixed]

    @cached_property
    def free_curve_names(self) -> list[str]:
        return [name for name in self.free_names if self.rows[name] < self.curve_row_count]

    @cached_property
    def circular_centers(self) -> dict[str, float]:
        """The midpoint of the prior of each parameter whose coordinate has the period 2π."""
        if self.anchor is None or not self.parameters[self.anchor.name].is_circular:
            return {}
        return {self.anchor.name: self.parameters[self.anchor.name].prior_midpoint}

    @cached_property
    def circular_indices(self) -> tuple[int, ...]:
        return tuple(self.free_names.index(name) for name in self.circular_centers)

    @property
    def scale_index(self) -> int | None:
        """The coordinate of sigma, if it is free."""
        return self.free_names.index("sigma") if "sigma" in self.free_names else None

    def get_values(self, theta: FloatArray) -> dict[str, FloatArray]:
        """Return the free parameters (count,) of `theta` by name."""
        return self._select_values(theta, self.free_names)

    def get_curve_values(self, theta: FloatArray) -> dict[str, FloatArray]:
        """Return the curve's free parameters (count,) by name. `theta` needs only the curve's rows."""
        return self._select_values(theta, self.free_curve_names)

    def get_noise_rows(self, theta: FloatArray) -> dict[str, FloatArray]:
        """Return the likelihood's rows (count,) of `theta` by name, including the fixed ones."""
        return {name: theta[row] for name, row in self.rows.items() if row >= self.curve_row_count}

    def compute_inlier_sd(self, theta: FloatArray) -> FloatArray:
        """Return sqrt(sigma² + median_error²), shape (count,)."""
        sigma = theta[self.rows["sigma"]]
        return np.sqrt(sigma**2 + self.median_error**2) if self.median_error else sigma

    def multiply_ratios(self, theta: FloatArray) -> None:
        """Convert the rows that hold a ratio to the inlier SD into absolute values, in place."""
        for row in self._ratio_rows:
            theta[row] *= self.compute_inlier_sd(theta)

    def shift_to_zero(self, theta: FloatArray) -> FloatArray:
        """Return `theta` with the anchored parameter taken at x = 0. Without an anchor, the result is not a copy."""
        if self.anchor is None:
            return theta
        shifted_theta = theta.copy()
        values = shifted_theta[self.rows[self.anchor.name]]
        values -= self.anchor.compute_shift(theta, self.x_origin)
        if self.anchor.name in self.circular_centers:
            values -= math.tau * np.rint((values - self.circular_centers[self.anchor.name]) / math.tau)
        return shifted_theta

    @cached_property
    def _ratio_rows(self) -> list[int]:
        return [self.rows[name] for name, parameter in self.parameters.items() if parameter.ratio_base_name]

    def _select_values(self, theta: FloatArray, names: Iterable[str]) -> dict[str, FloatArray]:
        shifted_theta = self.shift_to_zero(theta)
        return {name: shifted_theta[self.rows[name]] for name in names}


def build_layout(
    prepared_series: PreparedSeries,
    likelihood: Likelihood,
    parameters: dict[str, Parameter],
    parameter_scales: Mapping[str, ParameterScale],
    projected_names: Container[str],
    median_error: float,
) -> ParameterLayout:
    """Assign a row and a transform to each parameter.

    Args:
        prepared_series: The data, with the curve and its anchor.
        likelihood: Supplies the fixed noise rows.
        parameters: The curve's parameters, then the likelihood's.
        parameter_scales: The scale of each curve parameter.
        projected_names: The parameters whose coordinates `LinearProjection` defines.
        median_error: The median measurement error, on the fitted scale.

    Raises:
        InputError: If every parameter is fixed.
    """
    if all(parameter.prior.is_fixed for parameter in parameters.values()):
        raise InputError("Every parameter is fixed, which leaves nothing to fit. Give at least one a range.")
    curve = prepared_series.spec.curve
    anchor = None if prepared_series.anchored_row is None else curve.anchor
    transforms = {}
    for name, parameter in parameters.items():
        if parameter.prior.is_fixed:
            transforms[name] = ParameterTransform(*parameter.prior.bounds)
        elif name in projected_names or (anchor and name == anchor.name):
            transforms[name] = ParameterTransform()
        else:
            has_bound_row = parameter.lower_bound_name and parameter.lower_bound_name not in projected_names
            lower_bound_row = list(parameters).index(parameter.lower_bound_name) if has_bound_row else -1
            transforms[name] = _create_transform(parameter, parameter_scales.get(name), lower_bound_row)
    transforms |= {name: ParameterTransform(value, value) for name, value in likelihood.fixed_rows.items()}
    return ParameterLayout(
        parameters, transforms, len(curve.parameter_names), anchor, prepared_series.x_origin, median_error
    )


def _create_transform(parameter: Parameter, scale: ParameterScale | None, lower_bound_row: int) -> ParameterTransform:
    lower, upper = parameter.prior.bounds
    if scale and lower < 0:
        lower = lower if scale.estimate - lower < _MAX_BOUND_DISTANCE * scale.prior_scale else -math.inf
        upper = upper if upper - scale.estimate < _MAX_BOUND_DISTANCE * scale.prior_scale else math.inf
    is_logarithmic = lower > 0 and parameter.prior.distribution.terms.log_coefficient < 0 and upper < math.inf
    return ParameterTransform(lower, upper, is_logarithmic, lower_bound_row)
