"""The renderers of a `Drawing`."""

import re

import numpy as np
from bokeh.models import Plot

from app.plots.glyph_data import build_glyph_data
from app.plots.holoviews_plot import HoloViewsPlot
from app.plots.thumbnail import render_thumbnail
from inference.geometry.drawing import Axis, Drawing, LineStyle, Markers, Path

RED, BLUE = LineStyle("#ff0000"), LineStyle("#0000ff")


def create_drawing(*lines, markers=(), x_axis=None):
    paths = [Path(np.array(x, float), np.array(y, float), style) for x, y, style in lines]
    return Drawing(x_axis or Axis(0, 10), Axis(0, 1), [], paths, list(markers))


def test_a_thumbnail_has_a_gap_where_a_line_is_not_finite():
    markers = Markers(np.array([1, np.nan, 2]), np.full(3, 0.5), np.zeros((3, 3), np.uint8), 4)
    drawing = create_drawing(([0, 1, 2, 3, 4], [0, 1, np.inf, 0.5, 0.25], RED), ([], [], RED), markers=[markers])
    expected = ["M0 1000 100 0M300 500 400 750", "", "M100 500h0M200 500h0"]
    assert re.findall(r' d="(.*?)"', render_thumbnail(drawing)) == expected


def test_lines_of_one_style_are_joined_with_nan():
    drawing = create_drawing(([0, 1], [0, 0], RED), ([2, 3], [1, 1], BLUE), ([4, 5], [0, 1], RED))
    lines = build_glyph_data(drawing)["lines"]
    assert lines["colour"] == [RED.colour, BLUE.colour]
    np.testing.assert_array_equal([lines["xs"][0], lines["ys"][0]], [[0, 1, np.nan, 4, 5], [0, 0, np.nan, 0, 1]])


def test_a_holoviews_plot_updates_its_data_range_ticks_and_plain_text_label():
    plot = HoloViewsPlot("plot")
    plot.render_drawing(create_drawing(([0, 1], [0, 1], RED), x_axis=Axis(0, 1, "first", {0.5: "a"})))()
    figure = plot.pane.get_root().select_one({"type": Plot})
    plot.render_drawing(create_drawing(([5, 7], [1, 0], RED), x_axis=Axis(5, 7, "$$x^$$", {6.5: "b"})))()
    assert list(figure.renderers[0].data_source.data["xs"][0]) == [5, 7]
    assert (figure.x_range.start, figure.x_range.end) == (5, 7)
    assert figure.xaxis[0].major_label_overrides == {6.5: "b"}
    assert figure.xaxis[0].axis_label.text == "$$x^$$"
