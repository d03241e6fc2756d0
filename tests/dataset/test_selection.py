"""Building a Dataset from a table and an analysis."""

from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

from inference.core.errors import InputError
from inference.dataset import build_dataset
from inference.options.analysis import Analysis
from inference.tables import AmbiguousFileError, Dialect, load_table, to_table

FISH = pd.read_csv(files("assets") / "examples" / "three_genotypes.csv")


def create_dataset(data, **options):
    table = load_table(data.encode()) if isinstance(data, str) else to_table(pd.DataFrame(data))
    return build_dataset(table, Analysis(**options))


def get_y_by_group(dataset):
    return {series.name: series.y.tolist() for series in dataset.series}


def get_warning_messages(dataset):
    return {notice.code: notice.message for notice in dataset.warnings}


@pytest.mark.parametrize("as_frame", [False, True])
def test_detection_limits_are_used_and_invalid_cells_are_reported(as_frame):
    rows = [
        (">14.814", ""),
        ("<0.5", "0.3"),
        ("Undetermined", "0.1"),
        ("3", "0"),
        ("4", "0.1"),
        ("", "1"),
        ("inf", "1"),
    ]
    text = "y,e\n" + "".join(f"{y},{e}\n" for y, e in rows)
    dataset = create_dataset(pd.DataFrame(rows, columns=["y", "e"]) if as_frame else text, error="e")
    (series,) = dataset.series
    assert (series.y.tolist(), series.censoring.tolist(), series.row_numbers.tolist()) == (
        [14.814, 0.5, 4],
        [1, -1, 0],
        [1, 2, 5],
    )
    assert series.y_error.tolist() == pytest.approx([0.2, 0.3, 0.1])
    assert dataset.exclusion_reasons.tolist() == [
        "", "", "y is not a number: Undetermined", "e is not positive", "", "y is empty", "y is infinite"
    ]  # fmt: skip
    assert get_warning_messages(dataset)["set-aside"].startswith(
        "Set aside 4 values: 1 where y is not a number ('Undetermined'"
    )
    assert {"limits", "limit-errors"} < set(get_warning_messages(dataset))


def test_ragged_columns_named_by_numbers_keep_every_value():
    rng = np.random.default_rng(0)
    columns = {name: pd.Series(rng.normal(50, 9, n).round(2)) for name, n in ((22, 20), (88, 10), (100, 40))}
    frame = pd.DataFrame(columns)
    for data in (frame, frame.to_csv(index=False)):
        dataset = create_dataset(data, y=[22, 88, 100], reference=88)
        assert get_y_by_group(dataset) == {str(name): column.tolist() for name, column in columns.items()}
        assert dataset.is_grouped
        assert "set-aside" not in get_warning_messages(dataset)
        assert not dataset.exclusion_reasons.any()


def test_averaging_gives_one_point_for_each_unit():
    dataset = create_dataset({"mouse": list("abc") * 3, "ct": [1, 2, 3, 4, 5, 6, 7, 8, 12]}, average_by="mouse")
    (series,) = dataset.series
    assert (series.y.tolist(), series.labels.tolist(), series.row_numbers.tolist()) == (
        [4, 5, 7],
        ["a", "b", "c"],
        [1, 2, 3],
    )
    reading_rows, observation_rows = dataset.source_rows
    assert reading_rows[observation_rows == 2].tolist() == [2, 5, 8]


def test_a_dataset_is_long_form_and_its_series_are_views():
    dataset = create_dataset({"g": list("babab"), "y": [1, 2, 3, 4, 5]}, group="g", exclude={3: ""})
    group = dataset.factors["group"]
    assert group.levels == ("b", "a")
    assert group.codes.tolist() == [0, 0, 1, 1]
    assert dataset.row_numbers.tolist() == [1, 5, 2, 4]
    assert dataset.y[dataset.get_group_indices("a")].tolist() == [2, 4]
    assert [np.shares_memory(series.y, dataset.y) for series in dataset.series] == [True, True]


@pytest.mark.parametrize("level_count", [127, 128, 129])
def test_factor_codes_do_not_overflow_at_the_limit_of_int8(level_count):
    indices = np.tile(np.arange(level_count), 2)
    columns = {"g": indices, "well": indices[::-1], "a": indices, "b": -indices}
    dataset = create_dataset(columns, y=["a", "b"], group="g", average_by="well")
    assert get_y_by_group(dataset) == {
        f"{index}, {name}": [sign * index] for index in range(level_count) for name, sign in (("a", 1), ("b", -1))
    }
    assert (
        dataset.factors["unit"].decode_labels().tolist() == np.repeat(range(level_count), 2)[::-1].astype(str).tolist()
    )


def test_a_file_has_one_decimal_mark():
    assert get_y_by_group(create_dataset("id;y\na;0,435\nb;1,286\nc;2,87\n")) == {"": [0.435, 1.286, 2.87]}
    assert get_y_by_group(create_dataset({"y": ["1.5", "1,286", "2"]})) == {
        "": [1.5, 2]
    }  # a frame states no convention


def test_filtering_grouping_and_averaging_match_pandas():
    dataset = create_dataset(
        FISH, y="Activity", group="genotype", reference="WT", where={"light": False}, average_by="fish"
    )
    means = FISH[~FISH.light].groupby(["genotype", "fish"]).activity.mean()
    assert [series.name for series in dataset.series] == ["wt", "het", "mut"]
    for series in dataset.series:
        assert dict(zip(series.labels, series.y, strict=True)) == pytest.approx(means[series.name].to_dict())
    assert (dataset.analysis.y, dataset.analysis.reference, dataset.warnings) == (("activity",), "wt", ())
    assert dataset.exclusion_reasons[:2].tolist() == ["light is not False", ""]


def test_averages_stay_within_group_and_x_and_carry_errors_and_limits():
    text = "g,well,x,y,e\na,1,0,1,3\na,1,0,3,4\na,1,1,<2,1\na,1,1,4,1\nb,1,0,9,1\nb,2,0,<1,1\nb,2,0,>5,1\n"
    dataset = create_dataset(text, x="x", error="e", group="g", average_by="well")
    a, b = dataset.series
    assert (a.y.tolist(), a.x.tolist(), a.censoring.tolist(), b.y.tolist()) == ([2, 3], [0, 1], [0, -1], [9])
    assert a.y_error == pytest.approx([2.5, 0.5**0.5])
    assert "both detection limits" in dataset.exclusion_reasons[6]


@pytest.mark.parametrize(
    ("column", "query"),
    [
        ([1, 2, 3], "2"),
        ([1.0, 2.0, np.nan], "2"),
        ([1, 2, 3], "2.0"),
        (np.float32([0.2, 0.1, 0.3]), "0,1"),
        ([True, False, True], "false"),
        ([1, 0, 1], "False"),
        (["7", "007", "8"], "007"),
        (["WT", "wt ", "mut"], "wt"),
        (["a", None, "b"], ""),
        (pd.Categorical(["b", "a", "c"]), "A"),
        (pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-03"]), "2024-01-02"),
    ],
)
def test_a_filter_matches_by_text_or_by_parsed_value(column, query):
    assert get_y_by_group(create_dataset({"c": column, "y": [10, 20, 30]}, where={"c": query})) == {"": [20]}


def test_an_excluded_row_is_stored_separately_and_may_empty_its_group():
    dataset = create_dataset({"g": ["b", "a", "b", None], "y": [1, 2, 3, 4]}, group="g", exclude={2: "wrong tube"})
    assert get_y_by_group(dataset) == {"b": [1, 3], "a": []}
    assert [series.row_numbers.tolist() for series in dataset.excluded] == [[], [2]]
    assert dataset.exclusion_reasons.tolist() == ["", "excluded: wrong tube", "", "g is empty"]


def test_several_y_columns_are_replicates_or_groups():
    data = {"x": [1, 2], "a": [10, None], "b": [11, 21]}
    (series,) = create_dataset(data, x="x", y=["a", "b"]).series
    assert (series.x.tolist(), series.y.tolist(), series.labels.tolist()) == ([1, 1, 2], [10, 11, 21], ["a", "b", "b"])
    assert get_y_by_group(create_dataset(data, x="x", y=["a", "b"], columns_are="groups")) == {"a": [10], "b": [11, 21]}
    assert get_y_by_group(create_dataset(data, group="x", y=["a", "b"])) == {
        "1, a": [10],
        "1, b": [11],
        "2, a": [],
        "2, b": [21],
    }


@pytest.mark.parametrize(
    ("times", "x", "label"),
    [
        (["2024-02-28", "2024-03-01"], [0, 2], "t (days since 2024-02-28)"),
        (["2024-02-28 18:00", "2024-02-28 12:00"], [6, 0], "t (hours since 2024-02-28 12:00:00)"),
        (["0:00:30", "1:16:00"], [0.5, 76], "t (minutes)"),
    ],
)
def test_dates_and_times_as_x(times, x, label):
    frame = pd.DataFrame({"t": times, "y": [1, 2]})
    for data in (frame, frame.to_csv(index=False)):
        dataset = create_dataset(data, x="t")
        assert (dataset.series[0].x.tolist(), dataset.x_label) == (x, label)


def test_ambiguous_dates_raise_only_when_they_are_used():
    text = "t,y\n01/02/2024,1\n02/02/2024,2\n"
    assert get_y_by_group(create_dataset(text)) == {"": [1, 2]}
    with pytest.raises(AmbiguousFileError, match="Set the date order"):
        create_dataset(text, x="t")
    dataset = build_dataset(load_table(text.encode(), Dialect(date_order="mdy")), Analysis(x="t"))
    assert dataset.series[0].x.tolist() == [0, 31]


def test_units_and_parser_warnings_reach_the_dataset():
    dataset = create_dataset("t,U\n(ms),(V)\n1,2\n2,4\n3,6\nMean,4\n", x="t", log=True)
    assert (dataset.x_label, dataset.y_label, get_y_by_group(dataset)) == ("t (ms)", "U (V)", {"": [2, 4, 6]})
    assert "summary-rows" in get_warning_messages(dataset)


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        ({"y": []}, {}, "table is empty"),
        ({"name": ["a"], "id": ["007"]}, {}, "no numeric column"),
        ({"a": [1], "b": [2]}, {}, "Choose y .*'a', 'b'"),
        ({"a": [1]}, {"y": "z"}, "no column 'z' for y.*'a'"),
        ({"Ab": [1], "aB": [2]}, {"y": "ab"}, "no column 'ab'"),
        ({"a": [1]}, {"y": "a", "x": "a"}, "both y and x"),
        ({"a": [1], "g": ["wt"]}, {"y": "g"}, "holds no numbers.*'wt'.*'a'"),
        ({"a": [1], "g": ["wt"]}, {"where": {"g": "ko"}}, "No row has 'ko'.*'wt'"),
        ({"a": [1], "g": ["wt"]}, {"group": "g", "reference": "ko"}, "no group 'ko'.*'wt'"),
        ({"a": [1]}, {"reference": "ko"}, "needs groups"),
        ({"a": [1]}, {"exclude": {2: ""}}, "no row 2.*1 to 1"),
        ({"a": [1], "e": [0]}, {"error": "e"}, "No rows are left.*e is not positive"),
        ({"a": [1, 0, -1]}, {"log": True}, r"2 of 3 are zero or negative \(rows 2 to 3\)"),
        ({"a": np.ones(1_000_001)}, {}, "1,000,001 points"),
    ],
)
def test_invalid_options_name_cause_and_remedy(data, options, cause):
    with pytest.raises(InputError, match=cause):
        create_dataset(data, **options)


def test_a_frame_is_neither_copied_nor_changed():
    frame = pd.DataFrame({"y": pd.array([1, None, 3], "Int64"), "junk": [[], {}, None]}, index=[7, 7, 2])
    table = to_table(frame)
    series = build_dataset(table, Analysis()).series[0]
    series.y[:] = 0
    assert table.frame is frame
    assert series.row_numbers.tolist() == [1, 3]
    assert frame.y.sum() == 4


def test_both_unicode_forms_of_an_accent_are_one_group():
    dataset = create_dataset({"g": ["trait\u00e9", "traite\u0301"] * 2, "y": [1, 2, 3, 4]}, group="g")
    assert get_y_by_group(dataset) == {"trait\u00e9": [1, 2, 3, 4]}


@pytest.mark.parametrize(
    ("first_name", "second_name", "has_warning"),
    [("wt", "WT", True), ("wt", "wt.", True), ("1 \u00b5M", "1 \u03bcM", True), ("+/+", "+/-", False)],
)
def test_similar_group_names_get_a_warning(first_name, second_name, has_warning):
    dataset = create_dataset({"g": [first_name, second_name] * 3, "y": range(6)}, group="g", y=("y",))
    assert len(dataset.series) == 2
    assert ("similar-groups" in get_warning_messages(dataset)) == has_warning


@pytest.mark.parametrize(
    ("header", "label"),
    [
        ("wt body mass (g),ko body mass (g)", "body mass (g)"),
        ("OD600_rep_1,OD600_rep_2", "OD600"),
        ("wt [mV],ko [mV]", "value (mV)"),
        ("wt,ko\n(s),(s)", "value (s)"),
        ("wt (mg),ko (g)", "value"),
        ("Day 1,Day 2", "value"),
        ("1 (mM),10 (mM)", "value"),
        ("Dose A (mM),Dose B (mM)", "value"),
    ],
)
def test_a_wide_table_is_labelled_by_what_its_columns_share(header, label):
    table = load_table(f"{header}\n1.5,2.5\n3.5,4.5\n".encode())
    assert build_dataset(table, Analysis(y=table.numeric_columns)).y_label == label


def test_a_group_named_only_on_its_first_row_is_forward_filled():
    dataset = create_dataset("g,y\nwt,1\n,2\n,3\nko,4\n,5\n", group="g")
    assert get_y_by_group(dataset) == {"wt": [1, 2, 3], "ko": [4, 5]}
    assert "carried-down" in get_warning_messages(dataset)
    assert get_y_by_group(create_dataset("g,y\nwt,1\nwt,2\n,3\n,6\n,7\nko,4\n", group="g")) == {"wt": [1, 2], "ko": [4]}


def test_a_column_is_found_without_its_unit_or_by_its_number():
    assert create_dataset("Mass [g],Mass of food (g)\n1.5,2.5\n", y="mass").analysis.y == ("Mass [g]",)
    assert create_dataset("1.5,2.5\n3.5,4.5\n", y=2).analysis.y == ("column 2",)
    with pytest.raises(InputError, match="Choose one of"):
        create_dataset("Mass (g),Mass (%)\n1.5,2.5\n", y="mass")


def test_yyyymmdd_integers_are_read_as_dates():
    assert create_dataset("date,y\n20240131,1\n20240201,2\n", x="date").series[0].x.tolist() == [0, 1]
    assert create_dataset("date,y\n20240131,1\n20240251,2\n", x="date").series[0].x.tolist() == [20240131, 20240251]


def test_times_that_pass_midnight_get_a_warning():
    assert "row 3" in get_warning_messages(create_dataset("t,y\n22:00,1\n23:00,2\n00:00,3\n", x="t"))["midnight"]
    assert not get_warning_messages(create_dataset("t (h),y\n0:00,1\n23:00,2\n0:00,3\n23:00,4\n", x="t"))
