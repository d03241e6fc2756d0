"""The background likelihood: a mixture whose outliers scatter about mu_bad, not the curve (Hogg, Bovy & Lang 2010)."""

from dataclasses import replace

import numpy as np

from inference.kernels.operations import Density
from inference.models.likelihoods.base import InitialResiduals, NoiseStarts
from inference.models.likelihoods.mixture import (
    F_BAD,
    MIXTURE,
    SIGMA,
    SIGMA_BAD,
    create_mixture_starts,
    simulate_mixture_data,
)
from inference.models.parameters import ParameterSpec
from inference.models.priors import Prior, create_prior
from inference.models.scales import ResidualScale


def _create_ratio_prior(residual_scale: ResidualScale) -> Prior:
    """The outliers may be as compact as the inliers, or ten times as wide as all values."""
    return create_prior("loguniform", 1, max(100, 10 * residual_scale.response_sd / residual_scale.sd_q50))


def _create_mu_bad_prior(residual_scale: ResidualScale) -> Prior:
    return create_prior("normal", residual_scale.response_median, residual_scale.response_sd)


def _create_starts(residuals: InitialResiduals) -> NoiseStarts:
    starts, residual_scale = create_mixture_starts(residuals), residuals.residual_scale
    values = {**starts.values, "mu_bad": np.full(len(starts.estimate_indices), residual_scale.response_median)}
    return NoiseStarts(starts.estimate_indices, values, {"mu_bad": residual_scale.response_sd / 3})


BACKGROUND = replace(
    MIXTURE,
    name="background",
    label="Background",
    description="Bad points ignore the curve, as stars of another kind would, even at extreme x.",
    methods_text="a mixture of a normal distribution for good points and a wide one, with a centre of its own, "
    "for bad points (Hogg et al. 2010)",
    density=Density.BACKGROUND,
    parameters=(
        SIGMA,
        replace(SIGMA_BAD, create_default_prior=_create_ratio_prior),
        F_BAD,
        ParameterSpec("mu_bad", "Centre of bad points", _create_mu_bad_prior),
    ),
    thresholds=(0.83, 0.85, 0.82, 0.82, 0.85, 0.85),
    create_starts=_create_starts,
    simulate_data=lambda inputs: simulate_mixture_data(inputs, inputs.noise["mu_bad"]),
)
