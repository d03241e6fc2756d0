"""Extracting observations from columns: filters, invalid cells, detection limits, and long or wide groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from inference.core.arrays import BoolArray, FloatArray, IntArray
from inference.core.errors import AnalysisWarning, InputError
from inference.core.formatting import format_count, format_list, quote_text
from inference.dataset.columns import format_label, read_numbers
from inference.dataset.exclusions import ExclusionLog
from inference.dataset.factors import Codes, Factor, forward_fill_levels, read_factor
from inference.dataset.filters import apply_filters
from inference.dataset.keywords import find_shared_quantity
from inference.dataset.observations import GROUP, REPLICATE, UNIT, Observations
from inference.dataset.sources import ColumnSource, create_shared_name_warnings, find_sources
from inference.options.analysis import Analysis
from inference.tables import Table
from inference.tables.numbers import NumericColumn


@dataclass
class ExtractedObservations:
    """The intermediate state that `build_dataset` updates in place."""

    observations: Observations  # in the order of the table's rows
    exclusion_log: ExclusionLog
    row_level_codes: Codes  # (row_count,) each row's level of the group column, or -1
    x_label: str
    y_label: str
    warnings: list[AnalysisWarning]


def extract_observations(table: Table, analysis: Analysis) -> ExtractedObservations:
    """Return an observation for each valid y cell in the rows that pass the filters.

    The column names in `analysis` must be those of `resolve_columns`.
    """
    log = ExclusionLog()
    warnings: list[AnalysisWarning] = []
    is_selected = apply_filters(table, analysis, log, warnings)
    group = Factor(np.zeros(len(table.frame), np.int8), ("",))
    if analysis.group:
        group = _read_filled_factor(table, analysis.group, warnings).drop_unused_levels(is_selected).narrow_codes()
    unit = _read_filled_factor(table, analysis.average_by, warnings).narrow_codes() if analysis.average_by else None
    sources = find_sources(table, analysis)
    warnings += create_shared_name_warnings(sources, analysis)
    x_columns = _read_role_columns(table, [source.x for source in sources], "x")
    error_columns = _read_role_columns(table, [source.error for source in sources], "error")
    y_columns = [_read_numeric_column(table, source.y, "y", allow_empty=len(sources) > 1) for source in sources]
    _check_common_unit(x_columns)

    if analysis.group:
        is_selected = log.drop_rows(is_selected, group.codes < 0, f"{analysis.group} is empty")
    if unit:
        is_selected = log.drop_rows(is_selected, unit.codes < 0, f"{analysis.average_by} is empty")
    selections_by_x: dict[str | None, BoolArray] = {None: is_selected}
    for name, x_column in x_columns.items():
        has_finite_x = log.drop_non_finite(is_selected, x_column, name)
        selections_by_x[name] = log.drop_rows(has_finite_x, x_column.limit_signs != 0, f"{name} is only a limit")
        warnings += _create_midnight_warnings(table.frame[name])
    is_ragged = len(sources) > 1 and not analysis.x
    source_rows = [
        _find_valid_rows(source, y, error_columns.get(source.error or ""), selections_by_x[source.x], is_ragged, log)
        for source, y in zip(sources, y_columns, strict=True)
    ]

    row_indices = np.concatenate(source_rows)
    y_error = _concatenate_values([error_columns.get(source.error or "") for source in sources], source_rows)
    observations = Observations(
        y=_concatenate_values(y_columns, source_rows),
        x=_concatenate_values([x_columns.get(source.x or "") for source in sources], source_rows),
        y_error=_impute_missing_errors(y_error, warnings) if error_columns else y_error,
        censoring=np.concatenate(
            [column.limit_signs[rows] for column, rows in zip(y_columns, source_rows, strict=True)]
        ),
        row_numbers=row_indices + 1,
        factors=_create_factors(analysis, sources, [len(rows) for rows in source_rows], row_indices, group, unit),
    )
    if len(sources) > 1:
        observations = observations.select_observations(np.argsort(row_indices, kind="stable"))
    x_label = format_label(analysis.x or "", next((column.unit for column in x_columns.values()), ""))
    y_label = _format_y_label(analysis.y, {column.unit for column in y_columns})
    return ExtractedObservations(observations, log, group.codes, x_label, y_label, warnings)


def columns_are_groups(analysis: Analysis) -> bool:
    """Return whether `analysis.y` has several names that are separate groups, and not replicates."""
    return len(analysis.y) > 1 and (analysis.columns_are or ("replicates" if analysis.x else "groups")) == "groups"


def _read_filled_factor(table: Table, column_name: str, warnings: list[AnalysisWarning]) -> Factor:
    factor = read_factor(table, column_name)
    if (filled_factor := forward_fill_levels(factor)) is not factor:
        message = f"Each name in {quote_text(column_name)} was also given to the empty cells below it."
        warnings.append(AnalysisWarning("carried-down", message))
    return filled_factor


def _read_role_columns(table: Table, column_names: list[str | None], role: str) -> dict[str, NumericColumn]:
    return {name: _read_numeric_column(table, name, role) for name in dict.fromkeys(column_names) if name}


def _read_numeric_column(table: Table, column_name: str, role: str, allow_empty: bool = False) -> NumericColumn:
    numbers = read_numbers(table, column_name)
    if len(units := numbers.find_unconverted_units()) > 1:
        raise InputError(
            f"{quote_text(column_name)} cannot be {role}: "
            f"it mixes units that cannot be converted ({format_list(units)}). "
            "Write all of its values in one unit."
        )
    if not allow_empty and np.isnan(numbers.values[0]) and np.isnan(numbers.values).all():
        texts = [] if numbers.texts is None else [quote_text(text) for text in pd.unique(numbers.texts) if text][:3]
        examples = f", only text such as {format_list(texts)}" if texts else ""
        choices = format_list(map(quote_text, table.numeric_columns), 30)
        raise InputError(
            f"{quote_text(column_name)} cannot be {role}: it holds no numbers{examples}. "
            + (f"Choose from: {choices}." if choices else "Check the header row, separator and decimal mark.")
        )
    return numbers


def _check_common_unit(x_columns: dict[str, NumericColumn]) -> None:
    if len(units := dict.fromkeys(column.unit for column in x_columns.values())) > 1:
        raise InputError(
            f"The x columns {format_list(map(quote_text, x_columns))} have different "
            f"units ({format_list(map(quote_text, units))}). "
            "Write them in one unit, or set the time unit."
        )


def _create_midnight_warnings(x_column: pd.Series) -> list[AnalysisWarning]:
    """Warn if times of day wrap around: the data do not say whether 01:00 after 23:00 is on the next day."""
    if x_column.dtype.kind != "m":
        return []
    hours = x_column.to_numpy() / np.timedelta64(1, "h")
    wrap_indices = np.flatnonzero((np.diff(hours) < -12) & (hours[1:] < hours[0] - 12) & (hours[:-1] < 24))
    if not len(wrap_indices):
        return []
    message = (
        f"{quote_text(x_column.name)} passes midnight at row {wrap_indices[0] + 2}, and is taken as the time of day."
    )
    return [AnalysisWarning("midnight", f"{message} For elapsed time, add the dates or count on: 24:00, 25:00.")]


def _find_valid_rows(
    source: ColumnSource,
    y: NumericColumn,
    error: NumericColumn | None,
    is_selected: BoolArray,
    is_ragged: bool,
    log: ExclusionLog,
) -> IntArray:
    """Return the indices of the selected rows whose y and error are valid, and add the others to `log`."""
    column_log = ExclusionLog()
    if is_ragged:  # the cells below the end of a shorter column are padding, not missing values
        is_filled = ~np.isnan(y.values) if y.texts is None else ~np.isnan(y.values) | y.texts.astype(bool)
        is_padding = ~np.logical_or.accumulate(is_filled[::-1])[::-1]
        is_selected = column_log.drop_rows(is_selected, is_padding, f"{source.y} is empty", is_intended=True)
    is_selected = column_log.drop_non_finite(is_selected, y, source.y)
    if error is not None:
        is_censored = is_selected & (y.limit_signs != 0)  # a detection limit usually has no error, and needs none
        is_measured = column_log.drop_non_finite(is_selected & ~is_censored, error, str(source.error))
        is_measured = column_log.drop_rows(is_measured, error.values <= 0, f"{source.error} is not positive")
        is_selected = is_measured | is_censored
    log.entries += [replace(entry, y_index=source.y_index) for entry in column_log.entries]
    return is_selected.nonzero()[0]


def _concatenate_values(columns: Sequence[NumericColumn | None], source_rows: list[IntArray]) -> FloatArray:
    """Concatenate each source's values at its row indices. A source without a column contributes zeros."""
    parts = zip(columns, source_rows, strict=True)
    return np.concatenate([np.zeros(len(rows)) if column is None else column.values[rows] for column, rows in parts])


def _impute_missing_errors(errors: FloatArray, warnings: list[AnalysisWarning]) -> FloatArray:
    """Replace invalid errors, which only detection limits still have, with the median of the valid ones."""
    is_valid = (errors > 0) & (errors < np.inf)
    if is_valid.all():
        return errors
    if not is_valid.any():
        raise InputError("No row has a positive error. Choose another column of errors, or none.")
    median_error = np.median(errors[is_valid])
    limit_count = format_count(int((~is_valid).sum()), "detection limit")
    message = f"The median error, {median_error:.3g}, was used for {limit_count} with none."
    warnings.append(AnalysisWarning("limit-errors", message))
    return np.where(is_valid, errors, median_error)


def _create_factors(
    analysis: Analysis,
    sources: list[ColumnSource],
    source_sizes: list[int],
    row_indices: IntArray,
    row_group: Factor,
    row_unit: Factor | None,
) -> dict[str, Factor]:
    """Return the factors of the observations at `row_indices`, of which each source has `source_sizes` in turn."""
    group, y_count = row_group.select_entries(row_indices), len(analysis.y)
    if columns_are_groups(analysis):  # cross the levels of the group column with the y names
        codes = group.codes.astype(np.intp) * y_count + np.repeat([source.y_index for source in sources], source_sizes)
        levels = tuple(f"{level}, {name}" if level else name for level in group.levels for name in analysis.y)
        group = Factor(codes, levels).narrow_codes()
    if row_unit:
        return {GROUP: group, UNIT: row_unit.select_entries(row_indices)}
    if len(sources) > (y_count if columns_are_groups(analysis) else 1):
        replicate = Factor(np.repeat(np.arange(len(sources)), source_sizes), tuple(source.y for source in sources))
        return {GROUP: group, REPLICATE: replicate.narrow_codes()}
    return {GROUP: group}


def _format_y_label(y_names: tuple[str, ...], units: set[str]) -> str:
    quantity, unit_in_names = (y_names[0], "") if len(y_names) == 1 else find_shared_quantity(y_names)
    return format_label(quantity, (next(iter(units)) or unit_in_names) if len(units) == 1 else "")
