"""Formatting the lines of a batch's summary.csv and points.csv."""

import csv
import io
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

from inference.batches.series_result import SeriesResult
from inference.dataset.series import Series
from inference.models.specification import ModelSpec
from inference.options.analysis import Analysis
from inference.pipeline import get_parameter_names
from inference.results.contrasts import Contrast
from inference.results.group_result import GroupResult
from inference.results.points import build_point_columns
from inference.results.summary import Summary
from inference.tables.spreadsheet import escape_formula

# Fields of `Summary`.
_PARAMETER_STATISTICS = ("median", "lower", "upper", "mean", "sd")
_CONTRAST_STATISTICS = ("median", "lower", "upper")
# Keys of `build_point_columns`, in the order of points.csv.
_OBSERVATION_COLUMNS = ("group", "row", "label", "x", "y", "error", "limit")
_POINT_COLUMNS = (*_OBSERVATION_COLUMNS, "fitted", "residual", "p_outlier", "flagged", "depends_on_scale")


class BatchCsvFormatter:
    """The columns depend only on the analysis, so that lines from different workers and runs can be concatenated."""

    def __init__(self, analysis: Analysis) -> None:
        spec = ModelSpec.from_analysis(analysis)
        fixed_names = {name for name, prior in spec.user_priors.items() if prior.is_fixed}
        curve_parameters = [parameter for parameter in spec.curve.parameters if parameter.name not in fixed_names]
        free_names = [name for name in get_parameter_names(analysis) if name not in fixed_names]
        self._analysis = analysis
        self._estimate_names = free_names + ["epoch"] * spec.curve.is_periodic
        self._contrast_keys = [
            (parameter.name, kind)
            for parameter in (curve_parameters if analysis.reference is not None else ())
            for kind in ("difference", "ratio")[: 1 + parameter.has_true_zero]
        ]

    def format_headers(self) -> tuple[str, str]:
        """Return the header lines of summary.csv and points.csv."""
        columns = ["file", "group", "n", "flagged"]
        columns += [f"{name}_{statistic}" for name in self._estimate_names for statistic in _PARAMETER_STATISTICS]
        columns += [
            f"{name}_{kind}_{statistic}" for name, kind in self._contrast_keys for statistic in _CONTRAST_STATISTICS
        ]
        columns += ["converged", "ess", "rhat", "warning_codes", "warnings", "failure"]
        return _format_lines([columns]), _format_lines([["file", *_POINT_COLUMNS]])

    def format_summary(self, file_name: str, result: SeriesResult, contrasts: Iterable[Contrast] = ()) -> str:
        """Return the line of summary.csv for one series."""
        summaries = result.summaries
        contrast_summaries: dict[tuple[str, str], Summary] = {
            (contrast.parameter, contrast.kind): contrast.summary for contrast in contrasts
        }
        cells: list[Any] = [
            file_name,
            result.name,
            result.point_count,
            None if result.failure else result.flagged_count,
        ]
        for name in self._estimate_names:
            cells += _get_statistics(summaries.get(name), _PARAMETER_STATISTICS)
        for key in self._contrast_keys:
            cells += _get_statistics(contrast_summaries.get(key), _CONTRAST_STATISTICS)
        cells += [
            result.converged,
            min((float(summary.ess) for summary in summaries.values()), default=None),
            max((float(summary.rhat) for summary in summaries.values()), default=None),
            " ".join(warning.code for warning in result.warnings),
            " ".join(warning.message for warning in result.warnings),
            " ".join(result.failure.split()),
        ]
        return _format_lines([cells])

    def format_points(self, file_name: str, series: Series, group: GroupResult | None) -> str:
        """Return the lines of points.csv for one series. If `group` is None, its result cells are empty."""
        columns = build_point_columns(series, group)
        is_empty = {"label": series.labels is None, "x": not self._analysis.x, "error": not self._analysis.error}
        cells = (
            repeat(None) if name not in columns or is_empty.get(name) else columns[name].tolist()
            for name in _POINT_COLUMNS
        )
        return _format_lines(zip(repeat(file_name), *cells))


def _get_statistics(summary: Summary | None, names: Sequence[str]) -> list[float | None]:
    return [getattr(summary, name) if summary else None for name in names]


def _format_lines(rows: Iterable[Iterable[Any]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(
        [escape_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return buffer.getvalue().encode(errors="replace").decode()  # a file name need not be valid Unicode
