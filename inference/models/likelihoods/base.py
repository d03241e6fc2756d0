"""The record that describes a likelihood, the inputs of its functions, and the parameter that all of them share."""

import math
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field

import numpy as np

from inference.core.arrays import BoolArray, FloatArray, IntArray
from inference.kernels.operations import Density
from inference.models.parameters import POSITIVE, ParameterSpec
from inference.models.priors import Prior, create_prior
from inference.models.scales import ResidualScale

THRESHOLD_SIZES = (3, 5, 10, 30, 100, 1000)  # the observation counts at which default thresholds are calibrated


@dataclass(frozen=True)
class InitialResiduals:
    """The residuals of the initial curve estimates, from which a likelihood derives its starting values."""

    absolute_residuals: FloatArray  # (point, estimate)
    inlier_sds: FloatArray  # (estimate,), including the measurement errors
    is_robust: BoolArray  # (estimate,): whether the estimate minimised a heavy-tailed loss
    residual_scale: ResidualScale
    user_prior_names: Container[str]

    @property
    def estimate_indices(self) -> IntArray:
        return np.arange(len(self.inlier_sds))

    @property
    def sigma(self) -> FloatArray:
        """The part of `inlier_sds` that the errors leave unexplained; at least a tenth of the variance."""
        return np.sqrt(np.maximum(self.inlier_sds**2 - self.residual_scale.median_error**2, self.inlier_sds**2 / 10))


@dataclass(frozen=True)
class NoiseStarts:
    """Starting values of a likelihood's parameters. All arrays have the shape (start,)."""

    estimate_indices: IntArray  # the initial curve estimate of each start
    values: Mapping[str, FloatArray]
    sds: Mapping[str, float] = field(default_factory=dict)  # for parameters whose SD is not proportional to the value


@dataclass(frozen=True)
class SimulationInput:
    """The arguments of a likelihood's simulator, on the fitted scale."""

    noise: Mapping[str, FloatArray]  # (draw,) for each of `Likelihood.row_names`
    mean: FloatArray  # (point, draw)
    error: FloatArray  # (point, 1)
    component_variates: (
        FloatArray  # (point, draw), uniform on [0, 1]; a point is an outlier if its variate is below f_bad
    )
    variate_shape: tuple[int, ...]  # of the standardised residuals to draw; it broadcasts against `mean`
    rng: np.random.Generator


@dataclass(frozen=True, kw_only=True)
class Likelihood:
    """A distribution of observations about the curve.

    Attributes:
        name: The value of `Analysis.likelihood`.
        label: The name in menus and reports.
        when: Help text that says when to choose it.
        methods_text: Completes "Scatter about it followed ..." in the methods paragraph.
        density: Its kernel, which reads the rows `row_names` in that order.
        parameters: The parameters that take priors, with their defaults.
        constants: Kernel rows that this likelihood fixes. The methods paragraph reports them.
        implied_constants: Fixed kernel rows that the label implies, and that are therefore not reported.
        has_bad: Whether it has an outlier component, and so gives outlier probabilities itself.
        robust: Whether it down-weights outliers.
        thresholds: The default flag thresholds at `THRESHOLD_SIZES`, from `benchmarks/flags.py`.
        rules: The values of `Analysis.rule` that apply.
        create_starts: Returns the starting values of `parameters`.
        simulate_data: Returns observations (point, draw), with no gross errors.
        compute_gross_inverse_scale: From the residual scale and the names of the user's priors to 1 / the scale of a
            Cauchy component for gross errors; 0 omits that component.
    """

    name: str
    label: str
    description: str
    methods_text: str
    density: Density
    parameters: tuple[ParameterSpec[ResidualScale], ...]
    constants: Mapping[str, float] = field(default_factory=dict)
    implied_constants: Mapping[str, float] = field(default_factory=dict)
    has_outlier_component: bool
    is_robust: bool
    thresholds: tuple[float, ...] = ()
    rules: tuple[str, ...] = ("probability",)
    create_starts: Callable[[InitialResiduals], NoiseStarts]
    simulate_data: Callable[[SimulationInput], FloatArray]
    compute_gross_inverse_scale: Callable[[ResidualScale, Container[str]], float] = lambda *_: 0.0

    @property
    def fixed_rows(self) -> dict[str, float]:
        return {**self.constants, **self.implied_constants}

    @property
    def row_names(self) -> tuple[str, ...]:
        """The noise rows of theta."""
        return (*(parameter.name for parameter in self.parameters), *self.fixed_rows)

    def get_default_threshold(self, observation_count: int) -> float:
        """Interpolate `thresholds` linearly in log(observation_count)."""
        return round(float(np.interp(math.log(observation_count), np.log(THRESHOLD_SIZES), self.thresholds)), 4)


def declare_sigma(label: str) -> ParameterSpec[ResidualScale]:
    """Return the scale parameter of the inliers."""
    return ParameterSpec("sigma", label, _create_sigma_prior, POSITIVE)


def _create_sigma_prior(residual_scale: ResidualScale) -> Prior:
    if residual_scale.median_error:  # sigma is then additional scatter, which may be zero
        return create_prior("cauchy", 0, max(residual_scale.sd_q80, residual_scale.median_error))
    return create_prior(
        "loguniform", max(residual_scale.sd_q50 / 100, residual_scale.min_sd), 100 * residual_scale.sd_q80
    )
