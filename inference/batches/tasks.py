"""The task that every executor runs: it fits a few series, and returns their lines of the two CSV files."""

from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import NamedTuple
from uuid import UUID, uuid4

import numpy as np
from threadpoolctl import ThreadpoolController

from inference.batches.csv_formatter import BatchCsvFormatter
from inference.batches.series_result import SeriesResult, format_error, try_fit_series
from inference.core.errors import AnalysisWarning
from inference.dataset import build_dataset
from inference.dataset.series import Series
from inference.models.specification import ModelSpec
from inference.options.analysis import Analysis
from inference.options.dialect import Dialect
from inference.results.contrasts import compute_contrasts
from inference.results.group_result import GroupResult
from inference.tables import load_table


@dataclass(frozen=True)
class ReferenceSeries:
    """The reference group of a file. Pickled copies compare equal by `key`, so each worker fits it only once."""

    series: Series = field(compare=False)
    analysis: Analysis = field(compare=False)
    key: UUID = field(default_factory=uuid4)


@dataclass(frozen=True)
class UnparsedFile:
    """A small file of one series. A worker parses it, as parsing in the main process would limit the throughput."""

    data: bytes
    dialect: Dialect

    def __len__(self) -> int:
        """Return the number of lines, as an estimate of the number of points."""
        return self.data.count(b"\n")


class BatchItem(NamedTuple):
    """The input for one line of summary.csv."""

    position: int  # 0-based index of that line
    file_name: str
    content: Series | UnparsedFile | str  # a str is the error message of a file that could not be read
    warnings: tuple[AnalysisWarning, ...] = ()  # from reading the file
    reference: ReferenceSeries | None = None


class BatchRecord(NamedTuple):
    """The output for one item: a row of the journal's table `records`."""

    position: int
    failure: str
    converged: bool
    summary: str  # its line of summary.csv
    points: str  # its lines of points.csv


def run_task(analysis: Analysis, items: list[BatchItem]) -> list[BatchRecord]:
    """Return a record for each of `items`."""
    spec, formatter = ModelSpec.from_analysis(analysis), BatchCsvFormatter(analysis)
    with _get_threadpool_controller().limit(limits=1):  # the rounding of a BLAS sum depends on its thread count
        return [_process_item(item, spec, analysis, formatter) for item in items]


def _process_item(item: BatchItem, spec: ModelSpec, analysis: Analysis, formatter: BatchCsvFormatter) -> BatchRecord:
    if isinstance(item.content, UnparsedFile):
        item = _parse_file(item, item.content, analysis)
    if not isinstance(item.content, Series):
        failure = str(item.content)
        summary_line = formatter.format_summary(item.file_name, SeriesResult("", 0, failure))
        return BatchRecord(item.position, failure, False, summary_line, "")
    result, group = try_fit_series(item.content, spec, analysis)
    warnings, contrasts = [*item.warnings, *result.warnings], []
    with np.errstate(all="ignore"):
        if group and item.reference and item.reference.series.name != group.name:
            if reference_group := _fit_reference(item.reference):
                contrasts = compute_contrasts(group, reference_group)
            else:
                warnings.append(
                    AnalysisWarning("reference-not-fitted", "The reference has no fit, so nothing is compared.")
                )
        summary_line = formatter.format_summary(item.file_name, replace(result, warnings=tuple(warnings)), contrasts)
        point_lines = formatter.format_points(item.file_name, item.content, group)
    return BatchRecord(item.position, result.failure, result.converged, summary_line, point_lines)


def _parse_file(item: BatchItem, file: UnparsedFile, analysis: Analysis) -> BatchItem:
    try:
        dataset = build_dataset(load_table(file.data, file.dialect), analysis, defer_series_checks=True)
    except Exception as error:
        return item._replace(content=format_error(error))
    return item._replace(content=dataset.series[0], warnings=dataset.warnings)


@lru_cache(maxsize=2)
def _fit_reference(reference: ReferenceSeries) -> GroupResult | None:
    return try_fit_series(reference.series, ModelSpec.from_analysis(reference.analysis), reference.analysis)[1]


@cache
def _get_threadpool_controller() -> ThreadpoolController:
    return ThreadpoolController()
