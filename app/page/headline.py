"""The area above the plots: the result in one line, its warnings, the session's activity and its error."""

from collections.abc import Mapping
from dataclasses import replace

import panel as pn

from app.page.history import History
from app.page.pinned_result import PinnedResult
from app.page.session import Session
from app.page.state import ViewState
from app.page.template_pane import Action, ActionHandlers, TemplatePane
from app.page.views import View, WidgetUpdate
from inference import Result
from inference.core import AnalysisWarning
from inference.tables import AmbiguousFileError


class Headline(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._state = state = session.state
        self._warnings: dict[str, AnalysisWarning] = {}  # the displayed ones, by `data-key`
        self._warning_priors: Mapping[str, str] = {}  # of the fit that `_warnings` belong to
        self._rendered_fit: Result | None = None
        handlers: ActionHandlers = {
            "apply_remedy": self._apply_remedy,
            "stop": lambda _: session.stop_jobs(),
            "refit": lambda _: session.fits.start_fit(),
            "dismiss_error": lambda _: state.param.update(error=None),
            "resolve_ambiguity": self._resolve_ambiguity,
            "open_data_tab": lambda _: state.param.update(tab="Data"),
            "reset_analysis": self._reset_analysis,
            "dismiss_notice": lambda _: state.param.update(settings_notice=None),
        }
        self._summary_pane = TemplatePane(state, "headline", resizes_plots=True)
        self.warnings_pane = TemplatePane(state, "warnings", handlers, resizes_plots=True)
        self._status_pane = TemplatePane(state, "status", handlers, sizing_mode="fixed", width=150, height=28)
        self._error_pane = TemplatePane(state, "error", handlers, resizes_plots=True)
        self.notice_pane = TemplatePane(state, "settings_notice", handlers, resizes_plots=True)
        self.panel = pn.Column(
            pn.Row(
                self._summary_pane, pn.Column(History(session).buttons, self._status_pane), sizing_mode="stretch_width"
            ),
            PinnedResult(session).panel,
            self.notice_pane,
            self._error_pane,
            self.warnings_pane,
            sizing_mode="stretch_width",
            margin=(8, 16, 0, 16),
        )
        state.watch_fields(self._render_status, "fit", "activity", "is_current", "is_dragging", "queue_position")
        state.watch_fields(self._render_error, "error", "parsed_file", "source")
        state.watch_fields(lambda: self.notice_pane.show_template(notice=state.settings_notice), "settings_notice")

    def select_inputs(self, state: ViewState) -> tuple[object, ...]:
        return (state.is_dragging,)

    def prepare_update(self, fit: Result, state: ViewState) -> WidgetUpdate:
        warnings = {f"{index}:{warning.code}": warning for index, warning in enumerate(fit.warnings)}
        show_summary = self._summary_pane.render_template(fit=fit)
        show_warnings = self.warnings_pane.render_template(warnings=warnings)

        def update_widgets() -> None:
            show_summary()
            if not state.is_dragging:  # warnings that appear and disappear would shift the plots during the drag
                self._warnings, self._warning_priors = warnings, fit.analysis.priors
                show_warnings()

        return update_widgets

    def set_rendered_fit(self, fit: Result) -> None:
        """Record that all views display `fit`."""
        self._rendered_fit = fit
        self._render_status()

    def _render_status(self) -> None:
        state, pane = self._state, self._status_pane
        is_rendered = self._rendered_fit is state.fit
        is_current = state.is_current and state.activity != "reading"
        pane.show_template(
            activity="fitting" if state.activity == "idle" and not is_rendered else state.activity,
            is_current=is_current,
            is_dragging=state.is_dragging,
            queue_position=state.queue_position,
            progress=self._rendered_fit.progress
            if self._rendered_fit and is_current and not pane.dims_results
            else None,
        )
        pane.dims_results = not is_current or (pane.dims_results and not is_rendered)

    def _render_error(self) -> None:
        error, parsed_file = self._state.error, self._state.parsed_file
        self._error_pane.show_template(
            error=error,
            choices=error.choices if isinstance(error, AmbiguousFileError) else {},
            rejected_name=parsed_file.source.name
            if parsed_file and parsed_file.source is not self._state.source
            else "",
        )

    def _apply_remedy(self, action: Action) -> None:
        if (warning := self._warnings.get(action.key)) and warning.remedy:
            self.session.check_fit_table()
            fields, analysis = dict(warning.remedy), self._state.analysis
            if "priors" in fields:  # it lists the priors to keep, but only those of the fitted model
                removed_names = self._warning_priors.keys() - fields["priors"].keys()
                fields["priors"] = analysis.keep_priors(analysis.priors.keys() - removed_names).priors
            self.session.update_analysis(**fields)

    def _reset_analysis(self, _: Action) -> None:
        if (notice := self._state.settings_notice) and (snapshot := self.session.data_sets.snapshot):
            self.session.restore_snapshot(replace(snapshot, analysis=notice.default_analysis))

    def _resolve_ambiguity(self, action: Action) -> None:
        if isinstance(error := self._state.error, AmbiguousFileError):
            self.session.update_dialect(**{error.field: action.key})
