"""A batch for the page's overview: it runs on the caller's thread and writes no files."""

from collections.abc import Iterator

from inference.batches.series_result import SeriesResult, try_fit_series
from inference.core.cancellation import raise_if_cancelled
from inference.dataset import build_dataset
from inference.models.specification import ModelSpec
from inference.options.analysis import Analysis
from inference.tables import Table


def fit_each_group(table: Table, analysis: Analysis, start_index: int = 0) -> Iterator[SeriesResult]:
    """Fit the groups separately in order of first appearance, from `start_index`, and yield the result of each."""
    spec = ModelSpec.from_analysis(analysis)
    for series in build_dataset(table, analysis, defer_series_checks=True).series[start_index:]:
        raise_if_cancelled()
        yield try_fit_series(series, spec, analysis)[0]
