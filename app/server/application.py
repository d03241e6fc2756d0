"""The Bokeh application: its configuration, and the hooks that delegate to the router and the tab registry."""

import secrets
from functools import partial
from typing import Any

from bokeh.server.connection import ServerConnection
from bokeh.server.session import ServerSession
from bokeh.server.tornado import BokehTornado
from panel.io.application import build_applications
from panel.io.resources import DIST_DIR
from panel.io.server import get_static_routes
from tornado.httputil import HTTPMessageDelegate, HTTPServerRequest
from tornado.web import RequestHandler

from app.server.authenticator import Authenticator
from app.server.headers import ACCOUNT_HEADER, HeaderAuthProvider, SecurityHeaderTransform
from app.server.page_factory import PageFactory
from app.server.routing import RequestRouter
from app.server.tabs import TabRegistry

# A pong can queue behind one upload or download chunk (2.7 MB encoded), which takes this long at 120 kbit/s.
PING_TIMEOUT_SECONDS = 180


class AuthenticatedApplication(BokehTornado):
    """A Bokeh server application in which every request passes through `RequestRouter` first."""

    def __init__(self, authenticator: Authenticator) -> None:
        self.tabs = TabRegistry(authenticator, partial(self.get_sessions, "/"))
        self._router = RequestRouter(authenticator, self.tabs)
        super().__init__(
            build_applications(PageFactory(authenticator, self.tabs).create_tab_page, title="Steadfit"),
            prefix=authenticator.settings.prefix,
            extra_patterns=get_static_routes({}),
            ico_path=str(DIST_DIR / "images" / "favicon.ico"),
            auth_provider=HeaderAuthProvider(),
            cookie_secret=authenticator.context.database.secret,
            # Sessions end with the process, so their signing key is not stored.
            sign_sessions=True,
            secret_key=secrets.token_hex(32).encode(),
            # The session token is readable in the page, so it must not include cookies.
            include_headers=[ACCOUNT_HEADER, "Host"],
            include_cookies=[],
            extra_websocket_origins=["*"],  # `get_origin_error` has checked the origin
            check_unused_sessions_milliseconds=500,
            unused_session_lifetime_milliseconds=60_000,  # the timeout for a browser to open its websocket
            # Tornado caps the timeout at the interval. Bokeh's more frequent pings keep proxies from timing out.
            websocket_ping_interval=PING_TIMEOUT_SECONDS,
            websocket_ping_timeout=PING_TIMEOUT_SECONDS,
            compress_response=True,  # with this setting, Panel compresses each static file once and caches the result
        )
        self.add_transform(SecurityHeaderTransform)

    def find_handler(self, request: HTTPServerRequest, **kwargs: Any) -> HTTPMessageDelegate:  # type: ignore[override]
        if route := self._router.route_request(request):
            return self.get_handler_delegate(request, route.handler_class, route.arguments)
        return super().find_handler(request, **kwargs)

    async def create_session(self, application_context: Any, request: Any) -> ServerSession:
        with self.tabs.reserve_tab(request.headers[ACCOUNT_HEADER]):
            return await super().create_session(application_context, request)

    def new_connection(self, protocol: Any, socket: Any, application_context: Any, session: Any) -> ServerConnection:
        connection = super().new_connection(protocol, socket, application_context, session)
        self.tabs.add_connection(connection, socket)
        socket.set_nodelay(True)  # an update is many small writes; Nagle's algorithm would delay the last by 40 ms
        return connection

    def client_lost(self, connection: ServerConnection) -> None:
        self.tabs.remove_connection(connection)
        super().client_lost(connection)

    def log_request(self, handler: RequestHandler) -> None:
        """Log nothing, because request URLs contain the ids of private items and OAuth codes."""
