"""Creates the page of a new Bokeh session from its HTTP request."""

from typing import Any

import panel as pn

from app.context import SessionContext
from app.page import create_page
from app.server.authenticator import Authenticator
from app.server.headers import ACCOUNT_HEADER
from app.server.tabs import TabRegistry


class PageFactory:
    def __init__(self, authenticator: Authenticator, tabs: TabRegistry) -> None:
        self._authenticator, self._tabs = authenticator, tabs

    def create_tab_page(self) -> Any:
        """Return the page for `pn.state.curdoc`, and register its `SessionContext`. Runs on a worker thread."""
        server_context, headers, document = self._authenticator.context, pn.state.headers, pn.state.curdoc
        assert document, "pn.state.curdoc is None outside a session"
        origin = server_context.settings.public_origin or f"http://{headers.get('Host')}"
        base_url = f"{origin}{server_context.settings.prefix}/"
        item_id = pn.state.session_args.get("open", [b""])[0].decode(errors="replace")
        account = self._authenticator.accounts.find_by_id(account_id := str(headers[ACCOUNT_HEADER]))
        session_context = SessionContext(server_context, account_id, base_url, item_id, account.name if account else "")
        self._tabs.add_session_context(document, session_context)
        return create_page(session_context)
