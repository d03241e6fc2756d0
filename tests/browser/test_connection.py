"""The page while it loads, and while its connection is down."""

import re

from playwright.sync_api import expect

from support.dashboard import Dashboard

CONTENT = "v\n1.1\n0.9\n1.0\n1.2\n0.8\n"
DROP_BEFORE_RENDER = """text => {
    const dataTransfer = new DataTransfer()
    dataTransfer.items.add(new File([text], "early.csv"))
    document.dispatchEvent(new DragEvent("drop", {dataTransfer, cancelable: true}))
}"""


class WebSocketProxy:
    """Forwards the page's websocket, and can hold back the browser's messages as a stalled network does."""

    def __init__(self, context):
        self.held_messages, self._is_holding = [], False
        context.route_web_socket(re.compile("/ws"), self._connect_route)

    def _connect_route(self, route):
        self._route, self._server = route, route.connect_to_server()
        route.on_message(
            lambda message: (self.held_messages.append if self._is_holding else self._server.send)(message)
        )

    def hold_messages(self):
        self._is_holding = True

    def release_messages(self):
        self._is_holding = False
        while self.held_messages:
            self._server.send(self.held_messages.pop(0))

    def close_connection(self):
        self._is_holding = False
        self._route.close()


def test_a_page_loads_without_tabulator_after_another_has_used_it(shared_dashboard: Dashboard, dashboard_server):
    shared_dashboard.open_tab("Data")
    expect(shared_dashboard.get_grid_rows("Rows").first).to_be_visible()
    shared_dashboard.page.goto(dashboard_server.url)
    shared_dashboard.wait_for_final_fit("n = 22")
    assert shared_dashboard.page.evaluate("typeof Tabulator") == "undefined"


def test_a_file_dropped_before_the_page_is_rendered_is_opened(shared_dashboard: Dashboard, dashboard_server):
    page = shared_dashboard.page
    page.goto(dashboard_server.url, wait_until="domcontentloaded")
    page.evaluate(DROP_BEFORE_RENDER, CONTENT)
    shared_dashboard.wait_for_final_fit("n = 5")


def test_a_file_selected_as_soon_as_the_control_exists_is_opened(shared_dashboard: Dashboard, dashboard_server):
    shared_dashboard.page.goto(dashboard_server.url, wait_until="commit")
    shared_dashboard.upload_file("early.csv", CONTENT)
    shared_dashboard.wait_for_final_fit("n = 5")


def test_an_edit_without_a_connection_is_delivered_later_or_reported(browser, dashboard_server, tmp_path):
    with browser.new_context() as context:
        proxy = WebSocketProxy(context)
        context.clock.install()
        dashboard = Dashboard(context, dashboard_server.url, tmp_path)
        page = dashboard.page
        dashboard.wait_for_final_fit("n = 22")

        proxy.hold_messages()
        dashboard.enter_text("mu number 2", "7")
        context.clock.run_for(10_000)
        expect(page.locator("dialog:modal")).to_contain_text("connection was lost")
        proxy.release_messages()
        expect(page.get_by_label("Reset mu")).to_be_visible()
        expect(page.locator("dialog:modal")).to_have_count(0)
        expect(page).to_have_url(re.compile("open="))

        proxy.hold_messages()
        dashboard.enter_text("mu number 2", "9")
        with page.expect_navigation():
            proxy.close_connection()
            expect(page.locator("dialog:modal")).to_be_visible()
        expect(page.get_by_text("during your last edit")).to_be_visible()
        expect(page.get_by_label("mu number 2")).to_have_value("7")
    assert dashboard.errors == []
