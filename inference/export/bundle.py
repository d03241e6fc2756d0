"""Generates the files of a bundle, for the page, the command line and the Python API."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from inference.core.errors import InputError
from inference.export.bundle_reader import DATA_FILE, MANIFEST_FILE, MAX_UNCOMPRESSED_BYTES, read_manifest
from inference.export.draws import build_draws_table, to_netcdf
from inference.export.figures import generate_figures
from inference.export.manifest import Manifest, get_versions, serialize_manifest
from inference.export.methods import format_methods
from inference.export.output_directory import write_files
from inference.export.rendering import IMAGE_FORMATS
from inference.export.report import render_report
from inference.export.spreadsheets import to_csv, to_workbook
from inference.export.status import format_status_warning, get_status
from inference.export.table_json import serialize_table
from inference.export.tables import build_priors_table, build_rows_table, build_summary_table
from inference.options.style import Style
from inference.results.result import Result

MAX_WORKBOOK_CELLS = 500_000  # of the points; a larger workbook is slow to write and to open

_SCRIPT_TEMPLATE = '''"""Repeats this analysis on the data beside it. It needs Steadfit."""
{status_comment}
from pathlib import Path

from inference import fit, read_bundle

data = read_bundle(Path(__file__).parent).table
result = fit(
    data,
{keywords})
print(result)
print(result.summary_table().to_string(index=False))
'''


def save_bundle(
    fit: Result, target: Path, style: Style, overlay_results: Mapping[str, Result], force: bool = False
) -> None:
    """Write the bundle to the directory or zip file `target`. With `force`, it replaces an earlier bundle there."""
    target = target.expanduser()
    stale_names: tuple[str, ...] = ()
    with suppress(InputError):  # `target` contains no bundle
        stale_names = read_manifest(target).files
    write_files(target, generate_bundle_files(fit, style, overlay_results), force, stale_names)


def generate_bundle_files(
    fit: Result, style: Style, overlay_results: Mapping[str, Result]
) -> Iterator[tuple[str, bytes]]:
    """Lazily yield the relative path and the content of each file, with the manifest last.

    Args:
        overlay_results: The fits of `style.overlays`, by legend label.
    """
    names = []
    for name, content in _generate_result_files(fit, style, overlay_results):
        names.append(name)
        yield name, content
    medians = {key: summary.median for key, summary in fit.parameters.items()}
    manifest = Manifest(fit.analysis, style, get_status(fit), get_versions(), medians, tuple(names))
    yield MANIFEST_FILE, json.dumps(serialize_manifest(manifest), indent=2).encode() + b"\n"


def _generate_result_files(
    fit: Result, style: Style, overlay_results: Mapping[str, Result]
) -> Iterator[tuple[str, bytes]]:
    yield DATA_FILE, _encode_data(fit)
    report_figures = []
    for name, caption, figure in generate_figures(fit, style, overlay_results):
        images = {image_format: figure.to_bytes(image_format) for image_format in IMAGE_FORMATS}
        report_figures.append((caption, images["svg"]))
        yield from ((f"figures/{name}.{image_format}", image) for image_format, image in images.items())
    yield "report.html", _encode_text(render_report(fit, style, report_figures))
    summary, rows = build_summary_table(fit), build_rows_table(fit)
    yield "summary.csv", to_csv(summary)
    yield "points.csv", to_csv(rows)
    yield (
        "results.xlsx",
        to_workbook({"summary": summary, **_build_point_sheets(rows), "priors": build_priors_table(fit)}),
    )
    yield "draws.csv", to_csv(build_draws_table(fit))
    yield "draws.nc", to_netcdf(fit)
    yield "methods.txt", _encode_text(format_methods(fit))
    yield "repeat.py", _encode_text(_format_script(fit))


def _encode_text(text: str) -> bytes:
    return text.encode(errors="replace")


def _encode_data(fit: Result) -> bytes:
    content = json.dumps(serialize_table(fit.dataset.table), separators=(",", ":")).encode()
    if len(content) > MAX_UNCOMPRESSED_BYTES[DATA_FILE]:
        raise InputError(
            f"The table takes more than a bundle's limit of {MAX_UNCOMPRESSED_BYTES[DATA_FILE] // 1024**2} MB. "
            "Keep only the rows and columns that you need."
        )
    return content


def _build_point_sheets(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return one sheet of all `rows` or, above `MAX_WORKBOOK_CELLS`, one of the flagged rows and one with a note."""
    if rows.size <= MAX_WORKBOOK_CELLS:
        return {"points": rows}
    flagged_rows = rows[rows["flagged"]].head(MAX_WORKBOOK_CELLS // rows.shape[1])
    note = f"This workbook has {len(flagged_rows):,} of the {rows['flagged'].sum():,} flagged rows."
    return {
        "flagged points": flagged_rows,
        "note": pd.DataFrame({"note": [note, f"All {len(rows):,} rows are in points.csv."]}),
    }


def _format_script(fit: Result) -> str:
    options: dict[str, Any] = fit.analysis.model_dump(exclude_defaults=True) | {"seed": fit.analysis.seed}
    keywords = "".join(f"    {name}={value!r},\n" for name, value in options.items())
    status_comment = "" if fit.converged else f"# The saved result was {format_status_warning(fit)}\n"
    return _SCRIPT_TEMPLATE.format(keywords=keywords, status_comment=status_comment)
