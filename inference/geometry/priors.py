"""The plot of a prior with its posterior, and the scale and handles of the slider that edits the prior."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from inference.core.arrays import FloatArray
from inference.geometry.density import compute_unsorted_quantiles, estimate_density
from inference.geometry.drawing import Axis, Drawing, LineStyle, create_band, create_segments
from inference.geometry.palette import NEUTRAL_COLOUR, get_group_colour
from inference.geometry.scales import Scale, format_to_step
from inference.models.priors import FAMILIES, Prior
from inference.results.summary import compute_quantiles

PRIOR_STYLE = LineStyle(NEUTRAL_COLOUR, 0.35)
POSTERIOR_STYLE = LineStyle(get_group_colour(0), 0.75)
_HANDLE_PROBABILITIES = [0.05, 0.95]
_ASINH_WIDTH_RATIO = 25  # of the scale to the posterior's central 90%, above which the scale becomes asinh


@dataclass(frozen=True)
class _AsinhScale(Scale):
    """Magnifies the region near `centre`, so that one slider spans a vague prior and also resolves the posterior."""

    centre: float = 0
    width: float = 1

    def to_position(self, values: ArrayLike) -> FloatArray:
        with np.errstate(divide="ignore"):
            base_positions = np.log10(values) if self.log else np.asarray(values, float)
        return np.arcsinh((base_positions - self.centre) / self.width)

    def to_value(self, positions: ArrayLike) -> FloatArray:
        base_positions = self.centre + self.width * np.sinh(np.asarray(positions, float))
        return 10 ** np.clip(base_positions, -300, 300) if self.log else base_positions

    def create_ticks(self, max_count: int) -> dict[float, str]:
        fractions = np.linspace(1, 11, max_count) / 12  # the outer two are at the initial positions of the handles
        labels = [format_slider_value(self, value, 50) for value in self.to_value(self.low + self.span * fractions)]
        return {float(self.to_position(float(label))): label for label in labels}


def format_slider_value(scale: Scale, value: float, step_count: int) -> str:
    """Format `value` to the resolution of a slider that divides `scale` into `step_count` steps."""
    step = abs(float(scale.to_value(scale.to_position(value) + scale.span / step_count)) - value)
    return format_to_step(value, (min(step, value) if scale.log else step) or 1)


def get_handle_values(prior: Prior) -> tuple[float, ...]:
    """Return the 5% and 95% quantiles of `prior`, or the one value of a fixed prior."""
    return (
        prior.argument_values[:1]
        if prior.is_fixed
        else tuple(map(float, prior.compute_quantile(_HANDLE_PROBABILITIES)))
    )


def create_prior_from_quantiles(prior: Prior, handle_values: Sequence[float], scale: Scale) -> Prior:
    """Return a prior with the support of `prior` and the given `handle_values`.

    One value gives a fixed prior. Two give a prior of the same family if it matches them to 0.5% of `scale`, and
    otherwise one of the family "between".
    """
    if len(handle_values) == 1:
        return Prior("fixed", tuple(handle_values), prior.support)
    family = FAMILIES[prior.family]
    if len(family.arguments) == 2 and not (family.is_positive and handle_values[0] <= 0):
        candidate = Prior(prior.family, family.match_interval(*handle_values), prior.support)
        if np.allclose(scale.to_fraction(get_handle_values(candidate)), scale.to_fraction(handle_values), atol=0.005):
            return candidate
    return Prior("between", tuple(handle_values), prior.support)


def create_prior_scale(
    prior: Prior, draws: FloatArray | None, lower: float, upper: float, previous: Scale | None = None
) -> Scale:
    """Return a scale that contains the handles and the posterior, with a margin in which to widen the prior.

    Args:
        draws: Posterior draws, or None if the parameter has none.
        lower, upper: The support of the parameter, which bounds the scale.
        previous: Returned unchanged while it contains these values and they span more than 15% of it.
    """
    posterior_interval = np.empty(0) if draws is None else compute_unsorted_quantiles(draws, _HANDLE_PROBABILITIES)
    values = np.r_[get_handle_values(prior), posterior_interval]
    if previous:
        fractions = previous.to_fraction(values)
        starts_at_bound = previous.low <= previous.to_position(lower)
        is_inside = ((fractions > 0.01) | starts_at_bound) & (fractions >= 0) & (fractions < 0.99)
        if is_inside.all() and (np.ptp(fractions) > 0.15 or prior.is_fixed):
            return previous
    log = lower >= 0 and 0 < 15 * values.min() < values.max()
    scale = Scale.from_values(values, log, margin=0.2)
    posterior_positions = scale.to_position(values[-2:])
    posterior_width = float(np.ptp(posterior_positions))
    if draws is not None and scale.span > _ASINH_WIDTH_RATIO * posterior_width > 0:
        asinh_scale = _AsinhScale(0, 1, log, centre=float(posterior_positions.mean()), width=posterior_width)
        extent = Scale.from_values(asinh_scale.to_position(values), margin=0.1)
        scale = replace(asinh_scale, low=extent.low, high=extent.high)
    min_position, max_position = scale.to_position([lower, upper])
    return replace(scale, low=max(scale.low, min_position), high=min(scale.high, max_position))


def create_prior_plot(prior: Prior, draws: FloatArray | None, scale: Scale) -> Drawing:
    """Return the prior and posterior densities, each normalised by its maximum, as their widths often differ widely."""
    ticks = scale.create_ticks(5)
    ticks = ticks if sum(map(len, ticks.values())) < 32 else scale.create_ticks(3)
    visible_ticks = {position: label for position, label in ticks.items() if scale.low <= position <= scale.high}
    drawing = Drawing(Axis(scale.low, scale.high, ticks=visible_ticks), Axis(0, 1))
    if prior.is_fixed:
        x = scale.to_position(prior.argument_values[0])
        drawing.lines.append(create_segments(x, 0, x, 1, LineStyle(NEUTRAL_COLOUR, width=2)))
        return drawing
    x = np.linspace(scale.low, scale.high, 122)[1:-1]
    values = scale.to_value(x)
    density = prior.compute_density(values) * (values if scale.log else 1)
    drawing.areas.append(create_band(x, 0, 0.8 * density / (density.max() or 1), PRIOR_STYLE))
    if draws is not None:
        positions = np.sort(scale.to_position(draws))
        low, high = compute_quantiles(positions, np.array([0.001, 0.999]))
        padding = scale.span / 60  # keeps a very narrow posterior visible
        x, density = estimate_density(positions, max(low - padding, scale.low), min(high + padding, scale.high), 36)
        drawing.areas.append(create_band(x, 0, density, POSTERIOR_STYLE))
    return drawing
