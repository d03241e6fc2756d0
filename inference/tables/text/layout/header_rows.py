"""Classification of the rows at the top of a block: title, header level, units, or data row without a number.

A key column is a first column that identifies the rows, such as 'time' or 'sample'. A design row is a header level
that holds the values of an experimental factor, such as replicate numbers or concentrations.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from inference.tables.cells import EMPTY, PLACEHOLDER, TEXT, UNIT_PATTERN, VALUE_KINDS, is_annotated_number
from inference.tables.text.layout.blocks import Block
from inference.tables.text.layout.numeric_header import has_fewer_decimals
from inference.tables.text.rows import Row, find_value_columns, infer_column_kinds

BRACKETED_PATTERN = re.compile(r"\((.*)\)|\[(.*)\]")
NO_UNIT_PATTERN = re.compile(r"-+|units?:?", re.IGNORECASE)  # a cell in a row of units that is not a unit
METADATA_KEY_PATTERN = re.compile(
    r"title|operator|user|author|instrument|software|file|experiment|protocol", re.IGNORECASE
)
_REPLICATE_REGEX = r"rep(?:licate|likat|eat)?s?"
_FACTOR_REGEX = rf"{_REPLICATE_REGEX}|[ck]on[cz]\w*\.?|dos(?:e|is)|dilution|strain|genotype|treatment|condition|sex"
_NAME_SUFFIX_REGEX = r"(?:[ _]?(?:id|name|no\.?|nr\.?|number|#))?:?(?: ?[(\[].*[)\]])?"
REPLICATE_NAME_PATTERN = re.compile(rf"{_REPLICATE_REGEX}\.?{_NAME_SUFFIX_REGEX}", re.IGNORECASE)
FACTOR_NAME_PATTERN = re.compile(rf"(?:{_FACTOR_REGEX}){_NAME_SUFFIX_REGEX}", re.IGNORECASE)
KEY_NAME_PATTERN = re.compile(
    rf"(?:{_FACTOR_REGEX}|x|t|time|zeit|days?|hours?|id|name|no\.?|number|label|sample|probe|well|group|gruppe|subject"
    rf"|patient|animal|mouse|maus|tier|rat|fish|gene|compound|drug|tissue|cycle|wavelength){_NAME_SUFFIX_REGEX}",
    re.IGNORECASE,
)
_QUALIFIER_PATTERN = re.compile(
    r"n ?= ?\d+|per .*|%.*|\S+/(?:[mµud]?l|[mk]?g|s|min|h|well|cell)|celsius|kelvin|percent|volts?|\w*grams?",
    re.IGNORECASE,
)
_REPLICATE_LABEL_PATTERN = re.compile(
    r"(?:(?:rep\w*?|r|y|[a-z]:y|n|well|trial|run|exp\w*?|mouse|m|animal)[ _.#-]*|#)\d+", re.IGNORECASE
)
_CONTROL_LABEL_PATTERN = re.compile(
    r"veh|[ck]ontr|ctrl|blank|dmso|pbs|untreated|baseline|pre\b|no\b|neg|pos", re.IGNORECASE
)
_MAX_DESIGN_ROWS = 3


def starts_with_key_name(row: Row) -> bool:
    """Return whether the first cell of `row` is a usual name of a key column."""
    return bool(KEY_NAME_PATTERN.fullmatch(row.cells[0]))


def is_unit_row(row: Row) -> bool:
    """Return whether at least half of the cells of `row` are units, or all of them are dashes."""
    cells = [cell for cell in row.nonempty_cells if not NO_UNIT_PATTERN.fullmatch(cell)]
    if not cells:
        return len(row.nonempty_cells) > 1
    units = [cell for cell in cells if _is_unit(cell)]
    # In 'A, B, C', some names are unit symbols by coincidence.
    are_letter_names = 1 < len(units) < len(cells) and all(len(unit) == 1 and unit.isupper() for unit in units)
    return not row.has_values and 2 * len(units) >= len(cells) and not are_letter_names


def ends_with_data_row(preamble: list[Row], block: Block) -> bool:
    """Return whether the last row of `preamble` is a data row of `block`, although it has no parsable number."""
    *upper_rows, row = preamble
    kinds = block.kinds
    columns = find_value_columns(kinds)
    cells = [row.cells[column] if column < len(row.kinds) else "" for column in columns]
    is_annotated = [is_annotated_number(cell) for cell in cells]
    if row.has_values or (is_unit_row(row) and upper_rows and not block.matches_label(row) and not any(is_annotated)):
        return False
    if len(upper_rows) > 1 and is_unit_row(upper_rows[-1]):
        upper_rows.pop()
    if not upper_rows or len(upper_rows[-1].nonempty_cells) < min(2, len(kinds)):  # there is no header above `row`
        is_placeholder = TEXT not in row.kinds and len(set(row.nonempty_cells)) == 1
        return (is_placeholder or (any(is_annotated) and all(is_annotated))) and len(row.kinds) <= len(kinds)

    name_row = upper_rows[-1]
    is_absent = [row.get_kind(column) in (EMPTY, PLACEHOLDER) for column in columns]
    data_cells = {cell for data_row in block.rows[:200] for cell in data_row.nonempty_cells}
    if all(is_absent) or block.matches_label(row) or data_cells.issuperset(row.nonempty_cells):
        return True
    if len(name_row.cells) < len(kinds) or name_row.is_key_value or METADATA_KEY_PATTERN.match(name_row.cells[0]):
        return False
    is_value = [
        annotated or (absent and bool(cell))
        for annotated, absent, cell in zip(is_annotated, is_absent, cells, strict=True)
    ]
    has_key_name = starts_with_key_name(name_row)
    if 2 * sum(is_value) > len(cells) or (has_key_name and len(cells) > 1 and all(is_value[1:])):
        return True
    is_header_complete = len(set(name_row.nonempty_cells)) == len(kinds) > 1
    if not is_header_complete or row.follows_blank or starts_with_key_name(row) or _is_qualifier_row(row):
        return False
    key = row.cells[0]
    if kinds[0] != TEXT:
        return has_key_name and bool(_CONTROL_LABEL_PATTERN.match(key))
    is_comment = key.istitle() and all(cell.islower() for cell in cells)  # a header has consistent capitalisation
    return bool(key) and (has_key_name or (is_comment and all(name.istitle() for name in name_row.nonempty_cells)))


def is_header_level(upper: Row, lower: Row, separator: str) -> bool:
    """Return whether row `upper` holds the first part of the names in row `lower`, and is not a title or metadata."""
    if separator == " " or upper.is_key_value or len(upper.kinds) > len(lower.cells) or len(upper.nonempty_cells) < 2:
        return False
    has_upper_key, has_lower_key = starts_with_key_name(upper), starts_with_key_name(lower)
    if upper.start_column == 0 and not has_upper_key and has_lower_key and lower.cells.count(lower.cells[0]) == 1:
        return False  # the name of a column group does not start above the key column
    if _count_column_groups(upper, len(lower.cells)) > 1:
        is_numbered = len({re.sub(r"\d+", "", cell) for cell in lower.nonempty_cells[1:]}) == 1
        return lower.has_duplicates or is_numbered or has_upper_key or upper.has_duplicates
    is_full = len(upper.kinds) >= len(lower.kinds) and EMPTY not in upper.kinds.lstrip()
    if is_full and not METADATA_KEY_PATTERN.match(upper.cells[0]):
        return (
            lower.has_duplicates
            or (has_upper_key and (lower.start_column > 0 or has_lower_key or lower.has_values))
            or _is_qualifier_row(lower)
            or is_replicate_level(lower.nonempty_cells[1:])
        )
    return has_upper_key and lower.start_column > 0


def count_design_rows(name_rows: Sequence[Row], rows: list[Row]) -> int:
    """Return how many of the first `rows` are design rows that continue the header `name_rows`.

    Each must differ from the measurements below it, at least by having fewer decimals. The count is 0 unless there
    is also strong evidence, such as a factor name or a periodic sequence.
    """
    data_rows = rows[_MAX_DESIGN_ROWS:200] or rows[-1:]
    kinds = infer_column_kinds(data_rows[:30])
    if len(kinds) < 3:
        return 0
    span_widths = _get_span_widths(name_rows[0], len(kinds)) or [1]
    has_empty_corner = name_rows[0].start_column > 0
    has_groups, has_key_column = max(span_widths) > 1, has_empty_corner or span_widths[0] == 1
    count, is_confirmed = 0, any(row.has_values for row in name_rows)
    for row in rows[: min(_MAX_DESIGN_ROWS, len(rows) - 1)]:
        key = row.cells[0] if has_key_column else ""
        cells = [cell for cell in row.cells[has_key_column:] if cell]
        has_key_name = bool(KEY_NAME_PATTERN.fullmatch(key))
        has_data_key = (
            key and not has_key_name and (row.kinds[0] != TEXT or kinds[0] == TEXT or _CONTROL_LABEL_PATTERN.match(key))
        )
        if has_data_key or row.follows_blank:
            break
        is_named = has_key_name and (
            kinds[0] in VALUE_KINDS or has_empty_corner or bool(REPLICATE_NAME_PATTERN.fullmatch(key))
        )
        mismatch_count = sum(
            kind not in (column_kind, EMPTY, PLACEHOLDER)
            for kind, column_kind in zip(row.kinds[1:], kinds[1:], strict=False)
        )
        has_other_kinds = 2 * mismatch_count > len(cells) and not any(map(is_annotated_number, cells))
        data_cells = [cell for data_row in data_rows for cell in data_row.nonempty_cells[has_key_column:]]
        # Ordinal scores can be periodic too, but their values recur in the data.
        is_sequence = _is_design_sequence(cells) and 2 * sum(map(set(cells).__contains__, data_cells)) < len(data_cells)
        has_strong_evidence = is_named or (has_groups and (is_sequence or has_other_kinds))
        if not (has_strong_evidence or has_fewer_decimals(row, data_rows)):
            break
        count += 1
        has_level_of_ones = count > 1 and {"1"} in (set(rows[0].nonempty_cells[bool(key) :]), set(cells))
        is_confirmed |= has_strong_evidence or has_level_of_ones
    return count if is_confirmed else 0


def has_column_groups(row: Row, width: int) -> bool:
    """Return whether `row` names groups of columns, so that it is a complete header and not a title."""
    return _count_column_groups(row, width) > 1 or row.has_duplicates or starts_with_key_name(row)


def is_replicate_level(cells: Sequence[str]) -> bool:
    """Return whether `cells` number replicates: 'rep 1, rep 2', or '1, 2, 3, 1, 2, 3'."""
    if len(set(cells)) < 2:
        return False
    if all(map(_REPLICATE_LABEL_PATTERN.fullmatch, cells)):
        return True
    return set(cells) == {str(number) for number in range(1, len(set(cells)) + 1)} and cells[0] == "1"


def _is_design_sequence(cells: Sequence[str]) -> bool:
    """Return whether `cells` number replicates, or repeat one sequence of distinct values, as in '0, 10, 0, 10'."""
    period = len(set(cells))
    is_periodic = 1 < period < len(cells) and list(cells) == list(cells[:period]) * (len(cells) // period)
    return is_periodic or is_replicate_level(cells)


def _get_span_widths(row: Row, width: int) -> list[int]:
    """Return the number of columns under each label, which extends over its copies and over empty cells."""
    cells = (row.cells + [""] * width)[:width]
    starts = [index for index, (previous, cell) in enumerate(pairwise(["", *cells])) if cell not in ("", previous)]
    return [stop - start for start, stop in pairwise([*starts, width])]


def _count_column_groups(row: Row, width: int) -> int:
    return sum(span_width > 1 for span_width in _get_span_widths(row, width))


def _is_unit(cell: str) -> bool:
    return bool(BRACKETED_PATTERN.fullmatch(cell) or UNIT_PATTERN.fullmatch(cell))


def _is_qualifier_row(row: Row) -> bool:
    """Return whether at least half of the cells of `row` are units or sample sizes, which are not complete names."""
    cells = row.nonempty_cells
    return 2 * sum(bool(_QUALIFIER_PATTERN.fullmatch(cell)) or _is_unit(cell) for cell in cells) >= len(cells)
