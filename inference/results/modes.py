"""Partitions draws into separate modes, so that they are reported one by one and never averaged."""

from dataclasses import dataclass

import numpy as np

from inference.core.arrays import FloatArray, IntArray
from inference.results.summary import Summary, compute_quantiles

# All values are empirical.
_MIN_DIP_RATIO = 12  # the density between two modes must be this many times lower than at both
# The density is estimated from quantile bins.
_DRAWS_PER_BIN, _MIN_BIN_COUNT, _MAX_BIN_COUNT = 60, 5, 150
_MIN_PERIOD_MODE_WEIGHT = 0.004  # period modes of lower weight are merged into one
_MIN_CYCLE_SEPARATION = 0.5  # frequencies belong to different modes if they differ by more, in cycles over the span


@dataclass(frozen=True)
class Mode:
    """One mode of a group's posterior."""

    weight: float
    summaries: dict[str, Summary]
    draws: dict[str, FloatArray]
    draw_indices: IntArray | slice  # into the draws of the group


def split_modes(draws: list[FloatArray], sorted_draws: list[FloatArray], indices: IntArray) -> list[IntArray]:
    """Split `indices` at the deepest dip of any marginal density, recursively.

    Args:
        draws: All draws of each parameter, shape (draw,).
        sorted_draws: For each parameter, its draws at `indices` in ascending order.
        indices: The draws to partition.
    """
    dips = [_find_deepest_dip(values) for values in sorted_draws]
    if not dips or max(dips)[0] < _MIN_DIP_RATIO:
        return [indices]
    parameter_index = dips.index(max(dips))
    is_below = draws[parameter_index][indices] < dips[parameter_index][1]
    return [
        mode_indices
        for subset in (indices[is_below], indices[~is_below])
        for mode_indices in split_modes(draws, [np.sort(values[subset]) for values in draws], subset)
    ]


def split_period_modes(periods: FloatArray, sorted_periods: FloatArray, span: float) -> list[IntArray]:
    """Partition the draws `periods` at gaps in frequency, and then at dips. `span` is the range of x."""
    boundaries = sorted_periods[1:][-np.diff(1 / sorted_periods) > _MIN_CYCLE_SEPARATION / span]
    cluster_labels = boundaries.searchsorted(periods, "right")
    cluster_sizes, min_size = np.bincount(cluster_labels), _MIN_PERIOD_MODE_WEIGHT * len(periods)
    clusters = [np.flatnonzero(cluster_labels == label) for label in np.flatnonzero(cluster_sizes >= min_size)]
    remaining_indices = np.flatnonzero(cluster_sizes[cluster_labels] < min_size)
    partition = [
        indices for cluster in clusters for indices in split_modes([periods], [np.sort(periods[cluster])], cluster)
    ]
    return [*partition, remaining_indices] if len(remaining_indices) >= min_size else partition


def _find_deepest_dip(sorted_draws: FloatArray) -> tuple[float, float]:
    """Return the density ratio of the deepest dip, and its location. Density is inverse to a quantile bin's width."""
    bin_count = min(len(sorted_draws) // _DRAWS_PER_BIN, _MAX_BIN_COUNT)
    if bin_count < _MIN_BIN_COUNT:
        return 0.0, 0.0
    edges = compute_quantiles(sorted_draws, np.arange(bin_count + 1) / bin_count)
    widths = np.diff(edges)
    pair_widths = (widths[1:] + widths[:-1]) / 2  # a peak spans two bins, so that one stuck walker is not a peak
    peak_widths = np.maximum(
        np.minimum.accumulate(pair_widths)[:-3], np.minimum.accumulate(pair_widths[::-1])[::-1][3:]
    )
    ratios = widths[2:-2] / np.where(peak_widths > 0, peak_widths, np.inf)
    dip_index = int(ratios.argmax())
    start, stop = sorted_draws.searchsorted(edges[dip_index + 2 : dip_index + 4])
    bin_draws = sorted_draws[max(start - 1, 0) : stop + 1]
    gap_index = int(np.diff(bin_draws).argmax()) if len(bin_draws) > 1 else 0
    return float(ratios[dip_index]), float(bin_draws[gap_index : gap_index + 2].mean())
