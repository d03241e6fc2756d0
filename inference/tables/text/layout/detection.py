"""The `Layout` type, and its detection from a sample of rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from inference.core.errors import InputError
from inference.core.formatting import format_list
from inference.options.dialect import Dialect
from inference.tables.cells import TEXT
from inference.tables.text.layout.blocks import Block, find_blocks, trim_footer
from inference.tables.text.layout.header import Header, extract_header, join_bracketed_cells, strip_comment_prefix
from inference.tables.text.layout.header_rows import is_unit_row
from inference.tables.text.lines import IndexArray, Lines
from inference.tables.text.rows import Row, is_decoration, parse_row, sample_rows


class NoDataError(InputError):
    """The text contains no data row."""


@dataclass(frozen=True)
class Layout:
    """The role of each line of a file.

    Attributes:
        lines: The lines of the file.
        separator: The cell separator.
        header: The header of the selected block.
        sampled_rows: The inspected data rows, which are all of them in a small file.
        data_indices: The line index of every data row, shape (row_count,).
        decoration_indices: The line indices of horizontal rules and other decoration.
        block_descriptions: A description of each block. Empty if there is only one.
        block_number: The position from 1 of the selected block, or None if there is only one.
        summary_indices: The line indices of rows of statistics, which are not in `data_indices`.
    """

    lines: Lines
    separator: str
    header: Header
    sampled_rows: list[Row]
    data_indices: IndexArray
    decoration_indices: list[int]
    block_descriptions: tuple[str, ...]
    block_number: int | None
    summary_indices: tuple[int, ...] = ()

    def parse_line(self, line_index: int) -> Row:
        """Parse any line of the file."""
        return parse_row(self.lines[line_index], self.separator, line_index)

    def parse_data_row(self, row_index: int) -> Row:
        """Parse data row `row_index`, whether or not it was sampled."""
        return self.parse_line(int(self.data_indices[row_index]))

    def drop_summaries(self, line_indices: Sequence[int]) -> Layout:
        """Return a copy in which `line_indices` are moved from `data_indices` to `summary_indices`."""
        dropped_indices = set(line_indices)
        return replace(
            self,
            sampled_rows=[row for row in self.sampled_rows if row.line_index not in dropped_indices],
            data_indices=self.data_indices[~np.isin(self.data_indices, line_indices)],
            summary_indices=tuple(sorted({*self.summary_indices, *dropped_indices})),
        )

    @cached_property
    def has_padding(self) -> bool:
        """Whether any sampled cell has leading or trailing whitespace."""
        text = self.separator.join(self.lines[row.line_index] for row in self.sampled_rows)
        cells = text.replace('"', "").split(self.separator)
        return cells != list(map(str.strip, cells))


def detect_layout(lines: Lines, separator: str, dialect: Dialect, required_indices: Sequence[int] = ()) -> Layout:
    """Locate the header and the data lines of the selected block, which by default is the largest.

    Args:
        lines: The lines of the file.
        separator: The cell separator.
        dialect: Supplies `header_row` and `block`.
        required_indices: Lines to inspect even if the file is sampled.

    Raises:
        NoDataError: There is no data row.
        InputError: `dialect.header_row` or `dialect.block` does not exist.
    """
    indices, explicit_header = lines.content_indices, None
    if dialect.header_row:
        explicit_header = _parse_explicit_header(lines, separator, dialect.header_row)
        indices = indices[indices > explicit_header.line_index]
    rows = sample_rows(lines, indices, separator, required_indices)
    decoration_indices = {row.line_index for row in rows if not row.has_values and is_decoration(lines[row.line_index])}
    rows = [row for row in rows if row.line_index not in decoration_indices]
    if explicit_header:
        tables = [_find_table_below(explicit_header, rows, len(lines))]
    elif blocks := find_blocks(rows, len(lines)):
        tables = [(extract_header(block, lines, separator), block) for block in _drop_minor_blocks(blocks)]
    else:  # no row has a value
        tables = [(Header(rows[:1]), Block([], rows[1:], len(lines)))]
    if not tables[0][1].rows:
        raise NoDataError(
            "The file has a header but no rows of data. Check that the export finished, and the header row."
            if rows or explicit_header
            else "The file is empty, or holds only comments. Choose a file with a table of measurements."
        )

    block_number = 1 if explicit_header else _select_block_number([block for _, block in tables], dialect.block)
    descriptions = tuple(_describe_block(lines, *table) for table in tables) if len(tables) > 1 else ()
    header, block = tables[block_number - 1]
    if dialect.header_row == 0:
        block.rows[:0] = [row for row in header.all_rows if not lines.is_comment[row.line_index]]
        header = Header()
    trim_footer(block)

    is_data = ~(lines.is_blank | lines.is_comment)
    is_data[: block.rows[0].line_index] = is_data[block.stop_index :] = is_data[list(decoration_indices)] = False
    for row in header.all_rows:
        if TEXT in row.kinds:
            is_data[lines.find_equal_lines(row.line_index)] = False
    rows = [row for row in block.rows if is_data[row.line_index]]
    if not rows:
        raise NoDataError("The file repeats its header and has no rows of data. Check that the export finished.")
    return Layout(
        lines,
        separator,
        header,
        rows,
        np.flatnonzero(is_data),
        sorted(decoration_indices),
        descriptions,
        block_number if descriptions else None,
    )


def _parse_explicit_header(lines: Lines, separator: str, line_number: int) -> Row:
    index = int(np.searchsorted(lines.line_numbers, line_number, side="right")) - 1
    if line_number > lines.line_numbers[-1] or lines.is_blank[index]:
        raise InputError(
            f"Line {line_number} is empty, so it cannot be the header row. "
            f"Give a line from 1 to {lines.line_numbers[-1]} that holds the column names, or 0 if none does."
        )
    text = strip_comment_prefix(lines[index], separator) if lines.is_comment[index] else lines[index]
    row = parse_row(text, separator, index)
    if separator == " ":
        join_bracketed_cells(row)
    return row


def _find_table_below(name_row: Row, rows: list[Row], line_count: int) -> tuple[Header, Block]:
    """Return the table under an explicit header. Except for a row of units, its leading text rows are data."""
    blocks = find_blocks([Row(name_row.line_index, name_row.cells, TEXT * len(name_row.kinds)), *rows], line_count)
    block = blocks[0] if blocks else Block([], rows, line_count)
    text_rows = block.preamble[1:]
    has_units = text_rows and is_unit_row(text_rows[0]) and not block.matches_label(text_rows[0])
    unit_row = text_rows.pop(0) if has_units else None
    block.rows[:0] = text_rows
    return Header([name_row], unit_row), block


def _drop_minor_blocks(blocks: list[Block]) -> list[Block]:
    """Remove the blocks that are only metadata or totals. The largest block is always retained."""
    largest_block = max(blocks, key=lambda block: block.weight)
    return [
        block
        for block in blocks
        if block is largest_block
        or (block.weight >= 1 and (len(block.rows) > 2 or (len(block.rows) > 1 and block.has_header)))
    ]


def _select_block_number(blocks: list[Block], requested_number: int | None) -> int:
    if (requested_number or 1) > len(blocks):
        raise InputError(f"There is no block {requested_number}. Choose a block from 1 to {len(blocks)}.")
    return requested_number or max(range(len(blocks)), key=lambda index: blocks[index].weight) + 1


def _describe_block(lines: Lines, header: Header, block: Block) -> str:
    first_row, last_row = (header.name_rows or block.rows)[0], block.rows[-1]
    names = format_list((name[:30] for name in header.get_names() if name), 4) or "no header"
    return f"Lines {lines.line_numbers[first_row.line_index]} to {lines.line_numbers[last_row.line_index]}: {names}"
