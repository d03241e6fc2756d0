"""Outliers at extreme x have high leverage: they can determine a fit, and then their residuals are small."""

from inference.kernels.interpreter import evaluate_program
from inference.results.group_result import GroupResult

_RESIDUAL_LIMIT = 5  # in SDs; high enough that clean data rarely pay for a second fit (empirical)
_MIN_ALTERNATIVE_WEIGHT = 0.01


def has_high_leverage_residual(group: GroupResult) -> bool:
    """Whether an unflagged point at extreme x lies far from the initial estimate that omits such points."""
    initial_estimates = group.fitted_model.model.initial_estimates
    if initial_estimates.is_extreme_x is None:
        return False
    series = group.prepared_series.scaled_series.select_points(initial_estimates.is_extreme_x & ~group.flagged)
    program, estimates = initial_estimates.regression.formula.value_program, initial_estimates.fits
    residuals = series.y - evaluate_program(*program, estimates.theta[:, [-1]], series.x)[0, :, 0]
    return bool((residuals**2 > _RESIDUAL_LIMIT**2 * (estimates.variance[-1] + series.y_error**2)).any())


def is_credible_alternative(group: GroupResult) -> bool:
    """Whether the group's alternative fit is probable, flags further points and has a clearly different curve."""
    alternative = group.alternative
    if alternative is None or group.alternative_weight < _MIN_ALTERNATIVE_WEIGHT:
        return False
    if not (alternative.flagged & ~group.flagged).any():
        return False
    summaries, alternative_summaries = group.modes[0].summaries, alternative.modes[0].summaries
    return any(
        not alternative_summaries[name].lower < summaries[name].median < alternative_summaries[name].upper
        for name in group.free_curve_names
    )
