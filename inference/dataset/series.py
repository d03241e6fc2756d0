"""The observations of one group, which are the data of one model."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from inference.core.arrays import FloatArray


@dataclass(frozen=True)
class Series:
    """The observations of one group, in the user's units. Every array has shape (point_count,)."""

    name: str  # "" if the table has no groups
    y: FloatArray
    x: FloatArray  # zeros without an x column
    y_error: FloatArray  # zeros without an error column
    censoring: NDArray[np.int8]  # -1: the true value is below y; 1: it is above y; 0: y is measured
    row_numbers: NDArray[np.int64]  # 1-based data row; for an average, the row of its first reading
    labels: NDArray[Any] | None = None  # the unit (animal, well) of an average, or the column of a replicate

    def __len__(self) -> int:
        return len(self.y)

    def select_points(self, index: Any) -> Self:
        """Return the points that `index` selects: a boolean mask, a slice or an integer array."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays: dict[str, Any] = {name: value[index] for name, value in values.items() if isinstance(value, np.ndarray)}
        return replace(self, **arrays)
