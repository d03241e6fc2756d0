"""Printing of a fit on standard output, as text or as JSON."""

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

from app.cli.terminal import escape_control_characters
from app.strict_json import dump_strict_json
from inference.core import AnalysisWarning
from inference.results import format_probability

if TYPE_CHECKING:
    from inference import Fit

MAX_FLAGGED_ROWS = 30


def print_json(value: Any) -> None:
    """Print `value` as strict JSON on one line."""
    print(dump_strict_json(value).decode())


def print_warnings(console: Console, warnings: Iterable[AnalysisWarning]) -> None:
    """Print each warning as a paragraph."""
    for warning in warnings:
        console.print(f"\nWarning: {escape_control_characters(warning.message)}", style="yellow")


def create_console() -> Console:
    """Return a console that interprets no markup, and wraps lines only on a terminal."""
    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 10_000)


def print_summary(fit: Fit) -> None:
    """Print the headline, estimates, modes, inverse predictions, flagged rows and warnings of `fit`."""
    console = create_console()
    console.print(escape_control_characters(fit.headline), style="bold")
    console.print(escape_control_characters(f"n = {fit.n:,}, {fit.n_flagged:,} flagged. {fit.remark}"))
    x_clause = f" against {fit.dataset.x_label}" if fit.analysis.x else ""
    console.print(escape_control_characters(f"Fitted: {fit.dataset.y_label}{x_clause}"))
    for rows in (
        _format_estimates(fit),
        _format_modes(fit),
        _format_inverse_predictions(fit),
        _format_flagged_points(fit),
    ):
        if table := create_table(rows):
            console.print("", table)
    if fit.n_flagged > MAX_FLAGGED_ROWS:
        console.print(f"The {fit.n_flagged - MAX_FLAGGED_ROWS:,} other flagged points are listed by --json.")
    print_warnings(console, fit.warnings)


def create_table(rows: Iterable[dict[str, str]]) -> Table | None:
    """Return `rows` as a table without its empty columns, or None if there is no row."""
    rows = list(rows)
    titles = list(dict.fromkeys(title for row in rows for title in row if any(cells.get(title) for cells in rows)))
    columns = (Column(title, overflow="fold") for title in titles)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(escape_control_characters(row.get(title, "")) for title in titles))
    return table if rows else None


def _format_estimates(fit: Fit) -> Iterator[dict[str, str]]:
    p_greater_by_key = {contrast.key: format_probability(contrast.p_greater) for contrast in fit.contrasts}
    for key, summary in fit.parameters.items():
        yield {
            "Parameter": key,
            "Estimate": summary.text,
            "P(greater)": p_greater_by_key.get(key, ""),
            "ESS": f"{summary.ess:,.0f}",
            "R-hat": f"{summary.rhat:.3f}",
        }


def _format_modes(fit: Fit) -> Iterator[dict[str, str]]:
    for group in fit.groups:
        for number, mode in enumerate(group.modes if len(group.modes) > 1 else (), 1):
            values = ", ".join(f"{name} {summary.format(summary.median)}" for name, summary in mode.summaries.items())
            yield {
                "Group": group.name,
                "Mode": str(number),
                "Weight": format_probability(mode.weight),
                "Medians": values,
            }


def _format_inverse_predictions(fit: Fit) -> Iterator[dict[str, str]]:
    return ({"Group": group, "At y": f"{y:.10g}", "x is": text} for group, y, _, text in fit.read_off)


def _format_flagged_points(fit: Fit) -> Iterator[dict[str, str]]:
    flagged = fit.points[fit.points.flagged].nlargest(MAX_FLAGGED_ROWS, "p_outlier").sort_values("row", kind="stable")
    for point in flagged.itertuples():
        yield {
            "Flagged row": str(point.row),
            "Group": point.group,
            "Label": str(point.label),
            "x": f"{point.x:.10g}" if fit.analysis.x else "",
            "Value": f"{ {-1: '<', 0: '', 1: '>'}[point.limit] }{point.y:.10g}",
            "P(outlier)": format_probability(point.p_outlier),
            "Note": "depends on the scale" if point.depends_on_scale else "",
        }
