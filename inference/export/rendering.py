"""Renders a `Drawing` with matplotlib, at the size at which a journal prints it. Lengths are in points."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from itertools import groupby
from threading import RLock
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.legend_handler import HandlerTuple
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from inference.export.characters import replace_invalid_characters
from inference.export.text_layout import CHARACTER_WIDTH, select_ticks, wrap_text
from inference.geometry.drawing import Drawing, LegendEntry, LineStyle, Markers, Path
from inference.geometry.palette import blend_outlier_colour

IMAGE_FORMATS = ("svg", "pdf", "png")
COLUMN_WIDTHS = {"single": 89 / 25.4 * 72, "double": 183 / 25.4 * 72}  # 89 and 183 mm
POINTS_PER_PIXEL = 0.7  # converts the sizes of a `Drawing`

_DPI = 300
_MAX_VECTOR_VERTICES = 20_000  # of consecutive lines of one style; more are rasterised
_MAX_VECTOR_MARKERS = 2000  # of a drawing; more are rasterised
_MARKER_CODES = {"circle": "o", "diamond": "d", "triangle": "^", "inverted_triangle": "v", "x": "x", "square": "s"}
_MIN_FLAG_SIZE = 6  # pixels; keeps a few flagged points visible among thousands of others
_MAX_ENLARGED_FLAGS = 200
_DASH_PATTERN = (0, (4, 2.5))
_CJK_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC", "Arial Unicode MS", "WenQuanYi Zen Hei")
_REPRODUCIBLE_METADATA = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}, "png": {}}
_RC_PARAMS_LOCK = RLock()  # matplotlib's rcParams are global


@cache
def _get_rc_params() -> dict[str, Any]:
    return {
        "font.family": ["DejaVu Sans", *(name for name in _CJK_FONTS if name in get_font_names()), "sans-serif"],
        "font.size": 7,
        "text.parse_math": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "steadfit",
        "pdf.fonttype": 42,
        "savefig.dpi": _DPI,
        "agg.path.chunksize": 10_000,
        "axes.linewidth": 0.6,
        "axes.titlesize": 7,
        "axes.spines.top": False,
        "axes.spines.right": False,
        **{f"{axis}tick.major.{name}": size for axis in "xy" for name, size in {"width": 0.6, "size": 2.5}.items()},
    }


@contextmanager
def use_journal_style() -> Iterator[None]:
    """Apply the rcParams of exported figures. Other threads that export wait until the block ends."""
    with _RC_PARAMS_LOCK, matplotlib.style.context(["default", _get_rc_params()]):
        yield


class JournalFigure(Figure):
    """A matplotlib figure that is always saved with editable text, and that a notebook displays as SVG."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with use_journal_style():
            super().savefig(*args, **kwargs)

    def to_bytes(self, image_format: str) -> bytes:
        """Return the figure in one of `IMAGE_FORMATS`, without a timestamp."""
        self.savefig(buffer := BytesIO(), format=image_format, metadata=_REPRODUCIBLE_METADATA[image_format])
        return buffer.getvalue()

    def _repr_svg_(self) -> str:
        return self.to_bytes("svg").decode()


def render_drawing(axes: Axes, drawing: Drawing, width: float, height: float) -> None:
    """Draw on `axes`, whose approximate `width` and `height` determine the ticks and the wrapping of labels."""
    areas = [area for area in drawing.areas if len(area.x)]
    face_colours = [_get_rgba(area.line_style) for area in areas]
    polygons = PolyCollection(_get_vertices(areas), facecolors=face_colours, linewidths=0, zorder=1)
    axes.add_collection(polygons, autolim=False)
    for line_style, paths in groupby(drawing.lines, lambda line: line.line_style):
        vertices = _get_vertices(list(paths))
        rasterized = sum(map(len, vertices)) > _MAX_VECTOR_VERTICES
        lines = LineCollection(vertices, zorder=2, rasterized=rasterized, **_get_line_properties(line_style))
        axes.add_collection(lines, autolim=False)
    marker_count = sum(len(markers.x) for markers in drawing.markers)
    for markers in drawing.markers:
        _render_markers(axes, markers, rasterized=marker_count > _MAX_VECTOR_MARKERS)
    for label in drawing.labels:
        size = 0.9 * POINTS_PER_PIXEL * label.size  # this font is wider than the page's
        text = replace_invalid_characters(label.text)
        axes.text(label.x, label.y, text, size=size, ha=label.align, va="center_baseline")
    axes.set(xlim=drawing.x.display_limits, ylim=drawing.y.display_limits)
    _set_ticks_and_labels(axes, drawing, width, height)


def add_legend(figure: Figure, entries: Sequence[LegendEntry], width: float) -> None:
    """Add a legend below the axes, with as many columns as fit in `width`."""
    if not entries:
        return
    labels = [wrap_text(entry.text, width - 40, 2) for entry in entries]
    entry_widths = [24 + 0.88 * CHARACTER_WIDTH * max(map(len, label.split("\n"))) for label in labels]
    column_counts = (count for count in range(1, len(entries) + 1) if _measure_legend(entry_widths, count) <= width - 6)
    figure.legend(
        [_create_legend_handle(entry) for entry in entries],
        labels,
        loc="outside lower center",
        ncols=max(column_counts, default=1),
        frameon=False,
        fontsize=6.5,
        columnspacing=1,
        handletextpad=0.5,
        handler_map={tuple: HandlerTuple(ndivide=None, pad=0)},
    )


def _measure_legend(entry_widths: list[float], column_count: int) -> float:
    return float(sum(column.max() for column in np.array_split(entry_widths, column_count)))


def _get_vertices(paths: list[Path]) -> list[Any]:
    return [np.column_stack([path.x, path.y]) for path in paths]


def _get_rgba(line_style: LineStyle) -> Any:
    return to_rgba(line_style.colour, line_style.alpha)


def _get_line_properties(line_style: LineStyle) -> dict[str, Any]:
    return {
        "color": _get_rgba(line_style),
        "linewidth": POINTS_PER_PIXEL * line_style.width,
        "linestyle": _DASH_PATTERN if line_style.dashed else "solid",
    }


def _render_markers(axes: Axes, markers: Markers, rasterized: bool) -> None:
    shape, colours = markers.shape, markers.colours / 255
    properties: dict[str, Any] = {"facecolors": colours, "linewidths": 1.0 if shape == "x" else 0}
    if markers.hollow and shape != "x":
        properties = {"facecolors": "none", "edgecolors": colours, "linewidths": 1.0}
    is_enlarged = shape == "diamond" and len(markers.x) < _MAX_ENLARGED_FLAGS
    size = max(markers.size, _MIN_FLAG_SIZE) if is_enlarged else markers.size
    size *= POINTS_PER_PIXEL * (0.75 if shape in ("diamond", "x") else 1)  # matplotlib sizes these by their side
    axes.scatter(
        markers.x, markers.y, size**2, marker=_MARKER_CODES[shape], zorder=3, rasterized=rasterized, **properties
    )


def _set_ticks_and_labels(axes: Axes, drawing: Drawing, width: float, height: float) -> None:
    x_ticks, y_ticks = select_ticks(drawing.x, width), select_ticks(drawing.y, height, vertical=True)
    text_properties: dict[str, Any] = {}
    if drawing.x.slanted:
        rotation, alignment = (90, "center") if len(x_ticks) * 16 > width else (40, "top")
        text_properties = {"rotation": rotation, "ha": "right", "rotation_mode": "anchor", "va": alignment}
    axes.set_xticks(list(x_ticks), list(x_ticks.values()), parse_math=False, **text_properties)
    axes.set_yticks(list(y_ticks), list(y_ticks.values()), parse_math=False)
    axes.set_xlabel(wrap_text(drawing.x.label, width))
    axes.set_ylabel(wrap_text(drawing.y.label, height + 10, 6))


def _create_legend_handle(entry: LegendEntry) -> Any:
    def create_marker(colour: Any, marker_code: str = "o") -> Line2D:
        return Line2D([], [], color=colour, marker=marker_code, markersize=4, linestyle="none")

    match entry.symbol:
        case "line":
            return Line2D([], [], **_get_line_properties(entry.line_style))
        case "area":
            return Patch(facecolor=_get_rgba(entry.line_style), linewidth=0)
        case "ramp":
            colours = blend_outlier_colour(entry.line_style.colour, np.linspace(0, 1, 3))
            return tuple(create_marker(colour / 255) for colour in colours)
    return create_marker(_get_rgba(entry.line_style), _MARKER_CODES.get(entry.symbol, "none"))
