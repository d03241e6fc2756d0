"""Selects the settings that a table opens with: its own earlier ones, those of the previous table, or the defaults."""

from collections.abc import Mapping
from typing import NamedTuple

from app.page.data_sets import DataSetSettings, Snapshot, TableKey
from app.page.file_loading import LoadedFile, OpenRequest
from app.page.state import SettingsNotice
from app.page.view_settings import StoredViewSettings
from inference import Analysis

# The fields of `Analysis` whose values identify rows, units or groups of one table.
TABLE_SPECIFIC_FIELDS = ("exclude", "exclude_units", "reference", "only")


class InitialSettings(NamedTuple):
    analysis: Analysis
    view_settings: StoredViewSettings
    notice: SettingsNotice | None = None
    is_restored: bool = False  # whether `analysis` was made for this table


def select_initial_settings(
    request: OpenRequest,
    loaded_file: LoadedFile,
    key: TableKey,
    previous: Snapshot | None,
    settings: Mapping[TableKey, DataSetSettings],
) -> InitialSettings:
    """Return the settings for the table `key`, which replaces that of `previous`."""
    default = loaded_file.analysis
    assert isinstance(default, Analysis), "only a usable file is opened"
    is_predefined = bool(loaded_file.bundle or loaded_file.source.credit)
    is_reparsed = previous is not None and previous.key.data_set == key.data_set
    cached = settings.get(key) or (settings[previous.key] if previous and is_reparsed else None)
    view_settings = cached.view_settings if cached and request.view_settings is None else request.view_settings or {}

    def create_notice(analysis: Analysis, message: str) -> SettingsNotice | None:
        return None if is_same_analysis(analysis, default) else SettingsNotice(message, default)

    if request.analysis:
        return InitialSettings(request.analysis, view_settings, is_restored=True)
    if key in settings:
        analysis = settings[key].snapshot.analysis
        notice = create_notice(analysis, "Your earlier settings for this data set were restored.")
        return InitialSettings(analysis, view_settings, notice if request.recall_dialect else None, is_restored=True)
    if previous and is_reparsed:
        return InitialSettings(_adapt_to_dialect(previous, key, default), view_settings)
    if previous and not (is_predefined or previous.credit) and _has_same_columns(previous, key):
        analysis = previous.analysis.replace_fields(**dict.fromkeys(TABLE_SPECIFIC_FIELDS))
        message = (
            f"Settings were carried over from {_format_origin(previous)}, which has the same columns. "
            "Exclusions and the reference group are never carried over."
        )
        return InitialSettings(analysis, view_settings, create_notice(analysis, message))
    return InitialSettings(default, view_settings, is_restored=is_predefined)


def is_same_analysis(first: Analysis, second: Analysis) -> bool:
    """Compare all fields except `only`, which the page sets itself for a table with many groups."""
    return first.model_copy(update={"only": second.only}) == second


def has_new_table_references(previous: Analysis, edited: Analysis) -> bool:
    """Return whether `edited` identifies a row, unit or group that `previous` does not."""
    return any(_get_references(edited, name) - _get_references(previous, name) for name in TABLE_SPECIFIC_FIELDS)


def _get_references(analysis: Analysis, field: str) -> set[object]:
    value = getattr(analysis, field)
    return set(map(str, value)) if isinstance(value, Mapping | tuple) else {value} - {None}


def _adapt_to_dialect(previous: Snapshot, key: TableKey, default: Analysis) -> Analysis:
    """Return the analysis for the same data set parsed with another dialect. `exclude` needs the same row count."""
    is_applicable = len(key.columns) == len(previous.key.columns) and _has_required_columns(key, previous.analysis)
    exclude = previous.analysis.exclude if key.row_count == previous.key.row_count else None
    return (previous.analysis if is_applicable else default).replace_fields(exclude=exclude)


def _has_same_columns(previous: Snapshot, key: TableKey) -> bool:
    return set(key.columns) == set(previous.key.columns) and _has_required_columns(key, previous.analysis)


def _has_required_columns(key: TableKey, analysis: Analysis) -> bool:
    return analysis.column_names <= {*key.columns, *key.value_names} and set(analysis.y) <= set(key.value_names)


def _format_origin(snapshot: Snapshot) -> str:
    _, sheet, block = snapshot.key.data_set
    return snapshot.file_name + (f", sheet {sheet}" if sheet else "") + (f", block {block}" if block else "")
