"""Averaging the repeated readings of each unit, such as an animal or a well."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from inference.core.arrays import BoolArray, IntArray
from inference.dataset.observations import GROUP, UNIT, Observations


class Averages(NamedTuple):
    means: Observations  # in order of their first reading
    mean_indices: IntArray  # (reading_count,) the index in `means` that each reading contributes to
    is_defined: BoolArray  # (mean_count,) False if the readings are censored on both sides


def average_readings(readings: Observations) -> Averages:
    """Average the readings that have the same unit, group and x.

    The n readings of a mean have equal weights, and their errors are independent:

        y = sum(y_i) / n,    y_error = sqrt(sum(y_error_i**2)) / n

    If some readings are censored on one side, the mean of the numbers bounds the true mean on that side, so the mean
    is censored too. With censoring on both sides it is undefined.

    Args:
        readings: at least one observation, with the factor `UNIT`.
    """
    mean_indices = readings.factors[UNIT].codes.astype(np.intp)
    for codes in (readings.factors[GROUP].codes, pd.factorize(readings.x)[0]):
        mean_indices = pd.factorize(mean_indices * (int(codes.max()) + 1) + codes)[0]
    first_reading_indices = np.empty(mean_indices.max() + 1, np.intp)
    first_reading_indices[mean_indices[::-1]] = np.arange(len(readings))[::-1]
    reading_counts = np.bincount(mean_indices)
    is_below, is_above = (np.bincount(mean_indices, readings.censoring == side) > 0 for side in (-1, 1))
    error_scale = readings.y_error.max() or 1.0  # keeps the squared errors from overflowing or underflowing
    scaled_variances = np.bincount(mean_indices, (readings.y_error / error_scale) ** 2)
    means = replace(
        readings.select_observations(first_reading_indices),
        y=np.bincount(mean_indices, readings.y) / reading_counts,
        y_error=error_scale * np.sqrt(scaled_variances) / reading_counts,
        censoring=is_above.astype(np.int8) - is_below,
    )
    return Averages(means, mean_indices, ~(is_below & is_above))
