"""Mapping each y name of an analysis to table columns, where several columns can share one name."""

from collections.abc import Sequence
from typing import NamedTuple

from inference.core.errors import AnalysisWarning
from inference.core.formatting import format_list, quote_text
from inference.options.analysis import Analysis
from inference.tables import Table


class ColumnSource(NamedTuple):
    """The names of one y column and of the x and error columns that belong to it."""

    y_index: int  # in `Analysis.y`
    y: str
    x: str | None
    error: str | None


def find_sources(table: Table, analysis: Analysis) -> list[ColumnSource]:
    """Return a ColumnSource for every column that `analysis.y` names.

    A name that several columns share selects all of them. If x or error is such a name too, as in
    'time, OD, time, OD', each y column uses the nearest x on its left and the nearest error on its right.
    """
    column_sets = _get_applicable_sets(table, analysis)
    column_indices = {name: index for index, name in enumerate(table.frame.columns)} if column_sets else {}

    def find_nearest_member(name: str | None, y: str, direction: int) -> str | None:
        if name not in column_sets:
            return name
        offsets = {member: direction * (column_indices[member] - column_indices[y]) for member in column_sets[name]}
        return min(offsets, key=lambda member: (offsets[member] < 0, abs(offsets[member])))

    return [
        ColumnSource(y_index, y, find_nearest_member(analysis.x, y, -1), find_nearest_member(analysis.error, y, 1))
        for y_index, name in enumerate(analysis.y)
        for y in column_sets.get(name, (name,))
    ]


def create_shared_name_warnings(sources: Sequence[ColumnSource], analysis: Analysis) -> list[AnalysisWarning]:
    """Return a warning if a name in `analysis` selects anything but the single column of that name."""
    columns_by_name = {
        name: [source.y for source in sources if source.y_index == y_index] for y_index, name in enumerate(analysis.y)
    }
    columns_by_name |= {
        name: list(dict.fromkeys(getattr(source, role) for source in sources))
        for role, name in (("x", analysis.x), ("error", analysis.error))
        if name
    }
    descriptions = [
        f"{quote_text(name)}: {format_list(map(quote_text, columns), 6)}"
        for name, columns in columns_by_name.items()
        if columns != [name]
    ]
    message = f"All columns under one name are used. {'. '.join(descriptions[:6])}."
    return [AnalysisWarning("shared-names", message)] if descriptions else []


def _get_applicable_sets(table: Table, analysis: Analysis) -> dict[str, tuple[str, ...]]:
    """An analysis that names a later column of a set, such as 'Control 2', selects columns individually."""
    role_names = {*analysis.y, analysis.x, analysis.error, analysis.group, analysis.average_by}
    label_names = {analysis.group, analysis.average_by, *(row_filter.column for row_filter in analysis.where)}
    is_literal = any(
        name in label_names or not role_names.isdisjoint(set(members) - {name})
        for name, members in table.column_sets.items()
    )
    return {name: members for name, members in table.column_sets.items() if not is_literal or name not in table.frame}
