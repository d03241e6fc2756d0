"""One card for each parameter: its prior's family and arguments, and the prior and posterior densities."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from app.page.session import Session
from app.page.state import ViewState
from app.page.template_pane import Action, TemplatePane, parse_number
from app.page.views import View, WidgetUpdate, get_selected_group
from app.plots.thumbnail import render_thumbnail
from inference import Analysis, Result
from inference.geometry import (
    Scale,
    create_prior_from_quantiles,
    create_prior_plot,
    create_prior_scale,
    format_slider_value,
    get_handle_values,
)
from inference.models import FAMILIES, Prior, parse_prior
from inference.results import GroupResult

_SLIDER_STEP_COUNT = 200
_LOOKAHEAD_STEP_COUNT = 20


@dataclass(frozen=True)
class Card:
    name: str
    label: str
    prior: Prior
    is_user_prior: bool
    note: str
    scale: Scale
    thumbnail: Markup
    tick_labels: list[tuple[float, str]]  # each with its position in percent of the width
    sliders: list[tuple[int, str]]  # the step and the formatted value of each


class PriorCards(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._cards: dict[str, Card] = {}
        handlers = {
            "set_family": self._set_family,
            "set_arguments": self._set_arguments,
            "move_slider": self._move_slider,
            "reset": self._reset_prior,
        }
        self.panel = TemplatePane(session.state, "priors", handlers)

    def select_inputs(self, state: ViewState) -> tuple[object, ...]:
        return state.analysis, state.style.group, state.is_dragging

    def prepare_update(self, fit: Result, state: ViewState) -> WidgetUpdate:
        _, group = get_selected_group(fit, state)
        cards = {name: self._create_card(group, name, state) for name in group.parameters}
        show_cards = self.panel.render_template(
            cards=cards.values(), families=FAMILIES, group_name=group.name, step_count=_SLIDER_STEP_COUNT
        )

        def update_widgets() -> None:
            self._cards = cards
            show_cards()

        return update_widgets

    def _create_card(self, group: GroupResult, name: str, state: ViewState) -> Card:
        parameter, draws = group.parameters[name], group.draws.get(name)
        is_user_prior = name in state.analysis.priors
        prior, note = _get_displayed_prior(group, name, state.analysis)
        prior = parse_prior(str(prior)).restrict_support(
            parameter.lower, parameter.upper
        )  # rounded to the displayed digits
        previous_scale = self._cards[name].scale if name in self._cards and is_user_prior else None
        if (
            not prior.truncation_masses[1] > 0
        ):  # no mass within the bounds: the fit reports it, and the card must stay editable
            prior, previous_scale = parse_prior(str(prior)), None
        if previous_scale and state.is_dragging:
            scale = previous_scale
        else:
            scale = create_prior_scale(prior, draws, *prior.support, previous_scale)
        drawing = create_prior_plot(prior, draws, scale)
        ticks = drawing.x.ticks or {}
        tick_labels = [(100 * (position - scale.low) / scale.span, text) for position, text in ticks.items()]
        sliders = [
            (_get_step(scale, value), format_slider_value(scale, value, _SLIDER_STEP_COUNT))
            for value in get_handle_values(prior)
        ]
        thumbnail = render_thumbnail(drawing)
        return Card(name, parameter.label, prior, is_user_prior, note, scale, thumbnail, tick_labels, sliders)

    def _set_prior(self, name: str, prior: Prior) -> None:
        self.session.update_analysis(priors={**self.session.analysis.priors, name: str(prior)})

    def _set_family(self, action: Action) -> None:
        self._set_prior(action.key, self._cards[action.key].prior.convert_to_family(action.value))

    def _set_arguments(self, action: Action) -> None:
        arguments = ",".join(repr(parse_number(text)).removesuffix(".0") for text in action.form_values)
        self._set_prior(action.key, parse_prior(f"{self._cards[action.key].prior.family}({arguments})"))

    def _move_slider(self, action: Action) -> None:
        name, priors = action.key, self.session.analysis.priors
        card, steps = self._cards[name], sorted(map(int, action.form_values))
        steps[1:] = [max(step, steps[0] + 1) for step in steps[1:]]
        prior = _create_prior(card, steps)
        has_changed = str(prior) != priors.get(name)
        if action.live and has_changed:
            lookahead_prior = _create_prior(card, _extrapolate_steps(card, steps))
            lookahead_priors = None if prior.is_fixed else {**priors, name: str(lookahead_prior)}
            self.session.previews.preview_priors({**priors, name: str(prior)}, lookahead_priors)
        elif not action.live and (has_changed or self.session.state.is_dragging):
            self._set_prior(name, prior)

    def _reset_prior(self, action: Action) -> None:
        analysis = self.session.analysis
        self.session.update_analysis(priors=analysis.keep_priors(analysis.priors.keys() - {action.key}).priors)


def _get_displayed_prior(group: GroupResult, name: str, analysis: Analysis) -> tuple[Prior, str]:
    """Return the prior in the parameter's units, from which an edit starts, and a note if it is an approximation."""
    parameter = group.parameters[name]
    if name in analysis.priors:
        return parse_prior(analysis.priors[name]), ""
    if not parameter.ratio_base_name:
        return parameter.prior, ""
    base_summary = group.summaries.get(parameter.ratio_base_name)
    base_value = (
        base_summary.median if base_summary else group.parameters[parameter.ratio_base_name].prior.argument_values[0]
    )
    quantiles = [quantile * base_value for quantile in get_handle_values(parameter.prior)]
    note = f"The default is {parameter.prior} times {parameter.ratio_unit_text}, so about this."
    return create_prior_from_quantiles(Prior(parameter.prior.family, ()), quantiles, Scale.from_values(quantiles)), note


def _create_prior(card: Card, steps: list[int]) -> Prior:
    """Return the prior whose sliders are at `steps`. A slider that has not moved keeps its exact value."""
    scale = card.scale
    exact_values = {_get_step(scale, value): value for value in get_handle_values(card.prior)}
    step_values = scale.to_value(scale.low + scale.span * np.array(steps) / _SLIDER_STEP_COUNT)
    values = [
        exact_values.get(step, float(format_slider_value(scale, value, _SLIDER_STEP_COUNT)))
        for step, value in zip(steps, step_values, strict=True)
    ]
    return create_prior_from_quantiles(card.prior, sorted(values), scale)


def _extrapolate_steps(card: Card, steps: list[int]) -> list[int]:
    """Return `steps` with each slider that has moved shifted outwards by `_LOOKAHEAD_STEP_COUNT`."""
    displayed_steps, shifts = [step for step, _ in card.sliders], (-_LOOKAHEAD_STEP_COUNT, _LOOKAHEAD_STEP_COUNT)
    return [
        step if step in displayed_steps else min(max(step + shift, 0), _SLIDER_STEP_COUNT)
        for step, shift in zip(steps, shifts, strict=False)
    ]


def _get_step(scale: Scale, value: float) -> int:
    return round(_SLIDER_STEP_COUNT * float(scale.to_fraction(value)))
