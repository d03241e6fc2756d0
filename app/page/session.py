"""One browser tab's state and controllers, and the user commands that involve more than one of them."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from param.parameterized import batch_call_watchers

from app.page.data_set_controller import DataSetController
from app.page.data_sets import Snapshot
from app.page.file_loading import OpenRequest, create_dialect_request
from app.page.fit_controller import FitController
from app.page.initial_settings import has_new_table_references
from app.page.overlay_controller import OverlayController
from app.page.preview_controller import PreviewController
from app.page.state import Activity, Source, ViewState
from app.page.view_settings import Pin, StoredViewSettings
from app.scheduling.jobs import JobRunner, PostCallback, stream_throttled_fits
from assets.examples import Example
from inference import Analysis, InputError, Result, Table
from inference.tables import Dialect


class Session:
    """Use it from the page's thread. Only `run_scheduled` and `stream_fits` run on workers."""

    def __init__(self, post_callback: PostCallback) -> None:
        self.post_callback = post_callback
        self.state = state = ViewState()
        self._runners: list[JobRunner] = []
        self.fits = FitController(state, self.create_runner(), self.stream_fits)
        self.previews = PreviewController(state, self.fits)
        self.data_sets = DataSetController(state, self.create_runner(), self.fits, self.admit_file)
        self._overlays = OverlayController(state, self.create_runner(), self.stream_fits)

    @property
    def source(self) -> Source | None:
        return self.state.source

    @property
    def analysis(self) -> Analysis:
        return self.state.analysis

    @property
    def activity(self) -> Activity:
        return self.state.activity

    @property
    def view_settings(self) -> dict[str, Any]:
        """The JSON values of the settings outside `analysis` that differ from the data set's defaults."""
        return self.data_sets.dump_settings()

    @property
    def can_pin(self) -> bool:
        fit = self.state.fit
        return fit is not None and fit.final and fit.dataset.table is self.state.table

    @property
    def bytes_held(self) -> int:
        return self.data_sets.byte_count

    def create_runner(self) -> JobRunner:
        """Return a runner whose jobs are cancelled when the session closes."""
        self._runners.append(JobRunner(self.post_callback))
        return self._runners[-1]

    def run_scheduled[T](
        self, generate_results: Callable[[], Iterable[T]], is_final: Callable[[T], bool]
    ) -> Generator[T]:
        """Yield from `generate_results()`. All long computations pass through here, so a server can schedule them."""
        yield from generate_results()

    def stream_fits(self, table: Table, analysis: Analysis) -> Generator[Result]:
        return self.run_scheduled(partial(stream_throttled_fits, table, analysis), lambda fit: fit.final)

    def admit_file(self, byte_count: int) -> None:
        """Raise InputError if this tab may not hold files of `byte_count` bytes in total."""

    def open_source(
        self, source: Source, analysis: Analysis | None = None, view_settings: StoredViewSettings | None = None
    ) -> None:
        """Read `source` and fit it. If it is rejected, the table, analysis and result are unchanged.

        Without `analysis`, a data set that this tab has opened before gets its last dialect and settings.
        """
        recall_dialect = analysis is None and source.dialect == Dialect()
        self.data_sets.start_reading(OpenRequest(source, analysis, view_settings, recall_dialect))

    def open_example(self, example: Example) -> None:
        self.open_source(Source(example.file, example.read_bytes(), credit=example.credit))

    def update_dialect(self, **fields: Any) -> None:
        """Parse the latest file again, with these `fields` of its dialect replaced."""
        if self.state.parsed_file:
            self.data_sets.start_reading(create_dialect_request(self.state.parsed_file, fields))

    def update_analysis(self, **fields: Any) -> None:
        """Replace these `fields` of the analysis and update the fit, or report why they are invalid."""
        try:
            analysis = self.analysis.replace_fields(**fields)
            if has_new_table_references(self.analysis, analysis):
                self.check_fit_table()
        except InputError as error:
            return self.state.report_error(error)
        self.fits.apply_edit(analysis, fields.keys())

    def restore_snapshot(self, snapshot: Snapshot) -> None:
        """Return to an earlier `snapshot`, whose file must be in `data_sets.cache`."""
        if self.data_sets.snapshot == replace(snapshot, analysis=self.analysis):
            with batch_call_watchers(self.state):
                self.data_sets.cancel_reading()
                self.state.settings_notice = None
                self.fits.set_analysis(snapshot.analysis)
                self.fits.start_fit()
        else:
            self.data_sets.start_reading(OpenRequest(self.data_sets.cache.get_source(snapshot), snapshot.analysis))

    def check_fit_table(self) -> None:
        """Raise InputError if the displayed fit is not of the open table, so that its rows and groups do not apply."""
        if (fit := self.state.fit) and fit.dataset.table is not self.state.table:
            raise InputError(
                "The result on screen is of the previous data set, so this action was not applied. "
                "Wait for the fit of the open data set, correct its settings, or press Undo to go back."
            )

    def pin_fit(self) -> None:
        state = self.state
        if self.can_pin and state.source and state.fit:
            pin = Pin(state.fit.analysis, state.source.dialect)
            state.param.update(pinned_fit=state.fit, settings=replace(state.settings, pin=pin))

    def stop_jobs(self) -> None:
        """Cancel the reading or the fit. A provisional result stays on screen."""
        self.data_sets.cancel_reading()
        self.fits.stop_fit()

    def close(self) -> None:
        self.state.remove_watchers()
        for runner in self._runners:
            runner.cancel_jobs()
