"""A non-centred parametrisation of a curve's linear parameters.

The sampler's coordinates for the linear parameters b are z = L' (b - b_hat), where b_hat and L L' are the estimate and
the precision of a ridge regression given the other parameters. This removes the funnel in sigma and the narrow curved
ridges of most nonlinear curves. It is a bijection with an exact Jacobian, so the accuracy of the regression affects the
sampler's efficiency but not the posterior.
"""

from dataclasses import dataclass

import numpy as np

from inference.core.arrays import FloatArray
from inference.kernels.projection import transform_linear_parameters
from inference.models.formula import compile_derivatives
from inference.models.initial_estimates import InitialEstimates
from inference.models.parameters import Parameter
from inference.models.program import Program
from inference.models.regression import RegressionFits
from inference.models.scales import ParameterScale

# These constants are empirical.
_MAX_FUNNEL_OBSERVATION_COUNT = 15  # with more observations, the funnel of a linear curve is negligible
_HALF_WEIGHT_RESIDUAL = 6  # the standardised residual at which an outlier's weight is halved
_MIN_BOUND_DISTANCE = 1e-3  # in units of `ParameterScale.prior_scale`


@dataclass(frozen=True)
class LinearProjection:
    """The bijection between standard scores and linear parameters. `kernels.projection` gives the equations."""

    parameter_indices: list[int]  # the indices of the linear parameters in theta
    program: Program  # outputs the curve and its derivatives with respect to them
    observations: FloatArray  # rows of (x, y, weight)
    linear_priors: FloatArray  # rows of (mean - offset, precision)
    offset: FloatArray  # the initial estimates, shape (linear parameters, 1); solving for changes avoids cancellation

    @classmethod
    def create_for_model(
        cls,
        estimates: InitialEstimates,
        robust: bool,
        parameters: dict[str, Parameter],
        scales: dict[str, ParameterScale],
    ) -> LinearProjection | None:
        """Return the projection for a model, or None if it has no suitable parameter or would gain nothing.

        Args:
            estimates: The initial fits of the series.
            robust: Whether the likelihood discounts outliers.
            parameters: Every parameter of the model, with its prior.
            scales: The scale of each curve parameter.
        """
        prepared_series = estimates.prepared_series
        spec, anchored_row = prepared_series.spec, prepared_series.anchored_row
        curve, is_linear = spec.curve, spec.linear_scale_formula.is_linear
        # Only the parameter transforms can enforce both an order constraint and a user's prior.
        ordered_names = {
            name
            for parameter in parameters.values()
            if parameter.lower_bound_name
            and not (parameter.is_default and parameters[parameter.lower_bound_name].is_default)
            for name in (parameter.name, parameter.lower_bound_name)
        }
        rows = [
            row
            for row, name in enumerate(curve.parameter_names)
            if is_linear[row] and _has_unbounded_normal_prior(parameters[name], scales[name])
            if name not in ordered_names
        ]
        is_small = len(prepared_series.series) <= _MAX_FUNNEL_OBSERVATION_COUNT
        if not rows or curve.is_periodic or (all(is_linear) and (not is_small or spec.is_log_scale)):
            return None
        fit = estimates.fits.select_fits([estimates.get_best_index(robust)])
        prior_terms = [parameters[curve.parameter_names[row]].prior.distribution.terms for row in rows]
        offset = fit.theta[rows]
        linear_priors = np.array(
            [(terms.centre - value, terms.scale**-2) for terms, value in zip(prior_terms, offset[:, 0], strict=True)]
        )
        if anchored_row in rows:
            linear_priors[rows.index(anchored_row)] = 0, scales[curve.parameter_names[anchored_row]].prior_scale ** -2
        program = compile_derivatives(curve.formula, curve.parameter_names, tuple(rows))
        return cls(rows, program, _build_observations(estimates, fit, robust), linear_priors, offset)

    def apply_forward(self, theta: FloatArray, noise_sd: FloatArray) -> FloatArray:
        """Replace the standard scores in `theta` with linear parameters, in place.

        Args:
            theta: Shape (parameters, walkers).
            noise_sd: The SD of the inliers, shape (walkers,).

        Returns:
            log |db/dz|, shape (walkers,).
        """
        z, theta[self.parameter_indices] = theta[self.parameter_indices], self.offset
        changes, log_jacobian = self._transform_values(theta, noise_sd, z, is_forward=True)
        theta[self.parameter_indices] = changes + self.offset
        return log_jacobian

    def apply_inverse(self, theta: FloatArray, noise_sd: FloatArray) -> FloatArray:
        """Return the standard scores of the linear parameters in `theta`, shape (linear parameters, walkers)."""
        offset_theta = theta.copy()
        offset_theta[self.parameter_indices] = self.offset
        return self._transform_values(
            offset_theta, noise_sd, theta[self.parameter_indices] - self.offset, is_forward=False
        )[0]

    def _transform_values(
        self, theta: FloatArray, noise_sd: FloatArray, values: FloatArray, is_forward: bool
    ) -> tuple[FloatArray, FloatArray]:
        return transform_linear_parameters(
            *self.program, theta, self.observations, self.linear_priors, noise_sd, values, is_forward
        )


def _build_observations(estimates: InitialEstimates, fit: RegressionFits, robust: bool) -> FloatArray:
    """Return rows of (x, y, weight) for the uncensored observations. If `robust`, gross outliers get weights near 0."""
    regression = estimates.regression.drop_observations(estimates.regression.censoring != 0)
    y, residuals = regression.y, regression.compute_residuals(fit.theta)[:, 0]
    outlier_penalty = (residuals**2 / fit.variance / _HALF_WEIGHT_RESIDUAL**2) ** 3 * robust
    weights = estimates.subsampling_factor * regression.inverse_scale**2 / (1 + outlier_penalty)
    if estimates.prepared_series.spec.is_log_scale:  # linearise the logarithm about the initial fit
        log_residuals = residuals / regression.inverse_scale
        fitted = np.exp(y - log_residuals)
        y, weights = fitted * (1 + log_residuals), weights / fitted**2
    return np.column_stack([regression.x, y, weights])


def _has_unbounded_normal_prior(parameter: Parameter, scale: ParameterScale) -> bool:
    """Return whether the prior is normal, as ridge regression assumes, with no lower bound near the estimate."""
    bound_distance = scale.estimate - parameter.prior.bounds[0]
    return (
        bool(parameter.prior.distribution.terms.gaussian_coefficient)
        and bound_distance > _MIN_BOUND_DISTANCE * scale.prior_scale
    )
