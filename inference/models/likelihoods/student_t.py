"""The Student-t likelihood: y ~ Student-t(nu, curve, sqrt(sigma² + error²)) (Lange, Little & Taylor 1989)."""

import numpy as np

from inference.core.arrays import FloatArray
from inference.kernels.operations import Density
from inference.models.likelihoods.base import InitialResiduals, Likelihood, NoiseStarts, SimulationInput, declare_sigma
from inference.models.parameters import POSITIVE, ParameterSpec
from inference.models.priors import create_prior

_HEAVY_TAILED_NU, _NEAR_NORMAL_NU = 2.0, 15.0  # the starts for robust and for least-squares estimates (empirical)


def _create_starts(residuals: InitialResiduals) -> NoiseStarts:
    nu = np.where(residuals.is_robust, _HEAVY_TAILED_NU, _NEAR_NORMAL_NU)
    return NoiseStarts(residuals.estimate_indices, {"sigma": residuals.sigma, "nu": nu})


def _simulate_data(inputs: SimulationInput) -> FloatArray:
    variates = inputs.rng.standard_t(inputs.noise["nu"], inputs.variate_shape)
    return inputs.mean + variates * np.hypot(inputs.error, inputs.noise["sigma"])


STUDENT_T = Likelihood(
    name="student-t",
    label="Student-t",
    description="The scatter has heavy tails, with no sharp line between good and bad points.",
    methods_text="a heavy-tailed t distribution (Lange et al. 1989)",
    density=Density.STUDENT,
    parameters=(
        declare_sigma("Scatter (scale)"),
        ParameterSpec("nu", "Degrees of freedom", lambda _: create_prior("loguniform", 1, 100), POSITIVE),
    ),
    has_outlier_component=False,
    is_robust=True,
    create_starts=_create_starts,
    simulate_data=_simulate_data,
)
