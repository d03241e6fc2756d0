"""The sidebar controls that select the curve and the likelihood."""

from typing import Any

import panel as pn

from app.page.controls import WidgetParams, bind_widget, create_select, create_text_input
from app.page.model_options import get_curve_fields, get_likelihood_fields
from app.page.session import Session
from inference.models import CURVES, LIKELIHOODS
from inference.options import MAX_CURVE_ORDER

_FORMULA_ITEM = "Typed formula"


def create_model_controls(session: Session) -> Any:
    state = session.state

    def get_curve_params() -> WidgetParams:
        analysis = state.analysis
        options = {curve.label: name for name, curve in CURVES.items() if analysis.x or not curve.needs_x}
        if analysis.x is None:
            description = "Choose an x column to fit a curve."
            return {"options": options, "value": next(iter(options.values())), "helper_text": description}
        value, description = analysis.curve_name, CURVES[analysis.curve_name].description
        if analysis.formula is not None:
            value, description = _FORMULA_ITEM, "Every name but x is a parameter."
        return {"options": options | {_FORMULA_ITEM: _FORMULA_ITEM}, "value": value, "helper_text": description}

    def set_curve(name: str) -> None:
        session.update_analysis(**get_curve_fields(state, None if name == _FORMULA_ITEM else name))

    def get_formula_params() -> WidgetParams:
        return {"value": state.analysis.formula or "", "visible": state.analysis.formula is not None}

    def get_curve_option() -> str | None:
        return None if state.analysis.formula else CURVES[state.analysis.curve_name].option

    def get_term_count_params() -> WidgetParams:
        if (name := get_curve_option()) is None:
            return {"visible": False}
        return {"visible": True, "label": name.capitalize(), "value": getattr(state.analysis, name)}

    def set_term_count(term_count: int) -> None:
        session.update_analysis(**{str(get_curve_option()): term_count})

    def get_likelihood_params() -> WidgetParams:
        value = state.analysis.likelihood_name
        options = {likelihood.label: name for name, likelihood in LIKELIHOODS.items()}
        return {"options": options, "value": value, "helper_text": LIKELIHOODS[value].description}

    def set_likelihood(name: str) -> None:
        session.update_analysis(**get_likelihood_fields(state, name))

    formula_input = create_text_input("y =", placeholder="a*exp(-x/b) + c")
    term_count_menu = create_select("Terms", options=list(range(1, MAX_CURVE_ORDER + 1)))
    return pn.Column(
        bind_widget(state, create_select("Curve"), get_curve_params, set_curve),
        bind_widget(state, formula_input, get_formula_params, lambda formula: session.update_analysis(formula=formula)),
        bind_widget(state, term_count_menu, get_term_count_params, set_term_count),
        bind_widget(state, create_select("Likelihood"), get_likelihood_params, set_likelihood),
        sizing_mode="stretch_width",
    )
