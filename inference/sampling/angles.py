"""Arithmetic on coordinates and parameters that have the period 2π."""

import math

import numpy as np

from inference.core.arrays import FloatArray

_CIRCULAR_MEAN_DRAW_COUNT = 500  # the mean only selects a turn, so a subsample of this size is enough


def wrap_offsets(offsets: FloatArray, circular_indices: tuple[int, ...]) -> FloatArray:
    """Reduce the rows `circular_indices` of `offsets` to [-π, π] in place, and return `offsets`."""
    for index in circular_indices:
        offsets[index] -= math.tau * np.rint(offsets[index] / math.tau)
    return offsets


def unwrap_angles(angles: FloatArray, center: float) -> FloatArray:
    """Shift `angles` (draw,) by whole turns to within π of their circular mean, which lies within π of `center`."""
    subsample = angles[:: len(angles) // _CIRCULAR_MEAN_DRAW_COUNT + 1]
    circular_mean = center + np.angle(np.exp(1j * (subsample - center)).sum())
    return np.asarray(angles - math.tau * np.rint((angles - circular_mean) / math.tau))
