"""Reading the files of a batch into items, in the order of its summary. One file is in memory at a time."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from inference.batches.series_result import format_error
from inference.batches.tasks import BatchItem, ReferenceSeries, UnparsedFile
from inference.core.errors import InputError
from inference.dataset import build_dataset
from inference.dataset.columns import find_time_unit
from inference.dataset.names import resolve_columns
from inference.options.analysis import Analysis
from inference.options.dialect import Dialect
from inference.tables import Table, load_table, to_table

_MAX_UNPARSED_FILE_BYTES = 100_000  # a larger file is parsed by the main process


class BatchInputs:
    """An iterable of the `BatchItem` of every series in `data`: a DataFrame, a path or several paths.

    Attributes:
        notes: messages about whole files of groups, collected during iteration. Those about a file of one series
            become warnings of its item.
    """

    def __init__(self, data: Any, analysis: Analysis, dialect: Dialect) -> None:
        self._sources, self._analysis, self._dialect = _name_sources(data), analysis, dialect
        if (analysis.exclude or analysis.exclude_units) and len(self._sources) > 1:
            raise InputError("Excluded rows belong to one file. Give one file, or exclude nothing.")
        self.notes: list[str] = []
        self._read_file_count = self._series_count = 0
        # Several y names are groups if each has replicate columns, which is unknown until the file is parsed.
        has_one_series = len(analysis.y) < 2 or analysis.columns_are == "replicates"
        self._can_parse_on_workers = len(self._sources) > 1 and analysis.group is None and has_one_series

    def estimate_series_count(self) -> int:
        """Extrapolate the total number of series from the files read so far."""
        return round(self._series_count * len(self._sources) / max(self._read_file_count, 1))

    def compute_digest(self) -> str:
        """Return the SHA-256 of the names and contents of all sources."""
        digest = hashlib.sha256()
        for name, source in self._sources.items():
            digest.update(ascii(name).encode() + _compute_content_digest(source))
        return digest.hexdigest()

    def __iter__(self) -> Iterator[BatchItem]:
        # Without a common unit, each file would use the one that suits its span, and rates would not be comparable.
        if len(self._sources) > 1 and not self._dialect.time_unit and (unit := self._find_first_time_unit()):
            self._dialect = self._dialect.model_copy(update={"time_unit": unit})
            self.notes.append(f"Times are in {unit} in every file, and dates count from each file's earliest.")
        for name, source in self._sources.items():
            yield from self._generate_items(name, source)

    def _find_first_time_unit(self) -> str | None:
        for source in self._sources.values():
            with suppress(Exception):  # `_generate_items` reports the error
                table = self._load_table(source)
                return find_time_unit(table, resolve_columns(table, self._analysis))
        return None

    def _load_table(self, source: Path | Table) -> Table:
        return source if isinstance(source, Table) else load_table(source, self._dialect)

    def _generate_items(self, file_name: str, source: Path | Table) -> Iterator[BatchItem]:
        first_position = self._series_count
        self._read_file_count += 1
        try:
            if (
                isinstance(source, Path)
                and self._can_parse_on_workers
                and source.stat().st_size <= _MAX_UNPARSED_FILE_BYTES
            ):
                self._series_count += 1
                yield BatchItem(first_position, file_name, UnparsedFile(source.read_bytes(), self._dialect))
                return
            dataset = build_dataset(self._load_table(source), self._analysis, defer_series_checks=True)
        except Exception as error:
            if len(self._sources) == 1:
                raise
            self._series_count = first_position + 1
            yield BatchItem(first_position, file_name, format_error(error))
            return
        self._series_count += len(dataset.series)
        if dataset.is_grouped:
            prefix = f"{file_name}: " if file_name else ""
            self.notes += [prefix + warning.message for warning in dataset.warnings]
        warnings, reference = () if dataset.is_grouped else dataset.warnings, None
        if (reference_name := dataset.analysis.reference) in dataset.group_names:
            reference = ReferenceSeries(dataset.series[dataset.group_names.index(reference_name)], self._analysis)
        sorted_series = sorted(dataset.series, key=lambda series: get_natural_sort_key(series.name))
        for position, series in enumerate(sorted_series, first_position):
            yield BatchItem(position, file_name, series, warnings, reference)


def get_natural_sort_key(name: str) -> str:
    """Return a sort key that ignores case and orders A2 before A10. Different names have different keys."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].rjust(24, "0"), name.casefold()) + "\0" + name


def _name_sources(data: Any) -> dict[str, Path | Table]:
    """Files are named relative to their common directory, so that results do not depend on its location."""
    if isinstance(data, str | Path):
        data = [data]
    if isinstance(data, pd.DataFrame | pd.Series) or not isinstance(data, Iterable):
        table = to_table(data)
        return {table.name: table}
    paths = list(data)
    if not paths or not all(isinstance(path, str | Path) for path in paths):
        raise InputError("Give a DataFrame, a file, or a list of at least one file.")
    absolute_paths = {Path(os.path.abspath(Path(path).expanduser())) for path in paths}
    common_directory = os.path.commonpath([path.parent for path in absolute_paths])
    paths_by_name = {path.relative_to(common_directory).as_posix(): path for path in absolute_paths}
    return {name: paths_by_name[name] for name in sorted(paths_by_name, key=get_natural_sort_key)}


def _compute_content_digest(source: Path | Table) -> bytes:
    if isinstance(source, Table):
        frame = source.frame
        digest = hashlib.sha256(ascii((list(frame.columns), source.units, source.dialect, source.column_sets)).encode())
        for _, column in frame.items():
            cells = column.map(repr) if column.dtype == object else column  # a cell can be unhashable, such as a list
            digest.update(pd.util.hash_pandas_object(cells, index=False).to_numpy().tobytes())
        return digest.digest()
    if not (source.is_file() and os.access(source, os.R_OK)):
        raise InputError(f"{str(source)!r} is not a readable file. Check the name; for a directory, give DIR/*.csv.")
    with source.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
