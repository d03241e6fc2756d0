"""Receives files that are dropped anywhere on the page, selected in a dialog, or pasted as cells."""

from typing import Any

import param
from panel.custom import JSComponent

from app.page.session import Session
from app.page.state import Source
from assets import read_text
from inference import InputError
from inference.tables import check_size


class Upload(JSComponent):
    """The browser sends each chunk on request, so a file above the size limit is rejected before it is transferred."""

    caption = param.String()
    is_ready = param.Boolean(
        doc="Whether the tab's initial data set has been read, which would cancel an earlier upload."
    )

    _esm = read_text("page/upload.js")
    _stylesheets = [read_text("page/page.css")]  # noqa: RUF012

    def __init__(self, session: Session) -> None:
        super().__init__(margin=0, sizing_mode="stretch_width")
        self._session = session
        self._buffer = bytearray()
        session.state.watch_fields(self._update_status, "source", "table", "error", "activity")

    def _update_status(self) -> None:
        state = self._session.state
        self.is_ready = self.is_ready or bool(state.table or state.error or state.activity == "stopped")
        if (source := state.source) and state.table:
            description = f"{source.name}, {len(state.table.frame):,} rows"
            self.caption = ". ".join(filter(None, (description, source.credit, source.version_note)))

    def _handle_msg(self, data: Any) -> None:
        if data["offset"] == 0:
            self._buffer = bytearray()
        self._buffer += bytes(data["chunk"])
        try:
            check_size(max(data["size"], len(self._buffer)), data["name"])
        except InputError as error:
            self._end_transfer()
            return self._session.state.report_error(error)
        if len(self._buffer) < data["size"]:
            self._send_msg({"next_offset": len(self._buffer)})
        else:
            self._session.open_source(Source(str(data["name"]), self._end_transfer()))

    def _end_transfer(self) -> bytes:
        """Tell the browser to send no more chunks, and return the bytes received."""
        content, self._buffer = bytes(self._buffer), bytearray()
        self._send_msg({"next_offset": None})
        return content
