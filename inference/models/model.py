"""The posterior density of one series in unconstrained coordinates. `models.layout` defines `positions` and `theta`."""

import copy
import math
from collections.abc import Mapping

import numpy as np

from inference.core.arrays import FloatArray
from inference.core.cancellation import raise_if_cancelled
from inference.kernels.jit import BLOCK_SIZE
from inference.kernels.priors import add_log_prior, constrain_parameters
from inference.models.initial_estimates import InitialEstimates
from inference.models.layout import build_layout
from inference.models.likelihood_evaluator import LikelihoodEvaluator
from inference.models.parameters import apply_order_constraints, resolve_prior
from inference.models.projection import LinearProjection
from inference.models.specification import ModelSpec

_WORK_PER_CANCELLATION_CHECK = 100_000_000  # observations times positions; about 0.1 s


class Model:
    """log p(u) = log likelihood(theta(u)) + log prior(theta(u)) + log |d theta / du|. Implements `LogDensity`.

    Args:
        initial_estimates: The data and the point estimates that scale the default priors.
        spec: The curve, likelihood and user priors. Only the curve must be that of `initial_estimates`.
    """

    def __init__(self, initial_estimates: InitialEstimates, spec: ModelSpec) -> None:
        curve, likelihood = spec.curve, spec.likelihood
        self.initial_estimates, self.spec, self.likelihood = initial_estimates, spec, likelihood
        self.prepared_series = initial_estimates.prepared_series
        self.observation_count = len(self.prepared_series.series)
        self.residual_scale = initial_estimates.compute_residual_scale(likelihood.is_robust)
        scales = initial_estimates.compute_parameter_scales(likelihood.is_robust, self.residual_scale)
        self.parameter_scales = dict(zip(curve.parameter_names, scales, strict=True))
        parameters = apply_order_constraints(
            {
                parameter.name: resolve_prior(parameter, self.parameter_scales[parameter.name], spec.user_priors)
                for parameter in curve.parameters
            }
            | {
                parameter.name: resolve_prior(parameter, self.residual_scale, spec.user_priors)
                for parameter in likelihood.parameters
            }
        )
        self.projection = LinearProjection.create_for_model(
            initial_estimates, likelihood.is_robust, parameters, self.parameter_scales
        )
        self.projected_names = (
            [curve.parameter_names[row] for row in self.projection.parameter_indices] if self.projection else []
        )
        self.layout = layout = build_layout(
            self.prepared_series,
            likelihood,
            parameters,
            self.parameter_scales,
            self.projected_names,
            self.residual_scale.median_error,
        )
        self.evaluator = LikelihoodEvaluator(
            self.prepared_series.scaled_series,
            spec.formula.value_program,
            layout.curve_row_count,
            likelihood.density,
            likelihood.compute_gross_inverse_scale(self.residual_scale, spec.user_priors),
        )
        self._transform_table = np.array(list(layout.transforms.values()), float)
        self._prior_table = np.array(
            [(layout.rows[name], *parameters[name].prior.kernel_terms) for name in layout.free_names], float
        )
        # (greater, lesser) for each order that no transform enforces, because one of the two is projected.
        self._ordered_rows = [
            (layout.rows[name], layout.rows[parameter.lower_bound_name])
            for name, parameter in parameters.items()
            if parameter.lower_bound_name and {name, parameter.lower_bound_name} & set(self.projected_names)
        ]

    @property
    def dimension(self) -> int:
        return len(self.layout.free_names)

    @property
    def circular_indices(self) -> tuple[int, ...]:
        return self.layout.circular_indices

    @property
    def circular_centers(self) -> Mapping[str, float]:
        return self.layout.circular_centers

    def compute_log_density(self, positions: FloatArray) -> FloatArray:
        """Map C-contiguous `positions` (dimension, count) to unnormalised log posterior densities (count,)."""
        theta, log_densities = self._constrain_positions(positions)
        for greater_row, lesser_row in self._ordered_rows:
            log_densities[theta[greater_row] <= theta[lesser_row]] = -math.inf
        add_log_prior(self.layout.shift_to_zero(theta), self._prior_table, log_densities)
        self.layout.multiply_ratios(theta)
        batch_size = max(_WORK_PER_CANCELLATION_CHECK // self.observation_count, BLOCK_SIZE)
        for start in range(0, len(log_densities), batch_size):
            raise_if_cancelled()
            batch = slice(start, start + batch_size)
            log_densities[batch] += self.evaluator.compute_log_likelihood(np.ascontiguousarray(theta[:, batch]))
        return log_densities

    def compute_theta(self, positions: FloatArray) -> FloatArray:
        """Map `positions` (dimension, count) to `theta` (row, count)."""
        theta, _ = self._constrain_positions(np.ascontiguousarray(positions))
        self.layout.multiply_ratios(theta)
        return theta

    def get_values(self, theta: FloatArray) -> dict[str, FloatArray]:
        return self.layout.get_values(theta)

    def smooth_phase_prior(self) -> Model:
        """Return the model for the mode search: without a prior on the phase that would split one peak into many.

        The phase at x = 0 varies quickly with the period, so only a Gaussian prior near the data is kept.
        """
        is_kept = np.ones(self.dimension, bool)
        for name, index in zip(self.circular_centers, self.circular_indices, strict=True):
            is_gaussian = bool(self.layout.parameters[name].prior.distribution.terms.gaussian_coefficient)
            is_kept[index] = is_gaussian and not self.prepared_series.has_large_x_offset
        model = copy.copy(self)
        model._prior_table = self._prior_table[is_kept]
        return model

    def subsample_observations(self, count: int) -> Model:
        """Return the same coordinates and priors, with the likelihood of `count` random observations."""
        indices = np.random.default_rng(0).choice(self.observation_count, count, replace=False)
        model = copy.copy(self)
        model.observation_count = count
        model.evaluator = self.evaluator.replace_series(self.prepared_series.scaled_series.select_points(indices))
        return model

    def drop_observation(self, index: int) -> Model:
        """Return the model without the likelihood term `index`. `observation_count`, which only tunes, is kept."""
        is_kept = np.arange(self.observation_count) != index
        model = copy.copy(self)
        model.evaluator = self.evaluator.replace_series(self.prepared_series.scaled_series.select_points(is_kept))
        return model

    def _constrain_positions(self, positions: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return theta, in which a parameter with a ratio prior is still that ratio, and the log Jacobian."""
        theta, log_jacobians = constrain_parameters(positions, self._transform_table)
        if self.projection:
            log_jacobians += self.projection.apply_forward(theta, self.layout.compute_inlier_sd(theta))
        return theta, log_jacobians
