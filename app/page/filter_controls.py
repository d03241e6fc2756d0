"""The sidebar controls that add and remove row filters."""

from app.page.session import Session
from app.page.template_pane import Action, TemplatePane, format_value
from inference.options import OPERATOR_PHRASES

_MAX_SUGGESTION_COUNT = 50
_SUGGESTION_ROW_COUNT = 10_000  # suggested values come from the first rows only


class FilterControls:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._column, self._operator = "", "="  # of the filter being entered
        handlers = {
            "set_column": self._set_column,
            "set_operator": self._set_operator,
            "add_filter": self._add_filter,
            "remove_filter": self._remove_filter,
        }
        self.panel = TemplatePane(session.state, "filters", handlers)
        session.state.watch_fields(self._render_filters, "analysis", "table")

    def _render_filters(self) -> None:
        table = self._session.state.table
        names = list(table.frame.columns) if table else []
        column = self._column if self._column in names else ""
        levels = table.frame[column].head(_SUGGESTION_ROW_COUNT).dropna().unique() if table and column else []
        self.panel.show_template(
            filters=self._session.analysis.where,
            names=names,
            column=column,
            operators=OPERATOR_PHRASES,
            operator=self._operator,
            levels=[format_value(level) for level in levels[:_MAX_SUGGESTION_COUNT]],
        )

    def _set_column(self, action: Action) -> None:
        self._column = action.value
        self._render_filters()

    def _set_operator(self, action: Action) -> None:
        self._operator = action.value
        self._render_filters()

    def _add_filter(self, action: Action) -> None:
        new_filter = (action.key, self._operator, action.value)
        self._column, self._operator = "", "="
        self._session.update_analysis(where=[*self._session.analysis.where, new_filter])
        self._render_filters()  # also if the filter was rejected

    def _remove_filter(self, action: Action) -> None:
        filters = self._session.analysis.where
        self._session.update_analysis(where=[row_filter for row_filter in filters if str(row_filter) != action.key])
