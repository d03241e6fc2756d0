"""Reads files on a worker, and switches the tab between its data sets."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from param.parameterized import batch_call_watchers

from app.page.data_sets import MAX_INACTIVE_BYTES, DataSetCache, Snapshot, TableKey
from app.page.file_loading import LoadedFile, OpenRequest, create_default_settings, create_parsed_file, load_file
from app.page.fit_controller import FitController
from app.page.initial_settings import select_initial_settings
from app.page.state import ParsedFile, ViewState
from app.page.view_settings import ViewSettings, dump_view_settings, load_view_settings
from app.scheduling.jobs import Job, JobRunner
from inference import InputError


class DataSetController:
    """`admit_file(byte_count)` raises InputError if the tab may not hold files of that total size."""

    def __init__(
        self, state: ViewState, runner: JobRunner, fits: FitController, admit_file: Callable[[int], None]
    ) -> None:
        self.cache = DataSetCache()
        self._state, self._runner, self._fits, self._admit_file = state, runner, fits, admit_file
        self._table_key: TableKey | None = None  # of `state.table`
        self._open_file: ParsedFile | None = None  # of `state.table`
        self._default_settings = ViewSettings()  # of the open data set, before any user input
        self._pending_byte_count = 0  # of the file being read
        state.watch_fields(self._discard_rejected_file, "error", "activity")

    @property
    def snapshot(self) -> Snapshot | None:
        source = self._state.source
        if source is None or self._table_key is None:
            return None
        return Snapshot(self._table_key, source.name, source.credit, source.dialect, self._state.analysis)

    @property
    def byte_count(self) -> int:
        """The size of the cached files, plus that of a file that is being read or was rejected."""
        parsed_file = self._state.parsed_file
        rejected_byte_count = len(parsed_file.source.data) if parsed_file and parsed_file is not self._open_file else 0
        pending_byte_count = self._pending_byte_count if self._state.activity == "reading" else 0
        return self.cache.byte_count + max(rejected_byte_count, pending_byte_count)

    def dump_settings(self) -> dict[str, Any]:
        return dump_view_settings(self._state.settings, self._default_settings)

    def start_reading(self, request: OpenRequest) -> None:
        try:
            self._admit_file(len(request.source.data))
        except InputError as error:
            return self._state.report_error(error)
        self._cache_settings()
        cached_settings = list(self.cache.settings.values())
        self._fits.runner.cancel_jobs()
        on_result = partial(self._finish_reading, request)
        self._runner.start_job(Job(lambda: [load_file(request, cached_settings)], on_result, self._fits.handle_failure))
        self._pending_byte_count = len(request.source.data)
        self._state.param.update(activity="reading", error=None, is_dragging=False)

    def cancel_reading(self) -> None:
        self._runner.cancel_jobs()

    def _finish_reading(self, request: OpenRequest, loaded_file: LoadedFile) -> None:
        with batch_call_watchers(self._state):
            self._state.parsed_file = create_parsed_file(loaded_file, self._state.parsed_file)
            if isinstance(loaded_file.analysis, InputError):
                self._fits.handle_failure(loaded_file.analysis)
            else:
                self._switch_data_set(request, loaded_file)

    def _switch_data_set(self, request: OpenRequest, loaded_file: LoadedFile) -> None:
        state, source, table = self._state, loaded_file.source, loaded_file.table
        assert table, "a file with an analysis has a table"
        self._cache_settings()  # again, because the user can edit the open data set during the read
        key = TableKey.from_table(loaded_file.digest, table)
        initial = select_initial_settings(request, loaded_file, key, self.snapshot, self.cache.settings)
        default_settings = create_default_settings(source, loaded_file.bundle)
        state.reset_for_new_data(load_view_settings(initial.view_settings, default_settings))
        state.param.update(source=source, table=table, analysis=initial.analysis, settings_notice=initial.notice)
        self._table_key, self._open_file, self._default_settings = key, state.parsed_file, default_settings
        self.cache.put_file(key, source.data, partial(self._can_cache, len(source.data)))
        self._fits.plots_all_groups = initial.is_restored and initial.analysis.only is None
        self._fits.start_fit()

    def _discard_rejected_file(self) -> None:
        """A rejected file is displayed only as long as its error."""
        state = self._state
        is_rejected = self._open_file is not None and state.parsed_file is not self._open_file
        if is_rejected and state.error is None and state.activity != "reading":
            state.parsed_file = self._open_file

    def _cache_settings(self) -> None:
        if snapshot := self.snapshot:
            self.cache.put_settings(snapshot, self.dump_settings())

    def _can_cache(self, open_byte_count: int, total_byte_count: int) -> bool:
        with suppress(InputError):
            self._admit_file(total_byte_count)
            return total_byte_count - open_byte_count <= MAX_INACTIVE_BYTES
        return False
