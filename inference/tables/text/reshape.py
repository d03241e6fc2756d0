"""Reshaping of tables that were saved as a single column of CSV lines, or as a single row of numbers."""

from contextlib import suppress
from dataclasses import replace

import pandas as pd

from inference.core.errors import AnalysisWarning, InputError
from inference.options.dialect import Dialect
from inference.tables.table import Table
from inference.tables.text.reader import read_text


def reshape_table(table: Table) -> Table:
    """Split a column of CSV lines, or transpose a row of numbers without a header. Other tables are unchanged."""
    row_count, column_count = table.frame.shape
    if column_count == 1 and table.dialect.header_row:
        return _split_column(table, table.frame.columns[0])
    has_labels = table.dialect.header_row or table.units
    if row_count == 1 and not has_labels and 3 <= column_count == len(table.numeric_columns):
        note = AnalysisWarning("one-row", "The one row of numbers was read as a column.")
        frame = pd.DataFrame({"column 1": table.frame.iloc[0].tolist()})
        return replace(table, frame=frame, notes=(*table.notes, note), raw_text_readers={})
    return table


def _split_column(table: Table, name: str) -> Table:
    """A spreadsheet program that expects another separator puts each line of a CSV file in one cell."""
    separator = next((mark for mark in ";," if mark in name), None)
    if separator and not (table.numeric_columns or table.time_columns):
        text = "\n".join([name, *table.frame[name].dropna().astype(str)])
        with suppress(InputError):
            dialect = Dialect(separator=separator, **table.dialect.model_dump(include={"date_order", "clock"}))
            split_table = read_text(text.encode(), dialect)
            if split_table.numeric_columns:
                note = AnalysisWarning("split-cells", "Each row stood in one cell, which was split into columns.")
                notes = (*table.notes, note, *split_table.notes)
                return replace(
                    split_table, notes=notes, dialect=table.dialect, sheets=table.sheets, blocks=table.blocks
                )
    return table
