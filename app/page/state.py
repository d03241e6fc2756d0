"""The observable state of one browser tab. The controllers write it, and the views render it."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

import param

from app.page.view_settings import ViewSettings
from inference import Analysis, InputError, Result, Table
from inference.explore import Comparison
from inference.geometry import Size
from inference.options import Style
from inference.tables import Dialect

logger = logging.getLogger(__name__)

Activity = Literal["idle", "reading", "fitting", "stopped"]


@dataclass(frozen=True)
class Source:
    """The content of a file, and the dialect options that the user has set for it."""

    name: str
    data: bytes
    dialect: Dialect = field(default_factory=Dialect)
    credit: str = ""  # only examples have one
    version_note: str = ""  # set if the file is a bundle that was written with other library versions


@dataclass(frozen=True, eq=False)
class ParsedFile:
    """A file after parsing. `table` is None if parsing failed."""

    source: Source
    table: Table | None
    sheets: tuple[str, ...] = ()  # known even if the selected sheet or block could not be parsed
    blocks: tuple[str, ...] = ()


class SettingsNotice(NamedTuple):
    """Tells the user that a data set opened with settings other than `default_analysis`."""

    message: str
    default_analysis: Analysis


class PointKey(NamedTuple):
    """Identifies a point across fits."""

    row: int
    group: str
    label: str


@dataclass(frozen=True, eq=False)
class OverviewState:
    """The table rows of the groups that the Overview tab has fitted so far, and the user's search text."""

    rows: tuple[Mapping[str, Any], ...] = ()
    is_running: bool = False
    search_text: str = ""


class DataState(param.Model):
    """The open data set and its settings."""

    source: Source | None = None
    table: Table | None = None  # parsed from `source`
    parsed_file: ParsedFile | None = None  # that of `source`, or a rejected file while its error is displayed
    settings_notice: SettingsNotice | None = None
    settings: ViewSettings = param.Field(default_factory=ViewSettings)

    @property
    def style(self) -> Style:
        return self.settings.style

    def update_style(self, **options: Any) -> None:
        """Replace fields of `style`, which validates their names and values."""
        self.settings = replace(self.settings, style=self.style.replace_fields(**options))


class FitState(param.Model):
    """The analysis, its results, and the progress of the work on it."""

    analysis: Analysis = param.Field(default_factory=Analysis)
    fit: Result | None = None
    is_current: bool = False  # whether `fit` is of the open table and of `analysis`
    is_dragging: bool = False  # whether a prior's slider is held
    activity: Activity = "idle"
    queue_position: int = 0  # in the server's scheduler; 0 if not waiting
    overlay_results: Mapping[str, Result] = param.Field(default_factory=dict)  # of `style.overlays`, by label
    pinned_fit: Result | None = None  # of `settings.pin`, or of an earlier data set if that is None
    comparison: Comparison | None = None  # the latest, which may be of an earlier fit
    comparison_progress: float | None = None  # from 0 to 1 while a comparison is running
    overview: OverviewState = param.Field(default_factory=OverviewState)

    @property
    def is_idle_and_current(self) -> bool:
        return self.is_current and self.activity == "idle"


class NavigationState(param.Model):
    """The selection and the layout. These are not stored, because they also change without user input."""

    tab: str = "Outliers"
    selected_point: PointKey | None = None
    points_page: int = 0
    data_plot_size: Size = param.Field(default_factory=Size)
    corner_plot_size: Size = param.Field(default_factory=Size)


class ErrorState(param.Model):
    """The error that the page displays."""

    error: InputError | None = None

    def report_error(self, error: Exception) -> None:
        """Display `error`. Any exception but an `InputError` is logged, and displayed as an internal error."""
        if not isinstance(error, InputError):
            logger.error("A task of the page failed.", exc_info=error)
            error = InputError("Steadfit failed here, through no fault of your data. The server's log has the details.")
        self.error = error


class ViewState(DataState, FitState, NavigationState, ErrorState):
    """All parts in one object, so that one batch can change several of them before any watcher runs.

    Only the page's thread writes it. Every value is immutable, so a worker can read a `create_copy()`.
    """

    def watch_fields(self, callback: Callable[[], object], *names: str) -> None:
        """Call `callback` after each change or batch of changes of `names`. param rejects an unknown name."""
        self.param.watch(lambda *_: callback(), list(names))

    def remove_watchers(self) -> None:
        watchers = {id(watcher): watcher for entry in self.param.watchers.values() for watcher in entry["value"]}
        for watcher in watchers.values():
            self.param.unwatch(watcher)

    def create_copy(self) -> Self:
        return type(self)(**self.param.values())

    def reset_for_new_data(self, settings: ViewSettings) -> None:
        """Apply the `settings` of another data set. The displayed fit, the tab and the plot sizes stay."""
        self.param.update(
            settings=settings,
            pinned_fit=None if settings.pin else self.pinned_fit,
            overlay_results={},
            comparison=None,
            overview=OverviewState(),
            selected_point=None,
            points_page=0,
        )
