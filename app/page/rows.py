"""The Data tab: the parsed table, the reason why a row was not used, and the dialect controls."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import panel as pn

from app.page.paged_table import PagedTable
from app.page.session import Session
from app.page.state import ViewState
from app.page.template_pane import TEMPLATES, Action, TemplatePane
from app.page.views import View, WidgetUpdate, combine_updates
from inference import Result, Table
from inference.options import SEPARATORS

_MAX_COLUMN_COUNT = 40
_MAX_SAFE_INTEGER = 2**53  # of JavaScript
_SEPARATOR_LABELS = {character: name for name, character in SEPARATORS.items()}


class RowsTable(View):
    tab = "Data"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        handlers = {"dialect": self._set_dialect_field, "only_unused": self._set_only_unused}
        self.toolbar, self._table = TemplatePane(session.state, "rows", handlers), PagedTable("Rows")
        self.panel = pn.Column(self.toolbar, self._table.panel, sizing_mode="stretch_both")
        self._frame_key: tuple[Table, bool] | None = None  # of the displayed frame
        self._reasons = np.empty(0, object)  # of the displayed frame

    def select_inputs(self, state: ViewState) -> tuple[object, ...]:
        return state.parsed_file, state.settings.only_unused

    def prepare_update(self, fit: Result, state: ViewState) -> WidgetUpdate:
        assert state.parsed_file, "a fit comes from a file"
        table, only_unused = state.parsed_file.table, state.settings.only_unused
        if table is None:
            reasons = np.empty(0, object)
        else:
            reasons = (
                fit.dataset.exclusion_reasons if table is fit.dataset.table else np.full(len(table.frame), "not fitted")
            )
        show_toolbar = self.toolbar.render_template(
            parsed_file=state.parsed_file,
            separators=_SEPARATOR_LABELS,
            only_unused=only_unused,
            unused_count=np.count_nonzero(reasons != ""),
            max_column_count=_MAX_COLUMN_COUNT,
        )
        frame_key = (table, only_unused) if table else None
        if frame_key == self._frame_key and np.array_equal(reasons, self._reasons):
            return show_toolbar  # the usual case during a drag
        self._frame_key, self._reasons = frame_key, reasons
        show_table = self._prepare_table(table, reasons, only_unused) if table else self._table.remove_frame
        return combine_updates(show_toolbar, show_table)

    def _prepare_table(self, table: Table, reasons: np.ndarray, only_unused: bool) -> WidgetUpdate:
        names = {f"column_{index}": name for index, name in enumerate(table.frame.columns[:_MAX_COLUMN_COUNT])}
        usage_markup = pd.Categorical(reasons).rename_categories(_render_usage)
        columns = {"row": np.arange(1, len(reasons) + 1), "usage": 0, "usage_html": usage_markup}
        columns |= {key: _convert_column(table.frame[name]).array for key, name in names.items()}
        frame = pd.DataFrame(columns, copy=False)
        titles = {"row": "Row", "usage": "Used"} | {
            key: f"{name} ({unit})" if (unit := table.units.get(name)) else name for key, name in names.items()
        }
        frame = frame[reasons != ""] if only_unused else frame
        return partial(self._table.show_frame, frame, titles, ["usage"], page_key=table)

    def _set_dialect_field(self, action: Action) -> None:
        self.session.update_dialect(**{action.key: action.value or None})

    def _set_only_unused(self, action: Action) -> None:
        state = self.session.state
        state.settings = replace(state.settings, only_unused=action.value)


def _render_usage(reason: str) -> str:
    return TEMPLATES.get_template("row_usage.html").render(reason=reason)


def _convert_column(column: pd.Series) -> pd.Series:
    """Return `column` as floats if JavaScript represents its values exactly, and otherwise as text."""
    kind = column.dtype.kind
    is_exact = kind == "f" or (kind in "iu" and not (column.abs() >= _MAX_SAFE_INTEGER).any())
    return column.astype(float if is_exact else "str")
