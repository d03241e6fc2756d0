"""The methods paragraph (methods.txt), generated from the analysis and its result."""

from collections.abc import Iterable, Iterator

import numpy as np

from inference.core.formatting import format_count
from inference.export.manifest import get_versions
from inference.export.status import format_status_warning
from inference.options.rows import describe_filters
from inference.results import text
from inference.results.result import Result

_MAX_LIST_LENGTH = 20
_MAX_GROUP_VARIANTS = 3  # formulas or sets of priors that are written out
_REPORTED_WARNING_CODES = ("set-aside", "limit-errors", "carried-down")

# By citation. A reference is listed if its citation occurs in the paragraph.
_REFERENCES = {
    "Box & Tiao 1968": "Box GEP, Tiao GC (1968). A Bayesian approach to some outlier problems. Biometrika 55, 119–129.",
    "Foreman-Mackey et al. 2013": "Foreman-Mackey D, Hogg DW, Lang D, Goodman J (2013). emcee: the MCMC hammer. "
    "Publications of the Astronomical Society of the Pacific 125, 306–312.",
    "Hogg et al. 2010": "Hogg DW, Bovy J, Lang D (2010). Data analysis recipes: fitting a model to data. "
    "arXiv:1008.4686.",
    "Lange et al. 1989": "Lange KL, Little RJA, Taylor JMG (1989). Robust statistical modeling using the t "
    "distribution. Journal of the American Statistical Association 84, 881–896.",
    "ter Braak 2006": "ter Braak CJF (2006). A Markov chain Monte Carlo version of the genetic algorithm Differential "
    "Evolution: easy Bayesian computing for real parameter spaces. Statistics and Computing 16, 239–249.",
    "Vehtari et al. 2021": "Vehtari A, Gelman A, Simpson D, Carpenter B, Bürkner P-C (2021). Rank-normalization, "
    "folding, and localization: an improved R-hat for assessing convergence of MCMC. Bayesian Analysis 16, 667–718.",
}


def format_methods(fit: Result) -> str:
    """Return the methods paragraph, followed by its references."""
    paragraph = format_paragraph(fit)
    return "\n".join([paragraph, "", "References", *list_references(paragraph), ""])


def format_paragraph(fit: Result) -> str:
    sections = (_describe_data, _describe_model, _describe_priors, _describe_sampling, _describe_flags)
    sentences = [sentence for describe_section in sections for sentence in describe_section(fit)]
    return " ".join(filter(None, [format_status_warning(fit), *sentences, _describe_software()]))


def list_references(paragraph: str) -> list[str]:
    cited = [reference for citation, reference in _REFERENCES.items() if citation in paragraph]
    return [*cited, f"Steadfit, version {get_versions()['steadfit']} (software)."]


def _join_items(items: Iterable[str], max_count: int = _MAX_LIST_LENGTH) -> str:
    """Return "a, b and c", or "a, b and 5 more" if there are more than `max_count` items."""
    items = list(items)
    *leading, last = items if len(items) <= max_count else [*items[:max_count], f"{len(items) - max_count:,} more"]
    return f"{', '.join(leading)} and {last}" if leading else last


def _format_range(values: Iterable[float], format_spec: str) -> str:
    """Return "minimum to maximum", or one number if both have the same text."""
    values = sorted(values)
    return " to ".join(dict.fromkeys(format(value, format_spec) for value in (values[0], values[-1])))


def _describe_data(fit: Result) -> Iterator[str]:
    analysis, dataset = fit.analysis, fit.dataset
    y_label = dataset.y_label if len(analysis.y) == 1 else _join_items(analysis.y)
    x_clause = f" against {dataset.x_label}" if analysis.x else ""
    filters = describe_filters(analysis.where)
    filter_clause = f", from the rows where {filters}" if filters else ""
    yield f"We analysed {format_count(fit.n, 'value')} of {y_label}{x_clause}{filter_clause}."
    if analysis.average_by:
        yield f"Each value is the mean of the readings of one {analysis.average_by}{' at one x' * bool(analysis.x)}."
    if dataset.is_grouped:
        group_sizes = _join_items(f"{group.name} (n = {len(group.series):,})" for group in fit.groups)
        yield f"Each group was fitted separately: {group_sizes}."
    if fit.contrasts:
        yield f"Groups were compared with {fit.contrasts[0].reference} through their posterior draws."
    if dataset.exclusions:
        exclusions = [f"{subject} ({reason or 'no reason given'})" for subject, reason, _ in dataset.exclusions]
        row_count = format_count(len(dataset.excluded_rows), "row")
        yield f"We excluded {row_count} before fitting: {_join_items(exclusions, len(exclusions))}."
    yield from (warning.message for warning in dataset.warnings if warning.code in _REPORTED_WARNING_CODES)
    yield from (warning.message for warning in fit.unfitted_warnings[:_MAX_LIST_LENGTH])
    if censored_count := int(np.count_nonzero(fit.points["limit"])):
        yield f"Values beyond a detection limit ({censored_count:,}) were treated as censored."


def _describe_model(fit: Result) -> Iterator[str]:
    first_group = fit.groups[0]
    curve, likelihood = first_group.curve, first_group.likelihood
    formulas = _join_items(dict.fromkeys(f"y = {group.formula}" for group in fit.groups), _MAX_GROUP_VARIANTS)
    yield f"The model was {formulas} ({curve.label.lower()}){', fitted on the log scale' * fit.analysis.log}."
    yield f"Scatter about it followed {likelihood.methods_text}; this is the {likelihood.label} likelihood."
    if likelihood.constants:
        yield f"It fixes {_join_items(f'{name} at {value:g}' for name, value in likelihood.constants.items())}."
    if weight := first_group.gross_error_weight:
        yield f"A third, Cauchy component of weight {weight:g} allowed for gross errors."
    if fit.analysis.error:
        yield f"The measurement errors in {fit.analysis.error} were added in quadrature to the fitted scatter."


def _describe_priors(fit: Result) -> Iterator[str]:
    """List the priors that all groups share, then the others: default priors depend on each group's data."""
    priors_by_group = {
        group.name: {f"{name} ~ {parameter.prior_text}": parameter for name, parameter in group.parameters.items()}
        for group in fit.groups
    }
    first_priors = priors_by_group[fit.groups[0].name]
    shared_priors = [text for text in first_priors if all(text in priors for priors in priors_by_group.values())]
    if user_priors := [text for text in shared_priors if not first_priors[text].is_default]:
        yield f"We set the priors {_join_items(user_priors)}."
    if default_priors := [text for text in shared_priors if first_priors[text].is_default]:
        yield f"Default priors, scaled to the data where they have units, were {_join_items(default_priors)}."
    if len(shared_priors) == len(first_priors):
        return
    if len(priors_by_group) > _MAX_GROUP_VARIANTS:
        yield "The remaining priors were scaled to each group's data, and are listed in results.xlsx."
    else:
        clauses = (
            f"for {name}, {_join_items(text for text in priors if text not in shared_priors)}"
            for name, priors in priors_by_group.items()
        )
        yield f"The remaining priors were scaled to each group's data: {'; '.join(clauses)}."


def _describe_sampling(fit: Result) -> Iterator[str]:
    sampler_info = fit.groups[0].sampler_info
    draw_counts = _format_range((group.posterior.draw_count for group in fit.groups), ",")
    yield (
        f"The posterior was sampled with {sampler_info.description}, for {draw_counts} draws"
        f"{' a group' * (len(fit.groups) > 1)} (seed {fit.analysis.seed})."
    )
    summaries = [summary for group in fit.groups for summary in group.summaries.values()]
    min_ess, max_rhat = min(summary.ess for summary in summaries), max(summary.rhat for summary in summaries)
    yield (
        f"The least effective sample size was {min_ess:,.0f} (target {fit.analysis.ess:,}) and "
        f"the largest rank-normalised R-hat {max_rhat:.3f} (limit {sampler_info.rhat_limit}; "
        f"Vehtari et al. 2021). The run {'converged' if fit.converged else 'had not converged'}."
    )
    yield "Estimates are posterior medians with central 95% credible intervals."
    for group in [group for group in fit.groups if text.has_competing_solutions(group)][:_MAX_LIST_LENGTH]:
        yield f"{group.name and f'{group.name}: '}{text.format_competing_solutions(group)}."


def _describe_flags(fit: Result) -> Iterator[str]:
    likelihood = fit.groups[0].likelihood
    if not likelihood.has_outlier_component:
        yield "Outlier probabilities came from a fit of the same curve with a normal mixture (Box & Tiao 1968)."
    thresholds = _format_range((group.threshold for group in fit.groups), "g")
    group_clause = ", by group size" if " to " in thresholds else ""
    rule = f"its posterior probability of being an outlier was at least {thresholds}{group_clause}"
    if fit.analysis.rule == "goodness":
        rule = "its posterior mean goodness lay more than 2 SD below the average of all points"
    yield f"A point was flagged if {rule}."
    if exempt_count := int(fit.points["depends_on_scale"].sum()):
        yield f"Points that met this rule but are ordinary on the log scale ({exempt_count:,}) were not flagged."
    if not fit.n_flagged:
        yield f"None of the {fit.n:,} points was flagged, and all were kept in the fit."
        return
    rows = _list_flagged_rows(fit)
    row_clause = f" (row{'s' * (len(rows) > 1)} {_join_items(rows)})" if len(rows) <= _MAX_LIST_LENGTH else ""
    weighting = "down-weighted by the likelihood" if likelihood.is_robust else "at full weight"
    yield (
        f"Of the {fit.n:,} points, {fit.n_flagged:,} {'was' if fit.n_flagged == 1 else 'were'} flagged{row_clause}. "
        f"Flagged points were kept in the fit, {weighting}."
    )


def _describe_software() -> str:
    versions = get_versions()
    dependencies = ", ".join(f"{name} {version}" for name, version in versions.items() if name != "steadfit")
    return f"The analysis used Steadfit {versions['steadfit']} ({dependencies})."


def _list_flagged_rows(fit: Result) -> list[str]:
    """Return the flagged row numbers, each with its column if a row has several y columns."""
    points = fit.points[fit.points["flagged"]].sort_values("row", kind="stable")
    if len(fit.analysis.y) == 1:
        return [str(row) for row in points["row"].unique()]
    cells = zip(points["row"], points["label"], points["group"], strict=True)
    return [f"{row} of {label if label in fit.analysis.y else group or label}" for row, label, group in cells]
