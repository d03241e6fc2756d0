"""`steadfit rerun`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from app.cli.fit import fit_and_report
from app.cli.options import ForceOption, JsonOption, OutputOption
from app.cli.terminal import escape_control_characters

if TYPE_CHECKING:
    from inference import Result
    from inference.export import Bundle


def rerun(
    bundle: Annotated[Path, Argument(metavar="DIR", help="A directory or a zip, from --out or the page's Export.")],
    as_json: JsonOption = False,
    out: OutputOption = None,
    force: ForceOption = False,
) -> None:
    """Repeat a saved analysis on its saved data."""
    from inference import read_bundle

    saved_bundle = read_bundle(bundle)
    result = fit_and_report(saved_bundle.table, saved_bundle.analysis, saved_bundle.style, as_json, out, force)
    for note in filter(None, (saved_bundle.version_note, _describe_difference(saved_bundle, result))):
        print(f"Note: {escape_control_characters(note)}", file=sys.stderr)


def _describe_difference(saved_bundle: Bundle, result: Result) -> str:
    """Return a note if the estimates of `result` differ from the saved ones, else ""."""
    if saved_bundle.status == "provisional":
        return "The saved result was provisional. This one ran to its end, so its numbers differ."
    if saved_bundle.medians != {key: summary.median for key, summary in result.parameters.items()}:
        return "The estimates are not identical to the saved ones, which are in the bundle's summary.csv."
    return ""
