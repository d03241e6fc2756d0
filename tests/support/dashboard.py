"""A page object for the dashboard in a Playwright browser."""

import re

from playwright.sync_api import expect

expect.set_options(timeout=60_000)


class Dashboard:
    """`errors` collects script errors and the URLs of requests to any other host."""

    def __init__(self, context, url, upload_directory):
        self._upload_directory = upload_directory
        self.page = page = context.new_page()
        page.set_viewport_size({"width": 1280, "height": 720})
        self.errors = []

        def check_request(request):
            if not request.url.startswith((url, "blob:", "data:")):
                self.errors.append(request.url)

        page.on("pageerror", lambda error: self.errors.append(error.stack or str(error)))
        page.on("request", check_request)
        self.result_summary, self.error_alert = page.locator(".result-summary"), page.get_by_role("alert")
        self.point_rows = page.get_by_role("table", name="Points").locator("tbody tr")
        page.goto(url)

    def wait_for_final_fit(self, text=""):
        """Wait for a final fit whose summary contains `text`, and return its headline."""
        expect(self.result_summary).to_contain_text(text)
        expect(self.page.locator(".status")).to_have_attribute("data-activity", "idle")
        expect(self.result_summary).to_have_attribute("data-final", "true")
        return self.result_summary.locator("h1").inner_text()

    def run_and_wait_for_change(self, action):
        """Call `action`, wait for a final fit with another summary, and return its headline."""
        previous_summary = self.result_summary.inner_text()
        action()
        expect(self.result_summary).not_to_have_text(previous_summary, use_inner_text=True)
        return self.wait_for_final_fit()

    def get_estimate(self):
        """Return the first number of the headline."""
        return float(re.search(r"(?<![\w.])-?\d[\d.]*(e-?\d+)?", self.result_summary.locator("h1").inner_text())[0])

    def upload_file(self, name, content):
        content = content.encode() if isinstance(content, str) else content
        (path := self._upload_directory / name).write_bytes(content)
        self.page.get_by_label("Data file").set_input_files(path)

    def click_button(self, name):
        self.page.get_by_role("button", name=name, exact=isinstance(name, str)).click()

    def select_menu_item(self, menu_label, option):
        self.page.get_by_role("combobox", name=re.compile(f"^{menu_label}")).click()
        self.page.locator(".MuiMenuItem-root").filter(has_text=re.compile(f"^{option}")).first.click()
        expect(self.page.locator(".MuiMenuItem-root")).to_have_count(0)

    def enter_text(self, label, text):
        text_input = self.page.get_by_label(label)
        text_input.fill(text)
        text_input.press("Enter")

    def open_tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def get_grid_rows(self, name):
        """Return the locator of the body rows of the Tabulator with this accessible `name`."""
        return self.page.get_by_role("grid", name=name).locator(".tabulator-row")

    def wait_for_figure(self, name):
        """Wait until the Bokeh figure `name` has been laid out."""
        has_frame = """name => {
            const figure = Bokeh.documents[0].get_model_by_name(name)
            return figure && Bokeh.index.find_one(figure)?.frame?.bbox.width > 0
        }"""
        self.page.wait_for_function(has_frame, arg=name)

    def evaluate_on_figure(self, name, expression):
        """Evaluate the JavaScript `expression` with `figure`, its `view` and the data of its `markers` in scope."""
        return self.page.evaluate(
            f"""() => {{
                const figure = Bokeh.documents[0].get_model_by_name("{name}")
                const view = Bokeh.index.find_one(figure), markers = figure.renderers[2]?.data_source.data
                return {expression}
            }}"""
        )
