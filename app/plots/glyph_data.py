"""Converts a drawing to the data columns of Bokeh glyphs. It needs no figure, so it can run on a worker."""

from collections.abc import Callable
from typing import Any, get_args

import numpy as np

from inference.geometry import Drawing, FontSize, Label, LineStyle, Markers, Path

type Columns = dict[str, Any]

# One text glyph per size: BokehJS throws if `text_font_size` is a column and it paints while the data change.
FONT_SIZES = get_args(FontSize)
# The drawings of secondary plots (predictions, checks, comparison) give marker sizes in half pixels.
SECONDARY_MARKER_SCALE = 0.5
_PATH_SEPARATOR = np.full((2, 1), np.nan)


def build_glyph_data(drawing: Drawing, marker_scale: float = 1) -> dict[str, Columns]:
    """Return the columns of each glyph: "areas", "lines", "markers", and "labels-SIZE" for each font size."""
    labels = {
        f"labels-{size}": _build_label_columns([label for label in drawing.labels if label.size == size])
        for size in FONT_SIZES
    }
    return {
        "areas": _build_path_columns(drawing.areas),
        "lines": _build_path_columns(drawing.lines),
        "markers": _build_marker_columns(drawing.markers, marker_scale),
        **labels,
    }


def _build_label_columns(labels: list[Label]) -> Columns:
    return {
        "x": np.array([label.x for label in labels], float),
        "y": np.array([label.y for label in labels], float),
        "text": [label.text for label in labels],
        "align": [label.align for label in labels],
    }


def _build_path_columns(paths: list[Path]) -> Columns:
    """Join the paths of each line style with NaN, because each array is sent to the browser as a separate message."""
    segments_by_style: dict[LineStyle, list[Any]] = {}
    for path in paths:
        segments_by_style.setdefault(path.line_style, []).extend([_PATH_SEPARATOR, (path.x, path.y)])
    joined_paths = [np.concatenate(segments[1:], axis=1) for segments in segments_by_style.values()]
    styles = list(segments_by_style)
    return {
        "xs": [x for x, _ in joined_paths],
        "ys": [y for _, y in joined_paths],
        "colour": [style.colour for style in styles],
        "alpha": [style.alpha for style in styles],
        "width": [style.width for style in styles],
        "dash": ["dashed" if style.dashed else "solid" for style in styles],
    }


def _build_marker_columns(marker_sets: list[Markers], scale: float) -> Columns:
    def build_column(get_values: Callable[[Markers], Any], dtype: type) -> Any:
        values = (np.broadcast_to(get_values(markers), len(markers.x)) for markers in marker_sets)
        return np.concatenate([np.empty(0), *values]).astype(dtype)

    return {
        "x": build_column(lambda markers: markers.x, float),
        "y": build_column(lambda markers: markers.y, float),
        "colour": build_column(lambda markers: markers.colours @ [1 << 24, 1 << 16, 1 << 8] + 255, np.uint32),  # RGBA
        "size": build_column(lambda markers: scale * markers.size, np.float32),
        "fill_alpha": build_column(lambda markers: not markers.hollow, np.uint8),
        "line_width": build_column(lambda markers: 2 * markers.hollow, np.uint8),
        "point_index": build_column(lambda markers: markers.metadata.point_index if markers.metadata else -1, np.int32),
        "row": build_column(lambda markers: markers.metadata.row if markers.metadata else 0, np.int32),
        "p_outlier": build_column(lambda markers: markers.metadata.p_outlier if markers.metadata else 0, np.float32),
        "shape": [markers.shape for markers in marker_sets for _ in range(len(markers.x))],
    }
