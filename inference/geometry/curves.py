"""The plot of y against x or phase, with the posterior curves and bands, and residuals in the lower panel."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inference.core.arrays import BoolArray, FloatArray
from inference.core.errors import InputError
from inference.dataset import Dataset
from inference.geometry.context import PlotContext
from inference.geometry.drawing import (
    Drawing,
    Label,
    LegendEntry,
    LineStyle,
    Markers,
    Path,
    create_band,
    create_segments,
)
from inference.geometry.markers import (
    MAX_POINT_COUNT,
    add_excluded_points,
    add_points,
    create_robust_scale,
    create_y_scale,
    enumerate_group_points,
    get_excluded_series,
    highlight_point,
    is_magnitude,
)
from inference.geometry.palette import NEUTRAL_COLOUR, get_group_colour, get_overlay_colour, repeat_colour
from inference.geometry.scales import Scale
from inference.models.curves import CURVES
from inference.options.style import Style
from inference.results.group_result import GroupResult
from inference.results.result import Result

_POSTERIOR_CURVE_COUNT = 10
_MAX_DETAILED_GROUPS = 8  # with more, groups have a coarser grid and no posterior curves or legend entries
_MAX_CYCLE_COUNT = 100
_MAX_THUMBNAIL_POINTS = 300
_X_MARGIN = 0.03


def get_period_name(group: GroupResult) -> str | None:
    """Return the parameter to fold on.

    A typed formula declares no period, but can be folded on a parameter that is named like that of a built-in curve.
    """
    names = (curve.period_name for curve in (group.curve, *CURVES.values()))
    return next((name for name in names if name in group.parameters), None)


def get_period(group: GroupResult, mode: int = 0) -> float | None:
    """Return the median period in `mode`, the fixed period, or None if the curve has no period."""
    if (name := get_period_name(group)) is None:
        return None
    summary = group.modes[min(mode, len(group.modes) - 1)].summaries.get(name)
    return float(summary.median if summary else group.parameters[name].prior.argument_values[0])


def has_too_many_cycles(group: GroupResult, mode: int = 0, max_cycle_count: int = _MAX_CYCLE_COUNT) -> bool:
    """Return whether x spans more than `max_cycle_count` periods, too many to draw the curve unfolded."""
    period = get_period(group, mode)
    return period is not None and bool(np.ptp(group.series.x) > max_cycle_count * period)


@dataclass(frozen=True)
class _XTransform:
    """Maps one group's x to axis positions: through `scale` or, if `folded`, to the phase relative to `epoch`."""

    scale: Scale
    period: float | None
    folded: bool
    epoch: float

    @classmethod
    def from_group(cls, group: GroupResult, mode: int, scale: Scale, folded: bool) -> _XTransform:
        return cls(scale, get_period(group, mode), folded, float(np.median(group.series.x)))

    def to_position(self, x: FloatArray) -> FloatArray:
        return (x - self.epoch) / self.period % 1 if self.period and self.folded else self.scale.to_position(x)

    def create_grid(self, count: int) -> tuple[FloatArray, FloatArray]:
        """Return `count` even positions and their x. An unfolded periodic curve gets 24 a cycle, up to 8 * `count`."""
        if self.period and self.folded:
            phases = np.linspace(0, 1, count)
            return phases, self.epoch + phases * self.period
        if self.period:
            count = int(np.clip(24 * self.scale.span / self.period, count, 8 * count))
        # The grid omits the margins, because a curve may be undefined outside the range of the data.
        inset = self.scale.span * _X_MARGIN / (1 + 2 * _X_MARGIN)
        positions = np.linspace(self.scale.low + inset, self.scale.high - inset, count)
        return positions, self.scale.to_value(positions)


def create_curve_plot(fit: Result, style: Style, context: PlotContext) -> Drawing:
    """Return the data and curves of every group. `style` must have passed through `resolve_style`."""
    all_x = np.concatenate([series.x for series in (*(group.series for group in fit.groups), *fit.dataset.excluded)])
    folded = bool(style.folded) and get_period(fit.groups[0]) is not None
    x_scale = Scale.from_values([0, 1] if folded else all_x, bool(style.log_x) and not folded, _X_MARGIN)
    y_scale, descending = create_y_scale(fit), is_magnitude(fit.dataset)
    x_axis = x_scale.create_axis("Phase" if folded else fit.dataset.x_label)
    drawing = Drawing(x_axis, y_scale.create_axis(fit.dataset.y_label, descending))

    residuals = np.concatenate(
        [y_scale.to_position(group.series.y) - y_scale.to_position(group.fitted_values) for group in fit.groups]
    )
    is_flagged = np.concatenate([group.flagged for group in fit.groups])
    residual_scale = create_robust_scale(np.r_[residuals, 0], residuals[~is_flagged])
    residual_axis = residual_scale.create_axis("Log residual" if y_scale.log else "Residual", descending)
    drawing.lower_panel = residual_panel = Drawing(x_axis, residual_axis)
    residual_panel.lines.append(
        create_segments(x_scale.low, 0, x_scale.high, 0, LineStyle(NEUTRAL_COLOUR, dashed=True))
    )

    marker_size = float(np.clip(60 / np.sqrt(fit.n), 2.5, 7))
    for group_index, group, point_indices in enumerate_group_points(fit):
        series, colour = group.series, get_group_colour(group_index)
        x_transform = _XTransform.from_group(group, style.mode, x_scale, folded)
        visible_indices = _subsample_points(group, point_indices == context.selected_index, fit.n)
        x = x_transform.to_position(series.x[visible_indices])
        y, error = series.y[visible_indices], series.y_error[visible_indices]
        if error.any():
            lower, upper = y_scale.to_position(y - error), y_scale.to_position(y + error)
            drawing.lines.append(create_segments(x, lower, x, upper, LineStyle(NEUTRAL_COLOUR, 0.55)))
        add_points(drawing, group, colour, point_indices, visible_indices, x, y_scale.to_position(y), marker_size)
        residual_y = residuals[point_indices[visible_indices]]
        add_points(residual_panel, group, colour, point_indices, visible_indices, x, residual_y, 0.8 * marker_size)
        excluded = get_excluded_series(fit, group)
        add_excluded_points(drawing, x_transform.to_position(excluded.x), y_scale.to_position(excluded.y))
        if folded or not has_too_many_cycles(group, style.mode):
            _add_curves(drawing, group, colour, x_transform, y_scale, style, context, len(fit.groups))
        else:
            _add_legend_note(drawing, "curve drawn only when folded")
    if fit.n > MAX_POINT_COUNT:
        _add_legend_note(drawing, f"about {MAX_POINT_COUNT:,} unflagged points drawn")
    for panel in (drawing, residual_panel):
        highlight_point(panel, context.selected_index)
        _add_axis_break(panel, x_scale)
    return drawing


def create_folded_thumbnail(group: GroupResult, mode: int, dataset: Dataset) -> Drawing:
    """Return a subsample of the points and the median curve, folded on the period of `mode`."""
    series = group.series
    x_scale = Scale.from_values([0, 1], margin=_X_MARGIN)
    y_scale = create_robust_scale(series.y, series.y[~group.flagged])
    x_transform = _XTransform.from_group(group, mode, x_scale, folded=True)
    subsample = series.select_points(slice(None, None, math.ceil(len(series) / _MAX_THUMBNAIL_POINTS)))
    phases, x = x_transform.create_grid(60)
    colours = repeat_colour(NEUTRAL_COLOUR, len(subsample))
    return Drawing(
        x_scale.create_axis("Phase"),
        y_scale.create_axis("", is_magnitude(dataset)),
        lines=[Path(phases, group.compute_band(x, mode=mode)[1], LineStyle(get_group_colour(0), width=2))],
        markers=[Markers(x_transform.to_position(subsample.x), subsample.y, colours, 7)],
    )


def _subsample_points(group: GroupResult, is_selected: BoolArray, total_count: int) -> NDArray[np.intp]:
    """Return the indices of the flagged and selected points, and of a fixed random subsample of the others."""
    is_sampled = np.random.default_rng(0).random(len(is_selected)) < MAX_POINT_COUNT / total_count
    return np.flatnonzero(group.flagged | is_selected | is_sampled)


def _add_legend_note(drawing: Drawing, text: str) -> None:
    drawing.add_legend_entry(LegendEntry(text, "none", LineStyle(NEUTRAL_COLOUR)))


def _add_curves(
    drawing: Drawing,
    group: GroupResult,
    colour: str,
    x_transform: _XTransform,
    y_scale: Scale,
    style: Style,
    context: PlotContext,
    group_count: int,
) -> None:
    is_detailed = group_count <= _MAX_DETAILED_GROUPS
    positions, x = x_transform.create_grid(160 if is_detailed else 50)
    mode = min(style.mode, len(group.modes) - 1)
    axis_break = x_transform.scale.axis_break
    masks = [positions <= axis_break[0], positions >= axis_break[1]] if axis_break else [np.isfinite(positions)]

    def to_y_position(values: FloatArray) -> FloatArray:
        return np.clip(y_scale.to_position(values), y_scale.low - 10 * y_scale.span, y_scale.high + 10 * y_scale.span)

    def add_line(values: FloatArray, line_style: LineStyle) -> None:
        drawing.lines += [Path(positions[mask], to_y_position(values)[mask], line_style) for mask in masks]

    def add_band(band: FloatArray, line_style: LineStyle) -> None:
        lower, upper = to_y_position(band[0]), to_y_position(band[2])
        drawing.areas += [create_band(positions[mask], lower[mask], upper[mask], line_style) for mask in masks]

    credible_band = group.compute_band(x, mode=mode)
    add_band(credible_band, LineStyle(colour, 0.2))
    drawing.add_legend_entry(LegendEntry("median, 95%", "area", LineStyle(get_group_colour(0), 0.3)))
    if style.prediction:
        add_band(group.compute_band(x, predictive=True, mode=mode), LineStyle(colour, 0.1))
        drawing.add_legend_entry(LegendEntry("95% of new points", "area", LineStyle(get_group_colour(0), 0.12)))
    if is_detailed:
        for curve in group.draw_curves(x, _POSTERIOR_CURVE_COUNT, mode=mode):
            add_line(curve, LineStyle(colour, 0.3, 0.7))
        legend_text = group.name if group_count > 1 else f"{_POSTERIOR_CURVE_COUNT} draws"
        drawing.add_legend_entry(LegendEntry(legend_text, "line", LineStyle(colour)))
    add_line(credible_band[1], LineStyle(colour, width=2.2))
    overlays = [("rival fit", NEUTRAL_COLOUR, group.alternative)] if group.alternative else []
    overlays += [(label, get_overlay_colour(index), overlay) for index, label, overlay in context.find_overlays(group)]
    for label, overlay_colour, overlay in overlays:
        line_style = LineStyle(overlay_colour, width=1.8, dashed=True)
        add_line(overlay.compute_band(x)[1], line_style)
        drawing.add_legend_entry(LegendEntry(label, "line", line_style))
    if style.read_off and not x_transform.folded:
        with suppress(InputError):  # the curve does not reach this y
            _add_inverse_prediction(drawing, group, style.read_off[0], x_transform.scale, y_scale, colour)


def _add_inverse_prediction(
    drawing: Drawing, group: GroupResult, y: float, x_scale: Scale, y_scale: Scale, colour: str
) -> None:
    """Mark the median and the 95% interval of the x at which the curve equals `y`."""
    summary, y_position = group.predict_x(y), float(y_scale.to_position(y))
    lower, median, upper = x_scale.to_position([summary.lower, summary.median, summary.upper])
    guide_style = LineStyle(colour, dashed=True)
    drawing.lines += [
        create_segments([x_scale.low, median], y_position, median, [y_position, y_scale.low], guide_style),
        create_segments(lower, y_position, upper, y_position, LineStyle(colour, width=4)),
    ]


def _add_axis_break(drawing: Drawing, x_scale: Scale) -> None:
    if axis_break := x_scale.axis_break:
        low, high = drawing.y.low, drawing.y.high
        drawing.labels.append(Label(float(np.mean(axis_break)), low + 0.06 * (high - low), "//", size=13))
        drawing.areas.append(create_band(np.array(axis_break), low, high, LineStyle(NEUTRAL_COLOUR, 0.12)))
