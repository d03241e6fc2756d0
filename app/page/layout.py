"""Arranges the controls and the views of one session on a page."""

from typing import Any

import panel as pn
import panel_material_ui as pmui
from panel_material_ui.base import BASE_TEMPLATE

from app.page.column_controls import ColumnControls
from app.page.comparison import ComparisonTab
from app.page.connection_lock import ConnectionLock
from app.page.controls import MenuKeyHandler
from app.page.estimates import EstimatesTab
from app.page.figures import CornerPlot, DataPlot
from app.page.headline import Headline
from app.page.model_controls import create_model_controls
from app.page.overview import Overview
from app.page.points import PointsTable
from app.page.posterior import PeriodsTab, SamplingTab
from app.page.predictions import ChecksTab, PriorsTab
from app.page.priors import PriorCards
from app.page.rows import RowsTable
from app.page.session import Session
from app.page.state import ViewState
from app.page.template_pane import ActionHandlers, TemplatePane
from app.page.theme import PAGE_STYLE, TABS_STYLE, THEME
from app.page.upload import Upload
from app.page.views import RenderScheduler, View
from assets import read_text
from assets.examples import EXAMPLES

TABS: tuple[type[View], ...] = (
    Overview,
    PointsTable,
    EstimatesTab,
    ComparisonTab,
    PriorsTab,
    ChecksTab,
    SamplingTab,
    RowsTable,
    PeriodsTab,
)
# It extends the template of panel-material-ui, so it needs that one's Jinja environment.
_DOCUMENT_TEMPLATE = BASE_TEMPLATE.environment.from_string(
    read_text("page/document.html"),
    {"default_template": BASE_TEMPLATE, "file_queue_script": read_text("page/file_queue.js")},
)


def build_page(session: Session, *header_items: Any) -> pmui.Page:
    headline, prior_cards = Headline(session), PriorCards(session)
    data_plot, corner_plot = DataPlot(session), CornerPlot(session)
    tab_views = [view_class(session) for view_class in TABS]
    RenderScheduler(session, [headline, prior_cards, *tab_views, data_plot, corner_plot], headline.set_rendered_fit)
    sections = {
        "Data": [Upload(session), ColumnControls(session).panel],
        "Model": [create_model_controls(session)],
        "Priors": [prior_cards.panel],
    }
    sidebar: list[Any] = [MenuKeyHandler(margin=0)]
    for number, (title, controls) in enumerate(sections.items(), 1):
        sidebar += [heading := TemplatePane(session.state, "heading"), *controls]
        heading.show_template(number=number, title=title)
    plots = pn.Row(data_plot.panel, corner_plot.panel, **_get_result_layout(flex_grow=3, min_height=330))
    tabs = _create_tabs(session.state, tab_views)
    page = pmui.Page(
        title="Steadfit",
        site_url="",
        header=[_create_example_buttons(session), *header_items, ConnectionLock(width=0, height=0, margin=0)],
        sidebar=[pn.Column(*sidebar, sizing_mode="stretch_width", margin=(0, 10, 12, 10))],
        main=[pn.Column(headline.panel, plots, tabs, sizing_mode="stretch_both", scroll="y-auto")],
        sidebar_width=310,
        busy_indicator=None,
        theme_config=THEME,
        sx=PAGE_STYLE,
        template=_DOCUMENT_TEMPLATE,
    )
    for canvas in (data_plot.canvas, data_plot.lower_canvas, corner_plot.canvas):
        canvas.set_dark_theme(page.dark_theme)
        page.param.watch(lambda event, canvas=canvas: canvas.set_dark_theme(event.new), "dark_theme")
    return page


def _create_example_buttons(session: Session) -> TemplatePane:
    handlers: ActionHandlers = {"open": lambda action: session.open_example(EXAMPLES[int(action.key)])}
    pane = TemplatePane(session.state, "examples", handlers)

    def render_buttons() -> None:
        pane.show_template(examples=EXAMPLES, source=session.source)

    session.state.watch_fields(render_buttons, "source")
    render_buttons()
    return pane


def _get_result_layout(flex_grow: int, min_height: int) -> dict[str, Any]:
    """Return the layout parameters of a part of the result, which is dimmed while the result is stale."""
    size_rules = f"flex: {flex_grow} 1 0 !important; min-height: {min_height}px !important;"
    stylesheet = f":host {{{size_rules} opacity: var(--result-opacity, 1);}}"
    return {"sizing_mode": "stretch_both", "margin": (2, 16, 0, 16), "stylesheets": [stylesheet]}


def _create_tabs(state: ViewState, views: list[View]) -> Any:
    """An inapplicable tab is hidden, not removed: adding a figure to a closed tab breaks the layout of all plots."""
    titles = [view.tab for view in views]
    layout = _get_result_layout(flex_grow=2, min_height=200)
    tabs = pmui.Tabs(*((view.tab, view.panel) for view in views), sx=TABS_STYLE, **layout)

    def update_tabs() -> None:
        applicable_titles = [view.tab for view in views if view.is_applicable(state.fit)]
        if state.tab not in applicable_titles:
            state.tab = applicable_titles[0]
        hidden_indices = [index for index, title in enumerate(titles) if title not in applicable_titles]
        tabs.param.update(active=titles.index(state.tab), disabled=hidden_indices)

    state.watch_fields(update_tabs, "tab", "fit")
    update_tabs()
    tabs.param.watch(lambda event: state.param.update(tab=titles[event.new]), "active")
    return tabs
