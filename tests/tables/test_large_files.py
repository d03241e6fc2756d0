"""The layout of a large file is detected from a sample of lines. Unsampled lines must have the same effect."""

import pytest

from inference.core.errors import InputError
from inference.tables import load_table

ROW_COUNT = 303  # the y values cycle through 0.5, 1.5 and 2.5, so their mean is 1.5


def format_rows(key_template, separator=","):
    return "".join(f"{key_template.format(row)}{separator}{row % 3}.5\n" for row in range(ROW_COUNT))


def embed_in_table(line, key_template="{}", header="x,y"):
    rows = format_rows(key_template)
    return f"{header}\n{rows}{line}\n{rows}{rows}"


INTEGER_LINES = "".join(f"{row}\t{row % 7}\n" for row in range(ROW_COUNT))
FILES = {
    "a mean among labels": (embed_in_table("Mean,1.5\nSD,0.82\nn,303", "wt"), 3 * ROW_COUNT),
    "a mean among names": (embed_in_table("Mean,1.5", "S{}"), 3 * ROW_COUNT),
    "a mean among numbers": (embed_in_table("Mean,1.5"), 3 * ROW_COUNT),
    "a mean among dates": (embed_in_table("Mean,1.5", "2024-01-02"), 3 * ROW_COUNT),
    "a mean with decimal commas": (
        embed_in_table("Mittelwert,1.5", "wt").translate(str.maketrans(",.", ";,")),
        3 * ROW_COUNT,
    ),
    "a level called average": (embed_in_table("average,2.5", "low"), 3 * ROW_COUNT + 1),
    "a mean under each group": ("g,y\n" + "".join(f"c{i},{i}\nc{i},{i + 2}\nMean,{i + 1}\n" for i in range(300)), 600),
    "a mean with no label": (f"x,y\n{format_rows('1')}\n1,1.500\n0,0.82\n", ROW_COUNT),
    "a total": (f"x,y\n{format_rows('S{}')}Total,454.5\n", ROW_COUNT),
    "a total that is no sum": (f"x,y\n{format_rows('S{}')}Total,4.5\n", ROW_COUNT + 1),
    "a new header": (embed_in_table("Plate 2\nt,z"), 2 * ROW_COUNT),
    "a new header over names": (embed_in_table("sample,z", "S{}", "sample,y"), 2 * ROW_COUNT),
    "a horizontal rule": (embed_in_table("--------", "S{}"), 3 * ROW_COUNT),
    "a padded label": (embed_in_table("wt ,1.5", "wt"), 3 * ROW_COUNT + 1),
    "the only decimal comma": (f"x\ty\n{INTEGER_LINES}5\t1,5\n{INTEGER_LINES * 2}", 3 * ROW_COUNT + 1),
    "an ambiguous comma": (f"x\ty\n{INTEGER_LINES}5\t1,500\n{INTEGER_LINES * 2}", None),
    "a decimal comma as a separator": (embed_in_table("5,1,5"), None),
}


def summarize_read_result(text):
    try:
        table = load_table(text.encode())
    except InputError as error:
        return None, str(error)
    return len(table.frame), table.to_csv(), list(table.frame.dtypes), table.notes


@pytest.mark.parametrize(("text", "expected_row_count"), FILES.values(), ids=FILES)
def test_a_sampled_file_gives_the_same_result_as_an_unsampled_one(text, expected_row_count, monkeypatch):
    expected = summarize_read_result(text)
    monkeypatch.setattr("inference.tables.text.lines._MAX_UNSAMPLED_BYTES", 0)
    assert expected[0] == expected_row_count
    assert summarize_read_result(text) == expected


@pytest.mark.parametrize(
    ("line", "expected_row", "expected_codes"),
    [
        ("5,Undetermined", [5, "Undetermined"], ["words"]),
        ("5,< 4.7", [5, "<4.7"], ["limits"]),
        ("5,−2.5", [5, -2.5], []),
        ("5,2.5,check", [5, 2.5, "check"], ["uneven-rows"]),
    ],
)
def test_one_irregular_unsampled_line_is_retained(line, expected_row, expected_codes):
    lines = ["x,y", *(f"{x},{x}.5" for x in range(30_000))]
    lines[12_346] = line
    table = load_table("\n".join(lines).encode())
    assert table.frame.iloc[12_345].tolist() == expected_row
    assert table.frame.y[[0, 12_346, 29_999]].tolist() == [0.5, 12_346.5, 29_999.5]
    assert [note.code for note in table.notes] == expected_codes


def test_each_of_many_blocks_in_a_large_file_is_found():
    text = "".join(f"Plate {plate}\nx,y\n" + f"{plate},2.5\n" * (60 + (plate == 150)) + "\n" for plate in range(300))
    table = load_table(text.encode())
    assert len(table.blocks) == 300
    assert table.frame.x.tolist() == [150] * 61


def test_a_large_table_is_found_between_long_runs_of_other_lines():
    metadata = [f"Setting {number}:,{number},," for number in range(700)]
    data = [f"{x // 3600}:{x // 60 % 60:02}:{x % 60:02},{x}.5,1,2" for x in range(1, 20_001)]
    header = ["t,a,b,c"]
    lines = metadata + header + data[:7777] + header + data[7777:] + ["0:00:00"] * 900 + ["", "p,q", "1,2", "3,4"]
    table = load_table("\n".join(lines).encode())
    assert table.dialect.header_row == 701
    assert table.frame.a.tolist() == [x + 0.5 for x in range(1, 20_001)]
    assert table.frame.t.dt.total_seconds().tolist() == list(range(1, 20_001))


def test_a_long_run_of_identifiers_after_a_text_cell_stays_text():
    table = load_table(b"id,y\nblank,1.5\n" + b"007,2.5\n" * 600_000)
    assert table.frame["id"].value_counts().to_dict() == {"007": 600_000, "blank": 1}
