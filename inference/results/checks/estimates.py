"""Checks that the sampler converged, that the posterior has one mode, and that the data support the estimates."""

from collections.abc import Iterator

from inference.core.errors import AnalysisWarning
from inference.options.analysis import Analysis
from inference.results.group_result import GroupResult
from inference.results.text import format_competing_solutions, has_competing_solutions

# These thresholds are empirical.
_MIN_DEGREES_OF_FREEDOM = 4  # observations minus free curve parameters
_MAX_OUTLIER_FRACTION = 0.25
_MIN_OUTLIER_COUNT = 3  # for a warning about their fraction
_MIN_OUTLIER_MODEL_ESS = 300

_MAX_LISTED_ROWS = 12


def check_convergence(group: GroupResult, _: Analysis) -> Iterator[AnalysisWarning]:
    """Warn if the fit, or the auxiliary fit for the outlier probabilities, did not converge."""
    posterior, outlier_posterior = group.posterior, group.outliers.posterior
    if not posterior.converged:
        name, diagnostics = min(posterior.diagnostics.items(), key=lambda item: item[1].ess)
        coverage_text = "" if posterior.is_covered else ", and part of the posterior is barely explored"
        yield AnalysisWarning(
            "not-converged",
            f"The fit did not converge within its budget: {name} has {diagnostics.ess:.0f} effective draws "
            f"of {posterior.sampler_info.target_ess} and R-hat {diagnostics.rhat:.3f}{coverage_text}. "
            "Do not quote these numbers. Narrow the priors, fix a parameter that the data cannot determine, "
            "or use a simpler curve.",
        )
    elif not outlier_posterior.converged and (
        outlier_posterior.ess < _MIN_OUTLIER_MODEL_ESS or not outlier_posterior.is_covered
    ):
        yield AnalysisWarning(
            "rough-flags",
            "The estimates converged, but the mixture fit that gives the outlier probabilities did not, "
            "so those are approximate.",
            {"likelihood": group.outliers.likelihood.name},
            "Fit the mixture in full",
        )


def check_multimodality(group: GroupResult, _: Analysis) -> Iterator[AnalysisWarning]:
    """Warn if another curve is credible without the high-leverage observations, or the posterior has several modes."""
    if (alternative := group.alternative) is not None:
        row_numbers = ", ".join(map(str, alternative.series.row_numbers[alternative.flagged][:_MAX_LISTED_ROWS]))
        message = (
            f"{format_competing_solutions(group)}. Points at extreme x can dominate a fit; "
            f"the suspects are rows {row_numbers}."
        )
        yield AnalysisWarning(
            "rival-fits", message, {"likelihood": alternative.likelihood.name}, "Let them ignore the curve"
        )
    elif has_competing_solutions(group):
        message = (
            f"{format_competing_solutions(group)}. Quote them all, not their average, "
            "or narrow the prior if you know more."
        )
        yield AnalysisWarning("several-modes", message)


def check_identifiability(group: GroupResult, _: Analysis) -> Iterator[AnalysisWarning]:
    """Warn if the data bound a parameter on one side only."""
    if descriptions := [f"{name} is {summary.text}" for name, summary in group.summaries.items() if summary.bound]:
        yield AnalysisWarning(
            "only-bounded",
            f"The data give only a bound: {'; '.join(descriptions)}. "
            "Measure over a wider range of x, or fix a parameter that you know.",
        )


def check_observation_count(group: GroupResult, _: Analysis) -> Iterator[AnalysisWarning]:
    """Warn if there are too few residual degrees of freedom to identify outliers."""
    count = len(group.series)
    if count - len(group.free_curve_names) < _MIN_DEGREES_OF_FREEDOM:
        yield AnalysisWarning(
            "too-few",
            f"{count} value{'s are' if count > 1 else ' is'} too few: the data cannot decide which are outliers, "
            "and the interval depends on the priors. Measure more.",
        )


def check_ties(group: GroupResult, _: Analysis) -> Iterator[AnalysisWarning]:
    """Warn if so many responses are tied that the default prior of sigma has a raised lower bound."""
    if tie_fraction := group.outliers.residual_scale.tie_fraction:
        yield AnalysisWarning(
            "ties",
            f"{tie_fraction:.0%} of the values are tied at one number, as with scores or counts. By default the "
            "scatter is kept near the ordinary SD, so that the other values are not taken for outliers.",
        )


def check_outlier_fraction(group: GroupResult, _: Analysis) -> Iterator[AnalysisWarning]:
    """Warn if too many observations are probable outliers, not counting those that skew explains."""
    outliers = group.outliers
    is_probable_outlier = (
        group.p_outlier >= outliers.default_threshold
        if "f_bad" in outliers.likelihood.constants
        else group.p_outlier > 0.5
    )
    count = int((is_probable_outlier & ~outliers.is_explained_by_skew).sum())
    if count >= _MIN_OUTLIER_COUNT and count > _MAX_OUTLIER_FRACTION * len(group.series):
        yield AnalysisWarning(
            "many-suspects",
            f"{count} of {len(group.series)} points are suspect, too many to call outliers. "
            "Look for a second population, a missing group or a wrong curve.",
        )
