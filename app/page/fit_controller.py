"""Keeps the fit up to date with the open table and the analysis."""

from collections.abc import Generator, Set
from dataclasses import replace
from functools import partial

from param.parameterized import batch_call_watchers

from app.page.model_options import update_inactive_options
from app.page.state import ViewState
from app.scheduling.jobs import FitStream, Job, JobRunner
from inference import Analysis, Result, Table
from inference.dataset import build_dataset

OVERVIEW_THRESHOLD = 12  # more groups than this get an overview, and share a plot only on request
MAX_PLOTTED_GROUPS = 200


class FitController:
    """Previews share `runner`, so that a new fit cancels them."""

    def __init__(self, state: ViewState, runner: JobRunner, stream_fits: FitStream) -> None:
        self._state, self.runner, self.stream_fits = state, runner, stream_fits
        self.plots_all_groups = False  # whether the user has asked for more than `OVERVIEW_THRESHOLD` in one plot

    def set_analysis(self, analysis: Analysis) -> None:
        """Replace the analysis, and retain the options of the previous model. Call it in a batch with `start_fit`."""
        state = self._state
        inactive_options = update_inactive_options(state, analysis)
        state.param.update(analysis=analysis, settings=replace(state.settings, inactive_options=inactive_options))

    def apply_edit(self, analysis: Analysis, edited_fields: Set[str]) -> None:
        """Set `analysis` and update the fit. An edit of only `threshold` and `rule` reuses the draws."""
        state = self._state
        if edited_fields & {"only", "group"}:
            self.plots_all_groups = edited_fields == {"only"} and analysis.only is None
        with batch_call_watchers(state):
            self.set_analysis(analysis)
            has_draws = state.is_current and state.activity != "fitting"
            if state.fit and has_draws and edited_fields <= {"threshold", "rule"}:
                state.param.update(fit=state.fit.apply_threshold(analysis.threshold, analysis.rule), error=None)
            else:
                self.start_fit()

    def start_fit(self) -> None:
        state = self._state
        if state.table is None:
            return
        generate_fits = partial(self._generate_fits, state.table, state.analysis)
        self.runner.start_job(Job(generate_fits, self._receive_fit, self.handle_failure))
        state.param.update(activity="fitting", error=None, is_current=False, is_dragging=False)

    def stop_fit(self) -> None:
        state = self._state
        self.runner.cancel_jobs()
        is_complete = state.fit and state.fit.final and state.is_current
        state.param.update(activity="idle" if is_complete else "stopped", is_dragging=False)

    def handle_failure(self, error: Exception) -> None:
        """End the current activity and report `error`."""
        state = self._state
        with batch_call_watchers(state):
            state.activity = "stopped" if state.fit and state.is_current and not state.fit.final else "idle"
            state.report_error(error)

    def limit_group_count(self, table: Table, analysis: Analysis) -> Analysis:
        """Return `analysis` with `only` set to the longest group if there are too many for one plot. Runs on a worker.

        A value of `only` is kept if that group exists, and discarded otherwise.
        """
        max_group_count = MAX_PLOTTED_GROUPS if self.plots_all_groups else OVERVIEW_THRESHOLD
        level_count = table.frame[analysis.group].nunique() if analysis.group in table.frame else 1
        if level_count * len(analysis.y) <= max_group_count and analysis.only is None:
            return analysis
        groups = build_dataset(table, analysis.replace_fields(only=None), defer_series_checks=True).series
        if any(group.name == analysis.only for group in groups):
            return analysis
        return analysis.replace_fields(only=max(groups, key=len).name if len(groups) > max_group_count else None)

    def _generate_fits(self, table: Table, analysis: Analysis) -> Generator[Result]:
        yield from self.stream_fits(table, self.limit_group_count(table, analysis))

    def _receive_fit(self, fit: Result) -> None:
        state = self._state
        with batch_call_watchers(state):
            if fit.analysis.only != state.analysis.only:
                state.analysis = state.analysis.replace_fields(only=fit.analysis.only)
            state.param.update(fit=fit, overlay_results={}, is_current=True)
            state.activity = "idle" if fit.final else "fitting"
