"""Replicate columns that share one name, and headers with several levels."""

import json

import numpy as np
import pandas as pd
import pytest

from inference import batch, fit
from inference.dataset import build_dataset, suggest_columns
from inference.export.table_json import deserialize_table, serialize_table
from inference.options.analysis import Analysis
from inference.tables import load_table, read_table, to_table
from support.table_files import WRITERS, get_group_sizes, get_group_values, load_dataset, write_csv, write_xlsx

DATA_ROWS = [
    [dose, *np.round(dose + np.array([10.1, 10.2, 10.3, 20.1, 20.2, 20.3]), 1).tolist()] for dose in (1, 2, 4, 8)
]
EXPECTED = {"Alpha": [y for row in DATA_ROWS for y in row[1:4]], "Beta": [y for row in DATA_ROWS for y in row[4:]]}
REPEATED_HEADER, SPARSE_HEADER = (
    ["dose", *["Alpha"] * 3, *["Beta"] * 3],
    ["dose", "Alpha", None, None, "Beta", None, None],
)
HEADERS = {
    "repeated": [REPEATED_HEADER],
    "blank": [SPARSE_HEADER],
    "numbered": [SPARSE_HEADER, [None, 1, 2, 3, 1, 2, 3]],
    "numbered under an empty corner": [[None, *SPARSE_HEADER[1:]], ["dose", 1, 2, 3, 1, 2, 3]],
    "named replicates": [REPEATED_HEADER, [None, *["Rep 1", "Rep 2", "Rep 3"] * 2]],
    "Prism's subcolumns": [SPARSE_HEADER, [None, "A:Y1", "A:Y2", "A:Y3", "B:Y1", "B:Y2", "B:Y3"]],
}


@pytest.mark.parametrize("write_file", WRITERS)
@pytest.mark.parametrize("header", HEADERS.values(), ids=HEADERS)
def test_replicate_columns_form_groups(header, write_file):
    table = load_table(write_file(header + DATA_ROWS))
    assert get_group_values(build_dataset(table, Analysis(x="dose", y=["Alpha", "Beta"]))) == EXPECTED
    assert get_group_values(build_dataset(table, Analysis(x="dose", y="beta"))) == {"": EXPECTED["Beta"]}
    assert get_group_values(build_dataset(table, Analysis(**suggest_columns(table)))) == EXPECTED


@pytest.mark.parametrize("header", [REPEATED_HEADER, SPARSE_HEADER], ids=str)
def test_replicate_columns_without_x_form_groups(header):
    table = load_table(write_csv([row[1:] for row in [header, *DATA_ROWS[::2], *DATA_ROWS[1::2]]]))
    assert get_group_sizes(build_dataset(table, Analysis(**suggest_columns(table)))) == {"Alpha": 12, "Beta": 12}


def test_merged_names_form_groups():
    data = write_xlsx(
        [SPARSE_HEADER, *DATA_ROWS], lambda sheet: [sheet.merge_cells(cells) for cells in ("B1:D1", "E1:G1")]
    )
    assert get_group_values(load_dataset(data, x="dose", y=["Alpha", "Beta"])) == EXPECTED


def test_replicate_columns_of_a_large_file_form_groups():
    dataset = load_dataset(write_csv([SPARSE_HEADER, *DATA_ROWS * 1000]), x="dose", y=["Alpha", "Beta"])
    assert get_group_sizes(dataset) == {"Alpha": 12_000, "Beta": 12_000}


@pytest.mark.parametrize("write_file", WRITERS)
@pytest.mark.parametrize(
    "keys", [("strain", "replicate", "concentration"), ("Time", None, None), (None, None, "Time")], ids=str
)
@pytest.mark.parametrize(
    "concentrations",
    [(0, 0, 5, 5), (0.5, 0.5, 2.5, 2.5), ("0 mM", "0 mM", "5 mM", "5 mM"), ("low", "low", "high", "high")],
    ids=str,
)
def test_strain_replicate_and_concentration_are_all_header(keys, concentrations, write_file):
    levels = [["wt"] * 4 + ["ko"] * 4, [1, 2] * 4, concentrations * 2]
    body = [[time, *(round(0.101 + time / 10 + well / 100, 3) for well in range(8))] for time in range(5)]
    table = load_table(write_file([[key, *level] for key, level in zip(keys, levels, strict=True)] + body))
    assert table.frame.to_numpy().tolist() == body
    expected = {f"{strain} {concentration}": 10 for strain in ("wt", "ko") for concentration in concentrations}
    assert get_group_sizes(build_dataset(table, Analysis(**suggest_columns(table)))) == expected


def test_each_y_column_is_paired_with_its_own_x():
    series = load_dataset(b"t,y,t,y\n0,1.5,5,2.5\n1,3.5,6,4.5\n", x="t", y="y").series[0]
    assert list(zip(series.x, series.y, strict=True)) == [(0, 1.5), (5, 2.5), (1, 3.5), (6, 4.5)]


def test_unnamed_sd_and_n_columns_are_not_replicates():
    data = write_csv([SPARSE_HEADER, *([dose, 90 - dose, 2.5, 3, 50 - dose, 1.5, 3] for dose in (1, 2, 4))])
    assert get_group_values(load_dataset(data, x="dose", y="Alpha")) == {"": [89, 88, 86]}


@pytest.mark.parametrize(("header", "second_name"), [(REPEATED_HEADER, "Alpha 2"), (SPARSE_HEADER, "column 3")])
def test_a_generated_name_selects_single_columns(header, second_name):
    data = write_csv([header, *DATA_ROWS])
    assert get_group_values(load_dataset(data, y=second_name)) == {"": [row[2] for row in DATA_ROWS]}
    assert get_group_sizes(load_dataset(data, y=["Alpha", second_name])) == {"Alpha": 4, second_name: 4}


def test_dataframes_and_bundles_keep_replicate_columns():
    data = write_csv([SPARSE_HEADER, *DATA_ROWS])
    tables = [
        to_table(read_table(data)),
        to_table(pd.DataFrame(DATA_ROWS, columns=REPEATED_HEADER)),
        deserialize_table(json.loads(json.dumps(serialize_table(load_table(data))))),
    ]
    analysis = Analysis(x="dose", y=["Alpha", "Beta"])
    assert [get_group_values(build_dataset(table, analysis)) for table in tables] == [EXPECTED] * 3


def test_a_bundle_without_column_sets_selects_the_single_column():
    record = serialize_table(load_table(write_csv([REPEATED_HEADER, *DATA_ROWS])))
    del record["column_sets"]
    assert get_group_sizes(build_dataset(deserialize_table(record), Analysis(x="dose", y="Alpha"))) == {"": 4}


@pytest.mark.slow
def test_every_replicate_has_its_own_exported_result():
    rows = fit(
        load_table(write_csv([REPEATED_HEADER, *DATA_ROWS])), x="dose", y=["Alpha", "Beta"], likelihood="gaussian"
    ).rows_table()
    assert (rows["fitted[Beta 3]"] + rows["residual[Beta 3]"]).tolist() == pytest.approx([row[6] for row in DATA_ROWS])


@pytest.mark.slow
def test_a_batch_fits_every_group_of_every_file(tmp_path):
    paths = [tmp_path / name for name in ("a.csv", "b.csv")]
    for path in paths:
        path.write_bytes(write_csv([SPARSE_HEADER, *DATA_ROWS]))
    result = batch(paths, tmp_path / "results", x="dose", y=["Alpha", "Beta"], likelihood="gaussian", workers=1)
    assert result.summary[["group", "n"]].to_numpy().tolist() == [["Alpha", 12], ["Beta", 12]] * 2


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Time,wt,wt,wt,wt\n,1,1,1,1\n,0,0.5,1,2", ["wt 1 0", "wt 1 0.5", "wt 1 1", "wt 1 2"]),
        ("Time,a,b,c,d\n,1,1,1,1\n,10,10,10,10", ["a 1 10", "b 1 10", "c 1 10", "d 1 10"]),
        ("Stamm,wt,wt,ko,ko\nWiederholung,1,2,1,2\nGlukose,5,5,10,10", ["wt 5", "ko 10"]),
        ("Strain,wt,,ko,\nConc (uM),5,,5,\nReplicate,A,B,A,B", ["wt 5", "ko 5"]),
        ("dose,Control,,,", ["Control"]),
    ],
)
def test_no_level_of_a_design_header_becomes_data(header, expected):
    body = "".join(f"\n{time},0.{time}11,0.{time}23,0.{time}35,0.{time}47" for time in (0, 2, 4, 6, 8))
    table = load_table((header + body).encode())
    assert len(table.frame) == 5
    assert list(suggest_columns(table)["y"]) == expected
