"""Conversion of a pandas DataFrame to a `Table`."""

from collections.abc import Hashable

import pandas as pd

from inference.options.dialect import Dialect
from inference.tables.column_names import group_columns, make_unique_names
from inference.tables.table import Table

_DEFAULT_DIALECT = Dialect()  # shared, so that a batch of frames does not validate one for each


def wrap_frame(frame: pd.DataFrame) -> Table:
    """Return `frame` as a Table with unique string column names, without copying or scanning its values.

    Units and column sets are taken from `frame.attrs`, where `read_table` stores them.
    """
    labels = frame.columns.tolist()
    names = [_format_column_label(label) for label in labels]
    units = frame.attrs.get("units")
    column_sets = {
        name: tuple(members)
        for name, members in frame.attrs.get("column_sets", {}).items()
        if set(members) <= set(names)
    }
    if names != labels or len(set(names)) < len(names):
        frame = frame.set_axis(make_unique_names(names), axis=1)
        column_sets |= group_columns(names, list(frame.columns))
    units = units if isinstance(units, dict) else {}
    return Table(frame, units=units, dialect=_DEFAULT_DIALECT, column_sets=column_sets)


def _format_column_label(label: Hashable) -> str:
    return " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)
