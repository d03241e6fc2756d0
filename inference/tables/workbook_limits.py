"""Size checks of a zipped workbook (xlsx or ods), which run before any sheet is loaded."""

import re
import zipfile
from io import BytesIO

from inference.core.errors import InputError
from inference.tables.limits import MAX_SHEET_CELLS, check_size

# These match only cells that have content. The first matches only columns after Z.
_XLSX_COLUMN_PATTERN = re.compile(rb""" r="([A-Z]{2,7})\d{1,10}"[^>/]*>""")
_XLSX_ROW_PATTERN = re.compile(rb""" r="[A-Z]{1,7}(\d{1,10})"[^>/]*>""")
# OpenDocument stores a run of equal rows or cells once, with a repeat count.
_ODS_REPEATED_ROW_PATTERN = re.compile(rb'number-rows-repeated="(\d{3,10})"[^>/]*>((?:(?!table-row).)*)', re.DOTALL)
_ODS_REPEATED_CELL_PATTERN = re.compile(rb'number-columns-repeated="(\d{1,10})"[^>]*value-type')


def check_archive(data: bytes) -> None:
    """Raise InputError if the unpacked size of the zip archive `data`, or the extent of a sheet, exceeds its limit."""
    with zipfile.ZipFile(BytesIO(data)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), "Unpacked, the workbook")
        for member in archive.infolist():
            _check_sheet_extent(archive.read(member))  # reading also verifies the declared size


def _check_sheet_extent(xml: bytes) -> None:
    """A sheet is loaded as a dense grid, so one cell with large coordinates would exhaust the memory."""
    for match in _ODS_REPEATED_ROW_PATTERN.finditer(xml):
        if b"value-type" in match[2]:
            _check_cell_count(int(match[1]), max(map(int, _ODS_REPEATED_CELL_PATTERN.findall(match[2])), default=1))
    if b"sheetData" not in xml or not (column_labels := set(_XLSX_COLUMN_PATTERN.findall(xml))):
        return
    last_label = max(column_labels, key=lambda label: (len(label), label))
    column_count = sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(last_label)))
    _check_cell_count(max(map(int, set(_XLSX_ROW_PATTERN.findall(xml)))), column_count)


def _check_cell_count(row_count: int, column_count: int) -> None:
    if row_count * column_count > MAX_SHEET_CELLS:
        raise InputError(
            f"A sheet spans {row_count:,} rows and {column_count:,} columns, which is more than "
            f"{MAX_SHEET_CELLS:,} cells. Delete stray cells far from the data, or save the sheet as CSV."
        )
