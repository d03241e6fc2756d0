"""The joint prior of a model's parameters."""

import numpy as np

from inference.core.arrays import FloatArray
from inference.models.layout import ParameterLayout

_OVERSAMPLING_FACTOR = 20  # allows for the rejection of draws that violate an order constraint, such as bottom < top


def sample_prior(layout: ParameterLayout, draw_count: int, rng: np.random.Generator) -> FloatArray:
    """Return theta from the joint prior, shape (parameters, draws), with at most `draw_count` draws."""
    candidate_count = _OVERSAMPLING_FACTOR * draw_count
    theta = np.array([np.full(candidate_count, transform.lower) for transform in layout.transforms.values()])
    for name in layout.free_names:
        theta[layout.rows[name]] = layout.parameters[name].prior.compute_quantile(rng.random(candidate_count))
    is_valid = np.isfinite(theta).all(axis=0)
    for name, parameter in layout.parameters.items():
        if parameter.lower_bound_name:
            is_valid &= theta[layout.rows[name]] > theta[layout.rows[parameter.lower_bound_name]]
    layout.multiply_ratios(theta)
    if layout.anchor:
        theta[layout.rows[layout.anchor.name]] += layout.anchor.compute_shift(theta, layout.x_origin)
    return np.ascontiguousarray(theta[:, is_valid][:, :draw_count])


def get_prior_variables(layout: ParameterLayout, theta: FloatArray) -> dict[str, FloatArray]:
    """Return the variable on which each free parameter's prior is defined: its value, or its ratio to the inlier SD.

    `theta` has shape (parameters, draws), and each result has shape (draws,).
    """
    values = layout.get_values(theta)
    for name in values:
        if layout.parameters[name].ratio_base_name:
            values[name] = values[name] / layout.compute_inlier_sd(theta)
    return values
