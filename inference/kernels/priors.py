"""The transform from unconstrained coordinates to parameters, and the log prior density of the parameters."""

import math

import numpy as np

from inference.core.arrays import FloatArray
from inference.kernels.elementary import compute_exp, compute_log
from inference.kernels.jit import compile_inline, compile_kernel


@compile_inline
def _apply_logistic(u: float, lower: float, upper: float) -> tuple[float, float]:
    """Return the logistic map of `u` onto (lower, upper), and its log derivative.

    The value is computed from the nearer bound, which avoids cancellation.
    """
    odds = compute_exp(-abs(u))
    distance = (upper - lower) * odds / (1 + odds)
    return (lower + distance if u < 0 else upper - distance), compute_log(distance / (1 + odds))


@compile_kernel
def constrain_parameters(u: FloatArray, transforms: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Map unconstrained coordinates to parameters.

        two bounds:    theta = lower + (upper - lower) / (1 + exp(-u))
        one bound:     theta = lower + exp(u)  or  upper - exp(u)
        no bound:      theta = u
        equal bounds:  theta = lower, and the parameter has no coordinate

    A logarithmic transform applies the same map to log(theta).

    Args:
        u: Coordinates, shape (free parameters, walkers).
        transforms: One `ParameterTransform` a row, shape (parameters, 4): the lower bound, the upper bound, whether it
            is logarithmic, and the index of an earlier parameter that is a second lower bound, or -1.

    Returns:
        theta, shape (parameters, walkers), and log |d theta / du|, shape (walkers,).
    """
    walker_count = u.shape[1]
    theta, log_jacobian = np.empty((len(transforms), walker_count)), np.zeros(walker_count)
    lower_bounds, coordinate_index = np.empty(walker_count), 0
    for row in range(len(transforms)):
        lower, upper = transforms[row, 0], transforms[row, 1]
        is_logarithmic, bounding_row = transforms[row, 2] > 0, int(transforms[row, 3])
        out = theta[row]
        if lower == upper:
            out[:] = lower
            continue
        source = u[coordinate_index]
        coordinate_index += 1
        if is_logarithmic:
            lower, upper = math.log(lower), math.log(upper)
        lower_bounds[:] = lower
        if bounding_row >= 0:
            bounding_values = theta[bounding_row]
            for i in range(walker_count):
                value = compute_log(bounding_values[i]) if is_logarithmic else bounding_values[i]
                lower_bounds[i] = value if value > lower else lower
        has_lower_bound = bounding_row >= 0 or lower > -math.inf
        if has_lower_bound and upper < math.inf:
            for i in range(walker_count):
                out[i], log_derivative = _apply_logistic(source[i], lower_bounds[i], upper)
                log_jacobian[i] += log_derivative
        elif has_lower_bound or upper < math.inf:
            for i in range(walker_count):
                out[i] = lower_bounds[i] + compute_exp(source[i]) if has_lower_bound else upper - compute_exp(source[i])
                log_jacobian[i] += source[i]
        else:
            for i in range(walker_count):
                out[i] = source[i]
        if is_logarithmic:
            for i in range(walker_count):
                log_jacobian[i] += out[i]
                out[i] = compute_exp(out[i])
    return theta, log_jacobian


@compile_kernel
def add_log_prior(theta: FloatArray, prior_terms: FloatArray, total: FloatArray) -> None:
    """Add the log prior density of each walker to `total`. `models.families.LogDensityTerms` gives the equation.

    Args:
        theta: Parameter values, shape (parameters, walkers).
        prior_terms: One row for each prior: (row of `theta`, lower bound, upper bound, *LogDensityTerms).
        total: Updated in place, shape (walkers,). It becomes -inf outside the bounds, and where it is NaN or +inf.
    """
    for terms in prior_terms:
        values = theta[int(terms[0])]
        (
            lower,
            upper,
            constant,
            log_coefficient,
            rate,
            log_complement_coefficient,
            centre,
            scale,
            gaussian_coefficient,
            log_gaussian_coefficient,
            cauchy_coefficient,
        ) = terms[1:]
        for i in range(len(values)):
            total[i] += constant - rate * values[i] if lower <= values[i] <= upper else -math.inf
        if log_coefficient != 0 or log_gaussian_coefficient != 0:
            for i in range(len(values)):
                log_value = compute_log(values[i])
                total[i] += log_coefficient * log_value - log_gaussian_coefficient * ((log_value - centre) / scale) ** 2
        if log_complement_coefficient != 0:
            for i in range(len(values)):
                total[i] += log_complement_coefficient * compute_log(1 - values[i])
        if gaussian_coefficient != 0:
            for i in range(len(values)):
                total[i] -= gaussian_coefficient * ((values[i] - centre) / scale) ** 2
        if cauchy_coefficient != 0:
            for i in range(len(values)):
                total[i] -= cauchy_coefficient * compute_log(1 + ((values[i] - centre) / scale) ** 2)
    for i in range(len(total)):
        total[i] = total[i] if total[i] < math.inf else -math.inf
