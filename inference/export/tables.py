"""A result as data frames: its estimates, its priors, and every input row with its results."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from inference.core.arrays import BoolArray, IntArray
from inference.dataset.columns import read_numbers
from inference.dataset.extraction import columns_are_groups
from inference.dataset.sources import find_sources
from inference.export.status import get_status
from inference.results.result import Result

_STATISTIC_NAMES = ("median", "lower", "upper", "mean", "sd", "q16", "q84", "ess", "rhat")


def build_summary_table(fit: Result) -> pd.DataFrame:
    """Return summary.csv: one row for each entry of `fit.parameters`."""
    p_greater = {contrast.key: contrast.p_greater for contrast in fit.contrasts}
    rows = [
        {"parameter": key, "estimate": summary.text}
        | {name: getattr(summary, name) for name in _STATISTIC_NAMES}
        | ({"p_greater": p_greater.get(key, np.nan)} if p_greater else {})
        for key, summary in fit.parameters.items()
    ]
    return pd.DataFrame(rows).assign(status=get_status(fit))


def build_priors_table(fit: Result) -> pd.DataFrame:
    """Return one row for each parameter of each group."""
    rows = [
        {
            "parameter": fit.get_parameter_key(name, group),
            "meaning": parameter.label,
            "prior": parameter.prior_text,
            "source": "default" if parameter.is_default else "stated",
        }
        for group in fit.groups
        for name, parameter in group.parameters.items()
    ]
    return pd.DataFrame(rows)


def build_rows_table(fit: Result) -> pd.DataFrame:
    """Return points.csv: every input row with its results. With several y columns, each has its result columns."""
    frame = fit.dataset.table.restore_labels(filter(None, (fit.analysis.group, fit.analysis.average_by)))
    frame = frame.reset_index(drop=True)
    results: dict[str, Any] = {}
    is_fitted, is_flagged = np.zeros((2, len(frame)), bool)
    for suffix, point_indices in _map_rows_to_points(fit):
        results |= {name + suffix: values for name, values in _build_result_columns(fit, point_indices).items()}
        is_fitted |= point_indices >= 0
        is_flagged |= results[f"flagged{suffix}"]
    reasons = fit.dataset.exclusion_reasons
    default_reason = "its group could not be fitted" if fit.final else "its group had not been fitted"
    results |= {"flagged": is_flagged, "reason": np.where(~is_fitted & (reasons == ""), default_reason, reasons)}
    if not fit.converged:
        results["status"] = get_status(fit)
    result_names, input_names = {"row", *results}, set(frame.columns)
    frame = frame.rename(columns=lambda name: _make_name_unique(name, input_names) if name in result_names else name)
    return pd.concat([pd.DataFrame({"row": frame.index + 1}), frame, pd.DataFrame(results)], axis=1)


def _make_name_unique(name: str, existing_names: set[str]) -> str:
    return _make_name_unique(f"{name} (input)", existing_names) if name in existing_names else name


def _build_result_columns(fit: Result, point_indices: IntArray) -> dict[str, Any]:
    """Return columns of `fit.points` at `point_indices`, with NaN or False where the index is -1."""
    points, has_point = fit.points, point_indices >= 0
    source_names = {"average": "y"} if fit.analysis.average_by else {}
    source_names |= {name: name for name in ("fitted", "residual", "p_outlier")}
    flag_names = ["flagged", "depends_on_scale"] if points["depends_on_scale"].any() else ["flagged"]
    numeric_columns = {
        name: np.where(has_point, points[source_name].to_numpy()[point_indices], np.nan)
        for name, source_name in source_names.items()
    }
    return numeric_columns | {name: has_point & points[name].to_numpy()[point_indices] for name in flag_names}


def _map_rows_to_points(fit: Result) -> Iterator[tuple[str, IntArray]]:
    """For each y column, yield the suffix of its result columns and each row's index in `fit.points`, or -1.

    All rows that were averaged into one point map to that point.
    """
    dataset, row_numbers = fit.dataset, fit.points["row"].to_numpy()
    for column, mask in _split_points_by_column(fit):
        point_indices = np.full(len(dataset.table.frame), -1)
        point_indices[row_numbers[mask] - 1] = np.flatnonzero(mask)
        if fit.analysis.average_by:
            member_rows, first_rows = (numbers - 1 for numbers in dataset.source_rows)
            is_member = point_indices[first_rows] >= 0
            if column in dataset.table.frame and column not in dataset.table.column_sets:
                is_member &= np.isfinite(read_numbers(dataset.table, column).values[member_rows])
            point_indices[member_rows[is_member]] = point_indices[first_rows[is_member]]
        yield f"[{column}]" if column else "", point_indices


def _split_points_by_column(fit: Result) -> Iterator[tuple[str, BoolArray]]:
    """Yield each y column and a mask of its rows in `fit.points`. The name is "" if an input row has one point."""
    columns = tuple(source.y for source in find_sources(fit.dataset.table, fit.analysis))
    has_column_labels = len(columns) > (len(fit.analysis.y) if columns_are_groups(fit.analysis) else 1)
    if has_column_labels and not fit.analysis.average_by:
        column_indices = pd.Index(columns).get_indexer(fit.points["label"])
    elif columns_are_groups(fit.analysis):
        columns = fit.analysis.y
        column_indices = np.concatenate(
            [np.full(len(group.series), _find_group_column(group.name, columns)) for group in fit.groups]
        )
    else:
        columns, column_indices = ("",), np.zeros(fit.n, int)
    return ((columns[index], column_indices == index) for index in np.unique(column_indices))


def _find_group_column(group_name: str, columns: tuple[str, ...]) -> int:
    """Return the index of the y column of a group that is named "column" or "level, column"."""
    return columns.index(max((name for name in columns if f", {group_name}".endswith(f", {name}")), key=len))
