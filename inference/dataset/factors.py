"""Categorical variables: reading one from a column, and matching a user's text against its levels."""

from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from inference.core.arrays import BoolArray
from inference.dataset.names import normalize_name
from inference.tables import Table
from inference.tables.cells import format_cell, parse_number, remove_zero_fraction
from inference.tables.durations import parse_seconds
from inference.tables.times import format_duration

type Codes = NDArray[np.signedinteger[Any]]

_BOOLEAN_NUMBERS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


@dataclass(frozen=True, eq=False)
class Factor:
    """A categorical variable over table rows or observations.

    Attributes:
        codes: (size,) index into `levels`, or -1 for an empty cell. The dtype can be as narrow as int8, so cast
            before arithmetic.
        levels: the level names, in order of first appearance. A level can have no entry in `codes`.
    """

    codes: Codes
    levels: tuple[str, ...]

    def select_entries(self, index: Any) -> Factor:
        """Return the entries that `index` selects (a mask, a slice or an integer array), with the same levels."""
        return Factor(self.codes[index], self.levels)

    def narrow_codes(self) -> Factor:
        """Return this factor with the narrowest signed dtype that holds its codes, to save memory."""
        return Factor(self.codes.astype(np.min_scalar_type(-len(self.levels) - 1), copy=False), self.levels)

    def drop_unused_levels(self, is_used: BoolArray) -> Factor:
        """Keep the levels of the entries in `is_used`, in order of first appearance there. Other levels become -1."""
        if is_used.all():
            return self
        used_codes = pd.unique(self.codes[is_used & (self.codes >= 0)])
        new_codes = np.full(len(self.levels) + 1, -1)
        new_codes[used_codes] = np.arange(len(used_codes))
        return Factor(new_codes[self.codes], tuple(self.levels[code] for code in used_codes))

    def decode_labels(self) -> NDArray[np.object_]:
        """Return the level name of each entry. No code may be -1."""
        return np.array(self.levels, object)[self.codes]


def read_factor(table: Table, column_name: str) -> Factor:
    """Return a column as a factor over the rows of `table`."""
    codes, uniques = table.get_labels(column_name).array.factorize()
    levels = [format_level(value) for value in (uniques.to_numpy() if uniques.dtype.kind == "f" else uniques.tolist())]
    if "" in levels or len(set(levels)) < len(levels):  # "wt" and "wt " are one level
        new_codes = {level: code for code, level in enumerate(dict.fromkeys(filter(None, levels)))}
        codes = np.array([*(new_codes.get(level, -1) for level in levels), -1])[codes]
        levels = list(new_codes)
    return Factor(codes, tuple(levels))


def forward_fill_levels(factor: Factor) -> Factor:
    """Fill empty cells from above if each level is written only on its first row; otherwise return `factor` itself.

    Without the fill, each group of such a table would have one observation.
    """
    is_filled = factor.codes >= 0
    if not is_filled[0] or not 2 <= len(factor.levels) == is_filled.sum() <= len(is_filled) / 2:
        return factor
    return Factor(np.maximum.accumulate(factor.codes), factor.levels)


def format_level(value: object) -> str:
    """Return the level name of a cell value."""
    if isinstance(value, pd.Timedelta):
        return format_duration(value)
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    text = format_cell(float(str(value))) if isinstance(value, np.floating) else format_cell(value)
    return normalize("NFC", text.strip())  # é is one level, whether it is encoded as one code point or two


def find_levels(query: str, levels: tuple[str, ...], unit: str = "") -> list[int]:
    """Return the indices of the `levels` that equal `query` as text, or else as a parsed value.

    So "2" matches "2.0", and "false" matches "False". If two levels are equal as numbers, such as 1.1 and 1.10, a
    numeric `query` is compared only as text. `unit` is the unit of numbers that state none.
    """
    query = query.strip()
    if query in levels:
        return [levels.index(query)]
    keys = [_compute_match_key(level, unit) for level in levels]
    numeric_keys = [key for key, level in zip(keys, levels, strict=True) if parse_number(level)]
    if len(set(numeric_keys)) < len(numeric_keys) and parse_number(query):
        query_text = remove_zero_fraction(query)
        return [index for index, level in enumerate(levels) if remove_zero_fraction(level) == query_text]
    query_key = _compute_match_key(query, unit)
    return [index for index, key in enumerate(keys) if key == query_key]


def _compute_match_key(text: str, unit: str) -> object:
    number = parse_number(_BOOLEAN_NUMBERS.get(text.lower(), text)) or parse_number(text, ",")
    if number:
        return number.value, number.limit_sign, number.unit or unit
    return seconds if (seconds := parse_seconds(text)) >= 0 else normalize_name(text).lstrip("0")
