"""Servers and browser contexts that the hosting tests share. A test that stops a server starts its own."""

import pytest
from playwright.sync_api import expect

from support.dashboard import Dashboard
from support.login import PASSWORD, start_login_server


class HostedDashboard(Dashboard):
    """A dashboard with the sign-in form and the dialogs of saved work."""

    def sign_in(self, name, password=PASSWORD):
        self.page.get_by_label("Name").fill(name)
        self.page.get_by_label("Password").fill(password)
        self.click_button("Sign in")

    def save_analysis(self, name, button_name="Save"):
        """Submit the Save dialog, and return it. It stays open and shows the confirmation or the error."""
        self.click_button("Save…")
        dialog = self.page.get_by_role("dialog", name="Save", exact=True)
        expect(dialog).not_to_contain_text("Saved.")
        dialog.get_by_label("Name").fill(name)
        self.click_button(button_name)
        return dialog

    def open_saved_work(self):
        """Open the Saved work dialog, and return the locator of its rows."""
        self.click_button("Saved work")
        return self.page.get_by_role("dialog", name="Saved work").get_by_role("listitem")

    def expect_save_status(self, expected):
        expect(self.page.locator(".save-status")).to_have_text(expected)


@pytest.fixture(scope="session")
def local_server(serve):
    """A server without login."""
    return serve()


@pytest.fixture(scope="session")
def login_server(serve):
    """A server with password login. Tests are isolated by adding their own users."""
    return start_login_server(serve, debug=False, tabs_per_user=3)


@pytest.fixture(scope="session")
def browser_contexts(browser):
    """Two contexts with separate cookies. Reusing them keeps the page's scripts in the browser's cache."""
    return [browser.new_context(ignore_https_errors=True) for _ in range(2)]


@pytest.fixture
def open_dashboard(browser_contexts, tmp_path):
    """`open_dashboard(url, context_index=0)` opens a tab. Each test starts without cookies."""
    yield lambda url, context_index=0: HostedDashboard(browser_contexts[context_index], url, tmp_path)
    for context in browser_contexts:
        for page in context.pages:
            page.close()
        context.clear_cookies()
