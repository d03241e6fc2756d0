"""Material widgets for the sidebar, and their two-way binding to the state."""

from collections.abc import Callable, Iterable
from typing import Any

import panel as pn
import panel_material_ui as pmui
from panel.custom import JSComponent

from app.page.state import ViewState
from assets import read_text

type WidgetParams = dict[str, Any]

NO_SELECTION = "—"  # the menu item for no selection
_LAYOUT = {"sizing_mode": "stretch_width", "margin": (7, 4, 3, 4)}


class MenuKeyHandler(JSComponent):
    """Opens the page's Material menus from the keyboard. By default they open only on a click."""

    _esm = read_text("page/menu_keys.js")


def bind_widget(
    state: ViewState,
    widget: Any,
    get_params: Callable[[], WidgetParams],
    on_edit: Callable[[Any], object],
    extra_fields: Iterable[str] = (),
) -> Any:
    """Bind `widget` to the analysis and the table, and return it.

    Args:
        state: The state to watch. An error also updates the widget, which reverts a rejected edit.
        widget: A widget that has a `value`.
        get_params: Returns the widget's parameter values for the current state.
        on_edit: Receives each new `value` that the user sets.
        extra_fields: Other fields of `state` that `get_params` reads.
    """
    is_updating = False

    def update_widget() -> None:
        nonlocal is_updating
        is_updating = True
        try:
            if changes := {name: value for name, value in get_params().items() if getattr(widget, name) != value}:
                widget.param.update(changes)
        finally:
            is_updating = False

    def handle_change(event: Any) -> None:
        if not is_updating:
            with pn.io.hold():
                on_edit(event.new)

    widget.param.watch(handle_change, "value")
    state.watch_fields(update_widget, "analysis", "table", "error", *extra_fields)
    update_widget()
    return widget


def create_select(label: str, **options: Any) -> Any:
    return pmui.Select(label=label, size="small", **_LAYOUT, **options)


def create_multi_choice(label: str) -> Any:
    # MultiChoice has no `size`, and its unshrunk label is positioned for the medium size.
    small_size = ".MuiSelect-select {padding: 6.3px 14px !important} label[data-shrink=false] {top: -10px}"
    return pmui.MultiChoice(label=label, chip=False, stylesheets=[small_size], **_LAYOUT)


def create_text_input(label: str, **options: Any) -> Any:
    return pmui.TextInput(label=label, size="small", **_LAYOUT, **options)


def create_row(*widgets: Any) -> Any:
    for widget in widgets:
        widget.styles = {"min-width": "0"}
    return pn.Row(*widgets, sizing_mode="stretch_width")


def get_optional_params(names: Iterable[str], selected_name: str | None) -> WidgetParams:
    """Return the parameters of a menu of `names` that allows no selection."""
    value = selected_name or NO_SELECTION
    return {"options": list(dict.fromkeys([NO_SELECTION, *names, value])), "value": value}


def parse_selection(value: str) -> str | None:
    return None if value == NO_SELECTION else value
