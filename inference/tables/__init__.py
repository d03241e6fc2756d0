"""Reading of text files, workbooks and Parquet files into a `Table`, with detection of the dialect and layout."""

from typing import TYPE_CHECKING

from inference.core.interface import create_lazy_getattr

if TYPE_CHECKING:
    from inference.options.dialect import AmbiguousFileError, Dialect, EmptySheetError
    from inference.tables.limits import MAX_BYTES, check_size
    from inference.tables.load import load_table, read_table, to_table
    from inference.tables.table import Table

__all__ = [
    "MAX_BYTES",
    "AmbiguousFileError",
    "Dialect",
    "EmptySheetError",
    "Table",
    "check_size",
    "load_table",
    "read_table",
    "to_table",
]

__getattr__ = create_lazy_getattr(__name__)
