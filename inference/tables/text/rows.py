"""Splitting of lines into classified cells, and sampling of the rows from which the layout is detected."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, zip_longest

import numpy as np

from inference.tables.cells import EMPTY, NUMBER, PLACEHOLDER, QUANTITY, TEXT, TIME, VALUE_KINDS, classify_cell
from inference.tables.limits import MAX_COLUMNS
from inference.tables.text.lines import IndexArray, Lines

_DECORATION_PATTERN = re.compile(r"(?=.*?(?:---|===|___|\*\*\*))[-=_*+:| \t]+$|```|\s*sep=.?[,;\t ]*$|\"sep=.\"")
_MAX_SPLIT_COUNT = 10 * MAX_COLUMNS  # bounds the work, and is enough to detect a line with too many cells


@dataclass(slots=True)
class Row:
    """A line split into cells."""

    line_index: int
    cells: list[str]
    kinds: str  # the kind of each cell, without trailing empty cells
    follows_blank: bool = False  # whether a blank line lies between it and the previous row

    @property
    def has_values(self) -> bool:
        """Whether any cell is a number, a quantity or a time."""
        return NUMBER in self.kinds or QUANTITY in self.kinds or TIME in self.kinds

    @property
    def nonempty_cells(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def has_duplicates(self) -> bool:
        """Whether two non-empty cells are equal."""
        cells = self.nonempty_cells
        return len(set(cells)) < len(cells)

    @property
    def start_column(self) -> int:
        """The index of the first non-empty cell."""
        return len(self.kinds) - len(self.kinds.lstrip())

    @property
    def is_key_value(self) -> bool:
        """Whether the row is metadata of the form 'Operator: ...' or 'Gain = ...'."""
        key = self.cells[self.start_column]
        return self.kinds.lstrip().startswith(TEXT) and (key.endswith((":", "=")) or ": " in key)

    def get_kind(self, column: int) -> str:
        """Return the kind of the cell in `column`, which is EMPTY beyond the end of the row."""
        return self.kinds[column : column + 1] or EMPTY


def parse_row(text: str, separator: str, line_index: int = 0, follows_blank: bool = False) -> Row:
    """Split `text` into stripped, unquoted cells and classify them. A space separator matches any run of blanks."""
    cells = _split_cells(text, separator)
    return Row(line_index, cells, "".join(map(classify_cell, cells)).rstrip(), follows_blank)


def infer_column_kinds(rows: Sequence[Row]) -> str:
    """Return the most frequent kind in each column of `rows`, ignoring empty cells and placeholders."""
    columns = zip_longest(*(row.kinds for row in rows), fillvalue=EMPTY)
    column_kinds = ("".join(column).replace(EMPTY, "").replace(PLACEHOLDER, "") for column in columns)
    return "".join(max(VALUE_KINDS + TEXT, key=kinds.count) if kinds else EMPTY for kinds in column_kinds)


def find_value_columns(kinds: str) -> list[int]:
    """Return the indices of the numbers, quantities and times in `kinds`."""
    return [column for column, kind in enumerate(kinds) if kind in VALUE_KINDS]


def is_decoration(text: str) -> bool:
    """Return whether the line `text` is a horizontal rule, a code fence or Excel's 'sep=' declaration."""
    return _DECORATION_PATTERN.match(text) is not None


def sample_rows(lines: Lines, indices: IndexArray, separator: str, required_indices: Sequence[int]) -> list[Row]:
    """Parse a sample of the lines at `indices`, including `required_indices`, and return its non-empty rows in order.

    Where two consecutive sampled rows differ in structure, bisection adds the rows at the transition.
    """
    blank_indices = np.flatnonzero(lines.is_blank)
    rows: dict[int, Row] = {}

    def get_signature(position: int) -> tuple[int, str, bool]:
        if position not in rows:
            index, previous = int(indices[position]), int(indices[max(position - 1, 0)])
            is_gap = index - previous > 1 and blank_indices.searchsorted(previous) < blank_indices.searchsorted(index)
            rows[position] = parse_row(lines[index], separator, index, bool(is_gap))
        row = rows[position]
        return len(row.cells), row.kinds[:1].replace(EMPTY, NUMBER), sum(map(row.kinds.count, VALUE_KINDS)) > 1

    positions = lines.sample_positions(indices, required_indices).tolist()
    signatures = set(map(get_signature, positions))
    for low, high in pairwise(positions if len(signatures) > 1 else ()):
        while high - low > 1 and get_signature(low) != get_signature(high):
            middle = (low + high) // 2
            low, high = (middle, high) if get_signature(middle) == get_signature(low) else (low, middle)
    return [row for _, row in sorted(rows.items()) if row.kinds]


@cache
def _compile_cell_pattern(separator: str) -> re.Pattern[str]:
    """The groups are the quoted and the unquoted part of a cell."""
    if separator == " ":
        return re.compile(r'"((?:[^"]|"")*+)"(?=[ \t])|([^ \t]+)')
    escaped_separator = re.escape(separator)
    return re.compile(rf'(?: *"((?:[^"]|"")*+)")?([^{escaped_separator}]*){escaped_separator}')


def _split_cells(text: str, separator: str) -> list[str]:
    if '"' not in text and separator != " ":
        return [cell.strip() for cell in text.split(separator, _MAX_SPLIT_COUNT)]
    cells = _compile_cell_pattern(separator).findall(text + separator) or [("", "")]
    return [(quoted_part.replace('""', '"') + suffix).strip() for quoted_part, suffix in cells[:_MAX_SPLIT_COUNT]]
