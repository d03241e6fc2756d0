"""The `Table` type: a DataFrame with its units, notes and dialect."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from inference.core.errors import AnalysisWarning
from inference.options.dialect import Dialect
from inference.tables.cells import format_cell, is_missing, remove_zero_fraction
from inference.tables.column_names import ColumnSets
from inference.tables.numbers import has_convertible_units, is_numeric_sample
from inference.tables.times import format_duration, is_time_sample

_SAMPLE_SIZE = 200


@dataclass(frozen=True, eq=False)
class Table:
    """A parsed table and its metadata.

    Attributes:
        frame: The data. Row i is data row i + 1. In a numeric column, detection limits and non-numeric cells are
            strings among floats.
        name: The file name.
        units: The unit of each column that has one.
        notes: What the reader skipped or assumed.
        dialect: The reading options, including the detected ones.
        sheets: The names of all worksheets, for a workbook.
        blocks: A description of each table in the file or sheet. Empty if there is only one.
        column_sets: The columns under each name that several columns share.
        raw_text_readers: For each column converted to numbers or durations, a function that returns its source text.
    """

    frame: pd.DataFrame
    name: str = ""
    units: dict[str, str] = field(default_factory=dict)
    notes: tuple[AnalysisWarning, ...] = ()
    dialect: Dialect = field(default_factory=Dialect)
    sheets: tuple[str, ...] = ()
    blocks: tuple[str, ...] = ()
    column_sets: ColumnSets = field(default_factory=dict)
    raw_text_readers: Mapping[str, Callable[[], pd.Categorical]] = field(default_factory=dict, repr=False)

    def get_labels(self, name: str) -> pd.Series:
        """Return column `name` as labels. Numbers keep their source text, so 1.10 differs from 1.1."""
        if name not in self.raw_text_readers:
            return self.frame[name]
        if name not in self._label_cache:
            raw_column = self.raw_text_readers[name]()
            texts = [text.strip() for text in raw_column.categories]
            canonical_texts: dict[str, str] = {}
            labels = [
                None if _is_missing_label(text) else canonical_texts.setdefault(remove_zero_fraction(text), text)
                for text in texts
            ]
            self._label_cache[name] = pd.Series(pd.Categorical([*labels, None]).take(raw_column.codes), name=name)
        return self._label_cache[name]

    def restore_labels(self, names: Iterable[str]) -> pd.DataFrame:
        """Return the frame, with each column in `names` as text if its formatted numbers differ from its labels."""
        frame = self.frame.copy(deep=False)
        for name in filter(self.raw_text_readers.__contains__, names):
            labels = self.get_labels(name)
            if set(labels.dropna().unique()) != set(map(format_cell, frame[name].dropna().unique().tolist())):
                frame[name] = labels.astype("str")
        return frame

    @cached_property
    def _label_cache(self) -> dict[str, pd.Series]:
        return {}

    def get_decimal(self, name: str) -> str | None:
        """Return "," if column `name` is text with decimal commas. Sheets and numeric columns are already converted."""
        is_verbatim = self.frame[name].dtype == "str" and not self.dialect.sheet
        return "," if is_verbatim and self.dialect.decimal == "," else None

    @cached_property
    def numeric_columns(self) -> tuple[str, ...]:
        """The names of the numeric columns, including those with some detection limits or non-numeric cells."""
        return self._find_columns(
            "fiu", lambda cells, name: is_numeric_sample(cells) or has_convertible_units(cells, self.get_decimal(name))
        )

    @cached_property
    def time_columns(self) -> tuple[str, ...]:
        """The names of the columns of dates, times or durations, which can be x."""
        return self._find_columns("mM", lambda cells, _: is_time_sample(cells))

    def _find_columns(self, dtype_kinds: str, predicate: Callable[[list[str], str], bool]) -> tuple[str, ...]:
        """Return the non-empty columns of `dtype_kinds`, and the object columns whose sample satisfies `predicate`."""
        return tuple(
            name
            for name, column in self.frame.items()
            if (column.dtype.kind in dtype_kinds and _has_any_value(column))
            or (column.dtype.kind == "O" and predicate(sample_cells(column), name))
        )

    def to_csv(self) -> str:
        """Return the table as CSV with one header line, commas and decimal points."""
        frame = self.frame.copy(deep=False)
        for name, column in self.frame.items():
            if column.dtype.kind == "m":
                frame[name] = column.map(format_duration, na_action="ignore")
            elif column.dtype == object:
                frame[name] = column.map(format_cell, na_action="ignore")
        return str(frame.to_csv(index=False, lineterminator="\n", float_format=format_cell))


def sample_cells(column: pd.Series) -> list[str]:
    """Return up to `_SAMPLE_SIZE` evenly spaced, non-missing cells of `column` as text, in row order."""
    cells = column.array
    if len(cells) > _SAMPLE_SIZE:
        strided_cells = cells[:: len(cells) // (_SAMPLE_SIZE // 2)]
        cells = cells[~cells.isna()] if strided_cells.isna().mean() > 0.5 else strided_cells
        cells = cells[:: len(cells) // _SAMPLE_SIZE + 1]
    return [str(cell).strip() for cell, is_null in zip(cells.tolist(), cells.isna(), strict=True) if not is_null]


def _is_missing_label(label: str) -> bool:
    """Return whether `label` marks a missing value. A dash or 'none' is the usual label of an untreated group."""
    return is_missing(label) and not (label.lower() == "none" or (label and not label.strip("-−–—")))


def _has_any_value(column: pd.Series) -> bool:
    return len(column) > 0 and (pd.notna(column.array[0]) or bool(column.notna().any()))
