"""Undo and redo, across the data sets of one tab."""

from collections import deque
from dataclasses import replace

from app.page.data_sets import Snapshot
from app.page.initial_settings import is_same_analysis
from app.page.session import Session
from app.page.template_pane import ActionHandlers, TemplatePane

_MAX_STEP_COUNT = 200


class History:
    """A step is a change of the analysis, the dialect or the data set. A whole drag is one step."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._current_step = session.data_sets.snapshot
        self._undo_stack, self._redo_stack = deque[Snapshot](maxlen=_MAX_STEP_COUNT), deque[Snapshot]()
        handlers: ActionHandlers = {
            "undo": lambda _: self.undo_step(),
            "redo": lambda _: self.redo_step(),
            "pin": lambda _: session.pin_fit(),
        }
        self.buttons = TemplatePane(session.state, "history", handlers, sizing_mode="fixed", width=150, height=20)
        session.state.watch_fields(
            self._update_history, "source", "analysis", "fit", "activity", "is_dragging", "error"
        )
        self._update_history()

    def undo_step(self) -> None:
        self._move_step(self._undo_stack, self._redo_stack)

    def redo_step(self) -> None:
        self._move_step(self._redo_stack, self._undo_stack)

    def _move_step(self, source: deque[Snapshot], target: deque[Snapshot]) -> None:
        if source and self._current_step:
            target.append(self._current_step)
            self._current_step = source.pop()
            self._session.restore_snapshot(self._current_step)

    def _update_history(self) -> None:
        session = self._session
        if session.state.is_dragging:
            return
        # While a file is being read, `_current_step` may not be open yet.
        if session.activity != "reading" and (snapshot := session.data_sets.snapshot):
            self._record_snapshot(snapshot)
        self.buttons.show_template(
            can_undo=bool(self._undo_stack), can_redo=bool(self._redo_stack), can_pin=session.can_pin
        )

    def _record_snapshot(self, snapshot: Snapshot) -> None:
        if self._current_step and not _is_same_step(self._current_step, snapshot):
            self._undo_stack.append(self._current_step)
            self._redo_stack.clear()
        self._current_step = snapshot
        for steps in (self._undo_stack, self._redo_stack):
            for step in [step for step in steps if not self._session.data_sets.cache.has_file(step)]:
                steps.remove(step)


def _is_same_step(first: Snapshot, second: Snapshot) -> bool:
    return replace(first, analysis=second.analysis) == second and is_same_analysis(first.analysis, second.analysis)
