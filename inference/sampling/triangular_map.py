"""A triangular transport map, which takes a spherical distribution to one with a curved ridge or a funnel."""

import itertools
from dataclasses import dataclass
from functools import cache

import numpy as np

from inference.core.arrays import FloatArray, IntArray
from inference.kernels.triangular_map import apply_triangular_map, fit_triangular_map

# By degree, how many leading axes may enter a monomial: all in linear terms, 5 in squares and 3 in cubes.
_AXIS_COUNT_BY_DEGREE = (0, 99, 5, 3)
# Prior SDs of the coefficients (empirical). Noise in a high degree would distort the tails, so its prior is narrow;
# the likelihood of a thin ridge outweighs it.
_SHIFT_PRIOR_SD_BY_DEGREE = np.array([10, 10, 0.06, 0.01])
_LOG_SCALE_PRIOR_SD = 0.1


@cache
def _list_monomials(dimension: int) -> IntArray:
    """Return rows of three indices into (1, v_1, v_2, ...), whose product is one monomial."""
    triples = itertools.combinations_with_replacement(range(dimension), 3)
    allowed_triples = (triple for triple in triples if triple[2] <= _AXIS_COUNT_BY_DEGREE[3 - triple.count(0)])
    return np.array(sorted(allowed_triples, key=lambda triple: triple[::-1]))


@dataclass(frozen=True)
class TriangularMap:
    """The map v_k = shift_k + exp(log_scale_k) z_k.

    shift_k is a polynomial in the axes before k, and log_scale_k is linear in them.
    """

    shift_coefficients: FloatArray  # (axis, monomial)
    log_scale_coefficients: FloatArray  # (axis, 1 + earlier axis)

    @classmethod
    def fit_to_samples(cls, points: FloatArray, weights: FloatArray, scale_factor: float) -> TriangularMap:
        """Fit the map by penalised regression.

        Args:
            points: Whitened samples, shape (dimension, count).
            weights: Shape (count,); their sum is the effective sample size.
            scale_factor: Multiplies every fitted scale.
        """
        monomials = _list_monomials(len(points))
        shift_precisions = _SHIFT_PRIOR_SD_BY_DEGREE[(monomials > 0).sum(axis=1)] ** -2
        shift, log_scale = fit_triangular_map(points, weights, monomials, shift_precisions, _LOG_SCALE_PRIOR_SD**-2)
        log_scale[:, 0] += np.log(scale_factor)
        return cls(shift, log_scale)

    def apply_forward(self, z: FloatArray) -> FloatArray:
        """Return v for `z`, both of shape (dimension, count)."""
        return apply_triangular_map(
            z, _list_monomials(len(z)), self.shift_coefficients, self.log_scale_coefficients, True
        )[0]

    def apply_inverse(self, v: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return z (dimension, count) and log |dv / dz| (count,) for `v`."""
        return apply_triangular_map(
            v, _list_monomials(len(v)), self.shift_coefficients, self.log_scale_coefficients, False
        )
