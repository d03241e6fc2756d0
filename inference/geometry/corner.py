"""The corner plot, as one drawing whose coordinates are pixels."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from inference.core.arrays import FloatArray
from inference.geometry.density import compute_contours, compute_histogram
from inference.geometry.drawing import (
    Axis,
    Drawing,
    Label,
    LegendEntry,
    LineStyle,
    Path,
    Size,
    create_band,
    create_segments,
)
from inference.geometry.palette import NEUTRAL_COLOUR, TRUTH_COLOUR, get_group_colour
from inference.geometry.scales import Scale, create_linear_ticks, format_to_step
from inference.results.group_result import GroupResult
from inference.results.summary import compute_quantiles

_CONTOUR_ALPHAS = {0.95: 0.22, 0.68: 0.5}  # by the posterior probability inside the contour
_MAX_DRAW_COUNT = 8000  # for the contours
_BIN_COUNT = 24
_QUANTILE_PROBABILITIES = np.array([0.16, 0.5, 0.84])
_CHARACTER_WIDTH = 5.7  # pixels
_CELL_GAP = 5  # pixels
# Above this, contours are thinner than a pixel, as for a slope and its intercept on Julian dates.
_MAX_CONTOUR_CORRELATION = 0.9995
_FRAME_STYLE = LineStyle(NEUTRAL_COLOUR, 0.45)
_TICK_STYLE = LineStyle(NEUTRAL_COLOUR)
_QUANTILE_STYLE = LineStyle(NEUTRAL_COLOUR, dashed=True)
_TRUTH_STYLE = LineStyle(TRUTH_COLOUR, width=1.5)


@dataclass(frozen=True)
class _CellExtent:
    """The extent of a column or a row of cells, in pixels."""

    start: float
    length: float

    def to_pixels(self, fractions: ArrayLike) -> FloatArray:
        return self.start + self.length * np.clip(np.asarray(fractions, float), 0, 1)


def select_corner_draws(group: GroupResult, mode: int, max_parameter_count: float = math.inf) -> dict[str, FloatArray]:
    """Return the draws of `mode` by parameter: only the curve's if there are more than `max_parameter_count`.

    The phase is omitted if the group reports an epoch, because it then refers to an x far outside the data.
    """
    omitted_name = group.curve.phase_name if group.epoch else None
    draws = {name: values for name, values in group.modes[mode].draws.items() if name != omitted_name}
    curve_draws = {name: values for name, values in draws.items() if name in group.free_curve_names}
    return curve_draws if curve_draws and len(draws) > max_parameter_count else draws


def create_corner_plot(
    draws: Mapping[str, FloatArray], size: Size, truths: Mapping[str, float], group_index: int = 0
) -> Drawing:
    """Return marginal histograms with their 16th, 50th and 84th percentiles, and the contours of each pair.

    Args:
        draws: Arrays of shape (draw_count,) by parameter. Constant parameters are omitted.
        truths: Known values to mark, by parameter.
        group_index: Selects the colour.
    """
    drawing = Drawing(Axis(0, size.width, ticks={}), Axis(0, size.height, ticks={}))
    draws = {name: values for name, values in draws.items() if len(values) and np.ptp(values) > 0}
    if not draws:
        drawing.labels.append(Label(size.width / 2, size.height / 2, "No free parameter to show", size=12))
        return drawing
    names, colour = list(draws), get_group_colour(group_index)
    sorted_draws = {name: np.sort(values) for name, values in draws.items()}
    scales = {name: _create_scale(values, truths.get(name)) for name, values in sorted_draws.items()}
    fractions = {
        name: scales[name].to_fraction(values[:: math.ceil(len(values) / _MAX_DRAW_COUNT)])
        for name, values in draws.items()
    }
    y_ticks = {name: _create_ticks(scales[name], 3 if size.height > 55 * len(names) else 2) for name in names[1:]}
    max_label_length = max((len(label) for ticks in y_ticks.values() for label in ticks.values()), default=0)
    left_margin = 8 + _CHARACTER_WIDTH * max_label_length
    width, height = (size.width - left_margin) / len(names), (size.height - 44) / len(names)
    columns = {name: _CellExtent(left_margin + index * width, width - _CELL_GAP) for index, name in enumerate(names)}
    rows = {name: _CellExtent(30 + index * height, height - _CELL_GAP) for index, name in enumerate(reversed(names))}
    for index, name in enumerate(names):
        _add_marginal(drawing, scales[name].to_fraction(sorted_draws[name]), columns[name], rows[name], colour)
        _add_title(drawing, name, sorted_draws[name], columns[name], rows[name])
        _add_ticks(drawing, name, scales[name], columns[name], rows[name], y_ticks.get(name, {}), left_margin)
        for row_name in names[index + 1 :]:
            _add_contours(drawing, fractions[name], fractions[row_name], columns[name], rows[row_name], colour)
    truth_fractions = {name: scales[name].to_fraction(truths[name]) for name in names if name in truths}
    for name, fraction in truth_fractions.items():
        x, y = columns[name].to_pixels(fraction), rows[name].to_pixels(fraction)
        drawing.lines.append(create_segments(x, rows[names[-1]].start, x, rows[name].to_pixels(1), _TRUTH_STYLE))
        if name != names[0]:
            drawing.lines.append(create_segments(left_margin, y, columns[name].start - _CELL_GAP, y, _TRUTH_STYLE))
    if len(names) > 1:
        for probability, alpha in reversed(_CONTOUR_ALPHAS.items()):
            drawing.add_legend_entry(LegendEntry(f"{probability:.0%}", "area", LineStyle(colour, alpha)))
    drawing.add_legend_entry(LegendEntry("16th, 50th, 84th percentiles", "line", _QUANTILE_STYLE))
    if truth_fractions:
        drawing.add_legend_entry(LegendEntry("true value", "line", _TRUTH_STYLE))
    return drawing


def _create_scale(sorted_draws: FloatArray, truth: float | None) -> Scale:
    limits = compute_quantiles(sorted_draws, np.array([0.003, 0.997]))
    return Scale.from_values(limits if truth is None else [*limits, truth], margin=0.05)


def _create_ticks(scale: Scale, max_count: int) -> dict[float, str]:
    """Return ticks in the central 80% of `scale`, so that their labels do not overlap those of adjacent cells."""
    ticks = list(create_linear_ticks(scale.low + 0.1 * scale.span, scale.high - 0.1 * scale.span, 5).items())
    if max_count == 1:
        return dict(sorted(ticks, key=lambda tick: abs(scale.to_fraction(tick[0]) - 0.5))[:1])
    return dict(ticks[:: math.ceil(len(ticks) / max_count)])


def _add_marginal(
    drawing: Drawing, sorted_fractions: FloatArray, column: _CellExtent, row: _CellExtent, colour: str
) -> None:
    counts, edges = compute_histogram(sorted_fractions, 0, 1, _BIN_COUNT)
    x, y = column.to_pixels(np.repeat(edges, 2)[1:-1]), row.to_pixels(np.repeat(0.92 * counts / counts.max(), 2))
    quantile_x = column.to_pixels(compute_quantiles(sorted_fractions, _QUANTILE_PROBABILITIES))
    drawing.areas.append(create_band(x, row.start, y, LineStyle(colour, 0.35)))
    drawing.lines += [
        Path(x, y, LineStyle(colour, width=1.2)),
        create_segments(quantile_x, row.start, quantile_x, row.to_pixels(0.95), _QUANTILE_STYLE),
        create_segments(column.start, row.start, column.to_pixels(1), row.start, _FRAME_STYLE),
    ]


def _add_title(drawing: Drawing, name: str, sorted_draws: FloatArray, column: _CellExtent, row: _CellExtent) -> None:
    """Add the estimate above a marginal. It extends into the empty upper triangle, and wraps at the right edge."""
    q16, median, q84 = compute_quantiles(sorted_draws, _QUANTILE_PROBABILITIES)
    step = ((q84 - q16) / 2 or np.ptp(sorted_draws)) / 5
    estimate = f"{name} {format_to_step(median, step)}"
    uncertainty = f"+{format_to_step(q84 - median, step)} −{format_to_step(median - q16, step)}"
    title, available_width = f"{estimate} {uncertainty}", drawing.x.high - column.start
    for lines in ([title], [estimate, uncertainty], title.split()):
        if 1.05 * _CHARACTER_WIDTH * max(map(len, lines)) <= available_width:
            break
    for index, line in enumerate(reversed(lines)):
        drawing.labels.append(Label(column.start + 1, float(row.to_pixels(1)) + 7 + 12 * index, line, "left", 11))


def _add_ticks(
    drawing: Drawing,
    name: str,
    scale: Scale,
    column: _CellExtent,
    row: _CellExtent,
    y_ticks: Mapping[float, str],
    left_margin: float,
) -> None:
    for max_count in (4, 3, 2, 1):
        x_ticks = _create_ticks(scale, max_count)
        if sum(_CHARACTER_WIDTH * len(label) + 12 for label in x_ticks.values()) <= 0.9 * column.length:
            break
    tick_x, tick_y = column.to_pixels(scale.to_fraction(list(x_ticks))), row.to_pixels(scale.to_fraction(list(y_ticks)))
    drawing.lines += [
        create_segments(tick_x, 27, tick_x, 30, _TICK_STYLE),
        create_segments(left_margin - 3, tick_y, left_margin, tick_y, _TICK_STYLE),
    ]
    drawing.labels += [
        *(Label(x, 20, label) for x, label in zip(tick_x, x_ticks.values(), strict=True)),
        *(Label(left_margin - 5, y, label, "right") for y, label in zip(tick_y, y_ticks.values(), strict=True)),
        Label(float(column.to_pixels(0.5)), 7, name, size=11),
    ]


def _add_contours(
    drawing: Drawing, x: FloatArray, y: FloatArray, column: _CellExtent, row: _CellExtent, colour: str
) -> None:
    drawing.lines.append(Path(column.to_pixels([0, 1, 1, 0, 0]), row.to_pixels([0, 0, 1, 1, 0]), _FRAME_STYLE))
    for polygons, alpha in zip(compute_contours(x, y, tuple(_CONTOUR_ALPHAS)), _CONTOUR_ALPHAS.values(), strict=True):
        drawing.areas += [
            Path(column.to_pixels(polygon[:, 0]), row.to_pixels(polygon[:, 1]), LineStyle(colour, alpha))
            for polygon in polygons
        ]
    if abs(np.corrcoef(x, y)[0, 1]) > _MAX_CONTOUR_CORRELATION:
        endpoints = np.argsort(x)[(len(x) * np.array([0.025, 0.975])).astype(int)]
        drawing.lines.append(
            Path(column.to_pixels(x[endpoints]), row.to_pixels(y[endpoints]), LineStyle(colour, 0.7, 2))
        )
