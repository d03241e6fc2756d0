"""The server's limits, as they apply to a session."""

from contextlib import closing
from queue import SimpleQueue

import pytest

from app.context import ServerContext, SessionContext
from app.page.headline import Headline
from app.page.hosted import HostedSession
from app.page.state import Source
from app.page.template_pane import TemplatePane
from app.settings import Settings
from app.store.database import Database
from inference import Analysis
from inference.core.cancellation import CancelledError, cancellation_scope, raise_if_cancelled

SMALL = Source("small.csv", b"y\n" + b"".join(b"%d.5\n" % (i * 7 % 13) for i in range(100)))


class SessionHost:
    """Hosted sessions whose page thread is the test's thread."""

    def __init__(self, server_context: ServerContext):
        self.server_context, self._callbacks, self.sessions = server_context, SimpleQueue(), []

    def open_session(self, user, analysis=None) -> HostedSession:
        session = HostedSession(self._callbacks.put, SessionContext(self.server_context, user, "", ""))
        self.sessions.append(session)
        session.open_source(SMALL, analysis)
        return session

    def wait_until(self, predicate):
        while not predicate():
            self._callbacks.get(timeout=120)()


@pytest.fixture
def create_host(tmp_path):
    hosts = []

    def create_host(**settings):
        hosts.append(SessionHost(ServerContext(Settings.load_from_environment(**settings), database)))
        return hosts[-1]

    with closing(Database(tmp_path)) as database:
        yield create_host
    for session in hosts[0].sessions:
        session.close()


def test_a_waiting_session_displays_its_queue_position_and_then_its_result(create_host):
    host: SessionHost = create_host(workers=1)
    with host.server_context.fit_scheduler.schedule_fit("ben", lambda: False, print) as running_fit:
        running_fit.should_stop()
        session = host.open_session("ada")
        headline = Headline(session)
        host.wait_until(lambda: session.state.queue_position)
        assert "Waiting: place 1" in "".join(pane.markup for pane in headline.panel.select(TemplatePane))
        assert session.state.fit is None
    host.wait_until(lambda: session.activity == "idle")
    assert session.state.fit.final
    assert session.state.queue_position == 0


def test_a_short_fit_preempts_a_long_one_on_a_single_worker(create_host):
    host = create_host(workers=1)
    long_session = host.open_session("ben", Analysis(y="y", likelihood="student-t", ess=1_000_000))
    host.wait_until(lambda: long_session.state.fit)
    short_session = host.open_session("ada", Analysis(y="y", likelihood="gaussian", ess=100))
    host.wait_until(lambda: short_session.activity == "idle")
    assert short_session.state.fit.final
    assert not long_session.state.fit.final


def test_a_fit_past_the_time_limit_ends_with_an_error(create_host):
    host = create_host(fit_seconds=1e-6)
    session = host.open_session("ada")
    host.wait_until(lambda: session.state.error)
    assert "limit of 1e-06 seconds" in str(session.state.error)
    assert session.activity == "idle"


def test_the_scheduler_scope_does_not_leak_to_the_consumer_of_a_suspended_generator(create_host):
    session = create_host(fit_seconds=1e-9).open_session("ada")
    with closing(session.run_scheduled(lambda: [1, 2], lambda _: False)) as results:
        first_result = next(results)
        raise_if_cancelled()  # would raise in the scope of the scheduled work, which is past its time limit
    assert first_result == 1


def test_scheduled_work_obeys_the_enclosing_cancellation_scope(create_host):
    session = create_host().open_session("ada")
    with cancellation_scope(lambda: True), pytest.raises(CancelledError):
        next(session.run_scheduled(lambda: [1], lambda _: True))


def test_the_open_files_of_a_user_share_one_limit(create_host):
    host = create_host(open_mb=1.5 * len(SMALL.data) / 1e6)
    first_session, second_session, other_user_session = map(host.open_session, ("ada", "ada", "ben"))
    assert first_session.state.error is None
    assert other_user_session.state.error is None
    assert "Close some of your other tabs" in str(second_session.state.error)
    first_session.close()
    assert host.open_session("ada").state.error is None


def test_files_cached_for_undo_count_against_the_limit_and_are_evicted(create_host):
    host: SessionHost = create_host(open_mb=2.5 * len(SMALL.data) / 1e6)
    session = host.open_session("ada")
    for name in (b"a", b"b"):
        host.wait_until(lambda: session.activity == "idle")
        session.open_source(Source("next.csv", SMALL.data.replace(b"y", name)))
    host.wait_until(lambda: session.activity == "idle")
    assert session.analysis.y == ("b",)
    assert session.bytes_held == 2 * len(SMALL.data)
    assert "Close some of your other tabs" in str(host.open_session("ada").state.error)
