"""Transforms between data values and axis positions, and tick labels."""

import math
import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from inference.core.arrays import FloatArray
from inference.geometry.drawing import Axis
from inference.results import summary


def format_to_step(value: float, step: float) -> str:
    """Format `value` with the fewest digits that distinguish it from `value + step`."""
    text = summary.format_rounded(value, 10.001 * step)
    return re.sub(r"e\+?(-?)0*", r"e\1", text) if float(text) else "0"


def create_linear_ticks(low: float, high: float, max_count: int) -> dict[float, str]:
    """Return labels by value for at most `max_count` ticks in [`low`, `high`], spaced 1, 2 or 5 times a power of 10."""
    decade = 10.0 ** math.floor(math.log10((high - low) / (max_count + 1)))
    for step in decade * np.array([1, 2, 5, 10, 20, 50, 100]):
        multiples = range(math.ceil(low / step), math.floor(high / step) + 1)
        if len(multiples) <= max_count:
            break
    return {float(multiple * step): format_to_step(multiple * step, step) for multiple in multiples}


@dataclass(frozen=True)
class Scale:
    """A linear or log10 transform from values to positions, with the visible range of positions [`low`, `high`]."""

    low: float
    high: float
    log: bool = False
    zero_position: float | None = None  # of the value 0 on a log scale, before an axis break

    @classmethod
    def from_values(cls, values: ArrayLike, log: bool = False, margin: float = 0.06) -> Self:
        """Return a scale that contains the finite `values`.

        Args:
            log: Request a log scale. It is ignored if a value is negative or none is positive.
            margin: The padding at each end, as a fraction of the range of positions.
        """
        values = np.asarray(values, float)
        values = values[np.isfinite(values)]
        log = bool(log and values.min() >= 0 and values.max() > 0)
        positions = np.log10(values[values > 0]) if log else values
        low, high = float(positions.min()), float(positions.max())
        if low == high:
            low, high = low - (abs(low) or 1) / 10, high + (abs(high) or 1) / 10
        zero_position = low - 0.2 * (high - low) if log and values.min() == 0 else None
        padding = margin * (high - low)
        return cls((low if zero_position is None else zero_position) - padding, high + padding, log, zero_position)

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def axis_break(self) -> tuple[float, float] | None:
        """The interval of positions that separates `zero_position` from the positive values."""
        if self.zero_position is None:
            return None
        return self.zero_position + 0.05 * self.span, self.zero_position + 0.08 * self.span

    def to_position(self, values: ArrayLike) -> FloatArray:
        """On a log scale, values <= 0 map to `zero_position` or, without one, to a position below `low`."""
        values = np.asarray(values, float)
        if not self.log:
            return values
        floor = self.low - self.span if self.zero_position is None else self.zero_position
        return np.log10(values, out=np.where(np.isnan(values), np.nan, floor), where=values > 0)

    def to_value(self, positions: ArrayLike) -> FloatArray:
        positions = np.asarray(positions, float)
        if not self.log:
            return positions
        return np.where(positions <= self.axis_break[0], 0, 10**positions) if self.axis_break else 10**positions

    def to_fraction(self, values: ArrayLike) -> FloatArray:
        """Return the positions of `values`, rescaled so that `low` is 0 and `high` is 1."""
        return (self.to_position(values) - self.low) / self.span

    def create_ticks(self, max_count: int) -> dict[float, str]:
        """Return tick labels by position."""
        if not self.log:
            return create_linear_ticks(self.low, self.high, max_count)
        low = self.axis_break[1] if self.axis_break else self.low
        if self.high - low < 1:
            labels = create_linear_ticks(10**low, 10**self.high, max_count)
        else:
            mantissas = (1, 2, 5) if 3 * (self.high - low) <= max_count else (1,)
            stride = math.ceil((self.high - low) / max_count)
            decades = [10.0**power for power in range(math.floor(low), math.ceil(self.high)) if power % stride == 0]
            labels = {
                mantissa * decade: format_to_step(mantissa * decade, decade)
                for decade in decades
                for mantissa in mantissas
            }
        ticks = {math.log10(value): text for value, text in labels.items() if low <= math.log10(value) <= self.high}
        return ticks if self.zero_position is None else {self.zero_position: "0", **ticks}

    def create_axis(self, label: str, descending: bool = False) -> Axis:
        """Return an axis over this scale. The renderer chooses the ticks of a linear one."""
        return Axis(self.low, self.high, label, self.create_ticks(7) if self.log else None, descending=descending)
