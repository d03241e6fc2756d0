"""Reading a column as numbers, which includes converting dates and times to elapsed time."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from inference.dataset.factors import format_level
from inference.dataset.keywords import matches_keywords
from inference.dataset.sources import find_sources
from inference.options.analysis import Analysis
from inference.tables import Table
from inference.tables.cells import format_cell
from inference.tables.numbers import NumericColumn, parse_numbers
from inference.tables.table import sample_cells
from inference.tables.times import is_time_sample, parse_times


class _TimeUnit(NamedTuple):
    seconds: int
    max_span_seconds: float  # the longest span for which this unit is the default


_TIME_UNITS = {
    "seconds": _TimeUnit(1, 180),
    "minutes": _TimeUnit(60, 3 * 3600),
    "hours": _TimeUnit(3600, 4 * 86400),
    "days": _TimeUnit(86400, np.inf),
}
_COMPACT_DATE_RANGE = (19000101, 21001231)  # integers that a column named "date" can hold as YYYYMMDD


def read_numbers(table: Table, column_name: str) -> NumericColumn:
    """Return a column as numbers. Dates and times become elapsed time, and the unit then names the origin."""
    column = table.frame[column_name]
    kind = column.dtype.kind
    if (times := read_times(table, column_name)) is not None:
        elapsed = _compute_elapsed_time(times, table.dialect.time_unit)
        if kind != "O":
            return elapsed
        is_unparsed = np.isnat(times) & column.notna().to_numpy()
        return replace(elapsed, texts=np.where(is_unparsed, _get_cell_texts(column), ""))
    if kind in "fiub":
        numbers = NumericColumn.from_floats(
            column.to_numpy(float, na_value=np.nan) if kind != "f" else np.asarray(column.array, float)
        )
    else:
        numbers = parse_numbers(column.to_numpy(object), table.get_decimal(column_name))
    return replace(numbers, unit=numbers.unit or table.units.get(column_name, ""))


def read_times(table: Table, column_name: str) -> NDArray[Any] | None:
    """Return a column as datetime64 or timedelta64 values, or None if it holds no dates or times."""
    column = table.frame[column_name]
    kind = column.dtype.kind
    if kind in "mM":
        return np.asarray(column.dt.tz_convert(None) if getattr(column.dtype, "tz", None) else column)
    if kind == "O" and is_time_sample(sample_cells(column)):
        label = format_label(column_name, table.units.get(column_name, ""))
        return parse_times(_get_cell_texts(column), label, table.dialect)
    if (
        kind in "fiu"
        and matches_keywords(column_name, "date datum")
        and column.dropna().between(*_COMPACT_DATE_RANGE).all()
    ):
        dates = pd.to_datetime(column.map(format_cell, na_action="ignore"), format="%Y%m%d", errors="coerce")
        return np.asarray(dates) if 0 < dates.count() == column.count() else None
    return None


def find_time_unit(table: Table, analysis: Analysis) -> str | None:
    """Return the unit of the first x or y column that holds dates or times, or None if there is no such column."""
    names = (name for source in find_sources(table, analysis) for name in (source.x, source.y) if name)
    return next(
        (read_numbers(table, name).unit.split()[0] for name in names if read_times(table, name) is not None), None
    )


def format_label(name: str, unit: str) -> str:
    """Return "name (unit)", unless `unit` is empty or `name` already ends with it."""
    return f"{name} ({unit})" if unit and not name.endswith((f"({unit})", f"[{unit}]")) else name


def _get_cell_texts(column: pd.Series) -> NDArray[Any]:
    return np.array([str(cell).strip() for cell in column.tolist()], object)


def _compute_elapsed_time(times: NDArray[Any], unit: str | None) -> NumericColumn:
    """Dates count from the earliest. The default `unit` follows from the span, and is days for whole dates."""
    valid_times, origin_suffix = times[~np.isnat(times)], ""
    if times.dtype.kind == "M":
        origin = valid_times.min() if len(valid_times) else np.datetime64("1970-01-01")
        times, valid_times = times - origin, valid_times - origin
        origin_suffix = f" since {format_level(pd.Timestamp(origin))}"
    are_whole_days = origin_suffix and not (valid_times % np.timedelta64(1, "D")).any()
    span = np.inf if are_whole_days else np.abs(valid_times / np.timedelta64(1, "s")).max(initial=0)
    unit = unit or next(name for name, candidate in _TIME_UNITS.items() if span <= candidate.max_span_seconds)
    return NumericColumn.from_floats(times / np.timedelta64(_TIME_UNITS[unit].seconds, "s"), unit + origin_suffix)
