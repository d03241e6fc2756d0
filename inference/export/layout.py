"""Arranges drawings in a figure of fixed width, whose height grows to fit its text. Lengths are in points."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes

from inference.export.rendering import POINTS_PER_PIXEL, JournalFigure, add_legend, render_drawing, use_journal_style
from inference.export.text_layout import wrap_text
from inference.geometry.drawing import Drawing, LegendEntry, Size
from inference.geometry.palette import OUTLIER_COLOUR

_Y_AXIS_WIDTH = 50
_LOWER_PANEL_RATIO = 0.36  # of its height to that of the upper panel


@dataclass(frozen=True)
class FigureLayout:
    width: float
    title: str = ""
    status_warning: str = ""

    @property
    def plot_size(self) -> Size:
        """The size in pixels of a drawing for `render_plot`."""
        return Size((self.width - _Y_AXIS_WIDTH) / POINTS_PER_PIXEL, (100 + 0.22 * self.width) / POINTS_PER_PIXEL)

    @property
    def square_size(self) -> Size:
        """The size in pixels of a drawing for `render_square`."""
        return Size((self.width - 8) / POINTS_PER_PIXEL, 0.92 * self.width / POINTS_PER_PIXEL)

    def render_plot(self, drawing: Drawing) -> JournalFigure:
        """Return a figure of `drawing` and its lower panel, if it has one."""
        width, height = (POINTS_PER_PIXEL * length for length in self.plot_size)
        panels = [drawing, drawing.lower_panel] if drawing.lower_panel else [drawing]
        heights = [height, _LOWER_PANEL_RATIO * height][: len(panels)]
        with use_journal_style():
            figure = self._create_figure(sum(heights))
            column = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
            for axes, panel, panel_height in zip(column, panels, heights, strict=True):
                render_drawing(axes, panel, width, panel_height)
                axes.label_outer()
            figure.align_ylabels()
            return self._finalize_figure(figure, drawing.legend_entries, list(column), sum(heights))

    def render_square(self, drawing: Drawing) -> JournalFigure:
        """Return a figure of a drawing that contains its ticks and labels, such as the corner plot."""
        width, height = (POINTS_PER_PIXEL * length for length in self.square_size)
        with use_journal_style():
            figure = self._create_figure(height)
            render_drawing(axes := figure.subplots(), drawing, width, height)
            axes.set_axis_off()
            for text in axes.texts:
                text.set_in_layout(False)
            return self._finalize_figure(figure, drawing.legend_entries, [axes], height)

    def render_grid(
        self,
        drawings: Sequence[Drawing],
        column_count: int,
        row_height: float,
        legend_entries: Sequence[LegendEntry],
        titles: Sequence[str] = (),
    ) -> JournalFigure:
        """Return a figure of `drawings` in row-major order, with one legend."""
        row_count = math.ceil(len(drawings) / column_count)
        with use_journal_style():
            figure = self._create_figure(row_count * (row_height + 40))
            cells = [figure.add_subplot(row_count, column_count, index + 1) for index in range(len(drawings))]
            for axes, drawing in zip(cells, drawings, strict=True):
                has_y_axis = drawing.y.ticks != {}
                width = self.width / column_count - (_Y_AXIS_WIDTH + 15 if has_y_axis else 10)
                render_drawing(axes, drawing, width, row_height)
                axes.spines.left.set_visible(has_y_axis)
            for axes, title in zip(cells, titles, strict=False):
                axes.set_title(title)
            return self._finalize_figure(figure, legend_entries, cells[::column_count], row_count * row_height)

    def _create_figure(self, axes_height: float) -> JournalFigure:
        return JournalFigure((self.width / 72, (axes_height + 250) / 72), layout="constrained")

    def _finalize_figure(
        self, figure: JournalFigure, legend_entries: Sequence[LegendEntry], column: Sequence[Axes], axes_height: float
    ) -> JournalFigure:
        """Add the title and the legend, and resize `figure` so that the heights in `column` sum to `axes_height`."""
        if heading := "\n".join(wrap_text(text, self.width) for text in (self.status_warning, self.title) if text):
            figure.suptitle(heading, size=7, color=OUTLIER_COLOUR if self.status_warning else "black")
        add_legend(figure, legend_entries, self.width)
        engine = figure.get_layout_engine()
        assert engine is not None
        engine.set(hspace=0, wspace=0.03)  # type: ignore[call-arg]
        engine.execute(figure)
        axes_inches = sum(axes.get_position().height for axes in column) * figure.get_figheight()
        figure.set_figheight(figure.get_figheight() + axes_height / 72 - axes_inches)
        engine.execute(figure)
        figure.set_layout_engine(None)  # every image format uses this layout
        return figure
