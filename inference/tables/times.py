"""Parsing of columns of dates and times, with detection of the order of day and month."""

import re
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from inference.core.formatting import quote_text
from inference.options.dialect import AmbiguousFileError, Dialect
from inference.tables.cells import DATE_REGEX, EMPTY, PLACEHOLDER, TIME, classify_cell
from inference.tables.durations import parse_durations, parse_seconds

_DATE_PATTERN = re.compile(DATE_REGEX, re.IGNORECASE)
_DATE_ORDER_LABELS = {"dmy": "Day first (31/12/2024)", "mdy": "Month first (12/31/2024)"}


def is_time_sample(sample: Sequence[str]) -> bool:
    """Return whether most cells of `sample` are dates or times, ignoring empty cells and placeholders."""
    kinds = [kind for kind in map(classify_cell, sample) if kind not in (EMPTY, PLACEHOLDER)]
    return 2 * kinds.count(TIME) > len(kinds)


def parse_times(cells: NDArray[Any], name: str, dialect: Dialect) -> NDArray[Any]:
    """Parse a column of dates or durations. Its first date or duration determines the type.

    Args:
        cells: Strings and missing values, shape (row_count,).
        name: The column name with its unit, which can state the clock format.
        dialect: Supplies `date_order` and `clock`.

    Returns:
        datetime64 (in UTC if there are offsets) or timedelta64, shape (row_count,), with NaT for other cells.

    Raises:
        AmbiguousFile: The date order or clock format is neither set nor inferable.
    """
    codes, texts = pd.factorize(cells)
    example = next((text for text in texts if isinstance(text, str) and classify_cell(text) == TIME), "")
    if match := _DATE_PATTERN.match(example):
        times = _parse_dates(texts, example, match["separator"], name, dialect.date_order)
    else:
        times = pd.to_timedelta(parse_durations(map(str, texts), codes, name, dialect.clock), unit="s").to_numpy()
    return np.append(times, np.array("NaT", times.dtype))[codes]


def format_duration(duration: pd.Timedelta) -> str:
    """Return `duration` as h:mm:ss with up to six decimals. The hours can exceed 24."""
    minutes, seconds = divmod(round(abs(duration.total_seconds()), 6), 60)
    text = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".rstrip("0").rstrip(".")
    return f"-{text}" if duration.total_seconds() < 0 else text


def _parse_dates(
    texts: NDArray[Any], example: str, separator: str | None, name: str, date_order: str | None
) -> NDArray[Any]:
    """`separator` is the character between day and month in `example`, or None if their order is unambiguous."""
    if not separator:
        if re.search(r":\d\d,\d", example):  # a decimal comma in the seconds
            texts = np.array([str(text).replace(",", ".") for text in texts], object)
        is_iso = example[:4].isdigit() and example[-1] not in "mMC"  # AM, PM and UTC are not ISO 8601
        return _convert_to_datetimes(texts, "ISO8601" if is_iso else "mixed")
    year_format = "%Y" if re.match(r"\d+.\d+.\d{4}", example) else "%y"
    formats = {"dmy": separator.join(("%d", "%m", year_format)), "mdy": separator.join(("%m", "%d", year_format))}
    if date_order or separator == ".":  # by convention, dates with points start with the day
        return _parse_with_date_format(texts, example, formats[date_order or "dmy"])
    for sample in (texts[:: len(texts) // 200 + 1], texts):
        dates = {order: _parse_with_date_format(sample, example, formats[order]) for order in formats}
        is_invalid = {order: np.isnat(times) for order, times in dates.items()}
        valid_orders = [
            order
            for order, reverse_order in (("dmy", "mdy"), ("mdy", "dmy"))
            if not (is_invalid[order] & ~is_invalid[reverse_order]).any()
        ]
        if len(valid_orders) == 1:
            return _parse_with_date_format(texts, example, formats[valid_orders[0]])
    if np.array_equal(dates["dmy"], dates["mdy"], equal_nan=True):
        return dates["dmy"]
    raise AmbiguousFileError(
        f"The dates in {quote_text(name)}, such as {quote_text(example)}, could have the day or the month first. "
        "Set the date order.",
        "date_order",
        _DATE_ORDER_LABELS,
    )


def _parse_with_date_format(texts: NDArray[Any], example: str, date_format: str) -> NDArray[Any]:
    """Parse dates in `date_format`, each followed by an optional time of day in any format."""
    with warnings.catch_warnings(action="ignore"):
        full_format = guess_datetime_format(_DATE_PATTERN.sub("2001-02-03", example, count=1)) or "%Y-%m-%d"
    times = _convert_to_datetimes(texts, full_format.replace("%Y-%m-%d", date_format)).astype("datetime64[us]")
    # Spreadsheets omit midnight and zero seconds, so a time of day can differ in format from that of `example`.
    failed_indices = np.flatnonzero(np.isnat(times))
    parts = [str(text).partition(" ") for text in texts[failed_indices]]
    days = _convert_to_datetimes(np.array([day.rstrip(",") for day, _, _ in parts], object), date_format)
    seconds = np.array([parse_seconds(time.strip()) if time else 0.0 for _, _, time in parts])
    times[failed_indices] = days + pd.to_timedelta(seconds, unit="s").to_numpy()
    return times


def _convert_to_datetimes(texts: NDArray[Any], datetime_format: str) -> NDArray[Any]:
    times = pd.to_datetime(texts, format=datetime_format, errors="coerce", utc=True, cache=False)
    return np.asarray(times.tz_localize(None))
