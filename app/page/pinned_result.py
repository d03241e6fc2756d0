"""Displays the pinned result, and refits it when its data set is opened again."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from app.page.file_loading import OpenRequest, load_file
from app.page.session import Session
from app.page.state import Source
from app.page.template_pane import Action, TemplatePane
from app.page.view_settings import Pin
from app.scheduling.jobs import Job
from inference import Result, Table


class PinnedResult:
    def __init__(self, session: Session) -> None:
        self._session, self._state, self._runner = session, session.state, session.create_runner()
        self._requested_pin: Pin | None = None  # of the last job that was started and not cancelled
        self.panel = TemplatePane(self._state, "pinned", {"unpin": self._remove_pin}, resizes_plots=True)
        self._state.watch_fields(self._update_pin, "settings", "pinned_fit", "activity")

    def _update_pin(self) -> None:
        state, pin = self._state, self._state.settings.pin
        if self._requested_pin and (pin is not self._requested_pin or state.activity == "stopped"):
            self._runner.cancel_jobs()
            self._requested_pin = None
        needs_fit = state.pinned_fit is None and self._requested_pin is None and state.activity == "idle"
        if needs_fit and pin and state.source and state.table:
            self._requested_pin = pin
            refit_pin = partial(self._refit_pin, pin, state.source, state.table)
            self._runner.start_job(Job(refit_pin, self._receive_fit, state.report_error))
        self.panel.show_template(fit=state.pinned_fit, pin=pin)

    def _refit_pin(self, pin: Pin, source: Source, table: Table) -> Iterator[Result]:
        if pin.dialect != source.dialect:
            table = load_file(OpenRequest(replace(source, dialect=pin.dialect), pin.analysis)).table or table
        yield from (fit for fit in self._session.stream_fits(table, pin.analysis) if fit.final)

    def _receive_fit(self, fit: Result) -> None:
        self._state.pinned_fit = fit

    def _remove_pin(self, _: Action) -> None:
        self._state.param.update(pinned_fit=None, settings=replace(self._state.settings, pin=None))
