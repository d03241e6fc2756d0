"""The period search: Lomb-Scargle periodograms, the default period prior, and initial values for a sinusoid."""

import math
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from inference.core.arrays import FloatArray
from inference.core.errors import InputError
from inference.models.priors import Prior, create_prior
from inference.models.scales import Extent, compute_scaled_ranks, estimate_robust_sd, find_grid_step

SAMPLES_PER_PEAK = 5  # grid frequencies in 1 / span, the width of a periodogram peak
MAX_CYCLES = 200_000  # limits span * (highest - lowest frequency), and so the time and memory of a search

# The remaining constants are empirical.
_DEFAULT_MAX_CYCLES = 20_000  # of the default prior's shortest period within the span
_MAX_CYCLES_PER_SPACING = 15  # the same, within the 10th percentile of the spacings
_PRIOR_TAIL_MASS = 1e-6  # left out of the search at an unbounded end of the prior
_FFT_OVERSAMPLING = 5  # FFT length / frequency count; keeps the interpolation error small
_RIDGE_PENALTY = 0.02  # regularises frequencies at which the sampling times leave a sine or a cosine undetermined
_PEAKS_PER_HARMONIC = 40
_PEAK_POWER_MARGIN = 30  # divided by the observation count: a peak further below the highest is not fitted
_HARMONIC_POWER_RATIO = 0.6  # harmonics take power from the fundamental, so lower peaks are fitted too
_SUBHARMONIC_PEAK_COUNT = 3


class Periodogram(NamedTuple):
    """A periodogram on a regular frequency grid. Each array has shape (frequencies,)."""

    frequency: FloatArray  # in cycles per unit of x
    frequency_step: float
    power: FloatArray  # the fraction of the variance that the sinusoid explains
    complex_amplitude: NDArray[
        np.complex128
    ]  # amplitude exp(i phase) of the best amplitude sin(2 pi frequency x + phase)


def create_default_period_prior(extent: Extent) -> Prior:
    """Return the default period prior, which is log-uniform up to twice the span of x.

    Regular sampling limits it to the Nyquist period of two steps. Irregular sampling resolves periods far below its
    typical spacing.
    """
    nyquist_period = 2 * find_grid_step(extent.distinct_values)
    min_period = max(nyquist_period, extent.spacing_q10 / _MAX_CYCLES_PER_SPACING, extent.span / _DEFAULT_MAX_CYCLES)
    return create_prior("loguniform", min(min_period, extent.span), 2 * extent.span)


def compute_rank_periodogram(x: FloatArray, y: FloatArray, period_prior: Prior) -> Periodogram:
    """Return the unweighted Lomb-Scargle periodogram of the ranks of `y`, which bounds the influence of an outlier."""
    return compute_lomb_scargle(x, compute_scaled_ranks(y), np.ones(len(y)), period_prior)


def compute_lomb_scargle(x: FloatArray, y: FloatArray, weights: FloatArray, period_prior: Prior) -> Periodogram:
    """Return the floating-mean Lomb-Scargle periodogram (Zechmeister and Kürster 2009).

    At each frequency f, weighted least squares fits y = mean + Re(conj(c) exp(2 pi i f x)), with a small ridge penalty
    on the complex coefficient c.

    Args:
        x, y: Shape (observations,).
        weights: Shape (observations,), with a mean of 1.
        period_prior: The frequency grid covers its range.

    Raises:
        InputError: If that range holds more than `MAX_CYCLES` resolvable periods.
    """
    min_frequency, step, count = _create_frequency_grid(Extent(x), period_prior)
    y = y - (weights * y).mean()
    signal, window, double_window = (
        _compute_fourier_means(times, values, min_frequency, step, count)
        for times, values in ((x, weights * y), (x, weights), (2 * x, weights))
    )
    # The variance and pseudo-variance of exp(2 pi i f x) form the normal equations of c.
    variance, pseudo_variance = 1 + _RIDGE_PENALTY - np.abs(window) ** 2, double_window - window**2
    determinant = variance**2 - np.abs(pseudo_variance) ** 2
    coefficient = 2 * (variance * signal - pseudo_variance * signal.conj()) / determinant
    power = (coefficient.conj() * signal).real / ((weights * y**2).mean() or 1)
    return Periodogram(min_frequency + step * np.arange(count), step, power, 1j * coefficient.conj())


def initialize_sinusoid(
    x: FloatArray, y: FloatArray, period_prior: Prior, harmonic_count: int
) -> dict[str, FloatArray | float]:
    """Return initial values for the sinusoid at the highest peaks of the rank periodogram.

    Harmonics narrow the peaks of the likelihood, so each periodogram peak gets `harmonic_count` starts.
    """
    grid_frequencies, _, power, complex_amplitudes = compute_rank_periodogram(x, y, period_prior)
    padded_power = np.concatenate([[-1], power, [-1]])
    peaks = np.flatnonzero((power >= padded_power[:-2]) & (power > padded_power[2:]))
    peaks = peaks[np.argsort(-power[peaks])[: _PEAKS_PER_HARMONIC * harmonic_count]]
    power_ratio = 1 if harmonic_count == 1 else _HARMONIC_POWER_RATIO
    peaks = peaks[power[peaks] > power[peaks[0]] * power_ratio - _PEAK_POWER_MARGIN / len(y)]
    shifts = np.arange(1 - harmonic_count, harmonic_count, 2) / (4 * harmonic_count * Extent(x).span)
    frequencies = np.add.outer(grid_frequencies[peaks], shifts).ravel()
    phases = np.angle(complex_amplitudes[peaks]).repeat(harmonic_count)
    if harmonic_count > 1:  # the highest peak may be the second harmonic, as in an eclipsing binary
        highest_peaks = peaks[:_SUBHARMONIC_PEAK_COUNT]
        frequencies = np.concatenate([frequencies, grid_frequencies[highest_peaks].repeat(4) / 2])
        phases = np.concatenate([phases, np.resize(np.arange(4) * math.pi / 2, 4 * len(highest_peaks))])
    y_median = float(np.median(y))
    amplitude = estimate_robust_sd(np.sort(np.abs(y - y_median))) or float(y.std()) or 1.0
    periods = 1 / np.maximum(frequencies, grid_frequencies[0])
    return {"amplitude": amplitude, "period": periods, "phase": phases, "offset": y_median}


def _create_frequency_grid(extent: Extent, period_prior: Prior) -> tuple[float, float, int]:
    """Return the lowest frequency, the step and the number of frequencies."""
    min_period, max_period = period_prior.bounds
    if min_period == 0:
        default_min_period = min(create_default_period_prior(extent).bounds[0], period_prior.compute_quantile(0.01))
        min_period = max(period_prior.compute_quantile(_PRIOR_TAIL_MASS), default_min_period)
    if math.isinf(max_period):
        max_period = period_prior.compute_quantile(1 - _PRIOR_TAIL_MASS)
    cycles = extent.span * (1 / min_period - 1 / max_period)
    if cycles > MAX_CYCLES:
        raise InputError(
            f"The prior {period_prior} leaves {cycles:,.0f} distinct periods to search, and the limit is "
            f"{MAX_CYCLES:,}. Raise its lower end above {extent.span / MAX_CYCLES:.3g}, or narrow it."
        )
    count = math.ceil(cycles * SAMPLES_PER_PEAK) + 1
    step = cycles / extent.span / (count - 1) if count > 1 else 1 / (SAMPLES_PER_PEAK * extent.span)
    return 1 / max_period, step, count


def _compute_fourier_means(
    x: FloatArray, values: FloatArray, min_frequency: float, step: float, count: int
) -> FloatArray:
    """Return mean(values exp(2 pi i f x)) at f = min_frequency + step k, for k in range(count).

    This is a non-uniform FFT: the values are shifted to the central frequency and spread linearly onto a regular grid,
    and the transform is divided by the sinc² response of that spreading. It takes O(len(x) + count log count) time.
    """
    fft_length, centre_index = scipy.fft.next_fast_len(_FFT_OVERSAMPLING * count), count // 2
    shifted_values = values * np.exp(1j * math.tau * (min_frequency + centre_index * step) * x) / len(x)
    positions = x * step * fft_length
    cells = np.floor(positions).astype(np.int64)
    grid = np.zeros(fft_length, complex)
    np.add.at(grid, cells % fft_length, shifted_values * (1 + cells - positions))
    np.add.at(grid, (cells + 1) % fft_length, shifted_values * (positions - cells))
    offsets = np.arange(count) - centre_index
    return scipy.fft.ifft(grid, norm="forward", overwrite_x=True)[offsets] / np.sinc(offsets / fft_length) ** 2
