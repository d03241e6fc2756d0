import re

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy import stats

from assets.examples import EXAMPLES
from inference import fit, load_table
from support.dashboard import Dashboard
from support.servers import wait_until

CLEAN = [10.2, 9.8, 10.1, 9.7, 10.4, 9.9, 10.0, 10.3, 9.6, 10.0, 10.1, 9.9]
WEIGHTS = "mouse,weight\n" + "".join(f"m{i},{value}\n" for i, value in enumerate([*CLEAN, 25.5], 1))
RECORD_FINAL_FLAGS = """summary => {
    window.finalFlags = []
    new MutationObserver(() => window.finalFlags.push(summary.dataset.final)).observe(summary, {attributes: true})
}"""


def create_large_csv(row_count):
    values = np.random.default_rng(0).normal(50, 2, row_count)
    values[6] = 987.5
    return "signal\n" + "\n".join(f"{value:.4f}" for value in values)


def set_target_ess(dashboard: Dashboard, ess):
    dashboard.open_tab("Estimates")
    dashboard.enter_text("Effective draws wanted", str(ess))
    dashboard.open_tab("Outliers")


def test_the_page_opens_on_a_result_with_everything_in_view_and_one_key_away(dashboard: Dashboard):
    page = dashboard.page
    assert 15 < dashboard.get_estimate() < 21
    for element in (dashboard.result_summary, dashboard.point_rows.nth(2), page.get_by_text("16th, 50th, 84th")):
        expect(element).to_be_in_viewport(ratio=1)
    assert dashboard.evaluate_on_figure("data", "markers.point_index.filter(point => point >= 0).length") == 22
    assert min(dashboard.evaluate_on_figure(name, "figure.inner_height") for name in ("data", "corner")) > 240
    page.get_by_role("button", name="Skip to the result").press("Enter")
    expect(dashboard.result_summary).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Pin", exact=True)).to_be_focused()


def test_every_example_is_one_click_away_and_gives_what_python_gives(dashboard: Dashboard):
    for example in (*EXAMPLES[1:], EXAMPLES[0]):
        expected = fit(load_table(example.read_bytes()), example.analysis)
        assert (
            dashboard.run_and_wait_for_change(lambda example=example: dashboard.click_button(example.label))
            == expected.headline
        )
        for title in ("Estimates", "Priors", "Checks", "Sampling", "Data", "Outliers"):
            dashboard.open_tab(title)
        expect(dashboard.point_rows.filter(has_text="flagged")).to_have_count(expected.n_flagged)
        expect(dashboard.error_alert).to_have_count(0)


def test_the_header_buttons_stay_in_a_narrow_window(shared_dashboard: Dashboard):
    page = shared_dashboard.page
    page.set_viewport_size({"width": 640, "height": 720})
    try:
        for name in ("Save…", "Saved work", "Export…"):
            expect(page.get_by_role("button", name=name)).to_be_in_viewport(ratio=1)
    finally:
        page.set_viewport_size({"width": 1280, "height": 720})


def test_upload_stream_change_and_stop(dashboard: Dashboard):
    page = dashboard.page
    dashboard.result_summary.evaluate(RECORD_FINAL_FLAGS)
    dashboard.upload_file("many.csv", create_large_csv(100_000))
    dashboard.wait_for_final_fit("n = 100,000")
    assert dashboard.get_estimate() == pytest.approx(50, abs=0.03)
    expect(dashboard.point_rows.first).to_contain_text(re.compile(r"987\.5.*flagged", re.S))

    set_target_ess(dashboard, 8000)
    expect(dashboard.result_summary).to_have_attribute("data-final", "false")
    dashboard.wait_for_final_fit()
    assert page.evaluate("window.finalFlags").count("false") >= 1

    set_target_ess(dashboard, 1_000_000)
    expect(dashboard.result_summary).to_have_attribute("data-final", "false")
    dashboard.click_button("Stop")
    expect(page.locator(".status")).to_contain_text("Stopped")
    expect(dashboard.result_summary).to_contain_text(re.compile("provisional", re.I))
    assert dashboard.get_estimate() == pytest.approx(50, abs=0.1)

    dashboard.upload_file("weights.csv", WEIGHTS)
    dashboard.wait_for_final_fit("n = 13")
    assert dashboard.get_estimate() == pytest.approx(np.mean(CLEAN), abs=0.05)
    expect(dashboard.point_rows.first).to_contain_text(re.compile(r"13\s+25\.5.*flagged\s+m13", re.S))
    dashboard.run_and_wait_for_change(lambda: dashboard.select_menu_item("Likelihood", "Gaussian"))
    assert dashboard.get_estimate() == pytest.approx(np.mean([*CLEAN, 25.5]), abs=0.2)
    page.get_by_label("mu family").select_option("fixed")
    expect(page.get_by_label("mu value", exact=True)).to_be_visible()
    page.get_by_label("mu family").select_option("normal")
    expect(page.get_by_label("mu number 2")).to_be_visible()
    dashboard.enter_text("mu number 2", "0.01")
    dashboard.enter_text("mu number 1", "7")
    dashboard.wait_for_final_fit("7.00")


def test_a_prior_is_dragged_by_mouse_or_keys_survives_a_likelihood_and_resets(dashboard: Dashboard):
    page, initial_headline = dashboard.page, dashboard.wait_for_final_fit()
    card, handle = page.get_by_label("Prior of mu", exact=True), page.get_by_label("mu upper end")
    box = handle.bounding_box()

    def get_slider_position(step):
        return box["x"] + 7 + (box["width"] - 14) * step / 200, box["y"] + 7

    for _ in range(3):
        page.get_by_label("mu lower end").press("PageUp")
    expect(page.get_by_label("Reset mu")).to_be_visible()
    page.mouse.move(*get_slider_position(int(handle.input_value())))
    page.mouse.down()
    page.mouse.move(*get_slider_position(88), steps=60)
    wait_until(lambda: dashboard.get_estimate() < 17)  # before the slider is released
    page.mouse.up()
    expect(page.locator(".status")).not_to_contain_text("Previewing")
    dashboard.wait_for_final_fit()
    prior_description = card.locator("small").inner_text()
    dashboard.run_and_wait_for_change(lambda: dashboard.select_menu_item("Likelihood", "Cauchy"))
    expect(card.locator("small")).to_have_text(prior_description)
    dashboard.run_and_wait_for_change(lambda: dashboard.click_button("Reset mu"))
    assert (
        dashboard.run_and_wait_for_change(lambda: dashboard.select_menu_item("Likelihood", "Mixture"))
        == initial_headline
    )


def test_table_and_plot_select_each_other_and_a_row_is_excluded_with_a_reason(dashboard: Dashboard):
    page = dashboard.page
    page.get_by_label("Show row 11").press("Enter")
    expect(page.locator("tr.selected")).to_contain_text("54.09")
    assert dashboard.evaluate_on_figure("data", "[...markers.y].filter((_, i) => markers.size[i] == 20)") == [
        54.08833333
    ]
    position_script = (
        "[view.frame.x_scale.compute(markers.x[i]) + box.x, view.frame.y_scale.compute(markers.y[i]) + box.y]"
    )
    position = dashboard.evaluate_on_figure(
        "data", f"((i, box) => {position_script})(markers.point_index.indexOf(5), view.el.getBoundingClientRect())"
    )
    page.mouse.move(*position, steps=5)
    expect(page.get_by_text("Row 6, outlier probability 1.00")).to_be_visible()
    page.mouse.click(*position)
    expect(page.locator("tr.selected")).to_contain_text("137.59")
    dashboard.click_button("Exclude row 6")
    expect(dashboard.error_alert).to_contain_text("Say why")
    dashboard.enter_text("Reason to exclude", "wrong well")
    dashboard.wait_for_final_fit("n = 21")
    assert dashboard.evaluate_on_figure("data", "markers.y[markers.shape.indexOf('x')]") == 137.59333333
    expect(page.get_by_text("Row 6 excluded: wrong well")).to_be_visible()
    dashboard.click_button("Restore")
    dashboard.wait_for_final_fit("n = 22")


def test_zoom_stays_through_a_new_fit_but_not_through_new_data(dashboard: Dashboard):
    dashboard.evaluate_on_figure("data", "figure.y_range.setv({start: 5, end: 40})")
    dashboard.run_and_wait_for_change(lambda: dashboard.select_menu_item("Likelihood", "Gaussian"))
    assert dashboard.evaluate_on_figure("data", "[figure.y_range.start, figure.y_range.end]") == [5, 40]
    dashboard.run_and_wait_for_change(lambda: dashboard.upload_file("weights.csv", WEIGHTS))
    assert dashboard.evaluate_on_figure("data", "figure.y_range.end") == pytest.approx(26.6, abs=0.5)


def test_bad_input_is_explained_and_the_last_result_stays(dashboard: Dashboard):
    initial_headline = dashboard.wait_for_final_fit()
    for content, cause in (("", "empty"), ("name\nann\nbob\n", "numbers")):
        dashboard.upload_file("bad.csv", content)
        expect(dashboard.error_alert).to_contain_text(cause)
    dashboard.enter_text("mu number 2", "-3")
    expect(dashboard.error_alert).to_contain_text("not valid")
    assert dashboard.wait_for_final_fit() == initial_headline
    dashboard.page.get_by_label("sigma family").select_option("fixed")
    expect(dashboard.page.get_by_label("Reset sigma")).to_be_visible()
    dashboard.enter_text("sigma number 1", "-1")
    expect(dashboard.error_alert).to_contain_text("sigma")
    expect(dashboard.result_summary).to_have_css("opacity", "0.45")
    dashboard.click_button("Reset sigma")
    expect(dashboard.result_summary).to_have_css("opacity", "1")
    assert dashboard.wait_for_final_fit() == initial_headline


def test_the_plot_is_redrawn_to_its_new_height_when_an_error_appears(shared_dashboard: Dashboard):
    shared_dashboard.upload_file("weights.csv", WEIGHTS)
    shared_dashboard.wait_for_final_fit("n = 13")
    shared_dashboard.upload_file("bad.csv", "name\nann\nbob\n")
    expect(shared_dashboard.error_alert).to_be_visible()
    overflow = "Math.abs(figure.outer_height - view.el.offsetHeight)"
    assert wait_until(lambda: shared_dashboard.evaluate_on_figure("data", overflow) <= 1)


def test_text_from_a_file_stays_text_and_tabs_share_nothing(shared_dashboard: Dashboard, second_dashboard: Dashboard):
    dashboard = shared_dashboard
    markup = "<img src=missing.png>$$x^$$"
    rows = "".join(f"{value + shift},{name},{markup}\n" for shift, name in enumerate((markup, "b")) for value in CLEAN)
    dashboard.upload_file(f"{markup}.csv", f"{markup} v,{markup} g,note\n{rows}")
    dashboard.wait_for_final_fit("n = 24")
    expect(dashboard.point_rows.first).to_contain_text(markup)
    dashboard.open_tab("Estimates")
    expect(dashboard.page.get_by_role("table")).to_contain_text(markup)
    dashboard.open_tab("Data")
    expect(dashboard.get_grid_rows("Rows").first).to_contain_text(markup)
    dashboard.page.get_by_role("columnheader", name=f"{markup} v").hover()
    expect(dashboard.page.locator(".tabulator-tooltip")).to_have_text(f"{markup} v")
    dashboard.open_tab("Checks")
    dashboard.wait_for_figure("prediction")
    assert dashboard.evaluate_on_figure("prediction", "figure.left[0].axis_label.type") == "PlainText"
    assert dashboard.page.locator("img").count() == 0
    assert dashboard.evaluate_on_figure("data", "[figure.left[0].axis_label.type, figure.left[0].axis_label.text]") == [
        "PlainText",
        f"{markup} v",
    ]
    assert "n = 22" in second_dashboard.result_summary.inner_text()


def test_a_warning_has_a_button_that_applies_its_remedy(shared_dashboard: Dashboard):
    skewed = np.exp(1.2 * stats.norm.ppf((np.arange(60) + 0.5) / 60))
    shared_dashboard.upload_file("skewed.csv", "level\n" + "\n".join(f"{value:.4f}" for value in skewed))
    shared_dashboard.wait_for_final_fit("n = 60")
    shared_dashboard.run_and_wait_for_change(
        shared_dashboard.page.get_by_label("Warnings").get_by_role("button", name="log").first.click
    )
    expect(shared_dashboard.page.get_by_label("Log scale")).to_be_checked()
    assert shared_dashboard.get_estimate() == pytest.approx(1, abs=0.05)


def test_the_likelihood_and_a_prior_can_be_changed_by_keyboard_alone(dashboard: Dashboard):
    page = dashboard.page

    def focus_by_tab_key(control):
        for _ in range(40):
            page.keyboard.press("Tab")
            if control.evaluate("element => element.matches(':focus')"):
                return
        pytest.fail(f"Tab never reaches {control}")

    focus_by_tab_key(page.get_by_label("Data file"))
    focus_by_tab_key(page.get_by_role("combobox", name=re.compile("^Likelihood")))
    page.keyboard.press("Enter")
    expect(page.locator(".MuiMenuItem-root:focus")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    dashboard.run_and_wait_for_change(lambda: page.keyboard.press("Enter"))
    assert dashboard.get_estimate() == pytest.approx(30.6, abs=0.6)  # the Gaussian's answer, the plain mean
    expect(page.locator(".MuiMenuItem-root")).to_have_count(0)
    focus_by_tab_key(page.get_by_label("mu number 2"))
    page.keyboard.type("0.5")
    dashboard.run_and_wait_for_change(lambda: page.keyboard.press("Enter"))
    assert dashboard.get_estimate() == pytest.approx(float(page.get_by_label("mu number 1").input_value()), abs=0.2)
