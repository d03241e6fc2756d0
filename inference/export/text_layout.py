"""Fits text to a figure: wraps labels, and selects tick labels that do not overlap. Lengths are in points."""

import math
import re
import textwrap
from itertools import pairwise

from inference.export.characters import replace_invalid_characters
from inference.geometry.drawing import Axis
from inference.geometry.scales import create_linear_ticks

CHARACTER_WIDTH = 4.3  # mean
_LINE_HEIGHT = 11  # the minimum distance between ticks on a vertical axis
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

Ticks = dict[float, str]


class CategoryTicks(Ticks):
    """Tick labels that are user text and are already wrapped. `select_ticks` does not thin or reformat them."""


def wrap_text(text: str, width: float, max_lines: int = 4) -> str:
    line_length = max(int(width / CHARACTER_WIDTH), 6)
    return "\n".join(textwrap.wrap(replace_invalid_characters(text), line_length, max_lines=max_lines, placeholder="…"))


def select_ticks(axis: Axis, length: float, vertical: bool = False) -> Ticks:
    """Return the densest set of ticks whose labels do not overlap on an axis of `length` points."""
    if isinstance(axis.ticks, CategoryTicks):
        return axis.ticks
    for candidate in _list_tick_candidates(axis):
        ticks = {position: _typeset_number(label) for position, label in candidate}
        half_sizes = {
            position: (_LINE_HEIGHT if vertical else CHARACTER_WIDTH * (len(label) + 1.5)) / 2
            for position, label in ticks.items()
        }
        if all(
            (end - start) / (axis.high - axis.low) * length >= half_sizes[start] + half_sizes[end]
            for start, end in pairwise(ticks)
        ):
            break
    return ticks


def _list_tick_candidates(axis: Axis) -> list[list[tuple[float, str]]]:
    """Return sets of (position, label), from the densest to the sparsest."""
    if axis.ticks is None:
        candidates = [list(create_linear_ticks(axis.low, axis.high, count).items()) for count in range(7, 1, -1)]
        candidates = [ticks for ticks in candidates if len(ticks) > 1]  # one tick does not define a scale
        return [*candidates, [candidates[-1][0], candidates[-1][-1]]] if candidates else [[]]
    ticks = sorted(tick for tick in axis.ticks.items() if axis.low <= tick[0] <= axis.high)
    if any(re.fullmatch(r"1e-?\d+", label) for _, label in ticks):
        ticks = [(position, _to_exponent_notation(label)) for position, label in ticks]
    return [ticks[::stride] for stride in range(1, len(ticks) + 2)]


def _to_exponent_notation(label: str) -> str:
    """Convert a long power of ten, such as "10000", to "1e4". Other labels are unchanged."""
    return f"1e{math.log10(float(label)):.0f}" if re.fullmatch(r"1000+|0\.00+1", label) else label


def _typeset_number(label: str) -> str:
    """Convert "3e-9" to "3×10⁻⁹". Numbers such as Julian dates are shorter without an exponent, and lose it."""
    if match := re.fullmatch(r"(-?[\d.]+)e(-?\d+)", label):
        mantissa, exponent = match.groups()
        label = f"{mantissa}×10{exponent.translate(_SUPERSCRIPTS)}".removeprefix("1×")
        if exponent in ("6", "7") and len(mantissa) > 3:
            label = f"{float(match[0]):.0f}"
    return label.replace("-", "−")
