"""The summary statistics of one quantity's posterior, and rounding by uncertainty."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from inference.core.arrays import FloatArray
from inference.sampling.diagnostics import Diagnostics

_QUANTILE_LEVELS = np.array([0.5, 0.16, 0.84, 0.025, 0.975])
_MAX_UNSCALED_VALUE = 1e100  # larger draws, from the tails of a very wide prior, could overflow when squared
_WIDE_INTERVAL_RATIO = 20  # if upper / lower exceeds this, each value gets two significant digits of its own


@dataclass(frozen=True)
class Summary:
    """The fields are the keys of an entry of `parameters` in the JSON output, and columns of summary.csv."""

    mean: float
    sd: float
    median: float
    q16: float
    q84: float
    lower: float  # `lower` and `upper` bound the central 95% interval
    upper: float
    ess: float
    rhat: float
    bound: Literal["above", "below"] | None = None  # set if the data show only that the value is above or below a limit
    bound_text: str = ""

    @classmethod
    def from_diagnostics(cls, diagnostics: Diagnostics) -> Summary:
        sorted_draws, ess, rhat = diagnostics
        median, q16, q84, lower, upper = compute_quantiles(sorted_draws, _QUANTILE_LEVELS).tolist()
        scale = max(-sorted_draws[0], sorted_draws[-1], _MAX_UNSCALED_VALUE) / _MAX_UNSCALED_VALUE
        scaled_draws = sorted_draws if scale == 1 else sorted_draws / scale
        mean, sd = float(scaled_draws.mean() * scale), float(scaled_draws.std() * scale)
        return cls(mean, sd, median, q16, q84, lower, upper, ess, rhat)

    @property
    def text(self) -> str:
        """The median with its 95% interval, or the one-sided bound."""
        return (
            self.bound_text
            or f"{self.format(self.median)} (95%: {self.format(self.lower)} to {self.format(self.upper)})"
        )

    def format(self, value: float) -> str:
        """Return `value` rounded by the uncertainty of this quantity."""
        uncertainty = min(self.median - self.q16, self.q84 - self.median)
        if self.lower > 0 and self.upper > _WIDE_INTERVAL_RATIO * self.lower and value > 0:
            uncertainty = value
        return format_rounded(value, uncertainty)

    def to_dict(self) -> dict[str, Any]:
        statistics = {name: value for name, value in vars(self).items() if not name.startswith("bound")}
        return statistics | ({"bound": self.bound, "text": self.text} if self.bound else {})


def compute_quantiles(sorted_draws: FloatArray, levels: FloatArray) -> FloatArray:
    """Return the quantiles (..., level) of `sorted_draws` (..., draw), by linear interpolation."""
    positions = levels * (sorted_draws.shape[-1] - 1)
    indices = positions.astype(int)
    left, right = sorted_draws[..., indices], sorted_draws[..., np.minimum(indices + 1, sorted_draws.shape[-1] - 1)]
    return np.asarray(left + (positions - indices) * (right - left))


def format_rounded(value: float, uncertainty: float) -> str:
    """Format `value` to the second digit of `uncertainty`: 0.56681230 for ± 0.0000004, 3.02e-09 for ± 0.2e-9."""
    if not (uncertainty > 0 and math.isfinite(uncertainty) and math.isfinite(value)):
        return f"{value:.4g}"
    last_exponent = math.floor(math.log10(uncertainty)) - 1
    value = round(value, -last_exponent) + 0.0  # the addition turns -0.0 into 0.0
    if value == 0:
        return "0" if last_exponent < -4 or last_exponent >= 0 else f"{0:.{-last_exponent}f}"
    first_exponent = math.floor(math.log10(abs(value)))
    if first_exponent >= -4 and (first_exponent < 6 or last_exponent <= 0):
        return f"{value:.{max(-last_exponent, 0)}f}"
    return f"{value:.{min(max(first_exponent - last_exponent, 0), 15)}e}"
