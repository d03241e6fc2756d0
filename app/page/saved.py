"""Saving, the list of saved work, and the URL that restores a tab."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import panel as pn
import param
from panel.custom import JSComponent

from app.page.file_loading import find_example
from app.page.hosted import HostedSession
from app.page.state import Source
from app.page.template_pane import Action, ActionHandlers, TemplatePane
from app.scheduling.short_task_lock import SHORT_TASK_LOCK
from app.store.drafts import Snapshot
from app.store.records import AnalysisInput
from app.strict_json import dump_strict_json
from assets import read_text
from assets.examples import EXAMPLES
from inference import InputError
from inference.tables import Dialect

# An unedited example has no draft, so its file name takes the position of the item id in the URL.
_EXAMPLES_BY_URL_ID = {"": EXAMPLES[0]} | {example.file: example for example in EXAMPLES[1:]}
_EXAMPLE_SETTINGS = [AnalysisInput(example.file, b"", Dialect(), example.analysis) for example in EXAMPLES]


class UrlUpdater(JSComponent):
    """Keeps `item_id` in the tab's URL."""

    item_id = param.String(default=None)

    _esm = read_text("page/url_updater.js")


class SavedWork:
    """All store access runs in order on one thread per session, so the page never blocks on the disk."""

    def __init__(self, session: HostedSession) -> None:
        self._session, self._context = session, session.context
        self._drafts = self._context.draft_manager
        self._executor = ThreadPoolExecutor(1, "steadfit-store")
        self._snapshot: Snapshot | None = None  # the latest; written on the page's thread
        self._rendered_status: tuple[object, ...] = ()
        self._dialog_state: dict[str, str] = {}
        self._url_updater = UrlUpdater(width=0, height=0, margin=0)
        repository, run_dialog_task = self._drafts.repository, self._run_dialog_task
        handlers: ActionHandlers = {
            "refresh": lambda _: run_dialog_task(),
            "save": self._save_analysis,
            "share": lambda action: run_dialog_task(partial(repository.set_shared, action.key, bool(action.value))),
            "duplicate": lambda action: run_dialog_task(partial(repository.duplicate_item, action.key)),
            "start_rename": lambda action: run_dialog_task(renaming_id=action.key),
            "rename": lambda action: run_dialog_task(
                partial(repository.rename_item, action.key, action.form_values[0])
            ),
            "confirm_delete": lambda action: run_dialog_task(deleting_id=action.key),
            "delete": lambda action: run_dialog_task(partial(self._drafts.delete_item, action.key)),
        }
        self._bar = TemplatePane(session.state, "saved", handlers, stylesheets=[read_text("page/saved.css")])
        styles = {"min-width": "min-content"}
        self.panel = pn.Row(self._bar, self._url_updater, sizing_mode="stretch_width", margin=0, styles=styles)
        session.state.watch_fields(self._schedule_autosave, "source", "analysis", "settings", "is_dragging")

    def open_initial_input(self) -> None:
        """Open the item or example that the URL names."""
        if example := _EXAMPLES_BY_URL_ID.get(self._context.requested_item_id):
            self._session.open_example(example)
        else:
            self._submit_task(self._open_requested_item)
        self._submit_task(self._render_bar)

    def close(self) -> None:
        self._executor.submit(self._drafts.close)
        self._executor.shutdown(wait=False)

    def _open_requested_item(self) -> None:
        stored = self._drafts.open_item(self._context.requested_item_id)
        source = Source(stored.file_name, stored.content, stored.dialect)
        if example := find_example(source):
            source = replace(source, credit=example.credit)
        self._session.post_callback(partial(self._session.open_source, source, stored.analysis, stored.view_settings))

    def _schedule_autosave(self) -> None:
        session = self._session
        source, table = session.source, session.state.table
        if source is None or table is None or session.state.is_dragging:
            return
        analysis_input = AnalysisInput(
            source.name, source.data, source.dialect, session.analysis, session.view_settings
        )
        is_unedited_example = bool(source.credit) and replace(analysis_input, content=b"") in _EXAMPLE_SETTINGS
        snapshot = Snapshot(analysis_input, table.dialect.sheet, table.dialect.block, is_unedited_example)
        if snapshot != self._snapshot:
            self._snapshot = snapshot
            self._submit_task(partial(self._save_draft, snapshot))

    def _save_draft(self, snapshot: Snapshot) -> None:
        latest = self._snapshot or snapshot
        # The first snapshot of a data set is its baseline, and its last one must be stored before another data set's.
        if latest is not snapshot and latest.has_same_dataset(snapshot) and self._drafts.is_current_dataset(snapshot):
            return
        try:
            self._drafts.save_draft(snapshot)
        except InputError as error:
            raise InputError(f"No draft of this was kept. {error}") from None
        finally:
            if self._get_status() != self._rendered_status:
                self._dialog_state = {}
                self._render_bar()

    def _save_analysis(self, action: Action) -> None:
        snapshot, fit = self._snapshot, self._session.state.fit if self._session.state.is_current else None

        def save_snapshot() -> None:
            if snapshot is None:
                raise InputError("There is nothing to save yet. Open a file first.")
            result = dump_strict_json(fit.to_dict()) if fit else None
            headline = fit.headline + ("" if fit.final else " (provisional)") if fit else ""
            self._drafts.save_analysis(action.form_values[0], snapshot, result, headline, as_copy=action.key == "copy")

        self._run_dialog_task(save_snapshot, confirmation="Saved.")

    def _run_dialog_task(self, task: Callable[[], object] = lambda: None, **dialog_state: str) -> None:
        """Run `task`, then render the dialogs with `dialog_state`, or with the task's error."""

        def run_task() -> None:
            try:
                task()
                self._dialog_state = dialog_state
            except InputError as error:
                self._dialog_state = {"error": str(error)}
            self._drafts.refresh_saved_record()
            self._render_bar()

        self._submit_task(run_task)

    def _submit_task(self, task: Callable[[], None]) -> None:
        def run_task() -> None:
            try:
                with SHORT_TASK_LOCK.acquire():
                    task()
            except Exception as error:
                self._session.post_callback(partial(self._session.state.report_error, error))

        self._executor.submit(run_task)

    def _get_status(self) -> tuple[object, ...]:
        """Return what the header shows. The list of items is reloaded when its dialog opens."""
        return self._get_url_id(), self._drafts.saved, self._drafts.has_unsaved_changes, self._drafts.file_name

    def _get_url_id(self) -> str:
        drafts = self._drafts
        is_example = drafts.file_name in _EXAMPLES_BY_URL_ID and not drafts.has_unsaved_changes
        return drafts.item_id or (drafts.file_name if is_example else "")

    def _render_bar(self) -> None:
        self._rendered_status = self._get_status()
        url_id = self._get_url_id()
        show_markup = self._bar.render_template(
            drafts=self._drafts,
            records=self._drafts.repository.list_records(),
            context=self._context,
            settings=self._context.server_context.settings,
            url_id=url_id,
            format_time=lambda seconds: time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(seconds)),
            **{"error": "", "confirmation": "", "deleting_id": "", "renaming_id": ""} | self._dialog_state,
        )
        # The URL first: once "Saved." is visible, a reload must not request the deleted draft.
        self._session.post_callback(partial(setattr, self._url_updater, "item_id", url_id))
        self._session.post_callback(show_markup)
