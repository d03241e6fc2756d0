"""Sign-in through an OAuth provider. Panel performs the token exchange, and `oauth_allowed` authorises the user."""

from io import BytesIO
from typing import Any

import panel as pn
from panel.auth import AUTH_COOKIES, AUTH_PROVIDERS, OAuthLoginHandler, PasswordLoginHandler
from tornado.httpclient import AsyncHTTPClient, HTTPRequest, HTTPResponse
from tornado.web import Finish

from app.server.handlers import BaseHandler
from app.settings import Settings
from app.store.accounts import normalize_name
from inference import InputError

# Only the handlers that redirect to the provider. Panel's others would accept passwords here, without a rate limit.
PROVIDERS = {
    name: handler
    for name, handler in AUTH_PROVIDERS.items()
    if issubclass(handler, OAuthLoginHandler) and not issubclass(handler, PasswordLoginHandler)
}


class _ApostropheEscapingClient:
    """Panel replaces each apostrophe in a provider's JSON with a double quote, unless it is a Unicode escape."""

    async def fetch(self, request: HTTPRequest | str, **options: Any) -> HTTPResponse:
        response = await AsyncHTTPClient().fetch(request, **options)
        body = response.body.replace(b"'", rb"\u0027")
        return HTTPResponse(response.request, response.code, response.headers, BytesIO(body))


class _AllowListLoginHandler(BaseHandler, OAuthLoginHandler):
    """Mixin for Panel's login handlers that sets the sign-in cookie only for a name in `oauth_allowed`."""

    def get_auth_http_client(self) -> Any:
        return _ApostropheEscapingClient()

    def prepare(self) -> None:
        self.request.arguments["next"] = [self.get_redirect_path(self.get_query_argument("next", "")).encode()]

    def set_secure_cookie(self, name: str, *args: Any, **kwargs: Any) -> None:
        # `AUTH_COOKIES` hold the provider's tokens, which are not needed after sign-in.
        if name not in AUTH_COOKIES:
            self.set_signed_cookie(name, *args, **kwargs)

    async def get_authenticated_user(self, *args: Any, **kwargs: Any) -> str | None:
        identity = await super().get_authenticated_user(*args, **kwargs)
        if identity is None:
            return None
        user_name = normalize_name(str(identity))
        accounts = self.authenticator.accounts
        account = accounts.find_by_name(user_name)
        is_allowed = account is not None and self.authenticator.is_allowed(account)
        token = accounts.sign_in(account, self.authenticator.sign_in_seconds) if account and is_allowed else None
        if token is None:
            self.render_page(403, f"{user_name} is not on this server's list. Ask its administrator to add you.")
            raise Finish
        self.authenticator.set_session_cookie(self, token)
        return user_name


def create_login_handler(settings: Settings, cookie_secret: str) -> type[BaseHandler]:
    """Configure Panel for `settings.oauth_provider`, and return the handler class for /login."""
    if settings.oauth_provider not in PROVIDERS:
        raise InputError(f"STEADFIT_OAUTH_PROVIDER must be one of: {', '.join(PROVIDERS)}.")
    config: Any = pn.config  # its options are typed as read-only properties, although they have setters
    config.cookie_secret = cookie_secret
    config.oauth_key = settings.oauth_key
    config.oauth_secret = settings.oauth_secret.get_secret_value()
    config.oauth_extra_params = settings.oauth_params
    config.oauth_redirect_uri = f"{settings.public_origin}{settings.prefix}/login"
    return type("OAuthLogin", (_AllowListLoginHandler, PROVIDERS[settings.oauth_provider]), {})
