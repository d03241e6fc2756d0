"""Parsing of the data lines into typed columns. A sample of each column determines the options for pandas."""

import csv
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from inference.core.errors import InputError
from inference.options.dialect import AmbiguousFileError, Dialect
from inference.tables.cells import (
    DATE_REGEX,
    TEXT,
    classify_cell,
    format_cell,
    is_missing,
    parse_number,
    remove_zero_fraction,
)
from inference.tables.numbers import CellArray, NumericColumn, is_numeric_sample, parse_numbers
from inference.tables.text.decimal_mark import OPPOSITE_MARKS
from inference.tables.text.layout.detection import Layout
from inference.tables.text.lines import IndexArray
from inference.tables.times import is_time_sample, parse_times

_COMMON_MISSING_MARKERS = ["", "NA", "NaN", "nan", "N/A"]
_BOOLEAN_TEXTS = {"true", "false"}
_ISO_DATE_PATTERN = re.compile(r"(\d{4}-\d\d-\d\d([ T][\d:.]+)?)?")


class UnevenRowsError(InputError):
    """A line has more cells than expected, or an unclosed quotation mark merges rows."""


@dataclass(frozen=True)
class Column:
    """A parsed column.

    Attributes:
        cells: The numpy or pandas array for the DataFrame, shape (row_count,).
        numbers: The cells of a numeric column that `parse_numbers` handled because pandas could not, or None.
        ambiguity_message: Why a column of times was left as text, or "".
        texts: Every text in `cells`. It is deduplicated where that is cheap, and is otherwise `cells` itself.
        floats: If `numbers` is set, the values with NaN for detection limits and text, shape (row_count,).
    """

    cells: Any
    numbers: NumericColumn | None = None
    ambiguity_message: str = ""
    texts: Any = ()
    floats: CellArray | None = None

    def find_matching_rows(self, regex: str) -> IndexArray:
        """Return the indices of the rows whose text contains `regex`, which must be valid for `re` and RE2."""
        # One search of the joined texts is much faster than a search of each, and usually has no match.
        if not len(self.texts) or not pc.match_substring_regex(self._joined_texts, f"(?m){regex}")[0].as_py():
            return np.empty(0, np.intp)
        is_match = pd.Series(self.texts, dtype="str").str.contains(regex).to_numpy()
        return np.flatnonzero(is_match) if self.texts is self.cells else self.find_equal_rows(self.texts[is_match])

    @cached_property
    def _joined_texts(self) -> pa.Array:
        texts = pa.table([pa.array(self.texts, pa.large_string())], [""])[0].combine_chunks().drop_null()
        return pc.binary_join(pa.LargeListArray.from_arrays([0, len(texts)], texts), pa.scalar("\n", texts.type))

    def find_equal_rows(self, texts: Iterable[str]) -> IndexArray:
        """Return the indices of the rows whose cell is one of `texts`."""
        return np.flatnonzero(pd.Series(self.cells).isin(texts))

    def to_floats(self) -> CellArray | None:
        """Return the cells as floats, with NaN for text and detection limits, or None for a non-numeric column."""
        return np.asarray(self.cells, float) if self.cells.dtype.kind in "fiu" else self.floats

    def clear_rows(self, row_indices: IndexArray) -> Column:
        """Return a copy of a numeric column in which the cells at `row_indices` are empty."""
        cells = self.cells.astype(object)
        cells[row_indices] = np.nan
        return _wrap_numbers(replace(parse_numbers(cells), unit=self.numbers.unit if self.numbers else ""))


def read_columns(
    layout: Layout, samples: list[list[str]], names: list[str], decimal: str, dialect: Dialect
) -> list[Column]:
    """Parse the data lines of `layout`.

    Args:
        layout: The lines and their separator.
        samples: The sampled cells of each column.
        names: The name of each column with its unit, which can state the format of its times.
        decimal: The decimal mark.
        dialect: Supplies `date_order` and `clock`.

    Raises:
        UnevenRowsError: The lines do not parse into `len(names)` columns.
    """
    irregular_cells, thousands_mark = _find_numeric_columns(layout, samples, decimal)
    frame = _read_typed_frame(layout, samples, irregular_cells, decimal, thousands_mark)

    # Irregular cells were read as NaN to keep pandas on its fast path. Only their lines are read again, as text.
    mixed_columns = [index for index, cells in irregular_cells.items() if not all(map(is_missing, cells))]
    reread_rows = np.flatnonzero(frame[mixed_columns].isna().any(axis=1)) if mixed_columns else np.empty(0, int)
    reread_cells = {}
    if len(reread_rows):
        dtypes = dict.fromkeys(mixed_columns, object)
        text_frame = _read_frame(layout, layout.data_indices[reread_rows], len(names), dtype=dtypes, na_filter=False)
        reread_cells = {index: (reread_rows, text_frame[index].to_numpy()) for index in mixed_columns}

    columns = []
    for index, series in frame.items():
        if index in irregular_cells:
            columns.append(_create_numeric_column(series.to_numpy(), reread_cells.get(index), decimal))
        else:
            name, sample = names[index], samples[index]
            is_time_of_day = index and dialect.clock is None and _is_time_of_day(name, sample, samples[index - 1])
            column_dialect = dialect.model_copy(update={"clock": "h:mm"}) if is_time_of_day else dialect
            columns.append(_create_non_numeric_column(series, sample, name, layout.has_padding, column_dialect))
    return columns


def read_raw_column(layout: Layout, column_count: int, index: int) -> pd.Categorical:
    """Return the source text of column `index` of `column_count` columns."""
    frame = _read_frame(
        layout, layout.data_indices, column_count, dtype={index: "str"}, na_filter=False, usecols=[index]
    )
    return pd.Categorical.from_codes(*frame[index].factorize())


def _find_numeric_columns(
    layout: Layout, samples: list[list[str]], decimal: str
) -> tuple[dict[int, set[str]], str | None]:
    """Return the sampled cells that pandas cannot parse, by index of each numeric column, and the thousands mark."""
    regular_column_pattern = re.compile(rf"(?:(?:-?(?:0|[1-9]\d{{0,14}})(?:[{decimal}]\d+)?)?\n)*+")
    irregular_cells: dict[int, set[str]] = {}
    for index, cells in enumerate(samples):
        if decimal == "." and _has_numeric_labels(cells):
            continue
        if regular_column_pattern.fullmatch("\n".join(cells) + "\n"):
            irregular_cells[index] = set()
        elif is_numeric_sample(cells, decimal):
            irregular_cells[index] = {cell for cell in cells if not _is_pandas_number(cell, decimal)}
    if thousands_mark := _detect_thousands_mark(layout, irregular_cells.values(), decimal):
        irregular_cells = {
            index: {cell for cell in cells if not _is_pandas_number(cell.replace(thousands_mark, ""), decimal)}
            for index, cells in irregular_cells.items()
        }
    return irregular_cells, thousands_mark


def _read_typed_frame(
    layout: Layout,
    samples: list[list[str]],
    irregular_cells: dict[int, set[str]],
    decimal: str,
    thousands_mark: str | None,
) -> pd.DataFrame:
    """Read numbers, ISO dates, booleans and strings. The `irregular_cells` of numeric columns become NaN."""
    non_numeric_samples = {index: cells for index, cells in enumerate(samples) if index not in irregular_cells}
    date_columns = [
        index for index, cells in non_numeric_samples.items() if all(map(_ISO_DATE_PATTERN.fullmatch, cells))
    ]
    read_frame = partial(
        _read_frame,
        layout,
        layout.data_indices,
        len(samples),
        na_values={
            index: [*_COMMON_MISSING_MARKERS, *irregular_cells[index]] if index in irregular_cells else [""]
            for index in range(len(samples))
        },
        parse_dates=date_columns,
        date_format="ISO8601",
        decimal=decimal,
        thousands=thousands_mark,
    )
    text_columns = [
        index
        for index, cells in non_numeric_samples.items()
        if index not in date_columns and not {cell.lower() for cell in cells} <= _BOOLEAN_TEXTS
    ]
    # pandas is several times faster when it infers the string dtype, but can infer numbers for a long run of '007'.
    frame = read_frame(dtype={index: "str" for index in text_columns if not any(map(_is_pandas_text, samples[index]))})
    if any(frame.dtypes.iloc[text_columns] != "str"):
        frame = read_frame(dtype=dict.fromkeys(text_columns, "str"))
    return frame


def _has_numeric_labels(cells: list[str]) -> bool:
    """Return whether `cells` are repeated labels that would collide as numbers, such as 1.1 and 1.10."""
    distinct_cells = set(cells) - {""}
    if 2 * len(distinct_cells) > len(cells) or min(map(cells.count, distinct_cells), default=0) < 2:
        return False
    labels = {remove_zero_fraction(cell) for cell in distinct_cells}
    numbers = {parse_number(label) for label in labels}
    return None not in numbers and len(numbers) < len(labels)


def _is_time_of_day(name: str, cells: list[str], previous_cells: list[str]) -> bool:
    """Return whether a column named 'time' follows a column of dates, and has hours that do not start at 0."""
    is_named_time = name.lower() in ("time", "zeit", "heure", "hora")
    if not is_named_time or not cells or not re.match(DATE_REGEX, previous_cells[0]):
        return False
    return not re.match("0+:", cells[0]) and all(re.fullmatch(r"([01]?\d|2[0-3]):\d\d|", cell) for cell in cells)


def _is_pandas_text(cell: str) -> bool:
    """Return whether `cell` makes pandas infer the string dtype for its column."""
    return classify_cell(cell) == TEXT and cell.lower() not in _BOOLEAN_TEXTS and not _is_pandas_number(cell, ".")


def _is_pandas_number(cell: str, decimal: str) -> bool:
    """Return whether pandas parses `cell` as a number."""
    try:
        float(cell.replace(decimal, "."))
    except ValueError:
        return False
    return cell.isascii() and "_" not in cell and OPPOSITE_MARKS[decimal] not in cell and not is_missing(cell)


def _detect_thousands_mark(layout: Layout, irregular_cells: Iterable[set[str]], decimal: str) -> str | None:
    """Return the thousands mark if it is valid everywhere. pandas removes it at any position, so 1,5 would be 15."""
    mark = OPPOSITE_MARKS[decimal]
    is_used = any(mark in cell and parse_number(cell, decimal) for cells in irregular_cells for cell in cells)
    return mark if is_used and layout.lines.is_thousands_mark(mark, only_quoted=mark == layout.separator) else None


def _read_frame(layout: Layout, line_indices: IndexArray, column_count: int, **options: Any) -> pd.DataFrame:
    """Call `pandas.read_csv` with `options` on the lines at `line_indices`."""
    # An unclosed quotation mark merges rows. In that case, quotation marks are read as ordinary characters.
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE)[: 1 + layout.lines.has_unbalanced_quotes]:
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                frame = pd.read_csv(
                    layout.lines.open_stream(line_indices),
                    sep=r"\s+" if layout.separator == " " else layout.separator,
                    header=None,
                    names=range(column_count),
                    nrows=len(line_indices),
                    keep_default_na=False,
                    skipinitialspace=layout.has_padding or layout.lines.has_quotes,  # slow, so only where needed
                    skip_blank_lines=False,
                    quoting=quoting,
                    **options,
                )
        except pd.errors.ParserError:
            continue
        if len(frame) == len(line_indices) and isinstance(frame.index, pd.RangeIndex):
            return frame
    raise UnevenRowsError(
        'The quotation marks (") in the file do not pair up. Remove the stray ones, or save it as xlsx.'
    )


def _create_numeric_column(cells: CellArray, reread_cells: tuple[IndexArray, CellArray] | None, decimal: str) -> Column:
    """`reread_cells` has row indices and their source text, which replaces NaN in `cells`."""
    if reread_cells is None and cells.dtype != object:
        return Column(cells)
    row_indices, texts = reread_cells or (np.empty(0, int), cells[:0])
    is_null = pd.isna(cells[row_indices])
    row_indices, texts = row_indices[is_null], texts[is_null]
    if cells.dtype != object:
        numbers = parse_numbers(texts, decimal)
        if not numbers.unit or not np.nan_to_num(cells).any():
            replacements, floats = _convert_to_cells(numbers), cells.astype(float)
            floats[row_indices] = _mask_limits(numbers)
            cells = cells.astype(replacements.dtype)
            cells[row_indices] = replacements
            return Column(cells, numbers, texts=numbers.distinct_texts, floats=floats)
    cells = cells.astype(object)
    cells[row_indices] = texts
    return _wrap_numbers(parse_numbers(cells, decimal))


def _wrap_numbers(numbers: NumericColumn) -> Column:
    return Column(_convert_to_cells(numbers), numbers, texts=numbers.distinct_texts, floats=_mask_limits(numbers))


def _mask_limits(numbers: NumericColumn) -> CellArray:
    return np.where(numbers.limit_signs, np.nan, numbers.values)


def _create_non_numeric_column(
    series: pd.Series, sample: list[str], name: str, has_padding: bool, dialect: Dialect
) -> Column:
    """Return a column of booleans, times or stripped text."""
    if series.dtype.kind in "bM" and not getattr(series.dtype, "tz", None):
        return Column(series.to_numpy())
    series = series.astype("str")
    is_categorical = len(series) > 4 * len(sample) > 8 * len(set(sample))
    distinct_texts = pd.Series(series.unique()).dropna() if is_categorical else None
    if has_padding or (distinct_texts is not None and not distinct_texts.equals(distinct_texts.str.strip())):
        series, distinct_texts = series.str.strip().replace("", None), None
    cells = series.array
    text_column = Column(cells, texts=cells if distinct_texts is None else distinct_texts.array)
    if not is_time_sample(sample):
        return text_column
    try:
        times = parse_times(series.to_numpy(object), name, dialect)
    except AmbiguousFileError as error:
        return replace(text_column, ambiguity_message=f"{error} Until then they are text.")
    if not all(map(is_missing, series[np.isnat(times)].dropna())):
        return text_column
    return Column(times)


def _convert_to_cells(numbers: NumericColumn) -> CellArray:
    """Return floats, or objects if there are detection limits or non-numeric cells, which become strings."""
    limit_indices = np.flatnonzero(numbers.limit_signs)
    if numbers.texts is None and not len(limit_indices):
        return numbers.values
    cells = numbers.values.astype(object)
    for symbol, sign in (("<", -1), (">", 1)):
        indices = limit_indices[numbers.limit_signs[limit_indices] == sign]
        codes, values = pd.factorize(numbers.values[indices])
        cells[indices] = np.array([symbol + format_cell(value) for value in values.tolist()], object)[codes]
    if numbers.texts is not None:
        is_text = numbers.texts.astype(bool)
        cells[is_text] = numbers.texts[is_text]
    return cells
