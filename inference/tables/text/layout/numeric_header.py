"""Distinction between a header of numbers (doses, times, plate columns) and a first data row."""

import re
from itertools import pairwise

from inference.tables.cells import (
    EMPTY,
    NUMBER,
    PLACEHOLDER,
    TEXT,
    VALUE_KINDS,
    is_annotated_number,
    parse_number_in_any_format,
)
from inference.tables.text.rows import Row, find_value_columns, infer_column_kinds

_MIN_MORE_PRECISE_FRACTION = 0.8  # of the data cells, for a header number to count as having fewer decimals
_MAX_FIRST_STEP_RATIO = 20  # of the first step of a monotonic sequence to the largest later step


def is_numeric_header(row: Row, data_rows: list[Row]) -> bool:
    """Return whether `row`, which contains values, names the columns of `data_rows`."""
    kinds = infer_column_kinds(data_rows[:30])
    columns = [column for column in find_value_columns(kinds) if column < len(row.kinds)]
    mismatched_columns = [column for column in columns if row.kinds[column] not in (kinds[column], EMPTY, PLACEHOLDER)]
    if not all(is_annotated_number(row.cells[column]) for column in mismatched_columns):
        return True
    columns = [column for column in columns if kinds[column] == NUMBER == row.kinds[column]]
    if len(columns) < 2 or len(data_rows) < 2:
        return False
    if row.start_column == 1 and kinds[0] == TEXT:  # the empty corner of a grid
        return True
    names = [row.cells[column] for column in columns]
    data_columns = [_get_number_cells(data_rows, column) for column in columns]
    lengths = [len(cells) for cells in data_columns]
    are_distinct_integers = not any(map(_count_decimals, names)) and len(set(names)) == len(names)
    is_ragged = len(set(lengths)) > 1 and len(data_rows[-1].nonempty_cells) < len(row.nonempty_cells)
    if are_distinct_integers and is_ragged and (lengths[0] < max(lengths) or names[0] not in ("0", "1")):
        return True  # groups of unequal size; an x column would be the longest and start at 0 or 1
    if len(set(names)) == 1 or (
        kinds[0] in VALUE_KINDS and lengths[0] > 2 and _is_monotonic([names[0], *data_columns[0]])
    ):
        return False  # the start of a time course
    are_out_of_range = (
        len(names) > 2 and _is_monotonic(names) and all(map(_is_out_of_range, names, data_columns, strict=True))
    )
    return (has_fewer_decimals(row, data_rows, columns) and len(data_rows) * len(names) >= 6) or (
        are_distinct_integers and are_out_of_range
    )


def has_fewer_decimals(row: Row, data_rows: list[Row], columns: list[int] | None = None) -> bool:
    """Return whether `row` has fewer decimals than most `data_rows` in all `columns` (default: all but column 0)."""
    columns = columns or [column for column, kind in enumerate(row.kinds) if column and kind == NUMBER]
    for column in columns:
        cells, decimal_count = _get_number_cells(data_rows, column), _count_decimals(row.cells[column])
        more_precise_count = sum(_count_decimals(cell) > decimal_count for cell in cells)
        if more_precise_count < max(2, _MIN_MORE_PRECISE_FRACTION * len(cells)):
            return False
    return bool(columns)


def _get_number_cells(rows: list[Row], column: int) -> list[str]:
    return [row.cells[column] for row in rows if row.get_kind(column) == NUMBER]


def _parse_float(text: str) -> float:
    number = parse_number_in_any_format(text)
    return number.value if number else float("nan")


def _count_decimals(text: str) -> int:
    match = re.search(r"[.,](\d+)\D*(?:[eE].*)?$", text)
    return len(match[1]) if match else 0


def _is_monotonic(cells: list[str]) -> bool:
    """Return whether the values are monotonic, and the first step is comparable to the later ones."""
    steps = [value - previous for previous, value in pairwise(map(_parse_float, cells))]
    has_constant_sign = all(step >= 0 for step in steps) or all(step <= 0 for step in steps)
    return has_constant_sign and abs(steps[0]) <= _MAX_FIRST_STEP_RATIO * max(map(abs, steps[1:]))


def _is_out_of_range(name: str, cells: list[str]) -> bool:
    """Return whether the number `name` lies outside the range of `cells` by more than half of that range."""
    low, high = min(map(_parse_float, cells)), max(map(_parse_float, cells))
    return len(cells) > 2 and not 1.5 * low - 0.5 * high <= _parse_float(name) <= 1.5 * high - 0.5 * low
