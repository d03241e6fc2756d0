"""The sidebar controls that select the columns and the reference group."""

from typing import Any, Literal

import panel as pn
import panel_material_ui as pmui

from app.page.controls import (
    WidgetParams,
    bind_widget,
    create_multi_choice,
    create_row,
    create_select,
    get_optional_params,
    parse_selection,
)
from app.page.data_sets import list_value_names
from app.page.filter_controls import FilterControls
from app.page.session import Session
from inference.models import CURVES

type ColumnRole = Literal["x", "error", "group", "average_by"]


class ColumnControls:
    def __init__(self, session: Session) -> None:
        self._session, self._state = session, session.state
        state = session.state
        y = bind_widget(state, create_select("Value (y)"), self._get_y_params, self._set_first_y)
        extra_y = bind_widget(state, create_multi_choice("More values"), self._get_extra_y_params, self._set_extra_y)
        columns_are = bind_widget(
            state,
            create_select("Values are"),
            self._get_columns_are_params,
            lambda value: session.update_analysis(columns_are=value),
        )
        reference = bind_widget(
            state,
            create_select("Reference group"),
            self._get_reference_params,
            lambda value: session.update_analysis(reference=parse_selection(value)),
            extra_fields=["fit"],
        )
        log_scale = bind_widget(
            state,
            pmui.Checkbox(label="Log scale", size="small", margin=(10, 4, 0, 4), sizing_mode="stretch_width"),
            lambda: {"value": state.analysis.log},
            lambda value: session.update_analysis(log=value),
        )
        self.panel = pn.Column(
            create_row(y, self._create_role_menu("Against (x)", "x")),
            create_row(self._create_role_menu("Error of y", "error"), self._create_role_menu("Group by", "group")),
            create_row(extra_y, columns_are),
            reference,
            create_row(self._create_role_menu("Average by", "average_by"), log_scale),
            FilterControls(session).panel,
            sizing_mode="stretch_width",
        )

    def _list_value_names(self) -> tuple[str, ...]:
        return list_value_names(self._state.table) if self._state.table else ()

    def _list_candidates(self, role: ColumnRole) -> tuple[str, ...]:
        if (table := self._state.table) is None:
            return ()
        if role == "x":  # any column qualifies, because text may hold dates whose order the user has yet to set
            return (*table.numeric_columns, *table.time_columns, *table.frame.columns)
        return table.numeric_columns if role == "error" else tuple(table.frame.columns)

    def _create_role_menu(self, label: str, role: ColumnRole) -> Any:
        def get_params() -> WidgetParams:
            table = self._state.table
            params = get_optional_params(self._list_candidates(role), getattr(self._state.analysis, role))
            return params | {"visible": table is not None and len(table.frame.columns) > 1}

        return bind_widget(
            self._state, create_select(label), get_params, lambda value: self._set_role(role, parse_selection(value))
        )

    def _set_role(self, role: ColumnRole, name: str | None) -> None:
        analysis = self._state.analysis
        fields: dict[str, Any] = {role: name, "y": tuple(y for y in analysis.y if y != name) or analysis.y}
        if role == "group":
            fields["reference"] = None
        if role == "x" and name is None:
            fields |= {"curve": None, "formula": None}
        elif role == "x" and not CURVES[analysis.curve_name].needs_x:
            fields["curve"] = None
        self._session.update_analysis(**fields)

    def _get_y_params(self) -> WidgetParams:
        if not (y := self._state.analysis.y):
            return {}
        return {"options": list(dict.fromkeys([*self._list_value_names(), y[0]])), "value": y[0]}

    def _set_first_y(self, name: str) -> None:
        analysis = self._state.analysis
        self._set_y([name, *analysis.y[1:]], **({"error": None} if analysis.error == name else {}))

    def _get_extra_y_params(self) -> WidgetParams:
        analysis = self._state.analysis
        used_names = {*analysis.y[:1], analysis.x, analysis.error, analysis.group} - set(analysis.y[1:])
        options = [name for name in self._list_value_names() if name not in used_names]
        return {"options": options, "value": [y for y in analysis.y[1:] if y in options], "visible": bool(options)}

    def _set_extra_y(self, names: list[str]) -> None:
        self._set_y([*self._state.analysis.y[:1], *names])

    def _set_y(self, names: list[str], **fields: Any) -> None:
        analysis = self._state.analysis
        reference = analysis.reference if analysis.group or (analysis.reference in names and len(names) > 1) else None
        self._session.update_analysis(y=tuple(dict.fromkeys(names)), reference=reference, **fields)

    def _get_columns_are_params(self) -> WidgetParams:
        analysis = self._state.analysis
        value = analysis.columns_are or ("replicates" if analysis.x else "groups")
        return {"options": ["groups", "replicates"], "value": value, "visible": len(analysis.y) > 1}

    def _get_reference_params(self) -> WidgetParams:
        fit, reference = self._state.fit, self._state.analysis.reference
        names = [group.name for group in fit.groups] if fit and len(fit.groups) > 1 else []
        default_reference = fit.contrasts[0].reference if fit and fit.final and fit.contrasts else None
        return get_optional_params(names, reference or default_reference) | {"visible": bool(names or reference)}
