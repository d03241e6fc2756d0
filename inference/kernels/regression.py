"""Cost, normal equations and Levenberg-Marquardt steps for a batch of Student-t regressions.

The last axis of each array indexes the fits. The functions share these arguments:

    y: Responses, shape (observations,).
    censoring: -1 if the true value is below y, 1 if it is above, 0 if it was measured, shape (observations,). A
        censored observation contributes only where the curve violates its limit.
    inverse_scale: 1 / the relative SD of each observation, shape (observations,).
    nu: Degrees of freedom, shape (fits,).
    variance: The squared scale of the residuals r = (y - curve) inverse_scale, shape (fits,).
"""

import math

import numpy as np

from inference.core.arrays import BoolArray, FloatArray
from inference.kernels.elementary import compute_log
from inference.kernels.jit import compile_inline, compile_kernel


@compile_kernel
def compute_student_cost(
    curves: FloatArray,
    y: FloatArray,
    censoring: FloatArray,
    inverse_scale: FloatArray,
    nu: FloatArray,
    variance: FloatArray,
) -> FloatArray:
    """Return the negative log-likelihood up to a constant, shape (fits,); +inf where the curve is undefined.

        cost = (nu + 1) / 2 sum log(1 + r² / (nu variance)) + uncensored_count / 2 log(variance)

    A violated limit has nu in place of nu + 1, because the tail probability decays one power more slowly than the
    density. `curves` has shape (observations, fits).
    """
    total, rate, uncensored_count = np.zeros(len(nu)), 1 / (nu * variance), 0
    density_factor, tail_factor = np.ones(len(nu)), nu / (nu + 1)
    for index in range(len(y)):
        curve, value, sign, weight = curves[index], y[index], censoring[index], inverse_scale[index]
        factor, uncensored_count = density_factor if sign == 0 else tail_factor, uncensored_count + (sign == 0)
        for i in range(len(nu)):
            residual = (value - curve[i]) * weight
            residual = 0.0 if sign * residual < 0 else residual
            total[i] += factor[i] * compute_log(1 + rate[i] * residual * residual)
    for i in range(len(nu)):
        cost = ((nu[i] + 1) * total[i] + uncensored_count * compute_log(variance[i])) / 2
        total[i] = cost if abs(cost) < math.inf else math.inf
    return total


@compile_kernel
def build_normal_equations(
    curve_and_jacobian: FloatArray,
    y: FloatArray,
    censoring: FloatArray,
    inverse_scale: FloatArray,
    nu: FloatArray,
    variance: FloatArray,
    min_variance: float,
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the normal equations of one iteration of iteratively reweighted least squares.

    The weights are w = (nu + 1) / (nu + r² / variance), and J is the Jacobian times `inverse_scale`.

    Args:
        curve_and_jacobian: The curve, then its partial derivatives, shape (1 + parameters, observations, fits).
        min_variance: Added to the new variance, so that it is positive for an exact fit.

    Returns:
        The curvature J' W J / v, shape (parameters, parameters, fits); the log-likelihood's gradient J' W r / v, shape
        (parameters, fits); and the new variance v = sum(w r²) / sum(uncensored w) + min_variance, shape (fits,).
    """
    size, fit_count = len(curve_and_jacobian) - 1, len(nu)
    products, total_weight = np.zeros((size + 1, size + 1, fit_count)), np.zeros(fit_count)
    weight, terms = np.empty(fit_count), np.empty((size + 1, fit_count))
    for index in range(len(y)):
        for row in range(size + 1):
            out, values = terms[row], curve_and_jacobian[row, index]
            for i in range(fit_count):
                value = (values[i] if row else y[index] - values[i]) * inverse_scale[index]
                out[i] = value if abs(value) < math.inf else 0.0  # for example, d(x^a)/da is undefined at x = 0
        sign, residuals = censoring[index], terms[0]
        for i in range(fit_count):
            weight[i] = (nu[i] + 1) / (nu[i] + residuals[i] ** 2 / variance[i]) * (sign * residuals[i] >= 0)
            total_weight[i] += weight[i] * (sign == 0)
        for row in range(size + 1):
            for column in range(row + 1):
                out, left, right = products[row, column], terms[row], terms[column]
                for i in range(fit_count):
                    out[i] += weight[i] * left[i] * right[i]
    curvature, gradient = np.empty((size, size, fit_count)), np.empty((size, fit_count))
    new_variance = np.empty(fit_count)
    for i in range(fit_count):
        new_variance[i] = products[0, 0, i] / total_weight[i] + min_variance
        for row in range(size):
            gradient[row, i] = products[row + 1, 0, i] / new_variance[i]
            for column in range(row + 1):
                entry = products[row + 1, column + 1, i] / new_variance[i]
                curvature[row, column, i] = curvature[column, row, i] = entry
    return curvature, gradient, new_variance


@compile_kernel
def compute_damped_steps(
    curvature: FloatArray, gradient: FloatArray, is_free: BoolArray, dampings: FloatArray
) -> FloatArray:
    """Solve (curvature + damping diag(curvature)) step = gradient for the free parameters (Marquardt 1963).

    Args:
        curvature: Shape (parameters, parameters, fits).
        gradient: Shape (parameters, fits).
        is_free: Shape (parameters,). The other parameters get a step of 0.
        dampings: Shape (trials, fits).

    Returns:
        The steps, shape (parameters, trials, fits).
    """
    size = len(gradient)
    steps, system = np.zeros((size, *dampings.shape)), np.empty((size, size + 1))
    for trial, i in np.ndindex(dampings.shape):
        for row in range(size):
            for column in range(size):
                system[row, column] = curvature[row, column, i] if is_free[row] and is_free[column] else 0.0
            system[row, row] = system[row, row] * (1 + dampings[trial, i]) if system[row, row] > 0 else 1.0
            system[row, size] = gradient[row, i] if is_free[row] else 0.0
        solve_augmented_system(system, steps[:, trial, i])
    return steps


@compile_inline
def solve_augmented_system(system: FloatArray, solution: FloatArray) -> None:
    """Solve a positive definite system by Gaussian elimination without pivoting.

    Args:
        system: The matrix with the right-hand side as its last column, shape (size, size + 1). It is overwritten.
        solution: Output, shape (size,). A component that is not finite is set to 0.
    """
    size = len(system)
    for pivot in range(size):
        pivot_row = system[pivot]
        for row in range(pivot + 1, size):
            entries, ratio = system[row], system[row, pivot] / pivot_row[pivot]
            for column in range(size + 1):
                entries[column] -= ratio * pivot_row[column]
    for row in range(size - 1, -1, -1):
        value = system[row, size]
        for column in range(row + 1, size):
            value -= system[row, column] * solution[column]
        value /= system[row, row]
        solution[row] = value if abs(value) < math.inf else 0.0
