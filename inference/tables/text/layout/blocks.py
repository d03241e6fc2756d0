"""Segmentation of a file's rows into blocks, each of which is one table.

A text row is a row without a number, quantity or time. A key-value row is metadata such as 'Operator: Ada'.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from inference.tables.cells import EMPTY, NUMBER, PLACEHOLDER, QUANTITY, TEXT, TIME, VALUE_KINDS, mask_digits
from inference.tables.text.rows import Row, find_value_columns, infer_column_kinds

_LABEL_COLUMN_PATTERN = re.compile(
    r"(sample|well|group|subject|animal|condition|treatment|genotype|strain|gene)?[ _]?(id|name|label)?", re.IGNORECASE
)
_KEY_VALUE_DIVISOR = 100  # reduces the weight of a key-value row
_HEADERLESS_FACTOR = 0.6  # reduces the weight of a block without a header
_MAX_METADATA_ROWS = 200  # a longer block is not metadata above another table


@dataclass
class Block:
    """The rows of one table."""

    preamble: list[Row]  # the text rows before the data, including the header
    rows: list[Row]  # the sampled data rows; a large file has unsampled rows between them
    stop_index: int = 0  # the index of the first line after the block
    label_templates: set[str] = field(default_factory=set)  # see `_get_label_template`

    def add_rows(self, rows: list[Row]) -> None:
        """Append `rows`, and record the templates of their labels."""
        self.rows += rows
        self.label_templates.update(
            _get_label_template(row) for row in rows if row.has_values and row.kinds[row.start_column] == TEXT
        )

    @property
    def kinds(self) -> str:
        """The kind of each column, inferred from the first and last 10 rows."""
        return infer_column_kinds(self.rows[:10] + self.rows[10:][-10:])

    @property
    def width(self) -> int:
        """The number of columns, inferred from the last preamble row and the first and last 10 rows."""
        return max(len(row.kinds) for row in self.preamble[-1:] + self.rows[:10] + self.rows[-10:])

    @property
    def has_header(self) -> bool:
        """Whether one of the last three preamble rows could be a header."""
        return any(len(row.nonempty_cells) >= min(2, self.width) and not row.is_key_value for row in self.preamble[-3:])

    @property
    def weight(self) -> float:
        """The estimated count of numeric cells, reduced for key-value rows and for a missing header."""
        row_weights = [
            (row.kinds.count(NUMBER) + row.kinds.count(QUANTITY) + 0.1)
            / (_KEY_VALUE_DIVISOR if row.is_key_value else 1)
            for row in self.rows
        ]
        line_counts = [
            1 if next_row.follows_blank else next_row.line_index - row.line_index
            for row, next_row in pairwise(self.rows)
        ] + [1]
        total = sum(weight * count for weight, count in zip(row_weights, line_counts, strict=True))
        return total * (1 if self.has_header else _HEADERLESS_FACTOR)

    def matches_label(self, row: Row) -> bool:
        """Return whether the label of `row` equals that of a data row except for its digits, as S12 and S1 do."""
        return _get_label_template(row) in self.label_templates

    def accepts_text_row(self, row: Row) -> bool:
        """Return whether the text row `row` after this block is a data row, such as 'S9, Undetermined'."""
        if len(row.kinds) > self.width or row.is_key_value:
            return False
        cells = row.nonempty_cells
        if TEXT not in row.kinds or (self.matches_label(row) and not (row.follows_blank and len(cells) == 1)):
            return True
        texts = _get_texts_in_value_columns(row, self.kinds)
        if not texts and PLACEHOLDER in row.kinds:
            return True
        if row.follows_blank or len(row.cells) < len(self.rows[-1].cells) or len(texts) > 1:
            return False
        return len(cells) > 1 or (len(cells[0].split()) <= 2 and (not texts or self.width == 1))


def find_blocks(rows: list[Row], line_count: int) -> list[Block]:
    """Split the sampled `rows` of a file of `line_count` lines into blocks. There are none if all are text rows."""
    blocks: list[Block] = []
    text_rows: list[Row] = []
    for position, row in enumerate(rows):
        if not row.has_values:
            text_rows.append(row)
            continue
        if blocks and not _starts_new_block(blocks[-1], text_rows, rows[position : position + 3]):
            blocks[-1].add_rows([*text_rows, row])
        else:
            if blocks:
                header_rows = [text_rows.pop()] if text_rows and not row.follows_blank else []
                stop_index = (header_rows[0] if header_rows else row).line_index
                text_rows = _close_block(blocks[-1], text_rows, stop_index) + header_rows
            if blocks and _is_upper_header(blocks[-1], text_rows, row):
                header_block = blocks.pop()
                text_rows = header_block.preamble + header_block.rows + text_rows
            blocks.append(Block(text_rows, []))
            blocks[-1].add_rows([row])
        text_rows = []
    if blocks:
        _close_block(blocks[-1], text_rows, line_count)
    return blocks


def trim_footer(block: Block) -> None:
    """Remove trailing rows of `block` that are time-only padding, comments or key-value pairs, in place."""
    kinds, rows = block.kinds, block.rows
    row_count = len(rows)
    while row_count > 1:
        row = rows[row_count - 1]
        is_short = len(row.cells) < len(rows[0].cells)
        neighbours = (rows[row_count - 2], *rows[row_count : row_count + 1])
        is_repeated = any(row.cells == neighbour.cells for neighbour in neighbours)
        is_padding = row.kinds == TIME and len(kinds) > 1 and (is_short or is_repeated)
        is_comment = row.kinds[0] == TEXT and is_short and kinds[0] in VALUE_KINDS
        is_metadata = row.is_key_value and not rows[0].is_key_value and row.nonempty_cells[0].endswith((":", "="))
        if not (is_padding or is_comment or is_metadata):
            break
        row_count -= 1
    if row_count < len(rows):
        block.stop_index, block.rows = rows[row_count].line_index, rows[:row_count]


def _get_label_template(row: Row) -> str:
    """Return the first non-empty cell of `row`, with each run of digits replaced by 1."""
    return re.sub("1+", "1", mask_digits(row.cells[row.start_column]))


def _get_texts_in_value_columns(row: Row, kinds: str) -> set[str]:
    return {row.cells[column] for column in find_value_columns(kinds) if row.get_kind(column) == TEXT}


def _is_upper_header(block: Block, text_rows: list[Row], data_row: Row) -> bool:
    """Return whether `block` is only the numeric levels of a header that continues in `text_rows`."""
    levels = block.rows + text_rows
    is_adjacent = bool(block.preamble and text_rows) and not any(level.follows_blank for level in levels)
    # Key-value rows have only two cells.
    is_wide = all(len(level.nonempty_cells) > 2 and len(level.cells) == len(data_row.cells) for level in levels)
    return is_adjacent and len(levels) <= 3 and is_wide


def _close_block(block: Block, text_rows: list[Row], stop_index: int) -> list[Row]:
    """Append the leading `text_rows` that are data to `block`, set its `stop_index`, and return the other rows."""
    count = next((index for index, row in enumerate(text_rows) if not block.accepts_text_row(row)), len(text_rows))
    block.add_rows(text_rows[:count])
    block.stop_index = text_rows[count].line_index if count < len(text_rows) else stop_index
    return text_rows[count:]


def _starts_new_block(block: Block, text_rows: list[Row], next_rows: list[Row]) -> bool:
    """Return whether `next_rows[0]` starts a new table. `text_rows` lie between `block` and it."""
    row, first_row, last_row = next_rows[0], block.rows[0], block.rows[-1]
    has_gap = row.follows_blank or any(text_row.follows_blank for text_row in text_rows)
    repeats_first_row = has_gap and len(row.nonempty_cells) > 2 and row.cells == first_row.cells
    if not text_rows and row.kinds == last_row.kinds and row.is_key_value == last_row.is_key_value:
        return repeats_first_row
    if any(_is_new_header(block, text_row, next_rows, has_gap) for text_row in text_rows[-4:]):
        return True
    if last_row.is_key_value != row.is_key_value and not block.matches_label(row):
        return has_gap or (last_row.is_key_value and not block.has_header)
    if repeats_first_row:
        return True
    if block.matches_label(row):
        return False
    column_kind = block.kinds[row.start_column : row.start_column + 1] or EMPTY
    if has_gap:
        is_resized = len(row.cells) not in (len(last_row.cells), len(first_row.cells))
        if not is_resized and column_kind == TEXT and block.has_header and len(block.rows) > 2:
            return False
        starts_with_value = row.kinds[row.start_column] in VALUE_KINDS + PLACEHOLDER
        has_kind_conflict = column_kind != EMPTY and (column_kind in VALUE_KINDS) != starts_with_value
        return is_resized or has_kind_conflict or (not block.has_header and len(row.kinds) > block.width)
    # Without a blank line, a new table can follow only metadata or a single number.
    if len(block.rows) > _MAX_METADATA_ROWS:
        return False
    if len(block.rows) == 1 and len(last_row.kinds) >= len(row.kinds) and not last_row.is_key_value:
        return False  # the block is a header such as 'Time, 260, 280'
    is_wider = all(len(next_row.kinds) > block.width for next_row in next_rows) and block.width <= 2
    changes_kind = column_kind == TEXT and all(next_row.kinds[0] in NUMBER + TIME for next_row in next_rows)
    return (is_wider and (column_kind == TEXT or not block.has_header)) or (
        changes_kind and (bool(text_rows) or not block.has_header)
    )


def _is_new_header(block: Block, text_row: Row, next_rows: list[Row], has_gap: bool) -> bool:
    """Return whether `text_row`, which follows `block`, is the header of a new table that starts with `next_rows`."""
    kinds = infer_column_kinds([row for row in next_rows if row.has_values])
    names = _get_texts_in_value_columns(text_row, kinds)
    if not names or (len(text_row.nonempty_cells) == 1 and len(kinds) > 1 and text_row.start_column == 0):
        return False
    if any(text_row.cells == row.cells for row in block.preamble):
        return has_gap  # otherwise it is a page header, or files were concatenated
    is_comment = (
        text_row.follows_blank
        and next_rows[0].follows_blank
        and not block.rows[0].follows_blank
        and next_rows[0].kinds == block.rows[-1].kinds
    )
    if block.matches_label(text_row) or (is_comment and block.has_header and len(kinds) > 1):
        return False
    has_labels = kinds[0] == TEXT
    if has_gap or len(text_row.kinds) > block.width or has_labels != (block.kinds[0] == TEXT):
        return True
    if len(kinds) > 1 and has_labels and (not block.has_header or _LABEL_COLUMN_PATTERN.fullmatch(text_row.cells[0])):
        return True
    return (len(names) >= max(2, len(find_value_columns(kinds))) and not has_labels) or (
        len(block.rows) == 1 and not block.has_header and len(kinds) > 1
    )
