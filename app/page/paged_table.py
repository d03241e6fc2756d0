"""A read-only Tabulator that sends the browser one page of a data frame at a time."""

from collections.abc import Callable, Collection, Mapping
from html import escape

import pandas as pd
import panel as pn
from panel.io.model import JSCode

from app.page.template_pane import PAGE_ROW_COUNT
from assets import read_text


class PagedTable:
    """The first frame creates the widget, so Tabulator's scripts are loaded only when a tab needs them.

    Cells are displayed as text. If the frame has a column `NAME_html`, it supplies the markup of column `NAME`, whose
    values then only determine the sort order. That markup must come from an autoescaping template.

    Args:
        label: The table's accessible name. It must not be user text, because Panel evaluates marked strings in the
            column configuration as JavaScript.
        on_row_click: Receives a clicked row. A table that has it is also sortable.
        descending_columns: The columns that a first click sorts in descending order.
    """

    def __init__(
        self,
        label: str,
        on_row_click: Callable[[pd.Series], None] | None = None,
        descending_columns: Collection[str] = (),
    ) -> None:
        self.panel = pn.Column(pn.Spacer(), sizing_mode="stretch_both", styles={"min-height": "0"})
        self._label, self._on_row_click = label, on_row_click
        self._column_options = [{"field": name, "headerSortStartingDir": "desc"} for name in descending_columns]
        self._widget: pn.widgets.Tabulator | None = None
        self._widget_key: object = None

    def show_frame(
        self, frame: pd.DataFrame, titles: Mapping[str, str], text_columns: Collection[str], page_key: object
    ) -> None:
        """Display `frame`.

        Args:
            frame: The rows. Column names must not be user text.
            titles: The title of each displayed column, which may be user text.
            text_columns: The left-aligned columns.
            page_key: The page and the sort order are kept while this value and `titles` are unchanged.
        """
        if self._widget and self._widget_key == (page_key, titles):
            self._widget.value = frame
            return
        is_sortable = self._on_row_click is not None
        title_formatter = {"type": JSCode(read_text("page/table_title.js")), "label": self._label}
        self._widget_key = page_key, titles
        self._widget = pn.widgets.Tabulator(
            frame,
            titles={name: escape(title) for name, title in titles.items()},  # Tabulator renders titles as HTML
            title_formatters=dict.fromkeys(titles, title_formatter),
            formatters=dict.fromkeys(titles, JSCode(read_text("page/table_cell.js"))),
            text_align={name: "left" if name in text_columns else "right" for name in titles},
            hidden_columns=[name for name in frame.columns if name not in titles],
            configuration={
                "columnDefaults": {"maxInitialWidth": 280, "resizable": False},
                "columns": self._column_options,
            },
            pagination="remote",
            page_size=PAGE_ROW_COUNT,
            layout="fit_data_stretch" if is_sortable else "fit_data_fill",  # only cells report clicks
            sortable=is_sortable,
            selectable=False,
            disabled=True,
            show_index=False,
            theme_classes=["pmui-borderless", *["clickable"] * is_sortable],
            stylesheets=[read_text("page/table.css")],
            sizing_mode="stretch_both",
            margin=0,
        )
        if on_row_click := self._on_row_click:
            widget = self._widget
            widget.on_click(lambda event: on_row_click(widget.value.iloc[event.row]))
        self.panel.objects = [self._widget]

    def remove_frame(self) -> None:
        self._widget, self.panel.objects = None, [pn.Spacer()]
