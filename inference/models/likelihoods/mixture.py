"""The mixture likelihood (Box & Tiao 1968).

y ~ (1 - f_bad) Normal(curve, sqrt(sigma² + error²)) + f_bad Normal(curve, sqrt(sigma_bad² + error²))
"""

from collections.abc import Container

import numpy as np

from inference.core.arrays import FloatArray
from inference.kernels.operations import Density
from inference.models.likelihoods.base import InitialResiduals, Likelihood, NoiseStarts, SimulationInput, declare_sigma
from inference.models.parameters import POSITIVE, ParameterSpec
from inference.models.priors import Prior, create_prior
from inference.models.scales import ResidualScale

_GROSS_SCALE = 100  # of the Cauchy component, in robust SDs: the top of sigma_bad's default prior
# For the starting values, in inlier SDs (empirical): a residual is an outlier above 3, is clipped at 100, and one
# pseudo-outlier at 5 keeps sigma_bad defined for clean data.
_START_OUTLIER_LIMIT, _START_CLIP_LIMIT, _START_PSEUDO_OUTLIER = 3, 100, 5


def _create_f_bad_prior(residual_scale: ResidualScale) -> Prior:
    """Outliers are a minority. Among few measured values they are rarer still, as half would lie beyond the limits."""
    return create_prior("beta", 1, 9).restrict_support(0, min(0.5, residual_scale.uncensored_fraction))


SIGMA = declare_sigma("Scatter of good points (SD)")
SIGMA_BAD: ParameterSpec[ResidualScale] = ParameterSpec(
    "sigma_bad",
    "Scatter of bad points (SD)",
    lambda _: create_prior("loguniform", 4, 100),
    POSITIVE,
    lower_bound_name="sigma",
    has_ratio_default=True,
)
F_BAD = ParameterSpec("f_bad", "Share of bad points", _create_f_bad_prior, (0, 1))


def create_mixture_starts(residuals: InitialResiduals) -> NoiseStarts:
    """Return one start for each initial estimate, and one more if the user has set the prior of sigma_bad."""
    absolute_residuals, inlier_sds = residuals.absolute_residuals, residuals.inlier_sds
    is_outlier = absolute_residuals > _START_OUTLIER_LIMIT * inlier_sds
    outlier_counts = is_outlier.sum(axis=0)
    outlier_squares = (is_outlier * np.minimum(absolute_residuals, _START_CLIP_LIMIT * inlier_sds) ** 2).sum(axis=0)
    outlier_sds = np.sqrt((outlier_squares + _START_PSEUDO_OUTLIER**2 * inlier_sds**2) / (outlier_counts + 1))
    f_bad = (outlier_counts + 1) / (len(absolute_residuals) + 10)  # the posterior mean under Beta(1, 9)
    if SIGMA_BAD.name not in residuals.user_prior_names:
        values = {"sigma": residuals.sigma, "sigma_bad": outlier_sds / inlier_sds, "f_bad": f_bad}
        return NoiseStarts(residuals.estimate_indices, values)
    # A user's prior can allow a mode in which the outlier component holds most of the points.
    values = {
        "sigma": np.append(residuals.sigma, inlier_sds[0] / 4),
        "sigma_bad": np.append(outlier_sds, inlier_sds[0]),
        "f_bad": np.append(f_bad, 0.9),
    }
    return NoiseStarts(np.append(residuals.estimate_indices, 0), values)


def simulate_mixture_data(inputs: SimulationInput, outlier_center: FloatArray) -> FloatArray:
    """Return observations whose outliers scatter about `outlier_center`, which broadcasts against the mean."""
    is_outlier = inputs.component_variates < inputs.noise["f_bad"]
    sds = np.hypot(inputs.error, np.where(is_outlier, inputs.noise["sigma_bad"], inputs.noise["sigma"]))
    return np.where(is_outlier, outlier_center, inputs.mean) + inputs.rng.standard_normal(inputs.variate_shape) * sds


def _compute_gross_inverse_scale(residual_scale: ResidualScale, user_prior_names: Container[str]) -> float:
    """One gross value would inflate sigma_bad and mask the other outliers. A user's prior is used exactly as stated."""
    if SIGMA_BAD.name in user_prior_names:
        return 0.0
    return 1 / (_GROSS_SCALE * max(residual_scale.sd_q50, residual_scale.median_error))


MIXTURE = Likelihood(
    name="mixture",
    label="Mixture",
    description="Most points are good and a few may be bad. The usual choice.",
    methods_text="a mixture of a narrow normal distribution for good points and a wide one for bad points "
    "(Box & Tiao 1968)",
    density=Density.MIXTURE,
    parameters=(SIGMA, SIGMA_BAD, F_BAD),
    has_outlier_component=True,
    is_robust=True,
    thresholds=(0.75, 0.79, 0.78, 0.77, 0.74, 0.72),
    create_starts=create_mixture_starts,
    simulate_data=lambda inputs: simulate_mixture_data(inputs, inputs.mean),
    compute_gross_inverse_scale=_compute_gross_inverse_scale,
)
