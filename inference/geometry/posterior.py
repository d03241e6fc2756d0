"""Line plots of the posterior: a parameter's ECDF and trace, and the periodogram."""

import math

import numpy as np
from scipy.special import ndtr

from inference.core.arrays import FloatArray
from inference.geometry.drawing import Axis, Drawing, LegendEntry, LineStyle, Path, create_segments
from inference.geometry.palette import NEUTRAL_COLOUR, OUTLIER_COLOUR, get_group_colour
from inference.geometry.scales import Scale

_VERTEX_COUNT = 400  # of one line


def create_ecdf_plot(name: str, draws: FloatArray) -> Drawing:
    """Return the ECDF of `draws` with the CDF of a Gaussian of the same mean and SD.

    Where the two differ, "mean ± SD" is a poor summary of the posterior.
    """
    probabilities = np.linspace(0.001, 0.999, _VERTEX_COUNT)
    values = np.quantile(draws, probabilities)
    scale = Scale.from_values(values)
    x = np.linspace(scale.low, scale.high, _VERTEX_COUNT)
    ecdf = Path(values, probabilities, LineStyle(get_group_colour(0), width=2.2))
    z_scores = (x - draws.mean()) / (draws.std() or 1)
    gaussian_cdf = Path(x, ndtr(z_scores), LineStyle(NEUTRAL_COLOUR, width=1.5, dashed=True))
    return Drawing(
        scale.create_axis(name),
        Axis(-0.03, 1.03, "ECDF"),
        lines=[ecdf, gaussian_cdf],
        legend_entries=[
            LegendEntry("posterior", "line", ecdf.line_style),
            LegendEntry("Gaussian of the same mean and SD", "line", gaussian_cdf.line_style),
        ],
    )


def create_trace_plot(name: str, chains: FloatArray) -> Drawing:
    """Return the thinned trace of each ensemble. `chains` has shape (ensemble_count, draw_count)."""
    ensemble_count, draw_count = chains.shape
    draw_indices = np.arange(0, draw_count, math.ceil(draw_count / _VERTEX_COUNT))
    legend_text = f"{ensemble_count} independent ensembles, which should overlap"
    return Drawing(
        Axis(0, draw_count, "Draw"),
        Scale.from_values(chains[:, draw_indices]).create_axis(name),
        lines=[
            Path(draw_indices + 1.0, chain[draw_indices], LineStyle(get_group_colour(index), 0.7, 0.8))
            for index, chain in enumerate(chains)
        ],
        legend_entries=[LegendEntry(legend_text, "line", LineStyle(get_group_colour(0)))],
    )


def create_periodogram_plot(periods: FloatArray, power: FloatArray, fitted_periods: list[float]) -> Drawing:
    """Return `power` against `periods`, downsampled to each bin's minimum and maximum so that no peak is lost."""
    x_scale, y_scale = Scale.from_values(periods, log=True, margin=0.01), Scale.from_values(power)
    order = np.argsort(periods)
    x, power = x_scale.to_position(periods[order]), power[order]
    bin_starts = np.unique(np.searchsorted(x, np.linspace(x[0], x[-1], 2 * _VERTEX_COUNT)))
    extrema = np.column_stack([np.minimum.reduceat(power, bin_starts), np.maximum.reduceat(power, bin_starts)])
    fitted_style, fitted_x = LineStyle(OUTLIER_COLOUR, 0.8, dashed=True), x_scale.to_position(fitted_periods)
    return Drawing(
        x_scale.create_axis("Period"),
        y_scale.create_axis("Power"),
        lines=[
            Path(np.repeat(x[bin_starts], 2), extrema.ravel(), LineStyle(get_group_colour(0))),
            create_segments(fitted_x, y_scale.low, fitted_x, y_scale.high, fitted_style),
        ],
        legend_entries=[LegendEntry("fitted periods", "line", fitted_style)],
    )
