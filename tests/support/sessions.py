"""Sessions without a browser, and the actions of their templates."""

from queue import Queue

from app.page.session import Session
from app.page.state import Source
from app.page.template_pane import TemplatePane

WEIGHTS = Source("weights.csv", b"weight\n10.2\n9.8\n10.1\n9.7\n10.4\n9.9\n10.0\n25.5\n")


class HeadlessSession(Session):
    """A session whose page thread is the test's thread."""

    def __init__(self):
        self.callbacks = Queue()
        super().__init__(self.callbacks.put)

    def wait_until(self, predicate):
        """Run posted callbacks until `predicate()` is true, and return the displayed fit."""
        while not predicate():
            self.callbacks.get(timeout=300)()
        return self.state.fit

    def wait_until_idle(self):
        return self.wait_until(lambda: self.activity == "idle")


def send_action(panel, action, key="", value="", values=()):
    """Deliver the message that the browser sends for the element with `data-action` equal to `action`."""
    message = {"action": action, "key": key, "value": value, "values": list(values), "live": False}
    TemplatePane._handle_msg(panel, message)


def render_view(view):
    state = view.session.state.create_copy()
    view.prepare_update(state.fit, state)()
