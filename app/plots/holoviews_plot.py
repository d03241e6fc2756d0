"""Renders a drawing with HoloViews. It draws the plots that need not follow a drag."""

from collections.abc import Callable
from functools import partial
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh  # registers the backend
import panel as pn
from bokeh.models import BasicTickFormatter

from app.plots.canvas import create_axis_label
from app.plots.glyph_data import SECONDARY_MARKER_SCALE, Columns, build_glyph_data
from inference.geometry import Axis, Drawing

_PATH_DIMENSIONS = ["colour", "alpha", "width", "dash"]
_PLOT_OPTIONS: dict[str, Any] = {
    "responsive": True,
    "framewise": True,
    "show_legend": False,
    "toolbar": None,
    "show_frame": False,
    "show_grid": True,
    "default_tools": [],
}


class HoloViewsPlot:
    """The first drawing builds the figure, so a tab that is never opened costs nothing.

    Args:
        name: The name of the Bokeh figure.
        plot_options: HoloViews options that replace the defaults.
        pane_options: Parameters of the pane.
    """

    def __init__(self, name: str, plot_options: dict[str, Any] | None = None, **pane_options: Any) -> None:
        default_options = {"sizing_mode": "stretch_both", "margin": 0, "min_height": 130}
        self.pane = pn.pane.HoloViews(linked_axes=False, **default_options | pane_options)
        self._name, self._plot_options = name, _PLOT_OPTIONS | (plot_options or {})
        self._pipe = hv.streams.Pipe()
        self._structure: object = None

    def render_drawing(self, drawing: Drawing) -> Callable[[], None]:
        """Build the elements on the calling thread, and return the function that displays them."""
        elements = _create_elements(drawing)
        overlay = hv.Overlay(elements).opts(
            backend="bokeh",
            hooks=[partial(self._configure_figure, drawing)],
            invert_yaxis=drawing.y.descending,
            **_get_axis_options("x", drawing.x),
            **_get_axis_options("y", drawing.y),
            **self._plot_options,
        )
        structure = [*map(type, elements), drawing.y.descending, drawing.x.ticks is None, drawing.y.ticks is None]
        return partial(self._show_overlay, overlay, structure)

    def _show_overlay(self, overlay: Any, structure: object) -> None:
        """Update the figure's data, or build a new figure if `structure`, which HoloViews cannot update, differs."""
        if structure == self._structure:
            self._pipe.send(overlay)
        else:
            self._pipe, self._structure = hv.streams.Pipe(data=overlay), structure
            self.pane.object = hv.DynamicMap(lambda data: data, streams=[self._pipe])

    def _configure_figure(self, drawing: Drawing, plot: Any, _element: Any) -> None:
        figure = plot.state
        figure.update(name=self._name, output_backend="canvas")  # WebGL is slow to start, and these plots are small
        figure.xaxis.axis_label, figure.yaxis.axis_label = create_axis_label(drawing.x), create_axis_label(drawing.y)


def _create_elements(drawing: Drawing) -> list[Any]:
    """Return one element for each of the areas, lines and markers that `drawing` has."""
    glyph_data = build_glyph_data(drawing, SECONDARY_MARKER_SCALE)
    options = {"backend": "bokeh", "color": "colour", "framewise": True, "default_tools": [], "show_legend": False}
    elements = []
    if drawing.areas:
        areas = hv.Polygons(_split_paths(glyph_data["areas"]), vdims=_PATH_DIMENSIONS)
        elements.append(areas.opts(fill_alpha="alpha", line_width=0, **options))
    if drawing.lines:
        lines = hv.Contours(_split_paths(glyph_data["lines"]), vdims=_PATH_DIMENSIONS)
        elements.append(lines.opts(alpha="alpha", line_width="width", line_dash="dash", **options))
    if drawing.markers:
        columns = glyph_data["markers"]
        colours = [f"#{rgba:08x}" for rgba in columns["colour"].tolist()]
        markers = hv.Points((columns["x"], columns["y"], colours, columns["size"]), vdims=["colour", "size"])
        elements.append(markers.opts(size="size", line_width=0, **options))
    return elements


def _split_paths(columns: Columns) -> list[dict[str, Any]]:
    rows = zip(*(columns[name] for name in ("xs", "ys", *_PATH_DIMENSIONS)), strict=True)
    return [dict(zip(("x", "y", *_PATH_DIMENSIONS), row, strict=True)) for row in rows]


def _get_axis_options(name: str, axis: Axis) -> dict[str, Any]:
    """The label is user text, which `_configure_figure` sets as plain text. Tick labels are never user text here."""
    options = {f"{name}label": "", f"{name}lim": (axis.low, axis.high)}
    if axis.ticks is None:
        return options | {f"{name}ticks": 4, f"{name}formatter": BasicTickFormatter(power_limit_high=8)}
    return options | {f"{name}ticks": list(axis.ticks.items())}
