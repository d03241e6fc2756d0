"""Filters, excluded units, and what a result reports about them."""

import json

import pandas as pd
import pytest

from inference import Analysis, InputError, fit, load_table, read_bundle
from inference.dataset import build_dataset
from inference.dataset.filters import identify_unit
from inference.options.analysis import migrate_analysis
from inference.tables import to_table

DAYS = load_table(
    b"day,date,dose,status,y\n"
    b"4,2024-03-01,<0.5,ok,1\n5,2024-03-02,1,ok,2\n6,2024-03-03,2,sick,3\n10,2024-03-07,n.d.,,4\n"
)
ANIMALS = to_table(
    pd.DataFrame(
        {"genotype": genotype, "animal": f"{genotype}{number}", "number": number, "day": day, "y": number + day / 10}
        for genotype in ("wt", "ko")
        for number in range(1, 5)
        for day in (5, 5, 6, 6)
    )
)


def select_values(table, **options):
    return {series.name: series.y.tolist() for series in build_dataset(table, Analysis(y="y", **options)).series}


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (["day=5", "day=6"], [2, 3]),
        ({"day": [5, 6]}, [2, 3]),
        ("day==5", [2]),
        ("day>=5", [2, 3, 4]),
        ("day > 5", [3, 4]),
        (["day>4", "day<10"], [2, 3]),
        (["DAY<=5", "day=4", "Day=10"], [1]),
        (["day!=5", "day!=6.0"], [1, 4]),
        ("status!=ok", [3, 4]),
        ("status!=", [1, 2, 3]),
        ("dose=<0.5", [1]),
        ({"dose": "<0.5"}, [1]),
        ("dose<=1", [1, 2]),
        ("date>=2024-03-03", [3, 4]),
    ],
)
def test_filters_select_rows(where, expected):
    assert select_values(DAYS, where=where) == {"": expected}


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("day", "COL=VALUE"),
        (">=5", "COL=VALUE"),
        ("day>five", "needs a number"),
        ("day>5 h", "needs a number"),
        ("status>1", "holds no numbers"),
        ("date>03/02/2024", "2024-03-31"),
        ({"day": ">=5"}, "'day>=5'"),
        ("day>99", "No rows are left.*day is not above 99"),
    ],
)
def test_an_invalid_filter_raises_an_input_error(where, message):
    with pytest.raises(InputError, match=message):
        select_values(DAYS, where=where)


@pytest.mark.parametrize("where", [["day=5", "day=66"], ["day!=66"]])
def test_a_value_that_matches_no_row_is_reported(where):
    warnings = build_dataset(DAYS, Analysis(y="y", where=where)).warnings
    assert ["'66'" in warning.message for warning in warnings if warning.code == "filter-unmatched"] == [True]


def test_the_command_line_and_the_methods_take_several_filters(steadfit, tmp_path):
    ANIMALS.frame.to_csv(path := tmp_path / "animals.csv", index=False)
    filters = ["--where", "number=1", "--where", "number=2", "--where", "day>=6"]
    output = steadfit("fit", path, "--y", "y", *filters, "--exclude-units", "animal=ko2: escaped", "--json").out
    assert [point["row"] for point in json.loads(output)["points"]] == [3, 4, 7, 8, 19, 20]
    result = fit(ANIMALS, y="y", where=filters[1::2], ess=200)
    assert "where number is 1 or 2 and day is at least 6." in result.methods()


@pytest.mark.parametrize("column", ["animal", "number"])
@pytest.mark.parametrize("day", [5, 6])
def test_an_excluded_unit_stays_excluded_under_another_filter(column, day):
    options = {"group": "genotype", "average_by": column}
    labels = identify_unit(ANIMALS, Analysis(y="y", where={"day": 5}, **options), row=29)
    values = select_values(ANIMALS, where={"day": day}, exclude_units=[(labels, "escaped")], **options)
    assert {name: [int(y) for y in means] for name, means in values.items()} == {"wt": [1, 2, 3, 4], "ko": [1, 2, 3]}


def test_an_unknown_unit_is_refused():
    with pytest.raises(InputError, match="no animal ko9"):
        select_values(ANIMALS, exclude_units="animal=ko9: escaped")


@pytest.mark.parametrize(("only", "is_reported"), [("wt", False), ("ko", True)])
def test_methods_report_only_the_exclusions_of_the_fitted_group(only, is_reported):
    frame = ANIMALS.frame.astype({"y": object})
    frame.loc[20, "y"] = "failed"
    result = fit(frame, y="y", group="genotype", only=only, exclude={18: "bubble"}, ess=200)
    reports = ["bubble" in result.methods(), "failed" in result.methods(), "excluded" in result.to_dict()]
    assert reports == [is_reported] * 3


def test_one_column_of_a_wide_table_does_not_report_the_cells_of_another():
    table = load_table(b"a,b\n1,2\n2,failed\n3,4\n")
    codes = {
        name: [warning.code for warning in build_dataset(table, Analysis(y=["a", "b"], only=name)).warnings]
        for name in "ab"
    }
    assert codes == {"a": [], "b": ["set-aside"]}


@pytest.mark.parametrize(
    "options", [{"x": "t"}, {"x": "t", "harmonics": 1}, {"curve": "polynomial"}, {"exclude_units": "a=1 & b=2: why"}]
)
def test_a_stored_analysis_reads_back_equal(options):
    analysis = Analysis(y="y", where=["a>=1", "b=<2"], **options)
    assert Analysis(**json.loads(json.dumps(analysis.to_stored()))).to_stored() == analysis.to_stored()


@pytest.mark.parametrize(("curve", "expected"), [(None, "line"), ("dose-response",) * 2, ("sinusoid",) * 2])
def test_format_1_analyses_are_migrated(curve, expected):
    stored = {"x": "t", "curve": curve, "harmonics": 1, "degree": 2, "where": {"a>b": "<2"}}
    analysis = Analysis(**migrate_analysis(stored, 1))
    analysis.check_curve_options()
    assert (analysis.curve_name, analysis.where) == (expected, (("a>b", "=", "<2"),))


@pytest.mark.slow
def test_a_bundle_keeps_filters_and_excluded_units(tmp_path):
    result = fit(ANIMALS, y="y", where="day>5", exclude_units="animal=ko4: escaped", average_by="animal", ess=200)
    result.save(tmp_path / "bundle")
    assert read_bundle(tmp_path / "bundle").analysis == result.analysis
    assert "('day', '>', '5')" in (tmp_path / "bundle" / "repeat.py").read_text()
