"""The bijection between a parameter's support and the real line, on which the sampler works."""

import math
from typing import NamedTuple

import numpy as np

from inference.core.arrays import FloatArray


class ParameterTransform(NamedTuple):
    """Logistic between two bounds, exponential from one bound, else the identity. Equal bounds fix the parameter.

    `kernels.priors` implements the direction from coordinates to values, and reads the fields in this order.
    """

    lower: float = -math.inf
    upper: float = math.inf
    is_logarithmic: bool = False  # the logistic function applies to the logarithms of the value and the bounds
    lower_bound_row: int = -1  # the row of a parameter that is a further lower bound, or -1

    @property
    def has_lower_bound(self) -> bool:
        return self.lower_bound_row >= 0 or self.lower > -math.inf

    @property
    def is_identity(self) -> bool:
        return not self.has_lower_bound and self.upper == math.inf

    def unconstrain_values(
        self, values: FloatArray, theta: FloatArray, margins: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the coordinates of `values` and d coordinate / d value, each of shape (count,).

        Args:
            values: Shape (count,).
            theta: Shape (row, count); only `lower_bound_row` is read.
            margins: Shape (count,). A value that is closer to a bound, or beyond it, is moved to this distance.
        """
        upper, derivatives = self.upper, np.ones(len(values))
        lower = (
            np.maximum(self.lower, theta[self.lower_bound_row]) if self.lower_bound_row >= 0 else np.float64(self.lower)
        )
        if self.is_logarithmic:
            derivatives = 1 / np.minimum(np.maximum(values, lower), upper)
            values, lower, upper, margins = -np.log(derivatives), np.log(lower), math.log(upper), margins * derivatives
        if self.is_identity:
            return values, derivatives
        margins = np.minimum(margins, (upper - lower) / 10)
        lower_distances, upper_distances = np.maximum(values - lower, margins), np.maximum(upper - values, margins)
        if not self.has_lower_bound:
            return np.log(upper_distances), -derivatives / upper_distances
        coordinates = np.log(lower_distances / upper_distances if upper < math.inf else lower_distances)
        return coordinates, derivatives * (1 / lower_distances + 1 / upper_distances)
