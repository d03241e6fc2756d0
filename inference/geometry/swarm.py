"""The estimation plot: a beeswarm and an estimate for each group, and their contrasts in the lower panel."""

import heapq
import math
from collections import deque

import numpy as np

from inference.core.arrays import BoolArray, FloatArray, IntArray
from inference.geometry.context import PlotContext
from inference.geometry.density import estimate_density
from inference.geometry.drawing import Axis, Drawing, LegendEntry, LineStyle, Path, create_band, create_segments
from inference.geometry.markers import (
    MAX_POINT_COUNT,
    add_excluded_points,
    add_interval,
    add_points,
    clip_to_axis,
    create_y_scale,
    enumerate_group_points,
    get_excluded_series,
    highlight_point,
)
from inference.geometry.palette import NEUTRAL_COLOUR, get_group_colour, get_overlay_colour
from inference.geometry.scales import Scale
from inference.options.style import Style
from inference.results.group_result import GroupResult
from inference.results.result import Result

_SPACINGS = (11, 9, 7.5, 6, 5, 4, 3.2, 2.6, 2)  # candidate distances between marker centres, in pixels
_DEFAULT_SPACING = 5  # if no group has a swarm
_FILL_FRACTION = 0.8  # of the width of a group that its points may occupy
_MAX_TICK_COUNT = 16
_CHARACTER_WIDTH = 7  # pixels
_ARROW_CELL_WIDTH, _ARROW_CELL_HEIGHT = 24, 8  # pixels


def create_swarm_plot(fit: Result, style: Style, context: PlotContext) -> Drawing:
    """Return the points and estimates of every group. A group too dense for a swarm is drawn as a violin."""
    size = context.size
    # With few points, the credible interval is wider than the range of the data.
    scale = create_y_scale(fit, *(_compute_interval(group) for group in fit.groups))
    drawing = Drawing(_create_group_axis(fit, size.width), scale.create_axis(fit.dataset.y_label))
    group_width = size.width / len(fit.groups)

    def to_pixels(values: FloatArray) -> FloatArray:
        return (clip_to_axis(scale.to_position(values), scale.low, scale.high) - scale.low) / scale.span * size.height

    y_pixels = [to_pixels(np.r_[group.series.y, get_excluded_series(fit, group).y]) for group in fit.groups]
    max_swarm_width = _FILL_FRACTION * group_width if fit.n <= MAX_POINT_COUNT else 0
    swarms = [_select_swarm(group, pixels, max_swarm_width) for group, pixels in zip(fit.groups, y_pixels, strict=True)]
    spacing = min((spacing for _, spacing in swarms if spacing), default=_DEFAULT_SPACING)
    for index, group, point_indices in enumerate_group_points(fit):
        colour, y, point_count = get_group_colour(index), scale.to_position(group.series.y), len(point_indices)
        (is_in_swarm, _), censored_indices = swarms[index], np.flatnonzero(group.series.censoring)
        x = index + _FILL_FRACTION / 4 * np.random.default_rng(0).uniform(-1, 1, len(is_in_swarm))
        offsets, arrow_indices = _arrange_arrows(y_pixels[index][censored_indices], _FILL_FRACTION * group_width)
        x[censored_indices] = index + _FILL_FRACTION * offsets
        x[is_in_swarm] = index + _assign_columns(y_pixels[index][is_in_swarm], spacing) * spacing / group_width
        is_visible = is_in_swarm[:point_count] | group.flagged | (point_indices == context.selected_index)
        is_visible[censored_indices[arrow_indices]] = True
        visible_indices = np.flatnonzero(is_visible)
        if not is_in_swarm.any():
            uncensored_y = np.delete(y, censored_indices)
            drawing.areas.append(_create_violin(uncensored_y, index, scale.low, scale.high, LineStyle(colour, 0.45)))
            drawing.add_legend_entry(LegendEntry("density of the values", "area", LineStyle(get_group_colour(0), 0.45)))
        add_points(
            drawing,
            group,
            colour,
            point_indices,
            visible_indices,
            x[visible_indices],
            y[visible_indices],
            0.86 * spacing,
        )
        add_excluded_points(drawing, x[point_count:], scale.to_position(get_excluded_series(fit, group).y))
        _add_estimates(drawing, group, index, scale, style, context)
    highlight_point(drawing, context.selected_index)
    drawing.lower_panel = _create_contrast_panel(fit, drawing.x)
    return drawing


def _assign_columns(y_pixels: FloatArray, spacing: float) -> FloatArray:
    """Return for each point the first column of 0, 1, -1, 2, ... that has no other point within `spacing`."""
    free_ranks: list[int] = []
    occupied_ranks: deque[tuple[float, int]] = deque()
    order = np.argsort(y_pixels, kind="stable")
    ranks = np.empty(len(y_pixels))
    for index, y in zip(order.tolist(), y_pixels[order].tolist(), strict=True):
        while occupied_ranks and occupied_ranks[0][0] + spacing <= y:
            heapq.heappush(free_ranks, occupied_ranks.popleft()[1])
        ranks[index] = rank = heapq.heappop(free_ranks) if free_ranks else len(occupied_ranks)
        occupied_ranks.append((y, rank))
    return np.where(ranks % 2, (ranks + 1) / 2, -ranks / 2)


def _find_max_spacing(y_pixels: FloatArray, max_width: float) -> float | None:
    """Return the largest of `_SPACINGS` at which the swarm fits in `max_width` pixels, or None."""
    sorted_y = np.sort(y_pixels)
    for spacing in _SPACINGS:
        column_counts = np.searchsorted(sorted_y, sorted_y + spacing) - np.arange(len(sorted_y))
        if column_counts.max() * spacing <= max_width:
            return spacing
    return None


def _select_swarm(group: GroupResult, y_pixels: FloatArray, max_width: float) -> tuple[BoolArray, float | None]:
    """Return which points form the swarm, and its spacing. `y_pixels` has the fitted, then the excluded points.

    If not all points fit, the censored ones are omitted first, because they share one y.
    """
    is_uncensored = np.r_[group.series.censoring == 0, np.ones(len(y_pixels) - len(group.series), bool)]
    for mask in (np.ones(len(y_pixels), bool), is_uncensored) if max_width else ():
        if spacing := _find_max_spacing(y_pixels[mask], max_width):
            return mask, spacing
    return np.zeros(len(y_pixels), bool), None


def _arrange_arrows(y_pixels: FloatArray, width: float) -> tuple[FloatArray, IntArray]:
    """Put censored points on a grid. Return their x offsets in (-0.5, 0.5), and the index of the first in each cell."""
    column_count = max(int(width / _ARROW_CELL_WIDTH), 1)
    columns = y_pixels.argsort().argsort() % column_count
    _, first_indices = np.unique(y_pixels // _ARROW_CELL_HEIGHT * column_count + columns, return_index=True)
    return (columns + 0.5) / column_count - 0.5, first_indices


def _create_group_axis(fit: Result, width: float) -> Axis:
    max_length = max(13, int(width / _CHARACTER_WIDTH / len(fit.groups)))
    names = [_truncate_middle(group.name, max_length) for group in fit.groups]
    stride = math.ceil(len(names) / _MAX_TICK_COUNT)
    ticks = {float(index): name for index, name in enumerate(names) if name and index % stride == 0}
    would_overlap = _CHARACTER_WIDTH * max(map(len, names)) * len(ticks) > width
    return Axis(-0.5, len(names) - 0.5, ticks=ticks, slanted=would_overlap)


def _truncate_middle(name: str, max_length: int) -> str:
    """Keep both ends of `name`, because the names of conditions often differ only at the end."""
    half_length = (max_length - 1) // 2
    return name if len(name) <= max_length else f"{name[:half_length]}…{name[-half_length:]}"


def _create_violin(
    values: FloatArray, centre: float, low: float, high: float, line_style: LineStyle, one_sided: bool = False
) -> Path:
    y, density = estimate_density(np.sort(values), low, high, 120)
    half_width = _FILL_FRACTION / 2 * density
    outline = create_band(y, centre if one_sided else centre - half_width, centre + half_width, line_style)
    return Path(outline.y, outline.x, line_style)


def _compute_interval(group: GroupResult, mode: int = 0, predictive: bool = False) -> FloatArray:
    """Return the 2.5%, 50% and 97.5% quantiles of the group's location or, if `predictive`, of a new inlier."""
    return group.compute_band(np.zeros(1), predictive=predictive, mode=min(mode, len(group.modes) - 1))[:, 0]


def _add_estimates(
    drawing: Drawing, group: GroupResult, group_index: int, scale: Scale, style: Style, context: PlotContext
) -> None:
    colour, x = get_group_colour(group_index), group_index + np.array([-0.46, 0.46])
    lower, median, upper = scale.to_position(_compute_interval(group, style.mode))
    drawing.areas.append(create_band(x, lower, upper, LineStyle(colour, 0.2)))
    drawing.lines.append(Path(x, np.full(2, median), LineStyle(colour, width=2)))
    drawing.add_legend_entry(LegendEntry("estimate, 95%", "area", LineStyle(get_group_colour(0), 0.3)))
    if style.prediction:
        lower, _, upper = scale.to_position(_compute_interval(group, style.mode, predictive=True))
        drawing.areas.append(create_band(x, lower, upper, LineStyle(colour, 0.08)))
        drawing.add_legend_entry(LegendEntry("95% of new points", "area", LineStyle(get_group_colour(0), 0.12)))
    if style.plain:
        line_style = LineStyle(NEUTRAL_COLOUR, width=1.5, dashed=True)
        drawing.lines += [
            Path(x, scale.to_position([mean, mean]), line_style) for mean in group.least_squares_estimates.values()
        ]
        drawing.add_legend_entry(LegendEntry("plain mean", "line", line_style))
    for overlay_index, label, overlay in context.find_overlays(group):
        overlay_colour = get_overlay_colour(overlay_index)
        lower, median, upper = scale.to_position(_compute_interval(overlay))
        add_interval(drawing, group_index + 0.44 - 0.04 * overlay_index, lower, median, upper, overlay_colour)
        drawing.add_legend_entry(LegendEntry(label, "square", LineStyle(overlay_colour)))


def _create_contrast_panel(fit: Result, x_axis: Axis) -> Drawing | None:
    """Return each group's difference from the reference group, or its ratio if the fit is on the log scale."""
    log = fit.analysis.log
    kind, null_value = ("ratio", 1.0) if log else ("difference", 0.0)
    curve_names = fit.groups[0].free_curve_names
    contrasts = [contrast for contrast in fit.contrasts if contrast.kind == kind and contrast.parameter in curve_names]
    if not contrasts:
        return None
    ranges = np.array([np.quantile(contrast.draws, [0.003, 0.997]) for contrast in contrasts])
    scale = Scale.from_values(np.r_[ranges.ravel(), null_value], log, margin=0.1)
    drawing = Drawing(x_axis, scale.create_axis(kind.capitalize()))
    null_y = float(scale.to_position(null_value))
    drawing.lines.append(
        create_segments(x_axis.low, null_y, x_axis.high, null_y, LineStyle(NEUTRAL_COLOUR, dashed=True))
    )
    group_indices = {group.name: index for index, group in enumerate(fit.groups)}
    add_interval(drawing, group_indices[contrasts[0].reference], null_y, null_y, null_y, NEUTRAL_COLOUR)
    for contrast, (low, high) in zip(contrasts, scale.to_position(ranges), strict=True):
        index, summary = group_indices[contrast.group], contrast.summary
        colour, positions = get_group_colour(index), scale.to_position(contrast.draws)
        drawing.areas.append(_create_violin(positions, index, low, high, LineStyle(colour, 0.35), one_sided=True))
        lower, median, upper = scale.to_position([summary.lower, summary.median, summary.upper])
        add_interval(drawing, index, lower, median, upper, colour)
    return drawing
