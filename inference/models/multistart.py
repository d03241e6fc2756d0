"""Multi-start optimisation of a curve: creating starts, adding symmetric solutions, and removing duplicates."""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from inference.core.arrays import FloatArray, IntArray
from inference.core.errors import InputError
from inference.kernels.interpreter import evaluate_program
from inference.models.initial_values import InitializationData
from inference.models.regression import Regression, RegressionFits
from inference.models.specification import PreparedSeries

# These constants are empirical. Costs are in units of log density.
_MAX_FIT_COUNT = 16  # of Student-t fits, and of least-squares fits
_MIN_ACTIVE_COUNT = 3 * _MAX_FIT_COUNT
_BASE_COST_MARGIN = 15  # a fit within this margin of the best may hold posterior mass
_COST_MARGIN_PER_OBSERVATION = 0.05  # allows for the difference between the cost and the exact log posterior
_MIN_SQUARED_DISTANCE = 2  # between distinct fits, in squared standard errors
_NEGATIVE_VALUE_PENALTY = 0.5  # prefers positive values among equivalent fits
_SYMMETRY_SOURCE_COUNT = 3  # the number of best fits whose symmetric solutions are tried
_MAX_SYMMETRIC_ERROR_RATIO = 1.5  # of a symmetric solution's sum of squares to that of the fits it came from
_MAX_PERMUTED_COUNT = 5  # 120 permutations
_MAX_NEGATED_COUNT = 6  # 64 sign patterns
_BOUND_MARGIN = 1e-3  # relative distance from a bound at which a start is placed
_CLIP_RANGES = 10  # responses are clipped this many interdecile ranges beyond the first and last deciles


def create_starts(
    prepared_series: PreparedSeries, regression: Regression, subsample: slice | IntArray, rng: np.random.Generator
) -> FloatArray:
    """Return starts within the bounds of `regression`, shape (parameters, starts).

    Args:
        prepared_series: Its curve supplies the initial values.
        regression: The regression on the observations at `subsample`.
    """
    spec, y, priors = prepared_series.spec, prepared_series.series.y, prepared_series.data_independent_priors
    curve = spec.curve
    # A periodogram benefits from every observation, and its cost hardly depends on their number.
    data = (
        InitializationData(prepared_series.scaled_series.x, y, priors, rng)
        if curve.is_periodic
        else InitializationData(regression.x, y[subsample], priors, rng)
    )
    initial_values = curve.create_initial_values(data)
    theta = np.zeros((len(curve.parameter_names), max(map(np.size, initial_values.values()), default=1)))
    for name, values in initial_values.items():
        theta[curve.parameter_names.index(name)] = values
    if spec.user_priors.keys() & set(
        curve.parameter_names
    ):  # one more start, at the medians of priors that may contradict the data
        theta = np.concatenate([theta, theta[:, :1]], axis=1)
    for row, parameter in enumerate(curve.parameters):
        if parameter.name in spec.user_priors and row != prepared_series.anchored_row:
            theta[row, -1] = prior_median = priors[parameter.name].compute_quantile(0.5)
            if parameter.is_circular:
                theta[row] -= math.tau * np.rint((theta[row] - prior_median) / math.tau)
    theta = _move_inside_bounds(theta, regression)
    is_unset = np.array([name not in initial_values for name in curve.parameter_names]) & regression.is_free
    if is_unset.any() and not curve.is_periodic:
        weights = 1 / y[subsample] if spec.is_log_scale else regression.inverse_scale
        linear_regression = replace(
            regression, formula=spec.linear_scale_formula, y=_clip_gross_outliers(y[subsample]), inverse_scale=weights
        )
        theta = _move_inside_bounds(linear_regression.ignore_censoring().solve_linear(theta, is_unset), regression)
    return theta


def find_distinct_fits(prepared_series: PreparedSeries, regression: Regression, starts: FloatArray) -> RegressionFits:
    """Minimise the cost from `starts`, shape (parameters, starts), and return the distinct local minima, best first.

    Raises:
        InputError: If the curve is undefined at every start.
    """
    spec = prepared_series.spec
    fits = regression.initialize_fits(starts)
    margin = _BASE_COST_MARGIN + _COST_MARGIN_PER_OBSERVATION * len(regression.y)
    if len(fits.cost) and not spec.curve.is_location:
        fits = regression.minimize_cost(fits, margin, _MIN_ACTIVE_COUNT)
    if not np.isfinite(fits.cost).any():
        raise InputError(
            "The curve is undefined for some row at every parameter value tried"
            f"{', or not positive as the log scale needs' if spec.is_log_scale else ''}. "
            "Check the formula against the range of x, or give priors that are near the right values."
        )
    if (
        spec.curve.is_user_formula and prepared_series.data_independent_priors
    ):  # priors distinguish parameter vectors that give the same curve
        for apply_symmetry in (_permute_values, _negate_values):
            fits = _add_symmetric_fits(prepared_series, regression, fits, apply_symmetry, margin)
    return _select_distinct_fits(prepared_series, regression, fits, margin)


def _add_symmetric_fits(
    prepared_series: PreparedSeries,
    regression: Regression,
    fits: RegressionFits,
    apply_symmetry: Callable[[FloatArray, IntArray], FloatArray],
    margin: float,
) -> RegressionFits:
    """Add solutions that give the same curve as the best fits, such as exchanged terms or a negated width."""
    is_linear = np.array(regression.formula.is_linear)
    fits = _select_distinct_fits(prepared_series, regression, fits, margin)
    source_theta = fits.theta[:, ~fits.is_robust | fits.is_robust.all()][:, :_SYMMETRY_SOURCE_COUNT]
    theta = _move_inside_bounds(
        apply_symmetry(source_theta, np.flatnonzero(~is_linear & regression.is_free)), regression
    )
    if not prepared_series.spec.is_log_scale:
        theta = _move_inside_bounds(regression.solve_linear(theta, is_linear & regression.is_free), regression)
    squared_errors = (regression.sort_absolute_residuals(theta) ** 2).sum(axis=0)
    source_error = (regression.sort_absolute_residuals(source_theta) ** 2).sum(axis=0).max()
    is_equivalent = squared_errors < _MAX_SYMMETRIC_ERROR_RATIO * source_error + 1e-9 * regression.y.var()
    new_fits = regression.initialize_fits(theta.compress(is_equivalent, axis=1))
    return (
        fits.append_fits(regression.minimize_cost(new_fits, margin, _MIN_ACTIVE_COUNT)) if len(new_fits.cost) else fits
    )


def _permute_values(theta: FloatArray, rows: IntArray) -> FloatArray:
    """Repeat each column of `theta` with every permutation of its values in the last few of `rows`."""
    rows = rows[-_MAX_PERMUTED_COUNT:]
    permutations = np.array(list(itertools.permutations(rows)), int).T
    result = theta.repeat(permutations.shape[1], axis=1)
    result[rows] = np.concatenate([column[permutations] for column in theta.T], axis=1)
    return result


def _negate_values(theta: FloatArray, rows: IntArray) -> FloatArray:
    """Repeat each column of `theta` with every combination of signs in the last few of `rows`."""
    rows = rows[-_MAX_NEGATED_COUNT:]
    signs = np.array(list(itertools.product([1, -1], repeat=len(rows)))).T
    result = theta.repeat(signs.shape[1], axis=1)
    result[rows] *= np.tile(signs, theta.shape[1])
    return result


def _select_distinct_fits(
    prepared_series: PreparedSeries, regression: Regression, fits: RegressionFits, margin: float
) -> RegressionFits:
    """Return the fits with an excess cost below `margin`, best first, without duplicates.

    Student-t and least-squares fits are compared separately, by Mahalanobis distance.
    """
    curve = prepared_series.spec.curve
    fits = fits.select_fits(fits.compute_excess_cost() < margin)
    # Without priors, parameter vectors that give the same curve, such as widths w and -w, are duplicates.
    merges_equal_curves = curve.is_user_formula and not prepared_series.data_independent_priors
    for row, parameter in enumerate(curve.parameters):
        if (
            parameter.lower_bound_name
            and (
                is_ordered := fits.theta[row] > fits.theta[curve.parameter_names.index(parameter.lower_bound_name)]
            ).any()
        ):
            fits = fits.select_fits(is_ordered)
    sign_penalty = _NEGATIVE_VALUE_PENALTY * (fits.theta < 0).sum(axis=0) if merges_equal_curves else 0
    fits = fits.select_fits(np.argsort((fits.compute_excess_cost() + sign_penalty).round(3), kind="stable"))
    information, is_robust = regression.compute_information(fits), fits.is_robust
    if merges_equal_curves:  # compared between the observations, where aliases differ
        curves = evaluate_program(
            *regression.formula.value_program, fits.theta, regression.x + prepared_series.extent.spacing_q10 / math.pi
        )[0]
    selected_indices, is_candidate = [], np.ones(len(fits.cost), bool)
    while is_candidate.any():
        selected_indices.append(index := int(is_candidate.argmax()))
        offsets = fits.theta - fits.theta[:, index, None]
        squared_distances = (offsets * (information[index] @ offsets)).sum(axis=0)
        if merges_equal_curves:
            squared_distances = np.fmin(squared_distances, ((curves - curves[:, index, None]) ** 2).sum(axis=0))
        is_distinct = squared_distances > _MIN_SQUARED_DISTANCE * fits.variance[index]
        is_full = np.count_nonzero(is_robust[selected_indices] == is_robust[index]) == _MAX_FIT_COUNT
        is_candidate &= (is_robust != is_robust[index]) | (is_distinct & (not is_full))
        is_candidate[index] = False
    return fits.select_fits(selected_indices)


def _clip_gross_outliers(y: FloatArray) -> FloatArray:
    """Clip extreme responses, so that one least-squares solve gives a usable start."""
    lower, upper = np.sort(y)[[len(y) // 10 + 1, -2 - len(y) // 10]] if len(y) > 5 else (y.min(), y.max())
    margin = _CLIP_RANGES * (upper - lower)
    return y.clip(lower - margin, upper + margin) if upper > lower else y


def _move_inside_bounds(theta: FloatArray, regression: Regression) -> FloatArray:
    lower, upper = regression.lower, regression.upper
    margin = _BOUND_MARGIN * np.minimum(upper - lower, np.where(theta == 0, 1, np.abs(theta)))
    return np.where(theta <= lower, lower + margin, np.where(theta >= upper, upper - margin, theta))
