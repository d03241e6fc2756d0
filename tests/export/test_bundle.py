import csv
import json
import runpy
import shutil
import subprocess
import sys
import zipfile
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

import arviz
import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image

from inference import Analysis, InputError, fit, read_bundle, stream
from inference.export.bundle_reader import DATA_FILE, MANIFEST_FILE, MAX_UNCOMPRESSED_BYTES, is_bundle, read_manifest
from inference.export.manifest import FORMAT_VERSION, deserialize_manifest, serialize_manifest
from inference.export.report import render_notebook_output
from inference.options.style import Style

pytestmark = pytest.mark.slow

FORMAT_1_BUNDLE = Path(__file__).with_name("format_1.zip")
Y_COLUMN = "=cost $a$_b <script>'''\\"
GROUP_NAMES = ["../+/+", "@_$x^2$"]
X_LABEL = "Line $1 or $2"


def create_frame_with_special_characters():
    y = np.linspace(-11, -9, 30)
    y[4], y[7] = 25, np.nan
    return pd.DataFrame({Y_COLUMN: y, "line": GROUP_NAMES * 15, "note": ["=1+1", "-2", "-x"] * 10, "flagged": "user"})


@pytest.fixture(scope="module")
def result():
    return fit(create_frame_with_special_characters(), y=Y_COLUMN, group="line", exclude={2: "<b>spilt</b>"}, ess=1000)


@pytest.fixture(scope="module")
def bundle_directory(result, tmp_path_factory):
    result.save(directory := tmp_path_factory.mktemp("bundle") / "new" / "out", x_label=X_LABEL)
    return directory


def read_svg_texts(path):
    return [element.text for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def copy_with_edit(source, destination, name, edit_record):
    """Copy the JSON files of a bundle, and apply `edit_record` to the parsed file `name`."""
    for file_name in (MANIFEST_FILE, DATA_FILE):
        shutil.copy(source / file_name, destination)
    record = json.loads((destination / name).read_text())
    edit_record(record)
    (destination / name).write_text(json.dumps(record))
    return destination


def test_figures_have_three_formats_column_widths_and_editable_text(bundle_directory):
    directory = bundle_directory / "figures"
    names = {path.stem for path in directory.iterdir()}
    assert {"data", "corner-1", "corner-2-x-2", "priors-1", "sampling-1", "checks-1"} <= names
    for name in names:
        with Image.open(directory / f"{name}.png") as image:
            assert round(image.info["dpi"][0]) == 300
            assert round(image.width / 300 * 25.4) in (89, 183)
        pdf = (directory / f"{name}.pdf").read_bytes()
        assert b"/FontFile2" in pdf
        assert b"/Type3" not in pdf
    assert {Y_COLUMN, *GROUP_NAMES, X_LABEL} <= set(read_svg_texts(directory / "data.svg"))


def test_points_csv_has_every_row_and_no_formula(bundle_directory, result):
    rows = list(csv.DictReader((bundle_directory / "points.csv").read_text().splitlines()))
    assert len(rows) == 30
    assert [row["note"] for row in rows[:3]] == ["'=1+1", "-2", "'-x"]
    assert float(rows[0][f"'{Y_COLUMN}"]) == -11
    assert [row["row"] for row in rows if row["flagged"] == "True"] == ["5"]
    assert rows[0]["flagged (input)"] == "user"
    assert rows[1]["reason"] == "excluded: <b>spilt</b>"
    assert rows[1]["fitted"] == ""
    assert "is empty" in rows[7]["reason"]
    assert float(rows[4]["residual"]) == pytest.approx(25 - result.parameters["mu[../+/+]"].median)


def test_workbook_has_no_formula(bundle_directory, result):
    workbook = openpyxl.load_workbook(bundle_directory / "results.xlsx")
    assert [cell for sheet in workbook for row in sheet for cell in row if cell.data_type == "f"] == []
    assert [workbook["points"][address].value for address in ("B1", "D2", "B6")] == [Y_COLUMN, "=1+1", 25]
    assert workbook["summary"].max_row == len(result.parameters) + 1


def test_html_has_the_intervals_and_no_user_markup_or_url(bundle_directory, result):
    for html in ((bundle_directory / "report.html").read_text(), render_notebook_output(result)):
        assert "<script" not in html
        assert "<b>spilt" not in html
        assert "://" not in html
        for summary in result.parameters.values():
            assert f"{summary.format(summary.lower)} to {summary.format(summary.upper)}" in html


@pytest.mark.parametrize(
    "expected", ["row 2 (<b>spilt</b>)", "Of the 28 points, 1 was flagged (row 5)", "seed 0", "Biometrika", "beta(1,9)"]
)
def test_methods_describe_the_analysis(bundle_directory, expected):
    assert expected in (bundle_directory / "methods.txt").read_text()


def test_no_file_contains_a_local_path(bundle_directory):
    local_path = str(bundle_directory.parents[1]).encode()
    assert [path for path in bundle_directory.rglob("*.*") if local_path in path.read_bytes()] == []


def test_arviz_reproduces_the_summaries_from_the_draws(bundle_directory, result):
    posterior = arviz.from_netcdf(bundle_directory / "draws.nc").posterior
    table = pd.read_csv(bundle_directory / "draws.csv")
    for group in GROUP_NAMES:
        draws, summary = posterior["mu"].sel(group=group).to_numpy(), result.parameters[f"mu[{group}]"]
        assert draws.ravel() == pytest.approx(table[f"mu[{group}]"], rel=1e-14)
        assert np.median(draws) == pytest.approx(summary.median, abs=4 * summary.sd / summary.ess**0.5)
        assert arviz.rhat(draws) < 1.01
        assert 0.4 < arviz.ess(draws) / summary.ess < 1.6


def test_script_and_rerun_give_identical_numbers(bundle_directory, result, steadfit):
    assert runpy.run_path(str(bundle_directory / "repeat.py"))["result"].to_dict() == result.to_dict()
    steadfit("--help")  # clears the captured output of the script
    rerun = steadfit("rerun", bundle_directory, "--json")
    assert json.loads(rerun.out) == result.to_dict()
    assert rerun.err == ""


def test_out_overwrites_only_with_force_and_reruns_without_the_input_file(steadfit, tmp_path):
    input_file, output_directory = tmp_path / "a.csv", tmp_path / "out"
    input_file.write_text("t;v (mV)\n1;1,1\n2;2,3\n3;2,9\n4;<3,5\n5;5,2\n6;n.d.\n7;6,8\n")
    command = ["fit", input_file, "--x", "t", "--y", "v (mV)", "--read-off", 3, "--json", "--out", output_directory]
    (output_directory / "figures").mkdir(parents=True)
    (user_file := output_directory / "figures/user.svg").write_text("user")
    unforced = steadfit(*command)
    assert unforced.status == 2
    assert unforced.out == ""
    assert "--force" in unforced.err
    forced = steadfit(*command, "--force")
    input_file.unlink()
    assert forced.status == 0
    assert steadfit("rerun", output_directory, "--json").out == forced.out
    assert user_file.read_text() == "user"


def test_every_file_of_a_provisional_result_has_its_status(tmp_path, steadfit):
    (provisional,) = islice(stream(create_frame_with_special_characters(), Analysis(y=Y_COLUMN)), 1)
    provisional.save(tmp_path)
    for path in tmp_path.glob("figures/*.svg"):
        assert any(text.startswith("PROVISIONAL") for text in read_svg_texts(path))
    for name in [
        "report.html",
        "points.csv",
        "summary.csv",
        "draws.csv",
        "draws.nc",
        "methods.txt",
        "repeat.py",
        "analysis.json",
    ]:
        assert b"provisional" in (tmp_path / name).read_bytes().lower(), name
    assert set(pd.read_excel(tmp_path / "results.xlsx", "points", engine="openpyxl")["status"]) == {"provisional"}
    assert "was provisional" in steadfit("rerun", tmp_path).err


def test_format_1_opens_and_reruns_within_monte_carlo_error(steadfit):
    bundle = read_bundle(FORMAT_1_BUNDLE)
    assert bundle.table.frame.shape == (294, 5)
    assert bundle.style == Style(y_label="Activity (s/h)")
    assert bundle.analysis.exclude == {3: "well dried out"}
    assert bundle.analysis.average_by == "fish"
    with zipfile.ZipFile(FORMAT_1_BUNDLE) as archive:
        assert archive.testzip() is None
        assert set(archive.namelist()) == {*bundle.files, "analysis.json"}
        summary = pd.read_csv(archive.open("summary.csv"), index_col="parameter")
    parameters = json.loads(steadfit("rerun", FORMAT_1_BUNDLE, "--json").out)["parameters"]
    assert list(parameters) == list(summary.index)
    for key, expected in summary.iterrows():
        standard_error = expected["sd"] * (1 / expected["ess"] + 1 / parameters[key]["ess"]) ** 0.5
        assert parameters[key]["mean"] == pytest.approx(expected["mean"], abs=4.5 * standard_error), key


def test_format_2_survives_a_round_trip(bundle_directory, result):
    assert json.loads((bundle_directory / MANIFEST_FILE).read_text())["format"] == 2
    bundle = read_bundle(bundle_directory)
    assert bundle.analysis == result.analysis
    assert bundle.style == Style(x_label=X_LABEL)
    assert bundle.medians == {key: summary.median for key, summary in result.parameters.items()}
    pd.testing.assert_frame_equal(bundle.table.frame, result.dataset.table.frame, check_exact=True)


@pytest.mark.parametrize(("stored", "expected"), [(True, True), (False, None)])
def test_stored_folded_is_true_or_automatic(bundle_directory, stored, expected):
    record = serialize_manifest(read_manifest(bundle_directory))
    record["style"]["folded"] = stored
    manifest = deserialize_manifest(record)
    assert manifest.style.folded is expected
    assert serialize_manifest(manifest)["style"]["folded"] is stored


def test_reading_a_bundle_does_not_import_matplotlib():
    script = "import sys, inference; inference.read_bundle(sys.argv[1]); print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script, FORMAT_1_BUNDLE], text=True).strip() == "False"


def test_rerun_names_the_versions_that_differ(bundle_directory, tmp_path, steadfit):
    copy_with_edit(bundle_directory, tmp_path, MANIFEST_FILE, lambda record: record["versions"].update(numpy="1.0"))
    rerun = steadfit("rerun", tmp_path)
    assert rerun.status == 0
    assert f"numpy 1.0 (now {np.__version__})" in rerun.err
    assert "scipy" not in rerun.err


@pytest.mark.parametrize(
    ("name", "edit_record", "message"),
    [
        (MANIFEST_FILE, lambda record: record.update(format=FORMAT_VERSION + 1), "newer Steadfit"),
        (MANIFEST_FILE, lambda record: record.pop("analysis"), "damaged"),
        (MANIFEST_FILE, lambda record: record.update(versions=3), "damaged"),
        (MANIFEST_FILE, lambda record: record.update(style=[]), "damaged"),
        (DATA_FILE, lambda record: record["columns"][0].update(type="S999999999"), "damaged"),
        (DATA_FILE, lambda record: record["columns"][0]["values"].pop(), "damaged"),
        (DATA_FILE, lambda record: record["columns"][2]["values"].__setitem__(0, [1]), "damaged"),
    ],
)
def test_corrupt_bundle_raises_an_input_error(bundle_directory, tmp_path, name, edit_record, message):
    with pytest.raises(InputError, match=message):
        read_bundle(copy_with_edit(bundle_directory, tmp_path, name, edit_record))


def test_zip_is_read_up_to_the_size_limit(bundle_directory, tmp_path, monkeypatch):
    zip_path = Path(shutil.make_archive(tmp_path / "copy", "zip", bundle_directory.parent))
    assert is_bundle(zip_path.read_bytes())
    assert not is_bundle((bundle_directory / "results.xlsx").read_bytes())
    assert len(read_bundle(zip_path).table.frame) == 30
    for source in (tmp_path, tmp_path / "absent", bundle_directory / "points.csv", zip_path.read_bytes()[:5000]):
        with pytest.raises(InputError, match="not a whole bundle"):
            read_bundle(source)
    monkeypatch.setitem(MAX_UNCOMPRESSED_BYTES, DATA_FILE, 100)
    with pytest.raises(InputError, match="larger than the limit"):
        read_bundle(zip_path)
