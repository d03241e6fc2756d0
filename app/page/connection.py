"""Creates the page and the session of a browser tab, and closes the session with the tab's document."""

from collections.abc import Callable
from contextvars import Context
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui
from bokeh.document import Document

from app.context import SessionContext
from app.page.export import ExportDialog
from app.page.hosted import HostedSession
from app.page.layout import build_page
from app.page.saved import SavedWork
from app.scheduling.jobs import PostCallback


def create_page(context: SessionContext) -> pmui.Page:
    """The page of one browser tab. Its first data are opened once the browser has connected."""
    document = pn.state.curdoc
    assert document, "the page needs a server"
    pn.extension()  # declares none for this document; otherwise it loads Tabulator as soon as any tab has used it
    document.config.reconnect_session = False  # after a disconnection the page reloads its draft
    session = HostedSession(_create_post_callback(document), context)
    saved_work = SavedWork(session)
    document.on_session_destroyed(lambda _: session.close(), lambda _: saved_work.close())
    pn.state.onload(unwatch_busy_flag)
    pn.state.onload(saved_work.open_initial_input)
    return build_page(session, saved_work.panel, ExportDialog(session).panel)


def unwatch_busy_flag() -> None:
    """Detach rendered pages from the process-wide `pn.state.busy`, which they do not display.

    Otherwise every event of any user sends two updates to every open tab.
    """
    for watcher in list(pn.state.param.watchers.get("busy", {}).get("value", ())):
        pn.state.param.unwatch(watcher)


def _create_post_callback(document: Document) -> PostCallback:
    """Return a thread-safe function that runs callbacks under the lock of `document`, in order of submission.

    The changes of one callback reach the browser as one batch. Bokeh discards the callbacks of a destroyed session.
    """
    session_context: Any = document.session_context
    loop = session_context.server_context.application_context.io_loop

    async def run_batched(callback: Callable[[], None], locked_document: Document) -> None:
        with pn.io.hold(locked_document):
            callback()

    # In an empty Context, or the callback would inherit the cancellation scope of the worker that posts it.
    return lambda callback: Context().run(
        loop.add_callback, session_context.with_locked_document, partial(run_batched, callback)
    )
