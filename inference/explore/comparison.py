"""The result of a comparison: several models of the same observations, with their scores and baselines."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from inference.core.arrays import BoolArray
from inference.core.errors import AnalysisWarning
from inference.explore.baselines import Baseline, Estimate
from inference.explore.loo import LooSample, LooScores
from inference.explore.loo_summary import LooSummary
from inference.explore.verdict import format_verdict
from inference.results.result import Result
from inference.results.text import get_headline_names

# A model is clearly worse if its elpd difference exceeds both of these. The standard error of a difference below 4 is
# underestimated (Sivula et al. 2020).
_MIN_ELPD_DIFFERENCE = 4
_MIN_STANDARD_ERRORS = 2
_MIN_OBSERVATION_COUNT = 8  # empirical: with fewer, the standard error is too uncertain to rank models
_MAX_LISTED_ROWS = 12
_MAX_HEADLINE_KEYS = 3


@dataclass(frozen=True)
class ComparisonRow:
    """One row of the comparison table: a fitted model, or a baseline, which has no fit and no score."""

    label: str
    estimates: dict[str, Estimate]
    flagged: BoolArray  # in the order of `Result.points`
    fit: Result | None = None
    loo_summary: LooSummary | None = None


@dataclass(frozen=True, repr=False)
class Comparison:
    """Fits of several likelihoods or curves to the same observations, ranked by leave-one-out cross-validation."""

    between: Literal["likelihood", "curve"]
    fits: dict[str, Result]  # by label, with the primary model first
    scores: dict[str, LooScores]
    sample: LooSample
    baselines: tuple[Baseline, ...]  # for the primary model's curve
    fit_warnings: tuple[AnalysisWarning, ...] = ()  # one for each model that could not be fitted

    def __repr__(self) -> str:
        return f"<Comparison: {self.verdict}>"

    @property
    def primary_fit(self) -> Result:
        """The fit of the analysis that the user specified."""
        return next(iter(self.fits.values()))

    @property
    def can_rank(self) -> bool:
        """Whether there are enough observations to rank the models."""
        return self.sample.observation_count >= _MIN_OBSERVATION_COUNT

    @cached_property
    def loo_summaries(self) -> dict[str, LooSummary]:
        """The score of each model, by label."""
        best_scores = max(self.scores.values(), key=lambda scores: self.sample.estimate_total(scores.elpd)[0])
        return {label: self._summarize_scores(scores, best_scores) for label, scores in self.scores.items()}

    @cached_property
    def table_rows(self) -> tuple[ComparisonRow, ...]:
        """The rows of the table: the models, then the baselines."""
        model_rows = [_create_row(label, result, self.loo_summaries[label]) for label, result in self.fits.items()]
        baseline_rows = [
            ComparisonRow(baseline.label, baseline.estimates, baseline.flagged) for baseline in self.baselines
        ]
        return (*model_rows, *baseline_rows)

    @cached_property
    def headline_keys(self) -> list[str]:
        """The keys of the primary curve's headline parameters, or of their contrasts if there are any."""
        result, shared_keys = self.primary_fit, self._shared_keys
        kind = "ratio" if result.analysis.log else "difference"
        names = [name for name in get_headline_names(result.groups[0]) if name in result.groups[0].free_curve_names]
        contrasts = [c for name in names for c in result.contrasts if c.parameter == name and c.key in shared_keys]
        contrast_keys = [c.key for c in contrasts if c.kind == kind] or [c.key for c in contrasts]
        return contrast_keys or [
            key
            for name in names
            for group in result.groups
            if (key := result.get_parameter_key(name, group)) in shared_keys
        ]

    @cached_property
    def comparable_keys(self) -> list[str]:
        """Every key that can be compared, starting with `headline_keys`."""
        baseline_keys = [key for key in self.baselines[0].estimates if key in self._shared_keys]
        return list(dict.fromkeys([*self.headline_keys, *baseline_keys]))

    @cached_property
    def _shared_keys(self) -> set[str]:
        results = self.fits.values() if self.between == "likelihood" else [self.primary_fit]
        return set.intersection(*(set(result.parameters) for result in results))

    @cached_property
    def verdict(self) -> str:
        """One sentence on whether the conclusion depends on the model, and whether the data prefer one."""
        return format_verdict(self.between, self.fits, self.loo_summaries, self.headline_keys, self.can_rank)

    @cached_property
    def warnings(self) -> tuple[AnalysisWarning, ...]:
        """The models that are omitted, and the reasons why scores or baselines are approximate."""
        warnings = list(self.fit_warnings)
        if labels := [label for label, result in self.fits.items() if not result.converged]:
            message = f"These fits did not converge, so their results are approximate: {', '.join(labels)}."
            warnings.append(AnalysisWarning("not-converged", message))
        if labels := [
            f"{label} ({loo.unreliable_count})" for label, loo in self.loo_summaries.items() if loo.unreliable_count
        ]:
            message = f"Some points could not be refitted, so these scores may be too high: {', '.join(labels)}."
            warnings.append(AnalysisWarning("loo-unreliable", message))
        if self.sample.is_random.any():
            message = f"The scores are estimated from {len(self.sample.indices):,} points; their errors allow for that."
            warnings.append(AnalysisWarning("loo-sampled", message))
        if any(group.series.censoring.any() for group in self.primary_fit.groups):
            message = "Least squares and ROUT treat detection limits as measured values."
            warnings.append(AnalysisWarning("baseline-limits", message))
        return tuple(warnings)

    def get_reference_value(self, key: str) -> float:
        """Return the null value of a contrast (0 or 1), or else the primary model's median of `key`."""
        kinds = {contrast.key: contrast.kind for contrast in self.primary_fit.contrasts}
        return float(kinds[key] == "ratio") if key in kinds else self.primary_fit.parameters[key].median

    def format_headline(self, row: ComparisonRow) -> str:
        """Return the main estimates of `row` as one line of text."""
        if row.fit:
            return row.fit.headline
        keys = [key for key in self.headline_keys[:_MAX_HEADLINE_KEYS] if key in row.estimates]
        return ", ".join(f"{key} {row.estimates[key].text}" for key in keys)

    def get_flagged_row_numbers(self, row: ComparisonRow) -> list[int]:
        """Return the numbers of the data rows that the model or baseline in `row` flags, in ascending order."""
        return np.unique(
            np.concatenate([group.series.row_numbers for group in self.primary_fit.groups])[row.flagged]
        ).tolist()

    def format_flagged_rows(self, row: ComparisonRow) -> str:
        """Return `get_flagged_row_numbers` as an abbreviated list, or "none"."""
        numbers = self.get_flagged_row_numbers(row)
        suffix = f" and {len(numbers) - _MAX_LISTED_ROWS:,} more" if len(numbers) > _MAX_LISTED_ROWS else ""
        return ", ".join(map(str, numbers[:_MAX_LISTED_ROWS])) + suffix or "none"

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `steadfit compare --json` prints."""
        records = [self._serialize_row(row) for row in self.table_rows]
        return {
            "between": self.between,
            "n": self.primary_fit.n,
            "verdict": self.verdict,
            "models": records[: len(self.fits)],
            "baselines": records[len(self.fits) :],
            "warnings": [{"code": warning.code, "message": warning.message} for warning in self.warnings],
        }

    def _summarize_scores(self, scores: LooScores, best_scores: LooScores) -> LooSummary:
        elpd, error = self.sample.estimate_total(scores.elpd)
        difference, difference_error = self.sample.estimate_total(best_scores.elpd - scores.elpd)
        is_worse = difference > max(_MIN_STANDARD_ERRORS * difference_error, _MIN_ELPD_DIFFERENCE) and self.can_rank
        refit_count = int(scores.is_refitted.sum())
        return LooSummary(elpd, error, difference, difference_error, refit_count, scores.unreliable_count, is_worse)

    def _serialize_row(self, row: ComparisonRow) -> dict[str, Any]:
        record: dict[str, Any] = {
            "label": row.label,
            "estimates": {
                key: {"value": e.value, "lower": e.lower, "upper": e.upper} for key, e in row.estimates.items()
            },
            "flagged_rows": self.get_flagged_row_numbers(row),
        }
        if row.fit and row.loo_summary:
            analysis = row.fit.analysis
            record |= {
                "curve": analysis.formula or analysis.curve_name,
                "likelihood": analysis.likelihood_name,
                "converged": row.fit.converged,
                "loo": row.loo_summary.to_dict(),
            }
        return record


def _create_row(label: str, result: Result, loo_summary: LooSummary) -> ComparisonRow:
    estimates = {key: Estimate(s.median, s.lower, s.upper, s.text) for key, s in result.parameters.items()}
    return ComparisonRow(
        label, estimates, np.concatenate([group.flagged for group in result.groups]), result, loo_summary
    )
