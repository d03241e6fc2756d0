"""The primitives of a plot, independent of any renderer: areas, lines, markers and labels on two linear axes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inference.core.arrays import FloatArray

Shape = Literal["circle", "diamond", "triangle", "inverted_triangle", "x", "square"]
FontSize = Literal[10, 11, 12, 13]  # pixels


class Size(NamedTuple):
    """The size of the area inside the axes, in pixels. Marker and font sizes have the same unit."""

    width: float = 400
    height: float = 260


@dataclass(frozen=True)
class LineStyle:
    """The stroke of a line. An area uses only `colour` and `alpha`."""

    colour: str
    alpha: float = 1.0
    width: float = 1.0
    dashed: bool = False


@dataclass(frozen=True)
class Path:
    """A polyline, with a break at each NaN, or the outline of an area."""

    x: FloatArray
    y: FloatArray
    line_style: LineStyle


class PointMetadata(NamedTuple):
    """The observations that markers represent, with one entry for each marker."""

    point_index: NDArray[np.intp]  # index into `Result.points`
    row: NDArray[np.intp]  # row number in the input table
    p_outlier: FloatArray


@dataclass(frozen=True)
class Markers:
    """Scatter markers of one shape and size."""

    x: FloatArray
    y: FloatArray
    colours: NDArray[np.uint8]  # RGB, shape (marker_count, 3)
    size: float
    shape: Shape = "circle"
    hollow: bool = False
    metadata: PointMetadata | None = None  # None for markers that are not observations


@dataclass(frozen=True)
class Label:
    x: float
    y: float
    text: str
    align: Literal["left", "center", "right"] = "center"
    size: FontSize = 10


@dataclass(frozen=True)
class LegendEntry:
    text: str
    symbol: Shape | Literal["line", "area", "ring", "ramp", "none"]
    line_style: LineStyle


@dataclass(frozen=True)
class Axis:
    """A linear axis. Logarithmic and categorical data are transformed beforehand and supply `ticks`."""

    low: float
    high: float
    label: str = ""
    ticks: Mapping[float, str] | None = None  # labels by position; None lets the renderer choose
    slanted: bool = False
    descending: bool = False

    @property
    def display_limits(self) -> tuple[float, float]:
        """The limits in display order: (left, right) or (bottom, top)."""
        return (self.high, self.low) if self.descending else (self.low, self.high)


@dataclass
class Drawing:
    """One plot, rendered in the order areas, lines, markers, labels. `lower_panel` shares its x axis."""

    x: Axis
    y: Axis
    areas: list[Path] = field(default_factory=list)
    lines: list[Path] = field(default_factory=list)
    markers: list[Markers] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    legend_entries: list[LegendEntry] = field(default_factory=list)
    lower_panel: Drawing | None = None

    def add_legend_entry(self, entry: LegendEntry) -> None:
        """Append `entry`, unless the legend already has an entry with the same text."""
        if all(entry.text != existing.text for existing in self.legend_entries):
            self.legend_entries.append(entry)


def create_segments(x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike, line_style: LineStyle) -> Path:
    """Return the segments from (`x0`, `y0`) to (`x1`, `y1`) as one NaN-separated path. The arguments broadcast."""
    x0, y0, x1, y1, separator = np.broadcast_arrays(*map(np.atleast_1d, (x0, y0, x1, y1, np.nan)))
    return Path(np.column_stack([x0, x1, separator]).ravel(), np.column_stack([y0, y1, separator]).ravel(), line_style)


def create_band(x: FloatArray, lower: ArrayLike, upper: ArrayLike, line_style: LineStyle) -> Path:
    """Return the outline of the area between `lower` and `upper`, at the `x` where both are finite."""
    x, lower, upper = np.broadcast_arrays(x, lower, upper)
    is_finite = np.isfinite(lower) & np.isfinite(upper)
    x, lower, upper = x[is_finite], lower[is_finite], upper[is_finite]
    return Path(np.r_[x, x[::-1]], np.r_[lower, upper[::-1]], line_style)
