"""Reading of Parquet files."""

import io
from datetime import date
from decimal import Decimal

import pandas as pd
import pytest

from inference import Analysis, InputError, load_table
from inference.dataset import build_dataset


def test_column_types_are_preserved():
    frame = pd.DataFrame(
        {
            "star": ["007", "007", None, "b"],
            "night": [date(2024, 3, day) for day in (1, 2, 3, 5)],
            "flux": [Decimal("1.5"), Decimal("2.5"), Decimal(3), None],
            "count": pd.array([1, None, 3, 4], "Int64"),
            "level": ["<0.1", "2", "3", "4"],
            "spectrum": [[1], [2], [], [3, 4]],
        }
    )
    table = load_table(frame.set_index("star").to_parquet())
    assert table.numeric_columns == ("flux", "count", "level")
    assert table.time_columns == ("night",)
    first_series, second_series = build_dataset(table, Analysis(y="level", x="night", group="star")).series
    assert first_series.name == "007"
    assert list(first_series.y) == [0.1, 2]
    assert list(first_series.censoring) == [-1, 0]
    assert list(second_series.x) == [4]
    assert list(build_dataset(table, Analysis(y="flux")).series[0].y) == [1.5, 2.5, 3]
    assert list(pd.read_csv(io.StringIO(table.to_csv()), dtype=str)["star"].fillna("")) == ["007", "007", "", "b"]


def test_an_unnamed_index_is_not_data():
    assert list(load_table(pd.DataFrame({"y": [1.0, 2, 3]}, index=[9, 2, 4]).to_parquet()).frame) == ["y"]


def test_a_truncated_file_is_rejected():
    with pytest.raises(InputError, match="Parquet file cannot be read"):
        load_table(pd.DataFrame({"y": range(100)}).to_parquet()[:-50])


def test_text_that_starts_with_the_magic_bytes_is_read_as_text():
    assert list(load_table(b"PAR1\n1\n2\n3\n").frame["PAR1"]) == [1, 2, 3]
