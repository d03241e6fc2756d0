"""Calls the likelihood kernels for the observations of a series, on all cores if there are many."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from inference.core.arrays import FloatArray, IntArray
from inference.core.parallel import map_parallel
from inference.dataset.series import Series
from inference.kernels import likelihoods
from inference.kernels.operations import Density
from inference.models.program import Program

# Chunks depend on the data alone and are summed in order, so the number of cores never changes a result.
_MIN_CHUNK_SIZE = 4000  # observations; a smaller chunk would not repay the thread handoff (empirical)
_MAX_CHUNK_COUNT = 64


class LikelihoodEvaluator:
    """The likelihood of one series as a function of `theta` (row, draw).

    Args:
        series: The observations, on the fitted scale.
        program: The compiled curve, on the fitted scale.
        curve_row_count: The number of leading rows of theta that belong to the curve.
        density: The kernel.
        gross_inverse_scale: 1 / the scale of a mixture's Cauchy component, or 0 to omit that component.
    """

    def __init__(
        self, series: Series, program: Program, curve_row_count: int, density: Density, gross_inverse_scale: float = 0.0
    ) -> None:
        self.program, self.curve_row_count = program, curve_row_count
        self.density, self.gross_inverse_scale = density, gross_inverse_scale
        self._points = np.column_stack([series.x, series.y, series.y_error, series.censoring])
        chunk_count = min(len(series) // _MIN_CHUNK_SIZE, _MAX_CHUNK_COUNT)
        self._chunks = np.array_split(self._points, chunk_count) if chunk_count > 1 else [self._points]

    def replace_series(self, series: Series) -> LikelihoodEvaluator:
        """Return the same likelihood for other observations."""
        return LikelihoodEvaluator(series, self.program, self.curve_row_count, self.density, self.gross_inverse_scale)

    def compute_log_likelihood(self, theta: FloatArray) -> FloatArray:
        """Return the sum over all observations, shape (draw,)."""
        first_sum, *other_sums = self._map_chunks(likelihoods.compute_log_likelihood, theta)
        return sum(other_sums, first_sum)

    def compute_outlier_probability(self, theta: FloatArray) -> FloatArray:
        """Return each observation's outlier probability, averaged over the draws, shape (point,)."""
        return np.concatenate(self._map_chunks(likelihoods.compute_outlier_probability, theta)).clip(0, 1)

    def compute_pointwise_log_likelihood(self, theta: FloatArray) -> FloatArray:
        """Return the log-likelihood of each observation, shape (point, draw)."""
        return np.array(list(self.iterate_pointwise_log_likelihood(theta, np.arange(len(self._points)))))

    def iterate_pointwise_log_likelihood(self, theta: FloatArray, indices: IntArray) -> Iterator[FloatArray]:
        """Yield the log-likelihood (draw,) of each observation in `indices`."""
        for point in self._points[indices]:
            yield self._call_kernel(likelihoods.compute_log_likelihood, theta, point[None])

    def _call_kernel(self, kernel: Callable[..., FloatArray], theta: FloatArray, points: FloatArray) -> FloatArray:
        return kernel(*self.program, theta, self.curve_row_count, points, self.density.value, self.gross_inverse_scale)

    def _map_chunks(self, kernel: Callable[..., FloatArray], theta: FloatArray) -> list[FloatArray]:
        return map_parallel(partial(self._call_kernel, kernel, theta), self._chunks)
