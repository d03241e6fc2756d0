"""Differences and ratios of parameters between groups."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inference.core.arrays import FloatArray
from inference.results.group_result import GroupResult
from inference.results.keys import ContrastKind, format_contrast_key
from inference.results.summary import Summary
from inference.sampling.angles import unwrap_angles
from inference.sampling.diagnostics import compute_diagnostics


@dataclass(frozen=True)
class Contrast:
    """The posterior of `parameter` in `group` minus, or divided by, its value in `reference`."""

    parameter: str
    group: str
    reference: str
    kind: ContrastKind
    values: FloatArray  # (step, walker)
    p_greater: float  # the probability that the group's value exceeds the reference's
    ensemble_count: int

    @property
    def key(self) -> str:
        return format_contrast_key(self.parameter, self.kind, self.group, self.reference)

    @property
    def draws(self) -> FloatArray:
        return self.values.ravel()

    @cached_property
    def summary(self) -> Summary:
        return Summary.from_diagnostics(compute_diagnostics(self.values, self.ensemble_count))


def compute_contrasts(group: GroupResult, reference: GroupResult) -> list[Contrast]:
    """Return the difference of each free curve parameter, and its ratio where that is meaningful.

    The groups are independent, so any pairing of their draws is a draw from the joint posterior.
    """
    step_count, contrasts = max(group.posterior.step_count, reference.posterior.step_count), []
    for spec in group.curve.parameters:
        name = spec.name
        # Beyond a one-sided bound the draws follow the prior, and so would their difference.
        if name not in group.free_curve_names or group.summaries[name].bound or reference.summaries[name].bound:
            continue
        group_draws, reference_draws = (
            posterior.draws[name][np.arange(step_count) * posterior.step_count // step_count]
            for posterior in (group.posterior, reference.posterior)
        )
        differences = group_draws - reference_draws
        if spec.is_circular:
            differences = unwrap_angles(differences.ravel(), 0).reshape(differences.shape)
        draws_by_kind: dict[ContrastKind, FloatArray] = {"difference": differences}
        if spec.has_true_zero and _is_positive_quantity(group, name) and _is_positive_quantity(reference, name):
            draws_by_kind["ratio"] = group_draws / reference_draws
        p_greater = float((differences > 0).mean())
        contrasts += [
            Contrast(name, group.name, reference.name, kind, draws, p_greater, group.sampler_info.ensemble_count)
            for kind, draws in draws_by_kind.items()
        ]
    return contrasts


def _is_positive_quantity(group: GroupResult, name: str) -> bool:
    """Whether the support or the 95% interval is positive; for a location, the unflagged values must be too."""
    if group.parameters[name].lower >= 0:
        return True
    is_location = not group.curve.needs_x
    return group.summaries[name].lower > 0 and not (is_location and (group.series.y[~group.flagged] < 0).any())
