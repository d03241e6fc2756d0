import json
import subprocess
import sys
import zipfile

import arviz
import pandas as pd
import pytest
from playwright.sync_api import expect

from support.dashboard import Dashboard


def test_a_downloaded_bundle_reruns_and_restores_the_page(dashboard: Dashboard, dashboard_server, steadfit, tmp_path):
    headline = dashboard.run_and_wait_for_change(lambda: dashboard.click_button("Dose response"))
    dashboard.page.get_by_label("Log x").uncheck()
    dashboard.click_button("Export…")
    dashboard.page.get_by_label("y axis").fill("Viability ($, %)")
    with dashboard.page.expect_download(timeout=120_000) as download:
        dashboard.click_button("Download")
    assert download.value.suggested_filename == "dose_response-steadfit.zip"
    download.value.save_as(zip_path := tmp_path / "bundle.zip")
    zipfile.ZipFile(zip_path).extractall(bundle_directory := tmp_path / "bundle")
    assert "Viability ($, %)" in (bundle_directory / "figures/data.svg").read_text()

    summary = pd.read_csv(bundle_directory / "summary.csv", index_col="parameter")
    rerun_output = json.loads(steadfit("rerun", zip_path, "--json").out)
    assert {key: parameter["median"] for key, parameter in rerun_output["parameters"].items()} == summary[
        "median"
    ].to_dict()
    script = subprocess.run(
        [sys.executable, bundle_directory / "repeat.py"], capture_output=True, encoding="utf-8", check=True
    )
    assert headline in script.stdout
    ec50 = arviz.from_netcdf(bundle_directory / "draws.nc").posterior["ec50"]
    assert float(ec50.median()) == pytest.approx(summary["median"]["ec50"], rel=1e-9, abs=0)

    dashboard.page.goto(dashboard_server.url)
    dashboard.wait_for_final_fit("n = 22")
    assert (
        dashboard.run_and_wait_for_change(lambda: dashboard.upload_file("dropped.zip", zip_path.read_bytes()))
        == headline
    )
    expect(dashboard.page.get_by_label("Log x")).not_to_be_checked()
    dashboard.click_button("Export…")
    expect(dashboard.page.get_by_label("y axis")).to_have_value("Viability ($, %)")
