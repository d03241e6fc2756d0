"""Retains the options that a change of curve or likelihood removes from the `Analysis`, such as a typed formula."""

from collections.abc import Mapping
from typing import Any

from app.page.state import ViewState
from inference import Analysis
from inference.models import CURVES, LIKELIHOODS

_DEFAULT_FORMULA = "a + b*x"
_DEFAULTS = {
    name: Analysis.model_fields[name].default
    for name in ("formula", "rule", *(curve.option for curve in CURVES.values() if curve.option))
}


def update_inactive_options(state: ViewState, analysis: Analysis) -> Mapping[str, str | int]:
    """Return `state.settings.inactive_options` as it is after `analysis` replaces `state.analysis`."""
    options = dict(state.settings.inactive_options)
    if _get_model_key(analysis) != _get_model_key(state.analysis):
        options |= state.analysis.model_dump(include=set(_DEFAULTS), exclude_defaults=True)
    return {name: value for name, value in options.items() if getattr(analysis, name) == _DEFAULTS[name]}


def get_curve_fields(state: ViewState, curve: str | None) -> dict[str, Any]:
    """Return the `Analysis` fields that select `curve` with its last options. None selects the typed formula."""
    if curve is None:
        return {"curve": None, "formula": state.settings.inactive_options.get("formula", _DEFAULT_FORMULA)}
    options = {name: value for name, value in state.settings.inactive_options.items() if name == CURVES[curve].option}
    return {"curve": curve, "formula": None, **options}


def get_likelihood_fields(state: ViewState, likelihood: str) -> dict[str, Any]:
    """Return the `Analysis` fields that select `likelihood`, with the last flag rule if it supports that rule."""
    rule = state.settings.inactive_options.get("rule", state.analysis.rule)
    return {"likelihood": likelihood, "rule": rule if rule in LIKELIHOODS[likelihood].rules else None}


def _get_model_key(analysis: Analysis) -> tuple[object, ...]:
    return analysis.curve_name, analysis.formula is None, analysis.likelihood_name
