"""The Estimates tab: every parameter and contrast, the true values to compare with, and inverse prediction."""

from dataclasses import replace

from app.page.session import Session
from app.page.state import ViewState
from app.page.template_pane import Action, TemplatePane, parse_number
from app.page.views import View, WidgetUpdate
from inference import InputError, Result


class EstimatesTab(View):
    tab = "Estimates"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        handlers = {"true_value": self._set_true_value, "read_off": self._set_read_off, "ess": self._set_ess}
        self.panel = TemplatePane(session.state, "estimates", handlers, sizing_mode="stretch_both")

    def select_inputs(self, state: ViewState) -> tuple[object, ...]:
        return state.settings.truths, state.style.read_off

    def prepare_update(self, fit: Result, state: ViewState) -> WidgetUpdate:
        target_y, inverse_predictions = next(iter(state.style.read_off), None), {}
        if fit.analysis.x and target_y is not None:
            for group in fit.groups:
                try:
                    inverse_predictions[group.name] = f"x = {group.predict_x(target_y).text}"
                except InputError as error:
                    inverse_predictions[group.name] = str(error)
        return self.panel.render_template(
            fit=fit, true_values=state.settings.truths, target_y=target_y, inverse_predictions=inverse_predictions
        )

    def _set_true_value(self, action: Action) -> None:
        state = self.session.state
        true_values = {name: value for name, value in state.settings.truths.items() if name != action.key}
        if action.value:
            true_values[action.key] = parse_number(action.value)
        state.settings = replace(state.settings, truths=true_values)

    def _set_read_off(self, action: Action) -> None:
        self.session.state.update_style(read_off=[parse_number(action.value)] if action.value else None)

    def _set_ess(self, action: Action) -> None:
        self.session.update_analysis(ess=round(parse_number(action.value)) if action.value else None)
