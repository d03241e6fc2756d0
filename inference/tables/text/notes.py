"""Notes for the user on the lines and cells that the reader skipped or interpreted."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from inference.core.errors import AnalysisWarning
from inference.core.formatting import format_count, format_list, format_ranges, quote_text
from inference.tables.cells import NUMBER
from inference.tables.text.columns import Column
from inference.tables.text.layout.detection import Layout
from inference.tables.text.lines import IndexArray
from inference.tables.text.summaries.labelled import get_statistic_label


def describe_layout(layout: Layout, uneven_indices: list[int]) -> Iterator[AnalysisWarning]:
    """Yield notes on the block, the header, the skipped lines, and the lines at `uneven_indices`."""
    lines, data_indices = layout.lines, layout.data_indices
    if layout.block_number:
        yield _describe_blocks(layout.block_descriptions, layout.block_number)
    yield from _describe_header(layout)
    yield from _describe_skipped_lines(layout)
    if blank_count := int(lines.is_blank[data_indices[0] : data_indices[-1]].sum()):
        yield AnalysisWarning("blank-rows", f"Skipped {format_count(blank_count, 'blank row')} within the table.")
    if lines.has_unbalanced_quotes:
        multiline_indices = data_indices[:-1][np.diff(lines.line_numbers)[data_indices[:-1]] > 1]
        if len(multiline_indices):
            location = _format_lines(layout, multiline_indices)
            yield AnalysisWarning(
                "quoted-lines", f"A cell in quotation marks runs on over several lines from {location}."
            )
    if uneven_indices:
        yield AnalysisWarning(
            "uneven-rows",
            f"The cells on {_format_lines(layout, uneven_indices)} do not match the columns in number, and were "
            "filled in from the left. Check them.",
        )


def describe_statistics(
    layout: Layout, cleared_indices: dict[str, list[int]], rejected_indices: list[int]
) -> Iterator[AnalysisWarning]:
    """Yield notes on statistics among the data.

    Args:
        layout: The layout without the rows of statistics.
        cleared_indices: By column name, the line indices of single cells that were removed as statistics.
        rejected_indices: The line indices of rows that have the label of a statistic, but not its value.
    """
    if cleared_indices:
        cells = format_list(
            f"{quote_text(name)} {_format_lines(layout, indices)}" for name, indices in cleared_indices.items()
        )
        yield AnalysisWarning("summary-rows", f"Left out as statistics of the values above them: {cells}.")
    retained_indices = list(set(rejected_indices).difference(*cleared_indices.values()))
    if len(row_indices := np.flatnonzero(np.isin(layout.data_indices, retained_indices))):
        label = get_statistic_label(layout.parse_data_row(row_indices[0]))
        yield AnalysisWarning(
            "kept-means",
            "Kept as data, as it is not that statistic of the other rows: "
            f"{format_ranges('row', np.add(row_indices, 1))} "
            f"({quote_text(label)}). If it is a statistic, exclude it and any like it.",
        )


def describe_cells(columns: dict[str, Column]) -> Iterator[AnalysisWarning]:
    """Yield notes on ambiguous times, non-numeric cells, detection limits and empty cells."""
    empty_counts: dict[str, int] = {}
    for name, column in columns.items():
        numbers = column.numbers
        if column.ambiguity_message:
            yield AnalysisWarning("times", column.ambiguity_message)
        if numbers is None:
            empty_counts[name] = int(np.isnan(column.cells).sum()) if column.cells.dtype.kind in "fmM" else 0
            continue
        text_counts = Counter[str]() if numbers.texts is None else Counter(numbers.texts[numbers.texts.astype(bool)])
        empty_counts[name] = int(pd.isna(numbers.values).sum()) - text_counts.total()
        if text_counts:
            details = format_list((f"{quote_text(text)} ({count:,})" for text, count in text_counts.most_common(6)), 5)
            message = f"{quote_text(name)} has {format_count(text_counts.total(), 'cell')} with no number: {details}."
            yield AnalysisWarning("words", message)
        if limit_count := int(np.count_nonzero(numbers.limit_signs)):
            yield AnalysisWarning("limits", f"{quote_text(name)} has {format_count(limit_count, 'detection limit')}.")
    if total_count := sum(empty_counts.values()):
        details = format_list(f"{count:,} in {quote_text(name)}" for name, count in empty_counts.items() if count)
        yield AnalysisWarning("empty-cells", f"{format_count(total_count, 'empty cell')}: {details}.")


def _describe_blocks(descriptions: tuple[str, ...], block_number: int) -> AnalysisWarning:
    alternatives = (f"{number} ({text})" for number, text in enumerate(descriptions, 1) if number != block_number)
    return AnalysisWarning(
        "blocks",
        f"Block {block_number} of {len(descriptions)} was read ({descriptions[block_number - 1]}). "
        f"You can choose another block: {format_list(alternatives, 5)}.",
    )


def _describe_header(layout: Layout) -> Iterator[AnalysisWarning]:
    rows = layout.header.name_rows
    if not rows:
        yield AnalysisWarning(
            "no-header", "There is no header, so the columns are numbered. If there is one, set the header row."
        )
    elif rows[-1].has_values and not any(map(str.isalpha, "".join(rows[-1].cells))):
        yield AnalysisWarning(
            "numeric-header",
            f"The numbers on {_format_lines(layout, [rows[-1].line_index])} "
            f"({format_list(rows[-1].nonempty_cells, 5)}) "
            "were taken as column names. If they are data, set the header row to 0.",
        )
    if len(rows) > 1:
        location = _format_lines(layout, [row.line_index for row in rows])
        yield AnalysisWarning("stacked-header", f"The names were joined from {location}.")


def _describe_skipped_lines(layout: Layout) -> Iterator[AnalysisWarning]:
    if summary_indices := list(layout.summary_indices):
        rows = map(layout.parse_line, summary_indices[:100])
        labels = format_list(
            dict.fromkeys(quote_text(get_statistic_label(row) or row.nonempty_cells[0]) for row in rows), 6
        )
        location = _format_lines(layout, summary_indices)
        yield AnalysisWarning("summary-rows", f"Left out as statistics of other rows: {location} ({labels}).")

    header_indices = [row.line_index for row in layout.header.all_rows]
    is_skipped = ~layout.lines.is_blank
    is_skipped[layout.data_indices] = is_skipped[layout.decoration_indices + summary_indices + header_indices] = False
    if len(indices := np.flatnonzero(is_skipped)):
        # Skipped numbers after the start of the table may be misclassified data.
        rows = map(layout.parse_line, indices[indices > layout.data_indices[0]][:20])
        may_be_data = not layout.block_number and any(NUMBER in row.kinds and not row.is_key_value for row in rows)
        yield AnalysisWarning(
            "skipped-numbers" if may_be_data else "skipped-lines",
            f"Skipped as titles, comments or other text outside the table: {_format_lines(layout, indices)} "
            f"(first: {quote_text(layout.lines[indices[0]])}).",
        )


def _format_lines(layout: Layout, line_indices: IndexArray | list[int]) -> str:
    return format_ranges("line", layout.lines.line_numbers[line_indices])
