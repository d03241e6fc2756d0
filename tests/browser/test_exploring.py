from playwright.sync_api import expect

from assets.examples import EXAMPLES
from inference import load_table
from support.dashboard import Dashboard


def test_compare_pin_and_undo(dashboard: Dashboard):
    page, initial_headline = dashboard.page, dashboard.wait_for_final_fit()
    dashboard.open_tab("Compare")
    expect(page.locator(".verdict")).to_contain_text("under Gaussian")
    rows = page.get_by_role("table", name="Comparison").locator("tbody tr")
    expect(rows.last).to_contain_text("ROUT")
    expect(rows.last).to_contain_text("6, 11, 16")
    dashboard.wait_for_figure("forest")
    assert dashboard.evaluate_on_figure("forest", "figure.renderers[1].data_source.get_length()") == rows.count()
    dashboard.click_button("Pin")
    gaussian_headline = dashboard.run_and_wait_for_change(lambda: dashboard.click_button("Use Gaussian"))
    assert dashboard.get_estimate() > 28
    expect(rows.first).to_contain_text("Gaussian")
    expect(page.locator(".pinned")).to_contain_text(initial_headline)
    expect(page.locator(".legend").first).to_contain_text("pinned")
    assert dashboard.run_and_wait_for_change(lambda: dashboard.click_button("Undo")) == initial_headline
    assert dashboard.run_and_wait_for_change(lambda: dashboard.click_button("Redo")) == gaussian_headline


def test_curves_are_compared_and_priors_and_residuals_shown(dashboard: Dashboard):
    page = dashboard.page
    dashboard.run_and_wait_for_change(lambda: dashboard.click_button("Light curve"))
    dashboard.open_tab("Compare")
    page.get_by_label("Compare with a curve").select_option("line")
    expect(page.locator(".verdict")).to_contain_text("Sinusoid predicts the data clearly best")
    dashboard.open_tab("Priors")
    offset_row = page.get_by_role("table", name="Sensitivity").get_by_role("row", name="offset")
    expect(offset_row).to_contain_text("The data")
    dashboard.enter_text("offset number 2", "0.01")
    expect(page.get_by_label("Reset offset")).to_be_visible()
    dashboard.enter_text("offset number 1", "17")
    expect(offset_row).to_contain_text("in conflict")
    dashboard.open_tab("Checks")
    expect(page.get_by_text("Residuals in order")).to_be_visible()
    dashboard.wait_for_figure("quantiles")
    assert dashboard.evaluate_on_figure("quantiles", "markers.x.length") == len(
        load_table(EXAMPLES[1].read_bytes()).frame
    )
