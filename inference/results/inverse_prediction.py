"""Inverse prediction: the x at which a fitted curve has a given y, as on a standard curve."""

import math

import numpy as np

from inference.core.arrays import FloatArray
from inference.core.errors import InputError
from inference.models.predictor import Predictor
from inference.models.scales import Extent

_GRID_SIZE = 1500  # crossings are interpolated linearly between grid points
_MAX_AMBIGUOUS_FRACTION = 0.025  # of the draws: one tail of the 95% interval


def find_crossings(predictor: Predictor, extent: Extent, theta: FloatArray, y: float) -> FloatArray:
    """Return, for each draw whose curve reaches `y`, the crossing that lies within or nearest to the data.

    Args:
        predictor: The curve.
        extent: The range of x in the data.
        theta: Shape (row, draw).
        y: The value to invert, in the user's units.

    Raises:
        InputError: If the curve has no x, or if too many draws cross `y` several times or never.
    """
    if not predictor.spec.curve.needs_x:
        raise InputError("Reading off x needs a curve. Choose an x column.")
    x = _build_grid(predictor, extent)
    differences = predictor.predict_mean(theta, x).T - y
    has_crossing = (np.sign(differences[:, :-1]) == -np.sign(differences[:, 1:])) | (differences[:, :-1] == 0)
    distances_to_data = np.maximum(np.maximum(extent.minimum - x[1:], x[:-1] - extent.maximum), 0)
    if (has_crossing[:, distances_to_data == 0].sum(axis=1) > 1).mean() > _MAX_AMBIGUOUS_FRACTION:
        raise InputError(f"The curve passes y = {y:g} more than once. Fit only a part in which it rises or falls.")
    draw_indices = np.flatnonzero(has_crossing.any(axis=1))
    if len(draw_indices) < (1 - _MAX_AMBIGUOUS_FRACTION) * len(differences):
        raise InputError(f"The curve may not reach y = {y:g} near the data. Read off a value between its ends.")
    indices = np.where(has_crossing[draw_indices], distances_to_data, math.inf).argmin(axis=1)
    left, right = differences[draw_indices, indices], differences[draw_indices, indices + 1]
    return np.asarray(x[indices] + (x[indices + 1] - x[indices]) * left / (left - right))


def _build_grid(predictor: Predictor, extent: Extent) -> FloatArray:
    """The grid extends beyond the data, and is logarithmic if x is a dose."""
    parameters = predictor.layout.parameters.values()
    if predictor.spec.curve.has_log_x or any(
        parameter.is_x_position and parameter.lower == 0 for parameter in parameters
    ):
        return np.geomspace(extent.positive_range[0] / 100, extent.positive_range[1] * 10, _GRID_SIZE)
    return np.linspace(extent.minimum - extent.span / 4, extent.maximum + extent.span / 4, _GRID_SIZE)
