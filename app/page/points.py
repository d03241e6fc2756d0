"""The Outliers tab: the points in order of outlier probability, linked to the plot, and the exclusions."""

import json
from typing import Any

import numpy as np

from app.page.session import Session
from app.page.state import PointKey, ViewState
from app.page.template_pane import PAGE_ROW_COUNT, Action, ActionHandlers, TemplatePane, format_value, parse_number
from app.page.views import View, WidgetUpdate
from inference import InputError, Result
from inference.core import FloatArray, IntArray
from inference.dataset import identify_unit
from inference.geometry import enumerate_group_points, format_to_step
from inference.models import LIKELIHOODS
from inference.results import GroupResult

_MAX_EXTRA_COLUMNS = 12  # of the file's other columns; the Data tab has more
_LIMIT_PREFIXES = {-1: "<", 0: "", 1: ">"}


def get_point_key(fit: Result, point_index: int) -> PointKey:
    """Return the key of row `point_index` of `fit.points`."""
    return _create_point_key(*_locate_point(fit, point_index))


def find_point_index(fit: Result, point: PointKey | None) -> int | None:
    """Return the index of `point` in `fit.points`, or None if `fit` lacks it."""
    if point is None:
        return None
    for _, group, point_indices in enumerate_group_points(fit):
        for index in np.flatnonzero(group.series.row_numbers == point.row).tolist():
            if _create_point_key(group, index) == point:
                return int(point_indices[index])
    return None


def find_largest_indices(scores: FloatArray, count: int) -> IntArray:
    """Return the first `count` indices of a stable descending sort of `scores`, without sorting all of them."""
    candidates = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return candidates[np.argsort(-scores[candidates], kind="stable")][:count]


class PointsTable(View):
    """A template, not a Tabulator, because it is part of the first paint and changes with every preview."""

    tab = "Outliers"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._rendered_selection: PointKey | None = None
        handlers: ActionHandlers = {
            "select": self._toggle_selection,
            "page": lambda action: session.state.param.update(points_page=int(action.key)),
            "threshold": lambda action: session.update_analysis(
                threshold=parse_number(action.value) if action.value else None
            ),
            "rule": lambda action: session.update_analysis(rule=action.value),
            "exclude": self._exclude_point,
            "restore_row": self._restore_row,
            "restore_unit": self._restore_unit,
        }
        self.panel = TemplatePane(session.state, "points", handlers, sizing_mode="stretch_both")

    def select_inputs(self, state: ViewState) -> tuple[object, ...]:
        return state.analysis, state.selected_point, state.points_page

    def prepare_update(self, fit: Result, state: ViewState) -> WidgetUpdate:
        analysis, frame = fit.analysis, fit.dataset.table.frame
        scores = np.concatenate([group.p_outlier + group.flagged for group in fit.groups])
        selected_index, page = find_point_index(fit, state.selected_point), state.points_page
        if selected_index is not None and state.selected_point != self._rendered_selection:
            score = scores[selected_index]
            page = int(np.sum(scores > score) + np.sum(scores[:selected_index] == score)) // PAGE_ROW_COUNT
        start = min(page, (fit.n - 1) // PAGE_ROW_COUNT) * PAGE_ROW_COUNT
        stop = min(start + PAGE_ROW_COUNT, fit.n)
        points = [_locate_point(fit, point_index) for point_index in find_largest_indices(scores, stop)[start:]]
        # An average has no extra columns, because their cells differ between its rows.
        fitted_names = frame.columns if analysis.average_by else {*analysis.y, analysis.x, analysis.group}
        extra_names = [name for name in frame.columns if name not in fitted_names][:_MAX_EXTRA_COLUMNS]
        row_indices = [group.series.row_numbers[index] - 1 for group, index in points]
        extra_columns = [frame[name].array.take(row_indices).tolist() for name in extra_names]
        y, fitted = np.array([(group.series.y[index], group.fitted_values[index]) for group, index in points]).T
        resolution = float(np.median(np.abs(y - fitted))) / 20 or 1e-6 * (abs(y.max()) or 1)
        rows = [
            _create_row(group, index, extra_cells, resolution)
            for (group, index), *extra_cells in zip(points, *extra_columns, strict=True)
        ]
        show_table = self.panel.render_template(
            fit=fit,
            rows=rows,
            extra_names=extra_names,
            start=start,
            stop=stop,
            page_row_count=PAGE_ROW_COUNT,
            has_labels=any(row["point"].label for row in rows),
            selected_point=state.selected_point if selected_index is not None else None,
            excluded_rows=state.analysis.exclude,
            excluded_units=state.analysis.exclude_units,
            rules=LIKELIHOODS[analysis.likelihood_name].rules,
        )

        def update_widgets() -> None:
            self._rendered_selection = state.selected_point
            show_table()
            if page != state.points_page:
                self.session.state.points_page = page

        return update_widgets

    def _toggle_selection(self, action: Action) -> None:
        state, point = self.session.state, PointKey(*json.loads(action.key))
        state.selected_point = None if point == state.selected_point else point

    def _exclude_point(self, action: Action) -> None:
        if not (reason := action.form_values[0].strip()):
            raise InputError("Say why the row is known to be wrong. A flag alone is no reason: the fit allows for it.")
        analysis, fit, row = self.session.analysis, self.session.state.fit, int(action.key)
        if fit and fit.analysis.average_by:
            unit = (identify_unit(fit.dataset.table, fit.analysis, row), reason)
            self.session.update_analysis(exclude_units=[*analysis.exclude_units, unit])
        else:
            self.session.update_analysis(exclude=analysis.exclude | {row: reason})

    def _restore_row(self, action: Action) -> None:
        exclude = self.session.analysis.exclude
        self.session.update_analysis(exclude={row: reason for row, reason in exclude.items() if row != int(action.key)})

    def _restore_unit(self, action: Action) -> None:
        units = self.session.analysis.exclude_units
        self.session.update_analysis(exclude_units=[unit for unit in units if str(unit) != action.key])


def _locate_point(fit: Result, point_index: int) -> tuple[GroupResult, int]:
    """Return the group of row `point_index` of `fit.points`, and the point's index within that group."""
    for group in fit.groups:
        if point_index < len(group.series):
            break
        point_index -= len(group.series)
    return group, point_index


def _create_point_key(group: GroupResult, index: int) -> PointKey:
    labels = group.series.labels
    return PointKey(
        int(group.series.row_numbers[index]), group.name, "" if labels is None else format_value(labels[index])
    )


def _create_row(group: GroupResult, index: int, extra_cells: list[Any], resolution: float) -> dict[str, Any]:
    series, point = group.series, _create_point_key(group, index)
    y = float(series.y[index])
    return {
        "point": point,
        "key": json.dumps(point),
        "x": float(series.x[index]),
        "value": _LIMIT_PREFIXES[series.censoring[index]]
        + min(format_value(y), format_to_step(y, resolution / 10), key=len),
        "fitted": format_to_step(group.fitted_values[index], resolution),
        "p_outlier": float(group.p_outlier[index]),
        "flagged": group.flagged[index],
        "depends_on_scale": group.depends_on_scale[index],
        "extra_cells": extra_cells,
    }
