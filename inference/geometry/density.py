"""Histograms, smoothed densities and highest-density contours of draws."""

import numpy as np
from contourpy import contour_generator
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter, map_coordinates

from inference.core.arrays import FloatArray
from inference.results.summary import compute_quantiles

_GRID_SIZE = 56  # cells along each axis
_GRID_HALF_WIDTH = 4.5  # in SDs of the trimmed draws


def compute_unsorted_quantiles(values: FloatArray, probabilities: ArrayLike) -> FloatArray:
    """Return quantiles along the last axis. For a few thousand draws, sorting is faster than `np.quantile`."""
    return compute_quantiles(np.sort(values), np.asarray(probabilities))


def compute_histogram(
    sorted_values: FloatArray, low: float, high: float, bin_count: int
) -> tuple[FloatArray, FloatArray]:
    """Return the counts and the edges of `bin_count` equal bins from `low` to `high`."""
    edges = np.linspace(low, high, bin_count + 1)
    return np.diff(np.searchsorted(sorted_values, edges)), edges


def estimate_density(
    sorted_values: FloatArray, low: float, high: float, bin_count: int
) -> tuple[FloatArray, FloatArray]:
    """Return the bin centres and the Gaussian-smoothed histogram, normalised to a maximum of 1."""
    counts, edges = compute_histogram(sorted_values, low, high, bin_count)
    density = gaussian_filter(counts.astype(float), 1.2, mode="nearest")
    return (edges[:-1] + edges[1:]) / 2, density / (density.max() or 1)


def compute_contours(x: FloatArray, y: FloatArray, probabilities: tuple[float, ...]) -> list[list[FloatArray]]:
    """Return the boundaries of the highest-density regions of a bivariate sample.

    The density is a smoothed histogram on a grid aligned with the principal axes of the sample, so smoothing does not
    widen a strongly correlated posterior. The level for probability p is the 1 - p quantile of the density at the
    draws, so smoothing changes the shape of a contour but not the fraction of draws inside it.

    Args:
        x, y: Draws, each of shape (draw_count,).
        probabilities: The probability mass of each region.

    Returns:
        For each probability, a list of closed polygons of shape (vertex_count, 2).
    """
    draws = np.array([x, y])
    low, centre, high = compute_unsorted_quantiles(draws, [0.01, 0.5, 0.99]).T[..., None]
    trimmed = draws.compress(((draws >= low) & (draws <= high)).all(axis=0), axis=1)
    sd = np.maximum(trimmed.std(axis=1), 1e-12)
    eigenvalues, eigenvectors = np.linalg.eigh(np.cov(trimmed / sd[:, None]))
    grid_to_data = (eigenvectors * np.sqrt(np.maximum(eigenvalues, 1e-8))).T * sd * (2 * _GRID_HALF_WIDTH / _GRID_SIZE)
    coordinates = np.linalg.inv(grid_to_data).T @ (draws - centre) + _GRID_SIZE / 2
    is_on_grid = ((coordinates >= 0) & (coordinates < _GRID_SIZE)).all(axis=0)
    row, column = coordinates.compress(is_on_grid, axis=1).astype(int)
    counts = np.bincount(row * _GRID_SIZE + column, minlength=_GRID_SIZE**2).reshape(_GRID_SIZE, _GRID_SIZE)
    bandwidth = 2.2 * (4000 / len(x)) ** (1 / 6)  # cells; the rate is that of Scott's rule, the factor is empirical
    density = np.pad(gaussian_filter(counts.astype(float), bandwidth), 1)
    density_at_draws = map_coordinates(density, coordinates + 0.5, order=1)
    generator = contour_generator(z=density.T, line_type="Separate")
    levels = np.maximum(compute_unsorted_quantiles(density_at_draws, 1 - np.array(probabilities)), 1e-9)
    return [
        [(np.asarray(polygon) - 0.5 - _GRID_SIZE / 2) @ grid_to_data + centre.T for polygon in generator.lines(level)]
        for level in levels
    ]
