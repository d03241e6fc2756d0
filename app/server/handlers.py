"""Request handlers that need no Bokeh session: health, errors, result downloads, login redirects and logout."""

import asyncio
from typing import Any
from urllib.parse import urlencode

from tornado.web import RequestHandler

from app.server.authenticator import Authenticator
from app.store.repository import NotFoundError
from assets import create_template_environment
from inference import InputError

_TEMPLATE = create_template_environment("templates").get_template("account.html")


class BaseHandler(RequestHandler):
    """Base class of the handlers that render `account.html`. Their responses are not cached."""

    def initialize(self, authenticator: Authenticator) -> None:
        self.authenticator = authenticator
        self.base_path = f"{authenticator.settings.prefix}/"

    def set_default_headers(self) -> None:
        self.set_header("Cache-Control", "no-store")

    def render_page(self, status: int, message: str, **variables: Any) -> None:
        """Finish the response with `message`, and with the form or link that `variables` select."""
        self.set_status(status)
        defaults = {"form": "", "name": "", "link_text": "", "link_path": self.base_path}
        self.finish(_TEMPLATE.render(defaults | variables, message=message, is_error=status >= 400))

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        error = kwargs["exc_info"][1] if "exc_info" in kwargs else None
        message = str(error) if isinstance(error, InputError) else f"The request failed with status {status_code}."
        self.render_page(status_code, message, link_text="Try again")

    def get_redirect_path(self, requested_path: str) -> str:
        """Return `requested_path` if it is the dashboard with a query, and otherwise the dashboard's path."""
        is_safe = requested_path.startswith(f"{self.base_path}?") and requested_path.isascii()
        return requested_path if is_safe and requested_path.isprintable() else self.base_path


class HealthHandler(RequestHandler):
    def get(self) -> None:
        self.finish({"status": "ok"})

    head = get


class ErrorHandler(BaseHandler):
    """Responds to every HTTP method with `status` and `message`."""

    def initialize(self, authenticator: Authenticator, status: int = 403, message: str = "") -> None:
        super().initialize(authenticator)
        self._response = status, message

    def prepare(self) -> None:
        self.render_page(*self._response)


class SavedResultHandler(BaseHandler):
    """Downloads the stored result of the item whose id is the query argument `of`."""

    def initialize(self, authenticator: Authenticator, account_id: str = "") -> None:
        super().initialize(authenticator)
        self._repository = authenticator.context.create_repository(account_id)

    async def get(self) -> None:
        try:
            result = await asyncio.to_thread(self._repository.load_result, self.get_query_argument("of"))
        except NotFoundError as error:
            return self.render_page(404, str(error))
        self.set_header("Content-Type", "application/json")
        self.set_header("Content-Disposition", 'attachment; filename="result.json"')
        self.finish(result or b"null")


class LoginRedirectHandler(BaseHandler):
    def prepare(self) -> None:
        self.redirect(f"{self.base_path}login?{urlencode({'next': self.get_redirect_path(self.request.uri or '')})}")


class LogoutHandler(BaseHandler):
    def get(self) -> None:
        self.authenticator.sign_out(self)
        self.render_page(200, "You have signed out.", link_text="Sign in again")
