"""A Bokeh figure that renders any drawing by replacing only its data. It draws the plots that follow a drag."""

from collections.abc import Callable
from typing import Any

from bokeh import models
from bokeh.core.properties import value
from bokeh.plotting import figure

from app.plots.glyph_data import FONT_SIZES, Columns, build_glyph_data
from inference.geometry import Axis, Drawing, Size

_SIZE_STEP = 8  # pixels; a smaller change of size is not reported
_MIN_FRAME_SIZE = 60  # pixels; a smaller frame has not been laid out yet
_EMPTY_PATH = {"xs": [], "ys": [], "colour": "black", "alpha": 0, "width": 0, "dash": "solid"}


class Canvas:
    """`options` go to `bokeh.plotting.figure`. A canvas with an `upper_canvas` shares that one's x range."""

    def __init__(self, *, has_axes: bool = True, upper_canvas: Canvas | None = None, **options: Any) -> None:
        default_options: dict[str, Any] = {
            "x_range": upper_canvas.figure.x_range if upper_canvas else models.Range1d(),
            "y_range": models.Range1d(),
            "tools": "pan,box_zoom,wheel_zoom,reset" if has_axes else "",
            "toolbar_location": "right" if has_axes and not upper_canvas else None,
            "outline_line_color": None,
        }
        self.figure: Any = figure(**default_options | options)
        plot: Any = self.figure
        plot.toolbar.update(logo=None, autohide=True)
        plot.toolbar_inner = True
        plot.axis.visible = plot.grid.visible = has_axes
        empty_data = build_glyph_data(Drawing(Axis(0, 1), Axis(0, 1)))
        self._sources = sources = {name: models.ColumnDataSource(columns) for name, columns in empty_data.items()}
        plot.patches("xs", "ys", fill_color="colour", fill_alpha="alpha", line_color=None, source=sources["areas"])
        line_style = {"line_color": "colour", "line_alpha": "alpha", "line_width": "width", "line_dash": "dash"}
        plot.multi_line("xs", "ys", source=sources["lines"], **line_style)
        marker_style = {"marker": "shape", "color": "colour", "fill_alpha": "fill_alpha", "line_width": "line_width"}
        self._marker_renderer = plot.scatter("x", "y", size="size", source=sources["markers"], **marker_style)
        self._marker_renderer.update(selection_glyph=None, nonselection_glyph=None)
        font = {"text_align": "align", "text_baseline": "middle", "text_font": value("Roboto")}
        self._text_glyphs = [
            plot.text("x", "y", "text", source=sources[f"labels-{size}"], text_font_size=f"{size}px", **font).glyph
            for size in FONT_SIZES
        ]
        self._x_axis = _AxisController(plot.xaxis[0], plot.xgrid[0], plot.x_range, tick_count=5)
        self._y_axis = _AxisController(plot.yaxis[0], plot.ygrid[0], plot.y_range, tick_count=3 if upper_canvas else 5)

    def set_axes(self, drawing: Drawing, zoom_key: object = None) -> None:
        """Apply the axes of `drawing`. The user's zoom is kept until `zoom_key` changes."""
        self._x_axis.set_axis(drawing.x, zoom_key)
        self._y_axis.set_axis(drawing.y, zoom_key)

    def set_data(self, glyph_data: dict[str, Columns]) -> None:
        """Replace the data of every glyph.

        BokehJS rebuilds a glyph's spatial index asynchronously, and a layout change in the same patch paints with the
        old index. Path glyphs throw on an index past their last row, so their row count never decreases.
        """
        for name, source in self._sources.items():
            columns = glyph_data[name]
            source.data = _pad_paths(columns, len(source.data["xs"])) if "xs" in columns else columns

    def set_dark_theme(self, is_dark: bool) -> None:
        for glyph in self._text_glyphs:
            glyph.text_color = "#d5dae1" if is_dark else "#39424e"

    def on_point_click(self, callback: Callable[[int], None]) -> None:
        """Call `callback` with the index in `Result.points` of a clicked point, and add a tooltip to the points."""
        source = self._sources["markers"]

        def handle_selection(attr: str, old: list[int], new: list[int]) -> None:
            point_indices = source.data["point_index"]
            hits = [int(point_indices[index]) for index in new if index < len(point_indices)]
            source.selected.indices = []
            if clicked_indices := [index for index in hits if index >= 0]:
                callback(clicked_indices[0])

        hover_tool = models.HoverTool(
            tooltips="Row @row, outlier probability @p_outlier{0.00}",
            filters={"@row": models.CustomJS(code="export default (args, tool, {value}) => value > 0")},
            limit=1,
            renderers=[self._marker_renderer],
            visible=False,
        )
        self.figure.add_tools(hover_tool, models.TapTool(renderers=[self._marker_renderer], visible=False))
        source.selected.on_change("indices", handle_selection)

    def on_resize(self, callback: Callable[[Size], object]) -> None:
        """Call `callback` with the size of the frame inside the axes, rounded down to `_SIZE_STEP`."""
        frame_size = {"inner_width": 0, "inner_height": 0}

        def handle_resize(attr: str, old: object, new: int) -> None:
            previous_length, frame_size[attr] = frame_size[attr], int(new // _SIZE_STEP * _SIZE_STEP)
            if frame_size[attr] != previous_length and min(frame_size.values()) > _MIN_FRAME_SIZE:
                callback(Size(*frame_size.values()))

        for name in frame_size:
            self.figure.on_change(name, handle_resize)


class _AxisController:
    """Updates one Bokeh axis with its grid and range, and changes only the properties that differ."""

    def __init__(self, model: Any, grid: Any, axis_range: Any, tick_count: int) -> None:
        self._model, self._grid, self._range = model, grid, axis_range
        ticker = models.BasicTicker(desired_num_ticks=tick_count)
        self._automatic_ticks = ticker, models.BasicTickFormatter(power_limit_high=8)
        self._axis = Axis(0, 1)
        self._zoom_key: object = None
        model.ticker, model.formatter = self._automatic_ticks
        grid.ticker, grid.axis = None, model

    def set_axis(self, axis: Axis, zoom_key: object) -> None:
        model, axis_range = self._model, self._range
        is_zoomed = (axis_range.start, axis_range.end) != (axis_range.reset_start, axis_range.reset_end)
        (start, end), zoom_key = axis.display_limits, (zoom_key, axis.label, axis.descending)
        if not is_zoomed or zoom_key != self._zoom_key:
            axis_range.update(start=start, end=end)
        axis_range.update(reset_start=start, reset_end=end)
        if axis.label != self._axis.label:
            model.axis_label = create_axis_label(axis)
        if axis.ticks != self._axis.ticks:
            model.ticker, model.formatter = self._automatic_ticks if axis.ticks is None else _create_fixed_ticks(axis)
        model.major_label_orientation = 0.7 if axis.slanted else 0
        self._grid.visible = bool(axis.label)
        self._axis, self._zoom_key = axis, zoom_key


def create_axis_label(axis: Axis) -> models.PlainText | None:
    """Bokeh would parse `$$` in a `str` label as TeX."""
    return models.PlainText(text=axis.label) if axis.label else None


def _create_fixed_ticks(axis: Axis) -> tuple[models.Ticker, models.TickFormatter]:
    # `major_label_overrides` would parse a group's name as TeX; a formatter's output is always plain text.
    ticks = axis.ticks or {}
    arguments = {"positions": list(ticks), "labels": list(ticks.values())}
    formatter = models.CustomJSTickFormatter(args=arguments, code="return labels[positions.indexOf(tick)] ?? ''")
    return models.FixedTicker(ticks=list(ticks)), formatter


def _pad_paths(paths: Columns, row_count: int) -> Columns:
    """Return `paths`, extended to `row_count` rows with empty paths."""
    missing_count = row_count - len(paths["xs"])
    return {name: column + [_EMPTY_PATH[name]] * missing_count for name, column in paths.items()}
