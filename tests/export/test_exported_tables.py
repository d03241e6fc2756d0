import json
from io import BytesIO

import numpy as np
import pandas as pd
import pytest

from inference import Table, fit
from inference.export import bundle, draws
from inference.export.spreadsheets import to_csv, to_workbook
from inference.export.table_json import deserialize_table, serialize_table

ALL_DTYPES = pd.DataFrame(
    {
        "float": [0.1 + 0.2, -np.inf, np.nan],
        "float32": np.array([0.1, 2, 3], np.float32),
        "integer": [2**62 + 1, -1, 0],
        "nullable": pd.array([1, None, 3], "Int64"),
        "boolean": [True, False, True],
        "text": ["007", None, "=µ\x01\n"],
        "mixed": pd.Series([1.5, "<2", None], dtype=object),
        "category": pd.Categorical([10, None, 2]),
        "datetime": pd.to_datetime(["2021-03-04 01:02:03.000000004", None, "2021-03-05"], format="ISO8601"),
        "datetime_tz": pd.date_range("2021-03-27", periods=3, tz="Europe/Paris"),
        "duration": pd.to_timedelta([90, None, -5], unit="s"),
    }
)


def test_every_dtype_survives_a_json_round_trip():
    text = json.dumps(serialize_table(Table(ALL_DTYPES, units={"float": "mV"})), allow_nan=False)
    restored = deserialize_table(json.loads(text))
    pd.testing.assert_frame_equal(restored.frame, ALL_DTYPES, check_exact=True)
    assert restored.units == {"float": "mV"}


def test_every_dtype_is_written_to_csv_and_excel():
    assert pd.read_csv(BytesIO(to_csv(ALL_DTYPES)))["text"][2] == "'=µ\x01\n"
    sheet = pd.read_excel(BytesIO(to_workbook({"a": ALL_DTYPES})), engine="openpyxl")
    assert sheet.shape == ALL_DTYPES.shape
    assert sheet["text"][2] == "=µ\N{REPLACEMENT CHARACTER}\n"


@pytest.fixture(scope="module")
def wide_frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(0, 1, 12), "b": rng.normal(50, 1, 12), "mouse": list("uvwxyz") * 2})
    frame.loc[2, "a"], frame.loc[0, "b"] = 400, np.nan
    return frame.assign(t=range(12), sex=["f", "m"] * 6).set_index(frame.index[::-1])


@pytest.mark.parametrize("options", [{}, {"columns_are": "replicates"}])
def test_methods_name_the_column_of_a_flagged_value(options):
    frame = pd.DataFrame({"a": np.linspace(9, 11, 10), "b": np.linspace(9.1, 10.9, 10)})
    frame.loc[2, "b"] = 400
    assert "1 was flagged (row 3 of b)" in fit(frame, y=["a", "b"], ess=200, **options).methods()


@pytest.mark.parametrize("options", [{}, {"x": "t"}, {"group": "sex"}, {"only": "b"}])
def test_each_y_column_has_separate_result_columns(wide_frame, options):
    rows = fit(wide_frame, y=["a", "b"], ess=200, **options).rows_table()
    assert len(rows) == 12
    assert rows["p_outlier[b]"].isna().tolist() == [True] + [False] * 11
    for name in options.get("only", "ab"):
        np.testing.assert_allclose(rows[f"fitted[{name}]"] + rows[f"residual[{name}]"], wide_frame[name])


def test_averaged_rows_have_the_results_of_their_mean(wide_frame):
    rows = fit(wide_frame, y=["a", "b"], average_by="mouse", ess=200).rows_table()
    for name in "ab":
        means = wide_frame.groupby("mouse")[name].transform("mean").where(wide_frame[name].notna())
        np.testing.assert_allclose(rows[f"average[{name}]"], means)
    assert rows["row"][rows["flagged[a]"]].tolist() == [3, 9]


def test_rows_of_an_unfitted_group_have_a_reason(wide_frame):
    rows = fit(wide_frame.assign(g=["single"] + ["rest"] * 11), y="a", group="g", ess=200).rows_table()
    assert rows["reason"].tolist() == ["its group could not be fitted"] + [""] * 11


def test_large_results_are_truncated_with_a_note(wide_frame, monkeypatch):
    monkeypatch.setattr(draws, "MAX_VALUE_COUNT", 2000)
    monkeypatch.setattr(bundle, "MAX_WORKBOOK_CELLS", 50)
    result = fit(wide_frame, y="a")
    assert 1500 < result.draws_table().iloc[:, 2:].size <= 2000
    sheets = bundle._build_point_sheets(result.rows_table())
    assert sheets["flagged points"]["row"].tolist() == [3]
    assert "All 12 rows" in sheets["note"]["note"][1]
