"""The options that select rows by their content: filters and excluded units."""

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from inference.core.errors import InputError

type Operator = Literal["=", "!=", "<", "<=", ">", ">="]

OPERATOR_PHRASES: dict[Operator, str] = {
    "=": "is",
    "!=": "is not",
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
}
# The first "=" is preferred, so that "conc=<0.5" matches a detection limit and a column may be named "size>5um".
_FILTER_PATTERNS = (re.compile(r"([^=]*?)([<>!=]?=)(.*)", re.S), re.compile(r"(.*)([<>])(.*)", re.S))


class Filter(NamedTuple):
    """A condition on one column. The `=` filters of one column are alternatives; all other filters must hold."""

    column: str
    operator: Operator
    value: str

    def __str__(self) -> str:
        return f"{self.column} {self.operator} {self.value}"


class ExcludedUnit(NamedTuple):
    """An animal or well that is left out: every row whose cells have all of `labels` (column name to label)."""

    labels: dict[str, str]
    reason: str

    def __str__(self) -> str:
        return " of ".join(f"{column} {label}" for column, label in self.labels.items())


def parse_filters(where: Any) -> tuple[Any, ...]:
    """Normalise `where`: a mapping of columns to a value or a list of values, or texts such as "day>=5"."""
    if isinstance(where, Mapping):
        where = [(column, "=", value) for column, values in where.items() for value in to_list(values)]
    filters = (_parse_filter(item) if isinstance(item, str) else item for item in to_list(where))
    return tuple(dict.fromkeys(tuple(map(str, to_list(item))) for item in filters))


def parse_excluded_units(units: Any) -> tuple[Any, ...]:
    """Normalise `exclude_units`: (labels, reason) pairs, or texts such as "fish=3 & genotype=ko: escaped"."""
    pairs = (_parse_excluded_unit(item) if isinstance(item, str) else to_list(item) for item in to_list(units))
    return tuple((_check_labels(labels), reason) for labels, reason in pairs)


def describe_filters(filters: tuple[Filter, ...]) -> str:
    """Return text such as "day is 5 or 6 and dose is above 0"."""
    return " and ".join(
        f"{first.column} {OPERATOR_PHRASES[first.operator]} {' or '.join(option.value for option in (first, *others))}"
        for first, *others in group_alternatives(filters)
    )


def group_alternatives(filters: tuple[Filter, ...]) -> list[list[Filter]]:
    """Return the filters in conjunctive form: a row must match at least one filter of every list."""
    groups: dict[str | Filter, list[Filter]] = {}
    for row_filter in filters:
        groups.setdefault(row_filter.column if row_filter.operator == "=" else row_filter, []).append(row_filter)
    return list(groups.values())


def check_row_numbers(exclude: Any) -> Any:
    """Return `exclude` unchanged, or raise `ValueError` if one of its keys is text other than a number."""
    for row in exclude if isinstance(exclude, Mapping) else ():
        if isinstance(row, str) and not row.isdecimal():
            raise ValueError(f"Give the number of one row, counted from 1 below the header, in place of {row!r}")
    return exclude


def to_list(value: Any) -> list[Any]:
    """Return the items of a collection, or a list that holds a single value."""
    return [value] if isinstance(value, str | Mapping) or not hasattr(value, "__iter__") else list(value)


def _parse_filter(text: str) -> tuple[str, str, str]:
    match = next(filter(None, (pattern.fullmatch(text) for pattern in _FILTER_PATTERNS)), None)
    if not match or not match[1].strip():
        raise InputError(f"A filter has the form COL=VALUE, or uses !=, <, <=, > or >=. {text!r} does not.")
    return match[1].strip(), match[2].replace("==", "="), match[3].strip()


def _parse_excluded_unit(text: str) -> tuple[dict[str, str], str]:
    conditions, _, reason = text.partition(": ")
    pairs = [condition.partition("=") for condition in conditions.split(" & ")]
    if not all(column.strip() and separator for column, separator, _ in pairs):
        raise InputError(f"An excluded unit has the form 'COL=LABEL: REASON'. {text!r} does not.")
    return {column.strip(): label.strip() for column, _, label in pairs}, reason.strip()


def _check_labels(labels: Any) -> dict[str, str]:
    if not isinstance(labels, Mapping) or not labels:
        raise ValueError("Each unit needs a mapping of at least one column to its label")
    return {str(column): str(label) for column, label in labels.items()}
