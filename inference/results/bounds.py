"""Detects parameters that the data bound on one side only, so that the other end of the interval is the prior's."""

from dataclasses import replace

from inference.core.arrays import FloatArray
from inference.models.parameters import Parameter
from inference.models.scales import Extent
from inference.results.summary import Summary

# Fractions of the prior's mass (empirical).
_OPEN_TAIL_MASS = 0.07  # an end of the 95% interval is open if less lies beyond it
_MIN_INTERVAL_MASS = 0.1  # an interval that holds less is determined by the data
_MAX_INTERVAL_MASS = 0.85  # an interval that holds more bounds nothing


def mark_one_sided_bound(summary: Summary, parameter: Parameter, draws: FloatArray, extent: Extent) -> Summary:
    """Return `summary`, with `bound` and `bound_text` set if the data bound `parameter` on one side only."""
    if parameter.is_circular or not (parameter.is_default or parameter.is_x_position):
        return summary
    lower_cdf, upper_cdf = (
        float(parameter.prior.compute_cdf(summary.lower)),
        float(parameter.prior.compute_cdf(summary.upper)),
    )
    if upper_cdf - lower_cdf < _MIN_INTERVAL_MASS:
        return summary
    is_open_above, is_open_below = upper_cdf > 1 - _OPEN_TAIL_MASS, lower_cdf < _OPEN_TAIL_MASS
    if parameter.is_x_position:
        is_dose = parameter.lower == 0
        min_x, max_x = extent.positive_range if is_dose else (extent.minimum, extent.maximum)
        is_open_above, is_open_below = is_open_above and summary.upper > max_x, is_open_below and summary.lower < min_x
        if is_dose and is_open_above and summary.median > max_x:
            text = _format_dose_bound("above the highest dose", max_x, (draws > max_x).mean())
            return replace(summary, bound="above", bound_text=text)
        if is_dose and is_open_below and summary.median < min_x:
            text = _format_dose_bound("below the lowest dose", min_x, (draws < min_x).mean())
            return replace(summary, bound="below", bound_text=text)
    if upper_cdf - lower_cdf > _MAX_INTERVAL_MASS:
        return summary
    if is_open_above and not is_open_below:
        return replace(summary, bound="above", bound_text=f"above {summary.lower:.3g} (97.5% sure)")
    if is_open_below and not is_open_above:
        return replace(summary, bound="below", bound_text=f"below {summary.upper:.3g} (97.5% sure)")
    return summary


def _format_dose_bound(relation: str, dose: float, probability: float) -> str:
    return f"{relation}, {dose:.3g} ({min(probability, 0.99):.0%} sure)"
