"""HTTP headers that the server sets: the account id on requests, and the security headers on responses."""

from collections.abc import Callable
from typing import Any

from bokeh.server.auth_provider import AuthProvider
from tornado.httputil import HTTPHeaders
from tornado.web import OutputTransform

# Passes the account id to Bokeh's handlers and to the session. `RequestRouter` overwrites any value from the client.
ACCOUNT_HEADER = "X-Steadfit-User"


class HeaderAuthProvider(AuthProvider):
    """Reports `ACCOUNT_HEADER` as the user, so that Panel binds each session to the account that opened it."""

    @property
    def get_user(self) -> Callable[[Any], Any]:
        return lambda handler: handler.request.headers.get(ACCOUNT_HEADER)

    @property
    def login_url(self) -> str:
        return "/login"


class SecurityHeaderTransform(OutputTransform):
    """Forbids framing, MIME sniffing and cross-origin referrers in every response."""

    def transform_first_chunk(
        self, status_code: int, headers: HTTPHeaders, chunk: bytes, finishing: bool
    ) -> tuple[int, HTTPHeaders, bytes]:
        headers["X-Frame-Options"] = "DENY"
        headers["X-Content-Type-Options"] = "nosniff"
        headers["Referrer-Policy"] = "same-origin"
        return status_code, headers, chunk
