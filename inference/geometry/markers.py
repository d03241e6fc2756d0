"""The markers of observations and the y scale, shared by the swarm, curve and predictive plots."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from inference.core.arrays import BoolArray, FloatArray
from inference.dataset import Dataset
from inference.dataset.keywords import JULIAN_DATE_KEYWORDS, MAGNITUDE_KEYWORDS, matches_keywords
from inference.dataset.series import Series
from inference.geometry.drawing import Drawing, LegendEntry, LineStyle, Markers, PointMetadata, Shape, create_segments
from inference.geometry.palette import (
    NEUTRAL_COLOUR,
    OUTLIER_COLOUR,
    blend_outlier_colour,
    get_group_colour,
    repeat_colour,
)
from inference.geometry.scales import Scale
from inference.models.specification import get_curve
from inference.results.group_result import GroupResult
from inference.results.result import Result

MAX_POINT_COUNT = 6000  # in one plot, not counting flagged points, which are always drawn
_MAX_DISTANCE = 20  # from the centre of the inliers, in their ranges; a scale that included more would flatten them
_ARROW_SHAPES: dict[int, Shape] = {-1: "inverted_triangle", 1: "triangle"}


def enumerate_group_points(fit: Result) -> Iterator[tuple[int, GroupResult, NDArray[np.intp]]]:
    """Yield the index of each group, the group, and the indices of its points in `fit.points`."""
    start = 0
    for group_index, group in enumerate(fit.groups):
        yield group_index, group, np.arange(start, start + len(group.series))
        start += len(group.series)


def get_excluded_series(fit: Result, group: GroupResult) -> Series:
    """Return the points of `group` that the user excluded."""
    (series,) = (series for series in fit.dataset.excluded if series.name == group.name)
    return series


def create_robust_scale(values: FloatArray, inliers: FloatArray, log: bool = False) -> Scale:
    """Return a scale that contains those `values` that lie within `_MAX_DISTANCE` ranges of `inliers`."""
    values = values[values > 0] if log else values
    inlier_scale = Scale.from_values(inliers if len(inliers) else values, log)
    is_in_range = np.abs(inlier_scale.to_fraction(values) - 0.5) < _MAX_DISTANCE
    return Scale.from_values(values[is_in_range], log, margin=0.07 if is_in_range.all() else 0.15)


def create_y_scale(fit: Result, *extra_values: FloatArray) -> Scale:
    """Return a robust scale for the fitted and excluded points with their error bars, and for `extra_values`."""
    all_series = [*(group.series for group in fit.groups), *fit.dataset.excluded]
    error_bar_ends = [series.y + sign * series.y_error for series in all_series for sign in (-1, 1)]
    inliers = np.concatenate([group.series.y[~group.flagged] for group in fit.groups])
    return create_robust_scale(np.concatenate([*error_bar_ends, *extra_values]), inliers, fit.analysis.log)


def is_magnitude(dataset: Dataset) -> bool:
    """Return whether y is a stellar magnitude, whose axis descends so that brighter values are at the top."""
    analysis = dataset.analysis
    is_light_curve = get_curve(analysis).is_periodic or matches_keywords(analysis.x or "", JULIAN_DATE_KEYWORDS)
    return is_light_curve and (
        dataset.y_label.endswith("(mag)") or matches_keywords(dataset.y_label, MAGNITUDE_KEYWORDS)
    )


def clip_to_axis(positions: FloatArray, low: float, high: float) -> FloatArray:
    """Clip `positions` to 3% inside [`low`, `high`], so that their markers stay visible."""
    inset = 0.03 * (high - low)
    return np.clip(positions, low + inset, high - inset)


def add_points(
    drawing: Drawing,
    group: GroupResult,
    colour: str,
    point_indices: NDArray[np.intp],
    visible_indices: NDArray[np.intp],
    x: FloatArray,
    y: FloatArray,
    size: float,
) -> None:
    """Add markers for observations of `group`.

    Colour encodes the outlier probability. Flagged points also differ in shape, for readers who cannot rely on colour.
    Censored points are arrows, and points outside the y axis are hollow arrows at its edge.

    Args:
        point_indices: The index in `Result.points` of every point of `group`.
        visible_indices: The indices in `group.series` of the points to draw.
        x, y: Their axis positions, with the shape of `visible_indices`.
        size: The diameter of an unflagged marker, in pixels.
    """
    clipped_y = clip_to_axis(y, drawing.y.low, drawing.y.high)
    is_off_scale = (y < drawing.y.low) | (y > drawing.y.high)
    censoring, is_flagged = group.series.censoring[visible_indices], group.flagged[visible_indices]
    colours = blend_outlier_colour(colour, group.p_outlier[visible_indices])

    def add_markers(
        mask: BoolArray, shape: Shape, marker_size: float, entry: LegendEntry, hollow: bool = False
    ) -> None:
        if mask.any():
            indices = visible_indices[mask]
            metadata = PointMetadata(
                point_indices[indices], group.series.row_numbers[indices], group.p_outlier[indices]
            )
            drawing.markers.append(
                Markers(x[mask], clipped_y[mask], colours[mask], marker_size, shape, hollow, metadata)
            )
            drawing.add_legend_entry(entry)

    is_regular = ~is_off_scale & (censoring == 0)
    outlier_style = LineStyle(OUTLIER_COLOUR)
    ramp_entry = LegendEntry("outlier probability 0 to 1", "ramp", LineStyle(get_group_colour(0)))
    add_markers(is_regular & ~is_flagged, "circle", size, ramp_entry)
    add_markers(is_regular & is_flagged, "diamond", 1.4 * size, LegendEntry("flagged", "diamond", outlier_style))
    has_all_limits = np.count_nonzero(censoring) == np.count_nonzero(group.series.censoring)
    limit_text = "detection limit" if has_all_limits else "some of the limits"
    for direction in _ARROW_SHAPES:
        arrow = _ARROW_SHAPES[-direction if drawing.y.descending else direction]
        is_censored = ~is_off_scale & (censoring == direction)
        add_markers(is_censored, arrow, size, LegendEntry(limit_text, arrow, LineStyle(NEUTRAL_COLOUR)))
        if is_censored.any():
            head_x, head_y = x[is_censored], clipped_y[is_censored]
            tail_y = head_y - direction * 0.035 * (drawing.y.high - drawing.y.low)
            drawing.lines.append(create_segments(head_x, head_y, head_x, tail_y, LineStyle(colour, width=1.5)))
        is_past_edge = is_off_scale & (np.sign(y - clipped_y) == direction)
        add_markers(is_past_edge, arrow, 11, LegendEntry("off the scale", arrow, outlier_style), hollow=True)


def add_excluded_points(drawing: Drawing, x: FloatArray, y: FloatArray) -> None:
    if len(x):
        clipped_y = clip_to_axis(y, drawing.y.low, drawing.y.high)
        drawing.markers.append(Markers(x, clipped_y, repeat_colour(NEUTRAL_COLOUR, len(x)), 8, "x", hollow=True))
        drawing.add_legend_entry(LegendEntry("excluded", "x", LineStyle(NEUTRAL_COLOUR)))


def highlight_point(drawing: Drawing, point_index: int | None) -> None:
    """Add a ring around the marker of row `point_index` of `Result.points`, if `drawing` has one."""
    for markers in list(drawing.markers):
        if markers.metadata and (mask := markers.metadata.point_index == point_index).any():
            drawing.markers.append(Markers(markers.x[mask], markers.y[mask], markers.colours[mask], 20, hollow=True))


def add_interval(drawing: Drawing, x: float, lower: float, median: float, upper: float, colour: str) -> None:
    drawing.lines.append(create_segments(x, lower, x, upper, LineStyle(colour, width=2)))
    drawing.markers.append(Markers(np.array([x]), np.array([median]), repeat_colour(colour), 6, "square"))
