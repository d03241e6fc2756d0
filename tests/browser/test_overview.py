from playwright.sync_api import expect

from support.dashboard import Dashboard
from support.screens import simulate_screen

GET_ROW_COUNT = """() => [...Bokeh.documents[0].all_models]
    .find(model => model.type.endsWith("Tabulator") && model.source.data.name).row_count"""


def test_many_groups_become_a_sortable_overview(shared_dashboard: Dashboard):
    page = shared_dashboard.page
    rows = shared_dashboard.get_grid_rows("Overview")
    shared_dashboard.upload_file("screen.csv", simulate_screen(210).to_csv(index=False) + "<b>lone</b>,1\n")
    shared_dashboard.wait_for_final_fit("c0: Centre")
    expect(page.get_by_text("211 groups. Click one")).to_be_visible()
    expect(rows.first.get_by_role("button")).to_have_text("<b>lone</b>")
    expect(rows.first).to_contain_text("Not fitted. Group '<b>lone</b>' has 1 observation")

    shared_dashboard.click_button("Flagged")
    expect(rows.first.locator("[tabulator-field=flagged]")).to_contain_text("◆")
    shared_dashboard.click_button("Centre")
    expect(rows.first).to_contain_text("c0")
    page.get_by_role("button", name="Centre", exact=True).press("Enter")
    expect(rows.first).to_contain_text("c209")
    listed_estimate = rows.nth(2).locator("[tabulator-field=parameter_0]").inner_text()
    rows.nth(2).click()
    assert shared_dashboard.wait_for_final_fit("c207") == f"c207: Centre {listed_estimate}"
    expect(shared_dashboard.result_summary).to_contain_text("1 flagged")
    expect(page.get_by_text("211 groups. Click one")).to_be_visible()

    shared_dashboard.click_button("Next Page")
    expect(rows.first.get_by_role("button")).to_have_text("c159")
    shared_dashboard.enter_text("Find a group", "C20")
    expect(rows.first).to_contain_text("c209")
    expect(page.locator(".tabulator-footer")).to_be_hidden()
    assert page.evaluate(GET_ROW_COUNT) == 11
    shared_dashboard.click_button("c208")
    shared_dashboard.wait_for_final_fit("c208: Centre")
    shared_dashboard.select_menu_item("Group by", "—")
    shared_dashboard.wait_for_final_fit("n = 4,201")
    expect(page.get_by_role("tab", name="Overview")).to_have_count(0)


def test_a_few_dozen_groups_open_on_one_and_share_a_plot_on_request(dashboard: Dashboard):
    dashboard.upload_file("screen.csv", simulate_screen(30).to_csv(index=False))
    assert dashboard.wait_for_final_fit("n = 20").startswith("c0: Centre")
    dashboard.click_button("Show all together")
    dashboard.wait_for_final_fit("n = 600")
    dashboard.select_menu_item("Likelihood", "Cauchy")
    dashboard.wait_for_final_fit("n = 600")
    dashboard.page.get_by_role("button", name="c2", exact=True).press("Enter")
    dashboard.wait_for_final_fit("c2: Centre")
