import re
from io import BytesIO

import numpy as np
import pytest
from openpyxl import Workbook
from playwright.sync_api import expect

from support.dashboard import Dashboard
from support.servers import wait_until

DROP = """(element, text) => {
    const dataTransfer = new DataTransfer()
    dataTransfer.items.add(new File([text], "dropped.csv"))
    element.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, composed: true}))
}"""
PASTE = """text => {
    const clipboardData = new DataTransfer()
    clipboardData.setData("text/plain", text)
    document.body.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}))
}"""


def create_messy_workbook():
    book, noise = Workbook(), [-0.3, 0.2, 0.1, -0.1, 0.3, 0.0, -0.2, 0.15, -0.15, 0.0]
    control, treated = (
        [5 + residual for residual in noise],
        [8 + residual for residual in noise] + [19.5, "Undetermined"],
    )
    book.active.title = "Results"
    for row in (["Plate reader export"], [], [" control ", "treated"], ["(mg/l)", "(mg/l)"]):
        book.active.append(row)
    for index, value in enumerate(treated):
        book.active.append([control[index] if index < len(control) else None, value])
    second_sheet = book.create_sheet("Repeat")
    for row in (["level"], *([30 + residual] for residual in noise[:6])):
        second_sheet.append(row)
    book.save(file := BytesIO())
    return file.getvalue()


def test_from_a_messy_wide_workbook_to_a_group_comparison(shared_dashboard: Dashboard):
    page = shared_dashboard.page
    shared_dashboard.upload_file("plate.xlsx", create_messy_workbook())
    shared_dashboard.wait_for_final_fit("n = 21")
    expect(shared_dashboard.point_rows.first).to_contain_text(re.compile(r"treated\s+19\.5.*flagged", re.S))
    assert shared_dashboard.evaluate_on_figure("lower", "[...markers.y]") == pytest.approx([0, 3], abs=0.05)
    shared_dashboard.run_and_wait_for_change(lambda: shared_dashboard.select_menu_item("Reference group", "treated"))
    shared_dashboard.open_tab("Estimates")
    expect(page.get_by_role("row", name="mu[control] - mu[treated]")).to_contain_text(re.compile(r"[-−](3\.0|2\.9)"))
    shared_dashboard.open_tab("Data")
    page.get_by_label("Only unused rows").check()
    expect(shared_dashboard.get_grid_rows("Rows")).to_have_text([re.compile("12.*no:.*Undetermined", re.S)])
    page.get_by_label("Sheet").select_option("Repeat")
    shared_dashboard.wait_for_final_fit("n = 6")
    assert shared_dashboard.get_estimate() == pytest.approx(30, abs=0.2)


def test_pasted_cells_are_fitted_and_rows_filtered_and_averaged(shared_dashboard: Dashboard):
    page = shared_dashboard.page
    cells = [f"m{mouse}\t{'AB'[well % 2]}\t{10 + mouse + well / 10}" for mouse in range(5) for well in range(4)]
    page.evaluate(PASTE, "\n".join(["mouse\tplate\tsignal", *cells]))
    shared_dashboard.wait_for_final_fit("n = 20")
    page.get_by_label("Keep only rows where").select_option("plate")
    shared_dashboard.enter_text("Value to keep", "A")
    shared_dashboard.wait_for_final_fit("n = 10")
    shared_dashboard.select_menu_item("Group by", "—")
    shared_dashboard.select_menu_item("Average by", "mouse")
    shared_dashboard.wait_for_final_fit("n = 5")
    assert shared_dashboard.get_estimate() == pytest.approx(12.1, abs=0.3)

    page.get_by_label("Show row 17", exact=True).click()
    shared_dashboard.enter_text("Reason to exclude", "escaped")
    shared_dashboard.wait_for_final_fit("n = 4")
    overflow = "Math.abs(figure.outer_height - view.el.offsetHeight)"  # the warning takes some of the plot's height
    assert wait_until(lambda: shared_dashboard.evaluate_on_figure("data", overflow) <= 1)
    shared_dashboard.run_and_wait_for_change(lambda: shared_dashboard.click_button("Remove the filter plate = A"))
    page.get_by_label("Keep only rows where").select_option("plate")
    page.get_by_label("Comparison", exact=True).select_option("!=")
    shared_dashboard.run_and_wait_for_change(lambda: shared_dashboard.enter_text("Value to keep", "A"))
    expect(shared_dashboard.point_rows).to_have_count(4)
    assert shared_dashboard.get_estimate() == pytest.approx(11.7, abs=0.2)
    expect(page.get_by_text("mouse m4 excluded: escaped")).to_be_visible()
    shared_dashboard.click_button("Restore")
    shared_dashboard.wait_for_final_fit("n = 5")


def test_undo_after_a_stray_paste_restores_the_file_and_its_exclusion(shared_dashboard: Dashboard):
    shared_dashboard.upload_file("lengths.csv", "length\n5.1\n4.9\n5.0\n5.2\n4.8\n5.3\n4.7\n9.9\n")
    shared_dashboard.wait_for_final_fit("n = 8")
    shared_dashboard.page.get_by_label("Show row 8").click()
    shared_dashboard.enter_text("Reason to exclude", "wrong tube")
    expected = shared_dashboard.wait_for_final_fit("n = 7")
    shared_dashboard.run_and_wait_for_change(lambda: shared_dashboard.page.evaluate(PASTE, "42"))
    assert shared_dashboard.run_and_wait_for_change(lambda: shared_dashboard.click_button("Undo")) == expected


def test_an_ambiguous_file_prompts_for_its_dialect(shared_dashboard: Dashboard):
    shared_dashboard.upload_file("counts.txt", "id\tcount\n" + "".join(f"s{i}\t1,{230 + i}\n" for i in range(9)))
    shared_dashboard.error_alert.get_by_role("button", name=re.compile("decimal", re.I)).first.wait_for()
    assert shared_dashboard.error_alert.inner_text().startswith("counts.txt: ")
    assert "--" not in shared_dashboard.error_alert.inner_text()
    shared_dashboard.error_alert.locator("button[data-key=',']").click()
    shared_dashboard.wait_for_final_fit("n = 9")
    assert shared_dashboard.get_estimate() == pytest.approx(1.234, abs=0.002)


def test_a_25_mb_file_is_accepted_and_one_above_200_mb_is_rejected(shared_dashboard: Dashboard, tmp_path):
    values = np.random.default_rng(0).normal(7, 1, 25_000)
    shared_dashboard.upload_file("big.csv", "v,note\n" + "".join(f"{value:.3f},{'x' * 1000}\n" for value in values))
    shared_dashboard.wait_for_final_fit("n = 25,000")
    with (large_path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(210_000_000)
    shared_dashboard.page.get_by_label("Data file").set_input_files(large_path)
    expect(shared_dashboard.error_alert).to_contain_text("limit of 200 MB")
    assert shared_dashboard.get_estimate() == pytest.approx(7, abs=0.03)


def test_a_file_dropped_anywhere_is_fitted(shared_dashboard: Dashboard):
    shared_dashboard.result_summary.evaluate(DROP, "v\n1.1\n0.9\n1.0\n1.2\n0.8\n")
    shared_dashboard.wait_for_final_fit("n = 5")
    expect(shared_dashboard.page.get_by_text("dropped.csv, 5 rows")).to_be_visible()
