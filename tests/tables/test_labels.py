"""Numeric cells keep their source text when they are used as labels."""

import json

import pytest

from inference.core.errors import InputError
from inference.dataset import build_dataset
from inference.export.table_json import deserialize_table, serialize_table
from inference.options.analysis import Analysis
from inference.tables import load_table, read_table, to_table
from support.table_files import WRITERS, get_group_sizes, load_dataset, write_csv

LABELS = [
    ["1.1", "1.10", "1.2"],
    ["1.10", "1.20", "2.5"],
    ["1E2", "10E1", "3E4"],
    ["7", "007", "8"],
    ["-", "1", "10"],
    ["none", "1", "10"],
    ["+1", "-1", "0"],
    ["1:10", "1:20", "1:40"],
    ["500 nM", "1 µM", "5 µM"],
    ["0 mg", "5 mg", "10 mg"],
]


def make_rows(labels):
    return [["cage", "y"], *([label, index + 0.5] for index, label in enumerate(labels))]


@pytest.mark.parametrize("write_file", WRITERS)
@pytest.mark.parametrize("labels", LABELS, ids=" ".join)
def test_groups_keep_their_source_text(labels, write_file):
    assert get_group_sizes(load_dataset(write_file(make_rows(labels * 3)), y="y", group="cage")) == dict.fromkeys(
        labels, 3
    )


@pytest.mark.parametrize(("common_label", "rare_label"), [("7", "007"), ("1.1", "1.10"), ("100", "1E2"), ("5", "-")])
def test_a_rare_label_in_a_large_file_keeps_its_source_text(common_label, rare_label):
    data = write_csv(make_rows([common_label] * 7001 + [rare_label] + [common_label] * 6000))
    assert get_group_sizes(load_dataset(data, y="y", group="cage")) == {common_label: 13_001, rare_label: 1}


@pytest.mark.parametrize("write_file", WRITERS)
def test_labels_with_decimal_commas_stay_distinct(write_file):
    rows = [["cage", "y"], *([label, "0,25"] for label in ["1,1", "1,10"] * 2)]
    assert list(get_group_sizes(load_dataset(write_file(rows), y="y", group="cage")).values()) == [2, 2]


@pytest.mark.parametrize(
    ("labels", "filter_value"), [(["1.1", "1.10"], "1.10"), (["007", "7"], "7"), (["1", "0.50"], "0.5")]
)
def test_a_filter_distinguishes_numerically_equal_labels(labels, filter_value):
    assert load_dataset(write_csv(make_rows(labels)), y="y", where={"cage": filter_value}).series[0].y.tolist() == [1.5]


def test_a_third_numerically_equal_text_selects_neither_label():
    with pytest.raises(InputError, match="No row has"):
        load_dataset(write_csv(make_rows(["1.1", "1.10"])), y="y", where={"cage": "1.100"})


def test_units_are_averaged_by_source_text():
    series = load_dataset(write_csv(make_rows(["1.1", "1.10", "1.1"])), y="y", average_by="cage").series[0]
    assert dict(zip(series.labels, series.y, strict=True)) == {"1.1": 1.5, "1.10": 1.5}


def test_missing_markers_and_zero_fractions_create_no_groups():
    dataset = load_dataset(write_csv(make_rows(["2", "2.0", "NA", "3", ""])), y="y", group="cage")
    assert get_group_sizes(dataset) == {"2": 2, "3": 1}


def test_the_same_column_is_numeric_as_x():
    assert load_dataset(write_csv(make_rows(["1.1", "1.10"] * 2)), y="y", x="cage").series[0].x.tolist() == [1.1] * 4


def test_a_dataframe_keeps_labels_that_would_collide():
    frame = read_table(write_csv(make_rows(["1.1", "1.10"] * 2)))
    assert get_group_sizes(build_dataset(to_table(frame), Analysis(y="y", group="cage"))) == {"1.1": 2, "1.10": 2}


def test_a_bundle_keeps_the_source_text():
    record = json.dumps(serialize_table(load_table(write_csv(make_rows(["-", "0.50", "1.10"] * 2)))))
    dataset = build_dataset(deserialize_table(json.loads(record)), Analysis(y="y", group="cage"))
    assert get_group_sizes(dataset) == {"-": 2, "0.50": 2, "1.10": 2}


@pytest.mark.parametrize(("labels", "expected"), [(["-", "1.10"], ["-", "1.10"]), (["1", "2"], [1, 2])])
def test_an_exported_label_column_is_text_only_if_numbers_would_change_its_labels(labels, expected):
    assert load_table(write_csv(make_rows(labels))).restore_labels(["cage"])["cage"].tolist() == expected
