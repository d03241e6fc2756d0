"""The starts of the mode search: each initial estimate of the curve, with noise parameters from its residuals."""

import math

import numpy as np
from scipy import special

from inference.core.arrays import FloatArray, IntArray
from inference.models.layout import ParameterLayout
from inference.models.likelihoods.base import InitialResiduals
from inference.models.model import Model
from inference.models.regression import compute_covariance_root


def compute_starts(model: Model) -> tuple[FloatArray, FloatArray]:
    """Return positions (start, dimension), and approximate covariance factors there (start, dimension, dimension)."""
    theta, scale_matrices = _compute_constrained_starts(model)
    positions = _unconstrain_starts(model.layout, theta, scale_matrices)
    if model.projection:
        indices = [model.layout.free_names.index(name) for name in model.projected_names]
        positions[indices] = model.projection.apply_inverse(theta, model.layout.compute_inlier_sd(theta))
        # Projected coordinates are independent standard scores. The others keep their marginal covariance.
        scale_matrices[:, indices] = 0
        covariances = scale_matrices @ scale_matrices.mT
        covariances[:, indices, indices] = 1
        scale_matrices[:] = np.linalg.cholesky(covariances * (1 + 1e-12 * np.eye(model.dimension)))
    return positions.T, scale_matrices


def _compute_constrained_starts(model: Model) -> tuple[FloatArray, FloatArray]:
    """Return theta (row, start), and covariance factors of the free parameters (start, dimension, dimension)."""
    estimates, layout = model.initial_estimates.fits, model.layout
    estimate_indices = np.flatnonzero(~estimates.is_robust | model.likelihood.is_robust | estimates.is_robust.all())
    residuals = _summarize_residuals(model, estimate_indices)
    noise_starts = model.likelihood.create_starts(residuals)
    estimate_indices = estimate_indices[noise_starts.estimate_indices]
    inlier_sds = residuals.inlier_sds[noise_starts.estimate_indices]

    row_count, curve_rows = len(layout.rows), slice(layout.curve_row_count)
    theta = np.zeros((row_count, len(estimate_indices)))
    scale_matrices = np.zeros((len(estimate_indices), row_count, row_count))
    theta[curve_rows] = estimates.theta[:, estimate_indices]
    scale_matrices[:, curve_rows, curve_rows] = _compute_curve_scale_matrices(model, estimate_indices, inlier_sds)
    relative_sd = min(0.5, 2 / math.sqrt(model.observation_count))  # generous for a scale; the search refines it
    for parameter in model.likelihood.parameters:
        row = layout.rows[parameter.name]
        theta[row] = noise_starts.values[parameter.name]
        scale_matrices[:, row, row] = noise_starts.sds.get(parameter.name, relative_sd * np.abs(theta[row]))
    free_rows = [layout.rows[name] for name in layout.free_names]
    return theta, scale_matrices[:, free_rows][:, :, free_rows]


def _unconstrain_starts(layout: ParameterLayout, theta: FloatArray, scale_matrices: FloatArray) -> FloatArray:
    """Return positions (dimension, start). In place, clip `theta` to its bounds and transform `scale_matrices`."""
    sds = np.sqrt((scale_matrices**2).sum(axis=2)).T
    positions = np.empty(sds.shape)
    for row, (name, transform) in enumerate(layout.transforms.items()):
        if name not in layout.free_names:
            theta[row] = transform.lower
            continue
        index = layout.free_names.index(name)
        positions[index], derivatives = transform.unconstrain_values(theta[row], theta, sds[index] / 2)
        if not transform.is_identity:  # near a bound the derivative diverges, so the coordinate's SD is limited to 1
            derivatives = derivatives / np.maximum(np.abs(derivatives) * sds[index], 1)
        scale_matrices[:, index] *= derivatives[:, None]
        theta[row] = theta[row].clip(transform.lower, transform.upper)
    return positions


def _summarize_residuals(model: Model, estimate_indices: IntArray) -> InitialResiduals:
    """The inlier SD of a robust estimate comes from the lowest third of its residuals, else from their mean square."""
    initial_estimates, residual_scale = model.initial_estimates, model.residual_scale
    is_robust = initial_estimates.fits.is_robust[estimate_indices]
    sorted_residuals = initial_estimates.regression.sort_absolute_residuals(
        initial_estimates.fits.theta.take(estimate_indices, axis=1)
    )
    # Each free curve parameter can make one residual zero.
    informative_residuals = sorted_residuals[min(len(model.layout.free_curve_names), len(sorted_residuals) - 1) :]
    rank = len(informative_residuals) // 3
    robust_sds = informative_residuals[rank] / special.ndtri(0.5 + 0.5 * (rank + 1) / (len(informative_residuals) + 1))
    inlier_sds = np.where(is_robust, robust_sds, np.sqrt((informative_residuals**2).mean(axis=0)))
    min_sd = (
        max(residual_scale.min_sd, residual_scale.sd_q50 / 30)
        if model.likelihood.is_robust
        else residual_scale.sd_q80 / 2
    )
    return InitialResiduals(
        sorted_residuals, np.maximum(inlier_sds, min_sd), is_robust, residual_scale, model.spec.user_priors
    )


def _compute_curve_scale_matrices(model: Model, estimate_indices: IntArray, inlier_sds: FloatArray) -> FloatArray:
    """Invert the Fisher information. The scales of the default priors bound directions that the data leave open."""
    initial_estimates, diagonal = model.initial_estimates, range(model.layout.curve_row_count)
    precision_factors = initial_estimates.subsampling_factor / inlier_sds**2
    information = initial_estimates.information[estimate_indices] * precision_factors[:, None, None]
    is_free = initial_estimates.regression.is_free
    information *= np.outer(is_free, is_free)
    default_precisions = [
        1 / (scale.prior_scale + abs(scale.estimate)) ** 2 for scale in model.parameter_scales.values()
    ]
    information[:, diagonal, diagonal] += (
        np.array(default_precisions) + initial_estimates.regression.prior_precision[:, 0]
    )
    return compute_covariance_root(information)
