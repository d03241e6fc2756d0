"""The Sampling and Periods tabs."""

from dataclasses import replace

import panel as pn

from app.page.session import Session
from app.page.state import ViewState
from app.page.template_pane import Action, TemplatePane
from app.page.views import View, WidgetUpdate, combine_updates, get_selected_group
from app.plots.holoviews_plot import HoloViewsPlot
from app.plots.thumbnail import render_thumbnail
from inference import Result
from inference.geometry import (
    create_ecdf_plot,
    create_folded_thumbnail,
    create_periodogram_plot,
    create_trace_plot,
    get_period,
)

_MAX_MODE_COUNT = 6


class SamplingTab(View):
    """One parameter's ECDF beside a Gaussian's, and its trace."""

    tab = "Sampling"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._toolbar = TemplatePane(session.state, "sampling", {"parameter": self._set_parameter})
        self._ecdf_plot, self._trace_plot = HoloViewsPlot("ecdf"), HoloViewsPlot("trace")
        plots = pn.Row(self._ecdf_plot.pane, self._trace_plot.pane, sizing_mode="stretch_both")
        self.panel = pn.Column(self._toolbar, plots, sizing_mode="stretch_both")

    def select_inputs(self, state: ViewState) -> tuple[object, ...]:
        return state.style.group, state.settings.parameter

    def prepare_update(self, fit: Result, state: ViewState) -> WidgetUpdate:
        _, group = get_selected_group(fit, state)
        name = state.settings.parameter if state.settings.parameter in group.chains else next(iter(group.chains))
        ecdf, trace = create_ecdf_plot(name, group.draws[name]), create_trace_plot(name, group.chains[name])
        return combine_updates(
            self._toolbar.render_template(
                names=list(group.chains), name=name, legend_entries=ecdf.legend_entries + trace.legend_entries
            ),
            self._ecdf_plot.render_drawing(ecdf),
            self._trace_plot.render_drawing(trace),
        )

    def _set_parameter(self, action: Action) -> None:
        state = self.session.state
        state.settings = replace(state.settings, parameter=action.value)


class PeriodsTab(View):
    """The periodogram, and each posterior mode with its period, its probability and its folded curve."""

    tab = "Periods"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._mode_list = TemplatePane(session.state, "periods", {"fold": self._fold_plot}, sizing_mode="stretch_both")
        self._periodogram_plot = HoloViewsPlot("periodogram")
        self.panel = pn.Row(self._periodogram_plot.pane, self._mode_list, sizing_mode="stretch_both")

    def is_applicable(self, fit: Result | None) -> bool:
        return fit is not None and fit.groups[0].periodogram is not None

    def select_inputs(self, state: ViewState) -> tuple[object, ...]:
        return state.style.group, state.style.mode

    def prepare_update(self, fit: Result, state: ViewState) -> WidgetUpdate:
        _, group = get_selected_group(fit, state)
        if group.periodogram is None:
            return self._mode_list.render_template(modes=[], selected_index=0)
        indexed_modes = list(enumerate(group.modes[:_MAX_MODE_COUNT]))
        periods, power = group.periodogram
        drawing = create_periodogram_plot(periods, power, [get_period(group, index) or 0 for index, _ in indexed_modes])
        modes = [
            (mode, render_thumbnail(create_folded_thumbnail(group, index, fit.dataset)))
            for index, mode in indexed_modes
        ]
        return combine_updates(
            self._mode_list.render_template(
                modes=modes, period_name=group.curve.period_name, selected_index=state.style.mode
            ),
            self._periodogram_plot.render_drawing(drawing),
        )

    def _fold_plot(self, action: Action) -> None:
        self.session.state.update_style(mode=int(action.key), folded=True)
