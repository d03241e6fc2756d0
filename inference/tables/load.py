"""Entry points that create a `Table` from a path, the bytes of a file or a pandas object."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from inference.core.errors import InputError
from inference.options.dialect import Dialect
from inference.tables.dataframe import wrap_frame
from inference.tables.limits import MAX_BYTES, check_size
from inference.tables.parquet import is_parquet, read_parquet
from inference.tables.table import Table
from inference.tables.text.decoding import convert_to_utf8, describe_encoding, detect_encoding
from inference.tables.text.reader import read_text
from inference.tables.text.reshape import reshape_table
from inference.tables.workbook import is_workbook, read_workbook


def load_table(source: str | Path | bytes, dialect: Dialect | None = None, *, name: str = "") -> Table:
    """Read the table in a text file, a workbook or a Parquet file. The format is detected from the content.

    Args:
        source: The path or the content of the file.
        dialect: Reading options. Those that are not set are detected.
        name: The name of the table. For a path, the default is the file name.

    Returns:
        The table, with its units, the detected dialect, and notes on what was skipped or assumed.

    Raises:
        AmbiguousFile: The file has two interpretations, and `dialect` selects neither.
        InputError: The file is unreadable, exceeds a size limit or contains no table.
    """
    dialect = dialect or Dialect()
    if isinstance(source, str | Path):
        return load_table(_read_bytes(Path(source).expanduser()), dialect, name=name or Path(source).name)
    if not isinstance(source, bytes):
        raise InputError(f"Give the path of a file, or its content as bytes, not {type(source).__name__}.")
    check_size(len(source))
    if is_parquet(source):
        return replace(read_parquet(source, dialect), name=name)
    table = read_workbook(source, dialect) if is_workbook(source) else _read_text_file(source, dialect)
    return replace(reshape_table(table), name=name)


def read_table(source: str | Path | bytes, **dialect: Any) -> pd.DataFrame:
    """Read a file as `load_table` does, and return only its DataFrame.

    Args:
        source: The path or the content of the file.
        **dialect: Fields of `Dialect`, such as `sheet` or `header_row`.

    Returns:
        The data, with the unit of each column in `attrs["units"]`.
    """
    return load_table(source, Dialect(**dialect)).frame


def to_table(data: pd.DataFrame | pd.Series | Table | str | Path) -> Table:
    """Return `data` as a Table. A path is read, and a pandas object is wrapped without copying or scanning it."""
    if isinstance(data, Table):
        return data
    if isinstance(data, str | Path):
        return load_table(data)
    if isinstance(data, pd.Series):
        data = data.to_frame("value" if data.name is None else data.name)
    if not isinstance(data, pd.DataFrame):
        raise InputError(
            f"The data must be a pandas DataFrame or the path of a file, not {type(data).__name__}. "
            "For a list of values, give pandas.Series(values)."
        )
    return wrap_frame(data)


def _read_text_file(data: bytes, dialect: Dialect) -> Table:
    encoding = dialect.encoding or detect_encoding(data)
    table = read_text(convert_to_utf8(data, encoding), dialect.model_copy(update={"sheet": None, "encoding": encoding}))
    return table if dialect.encoding else replace(table, notes=table.notes + describe_encoding(encoding))


def _read_bytes(path: Path) -> bytes:
    try:
        byte_count = path.stat().st_size
        check_size(byte_count)
        with path.open("rb") as file:
            return file.read(byte_count or MAX_BYTES + 1)  # a pipe reports a size of 0
    except OSError as error:
        raise InputError(f"Cannot open {str(path)[:200]!r}: {error.strerror}. Check the path.") from None
