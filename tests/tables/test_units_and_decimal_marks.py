"""Conversion of SI prefixes, and points that could separate thousands."""

import pytest

from inference.core.errors import InputError
from inference.dataset import suggest_columns
from inference.tables import AmbiguousFileError, load_table, read_table
from support.table_files import WRITERS, load_dataset, write_csv


def make_rows(doses):
    return [["dose", "y"], *([dose, index] for index, dose in enumerate(doses))]


@pytest.mark.parametrize("write_file", WRITERS)
@pytest.mark.parametrize(
    ("doses", "expected", "unit"),
    [
        (["0", "30 nM", "0.3 µM", "3 uM", "1.1mM"], [0, 30, 300, 3000, 1_100_000], "nM"),
        (["5 ng/mL", "0.5 μg/ml", "2 mg/L", "1 g/L"], [5, 500, 2000, 1e6], "ng/mL"),
        (["500 ms", "1 s", "1.5 s", "2 s"], [500, 1000, 1500, 2000], "ms"),
        (["5 mm²", "1 cm²", "2 cm²", "1 m²"], [5, 100, 200, 1e6], "mm²"),
        (["10 nM", "0,5 µM", "2,5 µM", "1 mM"], [10, 500, 2500, 1e6], "nM"),
    ],
)
def test_si_prefixes_are_converted(doses, expected, unit, write_file):
    data = write_file(make_rows(doses))
    dataset = load_dataset(data, x="dose", y="y")
    assert dataset.series[0].x.tolist() == expected
    assert dataset.x_label == f"dose ({unit})"
    assert suggest_columns(load_table(data))["x"] == "dose"


def test_one_other_prefix_in_a_large_file_is_converted():
    data = write_csv(make_rows(["5 µM"] * 7001 + ["500 nM"] + ["5 µM"] * 6000))
    assert load_dataset(data, x="dose", y="y").series[0].x[7000:7002].tolist() == [5000, 500]


@pytest.mark.parametrize(
    ("doses", "units"),
    [(["0", "5 nM", "5 mg/mL"], "nM, mg/mL"), (["5 mm", "5 mM"], "mm, mM"), (["5 min", "1 h"], "min, h")],
)
def test_an_error_lists_inconvertible_units(doses, units):
    with pytest.raises(InputError, match=f"mixes units .*{units}"):
        load_dataset(write_csv(make_rows(doses)), x="dose", y="y")


@pytest.mark.parametrize(
    "text",
    [
        "id\tcells\nA\t1.250\nB\t980\n",
        "id|cells\nA|1.250\nB|980\n",
        "id cells\nA 1.250\nB 980\n",
        "cells\n1.250\n980\n",
        "id\tcells\n" + "A\t1.250\n" * 9001 + "B\t980\n" + "A\t1.250\n" * 9000,
    ],
    ids=["tab", "bar", "space", "one column", "large"],
)
def test_points_that_may_separate_thousands_are_ambiguous(text):
    with pytest.raises(AmbiguousFileError, match="Set the decimal mark"):
        read_table(text.encode())
    assert set(read_table(text.encode(), decimal=",")["cells"]) == {1250, 980}


@pytest.mark.parametrize(
    "text",
    ["a\tb\n1\t1.250\n2\t2\n", "a\tb\n0.5\t1.250\n2\t980\n", "a,b\n1,1.250\n2,980\n", "a\tb\n1\t1.250\n2\t1980\n"],
)
def test_points_that_must_be_decimal_are_unambiguous(text):
    assert read_table(text.encode())["b"][0] == 1.25
