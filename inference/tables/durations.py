"""Parsing of durations and times of day, with detection of whether 12:30 is h:mm or m:ss."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.core.formatting import quote_text
from inference.options.dialect import AmbiguousFileError
from inference.tables.cells import DURATION_REGEX

_DURATION_PATTERN = re.compile(DURATION_REGEX, re.IGNORECASE)
_CLOCK_FORMAT_PATTERNS = {
    "m:ss": re.compile(r"(?<![a-z:])m(?:m|in\w*)?[:_]s(?:s|ec\w*)?\b", re.IGNORECASE),
    "h:mm": re.compile(r"(?<![a-z])h(?:h|rs?|ours?)?[:_]m(?:m|in\w*)?\b(?!:)", re.IGNORECASE),
}
_CLOCK_KEYWORD_PATTERNS = {
    "m:ss": re.compile(r"(?<![a-z])(?:mins?|minute[ns]?)(?![a-z])", re.IGNORECASE),
    "h:mm": re.compile(r"(?<![a-z])(?:h|hrs?|hours?|stunden?|uhrzeit|time.of.day|utc?|zt)(?![a-z:])", re.IGNORECASE),
}
_CLOCK_LABELS = {"m:ss": "Minutes and seconds (m:ss)", "h:mm": "Hours and minutes (h:mm)"}
_SECONDS_PER_HOUR, _SECONDS_PER_DAY = 3600, 86400
_MAX_SECONDS = 1e9  # about 32 years; a longer duration is invalid


def parse_seconds(text: str) -> float:
    """Return the duration in seconds, or NaN. Two parts are h:mm, unless they end in a fraction."""
    return _parse_duration(text)[0]


def parse_durations(texts: Iterable[str], codes: NDArray[np.intp], name: str, clock: str | None) -> NDArray[Any]:
    """Parse the distinct cells of a column of durations.

    Args:
        texts: The distinct cells.
        codes: The index into `texts` of each row, or -1 for a missing value, shape (row_count,).
        name: The column name with its unit.
        clock: The format of two-part times, "h:mm" or "m:ss". If None, it is inferred from `name` and the values.

    Returns:
        Each of `texts` in seconds, or NaN.

    Raises:
        AmbiguousFile: `clock` is needed and cannot be inferred.
    """
    texts = list(texts)
    parsed = [_parse_duration(text) for text in texts]
    seconds, formats = np.array([value for value, _ in parsed]), np.array([time_format for _, time_format in parsed])
    is_ambiguous = formats == ""
    if not is_ambiguous.any() and _may_be_stored_as_hours(seconds, name):
        is_ambiguous = seconds > 0
    elif clock is None and (is_ambiguous & (seconds != 0)).any():
        valid_codes = codes[codes >= 0]
        valid_codes = valid_codes[~np.isnan(seconds[valid_codes])]
        clock = _infer_clock(seconds[valid_codes], formats[valid_codes], name)
    if clock is None and len(indices := np.flatnonzero(is_ambiguous & (seconds != 0))):
        raise AmbiguousFileError(
            f"The times in {quote_text(name)}, such as {quote_text(texts[indices[0]])}, "
            "could be minutes and seconds or "
            "hours and minutes. Set the clock format.",
            "clock",
            _CLOCK_LABELS,
        )
    return np.where(is_ambiguous & (clock == "m:ss"), seconds / 60, seconds)


def _parse_duration(text: str) -> tuple[float, str]:
    """Return the seconds and the format. The format is "" for a time that could be m:ss, which is read as h:mm."""
    if not (match := _DURATION_PATTERN.fullmatch(text)):
        return np.nan, "invalid"
    sign, days, hours_text, minutes_text, seconds_text, fraction, meridiem = match.groups("")
    clock = "h:mm:ss" if seconds_text else "m:ss" if fraction else "h:mm" if meridiem or days else ""
    if clock == "m:ss":
        hours_text, minutes_text, seconds_text = "0", hours_text, minutes_text
    hours = int(hours_text) % 12 + 12 * (meridiem.lower() == "pm") if meridiem else int(hours_text)
    seconds = (
        _SECONDS_PER_DAY * int(days or 0)
        + _SECONDS_PER_HOUR * hours
        + 60 * int(minutes_text)
        + float(f"{seconds_text or 0}.{fraction}")
    )
    return (np.nan, "invalid") if seconds > _MAX_SECONDS else (-seconds if sign else seconds, clock)


def _may_be_stored_as_hours(seconds: NDArray[Any], name: str) -> bool:
    """Return whether a column named m:ss may have been typed into a spreadsheet, which stores 12:30 as 12:30:00."""
    is_named_m_ss = bool(_CLOCK_FORMAT_PATTERNS["m:ss"].search(name))
    return is_named_m_ss and bool((seconds >= _SECONDS_PER_HOUR).any()) and not (seconds % 60 > 0).any()


def _infer_clock(seconds: NDArray[Any], formats: NDArray[Any], name: str) -> str | None:
    """Return the format of the two-part times, or None if it is ambiguous. The arrays are in row order."""
    is_ambiguous = formats == ""
    candidates = [clock for clock in _CLOCK_LABELS if _CLOCK_FORMAT_PATTERNS[clock].search(name) or clock in formats]
    if len(candidates) == 1:
        return candidates[0]
    if (is_transition := is_ambiguous[1:] != is_ambiguous[:-1]).any():  # 58:00 to 1:00:00, or 23:30 to 24:00:00
        seconds_if_m_ss = np.where(is_ambiguous, seconds / 60, seconds)
        minute_steps, hour_steps = (
            np.abs(np.diff(values))[is_transition].sum() for values in (seconds_if_m_ss, seconds)
        )
        return None if minute_steps == hour_steps else "m:ss" if minute_steps < hour_steps else "h:mm"
    if len(candidates := [clock for clock in _CLOCK_LABELS if _CLOCK_KEYWORD_PATTERNS[clock].search(name)]) == 1:
        return candidates[0]
    steps = np.diff(seconds)
    passes_midnight = (steps < 0) & (steps + _SECONDS_PER_DAY <= steps.max(initial=0)) & (seconds[1:] < seconds[0])
    return "h:mm" if seconds.max() < _SECONDS_PER_DAY and passes_midnight.any() else None
