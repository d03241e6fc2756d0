"""`batch`: fitting every series of some files, and writing summary.csv and points.csv to a directory."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from inference.batches.csv_formatter import BatchCsvFormatter
from inference.batches.executors import map_on_dask, map_on_processes
from inference.batches.inputs import BatchInputs
from inference.batches.journal import open_journal
from inference.batches.tasks import BatchItem, run_task
from inference.core.errors import InputError
from inference.options.analysis import Analysis
from inference.options.dialect import Dialect

# A task is complete at either limit. Its size affects only the load balance, never a result.
_MAX_SERIES_PER_TASK = 16
_MAX_POINTS_PER_TASK = 2000
_TASK_GROWTH_INTERVAL = 32  # tasks grow by one series after each this many series


@dataclass(frozen=True)
class BatchResult:
    """A finished batch. `summary` and `points` read their CSV files on every access."""

    output_directory: Path
    series_count: int
    failed_count: int
    unconverged_count: int
    resumed_count: int  # finished by an earlier run
    notes: tuple[str, ...]  # from reading the files

    @property
    def summary(self) -> pd.DataFrame:
        """One row for each series."""
        return self._read_csv("summary.csv", ["warning_codes", "warnings", "failure"])

    @property
    def points(self) -> pd.DataFrame:
        """One row for each point."""
        return self._read_csv("points.csv", ["label"])

    def _read_csv(self, file_name: str, text_columns: list[str]) -> pd.DataFrame:
        path = self.output_directory / file_name
        dtypes = dict.fromkeys(["file", "group", *text_columns], str)  # a group can be called 007 or NA
        na_values = {column: [""] for column in pd.read_csv(path, nrows=0) if column not in dtypes}
        return pd.read_csv(path, dtype=dtypes, keep_default_na=False, na_values=na_values, low_memory=False)


def batch(
    data: Any,
    out: str | Path,
    analysis: Analysis | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    dialect: Dialect | None = None,
    progress: Callable[[int, int], None] = lambda finished_count, total_count: None,
    **options: Any,
) -> BatchResult:
    """Fit every group of every file separately. Repeating an interrupted call resumes it.

    Args:
        data: a DataFrame, a path or a list of paths.
        out: the output directory for summary.csv, points.csv and the journal.
        analysis: the analysis that `options` modify.
        workers: the number of local processes; by default one for each core.
        scheduler: the address of a Dask scheduler, to use in place of local processes.
        dialect: how the files are parsed.
        progress: called after each task with the number of finished series and the estimated total.
        **options: fields of `Analysis`.

    Returns:
        The counts of series, and both tables. A series that cannot be fitted has its reason in the column `failure`.

    Raises:
        InputError: if no series can be fitted, if `out` holds other results, or if the workers fail.
    """
    if workers is not None and (workers < 1 or scheduler):
        raise InputError("Give at least 1 worker, or a scheduler, which has workers of its own.")
    analysis, dialect = (analysis or Analysis()).replace_fields(**options), dialect or Dialect()
    output_directory, formatter = Path(out).expanduser(), BatchCsvFormatter(analysis)
    inputs = BatchInputs(data, analysis, dialect)
    fingerprints = {
        "analysis": json.dumps([analysis.model_dump(), dialect.model_dump()], sort_keys=True),
        "data": inputs.compute_digest(),
    }
    with open_journal(output_directory, fingerprints) as journal:
        finished_count = resumed_count = journal.count_records().total
        function = partial(run_task, analysis)
        tasks = _group_into_tasks(item for item in inputs if item.position not in journal)
        results = map_on_dask(function, tasks, scheduler) if scheduler else map_on_processes(function, tasks, workers)
        with closing(results):
            for records in results:
                journal.add_records(records)
                finished_count += len(records)
                progress(finished_count, max(finished_count, inputs.estimate_series_count()))
        counts = journal.count_records()
        if counts.failed == counts.total:
            raise InputError(f"No series could be fitted. The first: {journal.get_first_failure()}")
        journal.write_csv_files(formatter.format_headers())
    unconverged_count = counts.total - counts.failed - counts.converged
    return BatchResult(
        output_directory, counts.total, counts.failed, unconverged_count, resumed_count, tuple(inputs.notes)
    )


def _group_into_tasks(items: Iterable[BatchItem]) -> Iterator[list[BatchItem]]:
    """The first tasks hold one series each, so that a batch of a few slow series also uses every worker."""
    task: list[BatchItem] = []
    for index, item in enumerate(items):
        task.append(item)
        series_limit = min(index // _TASK_GROWTH_INTERVAL, _MAX_SERIES_PER_TASK)
        if len(task) >= series_limit or sum(len(member.content) for member in task) >= _MAX_POINTS_PER_TASK:
            yield task
            task = []
    if task:
        yield task
