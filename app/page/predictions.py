"""The Priors and Checks tabs: prior and posterior predictive plots."""

from typing import Any

import panel as pn

from app.page.session import Session
from app.page.state import ViewState
from app.page.template_pane import TemplatePane
from app.page.views import View, WidgetUpdate, combine_updates, get_selected_group
from app.plots.canvas import Canvas
from app.plots.glyph_data import SECONDARY_MARKER_SCALE, build_glyph_data
from app.plots.holoviews_plot import HoloViewsPlot
from inference import Result
from inference.explore import (
    compute_residual_quantiles,
    compute_sensitivities,
    simulate_posterior_predictive,
    simulate_prior_predictive,
)
from inference.geometry import Drawing, create_predictive_plot, create_quantile_plot
from inference.results import GroupResult

_AXIS_STYLE = {"axis_label_text_font_size": "11px", "major_label_text_font_size": "10px", "axis_label_standoff": 2}
_CHECK_OPTIONS = {
    "backend_opts": {f"{axis}.{name}": value for axis in ("xaxis", "yaxis") for name, value in _AXIS_STYLE.items()}
}


class _CaptionedPlot:
    """A plot's pane below its title, hint and legend."""

    def __init__(self, state: ViewState, pane: Any, hint: str) -> None:
        self._caption, self._hint = TemplatePane(state, "plot_caption"), hint
        self.panel = pn.Column(self._caption, pane, sizing_mode="stretch_both", styles={"flex": "1 1 0"})

    def render_caption(self, title: str, drawing: Drawing) -> WidgetUpdate:
        return self._caption.render_template(title=title, hint=self._hint, legend_entries=drawing.legend_entries)


class PriorsTab(View):
    """Its plot follows a dragged prior, so it uses a `Canvas`, which is created when the tab is first opened."""

    tab = "Priors"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._canvas: Canvas | None = None
        self._pane = pn.pane.Bokeh(margin=0, sizing_mode="stretch_both", min_height=110)
        self._plot = _CaptionedPlot(session.state, self._pane, "They should allow the real data.")
        self._table = TemplatePane(session.state, "sensitivity", sizing_mode="stretch_both", margin=(4, 0, 0, 20))
        self.panel = pn.Row(self._plot.panel, self._table, sizing_mode="stretch_both")

    def select_inputs(self, state: ViewState) -> tuple[object, ...]:
        return (state.style.group,)

    def prepare_update(self, fit: Result, state: ViewState) -> WidgetUpdate:
        _, group = get_selected_group(fit, state)
        drawing = create_predictive_plot(simulate_prior_predictive(group), fit.dataset)
        glyph_data = build_glyph_data(drawing, SECONDARY_MARKER_SCALE)

        def show_plot() -> None:
            if self._canvas is None:
                self._canvas = Canvas(name="prior", sizing_mode="stretch_both", tools="", toolbar_location=None)
                for axis in self._canvas.figure.axis:
                    axis.update(**_AXIS_STYLE)
                self._pane.object = self._canvas.figure
            self._canvas.set_axes(drawing)
            self._canvas.set_data(glyph_data)

        return combine_updates(
            show_plot,
            self._plot.render_caption(_format_title("What the priors expect", group), drawing),
            self._table.render_template(group=group, sensitivities=compute_sensitivities(group) if fit.final else {}),
        )


class ChecksTab(View):
    tab = "Checks"
    renders_during_drag = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        state = session.state
        self._prediction_plot = HoloViewsPlot("prediction", _CHECK_OPTIONS, min_height=110)
        self._quantile_plot = HoloViewsPlot("quantiles", _CHECK_OPTIONS, min_height=110)
        self._prediction = _CaptionedPlot(
            state, self._prediction_plot.pane, "The real data should look like the predicted."
        )
        self._quantiles = _CaptionedPlot(state, self._quantile_plot.pane, "Nearly all should lie within the band.")
        self.panel = pn.Row(self._prediction.panel, self._quantiles.panel, sizing_mode="stretch_both")

    def select_inputs(self, state: ViewState) -> tuple[object, ...]:
        return state.style.group, state.style.mode

    def prepare_update(self, fit: Result, state: ViewState) -> WidgetUpdate:
        _, group = get_selected_group(fit, state)
        prediction = simulate_posterior_predictive(group, min(state.style.mode, len(group.modes) - 1))
        prediction_drawing = create_predictive_plot(prediction, fit.dataset)
        quantile_drawing = create_quantile_plot(group, compute_residual_quantiles(prediction))
        return combine_updates(
            self._prediction.render_caption(_format_title("What the fit expects", group), prediction_drawing),
            self._quantiles.render_caption("Residuals in order", quantile_drawing),
            self._prediction_plot.render_drawing(prediction_drawing),
            self._quantile_plot.render_drawing(quantile_drawing),
        )


def _format_title(title: str, group: GroupResult) -> str:
    return f"{title} of {group.name}" if group.name else title
