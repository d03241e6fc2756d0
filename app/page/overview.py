"""The Overview tab: one row for each of many groups, added as they are fitted. A click on a row opens its group."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import panel as pn

from app.page.fit_controller import MAX_PLOTTED_GROUPS, OVERVIEW_THRESHOLD
from app.page.paged_table import PagedTable
from app.page.session import Session
from app.page.state import ViewState
from app.page.template_pane import TEMPLATES, Action, ActionHandlers, TemplatePane
from app.page.views import View, WidgetUpdate, combine_updates
from app.scheduling.jobs import Job
from inference import Analysis, Result, Table
from inference.batches import SeriesResult, fit_each_group, get_natural_sort_key

type Rows = tuple[Mapping[str, Any], ...]

_UPDATE_INTERVAL_SECONDS = 0.5
_CELL_MACROS: Any = TEMPLATES.get_template("overview_cells.html").module


class Overview(View):
    tab = "Overview"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._state, self._runner = session.state, session.create_runner()
        self._fitted_inputs: tuple[Table, Analysis] | None = None  # of `state.overview.rows`
        self._announced_groups: tuple[Table, int] | None = None  # for which this tab was last opened automatically
        handlers: ActionHandlers = {
            "show_all": lambda _: session.update_analysis(only=None),
            "search": self._set_search_text,
            "stop": lambda _: self._stop_fitting(),
            "start": lambda _: self._start_fitting(),
        }
        self._toolbar = TemplatePane(session.state, "overview", handlers)
        self._table = PagedTable(
            "Overview", lambda row: session.update_analysis(only=row["name"]), ["flagged", "warnings"]
        )
        self.panel = pn.Column(self._toolbar, self._table.panel, sizing_mode="stretch_both")
        self._state.watch_fields(self._update_job, "table", "analysis", "fit", "is_current", "activity", "tab")

    def is_applicable(self, fit: Result | None) -> bool:
        return fit is not None and fit.dataset.group_count > OVERVIEW_THRESHOLD

    def select_inputs(self, state: ViewState) -> tuple[object, ...]:
        return (state.overview,)

    def prepare_update(self, fit: Result, state: ViewState) -> WidgetUpdate:
        overview, group = state.overview, fit.groups[0]
        parameter_titles = {column: group.parameters[name].label for column, name in _get_parameters(fit).items()}
        titles = {"group": fit.analysis.group or "Group", "n": "n", **parameter_titles}
        titles |= {"flagged": "Flagged", "warnings": "Warnings"}
        rows = [row for row in overview.rows if overview.search_text.casefold() in row["name"].casefold()]
        rows = [
            {**row, "group": rank}
            | ({"group_html": row["selected_group_html"]} if row["name"] == fit.analysis.only else {})
            for rank, row in enumerate(sorted(rows, key=lambda row: row["name_key"]))
        ]
        frame = pd.DataFrame(rows, columns=["name", *titles, *(f"{column}_html" for column in titles)])
        show_toolbar = self._toolbar.render_template(
            overview=overview,
            group_count=fit.dataset.group_count,
            can_show_all=fit.analysis.only is not None and fit.dataset.group_count <= MAX_PLOTTED_GROUPS,
        )
        show_table = partial(self._table.show_frame, frame, titles, ["group", "warnings"], page_key=fit.dataset.table)
        return combine_updates(show_toolbar, show_table)

    def _update_job(self) -> None:
        """Any change but that of the open group discards the rows; they are refitted while the tab is open."""
        state = self._state
        if self._fitted_inputs and self._fitted_inputs != (state.table, _select_all_groups(state.analysis)):
            self._runner.cancel_jobs()
            self._fitted_inputs = None
            state.overview = replace(state.overview, rows=(), is_running=False)
        if not (state.fit and self.is_applicable(state.fit) and state.is_current):
            return
        table = state.fit.dataset.table
        if self._announced_groups != (groups := (table, state.fit.dataset.group_count)):
            self._announced_groups = groups
            state.tab = self.tab
        if not self._fitted_inputs and state.activity == "idle" and state.tab == self.tab:
            self._fitted_inputs = table, _select_all_groups(state.analysis)
            self._start_fitting()

    def _start_fitting(self) -> None:
        state = self._state
        if not (state.fit and self._fitted_inputs):
            return
        group_count = state.fit.dataset.group_count

        def receive_rows(rows: Rows) -> None:
            state.overview = replace(state.overview, rows=rows, is_running=len(rows) < group_count)

        generate_rows = partial(_generate_rows, state.fit, state.overview.rows)
        generate_results = partial(self.session.run_scheduled, generate_rows, lambda rows: len(rows) == group_count)
        self._runner.start_job(Job(generate_results, receive_rows, self._handle_failure))
        state.overview = replace(state.overview, is_running=True)

    def _stop_fitting(self) -> None:
        self._runner.cancel_jobs()
        self._state.overview = replace(self._state.overview, is_running=False)

    def _handle_failure(self, error: Exception) -> None:
        self._stop_fitting()
        self._state.report_error(error)

    def _set_search_text(self, action: Action) -> None:
        self._state.overview = replace(self._state.overview, search_text=action.value.strip())


def _select_all_groups(analysis: Analysis) -> Analysis:
    return analysis.model_copy(update={"only": None, "reference": None})


def _get_parameters(fit: Result) -> dict[str, str]:
    """Return the name of each listed parameter by its column. A name can be user text, so it cannot be the column."""
    group = fit.groups[0]
    return {f"parameter_{index}": name for index, name in enumerate(group.free_curve_names or group.summaries)}


def _generate_rows(fit: Result, previous_rows: Rows) -> Iterator[Rows]:
    """Fit the groups after those in `previous_rows`. Yield all rows so far at intervals, and at the end."""
    rows, parameters, update_time = list(previous_rows), _get_parameters(fit), time.monotonic()
    for result in fit_each_group(fit.dataset.table, _select_all_groups(fit.analysis), len(rows)):
        rows.append(_create_row(result, parameters))
        if len(rows) == fit.dataset.group_count or time.monotonic() - update_time > _UPDATE_INTERVAL_SECONDS:
            yield tuple(rows)
            update_time = time.monotonic()


def _create_row(result: SeriesResult, parameters: Mapping[str, str]) -> dict[str, Any]:
    """Return the sort key and the markup of each cell. A missing key sorts last in either direction."""
    row = {
        "name": result.name,
        "name_key": get_natural_sort_key(result.name),
        "group_html": _CELL_MACROS.render_group(result, is_selected=False),
        "selected_group_html": _CELL_MACROS.render_group(result, is_selected=True),
        "n": result.point_count,
        "n_html": str(result.point_count),
        "flagged": None if result.failure else result.flagged_count,
        "flagged_html": _CELL_MACROS.render_flagged(result),
        # By failure, then non-convergence, then the number of warnings.
        "warnings": 10_000 * bool(result.failure) + 1000 * (not result.converged) + len(result.warnings),
        "warnings_html": _CELL_MACROS.render_warnings(result),
    }
    for column, name in parameters.items():
        summary = result.summaries.get(name)
        row |= {column: summary.median if summary else None, f"{column}_html": _CELL_MACROS.render_summary(summary)}
    return row
