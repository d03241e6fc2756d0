"""The labels and formulas of common summary statistics, and the comparison of a cell with their values."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from inference.core.arrays import FloatArray
from inference.tables.cells import parse_number

type Statistic = Callable[[FloatArray], Any]


def _compute_sd(values: FloatArray) -> Any:
    return values.std(ddof=1)


def _compute_sem(values: FloatArray) -> Any:
    return _compute_sd(values) / np.sqrt(len(values))


def _compute_cv(values: FloatArray) -> Any:
    return _compute_sd(values) / abs(values.mean() or np.nan)


MEAN_REGEX = r"mean|average|avg|ave|mittelwert|mittel|mw|durchschnitt|moyenne|promedio|m[eé]dia|gemiddelde"
_DISPERSION_STATISTICS = (_compute_sd, _compute_sem, np.std, lambda values: values.std() / np.sqrt(len(values)))
# These patterns must be valid for both `re` and RE2. They match a word of a label, as in 'wt Average'.
_STATISTICS_BY_REGEX: dict[str, tuple[Statistic, ...]] = {
    MEAN_REGEX: (np.mean,),
    r"median[ae]?|médiane": (np.median,),
    r"(?:sub)?totals?|sum|summe|somme|suma|gesamt": (np.sum, len),
    r"s\.?d|s\.?e\.?m?|std|stabw\w*|st(?:andar)?d?\.? ?(?:dev|err|abw|fehler)\w*|[eé]cart.type"
    r"|(?:desv|devi)\S+ (?:e?st|pad)\S+": _DISPERSION_STATISTICS,
    r"%? ?(?:cv|rsd) ?%?": (_compute_cv, lambda values: 100 * _compute_cv(values)),
    r"min|minimum": (np.min,),
    r"max|maximum": (np.max,),
    r"n|count|anzahl|number of \w+": (len,),
    r"var|variance|varianz": (np.var, lambda values: values.var(ddof=1)),
    r"range": (np.ptp,),
    # These depend on a convention or on other columns, so their values cannot be checked.
    r"% ?ci|\d\d% ?ci|ci$|iqr|percentile|quartile|t.?test|p.?value|z.? ?(?:factor|prime)|fold.change": (),
}
_LABEL_TEMPLATE = r"(?i)(?:^|[ _])(?:{})(?:$|[ _.:(=])"
_STATISTICS_BY_PATTERN = {
    re.compile(_LABEL_TEMPLATE.format(regex)): statistics for regex, statistics in _STATISTICS_BY_REGEX.items()
}
LABEL_REGEX = _LABEL_TEMPLATE.format("|".join(_STATISTICS_BY_REGEX))
ALL_STATISTICS = tuple(statistic for statistics in _STATISTICS_BY_REGEX.values() for statistic in statistics)
UNLABELLED_STATISTICS = (np.mean, _compute_sd, _compute_sem)
_OUTLIER_SDS = 5  # empirical


def find_statistics(label: str) -> tuple[Statistic, ...]:
    """Return the statistics that `label` can name."""
    return tuple(
        statistic
        for pattern, statistics in _STATISTICS_BY_PATTERN.items()
        if pattern.search(label)
        for statistic in statistics
    )


def get_resolution(cell: str, decimal: str) -> float:
    """Return the value of the last digit of the number in `cell`: 0.01 for '2.50', 100 for '1.5e3'."""
    match = re.search(rf"\d*(?:[{decimal}](\d*))?(?:[eE]([-+]?\d{{1,2}}))?(?=[^\d.,]*$)", cell)
    return 10.0 ** (int(match[2] or 0) - len(match[1] or "")) if match else 1.0


def compute_rounding_tolerance(value: float, resolution: float) -> float:
    """Return the largest error of `value` if it was rounded to `resolution`, with a margin for floating point."""
    return 0.51 * resolution + 1e-9 * abs(value)


def matches_statistic(cell: str, decimal: str, values: FloatArray, statistics: Iterable[Statistic]) -> bool:
    """Return whether `cell` is one of `statistics` of `values`, up to its rounding."""
    if not (number := parse_number(cell, decimal)):
        return False
    tolerance = compute_rounding_tolerance(number.value, get_resolution(cell, decimal))
    with np.errstate(all="ignore"):
        return any(abs(statistic(values) - number.value) <= tolerance for statistic in statistics)


def remove_outlier(values: FloatArray) -> FloatArray:
    """Return `values` without the most extreme one if it is a gross outlier, as a typed mean often omits it."""
    if len(values) < 3:
        return values
    with np.errstate(all="ignore"):
        index = np.abs(values - np.median(values)).argmax()
        remaining_values = np.delete(values, index)
        return (
            remaining_values
            if abs(values[index] - remaining_values.mean()) > _OUTLIER_SDS * _compute_sd(remaining_values) > 0
            else values
        )
