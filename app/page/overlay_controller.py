"""Fits the likelihoods in `Style.overlays` whenever the main fit has finished."""

from collections.abc import Iterator
from functools import partial

from app.page.state import ViewState
from app.scheduling.jobs import FitStream, Job, JobRunner
from inference import Analysis, Result, Table
from inference.models import LIKELIHOODS


class OverlayController:
    def __init__(self, state: ViewState, runner: JobRunner, stream_fits: FitStream) -> None:
        self._state, self._runner, self._stream_fits = state, runner, stream_fits
        self._requested_names: tuple[str, ...] | None = None  # None while the main fit is unfinished
        state.watch_fields(self._update_overlays, "settings", "is_current", "activity")

    def _update_overlays(self) -> None:
        state = self._state
        names = state.style.overlays if state.is_idle_and_current else None
        if names == self._requested_names:
            return
        self._requested_names = names
        self._runner.cancel_jobs()
        if names is None or state.table is None:
            return
        analyses = {
            LIKELIHOODS[name].label: state.analysis.replace_fields(likelihood=name, rule=None) for name in names
        }
        if analyses.keys() != state.overlay_results.keys():
            fit_overlays = partial(self._fit_overlays, state.table, analyses)
            self._runner.start_job(Job(fit_overlays, self._receive_overlays, state.report_error))

    def _fit_overlays(self, table: Table, analyses: dict[str, Analysis]) -> Iterator[dict[str, Result]]:
        yield {
            label: fit
            for label, analysis in analyses.items()
            for fit in self._stream_fits(table, analysis)
            if fit.final
        }

    def _receive_overlays(self, results: dict[str, Result]) -> None:
        self._state.overlay_results = results
