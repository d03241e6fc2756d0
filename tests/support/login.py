"""Servers that require a login, and their users."""

from contextlib import closing
from itertools import count

from app.store.accounts import AccountRepository
from app.store.database import Database
from support.servers import Server, find_free_port

PASSWORD = "a long test password"
_user_numbers = count(1)


def start_login_server(start_server, **settings) -> Server:
    """Call `start_server` with a `public_url`, which requires a login although the server listens on loopback."""
    port = find_free_port()
    return start_server(**{"port": port, "public_url": f"http://127.0.0.1:{port}/", **settings})


def add_user(server):
    """Add an account with `PASSWORD`, and return its unique name."""
    name = f"user{next(_user_numbers)}"
    with closing(Database(server.data_dir)) as database:
        AccountRepository(database).add_account(name, PASSWORD)
    return name
