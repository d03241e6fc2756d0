"""Fitting one series of a batch, so that an error becomes its result and does not stop the batch."""

from dataclasses import dataclass, field

import numpy as np

from inference.core.cancellation import CancelledError
from inference.core.errors import AnalysisWarning, InputError
from inference.dataset import check_observations
from inference.dataset.series import Series
from inference.models.specification import ModelSpec
from inference.options.analysis import Analysis
from inference.pipeline import fit_series
from inference.results.checks import run_checks
from inference.results.group_result import GroupResult
from inference.results.summary import Summary


@dataclass(frozen=True)
class SeriesResult:
    """The summary of one series, without its draws."""

    name: str
    point_count: int
    failure: str = ""  # the error message, if the series could not be fitted
    flagged_count: int = 0
    converged: bool = False
    summaries: dict[str, Summary] = field(default_factory=dict)  # by parameter name
    warnings: tuple[AnalysisWarning, ...] = ()


def try_fit_series(series: Series, spec: ModelSpec, analysis: Analysis) -> tuple[SeriesResult, GroupResult | None]:
    """Return the summary and the final group view of `series`, or its failure and None. Only cancellation raises."""
    try:
        with np.errstate(all="ignore"):
            check_observations(series.y, series.row_numbers, analysis)
            *_, group = fit_series(series, spec, analysis)
            summaries = group.summaries | ({"epoch": group.epoch} if group.epoch else {})
            flagged_count, warnings = int(group.flagged.sum()), tuple(run_checks(group, analysis))
            return SeriesResult(
                series.name, len(series), "", flagged_count, group.converged, summaries, warnings
            ), group
    except CancelledError:
        raise
    except Exception as error:
        return SeriesResult(series.name, len(series), format_error(error)), None


def format_error(error: Exception) -> str:
    """Return the text of the `failure` column. Any exception but InputError is reported as an internal error."""
    if isinstance(error, InputError):
        return str(error)
    return f"Steadfit failed here, through no fault of your data ({type(error).__name__}: {error})."
