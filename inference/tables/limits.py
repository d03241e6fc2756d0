"""Limits on the size of input files and tables."""

from inference.core.errors import InputError

MAX_BYTES = 200 * 1024**2
MAX_COLUMNS = 2000
MAX_CELLS = MAX_BYTES // 2  # a non-empty cell takes at least 2 bytes, so only a sparse table can exceed this
MAX_SHEET_CELLS = 25_000_000  # a workbook cell takes far more memory than a cell of a text file


def check_size(byte_count: int, subject: str = "The file") -> None:
    """Raise InputError if `byte_count` exceeds `MAX_BYTES`. The message starts with `subject`."""
    if byte_count > MAX_BYTES:
        raise InputError(
            f"{subject} is larger than the limit of {MAX_BYTES // 1024**2} MB. "
            "Save only the rows and columns that you need, as CSV."
        )


def check_shape(row_count: int, column_count: int) -> None:
    """Raise InputError if a table of this shape exceeds `MAX_COLUMNS` or `MAX_CELLS`."""
    if column_count > MAX_COLUMNS:
        raise InputError(
            f"The table has more than the limit of {MAX_COLUMNS:,} columns. "
            "Keep only the columns that you need, or put each measurement on its own row."
        )
    if row_count * column_count > MAX_CELLS:
        raise InputError(
            f"The table spans {row_count:,} rows and {column_count:,} columns, which is more than {MAX_CELLS:,} cells. "
            "Delete stray cells far from the data."
        )
