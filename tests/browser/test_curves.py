import re

import numpy as np
import pytest
from playwright.sync_api import expect

from support.dashboard import Dashboard


def format_csv(x, y):
    return "time,signal\n" + "".join(f"{time:.5f},{signal:.5f}\n" for time, signal in zip(x, y, strict=True))


def test_a_typed_formula_is_fitted_read_off_and_a_syntax_error_is_quoted(shared_dashboard: Dashboard):
    page, x = shared_dashboard.page, np.linspace(0, 10, 40)
    shared_dashboard.upload_file(
        "decay.csv", format_csv(x, 8 * np.exp(-x / 2) + np.random.default_rng(0).normal(0, 0.02, 40))
    )
    shared_dashboard.wait_for_final_fit("n = 40")
    shared_dashboard.run_and_wait_for_change(lambda: shared_dashboard.select_menu_item("Curve", "Typed formula"))
    shared_dashboard.enter_text(re.compile("^y =$"), "a*exp(-x/b")
    expect(shared_dashboard.error_alert).to_contain_text("a*exp(-x/b")
    shared_dashboard.run_and_wait_for_change(lambda: shared_dashboard.enter_text(re.compile("^y =$"), "a*exp(-x/b)"))
    shared_dashboard.open_tab("Estimates")
    shared_dashboard.enter_text("Read off x at y", "4")
    inverse_prediction = page.get_by_text(re.compile(r"^x = ")).inner_text()
    assert float(inverse_prediction.split()[2]) == pytest.approx(2 * np.log(2), abs=0.02)


def test_rival_periods_are_listed_and_each_can_be_folded(shared_dashboard: Dashboard):
    page, x = shared_dashboard.page, np.arange(60.0)
    shared_dashboard.upload_file(
        "star.csv", format_csv(x, np.sin(2 * np.pi * 0.3 * x) + np.random.default_rng(1).normal(0, 0.2, 60))
    )
    shared_dashboard.wait_for_final_fit("n = 60")
    shared_dashboard.run_and_wait_for_change(lambda: shared_dashboard.select_menu_item("Curve", "Sinusoid"))
    page.get_by_label("period family").select_option("uniform")
    expect(page.get_by_label("Reset period")).to_be_visible()
    shared_dashboard.enter_text("period number 2", "5")
    shared_dashboard.enter_text("period number 1", "1.1")
    shared_dashboard.open_tab("Periods")
    for period in ("3.3", "1.4"):
        expect(page.locator(".mode-list button").filter(has_text=re.compile(rf"^\s*{period}"))).to_have_count(1)
    shared_dashboard.wait_for_figure("periodogram")
    page.locator(".mode-list button").nth(1).click()
    expect(page.get_by_label("Fold", exact=True)).to_be_checked()
    assert shared_dashboard.evaluate_on_figure("data", "Math.max(...markers.x)") <= 1


def test_a_variable_star_opens_folded_with_bright_at_the_top_even_after_the_periods_tab_was_hidden(
    dashboard: Dashboard,
):
    page, rng = dashboard.page, np.random.default_rng(2)
    dashboard.run_and_wait_for_change(lambda: dashboard.click_button("Light curve"))
    dashboard.open_tab("Periods")
    expect(page.locator(".mode-list button")).to_have_count(1)
    dashboard.run_and_wait_for_change(lambda: dashboard.click_button("Zebrafish"))
    expect(page.get_by_role("tab", name="Periods")).to_have_count(0)

    time = 2459000 + rng.uniform(0, 300, 90)
    magnitude = 15 + 0.4 * np.sin(2 * np.pi * time / 0.6137) + rng.normal(0, 0.04, 90)
    dashboard.upload_file("star.csv", format_csv(time, magnitude).replace("time,signal", "HJD,Vmag"))
    dashboard.wait_for_final_fit("n = 90")
    assert dashboard.get_estimate() == pytest.approx(0.6137, abs=1e-4)
    expect(page.get_by_label("Fold", exact=True)).to_be_checked()
    assert dashboard.evaluate_on_figure("data", "figure.y_range.start > figure.y_range.end")
    assert "phase" not in dashboard.evaluate_on_figure(
        "corner", "figure.renderers.slice(3).flatMap(r => r.data_source.data.text)"
    )
