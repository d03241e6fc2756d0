"""The base class of views, and the scheduler that re-renders those whose inputs have changed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, ClassVar

from param.parameterized import Comparator, Event

from app.page.session import Session
from app.page.state import ViewState
from app.scheduling.jobs import Job
from inference import Result
from inference.results import GroupResult

type WidgetUpdate = Callable[[], object]  # runs on the page's thread


class View(ABC):
    """A part of the page that displays the fit."""

    tab: ClassVar[str] = ""  # the title of its tab; it is rendered only while that tab is open
    renders_during_drag: ClassVar[bool] = True
    panel: Any

    def __init__(self, session: Session) -> None:
        self.session = session

    def is_applicable(self, fit: Result | None) -> bool:
        """Return whether the view's tab is offered for `fit`."""
        return True

    @abstractmethod
    def select_inputs(self, state: ViewState) -> tuple[object, ...]:
        """Return the values, besides `state.fit`, whose change requires a new `prepare_update`."""

    @abstractmethod
    def prepare_update(self, fit: Result, state: ViewState) -> WidgetUpdate:
        """Compute the view's content. Runs on a worker, with a copy of the state, and must not change a widget."""


def combine_updates(*updates: WidgetUpdate) -> WidgetUpdate:
    def run_updates() -> None:
        for update in updates:
            update()

    return run_updates


def get_selected_group(fit: Result, state: ViewState) -> tuple[int, GroupResult]:
    """Return the index and the result of the group whose posterior and priors are displayed."""
    matches = ((index, group) for index, group in enumerate(fit.groups) if group.name == state.style.group)
    return next(matches, (0, fit.groups[0]))


class RenderScheduler:
    """Renders the stale views, one whole frame at a time. States that are superseded meanwhile are skipped."""

    def __init__(self, session: Session, views: list[View], on_rendered: Callable[[Result], None]) -> None:
        self._state, self._views, self._on_rendered = session.state, views, on_rendered
        self._runner = session.create_runner()
        self._state_copy = self._state.create_copy()
        self._rendered_inputs: dict[View, tuple[object, ...]] = {}
        self._is_rendering = False
        self._state.param.watch(self._handle_change, list(self._state.param))

    def _handle_change(self, *events: Event) -> None:
        # A slider event is rendered with its preview. An earlier frame would only delay that one.
        if not (self._state.is_dragging and any(event.name == "analysis" for event in events)):
            self._state_copy = self._state.create_copy()
            self._schedule_render()

    def _schedule_render(self) -> None:
        if not self._is_rendering and self._find_stale_views(self._state_copy):
            self._is_rendering = True
            self._runner.start_job(Job(self._prepare_frame, self._apply_frame, self._state.report_error))

    def _find_stale_views(self, state: ViewState) -> list[View]:
        def is_stale(view: View) -> bool:
            inputs = self._rendered_inputs.get(view)
            return inputs is None or not all(map(_is_unchanged, inputs, _get_inputs(view, state), strict=True))

        return [
            view
            for view in self._views
            if state.fit and view.tab in ("", state.tab) and (view.renders_during_drag or not state.is_dragging)
            if is_stale(view)
        ]

    def _prepare_frame(self) -> Iterator[WidgetUpdate]:
        state = self._state_copy  # read only now: a quick fit that ran before this job has arrived meanwhile
        assert state.fit, "a fit is replaced, never removed"
        stale_views = self._find_stale_views(state)
        self._rendered_inputs |= {view: _get_inputs(view, state) for view in stale_views}
        updates = [self._prepare_view(view, state.fit, state) for view in stale_views]
        yield combine_updates(*updates, partial(self._on_rendered, state.fit))

    def _prepare_view(self, view: View, fit: Result, state: ViewState) -> WidgetUpdate:
        try:
            return view.prepare_update(fit, state)
        except Exception as error:  # the failure of one view must not block the others
            return partial(self._state.report_error, error)

    def _apply_frame(self, update_widgets: WidgetUpdate) -> None:
        try:
            update_widgets()
        finally:
            self._is_rendering = False
        self._schedule_render()


def _get_inputs(view: View, state: ViewState) -> tuple[object, ...]:
    return state.fit, *view.select_inputs(state)


def _is_unchanged(previous: object, current: object) -> bool:
    """Compare scalars and containers of them by value, and other objects by identity."""
    return previous is current or Comparator.is_equal(previous, current)
