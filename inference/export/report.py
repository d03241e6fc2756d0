"""A result as HTML: a self-contained report without scripts, and the output of a notebook cell."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

from assets import create_template_environment
from inference.export.figures import MAX_GROUP_COUNT, generate_figures
from inference.export.inverse_prediction import compute_inverse_predictions
from inference.export.methods import format_paragraph, list_references
from inference.export.status import format_status_warning
from inference.export.tables import build_priors_table
from inference.options.style import Style
from inference.results.formatting import format_probability
from inference.results.result import Result
from inference.results.summary import format_rounded

_MAX_FLAGGED_ROWS = 500

_TEMPLATES = create_template_environment("templates")
_TEMPLATES.filters |= {
    "to_data_url": lambda svg: f"data:image/svg+xml;base64,{b64encode(svg).decode()}",
    "format_probability": format_probability,
    "format_to_scale": lambda value, scale: format_rounded(value, abs(scale) / 100),
    "format_integer": lambda number: f"{number:,.0f}",
}


def render_report(fit: Result, style: Style, figures: Sequence[tuple[str, bytes]]) -> str:
    """Return report.html. `figures` has the caption and the SVG of each figure, starting with the data figure."""
    flagged_points = fit.points[fit.points["flagged"]].nlargest(_MAX_FLAGGED_ROWS, "p_outlier")
    methods = format_paragraph(fit)
    return _TEMPLATES.get_template("report.html").render(
        **_build_common_context(fit),
        figures=figures,
        max_group_count=MAX_GROUP_COUNT,
        flagged_points=list(flagged_points.sort_values("row", kind="stable").itertuples()),
        has_labels=fit.groups[0].series.labels is not None,
        modes=fit.modes,
        inverse_predictions=list(compute_inverse_predictions(fit, style.read_off)),
        priors=list(build_priors_table(fit).itertuples()),
        methods=methods,
        references=list_references(methods),
    )


def render_notebook_output(fit: Result) -> str:
    """Return the headline, the data figure, the estimates and the warnings."""
    svg = next(generate_figures(fit, Style(), {})).figure.to_bytes("svg")
    return _TEMPLATES.get_template("notebook.html").render(**_build_common_context(fit), svg=svg)


def _build_common_context(fit: Result) -> dict[str, Any]:
    descriptions = {
        fit.get_parameter_key(name, group): parameter.label
        for group in fit.groups
        for name, parameter in group.parameters.items()
    }
    descriptions |= {contrast.key: contrast.kind.capitalize() for contrast in fit.contrasts}
    descriptions |= {fit.get_parameter_key("epoch", group): "Time of a peak" for group in fit.groups if group.epoch}
    return {
        "fit": fit,
        "status_warning": format_status_warning(fit),
        "descriptions": descriptions,
        "p_greater": {contrast.key: contrast.p_greater for contrast in fit.contrasts},
    }
