"""Formatting of counts, quoted text, lists and ranges for messages."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

_MAX_QUOTED_LENGTH = 50
_MAX_RANGE_COUNT = 6


def format_count(count: int, noun: str) -> str:
    """Return `count` with the singular or plural of `noun`: '1 row', '1,200 rows'."""
    return f"{count:,} {_pluralize_noun(noun, count)}"


def quote_text(value: object) -> str:
    """Return `str(value)` in quotation marks, truncated to `_MAX_QUOTED_LENGTH` characters."""
    text = str(value)
    return repr(text if len(text) <= _MAX_QUOTED_LENGTH else text[: _MAX_QUOTED_LENGTH - 3] + "...")


def format_list(items: Iterable[str], max_count: int = 12) -> str:
    """Return the first `max_count` of `items` joined by commas, with an ellipsis if there are more."""
    first_items = list(islice(items, max_count + 1))
    return ", ".join(first_items[:max_count]) + (", ..." if len(first_items) > max_count else "")


def format_ranges(noun: str, numbers: ArrayLike) -> str:
    """Return the increasing integers `numbers` as ranges after `noun`: 'lines 1 to 4, 9'."""
    values = np.asarray(numbers)
    gaps = np.flatnonzero(np.diff(values) > 1)
    ranges = zip(values[np.r_[0, gaps + 1]], values[np.r_[gaps, -1]], strict=True)
    text = format_list((f"{start}" if start == end else f"{start} to {end}" for start, end in ranges), _MAX_RANGE_COUNT)
    return f"{_pluralize_noun(noun, len(values))} {text}"


def _pluralize_noun(noun: str, count: int) -> str:
    return noun if count == 1 else f"{noun}s"
