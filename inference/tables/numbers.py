"""Parsing of columns in which numbers are mixed with detection limits, units and non-numeric text."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from inference.tables.cells import (
    EMPTY,
    PLACEHOLDER,
    TEXT,
    TIME,
    Number,
    classify_cell,
    is_identifier,
    is_missing,
    parse_number,
    parse_number_in_any_format,
)
from inference.tables.units import find_common_unit, scale_decimal

type CellArray = NDArray[Any]


@dataclass(frozen=True)
class NumericColumn:
    """A column parsed as numbers. Each array has the shape (row_count,)."""

    values: NDArray[np.float64]  # NaN for a non-numeric or empty cell
    limit_signs: NDArray[np.int8]  # -1: the true value is below the number; 1: it is above; else 0
    texts: CellArray | None = None  # the text of each non-numeric cell, else ""; None if there is no such cell
    unit: str = ""  # set if every nonzero number was written with a unit

    @classmethod
    def from_floats(cls, values: NDArray[np.float64], unit: str = "") -> NumericColumn:
        """Return `values` as a column without detection limits or text."""
        return cls(values, np.zeros(len(values), np.int8), unit=unit)

    @property
    def distinct_texts(self) -> CellArray:
        """The distinct texts of the non-numeric cells."""
        return np.empty(0, object) if self.texts is None else pd.unique(self.texts[self.texts.astype(bool)])

    def find_unconverted_units(self) -> list[str]:
        """Return the units of the cells that are quantities, if the column has no nonzero number without them."""
        if self.texts is None or np.nan_to_num(self.values).any():
            return []
        numbers = map(parse_number_in_any_format, self.distinct_texts[:1000])
        return list(dict.fromkeys(number.unit for number in numbers if number and number.unit))


def parse_numbers(cells: CellArray, decimal: str | None = None) -> NumericColumn:
    """Parse a column, converting units that differ only in their SI prefix. Each distinct text is parsed once.

    Args:
        cells: Numbers, strings and missing values, with dtype object and shape (row_count,).
        decimal: The decimal mark of the strings, as in `parse_number`.
    """
    is_string = np.fromiter(map(isinstance, cells, repeat(str)), bool, len(cells))
    values, limit_signs = np.full(len(cells), np.nan), np.zeros(len(cells), np.int8)
    values[~is_string] = _convert_to_floats(cells[~is_string])
    codes, distinct_strings = pd.factorize(cells[is_string])
    texts = [text.strip() for text in distinct_strings]
    numbers = [parse_number(text, decimal) for text in texts]

    # If the units cannot be converted, a cell with a unit is non-numeric, so that 5 mg does not equal 5 mL.
    unit, exponents = ("", {}) if np.nan_to_num(values).any() else find_common_unit(_count_units(numbers))
    exponents[""] = 0
    numbers = [
        number._replace(value=scale_decimal(number.value, exponents[number.unit]))
        if number and number.unit in exponents
        else None
        for number in numbers
    ]

    values[is_string] = np.array([number.value if number else np.nan for number in numbers])[codes]
    limit_signs[is_string] = np.array([number.limit_sign if number else 0 for number in numbers], np.int8)[codes]
    unparsed_texts = ["" if number or is_missing(text) else text for number, text in zip(numbers, texts, strict=True)]
    if not any(unparsed_texts):
        return NumericColumn(values, limit_signs, None, unit)
    row_texts = np.full(len(cells), "", object)
    row_texts[is_string] = np.array(unparsed_texts, object)[codes]
    return NumericColumn(values, limit_signs, row_texts, unit)


def is_numeric_sample(sample: Sequence[str], decimal: str | None = None) -> bool:
    """Return whether `sample` has no identifier, and at least one number for every two labels or dates."""
    if any(map(is_identifier, sample)):
        return False
    numbers = [parse_number(text, decimal) for text in sample]
    label_count = sum(
        classify_cell(text) in (TEXT, TIME) for text, number in zip(sample, numbers, strict=True) if not number
    )
    unit_counts = _count_units(numbers)
    quantity_count = unit_counts.total() - unit_counts[""]
    number_count = len(numbers) - numbers.count(None)
    if quantity_count and (len(unit_counts) > 1 or label_count):  # probably labels: 'control', '5 nM', '1 mM'
        number_count, label_count = number_count - quantity_count, label_count + quantity_count
    return number_count > 0 and 2 * number_count >= label_count


def has_convertible_units(sample: Sequence[str], decimal: str | None = None) -> bool:
    """Return whether `sample` consists of numbers in one unit with different SI prefixes, such as 5 nM and 1 µM."""
    numbers = [parse_number(text, decimal) for text in sample if classify_cell(text) not in (EMPTY, PLACEHOLDER)]
    units = _count_units(numbers)
    return all(numbers) and len(units) > 1 and bool(find_common_unit(units)[0])


def _count_units(numbers: Iterable[Number | None]) -> Counter[str]:
    """Count the uses of each unit, including "". A zero without a unit is valid in any unit and is not counted."""
    return Counter(number.unit for number in numbers if number and (number.unit or number.value))


def _convert_to_floats(cells: CellArray) -> NDArray[np.float64]:
    try:
        return cells.astype(float)
    except TypeError, ValueError:  # pd.NA, a date or another object
        return np.asarray(pd.to_numeric(pd.Series(cells), errors="coerce").to_numpy(float, na_value=np.nan))
