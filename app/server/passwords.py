"""The forms that verify a password. They share one rate limit."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from app.server.authenticator import Authenticator
from app.server.handlers import BaseHandler
from app.server.rate_limit import WINDOW_SECONDS
from app.store.accounts import MIN_PASSWORD_LENGTH, normalize_name, validate_password
from inference import InputError

logger = logging.getLogger(__name__)

# Each verification allocates 64 MB, so they run serially.
_EXECUTOR = ThreadPoolExecutor(1, "passwords")


class _PasswordHandler(BaseHandler):
    def get_password(self, field: str) -> str:
        return self.get_body_argument(field, "", strip=False)

    def get_next_path(self) -> str:
        return self.get_redirect_path(self.get_query_argument("next", ""))

    async def try_sign_in(
        self, name: str, create_token: Callable[[], str | None], failure_message: str, /, **form_variables: Any
    ) -> bool:
        """Set the cookie to the result of `create_token`. If that is None or rate-limited, render the form again."""
        address, rate_limiter = str(self.request.remote_ip), self.authenticator.rate_limiter
        if not rate_limiter.try_acquire(name, address):
            self.set_header("Retry-After", WINDOW_SECONDS)
            self.render_page(429, f"Too many attempts. Try again in {WINDOW_SECONDS // 60} minutes.", **form_variables)
            return False
        if (token := await asyncio.wrap_future(_EXECUTOR.submit(create_token))) is None:
            # `name` is not logged, because users enter passwords in that field by mistake.
            logger.warning("A password check from %s failed.", address)
            self.render_page(401, failure_message, **form_variables)
            return False
        rate_limiter.reset_attempts(name, address)
        self.authenticator.set_session_cookie(self, token)
        return True


class PasswordFormHandler(_PasswordHandler):
    def get(self) -> None:
        self.render_page(200, "Sign in to continue.", form="login")

    async def post(self) -> None:
        name, password = normalize_name(self.get_body_argument("name", ""))[:200], self.get_password("password")
        accounts, sign_in_seconds = self.authenticator.accounts, self.authenticator.sign_in_seconds
        create_token = partial(accounts.sign_in_with_password, name, password, sign_in_seconds)
        if await self.try_sign_in(name, create_token, "That name or password is wrong.", form="login", name=name):
            logger.info("%s signed in from %s.", name, self.request.remote_ip)
            self.redirect(self.get_next_path(), status=303)


class PasswordChangeHandler(_PasswordHandler):
    def initialize(self, authenticator: Authenticator, name: str = "") -> None:
        super().initialize(authenticator)
        self._name = name

    def prepare(self) -> None:
        self._link_variables = {"link_text": "Back to Steadfit", "link_path": self.get_next_path()}
        self._form_variables = {
            "form": "password",
            "name": self._name,
            "min_length": MIN_PASSWORD_LENGTH,
            **self._link_variables,
        }

    def get(self) -> None:
        self.render_page(
            200, f"Change the password of {self._name}. This ends your other sign-ins.", **self._form_variables
        )

    async def post(self) -> None:
        current_password, new_password = self.get_password("current_password"), self.get_password("new_password")
        try:
            validate_password(new_password)
            if new_password != self.get_password("repeated_password"):
                raise InputError("The two new passwords differ. Enter the same one twice.")
        except InputError as error:
            return self.render_page(400, str(error), **self._form_variables)
        accounts, sign_in_seconds = self.authenticator.accounts, self.authenticator.sign_in_seconds
        create_token = partial(accounts.change_password, self._name, current_password, new_password, sign_in_seconds)
        if await self.try_sign_in(self._name, create_token, "The current password is wrong.", **self._form_variables):
            logger.info("%s changed their password from %s.", self._name, self.request.remote_ip)
            self.render_page(
                200, "Your password was changed, and your other sign-ins have ended.", **self._link_variables
            )
