"""The proposal component for a weak periodic signal, whose posterior has more modes than Student-t's could cover."""

import math
from dataclasses import dataclass, replace

import numpy as np

from inference.core.arrays import FloatArray
from inference.models.model import Model
from inference.models.periods import Periodogram, compute_lomb_scargle
from inference.models.scales import estimate_robust_sd
from inference.sampling.component import ProposalComponent

# All values are empirical. They affect only the efficiency of the sampler.
_MIN_RESIDUAL_MASS = 1e-4  # with less mass away from the known modes, the component is omitted
_MIN_WEIGHT, _MAX_WEIGHT = 0.03, 0.9  # of this component in the proposal
_MODE_HALF_WIDTH = 0.7  # the frequencies that a known mode covers, in cycles over the span of x
_CLIP_LIMIT = 3.5  # for y under a robust likelihood, in robust SDs
_WEAK_SIGNAL_WEIGHT = 0.3  # the fraction of draws with a small amplitude and a uniform phase
_COEFFICIENT_SD_FACTOR, _OTHER_SCALE_FACTOR = 1.15, 1.3  # make the component wider than the posterior
_PEAK_FREQUENCY_SD = 0.3  # of a new Student-t on one peak, in cycles over the span of x
_PEAK_COORDINATE_SD = 0.4  # its SD in the amplitude and phase coordinates


@dataclass(frozen=True)
class PeriodogramComponent:
    """Draws the frequency from the periodogram, and amplitude e^(i phase) about its best value at that frequency."""

    model: Model
    signal_names: tuple[str, ...]  # of the amplitude, the period and the phase
    periodogram: Periodogram
    frequency_probabilities: FloatArray
    coefficient_sd: float  # of the sine and cosine coefficients
    other_indices: list[int]  # the coordinates of all other parameters,
    other_component: ProposalComponent  # and their proposal

    @classmethod
    def create_from_modes(
        cls, model: Model, mode_components: tuple[ProposalComponent, ...]
    ) -> tuple[PeriodogramComponent, float] | None:
        """Return the component and its weight: the estimated posterior mass away from `mode_components`.

        Returns None if that mass is negligible, or if amplitude, period and phase are not all free.
        """
        curve, layout, prepared_series = model.spec.curve, model.layout, model.prepared_series
        signal_names = tuple(
            name for name in (curve.amplitude_name, curve.period_name, curve.phase_name) if name in layout.free_names
        )
        other_indices = [index for index, name in enumerate(layout.free_names) if name not in signal_names]
        if not model.circular_indices or len(signal_names) < 3 or not other_indices:
            return None
        series, period_name = prepared_series.scaled_series, signal_names[1]
        period_prior = layout.parameters[period_name].prior
        y = prepared_series.series.y - np.median(prepared_series.series.y)
        y_sd = estimate_robust_sd(np.sort(np.abs(y)), 0.8) or 1.0
        y = y.clip(-_CLIP_LIMIT * y_sd, _CLIP_LIMIT * y_sd) if model.likelihood.is_robust else y
        precisions = 1 / (series.y_error**2 + max(y_sd**2 - model.residual_scale.median_error**2, y_sd**2 / 20))
        periodogram = compute_lomb_scargle(series.x, y, precisions / precisions.mean(), period_prior)

        # The marginal posterior of the frequency for Gaussian noise: prior, Jacobian, and (1 - power)^(-(n - 3) / 2).
        periods = np.clip(1 / periodogram.frequency, *period_prior.bounds)
        log_masses = (
            period_prior.compute_log_density(periods)
            + 2 * np.log(periods)
            - (model.observation_count - 3) / 2 * np.log1p(-periodogram.power.clip(0, 0.999))
        )
        masses, is_uncovered = np.exp(log_masses - log_masses.max()), np.ones(len(periods), bool)
        mode_theta = model.compute_theta(np.array([component.center for component in mode_components]).T)
        for period in mode_theta[layout.rows[period_name]]:
            is_uncovered &= np.abs(periodogram.frequency - 1 / period) > _MODE_HALF_WIDTH / prepared_series.extent.span
        residual_mass = float(masses[is_uncovered].sum() / masses.sum())
        if not residual_mass > _MIN_RESIDUAL_MASS:
            return None
        masses = np.minimum(masses, masses[is_uncovered].max())

        main_component = mode_components[0]
        other_component = ProposalComponent.create_at_mode(
            main_component.center[other_indices],
            _OTHER_SCALE_FACTOR * np.linalg.qr(main_component.scale_matrix[other_indices].T).R.T,
            main_component.df,
        )
        coefficient_sd = _COEFFICIENT_SD_FACTOR * float(y.std()) * math.sqrt(2 / model.observation_count)
        component = cls(
            model, signal_names, periodogram, masses / masses.sum(), coefficient_sd, other_indices, other_component
        )
        return component, min(max(residual_mass, _MIN_WEIGHT), _MAX_WEIGHT)

    def draw_positions(self, count: int, rng: np.random.Generator) -> FloatArray:
        periodogram, probabilities, layout = self.periodogram, self.frequency_probabilities, self.model.layout
        bins = np.minimum(probabilities.cumsum().searchsorted(rng.random(count)), len(probabilities) - 1)
        frequencies = periodogram.frequency[bins] + periodogram.frequency_step * (rng.random(count) - 0.5)
        coefficients = periodogram.complex_amplitude[bins] + self.coefficient_sd * (
            rng.standard_normal(count) + 1j * rng.standard_normal(count)
        )
        weak_coefficients = (
            2 * self.coefficient_sd * rng.standard_exponential(count) * np.exp(1j * math.tau * rng.random(count))
        )
        coefficients = np.where(rng.random(count) < _WEAK_SIGNAL_WEIGHT, weak_coefficients, coefficients)
        positions = np.empty((self.model.dimension, count))
        positions[self.other_indices] = self.other_component.draw_positions(count, rng)
        signal_values = (np.abs(coefficients), 1 / frequencies, np.angle(coefficients))
        for name, values in zip(self.signal_names, signal_values, strict=True):
            is_in_support = (layout.transforms[name].lower < values) & (values < layout.transforms[name].upper)
            coordinates, _ = self._unconstrain_values(name, values)
            positions[layout.free_names.index(name)] = np.where(is_in_support, coordinates, math.nan)
        return positions

    def compute_density(self, positions: FloatArray, log_weight: float) -> tuple[FloatArray, FloatArray]:
        periodogram, coefficient_sd = self.periodogram, self.coefficient_sd
        amplitude_name, period_name, _ = self.signal_names
        signal_rows = [self.model.layout.rows[name] for name in self.signal_names]
        amplitudes, periods, phases = self.model.compute_theta(positions)[signal_rows]
        nearest_bins = np.rint((1 / periods - periodogram.frequency[0]) / periodogram.frequency_step)
        is_on_grid = (nearest_bins >= 0) & (nearest_bins < len(self.frequency_probabilities))
        bins = np.where(is_on_grid, nearest_bins, 0).astype(int)
        distances = np.abs(amplitudes * np.exp(1j * phases) - periodogram.complex_amplitude[bins]) / coefficient_sd
        normal_terms = amplitudes / coefficient_sd * np.exp(-(distances**2) / 2)
        weak_terms = np.exp(-amplitudes / (2 * coefficient_sd)) / 2
        signal_densities = ((1 - _WEAK_SIGNAL_WEIGHT) * normal_terms + _WEAK_SIGNAL_WEIGHT * weak_terms) / (
            math.tau * coefficient_sd
        )
        jacobians = (
            periods**2
            * self._unconstrain_values(period_name, periods)[1]
            * self._unconstrain_values(amplitude_name, amplitudes)[1]
        )
        other_densities, squared_radii = self.other_component.compute_density(positions[self.other_indices], log_weight)
        densities = (
            other_densities
            * signal_densities
            * self.frequency_probabilities[bins]
            / periodogram.frequency_step
            / np.abs(jacobians)
        )
        return np.where(is_on_grid & (densities < math.inf), densities, 0), squared_radii

    def fit_to_samples(
        self, positions: FloatArray, weights: FloatArray, squared_radii: FloatArray
    ) -> PeriodogramComponent:
        """Only the proposal of the other parameters is refitted."""
        other_component = self.other_component.fit_to_samples(positions[self.other_indices], weights, squared_radii)
        return replace(self, other_component=other_component)

    def create_component_at(self, position: FloatArray) -> ProposalComponent:
        """Return a Student-t on the periodogram peak that contains `position`."""
        model, period_name = self.model, self.signal_names[1]
        period = model.compute_theta(position[:, None])[model.layout.rows[period_name]]
        frequency_jacobian = float((period**2 * self._unconstrain_values(period_name, period)[1])[0])
        period_sd = min(abs(_PEAK_FREQUENCY_SD / model.prepared_series.extent.span * frequency_jacobian), 1)
        scale_matrix = np.diag(
            [period_sd if name == period_name else _PEAK_COORDINATE_SD for name in model.layout.free_names]
        )
        scale_matrix[np.ix_(self.other_indices, self.other_indices)] = self.other_component.scale_matrix
        return ProposalComponent.create_at_mode(position, scale_matrix, self.other_component.df, model.circular_indices)

    def _unconstrain_values(self, name: str, values: FloatArray) -> tuple[FloatArray, FloatArray]:
        return self.model.layout.transforms[name].unconstrain_values(values, values, np.zeros(len(values)))
