"""The JSON form of a `Table` (data.json), which preserves every digit and dtype that a fit depends on."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from inference.core.errors import AnalysisWarning
from inference.options.dialect import Dialect
from inference.tables import Table
from inference.tables.limits import check_shape

_MAX_DISTINCT_FRACTION = 0.9  # of a column's values; a column with more is not one of groups or units


def serialize_table(table: Table) -> dict[str, Any]:
    return {
        "name": table.name,
        "units": {str(name): str(unit) for name, unit in table.units.items()},
        "notes": [asdict(note) for note in table.notes],
        "dialect": table.dialect.model_dump(exclude_none=True),
        "columns": [
            {"name": name, **_serialize_column(column), **_serialize_labels(table, name)}
            for name, column in table.frame.items()
        ],
        "column_sets": table.column_sets,
    }


def deserialize_table(record: dict[str, Any]) -> Table:
    """Invert `serialize_table`. `record` is untrusted: a malformed one raises ValueError, TypeError or LookupError."""
    columns = record["columns"]
    lengths = {len(column["values"]) for column in columns}
    if len(lengths) != 1:
        raise ValueError("its columns differ in length")
    check_shape(lengths.pop(), len(columns))
    frame = pd.DataFrame({str(column["name"]): _deserialize_column(column) for column in columns})
    frame.attrs["units"] = units = {str(name): str(unit) for name, unit in record["units"].items()}
    notes = tuple(AnalysisWarning(str(note["code"]), str(note["message"])) for note in record["notes"])
    column_sets = {str(name): tuple(members) for name, members in dict(record.get("column_sets", {})).items()}
    labels = {str(column["name"]): _deserialize_column(column["labels"]) for column in columns if "labels" in column}
    if not all(members and set(members) <= set(frame.columns) for members in column_sets.values()):
        raise ValueError("column_sets names a missing column")
    if any(len(column) != len(frame) or column.dtype != "category" for column in labels.values()):
        raise ValueError("labels differ from their column")
    readers = {name: column.array.copy for name, column in labels.items()}
    dialect = Dialect(**record["dialect"])
    return Table(frame, str(record["name"]), units, notes, dialect, column_sets=column_sets, raw_text_readers=readers)


def _serialize_labels(table: Table, name: str) -> dict[str, Any]:
    """Return the source text of a numeric column whose values repeat, as those of a group or a unit do."""
    if name not in table.raw_text_readers or table.frame[name].nunique() > _MAX_DISTINCT_FRACTION * len(table.frame):
        return {}
    return {"labels": _serialize_column(pd.Series(table.raw_text_readers[name]()))}


def _serialize_column(column: pd.Series) -> dict[str, Any]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        categories = _serialize_column(column.cat.categories.to_series())
        return {"type": "category", "categories": categories, "values": column.cat.codes.tolist()}
    dtype = str(column.dtype).replace("[pyarrow]", "")
    if column.dtype.kind not in "fiubmM" and dtype != "str":
        dtype = "object"
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return {"type": dtype, "values": [None if is_missing else _to_json_value(cell) for cell, is_missing in cells]}


def _to_json_value(cell: Any) -> Any:
    cell = cell.item() if isinstance(cell, np.number | np.bool_) else cell
    return cell if isinstance(cell, str | int) or (isinstance(cell, float) and math.isfinite(cell)) else str(cell)


def _deserialize_column(record: dict[str, Any]) -> pd.Series:
    if record["type"] == "category":
        return pd.Series(pd.Categorical.from_codes(record["values"], _deserialize_column(record["categories"])))
    dtype, cells = pd.api.types.pandas_dtype(str(record["type"])), pd.Series(record["values"], dtype=object)
    if dtype.kind not in "fiubmMO":
        raise ValueError(f"no column has the type {dtype}")
    if not {list, dict}.isdisjoint(map(type, record["values"])):
        raise ValueError("a cell holds more than one value")
    if isinstance(dtype, pd.DatetimeTZDtype):
        return pd.to_datetime(cells, utc=True, format="ISO8601").astype(dtype)
    return (cells.astype(float) if dtype.kind == "f" else cells).astype(dtype)
