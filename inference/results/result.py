"""The result of an analysis. It supplies every number that the page, the CLI and the exports show."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from inference.core.arrays import FloatArray
from inference.core.errors import AnalysisWarning
from inference.dataset import Dataset
from inference.models.specification import ModelSpec
from inference.options.analysis import Analysis
from inference.results.checks import run_checks
from inference.results.contrasts import Contrast, compute_contrasts
from inference.results.group_result import GroupResult
from inference.results.keys import format_parameter_key
from inference.results.points import build_point_columns
from inference.results.summary import Summary
from inference.results.text import format_headline, format_remark


class ModeSummary(NamedTuple):
    """One of the competing solutions of a group: a mode of its fit or of its alternative fit."""

    weight: float
    likelihood: str
    parameters: dict[str, Summary]


@dataclass(frozen=True, repr=False)
class Result:
    """The fits of all groups. Derived values are lazy, so an unread provisional result costs nothing.

    Attributes:
        dataset: The observations and the analysis.
        groups: The views of the groups that have a fit.
        final: Whether sampling has ended.
        progress: The estimated fraction of the work that is done.
        unfitted: For each group that has no fit, the reason.
    """

    dataset: Dataset
    groups: tuple[GroupResult, ...]
    final: bool
    progress: float
    unfitted_warnings: tuple[AnalysisWarning, ...] = ()

    def __repr__(self) -> str:
        return f"<Fit: {self.headline}. n = {self.n}, {self.n_flagged} flagged. {self.remark}>"

    @property
    def analysis(self) -> Analysis:
        return self.dataset.analysis

    @property
    def converged(self) -> bool:
        return self.final and all(group.converged for group in self.groups)

    @property
    def n(self) -> int:
        """The number of fitted observations."""
        return sum(len(group.series) for group in self.groups)

    @property
    def n_flagged(self) -> int:
        return sum(int(group.flagged.sum()) for group in self.groups)

    @property
    def headline(self) -> str:
        """The main estimates or contrasts in one line."""
        return format_headline(self.groups, self.contrasts)

    @property
    def remark(self) -> str:
        """The convergence status, with any caveats."""
        return format_remark(
            self.groups[0], is_final=self.final, is_converged=self.converged, is_grouped=self.dataset.is_grouped
        )

    @cached_property
    def contrasts(self) -> tuple[Contrast, ...]:
        """Each other group against the reference group, which by default is the first."""
        reference = next((group for group in self.groups if self.analysis.reference in (None, group.name)), None)
        if reference is None:
            return ()
        other_groups = [group for group in self.groups if group is not reference]
        return tuple(contrast for group in other_groups for contrast in compute_contrasts(group, reference))

    @cached_property
    def parameters(self) -> dict[str, Summary]:
        """The summaries of all free parameters, epochs and contrasts, by key."""
        summaries = {
            self.get_parameter_key(name, group): summary
            for group in self.groups
            for name, summary in group.summaries.items()
        }
        epochs = {self.get_parameter_key("epoch", group): group.epoch for group in self.groups if group.epoch}
        return summaries | epochs | {contrast.key: contrast.summary for contrast in self.contrasts}

    @cached_property
    def draws(self) -> dict[str, FloatArray]:
        """The draws (draw,) of all free parameters and contrasts, by key."""
        draws = {
            self.get_parameter_key(name, group): values for group in self.groups for name, values in group.draws.items()
        }
        return draws | {contrast.key: contrast.draws for contrast in self.contrasts}

    @cached_property
    def modes(self) -> list[ModeSummary]:
        """The solutions of each group that has more than one."""
        return [mode for group in self.groups for mode in self._summarize_modes(group)]

    @cached_property
    def points(self) -> pd.DataFrame:
        """One row for each fitted observation, group by group."""
        tables = [build_point_columns(group.series, group) for group in self.groups]
        return pd.DataFrame({name: np.concatenate([table[name] for table in tables]) for name in tables[0]}, copy=False)

    @cached_property
    def warnings(self) -> tuple[AnalysisWarning, ...]:
        """The warnings about the data and, once the result is final, those of the model checks."""
        warnings = [*self.dataset.warnings, *self.unfitted_warnings]
        if not self.final:
            return tuple(warnings)
        for group in self.groups:
            prefix = f"{group.name}: " if self.dataset.is_grouped else ""
            warnings += [
                replace(warning, message=prefix + warning.message) for warning in run_checks(group, self.analysis)
            ]
        return tuple(warnings)

    def get_group(self, name: str) -> GroupResult:
        """Return the view of the group `name`, which is "" for ungrouped data. Raises `KeyError` if it has no fit."""
        return {group.name: group for group in self.groups}[name]

    def get_parameter_key(self, name: str, group: GroupResult) -> str:
        """Return the key of the parameter `name` of `group` in `parameters` and `draws`."""
        return format_parameter_key(name, group.name if self.dataset.is_grouped else None)

    def apply_threshold(self, threshold: float | None, rule: str = "probability") -> Result:
        """Return the same draws with another flag threshold or rule. Raises `InputError` if either is invalid."""
        analysis = self.analysis.replace_fields(threshold=threshold, rule=rule)
        ModelSpec.from_analysis(analysis)  # validates the rule against the likelihood
        groups = tuple(group.replace_flag_rule(threshold, rule) for group in self.groups)
        return replace(self, dataset=replace(self.dataset, analysis=analysis), groups=groups)

    def to_dict(self) -> dict[str, Any]:
        """Return the values that `steadfit fit --json` prints."""
        parameters = {key: summary.to_dict() for key, summary in self.parameters.items()}
        for contrast in self.contrasts:
            parameters[contrast.key]["p_greater"] = contrast.p_greater
        points = [point for group in self.groups for point in self._build_point_records(group)]
        result = {
            "converged": self.converged,
            "n": self.n,
            "headline": self.headline,
            "labels": {"x": self.dataset.x_label, "y": self.dataset.y_label},
            "parameters": parameters,
            "priors": {
                self.get_parameter_key(name, group): parameter.prior_text
                for group in self.groups
                for name, parameter in group.parameters.items()
            },
            "points": sorted(points, key=lambda point: point["row"]) if len(self.groups) > 1 else points,
            "warnings": [{"code": warning.code, "message": warning.message} for warning in self.warnings],
        }
        if self.dataset.is_grouped:
            result["groups"] = [
                {"name": group.name, "n": len(group.series), "flagged": int(group.flagged.sum())}
                for group in self.groups
            ]
        if excluded_rows := self.dataset.excluded_rows:
            result["excluded"] = [{"row": row, "reason": reason} for row, reason in excluded_rows.items()]
        if self.modes:
            result["modes"] = [
                {
                    "weight": mode.weight,
                    "likelihood": mode.likelihood,
                    "parameters": {key: summary.to_dict() for key, summary in mode.parameters.items()},
                }
                for mode in self.modes
            ]
        return result

    def _build_point_records(self, group: GroupResult) -> list[dict[str, Any]]:
        columns = zip(group.series.row_numbers.tolist(), group.p_outlier.tolist(), group.flagged.tolist(), strict=True)
        records: list[dict[str, Any]] = [
            {"row": row, "p_outlier": p_outlier, "flagged": is_flagged} for row, p_outlier, is_flagged in columns
        ]
        for index in np.flatnonzero(group.depends_on_scale):
            records[index]["depends_on_scale"] = True
        if self.dataset.is_grouped:
            for record in records:
                record["group"] = group.name
        if group.series.labels is not None:
            for record, label in zip(records, group.series.labels, strict=True):
                record["label"] = str(label)
        return records

    def _summarize_modes(self, group: GroupResult) -> list[ModeSummary]:
        weighted_fits = [(group, 1 - group.alternative_weight)]
        if group.alternative:
            weighted_fits.append((group.alternative, group.alternative_weight))
        modes = [
            ModeSummary(
                fit_weight * mode.weight,
                group_fit.likelihood.name,
                {self.get_parameter_key(name, group): summary for name, summary in mode.summaries.items()},
            )
            for group_fit, fit_weight in weighted_fits
            for mode in group_fit.modes
        ]
        return sorted(modes, key=lambda mode: mode.weight, reverse=True) if len(modes) > 1 else []
