"""CSV and Excel output in which a spreadsheet program reads text as text, never as a formula."""

import math
from collections.abc import Mapping
from io import BytesIO
from typing import Any

import pandas as pd

from inference.export.characters import replace_invalid_characters
from inference.tables import Table
from inference.tables.spreadsheet import escape_formula
from inference.tables.times import format_duration


def to_csv(frame: pd.DataFrame) -> bytes:
    """Return `frame` as UTF-8 CSV. Cells and headers that would start a formula are escaped."""
    escaped = frame.copy(deep=False)
    for name, column in frame.items():
        if column.dtype.kind in "Om":
            escaped[name] = _to_object_column(column).map(_escape_cell, na_action="ignore")
    return Table(escaped.rename(columns=escape_formula)).to_csv().encode(errors="replace")


def to_workbook(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """Return an .xlsx file with a worksheet for each title and frame in `sheets`."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    def create_cell(sheet: Any, value: Any) -> Any:
        if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            return value
        if pd.isna(value) is True or value == "":
            return None
        cell = WriteOnlyCell(sheet, replace_invalid_characters(str(value)))
        cell.data_type = "s"  # openpyxl would store text that starts with "=" as a formula
        return cell

    workbook, buffer = Workbook(write_only=True), BytesIO()
    for title, frame in sheets.items():
        sheet = workbook.create_sheet(title)
        sheet.freeze_panes = "A2"
        for column_number, name in enumerate(frame.columns, 1):
            sheet.column_dimensions[get_column_letter(column_number)].width = min(max(len(name) + 2, 14), 40)
        sheet.append([create_cell(sheet, name) for name in frame.columns])
        for row in zip(*(_to_object_column(column).tolist() for _, column in frame.items()), strict=True):
            sheet.append([create_cell(sheet, value) for value in row])
    workbook.save(buffer)
    return buffer.getvalue()


def _escape_cell(cell: Any) -> Any:
    return cell if isinstance(cell, int | float) else escape_formula(str(cell))


def _to_object_column(column: pd.Series) -> pd.Series:
    """Return `column` with dtype object, and durations formatted as text."""
    return (column.map(format_duration, na_action="ignore") if column.dtype.kind == "m" else column).astype(object)
