"""Fixtures for browser tests. A test fails on a script error, a server traceback or a request to another host."""

import pytest

from support.dashboard import Dashboard


@pytest.fixture(scope="session")
def dashboard_server(serve):
    return serve()


@pytest.fixture(scope="session")
def session_dashboard(browser, dashboard_server, tmp_path_factory):
    dashboard = Dashboard(browser.new_context(), dashboard_server.url, tmp_path_factory.mktemp("uploads"))
    dashboard.wait_for_final_fit("n = 22")
    return dashboard


@pytest.fixture
def shared_dashboard(session_dashboard: Dashboard, dashboard_server):
    """The tab as the previous test left it, which saves a page load. For tests that start by opening their own file."""
    log_length = len(dashboard_server.read_log())
    session_dashboard.errors.clear()
    session_dashboard.page.keyboard.press("Escape")  # closes a dialog that the previous test left open
    session_dashboard.open_tab("Outliers")
    yield session_dashboard
    assert session_dashboard.errors == []
    assert "Traceback" not in dashboard_server.read_log()[log_length:]


@pytest.fixture
def dashboard(shared_dashboard: Dashboard, dashboard_server):
    """A new session on the fitted first example. The tab is reused, so its scripts are already compiled."""
    shared_dashboard.page.goto(dashboard_server.url)
    shared_dashboard.wait_for_final_fit("n = 22")
    return shared_dashboard


@pytest.fixture
def second_dashboard(browser, dashboard_server, tmp_path):
    """A new session in another browser context."""
    with browser.new_context() as context:
        dashboard = Dashboard(context, dashboard_server.url, tmp_path)
        dashboard.wait_for_final_fit("n = 22")
        yield dashboard
    assert dashboard.errors == []
