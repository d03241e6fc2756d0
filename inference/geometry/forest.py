"""A forest plot, as one drawing for each row of a table."""

from collections.abc import Sequence

import numpy as np

from inference.geometry.drawing import Axis, Drawing, LineStyle, Markers, create_segments
from inference.geometry.palette import NEUTRAL_COLOUR, repeat_colour
from inference.geometry.scales import Scale

type Interval = tuple[float, float, float]  # lower bound, estimate, upper bound
_MAX_DISTANCE = 12  # from the median estimate, in median interval widths; values beyond it are clipped


def create_forest_strips(rows: Sequence[tuple[Interval, str] | None], reference_value: float) -> list[Drawing]:
    """Return a drawing for each row, all with the same x axis and a vertical line at `reference_value`.

    Args:
        rows: An interval and its colour, or None for an empty row.
    """
    intervals = np.array([row[0] for row in rows if row])
    max_distance = _MAX_DISTANCE * np.median(np.nan_to_num(intervals[:, 2] - intervals[:, 0]))
    is_in_range = np.abs(intervals - np.median(intervals[:, 1])) <= (max_distance or np.inf)
    scale = Scale.from_values([*intervals[is_in_range], reference_value])
    strips = []
    for row in rows:
        strip = Drawing(Axis(scale.low, scale.high, ticks=scale.create_ticks(5)), Axis(-1, 1))
        strip.lines.append(create_segments(reference_value, -1, reference_value, 1, LineStyle(NEUTRAL_COLOUR, 0.7)))
        if row:
            interval, colour = row
            lower, estimate, upper = np.clip(interval, scale.low, scale.high)
            strip.lines.append(create_segments(lower, 0, upper, 0, LineStyle(colour, width=2)))
            if estimate == interval[1]:
                strip.markers.append(Markers(np.array([estimate]), np.zeros(1), repeat_colour(colour), 16))
        strips.append(strip)
    return strips
