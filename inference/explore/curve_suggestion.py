"""Suggesting the initial curve for a file, where its column names and values clearly indicate one."""

import math

import numpy as np

from inference.core.arrays import FloatArray
from inference.dataset.columns import read_numbers
from inference.dataset.keywords import JULIAN_DATE_KEYWORDS, MAGNITUDE_KEYWORDS, matches_keywords
from inference.models.periods import SAMPLES_PER_PEAK, compute_rank_periodogram, create_default_period_prior
from inference.models.scales import Extent
from inference.tables import Table

# All thresholds are empirical.
_MIN_DOSE_COUNT = 5
_MIN_DOSE_RATIO = 100  # highest dose over lowest positive dose
_MIN_TIME_COUNT = 12
_MIN_CYCLE_COUNT = 2  # power at fewer cycles over the time span counts as a trend
_MIN_PEAK_TO_TREND_RATIO = 1.5
_MAX_FALSE_ALARM_PROBABILITY = 0.001


def suggest_curve(table: Table, x: str | None, y: str) -> str | None:
    """Return "dose-response" for a dilution series, "sinusoid" for a periodic light curve, and otherwise None.

    `x` and `y` are column names of `table`.
    """
    if x is None:
        return None
    if matches_keywords(x, "dose conc concentration dilution"):
        return "dose-response" if _is_dilution_series(*_read_finite_pairs(table, x, y)) else None
    if matches_keywords(x, JULIAN_DATE_KEYWORDS) or (
        matches_keywords(x, "t time date day days") and matches_keywords(y, MAGNITUDE_KEYWORDS, "flux rv")
    ):
        return "sinusoid" if _is_periodic(*_read_finite_pairs(table, x, y)) else None
    return None


def _read_finite_pairs(table: Table, x: str, y: str) -> tuple[FloatArray, FloatArray]:
    x_values, y_values = read_numbers(table, x).values, read_numbers(table, y).values
    is_finite = np.isfinite(x_values) & np.isfinite(y_values)
    return x_values[is_finite], y_values[is_finite]


def _is_dilution_series(dose: FloatArray, response: FloatArray) -> bool:
    """The response must correlate more with log(dose) than with dose, which rules out linear calibration standards."""
    if (dose < 0).any():
        return False
    dose, response = dose[dose > 0], response[dose > 0]
    levels = np.unique(dose)
    if len(levels) < _MIN_DOSE_COUNT or levels[-1] < _MIN_DOSE_RATIO * levels[0] or not np.ptp(response):
        return False
    linear_correlation, log_correlation = np.abs(np.corrcoef([response, dose, np.log(dose)])[0, 1:])
    return bool(log_correlation > linear_correlation)


def _is_periodic(time: FloatArray, values: FloatArray) -> bool:
    """Return whether the highest periodogram peak is significant and exceeds the power of a slow trend.

    For n points, peak power P and m independent frequencies, the false-alarm probability is about
    m * (1 - P)**((n - 3) / 2).
    """
    if len(np.unique(time)) < _MIN_TIME_COUNT:
        return False
    extent = Extent(time := time - time.min())
    frequency, _, power, _ = compute_rank_periodogram(time, values, create_default_period_prior(extent))
    peak_power, trend_power = power.max(), power[frequency * extent.span < _MIN_CYCLE_COUNT].max()
    frequency_count = len(power) / SAMPLES_PER_PEAK
    log_false_alarm = (len(time) - 3) / 2 * math.log(max(1 - peak_power, 1e-12)) + math.log(frequency_count)
    is_significant = log_false_alarm < math.log(_MAX_FALSE_ALARM_PROBABILITY)
    return bool(is_significant and peak_power > _MIN_PEAK_TO_TREND_RATIO * trend_power)
