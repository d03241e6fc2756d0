"""`batch` in one process: its results, failures, resuming and output directory."""

import csv
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from inference import InputError, batch, fit, read_bundle
from inference.batches import series_result
from support.batch_files import read_all_files, read_csv_bytes
from support.screens import simulate_screen

FAST_OPTIONS = {"group": "compound", "ess": 400, "workers": 1}


def interrupt_after(series_count):
    def report_progress(finished_count, total_count):
        if finished_count >= series_count:
            raise KeyboardInterrupt

    return report_progress


def test_true_values_are_recovered_in_natural_sort_order(tmp_path):
    result = batch(simulate_screen(12), tmp_path, group="compound", workers=1)
    summary, points = result.summary, result.points
    assert list(summary["group"]) == [f"c{i}" for i in range(12)]
    assert np.abs(summary["mu_median"] - (100 + np.arange(12))).max() < 4 / 20**0.5
    assert summary["converged"].all()
    assert (summary["ess"] >= 4000).all()
    assert list(points["row"]) == list(range(1, 241))
    assert {1, 61, 121, 181} <= set(points["row"][points["flagged"]])
    assert points["flagged"].sum() <= 5
    assert list(points.groupby("group", sort=False)["flagged"].sum()) == list(summary["flagged"])


@pytest.mark.parametrize(
    "options", [{}, {"likelihood": "student-t", "log": True}, {"x": "dose", "priors": {"slope": "fixed(0)"}}]
)
def test_results_equal_those_of_fit(tmp_path, options):
    frame, options = simulate_screen(3).assign(dose=np.arange(60) % 20), {"y": "signal", "group": "compound", **options}
    result = batch(frame, tmp_path, workers=1, reference="c1", **options)
    combined_fit = fit(frame, reference="c1", **options)
    summary = result.summary.set_index("group")
    for group in combined_fit.groups:
        for name, expected in group.summaries.items():
            assert summary.at[group.name, f"{name}_median"] == expected.median
            assert summary.at[group.name, f"{name}_sd"] == expected.sd
    assert combined_fit.contrasts
    assert "slope_median" not in summary
    for contrast in combined_fit.contrasts:
        assert summary.at[contrast.group, f"{contrast.parameter}_{contrast.kind}_upper"] == contrast.summary.upper
    assert list(result.points["p_outlier"]) == list(combined_fit.points["p_outlier"])
    single_fit = fit(frame, only="c2", **options)
    assert single_fit.n == 20
    assert single_fit.groups[0].summaries == combined_fit.groups[2].summaries
    assert (single_fit.dataset.exclusion_reasons == "").sum() == 20


@pytest.mark.slow
def test_results_do_not_depend_on_group_order_other_groups_or_worker_count(tmp_path):
    frame = simulate_screen(40)
    serial = batch(frame, tmp_path / "serial", **FAST_OPTIONS)
    batch(frame, tmp_path / "parallel", **FAST_OPTIONS | {"workers": 2})
    assert read_csv_bytes(tmp_path / "serial") == read_csv_bytes(tmp_path / "parallel")
    subset = frame[:200].sort_values("compound", ascending=False, kind="stable")
    batch(subset, tmp_path / "subset", **FAST_OPTIONS)
    assert read_csv_bytes(tmp_path / "serial")[0].startswith(read_csv_bytes(tmp_path / "subset")[0])
    reseeded = batch(subset, tmp_path / "seed", seed=1, **FAST_OPTIONS)
    assert not (reseeded.summary["mu_mean"] == serial.summary["mu_mean"][:10]).any()


def test_a_failed_series_does_not_stop_the_batch(tmp_path, monkeypatch):
    def fit_series(series, *arguments):
        return 1 / 0 if series.name == "c1" else original_fit_series(series, *arguments)

    original_fit_series = series_result.fit_series
    monkeypatch.setattr(series_result, "fit_series", fit_series)
    invalid = pd.DataFrame({"compound": ["empty", "lone", "negative", "negative"], "signal": [np.nan, 1, -1, 2]})
    result = batch(pd.concat([simulate_screen(2), invalid]), tmp_path, log=True, reference="lone", **FAST_OPTIONS)
    summary = result.summary.set_index("group")
    assert (result.series_count, result.failed_count) == (5, 4)
    assert "Set aside 1 value" in result.notes[0]
    expected = {"c1": "ZeroDivisionError", "empty": "0 observations", "lone": "1 observation", "negative": "row 43"}
    for name, text in expected.items():
        assert text in summary.at[name, "failure"]
    assert list(summary["mu_median"].notna()) == [True, False, False, False, False]
    assert "reference-not-fitted" in summary.at["c0", "warning_codes"]
    assert (len(result.points), result.points["p_outlier"].count()) == (43, 20)


def test_each_file_is_a_series(tmp_path):
    paths = [tmp_path / name for name in ("b/star.csv", "a/star.csv", "junk.csv", "star.parquet")]
    values = simulate_screen(1)[["signal"]]
    for path in paths[:2]:
        path.parent.mkdir()
        path.write_text(values.to_csv(index=False) + "lost\n3\n" * (path is paths[0]))
    paths[2].write_text("nothing\nbut\nwords\n")
    values.to_parquet(paths[3])
    summary = batch(paths, tmp_path / "out", workers=1).summary
    assert list(summary["file"]) == ["a/star.csv", "b/star.csv", "junk.csv", "star.parquet"]
    assert list(summary["mu_mean"][[0, 3]]) == [fit(paths[1]).parameters["mu"].mean] * 2
    assert "set-aside" in summary["warning_codes"][1]
    assert "no numeric column" in summary["failure"][2]
    assert batch(paths[::-1], tmp_path / "out", workers=1).resumed_count == 4


def test_the_point_limit_is_for_each_series(tmp_path, monkeypatch):
    monkeypatch.setattr("inference.dataset.selection.MAX_POINTS", 30)
    summary = batch(simulate_screen(4).replace({"c3": "c2"}), tmp_path, **FAST_OPTIONS).summary
    assert ["limit" in failure for failure in summary["failure"]] == [False, False, True]


def test_names_stay_text(tmp_path):
    names = {"c0": "=1+1", "c1": 'a,"b"\nc', "c2": "007", "c3": "NA", "c4": "-5", "c5": "µ"}
    result = batch(simulate_screen(6).replace(names), tmp_path, **FAST_OPTIONS)
    expected = {*names.values(), "'=1+1"} - {"=1+1"}
    assert set(result.summary["group"]) == expected
    with (tmp_path / "points.csv").open(newline="", encoding="utf-8") as file:
        assert {row["group"] for row in csv.DictReader(file)} == expected


def test_an_interrupted_run_resumes(tmp_path):
    frame, progress_calls = simulate_screen(10), []
    with pytest.raises(KeyboardInterrupt):
        batch(frame, tmp_path / "interrupted", progress=interrupt_after(4), **FAST_OPTIONS)
    assert [path.name for path in (tmp_path / "interrupted").iterdir()] == ["batch.sqlite3"]
    result = batch(
        frame, tmp_path / "interrupted", progress=lambda *counts: progress_calls.append(counts), **FAST_OPTIONS
    )
    assert result.resumed_count == 4
    assert progress_calls == [(finished_count, 10) for finished_count in range(5, 11)]
    assert read_csv_bytes(result.output_directory) == read_csv_bytes(
        batch(frame, tmp_path / "uninterrupted", **FAST_OPTIONS).output_directory
    )


def test_a_directory_belongs_to_one_batch(tmp_path):
    frame = simulate_screen(2)
    batch(frame, tmp_path, **FAST_OPTIONS)
    original_bytes = read_csv_bytes(tmp_path)
    with pytest.raises(InputError, match="in its analysis\\."):
        batch(frame, tmp_path, seed=2, **FAST_OPTIONS)
    with pytest.raises(InputError, match="in its data\\."):
        batch(frame.assign(signal=frame["signal"].mask(frame.index == 7, 1.0)), tmp_path, **FAST_OPTIONS)
    assert read_csv_bytes(tmp_path) == original_bytes
    (tmp_path / "summary.csv").write_text("my remarks")
    (tmp_path / "points.csv").unlink()
    batch(frame, tmp_path, **FAST_OPTIONS)
    assert read_csv_bytes(tmp_path) == [b"my remarks", original_bytes[1]]


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM made_with WHERE what = 'format'",  # as in format 1
        "UPDATE made_with SET value = '99.0' WHERE what = 'version of Steadfit'",
    ],
)
def test_a_batch_of_another_version_is_refused_for_that_reason_and_preserved(tmp_path, statement):
    with pytest.raises(KeyboardInterrupt):
        batch(simulate_screen(2), tmp_path, progress=interrupt_after(1), **FAST_OPTIONS)
    with closing(sqlite3.connect(tmp_path / "batch.sqlite3", autocommit=True)) as database:
        database.execute(statement)
        # Another version can serialize the same analysis differently.
        database.execute("""UPDATE made_with SET value = '[{"where": {}}]' WHERE what = 'analysis'""")
    original_files = read_all_files(tmp_path)
    with pytest.raises(InputError, match="from another version of Steadfit"):
        batch(simulate_screen(2), tmp_path, **FAST_OPTIONS)
    assert read_all_files(tmp_path) == original_files


def test_points_have_fixed_columns_that_are_empty_where_they_do_not_apply(tmp_path):
    batch(simulate_screen(2)[:21], tmp_path, **FAST_OPTIONS)
    header, *_, unfitted_line = (tmp_path / "points.csv").read_text().splitlines()
    assert header == "file,group,row,label,x,y,error,limit,fitted,residual,p_outlier,flagged,depends_on_scale"
    assert unfitted_line == f",c1,21,,,{simulate_screen(2).signal[20]},,0,,,,,"


@pytest.mark.parametrize("name", ["summary.csv", "points.csv", "batch.sqlite3"])
def test_foreign_files_are_kept(tmp_path, name):
    (tmp_path / name).write_text("a year of work")
    with pytest.raises(InputError, match=name):
        batch(simulate_screen(2), tmp_path, **FAST_OPTIONS)
    assert read_all_files(tmp_path) == {name: b"a year of work"}


def test_a_foreign_database_is_kept(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "batch.sqlite3")) as database:
        database.execute("CREATE TABLE mice (name)")
    original_bytes = path.read_bytes()
    with pytest.raises(InputError, match="not written by this batch"):
        batch(simulate_screen(2), tmp_path, **FAST_OPTIONS)
    assert path.read_bytes() == original_bytes


def test_two_runs_cannot_share_a_directory(tmp_path):
    def start_second_run(*_):
        with pytest.raises(InputError, match="Another batch"):
            batch(simulate_screen(2), tmp_path, **FAST_OPTIONS)

    assert batch(simulate_screen(2), tmp_path, progress=start_second_run, **FAST_OPTIONS).series_count == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": "nope"}, "no column"),
        ({"curve": "nope"}, "nope"),
        ({"group": "signal", "y": "one"}, "No series"),
        ({"workers": 0}, "at least 1"),
    ],
)
def test_invalid_options_leave_the_directory_empty(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        batch(simulate_screen(1).assign(one=1.0), tmp_path, **FAST_OPTIONS | {"y": "signal"} | options)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_a_plain_script_needs_no_main_guard(tmp_path):
    simulate_screen(3).to_csv(tmp_path / "screen.csv", index=False)
    (tmp_path / "script.py").write_text(
        "from inference import batch\nprint(batch('screen.csv', 'out', group='compound', workers=2).series_count)"
    )
    process = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (process.stdout, process.stderr) == ("3\n", "")


@pytest.mark.slow
def test_a_tilde_is_the_home_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    simulate_screen(1).to_csv("screen.csv", index=False)
    fit("~/screen.csv", ess=400).save("~/saved")
    batch("~/screen.csv", "~/out", read_bundle("~/saved").analysis, workers=1)
    assert [(tmp_path / name).exists() for name in ("saved", "out", "~")] == [True, True, False]
