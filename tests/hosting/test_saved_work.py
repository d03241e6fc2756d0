"""Saving, sharing and restoring work, in a browser."""

import json
from contextlib import closing

import pytest
from playwright.sync_api import expect

from app.store.accounts import AccountRepository
from app.store.database import Database
from app.store.records import AnalysisInput
from app.store.repository import AnalysisRepository
from inference import Analysis
from inference.tables import Dialect
from support.login import add_user

PLATE_CSV = "well;od\n" + "".join(
    f"A{row_number};0,{value}\n" for row_number, value in enumerate([41, 43, 39, 42, 40, 44, 38, 95], 1)
)
PLATE_INPUT = AnalysisInput("plate.csv", PLATE_CSV.encode(), Dialect(), Analysis(y="od"))
ANALYSIS_NAME = "<b>Plate</b> 1"


@pytest.fixture
def server(login_server):
    """The shared server. The test fails if it logs a traceback."""
    log_length = len(login_server.read_log())
    yield login_server
    assert "Traceback" not in login_server.read_log()[log_length:]


@pytest.fixture
def owner_repository(server):
    """The repository of a new user."""
    with closing(Database(server.data_dir)) as database:
        yield AnalysisRepository(database, AccountRepository(database).find_by_name(add_user(server)).id, quota_mb=1)


@pytest.fixture
def saved_record(owner_repository):
    return owner_repository.save_analysis(ANALYSIS_NAME, PLATE_INPUT)


@pytest.fixture
def item_url(server, saved_record):
    return f"{server.url}?open={saved_record.id}"


@pytest.fixture
def result_url(server, saved_record):
    return f"{server.url}result?of={saved_record.id}"


@pytest.fixture
def owner_tab(open_dashboard, item_url, saved_record):
    """The owner's tab, with `saved_record` open."""
    tab = open_dashboard(item_url)
    tab.sign_in(saved_record.owner_name)
    tab.wait_for_final_fit("n = 8")
    return tab


def select_gaussian_likelihood(tab):
    return tab.run_and_wait_for_change(lambda: tab.select_menu_item("Likelihood", "Gaussian"))


def test_save_list_duplicate_rename_reopen_and_delete(server, open_dashboard):
    tab = open_dashboard(server.url)
    tab.sign_in(add_user(server))
    tab.wait_for_final_fit("n = 22")
    tab.upload_file("plate.csv", PLATE_CSV)
    headline = tab.wait_for_final_fit("n = 8")
    expect(tab.save_analysis(ANALYSIS_NAME)).to_contain_text("Saved.")
    tab.page.keyboard.press("Escape")

    rows = tab.open_saved_work()
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text(headline)
    with tab.page.expect_download() as download:
        rows.get_by_role("link", name="Result as saved").click()
    points = json.loads(download.value.path().read_text())["points"]
    assert [point["row"] for point in points if point["flagged"]] == [8]

    rows.get_by_role("button", name="Duplicate").dblclick()
    expect(rows).to_have_count(2)
    rows.last.get_by_role("button", name="Rename").click()
    tab.enter_text("New name", "Renamed")
    expect(rows).to_contain_text([f"Copy of {ANALYSIS_NAME}", "Renamed"])
    expect(rows).to_have_count(2)
    rows.last.get_by_role("button", name="Delete").click()
    tab.click_button("Yes, delete")
    expect(rows).to_have_count(1)
    rows.get_by_role("link", name=f"Copy of {ANALYSIS_NAME}").click()
    expect(tab.page.locator(".saved").filter(has_not_text="Export")).to_contain_text(f"Copy of {ANALYSIS_NAME}")
    assert tab.wait_for_final_fit("n = 8") == headline


def test_work_is_private_until_shared_and_then_read_only(
    server, open_dashboard, owner_tab, owner_repository, saved_record, item_url, result_url
):
    headline = owner_tab.wait_for_final_fit()
    viewer_tab = open_dashboard(item_url, context_index=1)
    assert viewer_tab.page.request.get(result_url).url.startswith(f"{server.url}login")
    viewer_tab.sign_in(add_user(server))
    expect(viewer_tab.error_alert).to_contain_text("not shared with you")
    assert viewer_tab.page.request.get(result_url).status == 404
    expect(viewer_tab.open_saved_work()).to_have_text("Nothing is saved yet.")

    row = owner_tab.open_saved_work()
    row.get_by_label("Share").check()
    expect(row.get_by_label("Link for members")).to_have_value(item_url)
    viewer_tab.page.goto(item_url)
    assert viewer_tab.wait_for_final_fit("n = 8") == headline
    viewer_tab.expect_save_status("read-only")
    assert select_gaussian_likelihood(viewer_tab) != headline
    expect(viewer_tab.save_analysis("Mine", "Save a copy")).to_contain_text("Saved.")
    viewer_tab.expect_save_status("saved")

    row.get_by_label("Share").uncheck()
    expect(row.get_by_label("Link for members")).to_have_count(0)
    assert owner_repository.list_records() == [saved_record]
    assert owner_repository.load_input(saved_record.id)[1] == PLATE_INPUT


def test_unsharing_ends_access_in_an_open_tab(
    server, open_dashboard, owner_repository, saved_record, item_url, result_url
):
    owner_repository.set_shared(saved_record.id, True)
    viewer_tab = open_dashboard(item_url)
    viewer_tab.sign_in(add_user(server))
    viewer_tab.wait_for_final_fit("n = 8")
    select_gaussian_likelihood(viewer_tab)
    expect(viewer_tab.open_saved_work()).to_contain_text("Draft of shared work")

    owner_repository.set_shared(saved_record.id, False)
    expect(viewer_tab.error_alert).to_contain_text("not shared with you")
    expect(viewer_tab.point_rows).to_have_count(0)
    expect(viewer_tab.open_saved_work()).to_have_text("Nothing is saved yet.")
    assert viewer_tab.page.request.get(result_url).status == 404


def test_save_does_not_overwrite_another_tabs_save(open_dashboard, owner_tab, item_url):
    second_tab = open_dashboard(item_url)
    second_tab.wait_for_final_fit("n = 8")
    select_gaussian_likelihood(second_tab)
    second_tab.expect_save_status("not saved")
    expect(owner_tab.save_analysis(ANALYSIS_NAME)).to_contain_text("Saved.")

    second_tab.page.reload()
    second_tab.wait_for_final_fit("n = 8")
    dialog = second_tab.save_analysis(ANALYSIS_NAME)
    expect(dialog).to_contain_text("changed or deleted in another tab")
    dialog.get_by_label("Name").fill("From the second tab")
    second_tab.click_button("Save a copy")
    expect(dialog).to_contain_text("Saved.")
    expect(second_tab.open_saved_work()).to_contain_text(["From the second tab", ANALYSIS_NAME])


def test_draft_is_restored_after_the_server_is_killed(serve, open_dashboard):
    server = serve()
    tab = open_dashboard(server.url)
    tab.wait_for_final_fit("n = 22")
    tab.upload_file("plate.csv", PLATE_CSV)
    tab.wait_for_final_fit("n = 8")
    headline = select_gaussian_likelihood(tab)
    expect(tab.open_saved_work()).to_contain_text("Draft")

    server.process.kill()
    expect(tab.error_alert).to_contain_text("connection was lost")
    with tab.page.expect_navigation(timeout=120_000):
        server.start_process()
    assert tab.wait_for_final_fit("n = 8") == headline
    tab.expect_save_status("not saved")
    server.stop_process()
