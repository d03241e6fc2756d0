"""The Compare tab. While it is open, it keeps a comparison up to date with the final fit."""

from dataclasses import replace
from functools import partial

import panel as pn

from app.page.model_options import get_curve_fields, get_likelihood_fields
from app.page.session import Session
from app.page.state import ViewState
from app.page.template_pane import Action, ActionHandlers, TemplatePane
from app.page.views import View, WidgetUpdate, combine_updates
from app.plots.holoviews_plot import HoloViewsPlot
from app.scheduling.jobs import Job
from inference import Analysis, Result
from inference.explore import Comparison, ComparisonRow, stream_comparison
from inference.geometry import NEUTRAL_COLOUR, Axis, Drawing, Interval, create_forest_strips, get_group_colour
from inference.models import CURVES, LIKELIHOODS

# The forest plot covers an empty column of the table. These must match comparison.html and `.compare` in page.css.
_HEADER_HEIGHT, _ROW_HEIGHT = 24, 18  # pixels
_MIN_TABLE_WIDTH = 880  # pixels; a narrower tab scrolls
_FOREST_POSITION = {"position": "absolute", "top": "0", "left": "31%", "width": "24%"}
_FOREST_OPTIONS = {"xaxis": "top", "yaxis": None, "show_grid": False, "border": 0, "fontsize": {"ticks": "10px"}}
_FOREST_MARGINS = {"plot.min_border_top": _HEADER_HEIGHT, "plot.min_border_left": 16, "plot.min_border_right": 16}


class ComparisonTab(View):
    tab = "Compare"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._state, self._runner = session.state, session.create_runner()
        # The inputs of the comparison that is running or finished.
        self._compared_fit: Result | None = None
        self._compared_curves: tuple[str, ...] = ()
        self._forest_inputs: tuple[Comparison | None, str] = None, ""
        handlers: ActionHandlers = {
            "toggle_curve": self._toggle_curve,
            "compare_likelihoods": lambda _: self._set_curves(()),
            "use_model": self._use_model,
            "quantity": self._set_quantity,
        }
        self._toolbar = TemplatePane(session.state, "comparison_bar", handlers)
        self.table = TemplatePane(session.state, "comparison", handlers)
        plot_options = _FOREST_OPTIONS | {"backend_opts": _FOREST_MARGINS}
        self._forest = HoloViewsPlot("forest", plot_options, sizing_mode="stretch_width", min_height=None)
        forest = pn.Column(self._forest.pane, styles=_FOREST_POSITION)
        styles = {"position": "relative", "min-width": f"{_MIN_TABLE_WIDTH}px"}
        content = pn.Column(self.table, forest, sizing_mode="stretch_width", styles=styles)
        body = pn.Column(content, sizing_mode="stretch_both", scroll=True, styles={"min-height": "0"})
        self.panel = pn.Column(self._toolbar, body, sizing_mode="stretch_both")
        self._state.watch_fields(self._update_job, "tab", "fit", "is_current", "activity", "settings")

    def select_inputs(self, state: ViewState) -> tuple[object, ...]:
        return state.comparison, state.comparison_progress, state.settings.against, state.settings.quantity

    def prepare_update(self, fit: Result, state: ViewState) -> WidgetUpdate:
        comparison, quantity = state.comparison, ""
        if comparison and comparison.between == "likelihood" and comparison.comparable_keys:
            is_available = state.settings.quantity in comparison.comparable_keys
            quantity = state.settings.quantity if is_available else comparison.comparable_keys[0]
        is_stale = state.comparison_progress is not None or self._compared_fit is not fit
        curve_labels = {name: curve.label for name, curve in CURVES.items() if _is_alternative_curve(name, fit)}
        updates: list[WidgetUpdate] = [
            self._toolbar.render_template(state=state, curve_labels=curve_labels, is_stale=is_stale),
            self.table.render_template(comparison=comparison, quantity=quantity, is_stale=is_stale),
        ]
        if comparison and (comparison is not self._forest_inputs[0] or quantity != self._forest_inputs[1]):
            self._forest_inputs = comparison, quantity
            height = _HEADER_HEIGHT + _ROW_HEIGHT * len(comparison.table_rows)
            updates.append(partial(setattr, self._forest.pane, "height", height))
            updates.append(self._forest.render_drawing(_create_forest_plot(comparison, quantity)))
        styles = {"opacity": "0.45" if is_stale else "1"}
        updates.append(partial(self._forest.pane.param.update, visible=comparison is not None, styles=styles))
        return combine_updates(*updates)

    def _update_job(self) -> None:
        state, fit, curves = self._state, self._state.fit, self._state.settings.against
        if not (state.tab == self.tab and fit and fit.final and state.is_idle_and_current):
            if state.comparison_progress is not None:
                self._runner.cancel_jobs()
                self._compared_fit = state.comparison_progress = None
        elif fit is not self._compared_fit or curves != self._compared_curves:
            self._compared_fit, self._compared_curves = fit, curves
            alternatives = [name for name in curves if _is_alternative_curve(name, fit)]
            analysis = fit.analysis if alternatives else _keep_likelihood_priors(state.analysis, fit)
            generate_steps = partial(stream_comparison, fit.dataset.table, analysis, alternatives)
            run_steps = partial(self.session.run_scheduled, generate_steps, lambda step: isinstance(step, Comparison))
            self._runner.start_job(Job(run_steps, self._receive_step, self._handle_failure))
            state.comparison_progress = 0.0

    def _receive_step(self, step: float | Comparison) -> None:
        if isinstance(step, Comparison):
            self._state.param.update(comparison=step, comparison_progress=None)
        else:
            self._state.comparison_progress = step

    def _handle_failure(self, error: Exception) -> None:
        self._state.param.update(comparison=None, comparison_progress=None)
        self._state.report_error(error)

    def _set_quantity(self, action: Action) -> None:
        self._state.settings = replace(self._state.settings, quantity=action.value)

    def _set_curves(self, names: tuple[str, ...]) -> None:
        self._state.settings = replace(self._state.settings, against=names)

    def _toggle_curve(self, action: Action) -> None:
        names = self._state.settings.against
        self._set_curves(tuple(name for name in CURVES if (name in names) != (name == action.value)))

    def _use_model(self, action: Action) -> None:
        state, comparison = self._state, self._state.comparison
        if comparison is None or action.key not in comparison.fits:
            return
        selected, previous = comparison.fits[action.key].analysis, comparison.primary_fit.analysis
        if comparison.between == "likelihood":
            return self.session.update_analysis(**get_likelihood_fields(state, selected.likelihood_name))
        self.session.update_analysis(**get_curve_fields(state, selected.curve))
        if previous.formula is None:
            self._set_curves(tuple(dict.fromkeys((*state.settings.against, previous.curve_name))))


def _is_alternative_curve(name: str, fit: Result) -> bool:
    analysis = fit.analysis
    return bool(analysis.x) and (analysis.formula is not None or name != analysis.curve_name)


def _keep_likelihood_priors(analysis: Analysis, fit: Result) -> Analysis:
    """Return `analysis` with the priors that `fit` uses and those that the user has set under other likelihoods."""
    names = {parameter.name for likelihood in LIKELIHOODS.values() for parameter in likelihood.parameters}
    return analysis.keep_priors(names | fit.analysis.priors.keys())


def _create_forest_plot(comparison: Comparison, quantity: str) -> Drawing:
    """Plot the estimates of `quantity`, or if it is empty the LOO scores relative to the best, ± 2 standard errors."""

    def get_interval(entry: ComparisonRow) -> tuple[Interval, str] | None:
        colour, loo = get_group_colour(0) if entry.fit else NEUTRAL_COLOUR, entry.loo_summary
        if estimate := entry.estimates.get(quantity):
            return (estimate.lower, estimate.value, estimate.upper), colour
        if loo and not quantity:
            centre, half_width = -loo.elpd_difference, 2 * loo.elpd_difference_se
            return (centre - half_width, centre, centre + half_width), colour
        return None

    reference_value = comparison.get_reference_value(quantity) if quantity else 0.0
    strips = create_forest_strips([get_interval(entry) for entry in comparison.table_rows], reference_value)
    drawing = Drawing(strips[0].x, Axis(1 - 2 * len(strips), 1))
    for index, strip in enumerate(strips):  # each strip spans y from -1 to 1
        drawing.lines += [replace(line, y=line.y - 2 * index) for line in strip.lines]
        drawing.markers += [replace(markers, y=markers.y - 2 * index) for markers in strip.markers]
    return drawing
