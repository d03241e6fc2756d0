"""Records of the table rows that a fit does not use, with the reason for each."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inference.core.arrays import BoolArray, IntArray
from inference.core.errors import AnalysisWarning
from inference.core.formatting import format_count, format_list, format_ranges, quote_text
from inference.tables.numbers import NumericColumn


class UserExclusion(NamedTuple):
    """An item of `Analysis.exclude` or `Analysis.exclude_units` that removed observations from the selection."""

    subject: str  # such as "row 6" or "animal ko4"
    reason: str
    row_numbers: IntArray  # 1-based


@dataclass(frozen=True)
class Exclusion:
    """An entry of the `ExclusionLog`: rows that are dropped for one reason."""

    row_indices: IntArray  # 0-based
    reason: str
    cell_texts: NDArray[Any] | None = None  # the unparsed text of each row's cell
    is_intended: bool = False  # follows from the user's options or the table's layout, so it needs no warning
    y_index: int | None = None  # in `Analysis.y`; None if the rows are dropped from every y column

    def format_reasons(self) -> str | list[str]:
        """Return one reason for all rows, or one for each row if there are `cell_texts`."""
        return self.reason if self.cell_texts is None else [f"{self.reason}: {text}" for text in self.cell_texts]

    def __str__(self) -> str:
        frequent_texts = [] if self.cell_texts is None else Counter(self.cell_texts).most_common(4)
        examples = f"{format_list([quote_text(text) for text, _ in frequent_texts], 3)}; " if frequent_texts else ""
        return f"{len(self.row_indices):,} where {self.reason} ({examples}{format_ranges('row', self.row_indices + 1)})"


@dataclass
class ExclusionLog:
    """The dropped rows in the order of the checks. A row is logged under the first reason that applies to it."""

    entries: list[Exclusion] = field(default_factory=list)

    def drop_rows(
        self,
        is_selected: BoolArray,
        is_dropped: BoolArray,
        reason: str,
        cell_texts: NDArray[Any] | None = None,
        is_intended: bool = False,
    ) -> BoolArray:
        """Log the selected rows that are in `is_dropped`, and return the rest. Arrays have shape (row_count,)."""
        row_indices = (is_selected & is_dropped).nonzero()[0]
        if not len(row_indices):
            return is_selected
        dropped_texts = None if cell_texts is None else cell_texts[row_indices]
        self.entries.append(Exclusion(row_indices, reason, dropped_texts, is_intended))
        return is_selected & ~is_dropped

    def drop_non_finite(self, is_selected: BoolArray, numbers: NumericColumn, column_name: str) -> BoolArray:
        """Log the selected rows whose cell is text, empty or infinite, and return the rest."""
        if np.isfinite(numbers.values).all():
            return is_selected
        if (texts := numbers.texts) is not None:
            is_selected = self.drop_rows(is_selected, texts.astype(bool), f"{column_name} is not a number", texts)
        is_selected = self.drop_rows(is_selected, np.isnan(numbers.values), f"{column_name} is empty")
        return self.drop_rows(is_selected, np.isinf(numbers.values), f"{column_name} is infinite")

    def restrict_to(self, row_mask: BoolArray, y_index: int | None) -> None:
        """Keep only what is logged about the rows in `row_mask` and, unless it is None, the y column `y_index`."""
        self.entries = [
            replace(
                entry,
                row_indices=entry.row_indices[is_retained],
                cell_texts=None if entry.cell_texts is None else entry.cell_texts[is_retained],
            )
            for entry in self.entries
            if (is_retained := row_mask[entry.row_indices]).any()
            and (y_index is None or entry.y_index in (None, y_index))
        ]

    def format_summary(self, include_intended: bool = False) -> str:
        return format_list((str(entry) for entry in self.entries if include_intended or not entry.is_intended), 6)

    def create_warnings(self) -> list[AnalysisWarning]:
        """Return one warning that counts the unintended exclusions, if there are any."""
        value_count = sum(len(entry.row_indices) for entry in self.entries if not entry.is_intended)
        if not value_count:
            return []
        return [
            AnalysisWarning("set-aside", f"Set aside {format_count(value_count, 'value')}: {self.format_summary()}.")
        ]
