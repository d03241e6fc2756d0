"""The open browser tabs: their Bokeh sessions, their websockets, and the limit for each account."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

from bokeh.document import Document
from bokeh.server.connection import ServerConnection
from bokeh.server.session import ServerSession
from bokeh.server.views.ws import WSHandler
from tornado.web import HTTPError

from app.context import SessionContext
from app.server.authenticator import Authenticator
from app.server.headers import ACCOUNT_HEADER


class TabRegistry:
    """Tracks the tabs of one server. All methods except `add_session_context` must run on the event loop's thread.

    Args:
        authenticator: Maps the request of a websocket to its account.
        get_sessions: Returns Bokeh's sessions, including those that are about to expire.
    """

    def __init__(self, authenticator: Authenticator, get_sessions: Callable[[], Iterable[ServerSession]]) -> None:
        self._authenticator, self._get_sessions = authenticator, get_sessions
        self._sockets: dict[ServerConnection, WSHandler] = {}
        self._session_contexts: WeakKeyDictionary[Document, SessionContext] = WeakKeyDictionary()
        self._pending_tab_counts: Counter[str] = Counter()

    def is_session_open(self, session_id: str | None) -> bool:
        return any(session.id == session_id for session in self._get_open_sessions())

    def get_tab_limit_error(self, account_id: str) -> str | None:
        """Return an error message if the account may not open another tab."""
        contexts: list[Any] = [session.document.session_context for session in self._get_open_sessions()]
        open_count = sum(context.request.headers[ACCOUNT_HEADER] == account_id for context in contexts)
        limit = self._authenticator.settings.tabs_per_user
        if open_count + self._pending_tab_counts[account_id] < limit:
            return None
        return f"You have {limit} tabs open, the limit. Close one, then reload."

    @contextmanager
    def reserve_tab(self, account_id: str) -> Iterator[None]:
        """Count a tab while a worker thread builds its document, since `get_sessions` omits it until then."""
        if message := self.get_tab_limit_error(account_id):  # concurrent requests can all pass the router's check
            raise HTTPError(429, reason=message)
        self._pending_tab_counts[account_id] += 1
        try:
            yield
        finally:
            self._pending_tab_counts[account_id] -= 1

    def add_session_context(self, document: Document, session_context: SessionContext) -> None:
        self._session_contexts[document] = session_context

    def add_connection(self, connection: ServerConnection, socket: WSHandler) -> None:
        self._sockets[connection] = socket

    def remove_connection(self, connection: ServerConnection) -> None:
        """Expire the session, which cancels its jobs. After a network failure, the tab reloads from its draft."""
        connection.session.request_expiration()
        # Bokeh also reports a lost client at shutdown and after a failed ping. `on_close` would then use the
        # detached session.
        self._sockets.pop(connection).connection = None

    def close_connections(self) -> None:
        for socket in list(self._sockets.values()):
            socket.close()

    async def close_unauthorized_connections(self) -> None:
        """Close each tab whose sign-in has ended, or that has opened another user's item that is no longer shared."""
        contexts = {
            socket: self._session_contexts.get(connection.session.document)
            for connection, socket in self._sockets.items()
        }

        def find_unauthorized_sockets() -> list[WSHandler]:
            return [socket for socket, context in contexts.items() if not self._is_authorized(socket, context)]

        # On a worker thread: while fits run, each call into SQLite waits for the GIL.
        for socket in await asyncio.to_thread(find_unauthorized_sockets):
            socket.close()

    def _get_open_sessions(self) -> list[ServerSession]:
        return [session for session in self._get_sessions() if not session.expiration_requested]

    def _is_authorized(self, socket: WSHandler, context: SessionContext | None) -> bool:
        account = self._authenticator.get_account(socket.request)
        if account is None or context is None or account.id != context.account_id:
            return False
        item_id = context.draft_manager.shared_item_id
        return item_id is None or context.draft_manager.repository.find_record(item_id) is not None
