"""Resolving the column names of an analysis against a table."""

import re
from collections.abc import Collection
from typing import Any
from unicodedata import normalize

from inference.core.errors import InputError
from inference.core.formatting import format_list, quote_text
from inference.dataset.sources import find_sources
from inference.options.analysis import Analysis
from inference.tables import Table

# The parts of a column name that a user can omit: a trailing unit, and the prefix of a generated name.
_OPTIONAL_NAME_PART = re.compile(r"(?<=.)(\(.*\)|\[.*\])$|^column (?=\d)")


def normalize_name(name: str) -> str:
    """Return a comparison key that ignores case, whitespace, underscores and Unicode compatibility forms."""
    return re.sub(r"[\s_]+", "", normalize("NFKC", name)).casefold()


def find_column(name: str, columns: Collection[str], role: str) -> str:
    """Return the column called `name`, or else the only one that differs from it in case, spacing or its unit.

    Raises InputError, which names the option `role`, if no column or several columns match.
    """
    if name in columns:
        return name
    key = normalize_name(name)
    matches = [column for column in columns if normalize_name(column) == key]
    matches = matches or [column for column in columns if normalize_name(_OPTIONAL_NAME_PART.sub("", column)) == key]
    if len(matches) == 1:
        return matches[0]
    choices = format_list(map(quote_text, matches or columns), 30)
    raise InputError(f"There is no column {quote_text(name)} for {role}. Choose one of: {choices}.")


def resolve_columns(table: Table, analysis: Analysis) -> Analysis:
    """Return `analysis` with y filled in, and with every column name exactly as in `table`."""
    columns = table.frame.columns
    if table.frame.empty:
        raise InputError("The table is empty. Give a table with at least one row of measurements.")
    value_names = dict.fromkeys([*columns, *table.column_sets]) if table.column_sets else columns
    columns_by_role: dict[str, Any] = {
        role: find_column(name, value_names if role in ("x", "error") else columns, role)
        for role, name in analysis.columns_by_role.items()
    }
    where = tuple(
        row_filter._replace(column=find_column(row_filter.column, columns, "where")) for row_filter in analysis.where
    )
    exclude_units = tuple(
        unit._replace(labels={find_column(name, columns, "exclude_units"): text for name, text in unit.labels.items()})
        for unit in analysis.exclude_units
    )
    y = tuple(dict.fromkeys(find_column(name, value_names, "y") for name in analysis.y))
    y = y or _find_default_y(table, {*columns_by_role.values(), *(row_filter.column for row_filter in where)})
    for role, name in columns_by_role.items():
        if name in y:
            raise InputError(f"{quote_text(name)} is both y and {role}. Choose another column for one of them.")
    analysis = analysis.model_copy(update={**columns_by_role, "y": y, "where": where, "exclude_units": exclude_units})
    if analysis.columns_are is None and 1 < len(y) < len(find_sources(table, analysis)):
        return analysis.model_copy(update={"columns_are": "groups"})  # each name has its own replicate columns
    return analysis


def _find_default_y(table: Table, used_columns: set[str]) -> tuple[str, ...]:
    """Return the name of the only numeric column, or set of columns, that is not in `used_columns`."""
    set_names = {
        member: name
        for name, members in table.column_sets.items()
        if used_columns.isdisjoint(set(members) - {name})
        for member in members
    }
    numeric_names = dict.fromkeys(set_names.get(name, name) for name in table.numeric_columns)
    unused_names = tuple(name for name in numeric_names if name not in used_columns)
    if len(unused_names) > 1:
        choices = format_list(map(quote_text, unused_names), 30)
        raise InputError(f"Several columns hold numbers. Choose y from: {choices}. For a wide table, choose several.")
    if not unused_names and table.numeric_columns:
        raise InputError("No numeric column is left for y. Free one of those chosen as x, error, group or filter.")
    if not unused_names:
        raise InputError(
            f"There is no numeric column among: {format_list(map(quote_text, table.frame.columns))}. "
            "If the file has numbers, correct its header row, separator or decimal mark."
        )
    return unused_names
