"""`steadfit fit`."""

from pathlib import Path
from typing import TYPE_CHECKING

from app.cli.options import FileArgument, ForceOption, JsonOption, OutputOption, add_option_groups
from app.cli.progress import consume_with_progress
from app.cli.report import print_json, print_summary
from app.cli.startup import suspend_garbage_collection
from app.cli.terminal import escape_control_characters
from inference import Analysis
from inference.export import check_output_path
from inference.options import Dialect, Style

if TYPE_CHECKING:
    from inference import Fit, Table


@add_option_groups(analysis=Analysis, dialect=Dialect, style=Style)
def fit(
    file: FileArgument,
    analysis: Analysis,
    dialect: Dialect,
    style: Style,
    as_json: JsonOption = False,
    out: OutputOption = None,
    force: ForceOption = False,
) -> None:
    """Fit a file, and print the estimates and the suspect rows."""
    from inference import load_table

    fit_and_report(load_table(file, dialect), analysis, style, as_json, out, force)


def fit_and_report(
    table: Table, analysis: Analysis, style: Style, as_json: bool, output_path: Path | None, force: bool
) -> Fit:
    """Fit `table`, save the bundle to `output_path` if it is set, and print the result."""
    with suspend_garbage_collection():
        from inference import stream

    if output_path:
        check_output_path(output_path, force)
    result = consume_with_progress(stream(table, analysis, style))
    if output_path:
        result.save(output_path, force=force)
    if as_json:
        print_json(result.to_dict())
    else:
        print_summary(result)
        if output_path:
            print(escape_control_characters(f"\nThe report, figures and tables are in {output_path}."))
    return result
