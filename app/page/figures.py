"""The two plots that are always visible: the data with their fit, and the corner plot of the posterior."""

from dataclasses import replace
from typing import Any

import panel as pn

from app.page.points import find_point_index, get_point_key
from app.page.session import Session
from app.page.state import ViewState
from app.page.template_pane import Action, ActionHandlers, TemplatePane
from app.page.views import View, WidgetUpdate, get_selected_group
from app.plots.canvas import Canvas
from app.plots.glyph_data import build_glyph_data
from inference import Result
from inference.geometry import (
    PlotContext,
    create_corner_plot,
    create_data_plot,
    get_period,
    resolve_style,
    select_corner_draws,
)
from inference.models import LIKELIHOODS

_MAX_CORNER_PARAMETERS = 4  # with more, only the curve's parameters are drawn by default
_LOWER_PANEL_HEIGHT = 120  # pixels, including the x axis
_SLANTED_LABEL_HEIGHT = 30  # additional pixels
_MARGINS: dict[str, Any] = {"min_border_left": 64, "min_border_right": 8, "min_border_top": 10}


class DataPlot(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        state = session.state
        self._displayed_fit: Result | None = None
        self.canvas = Canvas(name="data", sizing_mode="stretch_both", **_MARGINS)
        lower_size: dict[str, Any] = {"sizing_mode": "stretch_width", "height": _LOWER_PANEL_HEIGHT}
        self.lower_canvas = Canvas(name="lower", upper_canvas=self.canvas, **lower_size, **_MARGINS)
        self.canvas.on_resize(lambda size: state.param.update(data_plot_size=size))
        self.canvas.on_point_click(self._select_point)
        self.lower_canvas.on_point_click(self._select_point)
        handlers: ActionHandlers = {
            "plain": lambda action: state.update_style(plain=action.value),
            "prediction": lambda action: state.update_style(prediction=action.value),
            "log_x": lambda action: state.update_style(log_x=action.value),
            "folded": lambda action: state.update_style(folded=action.value),
            "toggle_overlay": self._toggle_overlay,
        }
        self._toolbar, self._legend = TemplatePane(state, "plot_bar", handlers), TemplatePane(state, "legend")
        self._lower_pane = pn.pane.Bokeh(self.lower_canvas.figure, margin=0, **lower_size)
        upper_pane = pn.pane.Bokeh(self.canvas.figure, margin=0, sizing_mode="stretch_both")
        self.panel = pn.Column(self._toolbar, upper_pane, self._lower_pane, self._legend, sizing_mode="stretch_both")

    def select_inputs(self, state: ViewState) -> tuple[object, ...]:
        return state.style, state.overlay_results, state.pinned_fit, state.selected_point, state.data_plot_size

    def prepare_update(self, fit: Result, state: ViewState) -> WidgetUpdate:
        analysis, style = fit.analysis, resolve_style(fit, state.style)
        context = PlotContext(
            size=state.data_plot_size,
            overlay_results={**_get_pinned_overlay(fit, state.pinned_fit), **state.overlay_results},
            selected_index=find_point_index(fit, state.selected_point),
        )
        drawing = create_data_plot(fit, style, context)
        panels = [(self.canvas, drawing), (self.lower_canvas, drawing.lower_panel)]
        contents = [(canvas, panel, build_glyph_data(panel)) for canvas, panel in panels if panel]
        show_toolbar = self._toolbar.render_template(
            style=style,
            has_x=bool(analysis.x),
            is_periodic=get_period(fit.groups[0]) is not None,
            likelihood_labels={name: likelihood.label for name, likelihood in LIKELIHOODS.items()},
        )
        show_legend = self._legend.render_template(legend_entries=drawing.legend_entries)
        zoom_key = (id(fit.dataset.table), analysis.y, analysis.group, analysis.log, style.log_x, len(fit.groups))

        def update_widgets() -> None:
            self._displayed_fit = fit
            for canvas, panel, _ in contents:
                canvas.set_axes(panel, zoom_key)
            lower_figure = self.lower_canvas.figure
            lower_figure.visible = drawing.lower_panel is not None
            lower_height = _LOWER_PANEL_HEIGHT + _SLANTED_LABEL_HEIGHT * drawing.x.slanted
            lower_figure.height = self._lower_pane.height = lower_height
            self.canvas.figure.xaxis.visible = drawing.lower_panel is None
            for canvas, _, glyph_data in contents:
                canvas.set_data(glyph_data)
            show_toolbar()
            show_legend()

        return update_widgets

    def _select_point(self, point_index: int) -> None:
        if self._displayed_fit:
            point = get_point_key(self._displayed_fit, point_index)
            self.session.state.param.update(selected_point=point, tab="Outliers")

    def _toggle_overlay(self, action: Action) -> None:
        state = self.session.state
        names = state.style.overlays
        state.update_style(overlays=[name for name in LIKELIHOODS if (name in names) != (name == action.value)])


class CornerPlot(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        state = session.state
        self.canvas = Canvas(name="corner", has_axes=False, sizing_mode="stretch_both", min_border=2)
        self.canvas.on_resize(lambda size: state.param.update(corner_plot_size=size))
        handlers: ActionHandlers = {
            "group": lambda action: state.update_style(group=action.value),
            "mode": lambda action: state.update_style(mode=int(action.value)),
            "all_parameters": self._set_all_parameters,
        }
        self._toolbar, self._legend = TemplatePane(state, "corner_bar", handlers), TemplatePane(state, "legend")
        pane = pn.pane.Bokeh(self.canvas.figure, margin=0, sizing_mode="stretch_both")
        self.panel = pn.Column(self._toolbar, pane, self._legend, sizing_mode="stretch_both", margin=(0, 0, 0, 16))

    def select_inputs(self, state: ViewState) -> tuple[object, ...]:
        settings = state.settings
        return state.style.group, state.style.mode, settings.truths, settings.all_parameters, state.corner_plot_size

    def prepare_update(self, fit: Result, state: ViewState) -> WidgetUpdate:
        settings, (group_index, group) = state.settings, get_selected_group(fit, state)
        mode_index = min(state.style.mode, len(group.modes) - 1)
        all_draws = select_corner_draws(group, mode_index)
        default_draws = select_corner_draws(group, mode_index, _MAX_CORNER_PARAMETERS)
        draws = all_draws if settings.all_parameters else default_draws
        drawing = create_corner_plot(draws, state.corner_plot_size, settings.truths, group_index)
        glyph_data, show_legend = (
            build_glyph_data(drawing),
            self._legend.render_template(legend_entries=drawing.legend_entries),
        )
        show_toolbar = self._toolbar.render_template(
            fit=fit,
            group=group,
            mode_index=mode_index,
            has_optional_parameters=len(default_draws) < len(all_draws),
            all_parameters=settings.all_parameters,
        )

        def update_widgets() -> None:
            self.canvas.set_axes(drawing)
            self.canvas.set_data(glyph_data)
            show_toolbar()
            show_legend()

        return update_widgets

    def _set_all_parameters(self, action: Action) -> None:
        state = self.session.state
        state.settings = replace(state.settings, all_parameters=action.value)


def _get_pinned_overlay(fit: Result, pinned_fit: Result | None) -> dict[str, Result]:
    """Return `pinned_fit` as an overlay if it has the x and y columns of `fit`."""
    if pinned_fit and (pinned_fit.analysis.x, pinned_fit.analysis.y) == (fit.analysis.x, fit.analysis.y):
        return {"pinned": pinned_fit}
    return {}
