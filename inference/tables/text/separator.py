"""Detection of the cell separator."""

import re

from inference.core.formatting import quote_text
from inference.options.dialect import AmbiguousFileError, Dialect
from inference.tables.cells import NUMERIC_KINDS, TEXT, UNIT_PATTERN, VALUE_KINDS, classify_cell
from inference.tables.text.lines import Lines
from inference.tables.text.rows import Row, is_decoration, parse_row

_CANDIDATE_SEPARATORS = ",\t;| "  # one that does not occur in the file represents a single column
_DECLARATION_PATTERN = re.compile(rb'\s*"?sep=([^\w\n"])')
# Matches a cell that contains several values, because it was split at the wrong separator.
_UNSPLIT_CELL_PATTERN = re.compile(r"[-+\d.,eE]*\d[,; \t|]+[-+\d.,; \t|eE]*$|.*\t|.*,$|.*\d;|.*;[-\d]|\".*\"[,|]")
_NUMBER_PAIR_PATTERN = re.compile(r"-?\d+,(?:0|[1-9]\d*)(\.\d+)?")


def detect_separator(lines: Lines, dialect: Dialect) -> str:
    """Return `dialect.separator`, else the separator of a 'sep=' line, else the candidate with the best score.

    Raises:
        AmbiguousFile: The lines are either one column with decimal commas or two columns of integers.
    """
    if dialect.separator:
        return dialect.separator
    if (declaration := _DECLARATION_PATTERN.match(lines.data)) and declaration[1].isascii():
        return declaration[1].decode()
    indices = lines.content_indices
    if dialect.header_row:
        indices = indices[lines.line_numbers[indices] >= dialect.header_row]
    sampled_indices = indices[lines.sample_positions(indices)].tolist()
    step = len(sampled_indices) // 60 + 1
    texts = [lines[index][:2000] for index in sorted({*sampled_indices[:40], *sampled_indices[::step]})]
    texts = [text for text in texts if not is_decoration(text)]
    separator = max(_CANDIDATE_SEPARATORS, key=lambda candidate: _score_separator(texts, candidate))
    return _disambiguate_comma(lines, texts, dialect.decimal) if separator == "," else separator


def _score_separator(texts: list[str], separator: str) -> float:
    """Return a score that is high if `texts` split into values under a header of equal width. Weights are empirical."""
    rows = [parse_row(text, separator) for text in texts]
    data_positions = [position for position, row in enumerate(rows) if row.has_values]
    if not data_positions:
        split_count = sum(len(row.cells) > 1 for row in rows)
        if separator != " " and len(rows) > 1 and len({len(row.cells) for row in rows} - {1}) == 1:
            return 0.8 * split_count / len(rows)  # a rectangular table of text
        return split_count / (len(rows) + 1) / (200 if separator == " " else 100) - 1
    data_rows = [rows[position] for position in data_positions]
    cells = [pair for row in data_rows for pair in zip(row.cells, row.kinds, strict=False)]
    value_count = sum(kind in VALUE_KINDS for _, kind in cells)
    unsplit_count = sum(kind == TEXT and bool(_UNSPLIT_CELL_PATTERN.match(cell)) for cell, kind in cells)
    score = (
        len(data_rows) / len(rows)
        - 0.6 * unsplit_count / (unsplit_count + value_count)
        + 0.4 * _has_matching_header(rows, data_positions[len(data_positions) // 2])
    )
    body = "\n".join(texts[position] for position in data_positions[len(data_positions) // 2 :])
    if separator not in body:
        return -2 if separator == " " else score - 0.01
    if separator == " ":  # spaces also occur within names
        is_rare = 2 * sum(len(row.cells) > 1 for row in data_rows) < len(data_rows)
        return score - 0.25 * (is_rare or any(mark in body for mark in ",;|")) - 0.6 * ("\t" in body) + 0.005
    return score + 0.02 * (separator != ",")


def _has_matching_header(rows: list[Row], stop: int) -> bool:
    """Return whether `rows[:stop]` has a row of mostly text with as many cells as the rows that follow it."""
    for position in reversed(range(stop)):
        header, next_rows = rows[position], rows[position + 1 : position + 4]
        if 2 * header.kinds.count(TEXT) < len(header.kinds) or header.kinds == next_rows[0].kinds:
            continue
        if len(header.kinds) <= len(header.cells) == max(len(row.cells) for row in next_rows):
            return len(header.cells) > 1 or not header.has_values
    return False


def _disambiguate_comma(lines: Lines, texts: list[str], decimal: str | None) -> str:
    """Return "," if lines such as '1,5' are two numbers, or an unused separator if the comma is a decimal mark."""
    rows = [(text.strip(), parse_row(text, ",")) for text in texts]
    data_texts = [text for text, row in rows if row.has_values]
    if "," not in "".join(data_texts) or not all(classify_cell(text) in NUMERIC_KINDS for text in data_texts):
        return ","
    unused_separator = next((mark for mark in ";\t|" if mark not in "".join(texts)), ";")
    comments = [lines[index] for index in lines.is_comment.nonzero()[0][-1:]]
    header_texts = [text for text, row in rows if not row.has_values] or comments
    if header := next((text for text in header_texts if "," in text), ""):
        name, _, suffix = header.partition(", ")  # the data have no space after a comma, so this one is punctuation
        if not suffix or len(name.lstrip("# ")) == 1:
            return ","
        if UNIT_PATTERN.fullmatch(suffix):
            return unused_separator
    if not all(map(_NUMBER_PAIR_PATTERN.fullmatch, data_texts)):
        return unused_separator
    if "." in "".join(data_texts):
        return ","
    if decimal:
        return unused_separator if decimal == "," else ","
    raise AmbiguousFileError(
        f"A line such as {quote_text(data_texts[0])} could be one number with a decimal comma, or two columns. "
        "Set the decimal mark.",
        "decimal",
        {",": "One column with decimal commas", ".": "Two columns of whole numbers"},
    )
