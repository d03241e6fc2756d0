"""Initial point estimates of a curve, which set the default priors and start the search for posterior modes."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from inference.core.arrays import BoolArray, FloatArray, IntArray
from inference.kernels.interpreter import evaluate_program
from inference.models.multistart import create_starts, find_distinct_fits
from inference.models.regression import Regression, RegressionFits
from inference.models.scales import ParameterScale, ResidualScale, estimate_residual_scale
from inference.models.specification import PreparedSeries

# These constants are empirical.
_SUBSAMPLE_SIZE = 600  # of uncensored observations; bounds the time of the initial fits
_MIN_FEATURE_COUNT = 20  # of subsampled observations within a narrow feature, such as a peak
_EXTREME_X_DISTANCE = 4  # from the median of x, in median absolute deviations
_MIN_CENTRAL_COUNT_PER_PARAMETER = 3  # of observations that remain for a fit without the extreme x
_MIN_ACTIVE_CENTRAL_FITS = 4
_PRIOR_SCALE_HALF_RANGES = 10  # with the next, the shift of the curve that defines `ParameterScale.prior_scale`
_PRIOR_SCALE_NOISE_SDS = 100

_MIN_RELATIVE_SD = 1e-15  # about the rounding error of a response


@dataclass(frozen=True)
class InitialEstimates:
    """The distinct Student-t and least-squares fits of one series."""

    prepared_series: PreparedSeries
    regression: Regression  # on a subsample of a large series
    fits: RegressionFits  # best first
    is_extreme_x: BoolArray | None = None  # marks the observations at extreme x; if present, the last fit excludes them

    def get_best_index(self, robust: bool) -> int:
        """Return the index of the best Student-t fit if `robust`, else of the best least-squares fit."""
        return int(np.argmax(self.fits.is_robust == robust))

    @property
    def subsampling_factor(self) -> float:
        """The number of uncensored observations in the series, divided by the number in the subsample."""
        return np.count_nonzero(self.prepared_series.series.censoring == 0) / np.count_nonzero(
            self.regression.censoring == 0
        )

    @cached_property
    def information(self) -> FloatArray:
        """`Regression.compute_information` of each fit, shape (fits, parameters, parameters)."""
        return self.regression.compute_information(self.fits)

    def compute_residual_scale(self, robust: bool) -> ResidualScale:
        """Return the residual scale of the best fit over the whole series.

        Unless `robust`, `sd_q80` is at least the root mean square residual, and ties set no lower bound.
        """
        series, theta = self.prepared_series.scaled_series, self.fits.theta[:, [self.get_best_index(robust)]]
        residuals = series.y - evaluate_program(*self.regression.formula.value_program, theta, series.x)[0, :, 0]
        residuals[~np.isfinite(residuals) | (series.censoring * residuals < 0)] = 0
        scale = estimate_residual_scale(series, residuals, int(self.regression.is_free.sum()))
        if robust:
            return scale
        return replace(scale, sd_q80=max(scale.sd_q80, math.sqrt((residuals**2).mean())), min_sd=0.0, tie_fraction=0.0)

    def compute_parameter_scales(self, robust: bool, residual_scale: ResidualScale) -> list[ParameterScale]:
        """Return the scales for the default prior of each curve parameter, from the best fit.

        prior_scale = (10 half_range + 100 noise_sd) / rms(d curve / d parameter)
        """
        prepared_series, x, theta = (
            self.prepared_series,
            self.regression.x,
            self.fits.theta[:, [self.get_best_index(robust)]],
        )
        spec = prepared_series.spec
        outputs = evaluate_program(*spec.linear_scale_formula.jacobian_program, theta, x)[..., 0]
        fitted, jacobian = outputs[0], outputs[1:]
        # The data do not constrain the curve beyond a detection limit, so it is clipped there.
        y = np.exp(self.regression.y) if spec.is_log_scale else self.regression.y
        fitted = np.sort(np.where(self.regression.censoring * (fitted - y) > 0, y, fitted))
        median, half_range = float(fitted[len(fitted) // 2]), float(fitted[-1] - fitted[0]) / 2
        noise_sd = max(residual_scale.sd_q80, residual_scale.median_error) * (abs(median) if spec.is_log_scale else 1)
        curve_shift = _PRIOR_SCALE_HALF_RANGES * half_range + _PRIOR_SCALE_NOISE_SDS * noise_sd
        sensitivities = np.sqrt(np.where(np.isfinite(jacobian), jacobian**2, 0).mean(axis=1))
        prior_scales = [curve_shift / sensitivity if sensitivity > 0 else 1.0 for sensitivity in sensitivities.tolist()]
        if prepared_series.anchored_row is not None:  # its prior applies at x = 0, to which the curve is extrapolated
            prior_scales[prepared_series.anchored_row] *= 1 + 2 * abs(prepared_series.x_origin) / math.sqrt(
                (x**2).mean()
            )
        return [
            ParameterScale(
                float(estimate), prior_scale, median, half_range + noise_sd, noise_sd, prepared_series.extent
            )
            for estimate, prior_scale in zip(theta[:, 0], prior_scales, strict=True)
        ]


def compute_initial_estimates(prepared_series: PreparedSeries) -> InitialEstimates:
    """Fit the curve from many starts. The random generator has a fixed seed, so the default priors never vary.

    Raises:
        InputError: If the curve is undefined at every start.
    """
    rng, curve = np.random.default_rng(0), prepared_series.spec.curve
    subsample = _draw_subsample(prepared_series, rng)
    regression = create_regression(prepared_series, subsample)
    starts = create_starts(prepared_series, regression, subsample, rng)
    fits = find_distinct_fits(prepared_series, regression, starts)
    is_extreme = _find_extreme_x(prepared_series.series.x) if curve.needs_x and not curve.is_periodic else None
    min_count = _MIN_CENTRAL_COUNT_PER_PARAMETER * len(curve.parameter_names)
    if is_extreme is None or np.count_nonzero(~is_extreme[subsample] & (regression.censoring == 0)) < min_count:
        return InitialEstimates(prepared_series, regression, fits)
    # Observations with high leverage can dominate every fit that includes them, so one more fit excludes them.
    central_regression = regression.drop_observations(is_extreme[subsample])
    central_fits = central_regression.initialize_fits(np.concatenate([fits.theta, starts], axis=1))
    central_fits = central_regression.minimize_cost(
        central_fits.select_fits(central_fits.is_robust), 0, _MIN_ACTIVE_CENTRAL_FITS
    )
    fits = fits.append_fits(central_fits.select_fits([central_fits.cost.argmin()]))
    return InitialEstimates(prepared_series, regression, fits, is_extreme)


def create_regression(prepared_series: PreparedSeries, subsample: slice | IntArray) -> Regression:
    """Return the regression on the observations at `subsample`, with the bounds and normal priors that are known.

    An observation's variance is taken as proportional to its squared error plus the squared median error, so that one
    very small error cannot dominate.
    """
    series, parameter_rows = prepared_series.scaled_series, []
    for row, parameter in enumerate(prepared_series.spec.curve.parameters):
        prior = (
            None if row == prepared_series.anchored_row else prepared_series.data_independent_priors.get(parameter.name)
        )
        terms = prior.distribution.terms if prior else None
        mean_and_precision = (terms.centre, terms.scale**-2) if terms and terms.gaussian_coefficient else (0, 0)
        parameter_rows.append((*(prior.bounds if prior else parameter.support), *mean_and_precision))
    lower, upper, prior_mean, prior_precision = np.array(parameter_rows, float).T[..., None]
    x, y, error = series.x[subsample], series.y[subsample], series.y_error[subsample]
    censoring = series.censoring[subsample].astype(float)
    median_error = np.sort(error)[len(error) // 2]
    inverse_scale = math.sqrt(2) * median_error / np.hypot(error, median_error) if median_error else np.ones(len(y))
    median_magnitude, max_magnitude = float(np.sort(np.abs(y))[len(y) // 2]), float(np.abs(y).max())
    min_sd = _MIN_RELATIVE_SD * median_magnitude or _MIN_RELATIVE_SD * max_magnitude or _MIN_RELATIVE_SD
    formula = prepared_series.spec.formula
    return Regression(formula, x, y, censoring, inverse_scale, lower, upper, prior_mean, prior_precision, min_sd**2)


def _draw_subsample(prepared_series: PreparedSeries, rng: np.random.Generator) -> slice | IntArray:
    """Return the indices of a random subsample of a large series.

    It is stratified so that it keeps a few uncensored observations among many limits, and a narrow peak in a long
    baseline.
    """
    series, find_feature = prepared_series.scaled_series, prepared_series.spec.curve.find_required_indices
    if len(series) <= _SUBSAMPLE_SIZE:
        return slice(None)
    uncensored_indices, censored_indices = np.flatnonzero(series.censoring == 0), np.flatnonzero(series.censoring)
    indices = rng.choice(uncensored_indices, min(len(uncensored_indices), _SUBSAMPLE_SIZE), replace=False)
    censored_count = min(len(censored_indices) * len(indices) // len(uncensored_indices), _SUBSAMPLE_SIZE)
    indices = np.union1d(indices, rng.choice(censored_indices, censored_count, replace=False))
    if (
        find_feature
        and np.isin(feature_indices := find_feature(series.x, series.y), indices).sum() < _MIN_FEATURE_COUNT
    ):
        indices = np.union1d(indices, feature_indices[:: len(feature_indices) // (2 * _MIN_FEATURE_COUNT) + 1])
    return indices


def _find_extreme_x(x: FloatArray) -> BoolArray | None:
    """Return a mask of the x values far from the median, or None if there are none.

    A non-negative x must be extreme on the log scale too, which the highest dose of a dilution series is not.
    """
    is_extreme = np.ones(len(x), bool)
    for values in (x, np.log(x + x[x > 0].min())) if x.min() >= 0 else (x,):
        distances = np.abs(values - np.partition(values, len(x) // 2)[len(x) // 2])
        is_extreme &= distances > _EXTREME_X_DISTANCE * np.partition(distances, len(x) // 2)[len(x) // 2]
        if not is_extreme.any():
            return None
    return is_extreme
