"""Evaluation of filters and unit labels on a table."""

import operator
from typing import Any

import numpy as np
import pandas as pd

from inference.core.arrays import BoolArray
from inference.core.errors import AnalysisWarning, InputError
from inference.core.formatting import format_list, quote_text
from inference.dataset.columns import read_numbers, read_times
from inference.dataset.exclusions import ExclusionLog
from inference.dataset.factors import Factor, find_levels, forward_fill_levels, read_factor
from inference.options.analysis import Analysis
from inference.options.rows import OPERATOR_PHRASES, ExcludedUnit, Filter, group_alternatives
from inference.tables import Table
from inference.tables.cells import parse_number

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def apply_filters(table: Table, analysis: Analysis, log: ExclusionLog, warnings: list[AnalysisWarning]) -> BoolArray:
    """Return the mask of rows that pass `analysis.where`. Extend `log` and `warnings` in place."""
    is_selected = np.ones(len(table.frame), bool)
    for alternatives in group_alternatives(analysis.where):
        column, comparison, _ = alternatives[0]
        values = [alternative.value for alternative in alternatives]
        if comparison in _COMPARISONS:
            is_passing = _compare_column(table, alternatives[0])
            reason = f"{column} is not {OPERATOR_PHRASES[comparison].removeprefix('is ')} {values[0]}"
        else:
            factor = read_factor(table, column)
            if column in (analysis.group, analysis.average_by):
                factor = forward_fill_levels(factor)
            matches = [_match_label(table, column, factor, value) for value in values]
            unmatched = [value for value, match in zip(values, matches, strict=True) if not match.any()]
            messages = [_describe_unmatched_label(column, factor, value) for value in unmatched]
            if comparison == "=" and unmatched == values:
                raise InputError(messages[0])
            warnings += [AnalysisWarning("filter-unmatched", message) for message in messages]
            is_passing = np.any(matches, axis=0) == (comparison == "=")
            reason = f"{column} is {'not ' * (comparison == '=')}{' or '.join(values)}"
        is_selected = log.drop_rows(is_selected, ~is_passing, reason, is_intended=True)
    return is_selected


def match_unit(table: Table, unit: ExcludedUnit) -> BoolArray:
    """Return the mask of rows that belong to `unit`."""
    matches = [
        _match_label(table, column, forward_fill_levels(read_factor(table, column)), label)
        for column, label in unit.labels.items()
    ]
    if not (is_in_unit := np.all(matches, axis=0)).any():
        raise InputError(f"There is no {unit} to exclude. Check its spelling, or remove the exclusion.")
    return is_in_unit


def identify_unit(table: Table, analysis: Analysis, row: int) -> dict[str, str]:
    """Return the labels of the `analysis.average_by` unit that the 1-based row number `row` belongs to.

    A label that occurs in several groups, as when animals are numbered within a genotype, is qualified by its group.
    """
    labels: dict[str, str] = {}
    is_in_unit = np.ones(len(table.frame), bool)
    for column in filter(None, (analysis.average_by, analysis.group)):
        factor = forward_fill_levels(read_factor(table, column))
        code = factor.codes[row - 1]
        if not labels or (factor.codes[is_in_unit] != code).any():
            labels[column] = factor.levels[code]
        is_in_unit &= factor.codes == code
    return labels


def _match_label(table: Table, column: str, factor: Factor, label: str) -> BoolArray:
    """An empty `label` matches empty cells, whose code is -1."""
    is_match = np.zeros(len(factor.levels) + 1, bool)
    is_match[find_levels(label, factor.levels, table.units.get(column, "")) if label.strip() else -1] = True
    return is_match[factor.codes]


def _describe_unmatched_label(column: str, factor: Factor, label: str) -> str:
    message = f"No row has {quote_text(label)} in {quote_text(column)}."
    if label.startswith(("<", ">", "!=")):
        return f"{message} To compare, write the filter as the text {quote_text(column + label)}."
    return f"{message} Filter by one of its values: {format_list(map(quote_text, factor.levels), 20)}."


def _compare_column(table: Table, row_filter: Filter) -> BoolArray:
    """Cells that hold no number or date never pass. A detection limit is compared by its number."""
    column, comparison, text = row_filter
    times = read_times(table, column)
    values: Any
    if times is not None and times.dtype.kind == "M":
        values, bound = times, pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
        if pd.isna(bound):
            raise InputError(
                f"{quote_text(column)} holds dates. Write {quote_text(text)} in the form 2024-03-31 14:30."
            )
        return _COMPARISONS[comparison](values, bound.tz_localize(None).to_datetime64())
    numbers = read_numbers(table, column)
    if np.isnan(numbers.values).all():
        raise InputError(f"{quote_text(column)} holds no numbers, so it cannot be compared. Filter it with = or !=.")
    number = parse_number(text) or parse_number(text, ",")
    if not number or number.limit_sign or number.unit not in ("", numbers.unit):
        unit = f" in {numbers.unit}" if numbers.unit else ""
        raise InputError(
            f"The filter {quote_text(str(row_filter))} needs a number{unit} in place of {quote_text(text)}."
        )
    return _COMPARISONS[comparison](numbers.values, number.value)
