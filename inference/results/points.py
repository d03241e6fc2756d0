"""The columns of the point table: `Result.points`, and points.csv of a batch."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.dataset.series import Series
from inference.results.group_result import GroupResult


def build_point_columns(series: Series, group: GroupResult | None) -> dict[str, NDArray[Any]]:
    """Return the columns of the point table by name, each of shape (len(series),).

    Args:
        series: The observations.
        group: The result for `series`. If it is None, the columns from `fitted` onwards are absent.
    """
    columns: dict[str, NDArray[Any]] = {
        "row": series.row_numbers,
        "group": np.full(len(series), series.name, object),
        "label": np.full(len(series), "", object) if series.labels is None else series.labels,
        "x": series.x,
        "y": series.y,
        "error": series.y_error,
        "limit": series.censoring,
    }
    if group is None:
        return columns
    return columns | {
        "fitted": group.fitted_values,
        "residual": series.y - group.fitted_values,
        "p_outlier": group.p_outlier,
        "flagged": group.flagged,
        "depends_on_scale": group.depends_on_scale,
    }
