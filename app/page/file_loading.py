"""Loads a file into its table, its default analysis and its default view settings."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from hashlib import sha256
from typing import Any, NamedTuple

from app.page.data_sets import DataSetSettings, find_last_dialect
from app.page.state import ParsedFile, Source
from app.page.view_settings import StoredViewSettings, ViewSettings
from assets.examples import EXAMPLES, Example
from inference import Analysis, InputError, Table, load_table, read_bundle
from inference.dataset import suggest_columns
from inference.explore import suggest_curve
from inference.export import Bundle, is_bundle
from inference.models import LIKELIHOODS
from inference.tables import Dialect, EmptySheetError


class OpenRequest(NamedTuple):
    source: Source
    analysis: Analysis | None = None  # None: the last analysis of the data set, a carried-over one or the default
    view_settings: StoredViewSettings | None = None  # None: the last ones of the data set, if any
    recall_dialect: bool = False  # whether the last dialect of the data set replaces `source.dialect`


class LoadedFile(NamedTuple):
    source: Source
    digest: bytes
    table: Table | None  # kept even if the file is rejected, so that the user can correct the dialect
    analysis: Analysis | InputError  # the requested analysis, else the default of the bundle, example or table
    bundle: Bundle | None = None


def load_file(request: OpenRequest, cached_settings: Iterable[DataSetSettings] = ()) -> LoadedFile:
    source, table, digest = request.source, None, sha256(request.source.data).digest()
    if request.recall_dialect:
        source = replace(source, dialect=find_last_dialect(cached_settings, digest, source.dialect))
    try:
        if is_bundle(source.data):
            bundle = read_bundle(source.data)
            source = replace(source, version_note=bundle.version_note)
            return LoadedFile(source, digest, bundle.table, request.analysis or bundle.analysis, bundle)
        table = load_table(source.data, source.dialect, name=source.name)
        _ = table.numeric_columns  # cached here, on the worker
        return LoadedFile(source, digest, table, request.analysis or _create_default_analysis(source, table))
    except InputError as error:
        return LoadedFile(source, digest, table, error)


def create_parsed_file(loaded_file: LoadedFile, previous: ParsedFile | None) -> ParsedFile:
    """If parsing failed, keep the sheet and block names from `previous`, so that the user can select another."""
    source = loaded_file.source
    if loaded_file.table:
        return ParsedFile(source, loaded_file.table, loaded_file.table.sheets, loaded_file.table.blocks)
    if isinstance(loaded_file.analysis, EmptySheetError):
        return ParsedFile(source, None, loaded_file.analysis.sheets)
    if previous and previous.source.data is source.data:
        return ParsedFile(source, None, previous.sheets, previous.blocks if source.dialect.block else ())
    return ParsedFile(source, None)


def create_dialect_request(parsed_file: ParsedFile, fields: Mapping[str, Any]) -> OpenRequest:
    """Return the request to parse the file of `parsed_file` with these `fields` of its dialect replaced."""
    options = parsed_file.source.dialect.model_dump()
    if "sheet" in fields:
        options |= {"block": None, "header_row": None}  # these are specific to one sheet
    elif parsed_file.table:
        options["sheet"] = parsed_file.table.dialect.sheet  # else detection could select another sheet
    source = replace(parsed_file.source, dialect=Dialect(**{**options, **fields}))
    return OpenRequest(source, recall_dialect="sheet" in fields or "block" in fields)


def create_default_settings(source: Source, bundle: Bundle | None) -> ViewSettings:
    """Return the default view settings of a file: a bundle's style, or an example's true values."""
    if bundle:
        overlays = [name for name in bundle.style.overlays if name in LIKELIHOODS]
        return ViewSettings(bundle.style.replace_fields(overlays=overlays))
    return ViewSettings(truths=example.truths) if (example := find_example(source)) else ViewSettings()


def find_example(source: Source) -> Example | None:
    """Return the example that has the name and the content of `source`."""
    matches = (example for example in EXAMPLES if example.file == source.name and example.read_bytes() == source.data)
    return next(matches, None)


def _create_default_analysis(source: Source, table: Table) -> Analysis:
    example = find_example(source) if source.credit else None
    if example and example.analysis.column_names <= set(table.frame.columns):
        return example.analysis
    columns = suggest_columns(table)
    if not columns["y"]:
        raise InputError("The file has no column of numbers. Check its header row and separator in the Data tab.")
    return Analysis(**columns, curve=suggest_curve(table, columns["x"], columns["y"][0]))
