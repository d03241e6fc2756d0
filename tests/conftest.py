import os
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright

from support import chromium
from support.servers import ForkedServer


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker(pytest.mark.browser)
    if "serve" in item.fixturenames:
        item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def _isolate_settings(tmp_path_factory):
    """Keep the tests away from the developer's settings and saved work."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("STEADFIT_")]:
            patch.delenv(name)
        patch.setenv("STEADFIT_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def serve(tmp_path_factory):
    """`serve(**settings)` starts a server with an empty store. It runs until stopped, or until the tests end."""
    servers = []

    def start_server(**settings):
        servers.append(ForkedServer(tmp_path_factory.mktemp("server"), **settings))
        return servers[-1].start_process()

    yield start_server
    for server in servers:
        server.stop_process()


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield chromium.launch_chromium(playwright)


@pytest.fixture
def steadfit(capsys):
    """`steadfit("fit", path)` runs the command in this process, and returns its status, out and err."""
    from app.cli import main

    def run_command(*arguments):
        with pytest.raises(SystemExit) as exit:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=exit.value.code, out=out, err=err)

    return run_command
