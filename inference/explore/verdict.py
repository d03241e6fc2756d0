"""The one-sentence summary of a comparison: whether the models disagree, and whether the data prefer one."""

from collections.abc import Mapping, Sequence

import numpy as np

from inference.explore.loo_summary import LooSummary
from inference.results.result import Result

# Two fits disagree on a contrast's sign if one probability reaches the first value and the other is below the second.
# The interval between them keeps a marginal difference from counting as a disagreement.
_CLEAR_SIGN_PROBABILITY = 0.975
_UNCLEAR_SIGN_PROBABILITY = 0.9
_MAX_OUTSIDE_FRACTION = 0.1  # empirical: of the x values at which two curves may differ and still agree
_MAX_X_COUNT = 200


def format_verdict(
    between: str,
    fits: Mapping[str, Result],
    loo_summaries: Mapping[str, LooSummary],
    keys: Sequence[str],
    can_rank: bool,
) -> str:
    """Return the verdict of a comparison.

    Args:
        between: "likelihood" or "curve".
        fits: The fits by label, with the primary model first.
        loo_summaries: Their scores by label.
        keys: The quantities on which likelihoods are compared, in order of importance.
        can_rank: Whether there are enough observations to rank the models.
    """
    (primary_label, primary_fit), *alternatives = fits.items()
    if not alternatives:
        return f"Only {primary_label} could be fitted, so there is nothing to compare."
    if between == "curve":
        differing_labels = [label for label, fit in alternatives if _do_curves_differ(primary_fit, fit)]
        detail = f"{_format_clause(differing_labels, 'follow')} another course than {primary_label}"
    else:
        differing_labels, detail = _describe_disagreement(fits, keys)
    worse_labels = [label for label, summary in loo_summaries.items() if summary.is_clearly_worse]
    ranking = (
        _describe_ranking(fits, loo_summaries, worse_labels) if can_rank else "there are too few points to rank them"
    )
    if not differing_labels:
        return f"The conclusion does not depend on the {between}: the fits agree; {ranking}."
    is_resolved = set(differing_labels) <= set(worse_labels) or primary_label in worse_labels
    return f"The conclusion depends on the {between}: {detail}{', but' if is_resolved else ';'} {ranking}."


def _describe_disagreement(fits: Mapping[str, Result], keys: Sequence[str]) -> tuple[list[str], str]:
    """For the first of `keys` on which any fit differs from the primary fit, return their labels and a description."""
    (primary_label, primary_fit), *alternatives = fits.items()
    for key in keys:
        if labels := [label for label, fit in alternatives if _do_estimates_differ(primary_fit, fit, key)]:
            primary_summary = primary_fit.parameters[key]
            primary_text = primary_summary.format(primary_summary.median)
            summaries = sorted((fits[label].parameters[key] for label in labels), key=lambda summary: summary.median)
            range_text = " to ".join(dict.fromkeys(s.format(s.median) for s in (summaries[0], summaries[-1])))
            return (
                labels,
                f"{key} is {primary_text} under {primary_label} and {range_text} under {_join_labels(labels)}",
            )
        if labels := [label for label, fit in alternatives if _do_signs_differ(primary_fit, fit, key)]:
            texts = primary_label, _join_labels(labels)
            is_primary_clear = _get_sign_probability(primary_fit, key) >= _CLEAR_SIGN_PROBABILITY
            clear_text, unclear_text = texts if is_primary_clear else texts[::-1]
            return labels, f"{key} shows a clear change under {clear_text} and not under {unclear_text}"
    return [], ""


def _do_estimates_differ(left: Result, right: Result, key: str) -> bool:
    """Return whether either median lies outside the 95% interval of the other fit."""
    a, b = left.parameters[key], right.parameters[key]
    return not (a.lower <= b.median <= a.upper and b.lower <= a.median <= b.upper)


def _do_signs_differ(left: Result, right: Result, key: str) -> bool:
    minimum, maximum = sorted(_get_sign_probability(fit, key) for fit in (left, right))
    return minimum < _UNCLEAR_SIGN_PROBABILITY and maximum >= _CLEAR_SIGN_PROBABILITY


def _get_sign_probability(fit: Result, key: str) -> float:
    """Return the probability of the more probable sign of a contrast, or 1 if `key` is not a contrast."""
    return next((max(c.p_greater, 1 - c.p_greater) for c in fit.contrasts if c.key == key), 1.0)


def _do_curves_differ(left: Result, right: Result) -> bool:
    """Return whether, in any group, a median curve is outside the other fit's 95% band at too many x values."""
    for groups in zip(left.groups, right.groups, strict=True):
        x = groups[0].series.x
        a, b = (group.compute_band(x[:: len(x) // _MAX_X_COUNT + 1]) for group in groups)  # rows: lower, median, upper
        if np.mean((a[1] < b[0]) | (a[1] > b[2]) | (b[1] < a[0]) | (b[1] > a[2])) > _MAX_OUTSIDE_FRACTION:
            return True
    return False


def _describe_ranking(
    fits: Mapping[str, Result], loo_summaries: Mapping[str, LooSummary], worse_labels: list[str]
) -> str:
    best_labels = [label for label in fits if label not in worse_labels]
    if not worse_labels:
        return "none predicts the data clearly better than another"
    if all(loo_summaries[label].unreliable_count or not fits[label].converged for label in best_labels):
        return "the scores are too rough to choose by"
    if len(best_labels) == 1:
        return f"{best_labels[0]} predicts the data clearly best"
    return f"{_format_clause(worse_labels, 'predict')} the data clearly worse, with no winner among the rest"


def _join_labels(labels: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(labels[:-1]), *labels[-1:]]))


def _format_clause(labels: list[str], verb: str) -> str:
    """Return `labels` as the subject of `verb`, which agrees with them in number."""
    return f"{_join_labels(labels)} {verb}{'s' if len(labels) == 1 else ''}"
