import json

import pandas as pd
import pytest

from support.screens import simulate_screen
from support.servers import find_free_port


@pytest.fixture
def file(tmp_path):
    simulate_screen(3).to_parquet(path := tmp_path / "screen.parquet")
    return path


def test_it_reports_and_resumes(steadfit, file, tmp_path):
    arguments = "batch", file, "--group", "compound", "--out", tmp_path / "out", "--workers", 1
    assert "3 series: 3 converged, 0 did not converge, 0 failed." in steadfit(*arguments).out
    assert "3 from an earlier run" in steadfit(*arguments).out
    rejected_run = steadfit(*arguments, "--log")
    assert rejected_run.status == 2
    assert "differs from this one in its analysis" in rejected_run.err


@pytest.mark.slow
def test_a_bundle_supplies_the_analysis(steadfit, file, tmp_path):
    options = "--group", "compound", "--log", "--likelihood", "cauchy", "--prior", "sigma=fixed(0.01)"
    steadfit("fit", file, *options, "--only", "c0", "--exclude", "2=spilt", "--seed", 5, "--out", tmp_path / "saved")
    run = steadfit(
        "batch", file, "--bundle", tmp_path / "saved", "--seed", 0, "--out", tmp_path / "out", "--workers", 1
    )
    assert run.status == 0
    assert "excluded rows are not carried over" in run.err
    expected = json.loads(steadfit("fit", file, *options, "--json").out)["parameters"]
    assert list(pd.read_csv(tmp_path / "out/summary.csv")["mu_mean"]) == [
        expected[f"mu[c{i}]"]["mean"] for i in range(3)
    ]


def test_a_missing_file_is_refused_at_once(steadfit, file, tmp_path):
    run = steadfit("batch", file, tmp_path / "typo.csv", "--out", tmp_path / "out")
    assert run.status == 2
    assert "typo.csv" in run.err
    assert not (tmp_path / "out").exists()


def test_an_absent_scheduler_is_explained(steadfit, file, tmp_path, monkeypatch):
    monkeypatch.setattr("inference.batches.executors._CONNECT_TIMEOUT_SECONDS", 0.2)
    run = steadfit("batch", file, "--out", tmp_path / "out", "--scheduler", f"tcp://127.0.0.1:{find_free_port()}")
    assert run.status == 2
    assert "No Dask scheduler answers" in run.err


@pytest.mark.parametrize("from_bundle", [False, True])
@pytest.mark.slow
def test_every_file_has_the_same_unit_of_time(steadfit, tmp_path, from_bundle):
    """y rises by 1 an hour. Alone, the short run would be fitted in hours and the long one in days."""
    files = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for file, step in zip(files, (1, 30), strict=True):
        file.write_text("t,y\n" + "".join(f"{i * step}:00:00,{i * step}.0{i % 3}\n" for i in range(9)))
    options = ["--x", "t"]
    if from_bundle:
        steadfit("fit", files[1], *options, "--out", tmp_path / "saved")
        options = ["--bundle", tmp_path / "saved"]
    steadfit("batch", *files, *options, "--out", tmp_path / "out", "--workers", 1)
    slopes = pd.read_csv(tmp_path / "out/summary.csv")["slope_median"]
    assert list(slopes) == pytest.approx([24 if from_bundle else 1] * 2, rel=0.01)
