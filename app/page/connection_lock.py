"""Locks the page while the server is unreachable, so that no edit is silently lost."""

from typing import Any

from panel.custom import JSComponent

from assets import read_text


class ConnectionLock(JSComponent):
    """Echoes the browser's pings. Messages are ordered, so an echo confirms every edit sent before its ping."""

    _esm = read_text("page/connection_lock.js")

    def _handle_msg(self, data: Any) -> None:
        self._send_msg({"input_count": data["input_count"]})
