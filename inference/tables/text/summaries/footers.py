"""Detection of a mean, and any statistics that follow it, at the end of a column. No label is required."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from inference.core.arrays import FloatArray
from inference.tables.cells import EMPTY, NUMBER, QUANTITY, TEXT
from inference.tables.text.columns import Column
from inference.tables.text.layout.detection import Layout
from inference.tables.text.summaries.statistics import (
    ALL_STATISTICS,
    LABEL_REGEX,
    compute_rounding_tolerance,
    get_resolution,
    matches_statistic,
)

_MAX_FOOTER_SIZE = 5
_MIN_VALUE_COUNT = 3
# Empirical upper limits on `_Footer.match_probability`. The first two apply to its product over most columns.
_MAX_PROBABILITY_AFTER_GAP = 0.2
_MAX_JOINT_PROBABILITY = 1e-3
_MAX_SINGLE_PROBABILITY = 1e-6


class _Footer(NamedTuple):
    row_indices: list[int]
    match_probability: float  # the approximate probability that measurements would match by coincidence
    follows_gap: bool


def find_footers(layout: Layout, columns: Sequence[Column], decimal: str) -> tuple[list[int], dict[int, list[int]]]:
    """Find the footers whose match with the statistics of their column is unlikely to be a coincidence.

    Returns:
        The indices of the lines that hold only statistics, and, by column index, the indices of the lines that hold
        a statistic in that column and data in another.
    """
    arrays = {index: values for index, column in enumerate(columns) if (values := column.to_floats()) is not None}
    footers = {
        index: footer for index, values in arrays.items() if (footer := _find_footer(layout, index, values, decimal))
    }
    if not footers:
        return [], {}
    joint_footers = _select_joint_footers(layout, footers, sum(map(_is_varying, arrays.values())))
    footer_rows = {
        index: footer.row_indices
        for index, footer in footers.items()
        if index in joint_footers or footer.match_probability <= _MAX_SINGLE_PROBABILITY
    }
    full_rows = {
        row_index
        for row_indices in footer_rows.values()
        for row_index in row_indices
        if _has_only_statistics(layout, columns, row_index, footer_rows)
    }
    partial_lines = {
        index: line_indices
        for index, row_indices in footer_rows.items()
        if (line_indices := layout.data_indices[sorted(set(row_indices) - full_rows)].tolist())
    }
    return layout.data_indices[sorted(full_rows)].tolist(), partial_lines


def _select_joint_footers(layout: Layout, footers: dict[int, _Footer], varying_count: int) -> dict[int, _Footer]:
    """Return the footers that are significant together, if they cover most of the `varying_count` columns."""
    unlabelled = {index: footer for index, footer in footers.items() if not _has_label(layout, footer.row_indices[0])}
    follows_gap = all(footer.follows_gap for footer in unlabelled.values())
    for candidates, max_probability in (
        (unlabelled, _MAX_PROBABILITY_AFTER_GAP if follows_gap else _MAX_JOINT_PROBABILITY),
        (footers, _MAX_SINGLE_PROBABILITY),
    ):
        probability = math.prod(footer.match_probability for footer in candidates.values())
        if 2 * len(candidates) > varying_count and probability <= max_probability:
            return candidates
    return {}


def _is_varying(column: FloatArray) -> bool:
    """Return whether the values above a possible footer differ."""
    values = column[np.isfinite(column)]
    data = values[: max(_MIN_VALUE_COUNT, len(values) - _MAX_FOOTER_SIZE)]
    return len(values) > _MIN_VALUE_COUNT and bool(np.ptp(data))


def _find_footer(layout: Layout, column_index: int, column: FloatArray, decimal: str) -> _Footer | None:
    """Return the best footer of `column`, preferring one after a gap, then a more precise mean, then a longer one."""
    is_finite = np.isfinite(column)
    values = column if is_finite.all() else column[is_finite]
    min_start = max(_MIN_VALUE_COUNT, len(values) - _MAX_FOOTER_SIZE)
    total = float(values[:min_start].sum())
    footers = {}
    for start, value in enumerate(values[min_start:].tolist(), min_start):
        mean, total = total / start, total + value
        if not _may_be_rounded_mean(value, mean):
            continue
        row_indices, data = np.flatnonzero(is_finite), values[:start]
        cells = [_get_cell(layout, row_index, column_index) for row_index in row_indices[start:]]
        if not (np.ptp(data) and matches_statistic(cells[0], decimal, data, [np.mean])):
            continue
        if not all(matches_statistic(cell, decimal, data, ALL_STATISTICS) for cell in cells[1:]):
            continue
        # A minimum, maximum or median equals a data value, so it adds no evidence.
        evidence = {cells[0], *(cell for cell, number in zip(cells, values[start:], strict=True) if number not in data)}
        probability = math.prod(min(1, get_resolution(cell, decimal) / data.std(ddof=1)) for cell in evidence)
        last_data_row = row_indices[start - 1]
        label_range = range(last_data_row + 1, min(row_indices[-1], last_data_row + 4 * _MAX_FOOTER_SIZE))
        label_rows = _find_label_rows(layout, label_range, column_index)
        first_line, last_line, footer_line = layout.data_indices[row_indices[[0, start - 1, start]]]
        follows_gap = bool(footer_line - last_line > 1 and last_line - first_line < start)
        footer = _Footer([*row_indices[start:].tolist(), *label_rows], 0 if label_rows else probability, follows_gap)
        footers[not follows_gap, get_resolution(cells[0], decimal), start] = footer
    return footers[min(footers)] if footers else None


def _may_be_rounded_mean(value: float, mean: float) -> bool:
    """A fast filter that avoids parsing the source line. The source text has at least the decimals of `value`."""
    if value == 0 or abs(mean - value) > compute_rounding_tolerance(value, 1):
        return False
    decimal_count = len(repr(value).removesuffix(".0").partition(".")[2].partition("e")[0])
    return abs(mean - value) <= compute_rounding_tolerance(value, 10.0**-decimal_count)


def _find_label_rows(layout: Layout, row_indices: Iterable[int], column_index: int) -> list[int]:
    return [index for index in row_indices if re.search(LABEL_REGEX, _get_cell(layout, index, column_index))]


def _get_cell(layout: Layout, row_index: int, column_index: int) -> str:
    return "".join(layout.parse_data_row(row_index).cells[column_index : column_index + 1])


def _has_label(layout: Layout, row_index: int) -> bool:
    return bool(set(layout.parse_data_row(row_index).kinds) - {NUMBER, QUANTITY, EMPTY})


def _has_only_statistics(
    layout: Layout, columns: Sequence[Column], row_index: int, footer_rows: dict[int, list[int]]
) -> bool:
    """Return whether every value in row `row_index` is in `footer_rows` or in a constant column."""
    for index, (kind, column) in enumerate(zip(layout.parse_data_row(row_index).kinds, columns, strict=False)):
        if kind not in (EMPTY, TEXT) and row_index not in footer_rows.get(index, ()):
            values = column.to_floats()
            if values is None or np.ptp(values[: min(indices[0] for indices in footer_rows.values())]) != 0:
                return False
    return True
