"""The component that displays a Jinja template. It escapes all text, and reports clicks and edits as actions."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import panel as pn
import param
from panel.custom import JSComponent

from app.page.state import ErrorState
from assets import create_template_environment, read_text
from inference import InputError

PAGE_ROW_COUNT = 50
TEMPLATES = create_template_environment("page")


@dataclass(frozen=True)
class Action:
    """A click or an edit of an element that has a `data-action` attribute."""

    key: str  # the element's `data-key`
    value: Any
    form_values: list[str]  # of every input in the enclosing element that has `data-form`
    live: bool  # whether the element is a slider that is still held


type ActionHandlers = Mapping[str, Callable[[Action], object]]


class TemplatePane(JSComponent):
    """Patches the DOM with each new `markup`, without a Bokeh layout pass.

    Args:
        errors: Receives an `InputError` that a handler raises.
        template_name: A file in `assets/page`, without `.html`.
        handlers: The handler of each `data-action` name.
    """

    markup = param.String()
    dims_results = param.Boolean(doc="Whether the results on the page are dimmed as stale.")
    resizes_plots = param.Boolean(doc="Whether a change of this component's height changes that of the plots.")

    _esm = read_text("page/template_pane.js")
    _stylesheets = [read_text("page/page.css")]  # noqa: RUF012

    def __init__(
        self, errors: ErrorState, template_name: str, handlers: ActionHandlers | None = None, **options: Any
    ) -> None:
        super().__init__(**{"margin": 0, "sizing_mode": "stretch_width", **options})
        self._errors, self._action_handlers = errors, handlers or {}
        self._jinja_template = TEMPLATES.get_template(f"{template_name}.html")

    def render_template(self, **values: Any) -> Callable[[], None]:
        """Render on the calling thread, and return the function that displays the markup."""
        return partial(setattr, self, "markup", self._jinja_template.render(**values))

    def show_template(self, **values: Any) -> None:
        """Render and display at once. Call it on the page's thread."""
        self.render_template(**values)()

    def _handle_msg(self, data: Any) -> None:
        with pn.io.hold():
            try:
                self._action_handlers[data["action"]](Action(data["key"], data["value"], data["values"], data["live"]))
            except InputError as error:
                self._errors.report_error(error)


def parse_number(text: str) -> float:
    try:
        if math.isfinite(value := float(text.replace("−", "-"))):
            return value
    except ValueError:
        pass
    raise InputError(f"{text!r} is not a number. Write it like 12.5 or 3e-9.")


def format_value(value: Any) -> str:
    """Return the text of a table cell, which is empty for a missing value."""
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.10g}"
    return "" if value is None or str(value) in ("<NA>", "NaT") else str(value)


TEMPLATES.filters["format_value"] = format_value
