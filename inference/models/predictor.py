"""Prediction and simulation from given parameters, in the user's units."""

from dataclasses import dataclass

import numpy as np

from inference.core.arrays import FloatArray
from inference.kernels.interpreter import evaluate_program
from inference.models.layout import ParameterLayout
from inference.models.likelihoods.base import SimulationInput
from inference.models.specification import ModelSpec

_MAX_LOG_VALUE = 700  # exp overflows above 709


@dataclass(frozen=True)
class Predictor:
    """The curve and the observation noise of a model. `theta` arguments have the shape (row, draw)."""

    spec: ModelSpec
    layout: ParameterLayout

    def predict_mean(self, theta: FloatArray, x: FloatArray) -> FloatArray:
        """Return the curve of each draw at `x` (point,), shape (point, draw)."""
        shifted_x = np.asarray(x, float) - self.layout.x_origin
        return evaluate_program(*self.spec.linear_scale_formula.value_program, np.ascontiguousarray(theta), shifted_x)[
            0
        ]

    def simulate_data(
        self, theta: FloatArray, mean: FloatArray, error: FloatArray, rng: np.random.Generator
    ) -> FloatArray:
        """Return independent observations (point, draw), with outliers but with no gross errors.

        Args:
            theta: The parameters.
            mean: The result of `predict_mean`.
            error: The measurement errors on the fitted scale, shape (point,).
            rng: The source of randomness.
        """
        return self._simulate_observations(theta, mean, error, rng.random(mean.shape), mean.shape, rng)

    def simulate_inlier_curves(self, theta: FloatArray, mean: FloatArray, rng: np.random.Generator) -> FloatArray:
        """Return inliers (point, draw) with the median measurement error, for a predictive band.

        A draw has the same standardised residual at every point, so that quantiles over draws are smooth in x.
        """
        error = np.full(len(mean), self.layout.median_error)
        component_variates = rng.uniform(1, 1, mean.shape)  # always the inlier component; advances `rng` as usual
        return self._simulate_observations(theta, mean, error, component_variates, mean.shape[1:], rng)

    def _simulate_observations(
        self,
        theta: FloatArray,
        mean: FloatArray,
        error: FloatArray,
        component_variates: FloatArray,
        variate_shape: tuple[int, ...],
        rng: np.random.Generator,
    ) -> FloatArray:
        scaled_mean = np.log(np.where(mean > 0, mean, np.nan)) if self.spec.is_log_scale else mean
        noise = self.layout.get_noise_rows(theta)
        inputs = SimulationInput(noise, scaled_mean, error[:, None], component_variates, variate_shape, rng)
        values = self.spec.likelihood.simulate_data(inputs)
        return np.exp(values.clip(None, _MAX_LOG_VALUE)) if self.spec.is_log_scale else values
