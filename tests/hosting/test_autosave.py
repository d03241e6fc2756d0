"""`SavedWork` connected to a real session and store, without a browser."""

from contextlib import closing
from queue import Queue

import pytest

from app.context import ServerContext, SessionContext
from app.page.history import History
from app.page.hosted import HostedSession
from app.page.saved import SavedWork
from app.page.state import Source
from app.page.view_settings import ViewSettings
from app.settings import Settings
from app.store.accounts import AccountRepository
from app.store.database import Database
from assets.examples import EXAMPLES
from inference.options.style import Style
from support.sessions import WEIGHTS, send_action
from support.store import list_names

HEIGHTS = Source("heights.csv", b"height\n1.2\n1.8\n1.1\n1.7\n1.4\n1.9\n")


class HostedTab(HostedSession):
    def __init__(self, session_context):
        self._callbacks = Queue()
        super().__init__(self._callbacks.put, session_context)
        self.history, self.saved_work = History(self), SavedWork(self)
        self.bar, self.url_updater = self.saved_work.panel
        self.repository = session_context.draft_manager.repository
        self.saved_work.open_initial_input()
        self.wait_until(lambda: self.source)
        self.wait_for_store()

    def wait_until(self, predicate):
        while not predicate():
            self._callbacks.get(timeout=120)()

    def wait_for_store(self):
        """Wait for the fit, then for all store tasks and their updates of the page."""
        self.wait_until(lambda: self.activity == "idle")
        completions = []
        self.saved_work._submit_task(lambda: self.post_callback(lambda: completions.append(True)))
        self.wait_until(lambda: completions)

    def open_and_wait(self, source):
        self.open_source(source)
        self.wait_for_store()

    def save_and_wait(self, name):
        send_action(self.bar, "save", values=[name])
        self.wait_for_store()


@pytest.fixture
def open_tab(tmp_path):
    tabs = []
    with closing(Database(tmp_path)) as database:
        context, account = (
            ServerContext(Settings.load_from_environment(), database),
            AccountRepository(database).ensure_local_admin(),
        )

        def create_tab(url_id=""):
            tabs.append(HostedTab(SessionContext(context, account.id, "", url_id)))
            return tabs[-1]

        yield create_tab
        for tab in tabs:
            tab.close()
            tab.saved_work.close()
        context.fit_scheduler.close()


def test_undo_resumes_the_draft_and_saved_analysis_of_the_previous_file(open_tab):
    tab = open_tab()
    tab.open_and_wait(WEIGHTS)
    tab.save_and_wait("Screen")
    tab.update_analysis(exclude={8: "wrong tube"})
    tab.wait_for_store()
    draft_id = tab.url_updater.item_id
    tab.open_and_wait(HEIGHTS)
    assert 'title="Screen"' not in tab.bar.markup

    tab.history.undo_step()
    tab.wait_for_store()
    assert tab.url_updater.item_id == draft_id
    tab.save_and_wait("Screen")
    assert list_names(tab.repository) == ["Screen", "heights.csv"]
    assert open_tab(tab.url_updater.item_id).analysis.exclude == {8: "wrong tube"}


def test_edit_immediately_before_opening_another_file_is_stored(open_tab):
    tab = open_tab()
    tab.open_and_wait(WEIGHTS)
    for seed in range(1, 6):
        tab.update_analysis(seed=seed)
    tab.open_and_wait(HEIGHTS)
    assert tab.repository.load_input(tab.repository.list_records()[1].id)[1].analysis.seed == 5


def test_browsing_examples_stores_nothing_and_survives_a_reload(open_tab):
    tab = open_tab()
    tab.open_example(EXAMPLES[2])
    tab.wait_for_store()
    assert tab.repository.list_records() == []
    assert open_tab(tab.url_updater.item_id).source.name == EXAMPLES[2].file


@pytest.mark.parametrize(("is_saved", "expected_status"), [(False, ">not saved<"), (True, ">saved<")])
def test_view_settings_are_restored(open_tab, is_saved, expected_status):
    tab = open_tab()
    tab.save_and_wait("Screen")
    tab.state.settings = ViewSettings(Style(y_label="Activity", prediction=True), truths={"mu": 300.0})
    tab.pin_fit()
    tab.wait_for_store()
    if is_saved:
        tab.save_and_wait("Screen")
    reopened = open_tab(tab.url_updater.item_id)
    assert reopened.view_settings.keys() == {"y_label", "prediction", "truths", "pin"}
    assert reopened.view_settings == tab.view_settings
    assert expected_status in reopened.bar.markup
