"""`steadfit compare`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Option

from app.cli.options import FileArgument, JsonOption, add_option_groups
from app.cli.progress import consume_with_progress
from app.cli.report import create_console, create_table, print_json, print_warnings
from app.cli.startup import suspend_garbage_collection
from app.cli.terminal import escape_control_characters
from inference import Analysis
from inference.options import Dialect

if TYPE_CHECKING:
    from inference.explore import Comparison


@add_option_groups(analysis=Analysis, dialect=Dialect)
def compare(
    file: FileArgument,
    analysis: Analysis,
    dialect: Dialect,
    against: Annotated[
        list[str] | None, Option(metavar="CURVE", help="Compare curves instead: yours with this one. Repeatable.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Fit every likelihood, and say whether the conclusion depends on the choice."""
    with suspend_garbage_collection():
        from inference import load_table
        from inference.explore import stream_comparison

    steps = stream_comparison(load_table(file, dialect), analysis, against or ())
    comparison = consume_with_progress(steps, lambda step: step if isinstance(step, float) else 1.0)
    assert not isinstance(comparison, float)
    if as_json:
        return print_json(comparison.to_dict())
    console = create_console()
    console.print(escape_control_characters(comparison.verdict), style="bold")
    for rows in (_format_scores(comparison), _format_estimates(comparison)):
        console.print("", create_table(rows) or "")
    print_warnings(console, comparison.warnings)


def _format_scores(comparison: Comparison) -> Iterator[dict[str, str]]:
    for entry in comparison.table_rows:
        row = {"Model": entry.label}
        if loo := entry.loo_summary:
            row |= {"Score (elpd)": loo.text, "Behind the best": loo.difference_text, "Refits": str(loo.refit_count)}
        yield row | {"Flagged rows": comparison.format_flagged_rows(entry)}


def _format_estimates(comparison: Comparison) -> Iterator[dict[str, str]]:
    if comparison.between == "curve":
        yield from (
            {"Model": entry.label, "Estimate": comparison.format_headline(entry)} for entry in comparison.table_rows
        )
        return
    for key in comparison.headline_keys:
        for entry in comparison.table_rows:
            if key in entry.estimates:
                yield {"Model": entry.label, "Parameter": key, "Estimate": entry.estimates[key].text}
