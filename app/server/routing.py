"""Request routing and access control. A path that is not explicitly public requires a signed-in account."""

from typing import Any, NamedTuple

from bokeh.util.token import get_session_id
from tornado.httputil import HTTPServerRequest
from tornado.web import RequestHandler

from app.server.authenticator import Authenticator
from app.server.handlers import (
    BaseHandler,
    ErrorHandler,
    HealthHandler,
    LoginRedirectHandler,
    LogoutHandler,
    SavedResultHandler,
)
from app.server.headers import ACCOUNT_HEADER
from app.server.oauth import create_login_handler
from app.server.origins import get_origin_error
from app.server.passwords import PasswordChangeHandler, PasswordFormHandler
from app.server.tabs import TabRegistry

_STATIC_PATH_PREFIXES = ("/static/", "/components/", "/favicon.ico")


class Route(NamedTuple):
    handler_class: type[RequestHandler]
    arguments: dict[str, Any]  # for the handler's `initialize`


class RequestRouter:
    def __init__(self, authenticator: Authenticator, tabs: TabRegistry) -> None:
        self._authenticator, self._tabs = authenticator, tabs
        settings, cookie_secret = authenticator.settings, authenticator.context.database.secret
        login_handler = (
            create_login_handler(settings, cookie_secret) if settings.oauth_provider else PasswordFormHandler
        )
        self._login_handlers: dict[str, type[BaseHandler]] = (
            {"/login": login_handler, "/logout": LogoutHandler} if settings.needs_login else {}
        )
        self._private_paths = {"", "/", "/ws", "/result"}
        if settings.needs_login and not settings.oauth_provider:
            self._private_paths.add("/password")

    def route_request(self, request: HTTPServerRequest) -> Route | None:
        """Return the route of `request`, or None if Bokeh serves it: a static file, the page or its websocket.

        For the page and the websocket, this sets `ACCOUNT_HEADER` in `request`.
        """
        settings = self._authenticator.settings
        path = request.path.removeprefix(settings.prefix)
        if message := get_origin_error(request, settings):
            return self._create_route(ErrorHandler, message=message)
        if path == "/health":
            return Route(HealthHandler, {})
        if path in self._login_handlers:
            return self._create_route(self._login_handlers[path])
        if path.startswith(_STATIC_PATH_PREFIXES):
            return None
        if path not in self._private_paths:
            return self._create_route(ErrorHandler, status=404, message="There is no such page.")
        return self._route_private_request(request, path)

    def _route_private_request(self, request: HTTPServerRequest, path: str) -> Route | None:
        account = self._authenticator.get_account(request)
        if account is None and path == "/ws":
            return self._create_route(ErrorHandler, message="Sign in first.")
        if account is None:
            return self._create_route(LoginRedirectHandler)
        if path == "/result":
            return self._create_route(SavedResultHandler, account_id=account.id)
        if path == "/password":
            return self._create_route(PasswordChangeHandler, name=account.name)
        # For a valid token of a closed session, Bokeh would create a session without calling `create_session`.
        if path == "/ws" and not self._tabs.is_session_open(_parse_session_id(request)):
            return self._create_route(ErrorHandler, status=410, message="That session has ended. Reload the page.")
        if path != "/ws" and (message := self._tabs.get_tab_limit_error(account.id)):
            return self._create_route(ErrorHandler, status=429, message=message)
        request.headers[ACCOUNT_HEADER] = account.id
        return None

    def _create_route(self, handler_class: type[BaseHandler], **arguments: Any) -> Route:
        return Route(handler_class, {"authenticator": self._authenticator, **arguments})


def _parse_session_id(request: HTTPServerRequest) -> str | None:
    """Return the session id in a websocket request's token. Bokeh verifies the signature after the handshake."""
    try:
        _, token = request.headers.get("Sec-WebSocket-Protocol", "").split(",")
        return str(get_session_id(token.strip()))
    except ValueError, KeyError, TypeError:
        return None
