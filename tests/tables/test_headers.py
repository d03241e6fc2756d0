"""Separation of titles, header levels and the first data row."""

import pytest

from inference.tables import load_table
from support.table_files import WRITERS, write_csv, write_xlsx

GROUP_ROWS = [["WT", "Het", "KO"], [20.19, 22.67, 27.19], [19.48, 22.21, 27.33], [19.59, None, 27.41]]
TITLES = [
    ["Body weight (g)"],
    [None, "Body weight (g)"],
    [None, None, "Body weight (g)"],
    ["Body weight", "cohort 3", "JS"],
    ["Body weight", "males", "JS"],
    ["Body weight", None, "JS"],
    [None, "Body weight", "JS"],
    ["Body weight", 2024, "JS"],
    ["Sample", "run 3", "JS"],
    ["Experiment", "liver", "2024-03-01"],
]


@pytest.mark.parametrize("write_file", WRITERS)
@pytest.mark.parametrize("title", TITLES, ids=str)
def test_a_title_does_not_join_the_header(title, write_file):
    assert load_table(write_file([title, *GROUP_ROWS])).to_csv() == load_table(write_file(GROUP_ROWS)).to_csv()


@pytest.mark.parametrize("header", [["dose", "a", "a", "b", "b"], ["dose", "a", None, "b", None]], ids=str)
@pytest.mark.parametrize("title", TITLES, ids=str)
def test_a_title_does_not_join_replicate_names(title, header):
    rows = [header, [1, 2.5, 2.6, 3.5, 3.6], [2, 4.5, 4.6, 5.5, 5.6]]
    assert load_table(write_csv([title, *rows])).to_csv() == load_table(write_csv(rows)).to_csv()


def test_a_merged_title_beside_initials_does_not_join_the_header():
    data = write_xlsx([["Body weight", None, "JS"], *GROUP_ROWS], lambda sheet: sheet.merge_cells("A1:B1"))
    assert list(load_table(data).frame) == GROUP_ROWS[0]


FIRST_ROWS = [
    ([["activity"]], ["173 (repeat)"], [18.6]),
    ([["activity"]], ["~17"], [18.6]),
    ([["activity"]], ["17.3 repeat"], [18.6]),
    ([["activity"], ["U/mL"]], ["#DIV/0!"], [18.6]),
    ([["dose", "y"]], ["vehicle", "ND"], [1, 24.1]),
    ([["dose", "y"]], ["vehicle", "spilled"], [1, 24.1]),
    ([["name", "weight"]], ["Ada", "escaped"], ["Bo", 24.1]),
    ([["Katze", "Gewicht"]], ["Ada", "entkommen"], ["Bo", 24.1]),
    ([["treatment", "a", "b"]], ["Treatment", 1.5, 2.5], ["Sham", 24.1, 3.5]),
    ([["dose", "a", "a", "b", "b"], [None, 1, 2, 1, 2]], ["vehicle", 100, 100, 100, 100], [1, 99.5, 98.5, 97.5, 96.5]),
    ([["sample", "y"], [None, "mg"]], ["blank", "#DIV/0!"], ["liver", 24.1]),
    ([["t", "y"], ["(s)", "(V)"]], ["#DIV/0!", "#DIV/0!"], [1, 24.1]),
    ([["WT", "KO"]], ["21.5 (sick)", "n.d."], [20.5, 24.1]),
    ([["dose", "a", "a", "b", "b"]], ["vehicle", 100, 100, 100, 100], [1, 99.5, 98.5, 97.5, 96.5]),
    ([["dose", "a", None, "b", None]], [0, "99.5*", 98.1, 97.1, 96.1], [1, 99.5, 98.5, 97.5, 96.5]),
    ([["a", "a", "b", "b"]], [1, 2, 1, 2], [2, 2, 3, 1]),
    ([["a", None, "b", None]], [100, 90, 80, 70], [99.5, 98.5, 97.5, 96.5]),
]


@pytest.mark.parametrize("write_file", WRITERS)
@pytest.mark.parametrize(("header", "first_row", "regular_row"), FIRST_ROWS, ids=[str(case[1]) for case in FIRST_ROWS])
def test_an_unusual_first_row_is_data(header, first_row, regular_row, write_file):
    frame = load_table(write_file([*header, first_row, *[regular_row] * 4])).frame
    assert list(frame) == list(load_table(write_file([*header, *[regular_row] * 4])).frame)
    assert len(frame) == 5


def test_a_title_and_an_annotated_first_value_in_a_large_file():
    frame = load_table(write_csv([[None, "Assay"], ["a", "b"], ["173 (repeat)", "ND"], *[[18.6, 20.5]] * 12_000])).frame
    assert list(frame) == ["a", "b"]
    assert len(frame) == 12_001


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ([["WT", "KO"], ["n=4", "n=4"]], ["WT n=4", "KO n=4"]),
        ([["Sample", "Net"], ["ID", "signal"]], ["Sample ID", "Net signal"]),
        ([["wt", "wt", "ko", "ko"], ["-", "+", "-", "+"]], ["wt -", "wt +", "ko -", "ko +"]),
        ([["wt", None, "ko", None], ["live", "dead", "live", "dead"]], ["wt live", "wt dead", "ko live", "ko dead"]),
        ([["wt", None, "ko", None], [0, 10, 0, 10]], ["wt 0", "wt 10", "ko 0", "ko 10"]),
        ([["Results"], ["24 h weight"]], ["24 h weight"]),
    ],
    ids=str,
)
def test_levels_of_a_header_are_joined(header, expected):
    rows = [[row + column + 0.25 for column in range(len(expected))] for row in range(4)]
    assert list(load_table(write_csv(header + rows)).frame) == expected


def test_a_section_label_below_the_header_is_skipped():
    assert list(load_table(write_csv([GROUP_ROWS[0], ["cohort one"], [], *GROUP_ROWS[1:]])).frame) == GROUP_ROWS[0]


def test_a_title_does_not_join_numeric_names():
    rows = [["Spectrum", "run 3", "JS"], ["Time", 260, 280], [0, 0.51, 0.32], [1, 0.62, 0.43], [2, 0.73, 0.54]]
    assert list(load_table(write_csv(rows)).frame) == ["Time", "260", "280"]


def test_a_row_of_units_with_gaps_does_not_replace_the_names():
    header = "|   id|   mjd|  mag|  err|\n| long|double|float|float|\n"
    header += "|     |     d|  mag|  mag|\n| null|  null| null| null|\n"
    table = load_table((header + "     1  582.8  15.8  0.03\n     2  583.8  15.9  0.04\n").encode())
    assert list(table.frame) == ["id", "mjd", "mag", "err"]
    assert table.units == {"mjd": "d", "mag": "mag", "err": "mag"}
