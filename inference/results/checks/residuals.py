"""Tests of the residuals against the model's assumptions: no trend, constant variance, one symmetric population."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from inference.core.arrays import BoolArray, FloatArray
from inference.core.errors import AnalysisWarning
from inference.models.scales import compute_scaled_ranks, estimate_robust_sd
from inference.options.analysis import MAX_CURVE_ORDER, Analysis
from inference.results.group_result import GroupResult

# All thresholds are empirical; `benchmarks.checks` measures the resulting rates of warnings.
_MAX_SAMPLE_SIZE = 1000  # with more observations, negligible departures would be significant
_MIN_SAMPLE_SIZE = 8
_MIN_SKEWNESS_SAMPLE_SIZE = 16
_MIN_BIMODALITY_SAMPLE_SIZE = 10

# Critical values of statistics that are approximately standard normal if the model is correct.
_CRITICAL_Z = 2.3
_TREND_CRITICAL_Z = _CRITICAL_Z - 0.3
_VARIANCE_CRITICAL_Z = _CRITICAL_Z - 0.2

_MIN_LOG_SCALE_LOG_ODDS = _CRITICAL_Z - 1  # in favour of the log scale
_TREND_CLIP_Z = 2.5  # bounds the influence of outliers on the trend tests
_MAX_COSINE_COUNT = 6
_SKEWNESS_CUTOFF_Z = 3.5
_MIN_SKEWNESS = 0.3
_MIN_ERROR_RATIO = 1.25  # of the residual SD to the stated errors
_MIN_UNCENSORED_FRACTION = 0.5  # with less, the measured values are only a tail of the distribution
_MAX_VALLEY_RATIO = 0.5  # of the density between two clusters to the lower density at their medians


@dataclass(frozen=True)
class Residuals:
    """The residuals of the uncensored observations, on the fitted scale. The arrays have shape (observations,)."""

    values: FloatArray
    z: FloatArray  # values / sqrt(error² + sigma²), rescaled to a robust SD of 1
    error: FloatArray
    x: FloatArray  # the phase in [0, 1) for a periodic curve
    fitted: FloatArray
    is_inlier: BoolArray
    is_exact_fit: bool  # most residuals are far below sigma, which is then determined by its prior


def check_residuals(group: GroupResult, analysis: Analysis) -> Iterator[AnalysisWarning]:
    """Yield the first failed residual test, and a warning if the log scale fits better.

    Only the first failure is reported, because a wrong curve also distorts the distribution of the residuals.
    """
    warnings = []
    if np.count_nonzero(group.series.censoring == 0) >= _MIN_SAMPLE_SIZE:
        residuals = _compute_residuals(group)
        # Censoring truncates the distribution of the measured values, which invalidates tests of its shape.
        is_censored = group.series.censoring.any()
        shape_checks = [] if is_censored else [_check_trend, _check_variance, _check_bimodality, _check_skewness]
        checks = (*shape_checks, _check_stated_errors)
        failures = (warning for run_check in checks for warning in run_check(group, residuals, analysis))
        warnings = [] if residuals.is_exact_fit else list(itertools.islice(failures, 1))
    log_scale_warnings = list(_check_log_scale(group))
    if not group.depends_on_scale.any() and any(warning.code == "two-populations" for warning in warnings):
        log_scale_warnings = []
    yield from log_scale_warnings
    yield from (warning for warning in warnings if not (log_scale_warnings and warning.code == "skewed"))


def _compute_residuals(group: GroupResult) -> Residuals:
    series, theta, rows = group.prepared_series.scaled_series, group.representative_theta, group.layout.rows
    indices = np.flatnonzero(series.censoring == 0)
    if len(indices) > _MAX_SAMPLE_SIZE:
        indices = indices[np.linspace(0, len(indices) - 1, _MAX_SAMPLE_SIZE).astype(int)]
    x, error, sigma = series.x[indices], series.y_error[indices], theta[rows["sigma"], 0]
    fitted = group.predict_mean(theta, group.series.x[indices])[:, 0]
    values = series.y[indices] - (np.log(fitted) if group.spec.is_log_scale else fitted)
    z = values / np.hypot(error, sigma)
    z /= estimate_robust_sd(np.sort(np.abs(z)), 0.6) or 1
    if group.curve.period_name:
        x = x / theta[rows[group.curve.period_name], 0] % 1
    is_exact_fit = np.mean(np.abs(values) < sigma / 10) > 0.75
    return Residuals(values, z, error, x, fitted, ~group.flagged[indices], is_exact_fit)


def _check_trend(group: GroupResult, residuals: Residuals, analysis: Analysis) -> Iterator[AnalysisWarning]:
    """Test the residuals in order of x for lag-1 autocorrelation, and for power in the lowest cosine components."""
    if analysis.x is None:
        return
    # Replicates at one x are shuffled, so that a drift with row order is not mistaken for a trend in x.
    permutation = np.random.default_rng(0).permutation(len(residuals.x))
    order = permutation[np.argsort(residuals.x[permutation], kind="stable")]
    z = _standardize_values(residuals.z.clip(-_TREND_CLIP_Z, _TREND_CLIP_Z)[order])
    n, cosine_count = len(z), min(len(z) // 4, _MAX_COSINE_COUNT)
    autocorrelation_z = (z[1:] @ z[:-1] + len(group.free_curve_names)) / math.sqrt(
        n
    )  # fitting biases the sum downwards
    projections = np.cos(np.outer(np.arange(1, cosine_count + 1), (np.arange(n) + 0.5) * math.pi / n)) @ z
    trend_z = _convert_chi_square_to_z(2 * float(projections @ projections) / n, cosine_count)
    if autocorrelation_z > _CRITICAL_Z or trend_z > _TREND_CRITICAL_Z:
        message = (
            "Neighbouring points miss the curve on the same side, so the curve is probably wrong and not the points. "
            "Unless something happened to that stretch of data, try"
        )
        if (option := group.curve.option) and (value := getattr(analysis, option)) < MAX_CURVE_ORDER:
            message = f"{message} a higher setting of {option}."
            yield AnalysisWarning("wrong-curve", message, {option: value + 1}, f"Raise {option} to {value + 1}")
        else:
            yield AnalysisWarning("wrong-curve", f"{message} another curve.")


def _check_variance(group: GroupResult, residuals: Residuals, analysis: Analysis) -> Iterator[AnalysisWarning]:
    """Test for a positive Spearman correlation rho between |z| and |fitted|, with the statistic rho sqrt(n)."""
    if not group.curve.needs_x or analysis.log or np.ptp(residuals.fitted) == 0:
        return
    residual_ranks, fitted_ranks = (
        _standardize_values(compute_scaled_ranks(np.abs(v))) for v in (residuals.z, residuals.fitted)
    )
    if residual_ranks @ fitted_ranks / math.sqrt(len(residual_ranks)) > _VARIANCE_CRITICAL_Z:
        message = "The scatter grows with the signal, so large values are flagged too easily."
        yield _create_log_scale_warning(group, "scatter-grows", message)


def _check_bimodality(group: GroupResult, residuals: Residuals, _: Analysis) -> Iterator[AnalysisWarning]:
    """Test the fraction of variance that the best split explains: 2 / pi if normal, and near 1 for two clusters."""
    values = np.sort(residuals.values)
    n = len(values)
    if group.outliers.residual_scale.tie_fraction or n < _MIN_BIMODALITY_SAMPLE_SIZE:
        return
    octiles = values[[n // 8, -1 - n // 8]]
    values = values.clip(*(octiles + np.array([-0.5, 0.5]) * (octiles[1] - octiles[0])))
    values -= values.mean()
    lower_counts = np.arange(1, n)
    explained_fractions = np.cumsum(values)[:-1] ** 2 * n / (lower_counts * (n - lower_counts)) / (values @ values)
    split_index = int(explained_fractions.argmax())
    lower_count = split_index + 1
    min_cluster_size, min_explained_fraction = max(n / 5, 4), max(0.65 + 0.75 / math.sqrt(n), 0.72)  # empirical
    if (
        min(lower_count, n - lower_count) < min_cluster_size
        or explained_fractions[split_index] < min_explained_fraction
    ):
        return
    # A long tail also explains much variance, but has no density minimum between the medians of the two clusters.
    centres = np.linspace(values[split_index // 2], values[(lower_count + n) // 2], 3)
    window_counts = (np.abs(values - centres[:, None]) < (centres[1] - centres[0]) / 2.5).sum(axis=1)
    if window_counts[1] < _MAX_VALLEY_RATIO * min(window_counts[0], window_counts[2]):
        yield AnalysisWarning(
            "two-populations",
            f"The values fall into two populations, of {lower_count / n:.0%} and {1 - lower_count / n:.0%}, "
            "so one centre describes neither. Look for a column that tells them apart, and group by it.",
        )


def _check_skewness(group: GroupResult, residuals: Residuals, analysis: Analysis) -> Iterator[AnalysisWarning]:
    """Test the sample skewness of the inliers, whose standard error is about sqrt(6 / (n + 6))."""
    z = residuals.z[residuals.is_inlier & (np.abs(residuals.z) < _SKEWNESS_CUTOFF_Z)]
    if len(z) >= _MIN_SKEWNESS_SAMPLE_SIZE and not group.outliers.residual_scale.tie_fraction:
        skewness = (_standardize_values(z) ** 3).mean()
        if abs(skewness) > max(_CRITICAL_Z * math.sqrt(6 / (len(z) + 6)), _MIN_SKEWNESS):
            direction = "upwards" if skewness > 0 else "downwards"
            message = f"The values are skewed {direction}: a long tail can be mistaken for outliers."
            can_use_log = skewness > 0 and not analysis.log
            yield (
                _create_log_scale_warning(group, "skewed", message)
                if can_use_log
                else AnalysisWarning("skewed", message)
            )


def _check_log_scale(group: GroupResult) -> Iterator[AnalysisWarning]:
    """Warn if the data favour the log scale, or if some outlier flags depend on the scale."""
    comparison, count = group.outliers.log_scale_comparison, int(group.depends_on_scale.sum())
    if comparison is not None and (count or comparison.log_odds > _MIN_LOG_SCALE_LOG_ODDS):
        detail = f" Whether {count} of them can be called outlying depends on the scale." if count else ""
        message = f"The values are skewed, as lognormal data or counts are.{detail}"
        yield _create_log_scale_warning(group, "skewed", message)


def _check_stated_errors(group: GroupResult, residuals: Residuals, analysis: Analysis) -> Iterator[AnalysisWarning]:
    """Test whether the robust SD of residual / error among the inliers exceeds 1."""
    if not group.residual_scale.median_error or group.residual_scale.uncensored_fraction < _MIN_UNCENSORED_FRACTION:
        return
    magnitudes = np.sort(np.abs(residuals.values / residuals.error)[residuals.is_inlier])
    ratio = estimate_robust_sd(magnitudes, 0.7) if len(magnitudes) else 0
    if ratio > max(1 + _CRITICAL_Z / math.sqrt(len(magnitudes) + 1), _MIN_ERROR_RATIO):
        message = f"The points scatter about {ratio:.2g} times as much as their quoted errors."
        if "sigma" in group.layout.free_names:
            message = f"{message} The fit adds the extra scatter, sigma, so its intervals allow for that."
            yield AnalysisWarning("errors-too-small", message)
        else:
            message = f"{message} The intervals are too narrow unless sigma is free."
            remedy = {"priors": {name: text for name, text in analysis.priors.items() if name != "sigma"}}
            yield AnalysisWarning("errors-too-small", message, remedy, "Fit extra scatter")


def _create_log_scale_warning(group: GroupResult, code: str, message: str) -> AnalysisWarning:
    """Return a warning that suggests the log scale if every response is positive."""
    if group.series.y.min() <= 0:
        return AnalysisWarning(code, message)
    return AnalysisWarning(code, f"{message} Try the log scale.", {"log": True}, "Use the log scale")


def _standardize_values(values: FloatArray) -> FloatArray:
    return np.asarray((values - values.mean()) / (values.std() or 1))


def _convert_chi_square_to_z(value: float, degrees_of_freedom: int) -> float:
    """Return the standard normal score of a chi-square `value`, by the approximation of Wilson and Hilferty (1931)."""
    variance = 2 / (9 * degrees_of_freedom)
    return float(((value / degrees_of_freedom) ** (1 / 3) - 1 + variance) / math.sqrt(variance))
