"""Server startup and graceful shutdown."""

import asyncio
import gc
import signal
from contextlib import closing
from socket import socket

from bokeh.server.server import BaseServer
from tornado.httpserver import HTTPServer
from tornado.ioloop import IOLoop, PeriodicCallback
from tornado.netutil import bind_sockets

from app.context import ServerContext
from app.server.application import AuthenticatedApplication
from app.server.authenticator import Authenticator
from app.server.logs import configure_logging
from app.settings import Settings
from app.store.accounts import ADMIN, generate_password
from app.store.database import Database
from inference import InputError
from inference.pipeline import compile_kernels

_MAX_BODY_BYTES = 64_000  # only the password forms have a body; files are uploaded through the websocket


def run_server(settings: Settings) -> None:
    """Run the server until SIGINT or SIGTERM."""
    configure_logging(settings.debug)
    with closing(Database(settings.data_dir)) as database:
        authenticator = Authenticator(context := ServerContext(settings, database))
        application = AuthenticatedApplication(authenticator)
        sockets = _bind_listening_sockets(settings)
        print("Preparing the models. The first time, this takes a minute or so.", flush=True)
        compile_kernels()
        gc.freeze()  # numba's objects are permanent, and a collection that traverses them pauses every tab
        _prepare_accounts(authenticator)
        asyncio.run(_serve_until_signal(application, sockets, settings))
        context.fit_scheduler.close()
    print("Steadfit has stopped.", flush=True)


def _bind_listening_sockets(settings: Settings) -> list[socket]:
    try:
        return bind_sockets(settings.port, settings.address)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {settings.address}, port {settings.port} ({error.strerror}). "
            "Choose another with --address or --port."
        ) from None


def _prepare_accounts(authenticator: Authenticator) -> None:
    """Synchronise the OAuth accounts, or generate the password of `ADMIN` if login is on and nobody has one."""
    settings, accounts = authenticator.settings, authenticator.accounts
    if settings.oauth_provider:
        for account in accounts.sync_oauth_accounts(settings.oauth_allowed):
            print(f"Removed {account.name}, who is not in STEADFIT_OAUTH_ALLOWED. See `steadfit users removed`.")
    elif settings.needs_login and not any(account.password_hash for account in accounts.list_accounts()):
        accounts.ensure_local_admin()
        accounts.reset_password(ADMIN, password := generate_password())
        print(f"Sign in as {ADMIN} with the password {password} (shown only this once).", flush=True)


async def _serve_until_signal(application: AuthenticatedApplication, sockets: list[socket], settings: Settings) -> None:
    loop, stop_event = asyncio.get_running_loop(), asyncio.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: loop.call_soon_threadsafe(stop_event.set))
    http_server = HTTPServer(application, xheaders=settings.public_url is not None, max_body_size=_MAX_BODY_BYTES)
    http_server.add_sockets(sockets)
    server = BaseServer(IOLoop.current(), application, http_server)
    server.start()
    PeriodicCallback(application.tabs.close_unauthorized_connections, 1000).start()
    host = f"[{settings.address}]" if ":" in settings.address else settings.address
    print(f"Steadfit is ready at {settings.public_url or f'http://{host}:{server.port}/'}", flush=True)

    await stop_event.wait()
    application.tabs.close_connections()
    await server.stop_async()
    await http_server.close_all_connections()
