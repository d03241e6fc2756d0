"""Cookie authentication: maps a request to an account."""

from hashlib import sha256
from typing import Any

from tornado.httputil import HTTPServerRequest
from tornado.web import RequestHandler

from app.context import ServerContext
from app.server.rate_limit import LoginRateLimiter
from app.store.accounts import Account, AccountRepository


class Authenticator:
    """Reads, sets and clears the sign-in cookie, and holds the accounts and the login rate limiter."""

    def __init__(self, context: ServerContext) -> None:
        self.context, self.settings = context, context.settings
        self.accounts = AccountRepository(context.database)
        self.rate_limiter = LoginRateLimiter()
        self.sign_in_seconds = context.settings.sign_in_days * 24 * 3600
        # Browsers share cookies between ports, so each store has its own cookie name.
        self._cookie_name = f"steadfit-{sha256(context.database.secret.encode()).hexdigest()[:8]}"

    def get_account(self, request: HTTPServerRequest) -> Account | None:
        """Return the signed-in account. Without login, every request belongs to `ADMIN`."""
        if not self.settings.needs_login:
            return self.accounts.ensure_local_admin()
        account = self.accounts.find_by_token(self._get_token(request))
        return account if account and self.is_allowed(account) else None

    def is_allowed(self, account: Account) -> bool:
        """Return whether `account` may sign in with the configured method: OAuth or a password."""
        if self.settings.oauth_provider:
            return account.name in self.settings.oauth_allowed
        return account.password_hash is not None

    def set_session_cookie(self, handler: RequestHandler, token: str) -> None:
        handler.set_cookie(
            self._cookie_name, token, expires_days=self.settings.sign_in_days, **self._get_cookie_options()
        )

    def sign_out(self, handler: RequestHandler) -> None:
        self.accounts.sign_out(self._get_token(handler.request))
        handler.clear_cookie(self._cookie_name, **self._get_cookie_options())

    def _get_token(self, request: HTTPServerRequest) -> str:
        cookie = request.cookies.get(self._cookie_name)
        return cookie.value if cookie else ""

    def _get_cookie_options(self) -> dict[str, Any]:
        is_secure = self.settings.public_origin.startswith("https:")
        return {"path": self.settings.prefix or "/", "httponly": True, "samesite": "Lax", "secure": is_secure}
