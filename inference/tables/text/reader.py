"""Conversion of UTF-8 text to a `Table`, by running the stages of this package in order."""

import re
from contextlib import suppress
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import pandas as pd

from inference.core.errors import AnalysisWarning, InputError
from inference.core.formatting import format_ranges, quote_text
from inference.options.dialect import Dialect
from inference.tables.cells import PLACEHOLDER, TEXT, classify_cell
from inference.tables.column_names import make_unique_names
from inference.tables.limits import check_shape
from inference.tables.table import Table
from inference.tables.text.columns import Column, UnevenRowsError, read_columns, read_raw_column
from inference.tables.text.decimal_mark import POINT_GROUPED_PATTERN, detect_decimal_mark
from inference.tables.text.layout.aligned import detect_layout_with_alignment
from inference.tables.text.layout.detection import Layout, detect_layout
from inference.tables.text.lines import MAX_BLOCK_COUNT, Lines
from inference.tables.text.notes import describe_cells, describe_layout, describe_statistics
from inference.tables.text.replicates import find_column_sets
from inference.tables.text.separator import detect_separator
from inference.tables.text.summaries.footers import find_footers
from inference.tables.text.summaries.labelled import find_summary_columns, find_summary_rows


class _ParseResult(NamedTuple):
    layout: Layout
    decimal: str
    header_names: list[str]  # as in the file, so possibly empty or repeated
    unique_names: list[str]
    units: list[str]
    columns: list[Column]
    uneven_indices: list[int]  # of the lines whose cell count differs from the header's
    notes: list[AnalysisWarning]


def read_text(data: bytes, dialect: Dialect) -> Table:
    """Read the table in `data`, which is UTF-8 with LF or CRLF line endings.

    The layout is detected from a sample of lines. If parsing reveals unsampled lines that could change it, detection
    and parsing are repeated once with those lines in the sample.
    """
    lines = Lines(data)
    lines.unmark_hash_labels()
    separator = detect_separator(lines, dialect)
    result = _parse_layout(detect_layout_with_alignment(lines, separator, dialect), dialect)
    if anomalous_indices := _find_anomalous_lines(result):
        layout = detect_layout(result.layout.lines, result.layout.separator, dialect, anomalous_indices)
        result = _parse_layout(layout, dialect)
    return _build_table(_remove_statistics(result, dialect), dialect.model_copy(update={"separator": separator}))


def _parse_layout(layout: Layout, dialect: Dialect) -> _ParseResult:
    if layout.separator != " ":
        with suppress(UnevenRowsError):  # the cells of every line are counted only if the sampled width is wrong
            return _parse_cells(layout, None, dialect)
    return _parse_cells(layout, layout.lines.get_cell_counts(layout.separator)[layout.data_indices], dialect)


def _parse_cells(layout: Layout, cell_counts: np.ndarray | None, dialect: Dialect) -> _ParseResult:
    """`cell_counts` has one entry for each data line. If it is None, the width is taken from the sampled rows."""
    width = max(len(row.cells) for row in layout.sampled_rows) if cell_counts is None else int(cell_counts.max())
    has_trailing_separator = all(len(row.kinds) < width for row in layout.sampled_rows)
    header_widths = (len(row.kinds) for row in layout.header.name_rows)
    check_shape(len(layout.data_indices), max([width - has_trailing_separator, *header_widths]))
    samples = _get_column_samples(layout, width)
    decimal, notes = (dialect.decimal, []) if dialect.decimal else detect_decimal_mark(samples, layout.separator)
    header_names, units = _get_names_and_units(layout, width)
    uneven_indices = _find_uneven_lines(layout, cell_counts, len(header_names), dialect)
    names = make_unique_names(header_names + [""] * (width - len(header_names)))
    labels = [f"{name} ({unit})" if unit else name for name, unit in zip_longest(names, units[: len(names)])]
    columns = read_columns(layout, samples + [[]] * (len(names) - width), labels, decimal, dialect)
    return _ParseResult(layout, decimal, header_names, names, units, columns, uneven_indices, notes)


def _get_column_samples(layout: Layout, width: int) -> list[list[str]]:
    columns = [list(cells) for cells in zip_longest(*(row.cells for row in layout.sampled_rows), fillvalue="")]
    return (columns + [[]] * width)[:width]


def _get_names_and_units(layout: Layout, width: int) -> tuple[list[str], list[str]]:
    """R writes no header cell for its row names, so an empty name is inserted for them."""
    names, units, rows = layout.header.get_names(), layout.header.get_units(), layout.sampled_rows
    keys = [row.cells[0] for row in rows]
    if names and all(len(row.kinds) == len(names) + 1 for row in rows) and len(set(keys)) == len(keys):
        is_quoted = layout.lines[rows[0].line_index].startswith('"')
        resembles_row_names = keys[:2] == ["1", "2"] or all(row.kinds[0] == TEXT for row in rows)
        if is_quoted or (resembles_row_names and layout.separator != ","):
            return ["", *names], ["", *units]
    while len(names) > width and not names[-1]:
        names.pop()
    return names, units


def _find_uneven_lines(layout: Layout, cell_counts: np.ndarray | None, name_count: int, dialect: Dialect) -> list[int]:
    """Return the indices of lines whose cell count is not `name_count`, so that values may be in the wrong column."""
    lines, rows = layout.lines, layout.sampled_rows
    long_rows = [row for row in rows if name_count and len(row.kinds) > name_count]
    if layout.separator == "," and dialect.separator is None and dialect.header_row is None:
        for row in long_rows:
            if row.cells[name_count].isdigit() and re.search(r"\d,\d", text := lines[row.line_index]):
                raise InputError(
                    f"Line {lines.line_numbers[row.line_index]} ({quote_text(text)}) "
                    "has more cells than the header has "
                    "names, as when commas stand both between cells and inside numbers. Save the file with semicolons "
                    "or tabs. If the extra cells are columns of their own, set the separator to comma."
                )
    indices = {row.line_index for row in long_rows}
    if cell_counts is not None and layout.separator == " ":
        indices.update(layout.data_indices[cell_counts != (name_count or cell_counts.max())].tolist())
    elif cell_counts is not None and name_count and not lines.has_unbalanced_quotes:
        indices.update(layout.data_indices[cell_counts > max(name_count, *(len(row.cells) for row in rows))].tolist())
    return sorted(indices)


def _find_anomalous_lines(result: _ParseResult) -> list[int]:
    """Return the indices of unsampled lines that could change the layout or the decimal mark.

    These have extra cells, a horizontal rule, the first comma, a possible thousands point, or rare text among numbers.
    """
    layout, lines, data_indices = result.layout, result.layout.lines, result.layout.data_indices
    if len(layout.sampled_rows) == len(data_indices):
        return []
    rule_rows = result.columns[0].find_matching_rows(r"^[-=_*]{4}")
    indices = {*result.uneven_indices[:20], *data_indices[rule_rows[:MAX_BLOCK_COUNT]]}
    if not any("," in lines[row.line_index] for row in layout.sampled_rows):
        comma_offset = lines.data.find(b",", lines.start_offsets[data_indices[0]], lines.end_offsets[data_indices[-1]])
        if comma_offset > 0:
            indices.add(lines.end_offsets.searchsorted(comma_offset))
    for sample, column in zip(_get_column_samples(layout, len(result.columns)), result.columns, strict=True):
        cells = column.cells
        if cells.dtype.kind == "f" and any(sample) and all(map(POINT_GROUPED_PATTERN.fullmatch, filter(None, sample))):
            min_row, max_row = np.nanargmin(cells), np.nanargmax(cells)  # such as 1.250 and 980
            if cells[max_row] > 30 * cells[min_row] and cells[max_row] % 1 == 0:
                indices.update(data_indices[[min_row, max_row]])
        if column.numbers and (texts := [text for text in column.texts if classify_cell(text) != PLACEHOLDER]):
            text_rows = column.find_equal_rows(texts)
            codes = pd.factorize(cells[text_rows])[0]
            indices.update(data_indices[text_rows[np.bincount(codes)[codes] <= MAX_BLOCK_COUNT][:MAX_BLOCK_COUNT]])
    return sorted(indices - {row.line_index for row in layout.sampled_rows})[:MAX_BLOCK_COUNT]


@np.errstate(over="ignore", invalid="ignore")
def _remove_statistics(result: _ParseResult, dialect: Dialect) -> _ParseResult:
    """Remove summary columns, labelled rows and footers. Removing rows can change dtypes, so it parses again."""
    summary_columns = find_summary_columns(result.header_names, result.columns, result.layout, result.decimal)
    result = _clear_columns(result, summary_columns)
    summary_indices, rejected_indices = find_summary_rows(result.layout, result.columns, result.decimal)
    if summary_indices:
        result = _clear_columns(_parse_layout(result.layout.drop_summaries(summary_indices), dialect), summary_columns)
    footer_indices, footer_cells = find_footers(result.layout, result.columns, result.decimal)
    if footer_indices:
        result = _clear_columns(_parse_layout(result.layout.drop_summaries(footer_indices), dialect), summary_columns)
    for index, line_indices in footer_cells.items():
        result.columns[index] = result.columns[index].clear_rows(result.layout.data_indices.searchsorted(line_indices))
    cleared_indices = {result.unique_names[index]: line_indices for index, line_indices in footer_cells.items()}
    result.notes.extend(describe_statistics(result.layout, cleared_indices, rejected_indices))
    return result


def _clear_columns(result: _ParseResult, indices: list[int]) -> _ParseResult:
    """Empty the columns of statistics at `indices`. They have no name, so `_build_table` omits them."""
    if not indices:
        return result
    empty_column = Column(np.full(len(result.layout.data_indices), np.nan))
    note = AnalysisWarning(
        "summary-columns", f"Left out as statistics of the data: {format_ranges('column', np.add(indices, 1))}."
    )
    columns = [empty_column if index in indices else column for index, column in enumerate(result.columns)]
    return result._replace(columns=columns, notes=[*result.notes, note])


def _build_table(result: _ParseResult, dialect: Dialect) -> Table:
    layout, names, name_rows = result.layout, result.unique_names, result.layout.header.name_rows
    columns = {
        name: column
        for name, column, header_name in zip_longest(names, result.columns, result.header_names)
        if header_name or not pd.isna(column.cells).all()
    }
    units = {name: unit for name, unit in zip(names, result.units, strict=False) if unit and name in columns}
    units |= {name: column.numbers.unit for name, column in columns.items() if column.numbers and column.numbers.unit}
    frame = pd.DataFrame({name: column.cells for name, column in columns.items()}, copy=False)
    frame.attrs["units"] = units
    shared_names = layout.header.get_shared_names() if len(name_rows) > 1 else result.header_names
    if column_sets := find_column_sets(shared_names, names, columns):
        frame.attrs["column_sets"] = column_sets
    header_row = int(layout.lines.line_numbers[name_rows[-1].line_index]) if name_rows else 0
    detected_options = {"decimal": result.decimal, "header_row": header_row, "block": layout.block_number}
    return Table(
        frame,
        units=units,
        notes=(*describe_layout(layout, result.uneven_indices), *result.notes, *describe_cells(columns)),
        dialect=dialect.model_copy(update=detected_options),
        blocks=layout.block_descriptions,
        column_sets=column_sets,
        raw_text_readers={
            name: partial(read_raw_column, layout, len(names), index)
            for index, name in enumerate(names)
            if name in columns and columns[name].cells.dtype != "str" and columns[name].cells.dtype.kind not in "bM"
        },
    )
