"""Accounts and their sign-ins. The store holds only hashes of passwords and tokens."""

import re
import secrets
import sqlite3
import time
from collections.abc import Collection
from functools import cache
from hashlib import sha256
from typing import NamedTuple

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from app.store.database import Database
from inference import InputError

ADMIN = "admin"
MIN_PASSWORD_LENGTH = 10
_NAME_PATTERN = re.compile(r"\w[\w.@+-]{0,99}")
_HASHER = PasswordHasher()
_SELECT_ACTIVE = "SELECT id, name, password_hash, uses_oauth FROM users WHERE status = 'active'"


class Account(NamedTuple):
    """An active account. Items belong to its `id`; its `name` can be reused after it is removed."""

    id: str
    name: str
    password_hash: str | None
    uses_oauth: bool

    @property
    def can_sign_in(self) -> bool:
        """False only for the `ADMIN` of a server without login."""
        return bool(self.password_hash or self.uses_oauth)


def normalize_name(name: str) -> str:
    return name.strip().lower()


def generate_password() -> str:
    """Return four groups of five unambiguous characters: 99 bits."""
    return "-".join("".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(5)) for _ in range(4))


def validate_password(password: str) -> None:
    if len(password) < MIN_PASSWORD_LENGTH:
        raise InputError(f"That password is too short. Use at least {MIN_PASSWORD_LENGTH} characters.")


def get_active_account(connection: sqlite3.Connection, name: str) -> Account:
    if account := _find_account(connection, "name = ?", name):
        return account
    raise InputError(f"There is no user {name!r}. `steadfit users list` prints the names.")


class AccountRepository:
    """Every `name` argument must be a result of `normalize_name`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def list_accounts(self) -> list[Account]:
        with self._database.begin_read() as connection:
            return [Account(*row) for row in connection.execute(f"{_SELECT_ACTIVE} ORDER BY name")]

    def find_by_name(self, name: str) -> Account | None:
        with self._database.begin_read() as connection:
            return _find_account(connection, "name = ?", name)

    def find_by_id(self, account_id: str) -> Account | None:
        with self._database.begin_read() as connection:
            return _find_account(connection, "id = ?", account_id)

    def find_by_token(self, token: str) -> Account | None:
        condition = "id = (SELECT user FROM sign_ins WHERE token_hash = ? AND expires > ?)"
        with self._database.begin_read() as connection:
            return _find_account(connection, condition, _hash_token(token), time.time())

    def add_account(self, name: str, password: str) -> None:
        """Create an account. The `ADMIN` of a server without login instead gets `password` and keeps its items."""
        if not _NAME_PATTERN.fullmatch(name):
            raise InputError(f"{name!r} cannot be a user name. Use up to 100 letters, digits and . @ + - _")
        password_hash = _hash_password(password)
        with self._database.begin_write() as connection:
            account = _find_account(connection, "name = ?", name) or _insert_account(connection, name)
            if account.can_sign_in:
                raise InputError(f"There is a user {name!r} already. `steadfit users reset` gives a new password.")
            _set_password_hash(connection, account, password_hash)

    def reset_password(self, name: str, password: str) -> None:
        password_hash = _hash_password(password)
        with self._database.begin_write() as connection:
            _set_password_hash(connection, get_active_account(connection, name), password_hash)

    def change_password(
        self, name: str, current_password: str, new_password: str, lifetime_seconds: float
    ) -> str | None:
        """End every sign-in and return a new token, or return None if `current_password` is wrong."""
        if (account := self._verify_password(name, current_password)) is None:
            return None
        password_hash = _hash_password(new_password)
        with self._database.begin_write() as connection:
            if not _is_unchanged(connection, account):
                return None
            _set_password_hash(connection, account, password_hash)
            return _insert_sign_in(connection, account, lifetime_seconds)

    def remove_account(self, name: str) -> Account:
        with self._database.begin_write() as connection:
            _deactivate_account(connection, account := get_active_account(connection, name))
        return account

    def ensure_local_admin(self) -> Account:
        """Return the only account of a server without login, creating it if necessary."""
        if account := self.find_by_name(ADMIN):
            return account
        with self._database.begin_write() as connection:
            return _claim_account(connection, ADMIN)

    def sync_oauth_accounts(self, allowed_names: Collection[str]) -> list[Account]:
        """Give each of `allowed_names` an account. Remove all other OAuth accounts, and return them."""
        with self._database.begin_write() as connection:
            for name in allowed_names:
                connection.execute(
                    "UPDATE users SET uses_oauth = 1 WHERE id = ?", [_claim_account(connection, name).id]
                )
            connection.execute("UPDATE users SET status = 'removed' WHERE status = 'unclaimed'")
            accounts = [Account(*row) for row in connection.execute(f"{_SELECT_ACTIVE} AND uses_oauth")]
            removed_accounts = [account for account in accounts if account.name not in allowed_names]
            for account in removed_accounts:
                _deactivate_account(connection, account)
        return removed_accounts

    def sign_in_with_password(self, name: str, password: str, lifetime_seconds: float) -> str | None:
        """Return a token as `sign_in` does, or None if `name` or `password` is wrong."""
        account = self._verify_password(name, password)
        return self.sign_in(account, lifetime_seconds) if account else None

    def sign_in(self, account: Account, lifetime_seconds: float) -> str | None:
        """Return a token valid for `lifetime_seconds`, or None if `account` has since been reset or removed."""
        with self._database.begin_write() as connection:
            return (
                _insert_sign_in(connection, account, lifetime_seconds) if _is_unchanged(connection, account) else None
            )

    def sign_out(self, token: str) -> None:
        with self._database.begin_write() as connection:
            connection.execute("DELETE FROM sign_ins WHERE token_hash = ?", [_hash_token(token)])

    def _verify_password(self, name: str, password: str) -> Account | None:
        account = self.find_by_name(name)
        password_hash = account.password_hash if account else None
        try:
            _HASHER.verify(password_hash or _get_dummy_hash(), password)  # the same duration for an unknown name
        except VerificationError:
            return None
        return account if password_hash else None


def _hash_password(password: str) -> str:
    validate_password(password)
    return _HASHER.hash(password)


@cache
def _get_dummy_hash() -> str:
    return _hash_password(generate_password())


def _hash_token(token: str) -> str:
    return sha256(token.encode()).hexdigest()


def _find_account(connection: sqlite3.Connection, condition: str, *values: object) -> Account | None:
    row = connection.execute(f"{_SELECT_ACTIVE} AND {condition}", values).fetchone()
    return Account(*row) if row else None


def _is_unchanged(connection: sqlite3.Connection, account: Account) -> bool:
    return _find_account(connection, "id = ?", account.id) == account


def _insert_account(connection: sqlite3.Connection, name: str) -> Account:
    (count,) = connection.execute("SELECT count(*) FROM users WHERE name = ?", [name]).fetchone()
    connection.execute("INSERT INTO users (id, name) VALUES (?, ?)", (f"{name}#{count + 1}", name))
    return get_active_account(connection, name)


def _claim_account(connection: sqlite3.Connection, name: str) -> Account:
    """Return the active account `name`. Without one, activate the unclaimed account from format 1 or create one."""
    connection.execute("UPDATE OR IGNORE users SET status = 'active' WHERE name = ? AND status = 'unclaimed'", [name])
    return _find_account(connection, "name = ?", name) or _insert_account(connection, name)


def _set_password_hash(connection: sqlite3.Connection, account: Account, password_hash: str | None) -> None:
    connection.execute("UPDATE users SET password_hash = ? WHERE id = ?", (password_hash, account.id))
    connection.execute("DELETE FROM sign_ins WHERE user = ?", [account.id])


def _deactivate_account(connection: sqlite3.Connection, account: Account) -> None:
    _set_password_hash(connection, account, None)
    connection.execute("DELETE FROM items WHERE owner = ? AND is_superseded", [account.id])
    connection.execute("UPDATE users SET status = 'removed' WHERE id = ?", [account.id])


def _insert_sign_in(connection: sqlite3.Connection, account: Account, lifetime_seconds: float) -> str:
    token, now = secrets.token_urlsafe(32), time.time()
    connection.execute("DELETE FROM sign_ins WHERE expires < ?", [now])
    connection.execute(
        "INSERT INTO sign_ins VALUES (?, ?, ?)", (_hash_token(token), account.id, now + lifetime_seconds)
    )
    return token
