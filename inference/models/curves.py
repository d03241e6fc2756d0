"""The registry of curves. A new curve is one record in `CURVES`."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from inference.core.arrays import FloatArray, IntArray
from inference.core.errors import InputError
from inference.models import initial_values, periods
from inference.models.formula import compile_formula
from inference.models.initial_values import InitializationData, InitialValues, create_grid
from inference.models.likelihoods import NOISE_PARAMETER_NAMES
from inference.models.parameters import POSITIVE, REAL_LINE, ParameterSpec
from inference.models.priors import Prior, create_prior
from inference.models.scales import LARGE_OFFSET_SPANS, Extent, ParameterScale


@dataclass(frozen=True)
class Anchor:
    """A parameter that is defined at x = 0, but is sampled at the median x, where it is nearly uncorrelated."""

    name: str
    compute_shift: Callable[[FloatArray, float], FloatArray]  # from (theta, x) to its value at x minus its value at 0


@dataclass(frozen=True)
class Curve:
    """The mean of y as a function of x.

    Attributes:
        name: The value of `Analysis.curve`.
        label: The name in menus and reports.
        when: Help text that says when to choose it.
        formula: The expression in x and the parameters.
        parameters: The parameters in the order of their rows, with their default priors.
        guess: Returns initial values. Linear parameters need none.
        headline_names: The parameters of main interest; by default the first three.
        searched_names: The parameters whose default priors depend on x alone, and so bound the initial search.
        log_scale_parameters: Replaces `parameters` when log y is fitted.
        anchor: The parameter that is sampled at the median x.
        max_x_offset: If the data lie more spans than this from x = 0, x is measured from a round number near them.
        focus: From (x, y) to the indices that a subsample must include.
        option: The field of `Analysis` that `apply_option` receives.
        apply_option: Returns the complete curve for a value of the option.
        period_name, phase_name, amplitude_name: The parameters with those roles in a periodic curve.
        needs_x: Whether the formula contains x.
        log_x: Whether x must not be negative, and is plotted on a log axis.
        typed: Whether it is the user's own formula.
    """

    name: str
    label: str
    description: str
    formula: str
    parameters: tuple[ParameterSpec[ParameterScale], ...]
    create_initial_values: Callable[[InitializationData], InitialValues]
    headline_names: tuple[str, ...] = ()
    searched_names: tuple[str, ...] = ()
    log_scale_parameters: tuple[ParameterSpec[ParameterScale], ...] = ()
    anchor: Anchor | None = None
    max_x_offset: float = math.inf
    find_required_indices: Callable[[FloatArray, FloatArray], IntArray] | None = None
    option: str | None = None
    apply_option: Callable[[Curve, int], Curve] | None = None
    period_name: str | None = None
    phase_name: str | None = None
    amplitude_name: str | None = None
    needs_x: bool = True
    has_log_x: bool = False
    is_user_formula: bool = False

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.parameters)

    @property
    def is_periodic(self) -> bool:
        return self.period_name is not None

    @property
    def is_location(self) -> bool:
        """Whether its only parameter is the location of the values."""
        return not self.needs_x and not self.is_user_formula


def _declare_level(name: str, label: str) -> ParameterSpec[ParameterScale]:
    """Return a parameter in the units of y."""
    return ParameterSpec(name, label, lambda scale: create_prior("normal", scale.response_median, scale.prior_scale))


def _declare_plateau(name: str, label: str, above: str = "") -> ParameterSpec[ParameterScale]:
    """Return an asymptote, whose default prior is narrow if the response exceeds the noise, and wide if not.

    Under a wide prior, the nearly linear middle of a very large, shallow sigmoid would outweigh a clear response.
    """

    def create_default_prior(scale: ParameterScale) -> Prior:
        return create_prior(
            "normal",
            scale.response_median,
            max(4 * scale.response_half_range, 200 * scale.noise_sd * (scale.noise_sd / scale.response_half_range)),
        )

    return ParameterSpec(name, label, create_default_prior, lower_bound_name=above)


def _declare_vague(name: str, label: str, support: tuple[float, float] = REAL_LINE) -> ParameterSpec[ParameterScale]:
    def create_default_prior(scale: ParameterScale) -> Prior:
        width = max(10 * abs(scale.estimate), scale.prior_scale)
        return create_prior("normal", 0, width) if support == REAL_LINE else create_prior("halfnormal", width)

    return ParameterSpec(name, label, create_default_prior, support)


def _declare_factor(name: str, label: str) -> ParameterSpec[ParameterScale]:
    """Return a positive multiplier whose order of magnitude is unknown."""
    return ParameterSpec(name, label, lambda scale: create_prior("lognormal", math.log(scale.estimate), 15), POSITIVE)


def _declare_log_uniform(
    name: str, label: str, compute_bounds: Callable[[Extent], tuple[float, float]], is_x_position: bool = False
) -> ParameterSpec[ParameterScale]:
    return ParameterSpec(
        name,
        label,
        lambda scale: create_prior("loguniform", *compute_bounds(scale.extent)),
        POSITIVE,
        is_x_position=is_x_position,
    )


def _apply_degree(curve: Curve, degree: int) -> Curve:
    names = [f"c{power}" for power in range(degree + 1)]
    return replace(
        curve,
        formula=" + ".join(["c0", "c1*x", *(f"c{power}*x^{power}" for power in range(2, degree + 1))]),
        parameters=tuple(_declare_vague(name, f"Coefficient of x^{name[1:]}") for name in names),
        create_initial_values=lambda data: initial_values.initialize_polynomial(data, names),
    )


def _apply_harmonics(curve: Curve, harmonic_count: int) -> Curve:
    """Harmonics are functions of the fundamental's phase, so their coefficients do not depend on the epoch."""
    terms = [(function, order) for order in range(2, harmonic_count + 1) for function in ("sin", "cos")]
    harmonic_parameters: list[ParameterSpec[ParameterScale]] = [
        ParameterSpec(
            f"{function}{order}",
            f"Harmonic {order}, {function} part",
            lambda scale: create_prior("normal", 0, scale.response_half_range / 5),
        )
        for function, order in terms
    ]
    # If the fundamental could vanish, twice or three times the period would fit a pure sine equally well.
    amplitude = replace(
        curve.parameters[0], create_default_prior=lambda scale: create_prior("gamma", 3, scale.response_half_range / 3)
    )
    return replace(
        curve,
        formula=curve.formula
        + "".join(f" + {function}{order}*{function}({order}*(2*pi/period*x + phase))" for function, order in terms),
        parameters=(amplitude, *curve.parameters[1:], *harmonic_parameters)
        if harmonic_parameters
        else curve.parameters,
        create_initial_values=lambda data: periods.initialize_sinusoid(
            data.x, data.y, data.priors["period"], harmonic_count
        ),
    )


_RATE = _declare_log_uniform("rate", "Rate", lambda extent: (0.01 / extent.span, 10 / extent.spacing_q10))

CURVES = {
    curve.name: curve
    for curve in (
        Curve(
            "constant",
            "Constant",
            "Repeated measurements of one quantity.",
            "mu",
            (_declare_level("mu", "Centre"),),
            initial_values.initialize_constant,
            log_scale_parameters=(_declare_factor("mu", "Geometric centre"),),
            needs_x=False,
        ),
        Curve(
            "line",
            "Line",
            "y changes at a steady rate with x.",
            "intercept + slope*x",
            (_declare_level("intercept", "Intercept"), _declare_vague("slope", "Slope")),
            lambda data: initial_values.initialize_polynomial(data, ["intercept", "slope"]),
            headline_names=("slope", "intercept"),
            anchor=Anchor("intercept", lambda theta, x: theta[1] * x),
        ),
        Curve(
            "sinusoid",
            "Sinusoid",
            "y repeats: a light curve, a daily rhythm. The period is found for you.",
            "amplitude*sin(2*pi/period*x + phase) + offset",
            (
                ParameterSpec(
                    "amplitude",
                    "Amplitude",
                    lambda scale: create_prior("halfnormal", 3 * scale.response_half_range),
                    POSITIVE,
                ),
                ParameterSpec(
                    "period", "Period", lambda scale: periods.create_default_period_prior(scale.extent), POSITIVE
                ),
                ParameterSpec(
                    "phase",
                    "Phase (radians)",
                    lambda _: create_prior("uniform", 0, math.tau),
                    is_circular=True,
                    has_true_zero=False,
                ),
                _declare_level("offset", "Offset"),
            ),
            lambda _: {},
            headline_names=("period", "amplitude"),
            searched_names=("period",),
            anchor=Anchor("phase", lambda theta, x: math.tau * x / theta[1]),
            option="harmonics",
            apply_option=_apply_harmonics,
            period_name="period",
            phase_name="phase",
            amplitude_name="amplitude",
        ),
        Curve(
            "polynomial",
            "Polynomial",
            "A smooth bend with no theory behind it, such as a calibration.",
            "",
            (),
            lambda _: {},
            max_x_offset=LARGE_OFFSET_SPANS,
            option="degree",
            apply_option=_apply_degree,
        ),
        Curve(
            "exponential-decay",
            "Exponential decay",
            "y settles towards a plateau: clearance, bleaching, cooling.",
            "amplitude*exp(-rate*x) + plateau",
            (_declare_vague("amplitude", "Amplitude"), _RATE, _declare_level("plateau", "Plateau")),
            lambda data: create_grid(rate=data.get_prior_quantiles("rate", 10)),
            headline_names=("rate", "amplitude"),
            searched_names=("rate",),
            max_x_offset=1,  # with a larger offset, the prior of the amplitude at x = 0 would determine the rate
        ),
        Curve(
            "exponential-growth",
            "Exponential growth",
            "y multiplies at a steady rate: a culture in log phase.",
            "amplitude*exp(rate*x)",
            (_declare_factor("amplitude", "Value at the start"), _RATE),
            lambda data: create_grid(rate=data.get_prior_quantiles("rate", 10)),
            headline_names=("rate", "amplitude"),
            searched_names=("rate",),
            max_x_offset=LARGE_OFFSET_SPANS,
        ),
        Curve(
            "power-law",
            "Power law",
            "A straight line on log-log axes: allometry, spectra.",
            "amplitude*x^exponent",
            (
                _declare_factor("amplitude", "Value at x = 1"),
                ParameterSpec("exponent", "Exponent", lambda _: create_prior("normal", 0, 10), has_true_zero=False),
            ),
            lambda _: create_grid(exponent=[-3, -1, -0.3, 0.3, 1, 2, 4]),
            has_log_x=True,
        ),
        Curve(
            "michaelis-menten",
            "Michaelis-Menten",
            "A rate or a binding that saturates with concentration.",
            "vmax*x/(km + x)",
            (
                _declare_vague("vmax", "Maximum rate", POSITIVE),
                _declare_log_uniform(
                    "km",
                    "Half-saturation (Km)",
                    lambda extent: (extent.positive_range[0] / 100, extent.positive_range[1] * 100),
                    is_x_position=True,
                ),
            ),
            lambda data: create_grid(km=data.get_prior_quantiles("km", 8)),
            searched_names=("km",),
        ),
        Curve(
            "dose-response",
            "Dose-response",
            "A response that moves between two plateaus with dose. A rising curve has a negative Hill slope.",
            "bottom + (top - bottom)/(1 + (x/ec50)^hill)",
            (
                _declare_plateau("bottom", "Bottom plateau"),
                _declare_plateau("top", "Top plateau", above="bottom"),
                _declare_log_uniform(
                    "ec50",
                    "EC50",
                    lambda extent: (extent.positive_range[0] / 10, extent.positive_range[1] * 1000),
                    is_x_position=True,
                ),
                ParameterSpec("hill", "Hill slope", lambda _: create_prior("normal", 0, 5)),
            ),
            lambda data: create_grid(ec50=data.get_prior_quantiles("ec50", 10), hill=[-3, -1, 1, 3]),
            headline_names=("ec50", "hill"),
            searched_names=("ec50", "hill"),
            has_log_x=True,
        ),
        Curve(
            "logistic-growth",
            "Logistic growth",
            "Growth that levels off: a culture from lag to stationary phase.",
            "capacity/(1 + exp(-rate*(x - midpoint)))",
            (
                _declare_vague("capacity", "Carrying capacity", POSITIVE),
                _RATE,
                ParameterSpec(
                    "midpoint",
                    "Midpoint",
                    lambda scale: create_prior("normal", scale.extent.median, 2 * scale.extent.span),
                    is_x_position=True,
                    has_true_zero=False,
                ),
            ),
            lambda data: create_grid(rate=np.array([2, 8, 32]) / np.ptp(data.x), midpoint=data.get_x_quantiles(6)),
            headline_names=("rate", "capacity"),
            searched_names=("rate", "midpoint"),
        ),
        Curve(
            "gaussian-peak",
            "Gaussian peak",
            "One peak or dip on a flat baseline: a spectral line, a chromatogram.",
            "amplitude*exp(-0.5*((x - centre)/width)^2) + offset",
            (
                _declare_vague("amplitude", "Height"),
                ParameterSpec(
                    "centre",
                    "Centre",
                    lambda scale: create_prior("uniform", scale.extent.minimum, scale.extent.maximum),
                    has_true_zero=False,
                ),
                _declare_log_uniform(
                    "width", "Width (SD)", lambda extent: (min(extent.spacing_q10, extent.span / 4), extent.span)
                ),
                _declare_level("offset", "Baseline"),
            ),
            initial_values.initialize_peak,
            find_required_indices=initial_values.find_strongest_peak,
            headline_names=("centre", "width"),
            searched_names=("centre", "width"),
        ),
    )
}


def build_named_curve(name: str, options: Mapping[str, int], is_log_scale: bool) -> Curve:
    """Return the complete curve `name`, or raise `InputError`.

    Args:
        name: A key of `CURVES`.
        options: Holds the value of the curve's option, if it has one.
        is_log_scale: Whether log y is fitted.
    """
    if name not in CURVES:
        raise InputError(f"There is no curve {name!r}. Type a formula, or choose from: {', '.join(CURVES)}.")
    curve = CURVES[name]
    if is_log_scale and curve.log_scale_parameters:
        curve = replace(curve, parameters=curve.log_scale_parameters)
    return curve.apply_option(curve, options[curve.option]) if curve.apply_option and curve.option else curve


def build_formula_curve(text: str) -> Curve:
    """Return the curve of the user's formula `text`, with vague default priors, or raise `InputError`."""
    formula = compile_formula(text)
    if not formula.parameter_names:
        raise InputError(f"The formula {text!r} has no parameter to fit. Name at least one, as in a*x + b.")
    for name in set(formula.parameter_names) & NOISE_PARAMETER_NAMES:
        raise InputError(f"In the formula, {name} is a name that the likelihoods use. Call it something else.")
    nonlinear_names = [
        name for name, is_linear in zip(formula.parameter_names, formula.is_linear, strict=True) if not is_linear
    ]
    return Curve(
        "formula",
        "Formula",
        "",
        text,
        tuple(_declare_vague(name, name) for name in formula.parameter_names),
        lambda data: initial_values.draw_initial_values(data, nonlinear_names),
        needs_x=len(formula.value_program.body) > 0,
        is_user_formula=True,
    )
