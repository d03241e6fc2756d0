"""Conversion between units that differ only in their SI prefixes."""

import re
from collections.abc import Collection
from decimal import Decimal

PREFIXABLE_UNIT_REGEX = r"mol|Hz|Pa|eV|Jy|pc|Da|bp|rad|Ohm|Gy|Bq|[gmslLMVAWJNKUΩ]"
_PREFIX_EXPONENTS = {"f": -15, "p": -12, "n": -9, "u": -6, "µ": -6, "μ": -6, "m": -3, "c": -2, "d": -1}
_PREFIX_EXPONENTS |= {"": 0, "k": 3, "M": 6, "G": 9}
PREFIX_REGEX = f"[{''.join(_PREFIX_EXPONENTS)}]?"
_FACTOR_PATTERN = re.compile(rf"({PREFIX_REGEX})({PREFIXABLE_UNIT_REGEX})(?:\^?(-?\d)|([²³]))?")


def find_common_unit(units: Collection[str]) -> tuple[str, dict[str, int]]:
    """Return the smallest of `units` and the power of ten from each unit to it, or ("", {}) if the bases differ."""
    decomposed = {unit: _split_prefixes(unit) for unit in sorted(units)}
    if len({base for base, _ in decomposed.values()}) != 1:
        return "", {}
    smallest_unit = min(decomposed, key=lambda unit: decomposed[unit][1])
    return smallest_unit, {unit: exponent - decomposed[smallest_unit][1] for unit, (_, exponent) in decomposed.items()}


def scale_decimal(value: float, exponent: int) -> float:
    """Return `value` times 10 ** `exponent` without binary rounding error, so that 0.3 µM equals 300 nM."""
    return float(Decimal(repr(value)).scaleb(exponent)) if exponent else value


def _split_prefixes(unit: str) -> tuple[str, int]:
    """Return the unit without prefixes and their combined power of ten: 'ng/mL' gives ('g/L', -6)."""
    base, exponent = "", 0
    for operator, factor in re.findall(r"([/·*]?)([^/·*]+)", unit):
        if match := _FACTOR_PATTERN.fullmatch(factor):
            power = int(match[3] or {"²": 2, "³": 3}.get(match[4], 1))
            exponent += _PREFIX_EXPONENTS[match[1]] * power * (-1 if operator == "/" else 1)
            factor = ("L" if match[2] == "l" else match[2]) + (str(power) if power != 1 else "")
        base += operator + factor
    return base, exponent
