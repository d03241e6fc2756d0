"""The sentences that summarise a result."""

from collections.abc import Sequence

from inference.results.contrasts import Contrast
from inference.results.group_result import GroupResult
from inference.results.modes import Mode
from inference.results.summary import Summary

_MAX_LISTED_COUNT = 3  # parameters, groups or modes in one sentence
_MIN_REPORTED_WEIGHT = 0.05  # of the secondary modes together; with less, the headline gives only the main mode
_MAX_PEAK_CYCLES = 2  # a mode whose central 68% of frequencies span more cycles over the data is not one peak
_OPERATORS = {"ratio": "/", "difference": "\N{MINUS SIGN}"}


def format_headline(groups: Sequence[GroupResult], contrasts: Sequence[Contrast]) -> str:
    """Return the main estimates of one group, or the contrasts of the main parameter between several."""
    first_group, name = groups[0], get_headline_names(groups[0])[0]
    if len(groups) == 1:
        estimates = _format_estimates(first_group)
        return f"{first_group.name}: {estimates}" if first_group.name else estimates
    if multimodal_names := [group.name for group in groups if has_competing_solutions(group)]:
        names_text = ", ".join(multimodal_names[:_MAX_LISTED_COUNT])
        return f"Rival fits in {names_text}: settle them before you compare the groups"
    preferred_kind = "ratio" if first_group.spec.is_log_scale else "difference"
    contrasts = [contrast for contrast in contrasts if contrast.parameter == name]
    contrasts = [contrast for contrast in contrasts if contrast.kind == preferred_kind] or contrasts
    items = [
        f"{contrast.group} {_OPERATORS[contrast.kind]} {contrast.reference} = {contrast.summary.text}"
        for contrast in contrasts
    ]
    items += [
        f"{group.name} {group.summaries[name].text}" for group in groups if not contrasts or group.summaries[name].bound
    ]
    suffix = f"; and {len(items) - _MAX_LISTED_COUNT} more" if len(items) > _MAX_LISTED_COUNT else ""
    return f"{first_group.parameters[name].label}: {'; '.join(items[:_MAX_LISTED_COUNT])}{suffix}"


def format_remark(first_group: GroupResult, *, is_final: bool, is_converged: bool, is_grouped: bool) -> str:
    """Return the convergence status, with notes on the sample mean and on the source of the outlier probabilities."""
    sentences = ["Provisional." if not is_final else "Converged." if is_converged else "Not converged."]
    if not is_grouped and not first_group.curve.needs_x and first_group.free_curve_names and first_group.flagged.any():
        name = first_group.free_curve_names[0]
        summary, mean = first_group.summaries[name], first_group.least_squares_estimates[name]
        if not summary.lower <= mean <= summary.upper:
            # Far from the estimate, rounding by its uncertainty would give too many digits.
            mean_text = summary.format(mean) if abs(mean - summary.median) < 1e4 * summary.sd else f"{mean:.3g}"
            sentences.append(f"The plain mean, {mean_text}, is pulled by outliers.")
    if not first_group.likelihood.has_outlier_component:
        sentences.append("Outlier probabilities come from a mixture fit of the same curve.")
    return " ".join(sentences)


def has_competing_solutions(group: GroupResult) -> bool:
    """Whether `group` has an alternative fit, secondary modes of appreciable weight, or no distinct period."""
    main_mode = group.modes[0]
    return group.alternative is not None or main_mode.weight < 1 - _MIN_REPORTED_WEIGHT or _is_diffuse(group, main_mode)


def format_competing_solutions(group: GroupResult) -> str:
    """Return the competing solutions of a group that has some, each with its probability."""
    if group.alternative is not None:
        return _format_alternative_fit(group, group.alternative)
    if _is_diffuse(group, group.modes[0]):
        return _format_diffuse_period(group)
    return _format_modes(group)


def get_headline_names(group: GroupResult) -> list[str]:
    """Return the free parameters of main interest."""
    names = [name for name in group.curve.headline_names if name in group.free_curve_names]
    return names or (group.free_curve_names or group.layout.free_names)[:_MAX_LISTED_COUNT]


def _format_estimates(group: GroupResult) -> str:
    if has_competing_solutions(group):
        return format_competing_solutions(group)
    summaries = group.modes[0].summaries
    return ", ".join(f"{group.parameters[name].label} {summaries[name].text}" for name in get_headline_names(group))


def _format_alternative_fit(group: GroupResult, alternative: GroupResult) -> str:
    name, weight = get_headline_names(group)[0], group.alternative_weight
    return (
        f"Two rival fits: {group.parameters[name].label.lower()} {alternative.modes[0].summaries[name].text} "
        f"if {alternative.flagged.sum()} of the points ignore the curve ({_format_weight(weight)}), "
        f"or {group.modes[0].summaries[name].text} if not ({_format_weight(1 - weight)})"
    )


def _format_diffuse_period(group: GroupResult) -> str:
    text = "No clear period: many fit about equally well"
    for mode in group.modes:
        period = _get_period_summary(group, mode)
        if period and mode.weight >= _MIN_REPORTED_WEIGHT and not _is_diffuse(group, mode):
            return f"{text}; the best is {period.text} with {_format_weight(mode.weight)}"
    return text


def _format_modes(group: GroupResult) -> str:
    """List the modes by the first parameter that separates the two largest."""
    first_summaries, second_summaries = (mode.summaries for mode in group.modes[:2])
    names = get_headline_names(group) + group.free_curve_names
    separating_names = (name for name in names if _are_disjoint(first_summaries[name], second_summaries[name]))
    name = next(separating_names, group.free_curve_names[0])
    items = [
        f"{'one of many others' if _is_diffuse(group, mode) else mode.summaries[name].text} "
        f"with {_format_weight(mode.weight)}"
        for mode in group.modes[:_MAX_LISTED_COUNT]
    ]
    suffix = f", or {len(group.modes) - _MAX_LISTED_COUNT} more" if len(group.modes) > _MAX_LISTED_COUNT else ""
    return f"Rival values of {group.parameters[name].label.lower()}: {', or '.join(items)}{suffix}"


def _get_period_summary(group: GroupResult, mode: Mode) -> Summary | None:
    return mode.summaries.get(group.curve.period_name) if group.curve.period_name else None


def _is_diffuse(group: GroupResult, mode: Mode) -> bool:
    """Whether `mode` covers many periods and is not one peak."""
    period = _get_period_summary(group, mode)
    if period is None:
        return False
    return (1 / period.q16 - 1 / period.q84) * group.prepared_series.extent.span > _MAX_PEAK_CYCLES


def _are_disjoint(first: Summary, second: Summary) -> bool:
    return first.q84 < second.q16 or second.q84 < first.q16


def _format_weight(weight: float) -> str:
    return f"probability {'over 99%' if weight > 0.99 else 'under 1%' if weight < 0.01 else f'{weight:.0%}'}"
