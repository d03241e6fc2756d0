"""Extraction of a block's column names and units, from its leading rows or from comments."""

import re
from dataclasses import dataclass, field
from itertools import zip_longest

from inference.tables.cells import EMPTY, TEXT
from inference.tables.text.layout.blocks import Block
from inference.tables.text.layout.header_rows import (
    BRACKETED_PATTERN,
    FACTOR_NAME_PATTERN,
    KEY_NAME_PATTERN,
    METADATA_KEY_PATTERN,
    NO_UNIT_PATTERN,
    REPLICATE_NAME_PATTERN,
    count_design_rows,
    ends_with_data_row,
    has_column_groups,
    is_header_level,
    is_replicate_level,
    is_unit_row,
    starts_with_key_name,
)
from inference.tables.text.layout.numeric_header import is_numeric_header
from inference.tables.text.lines import Lines
from inference.tables.text.rows import Row, find_value_columns, infer_column_kinds, is_decoration, parse_row

# Matches '# 3 FLUX  Flux in the aperture [count]'. The groups are the column number, the name and the unit.
_SEXTRACTOR_COLUMN_PATTERN = re.compile(r"#\s*(\d+)\s+(\w+)[^\[]*(?:\[(.*)\])?")
_MAX_TEXT_LEVELS = 4


@dataclass
class Header:
    """The rows that hold column names and units."""

    name_rows: list[Row] = field(default_factory=list)  # one for each level, from the top
    unit_row: Row | None = None

    @property
    def all_rows(self) -> list[Row]:
        return self.name_rows + ([self.unit_row] if self.unit_row else [])

    def get_names(self) -> list[str]:
        """Return the name of each column, with its levels joined by spaces. Names can be empty or repeated."""
        columns = self._get_levels()
        key = columns[0][-1] if len(self.name_rows) > 2 else ""
        if KEY_NAME_PATTERN.fullmatch(key) and not FACTOR_NAME_PATTERN.fullmatch(key):
            # In the first column, 'Strain' and 'Replicate' above 'Time' name their rows.
            columns[0] = [cell for cell in columns[0] if not FACTOR_NAME_PATTERN.fullmatch(cell)]
        return [_join_levels(levels) for levels in columns]

    def get_shared_names(self) -> list[str]:
        """Return the names without a level that only numbers replicates: 'wt' for both 'wt rep 1' and 'wt rep 2'."""
        columns = self._get_levels()
        for level, row in enumerate(self.name_rows[1:], 1):
            is_named = bool(REPLICATE_NAME_PATTERN.fullmatch(row.cells[0]))
            if is_named or is_replicate_level([cells[level] for cells in columns if cells[level][-1:].isdigit()]):
                return [
                    _join_levels(cells[:level] + cells[level + 1 :])
                    if (column > 0 if is_named else cells[level][-1:].isdigit())
                    else name
                    for column, (name, cells) in enumerate(zip(self.get_names(), columns, strict=True))
                ]
        return self.get_names()

    def get_units(self) -> list[str]:
        """Return the unit of each column without brackets, or [] if there is no row of units."""
        cells = self.unit_row.cells if self.unit_row else []
        units = [cell[1:-1].strip() if BRACKETED_PATTERN.fullmatch(cell) else cell for cell in cells]
        return ["" if NO_UNIT_PATTERN.fullmatch(unit) else unit for unit in units]

    def _get_levels(self) -> list[list[str]]:
        """Return each column's cells from the top. A name extends right over the empty cells of a merged cell."""
        columns, levels = [], [""] * len(self.name_rows)
        for cells in zip_longest(*(row.cells for row in self.name_rows), fillvalue=""):
            start_level = next((level for level, cell in enumerate(cells) if cell), 0)
            levels = levels[:start_level] + [
                cell or (previous if start_level and row.has_values else "")
                for cell, previous, row in list(zip(cells, levels, self.name_rows, strict=True))[start_level:]
            ]
            columns.append(levels)
        return columns


def extract_header(block: Block, lines: Lines, separator: str) -> Header:
    """Return the header of `block`.

    `block.rows` is modified: it gains the preamble rows that are data, and loses its leading rows that are header.
    """
    preamble, rows = list(block.preamble), block.rows
    while preamble and ends_with_data_row(preamble, block):
        rows.insert(0, preamble.pop())
    kinds = infer_column_kinds(rows[:30])
    header = _find_header_in_preamble(preamble, kinds, separator)
    if not header.name_rows:
        header = _find_header_in_comments(lines, rows[0].line_index, len(kinds), separator)
    if header.unit_row:
        return header

    name_rows = header.name_rows
    has_adjacent_names = bool(name_rows) and len(name_rows[-1].nonempty_cells) > 1 and not rows[0].follows_blank
    if has_adjacent_names and (count := count_design_rows(name_rows, rows)):
        is_continuation = is_header_level(name_rows[-1], rows[0], separator) or name_rows[-1].start_column or count > 1
        header.name_rows = (name_rows if is_continuation else []) + rows[:count]
        del rows[:count]
    elif (
        _has_unnamed_value_columns(header, kinds)
        and not (has_adjacent_names and has_column_groups(name_rows[-1], len(kinds)))
        and is_numeric_header(rows[0], rows[1:200])
    ):
        row = rows.pop(0)
        upper_rows = [upper for upper in name_rows if not row.follows_blank and is_header_level(upper, row, separator)]
        header.name_rows = [*upper_rows, row]
    else:
        return header
    if len(rows) > 1 and is_unit_row(rows[0]):
        header.unit_row = rows.pop(0)
    return header


def join_bracketed_cells(row: Row) -> None:
    """Rejoin names such as 'Time (s)' that were split at a space, in place."""
    cells: list[str] = []
    for cell in row.cells:
        if cells and BRACKETED_PATTERN.fullmatch(cell) and not BRACKETED_PATTERN.search(cells[-1]):
            cells[-1] += f" {cell}"
        else:
            cells.append(cell)
    row.cells, row.kinds = cells, row.kinds[: len(cells)]


def strip_comment_prefix(text: str, separator: str) -> str:
    """Return the comment line `text` without its comment characters and any 'columns:' or 'fields:'."""
    if text.startswith(("% ", "# of ")) and separator in text and separator != " ":
        return text  # a name, such as '% viability'
    return re.sub(r"^\s*[#%/!\\]+ *\t?(?:(?:columns?|fields): *)?", "", text, flags=re.IGNORECASE)


def _join_levels(levels: list[str]) -> str:
    """A name that is merged over several levels is used once."""
    parts = (cell for index, cell in enumerate(levels) if cell[:1].isdigit() or cell not in levels[:index])
    return " ".join(" ".join(parts).split())


def _has_unnamed_value_columns(header: Header, kinds: str) -> bool:
    """Return whether all value columns, or more than one, lack a distinct name."""
    names, columns = header.get_names(), find_value_columns(kinds)
    distinct_names = {names[column] for column in columns if column < len(names)} - {""}
    return len(distinct_names) < len(columns) - 1 or not distinct_names


def _find_header_in_preamble(preamble: list[Row], kinds: str, separator: str) -> Header:
    """`kinds` are the column kinds of the data below `preamble`."""
    header, rows = Header(), list(preamble)
    if (
        len(rows) > 1
        and len(rows[-1].kinds) == 1
        and not is_unit_row(rows[-1])
        and len(find_value_columns(kinds)) > 1
        and 2 < len(rows[-2].nonempty_cells) <= len(rows[-2].cells) == len(kinds)
    ):
        rows.pop()  # a section label between the header and the data
    if len(rows) > 1 and is_unit_row(rows[-1]) and _try_as_name_row(rows[-2], kinds, separator):
        upper, lower = rows[-2:]
        is_upper_sparse = len(upper.nonempty_cells) < len(lower.nonempty_cells) and not lower.has_duplicates
        is_upper_metadata = len(upper.kinds) == 2 and METADATA_KEY_PATTERN.match(upper.cells[0])
        header.unit_row = None if is_upper_sparse or is_upper_metadata else rows.pop()
    if not rows or not _try_as_name_row(rows[-1], kinds, separator):
        return header
    header.name_rows = [rows.pop()]
    while (
        rows
        and len(header.name_rows) < _MAX_TEXT_LEVELS
        and not header.name_rows[0].follows_blank
        and is_header_level(rows[-1], header.name_rows[0], separator)
    ):
        header.name_rows.insert(0, rows.pop())
    return header


def _try_as_name_row(row: Row, kinds: str, separator: str) -> bool:
    """Return whether `row` can be a header, and is not a title or metadata. A space-separated row is normalised."""
    if separator == " ":
        if row.cells[0].endswith(":") and len(row.cells) == len(kinds) + 1:  # 'Columns: t y'
            row.cells, row.kinds = row.cells[1:], row.kinds[1:]
        join_bracketed_cells(row)
        return len(row.cells) >= len(kinds) - 1 and not row.is_key_value and (len(row.cells) > 1 or len(kinds) == 1)
    if len(row.nonempty_cells) == 1:
        return row.start_column > 0 or find_value_columns(kinds.partition(EMPTY)[0] or kinds) == [0]
    return len(row.kinds) > 2 or not (row.is_key_value or (len(kinds) > 3 and not starts_with_key_name(row)))


def _find_header_in_comments(lines: Lines, data_index: int, width: int, separator: str) -> Header:
    """Find a header of `width` columns in the comments before line `data_index`, as is usual in astronomy.

    It is either one line with an optional line of units, or one numbered line for each column (SExtractor).
    """
    indices: list[int] = []  # in descending order
    for index in range(data_index - 1, max(data_index - 200 - width, -1), -1):
        if lines.is_comment[index]:
            indices.append(index)
        elif not (lines.is_blank[index] or is_decoration(lines[index])):
            break
    matches = {int(match[1]): match for index in indices if (match := _SEXTRACTOR_COLUMN_PATTERN.match(lines[index]))}
    if width > 1 and set(matches) == set(range(1, width + 1)):
        names, units = ([matches[column + 1][group] or "" for column in range(width)] for group in (2, 3))
        return Header([Row(indices[0], names, TEXT * width)], Row(indices[0], units, TEXT * width))
    rows = []
    for index in reversed(indices):
        text = strip_comment_prefix(lines[index], separator)
        for candidate_separator in dict.fromkeys((separator, ",", " ")):
            row = parse_row(text, candidate_separator, index, follows_blank=True)
            if candidate_separator == " " and len(row.cells) > width:
                join_bracketed_cells(row)
            if (
                len(row.kinds) == width
                and TEXT in row.kinds
                and not (row.has_values or row.is_key_value or is_decoration(text))
            ):
                rows.append(row)
                break
    if len(rows) > 1 and is_unit_row(rows[-1]):
        return Header([rows[-2]], rows[-1])
    return Header(rows[-1:])
