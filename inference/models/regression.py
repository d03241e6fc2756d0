"""Point estimates of a curve from many starts at once, by least squares and by Student-t regression.

The optimiser is Levenberg-Marquardt (Marquardt 1963) on iteratively reweighted normal equations. Least squares is the
Student-t regression with a very large number of degrees of freedom.
"""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from inference.core.arrays import BoolArray, FloatArray, IntArray
from inference.kernels.interpreter import evaluate_program
from inference.kernels.regression import build_normal_equations, compute_damped_steps, compute_student_cost
from inference.models.formula import Formula

_LEAST_SQUARES_NU = 1e8

# The optimiser's constants are empirical. Costs are in units of log density.
_INITIAL_DAMPING = 1e-4
_MIN_DAMPING = 1e-14
_MAX_DAMPING = 1e6
_MAX_RETRY_DAMPING = 1e3  # a fit whose step failed is retried only below this damping
_LINEAR_SOLVE_DAMPING = 1e-12
_TRIAL_DAMPING_FACTORS = np.array([1 / 30, 1, 30])
_DAMPING_UPDATES = np.array([1e3, *_TRIAL_DAMPING_FACTORS])  # if no trial lowers the cost, then for each trial
_MAX_BOUND_FRACTION = 0.9  # of the distance to a bound that one step may cover
_COST_TOLERANCE = 0.02
_MAX_ITERATIONS = 400
_MIN_ITERATIONS_BEFORE_PRUNING = 3
_PRUNING_HORIZON = 30  # iterations over which a fit's last cost reduction is extrapolated
_SURVIVAL_FRACTION = 0.7  # of the active fits, in each iteration


@dataclass(frozen=True)
class RegressionFits:
    """A batch of point estimates. `theta` has shape (parameters, fits), and the other arrays have shape (fits,)."""

    theta: FloatArray
    nu: FloatArray  # the degrees of freedom of the Student-t residuals
    variance: FloatArray  # their squared scale
    cost: FloatArray  # the approximate negative log posterior, up to a constant

    @property
    def is_robust(self) -> BoolArray:
        """True for a Student-t fit and False for a least-squares fit."""
        return self.nu < _LEAST_SQUARES_NU

    def select_fits(self, index: Any) -> Self:
        """Return the fits that a NumPy `index` selects, with contiguous arrays."""
        return type(self)(*(np.ascontiguousarray(getattr(self, field.name)[..., index]) for field in fields(self)))

    def append_fits(self, fits: Self) -> Self:
        """Return a new batch with `fits` at the end."""
        pairs = ((getattr(self, field.name), getattr(fits, field.name)) for field in fields(self))
        return type(self)(*(np.concatenate(pair, axis=-1) for pair in pairs))

    def compute_excess_cost(self) -> FloatArray:
        """Return each cost minus the lowest cost among the fits with the same value of `is_robust`."""
        min_costs = [self.cost[self.is_robust == is_robust].min(initial=np.inf) for is_robust in (False, True)]
        return self.cost - np.where(self.is_robust, min_costs[1], min_costs[0])


@dataclass(frozen=True)
class Regression:
    """A bounded nonlinear regression problem with a normal penalty on the parameters.

    cost = -log StudentT(r; nu, variance) + sum(prior_precision (theta - prior_mean)²) / 2,
    r = (y - formula(x, theta)) inverse_scale

    The arrays of the observations have shape (observations,). Those of the parameters have shape (parameters, 1).
    """

    formula: Formula
    x: FloatArray
    y: FloatArray
    censoring: FloatArray  # -1 if the true value is below y, 1 if it is above, 0 if it was measured
    inverse_scale: FloatArray  # 1 / the relative SD of each observation
    lower: FloatArray
    upper: FloatArray
    prior_mean: FloatArray
    prior_precision: FloatArray  # 0 for a parameter without a normal prior
    min_variance: float

    @property
    def is_free(self) -> BoolArray:
        """Whether each parameter has distinct bounds, shape (parameters,)."""
        return (self.lower < self.upper)[:, 0]

    def drop_observations(self, is_dropped: BoolArray) -> Self:
        """Return the regression without the observations where `is_dropped` is True."""
        is_kept = ~is_dropped
        return replace(
            self,
            x=self.x[is_kept],
            y=self.y[is_kept],
            censoring=self.censoring[is_kept],
            inverse_scale=self.inverse_scale[is_kept],
        )

    def ignore_censoring(self) -> Self:
        """Return the regression with each detection limit treated as a measured value."""
        return replace(self, censoring=0 * self.censoring)

    def compute_residuals(self, theta: FloatArray) -> FloatArray:
        """Return r, shape (observations, fits), for `theta` of shape (parameters, fits)."""
        curves = evaluate_program(*self.formula.value_program, np.ascontiguousarray(theta), self.x)[0]
        return (self.y[:, None] - curves) * self.inverse_scale[:, None]

    def sort_absolute_residuals(self, theta: FloatArray) -> FloatArray:
        """Return |r| of the uncensored observations in ascending order, shape (uncensored observations, fits)."""
        return np.sort(np.abs(self.compute_residuals(theta)[self.censoring == 0]), axis=0)

    def initialize_fits(self, theta: FloatArray) -> RegressionFits:
        """Return a Student-t fit for each column of `theta`, then a least-squares fit for each.

        The initial variance is a median squared residual for the former and the mean for the latter. Fits with an
        infinite cost are omitted.
        """
        squares = self.sort_absolute_residuals(theta) ** 2
        n, k = len(squares), int(self.is_free.sum())
        variance = np.concatenate([squares[min((n + k - 1) // 2, n - 1)], squares.mean(axis=0)]) + self.min_variance
        # With n observations, k free parameters and nu < k / (n - k), the scale would collapse onto k observations.
        nu = np.repeat([1 + 3 * k / max(n - k, 1), _LEAST_SQUARES_NU], theta.shape[1])
        theta = np.concatenate([theta, theta], axis=1)
        fits = RegressionFits(theta, nu, variance, self._compute_cost(theta, nu, variance))
        return fits.select_fits(np.isfinite(fits.cost))

    def solve_linear(self, theta: FloatArray, is_solved: BoolArray) -> FloatArray:
        """Return `theta`, shape (parameters, fits), with the linear parameters `is_solved` set by least squares."""
        ones = np.ones(theta.shape[1])
        curvature, gradient, _ = self._build_equations(theta, ones * _LEAST_SQUARES_NU, ones * (self.y.var() or 1))
        return theta + compute_damped_steps(curvature, gradient, is_solved, _LINEAR_SOLVE_DAMPING * ones[None])[:, 0]

    def minimize_cost(self, fits: RegressionFits, margin: float, min_active_count: int) -> RegressionFits:
        """Minimise the cost from each of `fits`, and stop early for those that are unlikely to become the best.

        Args:
            fits: The starts. Their arrays may be updated in place.
            margin: A fit stops once its excess cost is not expected to fall below this.
            min_active_count: Each iteration stops the worst 30% of the active fits, but not below this number.

        Returns:
            All fits in their original order, including those that stopped early.
        """
        fits = fits.select_fits(slice(None))
        damping, active_indices = np.full(len(fits.cost), _INITIAL_DAMPING), np.arange(len(fits.cost))
        for iteration in range(_MAX_ITERATIONS):
            cost_reduction = self._apply_step(fits, active_indices, damping)
            should_retry = (cost_reduction == 0) & (damping[active_indices] < _MAX_RETRY_DAMPING)
            is_active = ((cost_reduction > _COST_TOLERANCE) | should_retry) & (damping[active_indices] < _MAX_DAMPING)
            excess_cost = fits.compute_excess_cost()[active_indices]
            if iteration >= _MIN_ITERATIONS_BEFORE_PRUNING:
                is_active &= excess_cost < margin + _PRUNING_HORIZON * cost_reduction
            max_count = max(min_active_count, int(_SURVIVAL_FRACTION * len(active_indices)))
            active_indices = active_indices[is_active][np.argsort(excess_cost[is_active])[:max_count]]
            if not len(active_indices):
                break
        return fits

    def compute_information(self, fits: RegressionFits) -> FloatArray:
        """Return J' W J of each fit, shape (fits, parameters, parameters).

        This is the inverse covariance of the parameters for a residual variance of 1, without the prior.
        """
        curvature, _, _ = self._build_equations(fits.theta, fits.nu, fits.variance)
        return np.asarray((curvature * fits.variance).T)

    def _build_equations(
        self, theta: FloatArray, nu: FloatArray, variance: FloatArray
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        outputs = evaluate_program(*self.formula.jacobian_program, theta, self.x)
        return build_normal_equations(
            outputs, self.y, self.censoring, self.inverse_scale, nu, variance, self.min_variance
        )

    def _compute_cost(self, theta: FloatArray, nu: FloatArray, variance: FloatArray) -> FloatArray:
        curves = evaluate_program(*self.formula.value_program, theta, self.x)[0]
        penalty = (self.prior_precision * (theta - self.prior_mean) ** 2).sum(axis=0) / 2
        cost = compute_student_cost(curves, self.y, self.censoring, self.inverse_scale, nu, variance) + penalty
        return np.asarray(np.fmin(cost, np.inf))  # NaN becomes inf

    def _apply_step(self, fits: RegressionFits, indices: IntArray, damping: FloatArray) -> FloatArray:
        """Update `fits` and `damping` at `indices` with the best of three trial steps. Return the cost reductions."""
        theta, nu, count = fits.theta.take(indices, axis=1), fits.nu[indices], len(indices)
        curvature, gradient, variance = self._build_equations(theta, nu, fits.variance[indices])
        curvature += np.diag(self.prior_precision[:, 0])[..., None]
        gradient -= self.prior_precision * (theta - self.prior_mean)
        steps = compute_damped_steps(
            curvature, gradient, self.is_free, damping[indices] * _TRIAL_DAMPING_FACTORS[:, None]
        )
        steps = np.maximum(steps, _MAX_BOUND_FRACTION * (self.lower - theta)[:, None])
        steps = np.minimum(steps, _MAX_BOUND_FRACTION * (self.upper - theta)[:, None])
        trials = np.concatenate([theta, (theta[:, None] + steps).reshape(len(theta), -1)], axis=1)
        trial_count = len(_DAMPING_UPDATES)  # the first trial is the current point
        costs = self._compute_cost(trials, np.concatenate([nu] * trial_count), np.concatenate([variance] * trial_count))
        best_trials = costs.reshape(trial_count, count).argmin(axis=0)
        columns = best_trials * count + np.arange(count)
        cost_reduction = np.maximum(fits.cost[indices] - costs[columns], 0)
        fits.theta[:, indices], fits.variance[indices], fits.cost[indices] = (
            trials[:, columns],
            variance,
            costs[columns],
        )
        damping[indices] = np.maximum(damping[indices] * _DAMPING_UPDATES[best_trials], _MIN_DAMPING)
        return np.asarray(cost_reduction)


def compute_covariance_root(information: FloatArray) -> FloatArray:
    """Return R with R R' = inverse(`information`), both of shape (..., parameters, parameters).

    The matrix is scaled to a unit diagonal before its eigendecomposition, so that parameters of very different
    magnitudes keep their precision. Eigenvalues are clipped at 1e-15, so a singular matrix gives a finite result.
    """
    scale = np.diagonal(information, axis1=-2, axis2=-1).clip(1e-300)[..., None] ** -0.5
    values, vectors = np.linalg.eigh(np.nan_to_num(information * scale * scale.mT))
    return np.asarray(scale * (vectors * np.maximum(values, 1e-15)[..., None, :] ** -0.5) @ vectors.mT)
