"""The Gaussian likelihood: y ~ Normal(curve, sqrt(sigma² + error²))."""

import numpy as np

from inference.core.arrays import FloatArray
from inference.kernels.operations import Density
from inference.models.likelihoods.base import InitialResiduals, Likelihood, NoiseStarts, SimulationInput, declare_sigma


def _create_starts(residuals: InitialResiduals) -> NoiseStarts:
    return NoiseStarts(residuals.estimate_indices, {"sigma": residuals.sigma})


def _simulate_data(inputs: SimulationInput) -> FloatArray:
    variates = inputs.rng.standard_normal(inputs.variate_shape)
    return inputs.mean + variates * np.hypot(inputs.error, inputs.noise["sigma"])


GAUSSIAN = Likelihood(
    name="gaussian",
    label="Gaussian",
    description="You trust every point. Gives the plain mean or least squares.",
    methods_text="a normal distribution, which gives outliers full weight",
    density=Density.NORMAL,
    parameters=(declare_sigma("Scatter (SD)"),),
    has_outlier_component=False,
    is_robust=False,
    create_starts=_create_starts,
    simulate_data=_simulate_data,
)
