"""Detection of rows and columns that have the label of a statistic, such as Mean or SD, and also its value."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile

import numpy as np
import pandas as pd

from inference.tables.cells import TEXT, parse_number
from inference.tables.text.columns import Column
from inference.tables.text.layout.detection import Layout
from inference.tables.text.lines import IndexArray
from inference.tables.text.rows import Row
from inference.tables.text.summaries.statistics import (
    LABEL_REGEX,
    MEAN_REGEX,
    UNLABELLED_STATISTICS,
    Statistic,
    find_statistics,
    get_resolution,
    matches_statistic,
    remove_outlier,
)

_LABEL_PATTERN = re.compile(LABEL_REGEX)
_MEAN_LABEL_PATTERN = re.compile(rf"(?:^| )(?:{MEAN_REGEX})(?:$|[ .:(])", re.IGNORECASE)
_SAMPLE_SIZE = 30  # bounds the number of expensive checks in a large file
_MIN_SD_IN_RESOLUTIONS = 20  # empirical; a coarser number without a label matches too often by coincidence


def get_statistic_label(row: Row) -> str:
    """Return the first cell of `row` that names a statistic, or ""."""
    texts = (cell for cell, kind in zip(row.cells, row.kinds, strict=False) if kind == TEXT)
    return next(filter(_LABEL_PATTERN.search, texts), "")


def find_summary_rows(layout: Layout, columns: Sequence[Column], decimal: str) -> tuple[list[int], list[int]]:
    """Return the line indices of verified statistics, and of rows that look like statistics but fail the check."""
    labels = _find_candidate_labels(columns)
    if not labels:
        return [], []
    checker = _SummaryChecker(layout, columns, decimal, labels)
    matching_rows = checker.find_matching_rows()
    # One of many rows labelled 'average' can match by coincidence, unless an adjacent row matches too.
    label_counts, match_counts = Counter(labels.values()), Counter(labels[index] for index in matching_rows)
    verified_rows = {
        index
        for index in matching_rows
        if (
            2 * match_counts[labels[index]] >= label_counts[labels[index]]
            and (label_counts[labels[index]] > 1 or checker.is_conclusive(index))
        )
        or any(
            neighbour in matching_rows and labels[neighbour] != labels[index] for neighbour in (index - 1, index + 1)
        )
    }
    # A labelled row that cannot be recomputed, such as '95% CI', is accepted next to a verified row.
    for step in (1, -1):
        for index, label in list(labels.items())[::step]:
            if index - step in verified_rows and label and not (find_statistics(label) and checker.has_numbers(index)):
                verified_rows.add(index)
    rejected_rows = [
        index
        for index, label in labels.items()
        if index not in verified_rows and label and 4 * label_counts[label] <= len(layout.data_indices)
        if _MEAN_LABEL_PATTERN.search(label) or not verified_rows.isdisjoint((index - 1, index + 1))
    ]
    return layout.data_indices[sorted(verified_rows)].tolist(), layout.data_indices[rejected_rows].tolist()


def find_summary_columns(names: Sequence[str], columns: Sequence[Column], layout: Layout, decimal: str) -> list[int]:
    """Return the indices of unnamed columns beside the data that hold only labels and statistics of other columns."""
    unnamed_indices = [index for index in range(len(columns)) if index >= len(names) or not names[index]]
    if not unnamed_indices:
        return []
    data_columns = [
        values[np.isfinite(values)]
        for name, column in zip(names, columns, strict=False)
        if name and (values := column.to_floats()) is not None
    ]
    for start in unnamed_indices[:_SAMPLE_SIZE] if data_columns else ():
        label_rows = columns[start].find_matching_rows(LABEL_REGEX)[:_SAMPLE_SIZE]
        indices = list(takewhile(unnamed_indices.__contains__, range(start, len(columns))))
        row_cells = (layout.parse_data_row(row_index).cells[start : indices[-1] + 1] for row_index in label_rows)
        has_match = any(
            matches_statistic(cell, decimal, values, find_statistics(cells[0]))
            for cells in row_cells
            for cell in cells[1:]
            for values in data_columns
            if len(values) > 1
        )
        if has_match and all(pd.notna(columns[index].cells).sum() <= len(label_rows) + 2 for index in indices):
            return indices
    return []


def _find_candidate_labels(columns: Sequence[Column]) -> dict[int, str]:
    """Return the statistic label by row index, in row order. It is "" for a row whose first, text cell is empty."""
    labels: dict[int, str] = {}
    first_cells = columns[0].cells
    row_count = len(first_cells)
    if first_cells.dtype == "str" and 2 * len(indices := np.flatnonzero(first_cells.isna())) < row_count:
        labels = dict.fromkeys(indices.tolist(), "")
    for column in reversed(columns):
        if 0 < len(indices := column.find_matching_rows(LABEL_REGEX)) < row_count:
            texts = pd.Series(column.cells[indices], index=indices)
            is_rare = 2 * texts.map(texts.value_counts()) <= row_count  # unlike the unit 'min' in most rows
            labels |= texts[is_rare].to_dict()
    return dict(sorted(labels.items()))


class _SummaryChecker:
    """Compares candidate rows with the statistics of each set of rows that they could summarise."""

    def __init__(self, layout: Layout, columns: Sequence[Column], decimal: str, labels: dict[int, str]) -> None:
        self._layout, self._columns, self._decimal, self._labels = layout, columns, decimal, labels
        self._is_data = np.ones(len(layout.data_indices), bool)
        self._is_data[list(labels)] = False
        self._data_rows = np.flatnonzero(self._is_data)
        self._section_bounds = np.r_[-1, list(labels), len(layout.data_indices)]
        self._matching_rows: set[int] = set()

    def find_matching_rows(self) -> set[int]:
        """Return the indices of the candidate rows that match the statistic of some set of rows."""
        attempt_counts, failure_counts = Counter[str](), Counter[str]()
        for position, (row_index, label) in enumerate(self._labels.items()):
            is_near_end = position >= len(self._labels) - _SAMPLE_SIZE
            if failure_counts[label] > max(_SAMPLE_SIZE, attempt_counts[label] / 2) and not is_near_end:
                continue  # an ordinary level, such as the rat strain SD
            statistics = find_statistics(label) if label else UNLABELLED_STATISTICS
            row_sets = self._iterate_row_sets(row_index, include_global=is_near_end or position < _SAMPLE_SIZE // 3)
            cells = self._get_cells(row_index)
            attempt_counts[label] += 1
            if statistics and any(self._matches_rows(cells, label, indices, statistics) for indices in row_sets):
                self._matching_rows.add(row_index)
            else:
                failure_counts[label] += 1
        return self._matching_rows

    def has_numbers(self, row_index: int) -> bool:
        return any(parse_number(cell, self._decimal) for cell in self._get_cells(row_index))

    def is_conclusive(self, row_index: int) -> bool:
        """Return False for a single digit between data rows, which often matches by coincidence."""
        is_interior = self._data_rows[0] < row_index < self._data_rows[-1] if len(self._data_rows) else False
        return not is_interior or len(re.findall(r"\d", "".join(self._get_cells(row_index)))) > 1

    def _get_cells(self, row_index: int) -> list[str]:
        return self._layout.parse_data_row(row_index).cells

    def _iterate_row_sets(self, row_index: int, include_global: bool) -> Iterator[IndexArray]:
        """Yield the sections above and below the row. With `include_global`, also all rows and each named group."""
        position = self._data_rows.searchsorted(row_index)
        for neighbour in self._data_rows[max(position - 1, 0) : position + 1]:
            section = self._section_bounds.searchsorted(neighbour)
            yield np.arange(self._section_bounds[section - 1] + 1, self._section_bounds[section])
        if not include_global:
            return
        yield self._data_rows
        is_unmatched = np.ones(row_index, bool)
        is_unmatched[list(self._matching_rows)] = False
        yield np.flatnonzero(is_unmatched)  # includes the rows that have only the label of a statistic
        label = self._labels[row_index]
        group_names = {*filter(None, self._get_cells(row_index)), _LABEL_PATTERN.sub(" ", label).strip(" ():")} - {
            label
        }
        for column in self._columns:
            if column.cells.dtype == "str" and len(indices := column.find_equal_rows(group_names)):
                yield indices[self._is_data[indices]]

    def _matches_rows(
        self, cells: list[str], label: str, row_indices: IndexArray, statistics: Sequence[Statistic]
    ) -> bool:
        """Return whether most numbers in `cells` match. Constant columns count only if there are no others."""
        votes: list[bool] = []
        constant_votes: list[bool] = []
        for cell, column in zip(cells, self._float_columns, strict=False):
            if column is None or not parse_number(cell, self._decimal):
                continue
            if len(values := column[row_indices][np.isfinite(column[row_indices])]) < 2:
                continue
            vote = matches_statistic(cell, self._decimal, values, statistics)
            if label and not vote and len(inliers := remove_outlier(values)) < len(values):
                vote = matches_statistic(cell, self._decimal, inliers, set(statistics) - {len, np.min, np.max})
            if vote and not label:
                min_sd = _MIN_SD_IN_RESOLUTIONS * get_resolution(cell, self._decimal)
                vote = len(values) > 2 and min_sd <= values.std(ddof=1)
            (votes if np.ptp(values) else constant_votes).append(vote)
        if np.sum in statistics and any(votes):  # a row of totals also holds means and percentages
            return True
        votes = votes or constant_votes
        return 2 * sum(votes) > len(votes)

    @cached_property
    def _float_columns(self) -> list[np.ndarray | None]:
        return [column.to_floats() for column in self._columns]
