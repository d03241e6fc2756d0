import json
import math
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from app.strict_json import dump_strict_json
from inference import Analysis, fit
from inference.tables import Dialect

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "assets" / "examples"
ZEBRAFISH = EXAMPLES / "zebrafish.csv"
MARKUP_LABELS = ["[bold]a[/] :smile: [/x]", "b\x1b[2J\x9b"]


@pytest.fixture
def markup_file(tmp_path):
    values = [10.2, 9.8, 10.1, 9.7, 10.4, 9.9, 10.0, 10.3, 9.6, 55]
    (tmp_path / "tricky.csv").write_text(
        "g,y\n" + "".join(f"{g},{y}\n" for g in MARKUP_LABELS for y in values), "utf-8"
    )
    return tmp_path / "tricky.csv"


def run_on_terminal(*arguments):
    controller_fd, terminal_fd = pty.openpty()
    command, output = [sys.executable, "-m", "app", *map(str, arguments)], b""
    with (
        subprocess.Popen(command, stdout=terminal_fd, stderr=terminal_fd, env=os.environ | {"TERM": "xterm"}),
        suppress(OSError),
    ):
        os.close(terminal_fd)
        while chunk := os.read(controller_fd, 4096):
            output += chunk
    os.close(controller_fd)
    return output.decode()


def test_every_field_has_an_option_and_every_option_is_in_the_docs(steadfit):
    assert set(Analysis.get_flags()) == set(Analysis.model_fields)
    assert set(Dialect.get_flags()) == set(Dialect.model_fields)
    flags = set(re.findall(r"^  (--[\w-]+)", steadfit("fit", "--help").out, re.MULTILINE))
    assert {"--y", "--json"} <= flags <= set(re.findall(r"--[\w-]+", (ROOT / "docs" / "cli.md").read_text()))


def test_json_is_what_python_gives(steadfit):
    file = EXAMPLES / "three_genotypes.csv"
    flags = "--y activity --group genotype --reference het --where light=False --average-by fish --log"
    flags += " --likelihood student-t --prior nu=fixed(4) --exclude 2=a=b --threshold 0.6 --seed 5 --ess 500 --json"
    run = steadfit("fit", file, *flags.split())
    selection = {"y": "activity", "group": "genotype", "reference": "het", "where": {"light": False}, "log": True}
    model = {"likelihood": "student-t", "priors": {"nu": "fixed(4)"}, "threshold": 0.6, "seed": 5, "ess": 500}
    expected = fit(file, **selection, **model, average_by="fish", exclude={2: "a=b"})
    assert (run.status, run.err) == (0, "")
    assert json.loads(run.out) == expected.to_dict()


def test_json_has_no_words_that_parsers_refuse():
    assert dump_strict_json([math.nan, -math.inf, "µ\x1b"]).lower() == rb'[null,null,"\u00b5\u001b"]'


def test_the_readable_result_names_the_estimate_and_the_suspect_rows(steadfit):
    run, expected = steadfit("fit", ZEBRAFISH), fit(ZEBRAFISH)
    assert run.out.startswith(expected.headline)
    assert all(summary.text in run.out for summary in expected.parameters.values())
    assert re.findall(r"^(\d+) ", run.out.partition("Flagged row")[2], re.MULTILINE) == ["6", "11", "16"]
    assert "\x1b" not in run.out
    assert run.err == ""


def test_dialect_flags_repeated_y_and_reading_off(steadfit, tmp_path):
    rows = "".join(f"{x}|{2 * x + 1},01|{2 * x},99\n" for x in range(10))
    (file := tmp_path / "standards.txt").write_text(f"dose|a|b\n{rows}")
    flags = ["--separator", "|", "--decimal", ",", "--x", "dose", "--y", "a", "--y", "b", "--read-off", 8]
    result = json.loads(steadfit("fit", file, *flags, "--json").out)
    assert result["n"] == 20
    assert result["read_off"][0]["x"]["median"] == pytest.approx(3.5, abs=0.01)
    output = steadfit("fit", file, *flags, "--read-off", 500).out
    assert re.search(r"^8 +3\.50.*\n500 +unknown. The curve may not reach", output, re.MULTILINE)


@pytest.mark.slow
def test_every_flag_is_a_keyword_of_fit(steadfit, tmp_path):
    (path := tmp_path / "standards.txt").write_text("x|y\n" + "".join(f"{x}|{2 * x},0{x % 3}\n" for x in range(10)))
    output = steadfit("fit", path, "--x", "x", "--separator", "|", "--decimal", ",", "--read-off", 8, "--json").out
    result = fit(path, x="x", separator="|", decimal=",", read_off=8, y_label="Signal", out=tmp_path / "bundle")
    assert result.to_dict() == json.loads(output)
    assert result.read_off[0].x.median == pytest.approx(4, abs=0.02)
    assert "Signal" in (tmp_path / "bundle" / "figures" / "data.svg").read_text()


def test_the_result_states_its_unit_of_time(steadfit, tmp_path):
    (file := tmp_path / "growth.csv").write_text("t,y\n" + "".join(f"{h}:00:00,{h}.0{h % 3}\n" for h in range(9)))
    assert "y against t (hours)" in steadfit("fit", file, "--x", "t").out
    result = json.loads(steadfit("fit", file, "--x", "t", "--time-unit", "days", "--json").out)
    assert "days" in result["labels"]["x"]
    assert result["parameters"]["slope"]["median"] == pytest.approx(24, abs=0.1)


@pytest.mark.parametrize(
    ("text", "flag", "values"),
    [
        ("t\ty\n1\t1,234\n2\t2,345\n3\t3,457\n4\t4,561\n", "--decimal", [".", ","]),
        ("t,y\n01/02/2024,1\n02/02/2024,2.2\n03/02/2024,2.9\n04/02/2024,4\n", "--date-order", ["dmy", "mdy"]),
    ],
)
def test_an_ambiguous_file_names_the_flags_that_settle_it(steadfit, tmp_path, text, flag, values):
    (file := tmp_path / "either.txt").write_text(text)
    refused = steadfit("fit", file, "--x", "t")
    assert (refused.status, re.findall(rf"{flag} (\S+)", refused.err)) == (2, values)
    assert steadfit("fit", file, "--x", "t", flag, values[0]).status == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.csv"], "absent.csv"),
        ([EXAMPLES], "examples"),
        ([ZEBRAFISH, "--y", "[red]\x1b[2J"], "activity"),
        ([ZEBRAFISH, "--curve", "spline"], "constant"),
        ([ZEBRAFISH, "--prior", "mu"], "NAME=PRIOR"),
        ([ZEBRAFISH, "--prior", "mu=uniform(5)"], "uniform"),
        ([ZEBRAFISH, "--prior", "mu=fixed(1)", "--prior", "mu=fixed(2)"], "twice"),
        ([ZEBRAFISH, "--exclude", "first=typo"], "'first'"),
        ([ZEBRAFISH, "--where", "activity"], "COL=VALUE"),
        ([ZEBRAFISH, "--group", "a", "--group=b"], "--group takes one value"),
        ([ZEBRAFISH, "--ess", "1"], "100"),
        ([ZEBRAFISH, "--decimal", "x"], "decimal"),
        ([ZEBRAFISH, "--read-off", "3"], "x column"),
    ],
)
def test_bad_input_is_status_2_and_one_message(steadfit, arguments, cause):
    run = steadfit("fit", *arguments, "--json")
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err
    assert "\x1b" not in run.err


@pytest.mark.slow
def test_a_terminal_gets_a_progress_bar_and_a_files_text_as_text(markup_file):
    fitted, table = run_on_terminal("fit", markup_file, "--group", "g"), run_on_terminal("table", markup_file)
    assert "Fitting" in fitted
    for output in (fitted, table):
        assert MARKUP_LABELS[0] in output
        assert r"b\x1b[2J\x9b" in output
        assert "\x1b[2J" not in output
        assert "\x9b" not in output


def test_table_prints_plain_csv(steadfit, tmp_path):
    (file := tmp_path / "export.txt").write_bytes("Plate 1\r\n\r\nid;Größe\r\n007;1,5\r\n008;2,25\r\n".encode("utf-16"))
    assert steadfit("table", file).out == "id,Größe\n007,1.5\n008,2.25\n"
