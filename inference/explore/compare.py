"""Runs a comparison: fits every likelihood, or several curves, to the same observations and scores them."""

from collections.abc import Iterator, Sequence
from typing import Any

from inference.core.errors import AnalysisWarning, InputError
from inference.explore.baselines import compute_baselines
from inference.explore.comparison import Comparison
from inference.explore.loo import compute_loo_scores, select_loo_sample
from inference.models.likelihoods import LIKELIHOODS, NOISE_PARAMETER_NAMES, get_likelihood
from inference.models.parameters import parse_user_priors
from inference.models.specification import get_curve
from inference.options.analysis import Analysis
from inference.pipeline import compute_final_result, drop_unused_priors
from inference.results.result import Result
from inference.tables import Table, to_table

# The parts of the reported progress that are assigned to fitting and to scoring.
_FITTING_PROGRESS = 0.7
_SCORING_PROGRESS = 0.25


def stream_comparison(data: Any, analysis: Analysis, against: Sequence[str] = ()) -> Iterator[float | Comparison]:
    """Yield the completed fraction of the work after each step, and finally the `Comparison`.

    Args:
        data: A table, in any form that `fit` accepts.
        analysis: The primary model.
        against: The names of the curves to compare with it. If empty, all likelihoods are compared.

    Raises:
        InputError: If the primary model cannot be fitted. Any other such model is omitted with a warning.
    """
    candidates = _create_curve_candidates(analysis, against) if against else _create_likelihood_candidates(analysis)
    table, fits, fit_warnings, scores = to_table(data), dict[str, Result](), [], {}
    for completed_count, (label, candidate) in enumerate(candidates.items(), 1):
        try:
            fits[label] = _fit_candidate(table, candidate, next(iter(fits.values()), None))
        except InputError as error:
            if not fits:
                raise
            fit_warnings.append(AnalysisWarning("model-not-fitted", f"{label} is left out. {error}"))
        yield _FITTING_PROGRESS * completed_count / len(candidates)
    sample = select_loo_sample(list(fits.values()))
    for label, result in fits.items():
        scores[label] = compute_loo_scores(result, sample.indices)
        yield _FITTING_PROGRESS + _SCORING_PROGRESS * len(scores) / len(fits)
    baselines = compute_baselines(next(iter(fits.values())))
    comparison = Comparison("curve" if against else "likelihood", fits, scores, sample, baselines, tuple(fit_warnings))
    _ = comparison.table_rows, comparison.verdict  # fill the cached properties on the worker thread
    yield comparison


def _fit_candidate(table: Table, analysis: Analysis, primary_result: Result | None) -> Result:
    """Fit `analysis`, and require the groups of `primary_result`: scores are comparable only on the same data."""
    result = compute_final_result(table, analysis)
    if primary_result and [group.name for group in result.groups] != [group.name for group in primary_result.groups]:
        raise InputError("It cannot be fitted to the same groups. Compare the groups one at a time.")
    return result


def _create_likelihood_candidates(analysis: Analysis) -> dict[str, Analysis]:
    """Return an analysis for each likelihood, by label, with `analysis` first.

    A prior applies to every likelihood that has its parameter. The threshold and the rule apply only to `analysis`.
    """
    primary_likelihood = get_likelihood(analysis.likelihood_name)
    noise_parameters = {p.name: p for likelihood in LIKELIHOODS.values() for p in likelihood.parameters}
    parse_user_priors(analysis.priors, [*get_curve(analysis).parameters, *noise_parameters.values()])
    candidates = {primary_likelihood.label: analysis} | {
        likelihood.label: analysis.replace_fields(likelihood=likelihood.name, threshold=None, rule=None)
        for likelihood in LIKELIHOODS.values()
        if likelihood is not primary_likelihood
    }
    return {label: drop_unused_priors(candidate) for label, candidate in candidates.items()}


def _create_curve_candidates(analysis: Analysis, curve_names: Sequence[str]) -> dict[str, Analysis]:
    """Return an analysis for each curve, by label, with `analysis` first.

    Priors on curve parameters apply only to `analysis`: a name such as `amplitude` differs in meaning between curves.
    """
    primary_curve = get_curve(analysis)
    candidates = {primary_curve.label: analysis}
    for name in curve_names:
        candidate = analysis.replace_fields(curve=name, formula=None).keep_priors(NOISE_PARAMETER_NAMES)
        if (curve := get_curve(candidate)).name == primary_curve.name:
            continue
        if curve.option:  # an option such as `degree` belongs to the curve that accepts it
            candidate = candidate.replace_fields(**{curve.option: getattr(analysis, curve.option)})
            candidates[primary_curve.label] = candidates[primary_curve.label].replace_fields(**{curve.option: None})
        candidates[curve.label] = candidate
    if len(candidates) == 1:
        raise InputError(f"The curve is {primary_curve.name} already. Name another to compare it with.")
    return candidates
