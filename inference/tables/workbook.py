"""Reading of xlsx, xls and ods workbooks. A sheet is converted to tab-separated text for the text reader."""

import csv
import datetime
import zipfile
import zlib
from dataclasses import replace
from io import BytesIO, StringIO
from typing import Any

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from inference.core.errors import AnalysisWarning, InputError
from inference.core.formatting import format_list, quote_text
from inference.options.dialect import Dialect, EmptySheetError
from inference.tables.cells import NUMBER, NUMERIC_KINDS, classify_cell, parse_number
from inference.tables.limits import check_shape
from inference.tables.table import Table
from inference.tables.text.decimal_mark import detect_decimal_mark
from inference.tables.text.layout.detection import NoDataError
from inference.tables.text.reader import read_text
from inference.tables.times import format_duration
from inference.tables.workbook_limits import check_archive

_ZIP_MAGIC_BYTES, _OLE_MAGIC_BYTES = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_DECIMAL_SAMPLE_ROWS = 500


def is_workbook(data: bytes) -> bool:
    """Return whether `data` is a zip archive (xlsx, ods) or an OLE compound file (xls)."""
    return data.startswith((_ZIP_MAGIC_BYTES, _OLE_MAGIC_BYTES))


def read_workbook(data: bytes, dialect: Dialect) -> Table:
    """Read the sheet `dialect.sheet`, or the default sheet.

    The visible sheets are read in order, up to the first that has a header, a numeric column and at least three
    rows. The default is the one with the most numeric cells among those. Stored analyses that name no sheet depend
    on this rule.
    """
    try:
        if data.startswith(_ZIP_MAGIC_BYTES):
            check_archive(data)
        with CalamineWorkbook.from_filelike(BytesIO(data)) as workbook:
            return _read_selected_sheet(workbook, dialect)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        raise InputError(
            f"The file cannot be opened as a workbook ({error}). If it is damaged or protected by a password, "
            "save it again as xlsx or CSV. If it is a zip, unpack it, or give a bundle to `steadfit rerun`."
        ) from None


def _read_selected_sheet(workbook: CalamineWorkbook, dialect: Dialect) -> Table:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = tuple(sheet.name for sheet in sheets)
    visible_names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    tables = []
    error_message = "The workbook is empty. Choose a file with a table of measurements."
    for name in [_resolve_sheet_name(dialect.sheet, names)] if dialect.sheet else visible_names:
        try:
            table = _read_sheet(workbook, name, dialect)
        except NoDataError as error:
            error_message = f"Sheet {quote_text(name)}: {error}"
            continue
        tables.append(table)
        if len(table.frame) > 2 and table.numeric_columns and table.dialect.header_row:
            break
    if not tables:
        raise EmptySheetError(error_message, names)
    table = max(tables, key=lambda table: len(table.frame) * len(table.numeric_columns))
    other_names = format_list(quote_text(name) for name in names if name != table.dialect.sheet)
    message = f"Sheet {quote_text(table.dialect.sheet)} was read. You can choose another sheet: {other_names}."
    sheet_notes = (AnalysisWarning("sheets", message),) if other_names and not dialect.sheet else ()
    return replace(table, sheets=names, notes=sheet_notes + table.notes)


def _resolve_sheet_name(selector: str, names: tuple[str, ...]) -> str:
    """Match `selector` as an exact name, else as a name in any case, else as a position from 1."""
    names_by_position = {str(position): name for position, name in enumerate(names, 1)}
    lookup = names_by_position | {name.strip().casefold(): name for name in names} | {name: name for name in names}
    if name := lookup.get(selector) or lookup.get(selector.strip().casefold()):
        return name
    raise InputError(
        f"There is no sheet {quote_text(selector)}. The sheets are: {format_list(map(quote_text, names), 30)}."
    )


def _read_sheet(workbook: CalamineWorkbook, name: str, dialect: Dialect) -> Table:
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        merged_ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged_ranges = workbook.get_sheet_by_name(name, load_merged_cells=False), []
    check_shape(sheet.height, sheet.width)
    columns = [list(column) for column in zip(*sheet.to_python(preserve_errors=True), strict=True)]
    row_offset, column_offset = sheet.start or (0, 0)
    for (top, left), (bottom, right) in merged_ranges:
        row_range = range(top - row_offset, bottom - row_offset + 1)
        _fill_merged_range(columns, row_range, range(left - column_offset, right - column_offset + 1))
    # Only numbers that are stored as text have a decimal mark.
    texts = [[cell.strip() for cell in column[:_DECIMAL_SAMPLE_ROWS] if type(cell) is str] for column in columns]
    decimal = dialect.decimal or detect_decimal_mark(texts, "\t")[0]
    buffer = StringIO()
    buffer.write("\n" * row_offset)  # so that line numbers equal the sheet's row numbers
    formatted_columns = (_format_column(column, decimal) for column in columns)
    csv.writer(buffer, delimiter="\t", lineterminator="\n").writerows(zip(*formatted_columns, strict=True))
    table = read_text(buffer.getvalue().encode(), dialect.model_copy(update={"separator": "\t", "decimal": "."}))
    detected_dialect = table.dialect.model_copy(update={"sheet": name, "separator": None, "decimal": decimal})
    return replace(table, dialect=detected_dialect)


def _fill_merged_range(columns: list[list[Any]], row_range: range, column_range: range) -> None:
    """Copy a merged label down its rows or across its columns, in place. Titles and numbers are not copied."""
    if not (0 <= column_range.start < len(columns) and 0 <= row_range.start < len(columns[0])):
        return
    first_column, top = columns[column_range.start], row_range.start
    label = first_column[top]
    if type(label) is not str or classify_cell(label) == NUMBER:
        return
    if len(column_range) == 1:
        row_count = len(first_column[top : row_range.stop])
        first_column[top : row_range.stop] = [label] * row_count
    elif sum(column[top] != "" for column in columns) > 1 and not label.endswith(":"):
        for column in columns[column_range.start : column_range.stop]:
            column[top] = label


def _format_column(column: list[Any], decimal: str) -> list[str]:
    """Floats and strings are handled inline, which saves a function call for each cell."""
    column = _restore_durations(column)
    texts = {cell: _normalize_text(cell, decimal) for cell in {cell for cell in column if type(cell) is str}}
    return [
        repr(cell).removesuffix(".0")
        if type(cell) is float
        else texts[cell]
        if type(cell) is str
        else _format_typed_cell(cell)
        for cell in column
    ]


def _restore_durations(column: list[Any]) -> list[Any]:
    """Convert times of 24 hours or more, which load as dates in the first year of the calendar, to durations."""
    types = set(map(type, column))
    if types.isdisjoint((datetime.date, datetime.datetime)):
        return column
    dates = {cell: pd.Timestamp(cell) for cell in column if isinstance(cell, datetime.date)}
    has_times = not types.isdisjoint((datetime.time, datetime.timedelta))
    years = {date.year for date in dates.values()}
    if not (max(years) <= 1900 or (has_times and min(years) <= 1904)):
        return column
    durations = {cell: date - _get_epoch(date) for cell, date in dates.items() if date.year <= 1904}
    return [durations.get(cell, cell) if isinstance(cell, datetime.date) else cell for cell in column]


def _get_epoch(date: pd.Timestamp) -> pd.Timestamp:
    """Return the date of serial number 0. Excel counts a 29 February 1900, which did not exist."""
    if date.year == 1904:
        return pd.Timestamp("1904-01-01")
    return pd.Timestamp("1899-12-31" if date < pd.Timestamp("1900-03-01") else "1899-12-30")


def _normalize_text(text: str, decimal: str) -> str:
    """Return `text` on one line, so that each sheet row is one line, and with a decimal point if it is a number."""
    text = " ".join(text.replace("\0", "").split())
    has_comma_format = decimal == "," and classify_cell(text) in NUMERIC_KINDS and parse_number(text, decimal)
    return text.replace(".", "").replace(",", ".") if has_comma_format else text


def _format_typed_cell(cell: Any) -> str:
    if isinstance(cell, CellError):
        return cell.value
    return format_duration(pd.Timedelta(cell)) if isinstance(cell, datetime.timedelta) else str(cell)
