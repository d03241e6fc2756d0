"""The export dialog. It builds the bundle of the displayed fit on a worker, and sends it to the browser in chunks."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from io import BytesIO
from pathlib import PurePath
from typing import Any

import panel as pn
from panel.custom import JSComponent

from app.page.session import Session
from app.page.state import ViewState
from app.page.template_pane import Action, ActionHandlers, TemplatePane
from app.scheduling.jobs import Job
from assets import read_text
from inference import InputError, Result
from inference.core import raise_if_cancelled
from inference.export import format_status_warning, generate_bundle_files, get_status, write_zip
from inference.models import LIKELIHOODS
from inference.options import Style

_CHUNK_BYTES = 2_000_000


class Download(JSComponent):
    """The browser requests each chunk in turn, so a large file never blocks the page."""

    _esm = read_text("page/download.js")

    def __init__(self) -> None:
        super().__init__(width=0, height=0, margin=0)
        self._file, self._transfer_id = BytesIO(), 0

    def start_transfer(self, file_name: str, content: bytes) -> None:
        self._file, self._transfer_id = BytesIO(content), self._transfer_id + 1
        self._send_msg({"file_name": file_name, "transfer_id": self._transfer_id})

    def _handle_msg(self, data: Any) -> None:
        if data["transfer_id"] != self._transfer_id:
            return  # superseded by a newer file
        if not (chunk := self._file.read(_CHUNK_BYTES)):
            self._file = BytesIO()
        self._send_msg({"chunk": chunk or None})


class ExportDialog:
    def __init__(self, session: Session) -> None:
        self._session, self._state = session, session.state
        self._runner, self._download = session.create_runner(), Download()
        self._was_opened, self._is_running, self._exported_name = False, False, ""
        handlers: ActionHandlers = {
            "open": self._open_dialog,
            "set_style": lambda action: self._state.update_style(**{action.key: action.value}),
            "export": self._start_export,
            "cancel": self._cancel_export,
        }
        stylesheets = [read_text("page/saved.css")]
        self._dialog = TemplatePane(session.state, "export", handlers, stylesheets=stylesheets, sizing_mode=None)
        self.panel = pn.Row(self._dialog, self._download, margin=0, styles={"flex": "none"})
        self._render_dialog()

    def _open_dialog(self, _: Action) -> None:
        if not self._was_opened:  # until then, rendering on each change would be wasted
            self._was_opened = True
            self._state.watch_fields(self._render_dialog, "fit", "is_current", "settings")
        self._set_status(is_running=self._is_running)

    def _start_export(self, _: Action) -> None:
        state = self._state
        if (fit := state.fit) is None or not state.is_current:
            raise InputError("There is no result of these settings to export yet. Wait for the fit, or correct them.")
        generate_zip = partial(_generate_zip, fit, _get_displayed_style(state), state.overlay_results)
        generate_results = partial(self._session.run_scheduled, generate_zip, lambda _: True)
        self._runner.start_job(Job(generate_results, partial(self._send_zip, fit), self._handle_failure))
        self._set_status(is_running=True)

    def _send_zip(self, fit: Result, content: bytes) -> None:
        file_name = _format_file_name(fit)
        self._download.start_transfer(file_name, content)
        self._set_status(exported_name=file_name)

    def _cancel_export(self, _: Action) -> None:
        self._runner.cancel_jobs()
        self._set_status()

    def _handle_failure(self, error: Exception) -> None:
        self._set_status()
        self._state.report_error(error)

    def _set_status(self, is_running: bool = False, exported_name: str = "") -> None:
        self._is_running, self._exported_name = is_running, exported_name
        self._render_dialog()

    def _render_dialog(self) -> None:
        fit = self._state.fit if self._state.is_current else None
        self._dialog.show_template(
            fit=fit,
            style=self._state.style,
            status_warning=format_status_warning(fit) if fit else "",
            is_running=self._is_running,
            exported_name=self._exported_name,
        )


def _get_displayed_style(state: ViewState) -> Style:
    """Return `state.style` without the overlays that are not fitted yet, and without `read_off` if there is no x."""
    overlays = [name for name in state.style.overlays if LIKELIHOODS[name].label in state.overlay_results]
    return state.style.replace_fields(overlays=overlays, read_off=state.style.read_off if state.analysis.x else None)


def _generate_zip(fit: Result, style: Style, overlay_results: Mapping[str, Result]) -> Iterator[bytes]:
    def generate_files() -> Iterator[tuple[str, bytes]]:
        for file in generate_bundle_files(fit, style, overlay_results):
            raise_if_cancelled()
            yield file

    write_zip(generate_files(), buffer := BytesIO())
    yield buffer.getvalue()


def _format_file_name(fit: Result) -> str:
    words = [*re.findall(r"\w+", PurePath(fit.dataset.table.name).stem[:60]), "steadfit"]
    return "-".join(words if fit.converged else words + get_status(fit).split()) + ".zip"
