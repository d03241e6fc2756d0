"""Initial values for the curves' parameters. Linear parameters that are omitted here are found by least squares."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from inference.core.arrays import FloatArray, IntArray
from inference.models.priors import Prior
from inference.models.scales import Extent, estimate_robust_sd

type InitialValues = Mapping[
    str, FloatArray | float
]  # parameter name -> one value for each start, or one value for all

# The numbers of starts are empirical: they trade the time of the initial fits against the risk of missing a mode.
_SUBSETS_PER_COEFFICIENT = 50
_PEAK_CENTRE_COUNT = 32
_PEAK_WIDTH_COUNT = 4
_RANDOM_START_COUNT = 300
_X_VALUE_PROBABILITY = 0.25  # that a random initial value is one of the x values, as a location parameter needs

_PEAK_CLIP_SD = 3  # in robust SDs, so that a single outlier does not count as a peak
_DIAGONAL_JITTER = 1e-13  # keeps the design matrix invertible if a subset repeats an x value


@dataclass(frozen=True)
class InitializationData:
    """The inputs of an initial-value function. `x` and `y` have shape (observations,)."""

    x: FloatArray
    y: FloatArray
    priors: Mapping[str, Prior]  # the user's priors, and the defaults that depend only on x
    rng: np.random.Generator

    def get_prior_quantiles(self, name: str, count: int) -> FloatArray:
        """Return `count` evenly spaced quantiles of the prior of parameter `name`."""
        return np.asarray(self.priors[name].compute_quantile((np.arange(count) + 0.5) / count))

    def get_x_quantiles(self, count: int) -> FloatArray:
        """Return `count` evenly spaced quantiles of the distinct x values."""
        values = Extent(self.x).distinct_values
        return np.interp((np.arange(count) + 0.5) / count * (len(values) - 1), np.arange(len(values)), values)


def create_grid(**axes: FloatArray | list[float]) -> InitialValues:
    """Return one start for each element of the Cartesian product of `axes`."""
    return {name: values.ravel() for name, values in zip(axes, np.meshgrid(*axes.values()), strict=True)}


def initialize_constant(data: InitializationData) -> InitialValues:
    """Start `mu` at the median, the quartiles and the mean. The quartiles lie inside two clusters of equal size."""
    sorted_y, count = np.sort(data.y), len(data.y)
    return {"mu": np.array([sorted_y[count // 2], sorted_y[count // 4], sorted_y[3 * count // 4], sorted_y.mean()])}


def initialize_polynomial(data: InitializationData, names: list[str]) -> InitialValues:
    """Interpolate random minimal subsets of the observations with polynomials, as RANSAC does.

    Some subsets contain no outlier, even if the outliers have high leverage. `names` lists the coefficients in order of
    increasing degree.
    """
    subsets = data.rng.integers(len(data.x), size=(_SUBSETS_PER_COEFFICIENT * len(names), len(names)))
    x_scale = np.abs(data.x).max() or 1
    powers = np.arange(len(names))
    design = (data.x[subsets, None] / x_scale) ** powers + _DIAGONAL_JITTER * np.eye(len(names))
    coefficients = np.linalg.solve(design, data.y[subsets, None])[..., 0] / x_scale**powers
    return dict(zip(names, coefficients.T, strict=True))


def initialize_peak(data: InitializationData) -> InitialValues:
    """Start `centre` and `width` on a grid, and at the peaks of the data, which may be too narrow for the grid."""
    grid_values = create_grid(
        centre=data.get_x_quantiles(_PEAK_CENTRE_COUNT), width=data.get_prior_quantiles("width", _PEAK_WIDTH_COUNT)
    )
    edges = np.array([data.x[window[[0, -1]]] for window in _find_peak_windows(data.x, data.y)]).reshape(-1, 2)
    return {
        "centre": np.append(grid_values["centre"], edges.mean(axis=1)),
        "width": np.append(grid_values["width"], np.ptp(edges, axis=1) / 3),
    }


def find_strongest_peak(x: FloatArray, y: FloatArray) -> IntArray:
    """Return the indices of the observations in the most significant peak or dip."""
    return _find_peak_windows(x, y)[0]


def _find_peak_windows(x: FloatArray, y: FloatArray) -> list[IntArray]:
    """Return, for each length 3, 6, 12, ..., the window of adjacent observations that deviates most from the mean.

    The windows are in descending order of |sum of clipped deviations| / sqrt(length).
    """
    sort_indices, deviations = np.argsort(x), y - np.median(y)
    cutoff = _PEAK_CLIP_SD * estimate_robust_sd(np.sort(np.abs(deviations))) or np.inf
    deviations = deviations[sort_indices].clip(-cutoff, cutoff)
    cumulative_sums, scored_windows = np.append(0, np.cumsum(deviations - deviations.mean())), []
    for length in 3 * 2 ** np.arange((len(x) // 6).bit_length()):
        sums = np.abs(cumulative_sums[length:] - cumulative_sums[:-length])
        scored_windows.append((sums.max() / length**0.5, sort_indices[sums.argmax() :][:length]))
    return [window for _, window in sorted(scored_windows, key=lambda pair: -pair[0])]


def draw_initial_values(data: InitializationData, names: list[str]) -> InitialValues:
    """Draw random starts for the parameters `names` of a user's formula.

    A parameter with a prior is drawn from it. The others get magnitudes formed from the scales of x and y, because
    their units are unknown.
    """
    extent, rng, count = Extent(data.x), data.rng, _RANDOM_START_COUNT
    x_scale, y_scale = max(abs(extent.minimum), abs(extent.maximum)) or 1, float(np.median(np.abs(data.y))) or 1
    span = extent.span
    magnitudes = np.array([1, 1, span / 3, span / 20, 3 / span, 1 / x_scale, x_scale**-2, y_scale, x_scale / y_scale])
    initial_values = {}
    for name in names:
        if name in data.priors:
            # The first half of the draws shrinks towards the prior's median, which is often the user's estimate.
            shrinkage = np.linspace(0, 2, count).clip(0, 1)
            initial_values[name] = data.priors[name].compute_quantile(0.5 + rng.uniform(-0.5, 0.5, count) * shrinkage)
        else:
            values = rng.choice(magnitudes, count) * rng.lognormal(0, 1, count) * rng.choice([1, 1, 1, -1], count)
            initial_values[name] = np.where(rng.random(count) < _X_VALUE_PROBABILITY, rng.choice(data.x, count), values)
    return initial_values
