"""`steadfit batch`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.progress import MofNCompleteColumn, TimeRemainingColumn
from typer import Argument, Exit, Option

from app.cli.options import add_option_groups
from app.cli.progress import show_progress_bar
from app.cli.terminal import escape_control_characters
from inference import Analysis
from inference.options import Dialect

if TYPE_CHECKING:
    from inference.batches import BatchResult

_MAX_NOTES = 10


@add_option_groups(analysis=Analysis, dialect=Dialect)
def batch(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Text tables, workbooks or Parquet files.")],
    out: Annotated[Path, Option(metavar="DIR", help="The directory for summary.csv and points.csv.")],
    analysis: Analysis,
    dialect: Dialect,
    bundle: Annotated[
        Path | None, Option(metavar="DIR", help="Use this saved bundle's analysis. Other options override it.")
    ] = None,
    workers: Annotated[int | None, Option(metavar="N", help="Processes to fit with.  [default: every core]")] = None,
    scheduler: Annotated[str | None, Option(metavar="tcp://HOST:PORT", help="Fit on this Dask cluster.")] = None,
) -> None:
    """Fit every group or file on its own. Run it again to resume."""
    from inference import batch as run_batch

    if bundle:
        analysis, dialect = _merge_bundle_options(bundle, analysis, dialect)
    try:
        with show_progress_bar(MofNCompleteColumn(), "series", TimeRemainingColumn()) as set_progress:
            result = run_batch(
                files, out, analysis, workers=workers, scheduler=scheduler, dialect=dialect, progress=set_progress
            )
    except KeyboardInterrupt:
        print("Interrupted. Run the same command again to go on from here.", file=sys.stderr)
        raise Exit(130) from None
    _print_batch_summary(result)


def _merge_bundle_options(bundle: Path, overrides: Analysis, dialect: Dialect) -> tuple[Analysis, Dialect]:
    """Return the bundle's analysis with `overrides` applied. Its exclusions and `only` apply to its own table alone."""
    from inference import read_bundle
    from inference.dataset import find_time_unit

    bundle_content = read_bundle(bundle)
    saved_analysis = bundle_content.analysis
    unit = dialect.time_unit or find_time_unit(bundle_content.table, saved_analysis)  # the unit of its priors
    if (saved_analysis.exclude or saved_analysis.exclude_units) and not (overrides.exclude or overrides.exclude_units):
        print("Note: the bundle's excluded rows are not carried over. Use --exclude for these data.", file=sys.stderr)
    changes = overrides.model_dump(exclude_unset=True)
    if overrides.curve or overrides.formula:
        changes |= {"curve": overrides.curve, "formula": overrides.formula}
    refiltered_columns = {condition.column for condition in overrides.where}
    changes |= {
        "log": saved_analysis.log or overrides.log,
        "where": [
            *(condition for condition in saved_analysis.where if condition.column not in refiltered_columns),
            *overrides.where,
        ],
        "priors": saved_analysis.priors | overrides.priors,
        "exclude": overrides.exclude,
        "exclude_units": overrides.exclude_units,
        "only": overrides.only,
    }
    return saved_analysis.replace_fields(**changes), dialect.model_copy(update={"time_unit": unit})


def _print_batch_summary(result: BatchResult) -> None:
    for note in result.notes[:_MAX_NOTES]:
        print(f"Note: {escape_control_characters(note)}", file=sys.stderr)
    if len(result.notes) > _MAX_NOTES:
        print(f"And {len(result.notes) - _MAX_NOTES:,} more notes.", file=sys.stderr)
    resumed_clause = f" ({result.resumed_count:,} from an earlier run)" if result.resumed_count else ""
    failure_hint = " (the summary's last column says why)" * bool(result.failed_count)
    converged = result.series_count - result.failed_count - result.unconverged_count
    print(
        f"{result.series_count:,} series{resumed_clause}: {converged:,} converged, "
        f"{result.unconverged_count:,} did not converge, {result.failed_count:,} failed{failure_hint}."
    )
    print(
        escape_control_characters(
            f"The results are in {result.output_directory / 'summary.csv'} and "
            f"{result.output_directory / 'points.csv'}."
        )
    )
