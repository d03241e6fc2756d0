"""Inverse prediction: the x at which each group's curve equals a given y, as on a standard curve."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from inference.core.errors import InputError
from inference.results.result import Result
from inference.results.summary import Summary


class InversePrediction(NamedTuple):
    group: str
    y: float
    x: Summary | None  # None if the curve does not determine x
    text: str  # `x` formatted, or the reason why it is None


def compute_inverse_predictions(fit: Result, y_values: Iterable[float]) -> Iterator[InversePrediction]:
    """Yield a prediction for each of `y_values` and each group, or nothing if `fit` has no x column."""
    for y in y_values if fit.analysis.x else ():
        for group in fit.groups:
            try:
                x = group.predict_x(y)
                yield InversePrediction(group.name, y, x, x.text)
            except InputError as error:
                yield InversePrediction(group.name, y, None, f"unknown. {error}")
