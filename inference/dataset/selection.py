"""Building the Dataset: the steps from extracted observations to one group, exclusions, averages and warnings."""

from dataclasses import replace

import numpy as np

from inference.core.arrays import FloatArray, IntArray
from inference.core.errors import AnalysisWarning, InputError
from inference.core.formatting import format_count, format_list, format_ranges, quote_text
from inference.dataset.averaging import average_readings
from inference.dataset.dataset import Dataset, SourceRows
from inference.dataset.exclusions import Exclusion, ExclusionLog, UserExclusion
from inference.dataset.extraction import ExtractedObservations, columns_are_groups, extract_observations
from inference.dataset.factors import Factor, find_levels
from inference.dataset.filters import match_unit
from inference.dataset.names import normalize_name, resolve_columns
from inference.dataset.observations import GROUP, UNIT, Observations
from inference.options.analysis import Analysis
from inference.tables import Table
from inference.tables.notes import WARNING_NOTE_CODES

MAX_POINTS = 1_000_000  # in one fit

_GROUP_OPTION_LABELS = {"reference": "reference", "only": "group to fit"}


def build_dataset(table: Table, analysis: Analysis, defer_series_checks: bool = False) -> Dataset:
    """Return the observations that `analysis` selects from `table`.

    Args:
        table: the data.
        analysis: the columns, filters, exclusions and averaging.
        defer_series_checks: the caller runs `check_observations` on each series, so that an invalid one
            does not stop the
            others. Otherwise it runs here, on all observations.

    Raises:
        InputError: if a column, group or row does not exist, or if no valid observation remains.
    """
    analysis = resolve_columns(table, analysis)
    extracted = extract_observations(table, analysis)
    is_grouped = analysis.group is not None or columns_are_groups(analysis)
    group_count = len(extracted.observations.group_names)
    analysis = _resolve_groups(table, analysis, extracted.observations.group_names if is_grouped else None)
    if analysis.only is not None:
        _restrict_to_group(extracted, analysis.only, analysis)
    exclusions = _find_user_exclusions(table, analysis, extracted.observations.row_numbers)
    excluded_observations = _remove_excluded(extracted, exclusions)
    source_rows = _replace_with_averages(extracted, analysis) if UNIT in extracted.observations.factors else None
    observations = extracted.observations.sort_by_group()
    _check_not_empty(observations, extracted.exclusion_log)
    if not defer_series_checks:
        check_observations(observations.y, observations.row_numbers, analysis)

    warnings = (
        *(note for note in table.notes if note.code in WARNING_NOTE_CODES),
        *extracted.exclusion_log.create_warnings(),
        *extracted.warnings,
        *_create_censoring_warnings(observations),
        *_create_similar_name_warnings(observations.group_names),
    )
    return Dataset(
        **vars(observations),
        table=table,
        analysis=analysis,
        excluded_observations=excluded_observations,
        exclusions=exclusions,
        warnings=warnings,
        x_label=extracted.x_label,
        y_label=extracted.y_label,
        is_grouped=is_grouped,
        group_count=group_count,
        source_rows=source_rows or SourceRows(observations.row_numbers, observations.row_numbers),
        exclusion_log=extracted.exclusion_log,
    )


def check_observations(y: FloatArray, row_numbers: IntArray, analysis: Analysis) -> None:
    """Raise InputError if `y` has more than `MAX_POINTS` values, or has one that is not positive on a log scale."""
    if len(y) > MAX_POINTS:
        raise InputError(
            f"There are {len(y):,} points, and the limit for one fit is {MAX_POINTS:,}. "
            "Filter the rows, or average repeated readings."
        )
    if analysis.log and (invalid_count := (is_invalid := y <= 0).sum()):
        invalid_rows = format_ranges("row", np.unique(row_numbers[is_invalid]))
        raise InputError(
            f"The log scale needs positive values, and {invalid_count:,} of {len(y):,} "
            f"{'is' if invalid_count == 1 else 'are'} zero or negative ({invalid_rows}). "
            "Turn the log scale off, write such values as detection limits (<0.1), or exclude those rows."
        )


def _resolve_groups(table: Table, analysis: Analysis, group_names: tuple[str, ...] | None) -> Analysis:
    """Return `analysis` with `reference` and `only` exactly as in `group_names`, which is None without groups."""
    unit = table.units.get(analysis.group or "", "")
    resolved_names = {
        option: _find_group(query, group_names, unit, label)
        for option, label in _GROUP_OPTION_LABELS.items()
        if (query := getattr(analysis, option)) is not None
    }
    return analysis.model_copy(update=resolved_names)


def _find_group(query: str, group_names: tuple[str, ...] | None, unit: str, option_label: str) -> str:
    if group_names is None:
        raise InputError(
            f"The {option_label} {quote_text(query)} needs groups. Choose a group column, or several y columns."
        )
    matches = [group_names.index(query)] if query in group_names else find_levels(query, group_names, unit)
    if len(matches) != 1:
        choices = format_list(map(quote_text, group_names), 30)
        raise InputError(f"There is no group {quote_text(query)}. Choose the {option_label} from: {choices}.")
    return group_names[matches[0]]


def _restrict_to_group(extracted: ExtractedObservations, group_name: str, analysis: Analysis) -> None:
    """Reduce `extracted` to one group, including its log and warnings, so that none reports on another group."""
    observations, log = extracted.observations, extracted.exclusion_log
    group_code = observations.group_names.index(group_name)
    level_code, y_index = divmod(group_code, len(analysis.y)) if columns_are_groups(analysis) else (group_code, None)
    is_in_group = extracted.row_level_codes == level_code
    log.restrict_to(is_in_group, y_index)
    if not is_in_group.all():
        log.entries.append(Exclusion(np.flatnonzero(~is_in_group), "the row is in another group", is_intended=True))
    observations = observations.select_observations(observations.get_group_indices(group_name))
    group = Factor(np.zeros(len(observations), np.int8), (group_name,))
    extracted.observations = replace(observations, factors={**observations.factors, GROUP: group})
    if not observations.censoring.any():
        extracted.warnings = [warning for warning in extracted.warnings if warning.code != "limit-errors"]


def _find_user_exclusions(
    table: Table, analysis: Analysis, selected_row_numbers: IntArray
) -> tuple[UserExclusion, ...]:
    """Return the excluded rows and units that intersect `selected_row_numbers`."""
    if not analysis.exclude and not analysis.exclude_units:
        return ()
    row_count = len(table.frame)
    if invalid_rows := [row for row in analysis.exclude if not 1 <= row <= row_count]:
        raise InputError(
            f"There is no row {invalid_rows[0]} to exclude. The data rows are numbered from 1 to {row_count:,}."
        )
    is_selected = np.zeros(row_count, bool)
    is_selected[selected_row_numbers - 1] = True
    row_exclusions = [
        UserExclusion(f"row {row}", reason, np.array([row]))
        for row, reason in sorted(analysis.exclude.items())
        if is_selected[row - 1]
    ]
    unit_exclusions = [
        UserExclusion(str(unit), unit.reason, np.flatnonzero(match_unit(table, unit) & is_selected) + 1)
        for unit in analysis.exclude_units
    ]
    return (*row_exclusions, *(exclusion for exclusion in unit_exclusions if len(exclusion.row_numbers)))


def _remove_excluded(extracted: ExtractedObservations, exclusions: tuple[UserExclusion, ...]) -> Observations:
    """Remove the observations of `exclusions` from `extracted`, and return them."""
    observations = extracted.observations
    if not exclusions:
        return observations.select_observations(np.arange(0))  # a slice would keep the unsorted arrays alive
    row_numbers = np.unique(np.concatenate([exclusion.row_numbers for exclusion in exclusions]))
    extracted.exclusion_log.entries.append(Exclusion(row_numbers - 1, "you excluded the row", is_intended=True))
    is_excluded = np.isin(observations.row_numbers, row_numbers)
    subjects = format_list(subject + f" ({reason})" * bool(reason) for subject, reason, _ in exclusions)
    message = f"You excluded {format_count(int(is_excluded.sum()), 'value')}: {subjects}."
    extracted.warnings.append(AnalysisWarning("excluded", message))
    extracted.observations = observations.select_observations(~is_excluded)
    return observations.select_observations(is_excluded).sort_by_group()


def _replace_with_averages(extracted: ExtractedObservations, analysis: Analysis) -> SourceRows | None:
    """Replace the observations of `extracted` with the means of each unit. Return None if there are no readings."""
    readings = extracted.observations
    if not len(readings):
        return None
    means, mean_indices, is_defined = average_readings(readings)
    is_used = is_defined[mean_indices]
    if not is_defined.all():
        reason = f"readings of one {analysis.average_by} lie beyond both detection limits"
        extracted.exclusion_log.entries.append(Exclusion(readings.row_numbers[~is_used] - 1, reason))
    extracted.observations = means.select_observations(is_defined)
    return SourceRows(readings.row_numbers[is_used], means.row_numbers[mean_indices][is_used])


def _check_not_empty(observations: Observations, log: ExclusionLog) -> None:
    if not len(observations):
        raise InputError(
            f"No rows are left to fit. Left out: {log.format_summary(include_intended=True)}. "
            "Choose other columns, or remove a filter or an exclusion."
        )


def _create_censoring_warnings(observations: Observations) -> list[AnalysisWarning]:
    if not (censored_count := int(np.count_nonzero(observations.censoring))):
        return []
    share = f"{censored_count:,} of {len(observations):,}"
    return [AnalysisWarning("limits", f"Detection limits, fitted as limits and not as measured values: {share}.")]


def _create_similar_name_warnings(group_names: tuple[str, ...]) -> list[AnalysisWarning]:
    """Warn of the first two groups whose names differ only in case, spacing or final punctuation."""
    names_by_key: dict[str, str] = {}
    for name in group_names:
        if (earlier := names_by_key.setdefault(normalize_name(name).rstrip(".,;"), name)) != name:
            message = (
                f"{quote_text(earlier)} and {quote_text(name)} are separate groups. If they are one, spell them alike."
            )
            return [AnalysisWarning("similar-groups", message)]
    return []
