"""The independence proposal: a mixture that is fitted to the target by importance-weighted EM."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from inference.core.arrays import FloatArray
from inference.sampling.component import Component, ProposalComponent
from inference.sampling.importance import ImportanceSample, build_training_set, thin_weighted_sample
from inference.sampling.log_density import LogDensity
from inference.sampling.mode_search import Modes

# All values are empirical.
_MAX_COMPONENT_COUNT = 48  # every evaluation of the proposal costs one term a component; modes may take half of them
_UNIFORM_WEIGHT = 0.06  # spread evenly, so that a minor component is still sampled; doubled before the first refit
_TRAINING_COUNT_PER_COMPONENT = 1200
_TRAINING_COUNT_EXPONENT = 0.7  # components overlap and share draws, so the training set grows sublinearly
# The degrees of freedom are 1.5 sqrt(observation_count), since a posterior tends to a Gaussian as data accumulate.
_DF_FACTOR, _MIN_DF, _MAX_DF = 1.5, 5, 40
_NEW_COMPONENT_WEIGHT = 0.3  # as a fraction of the mean weight
_CANDIDATES_PER_NEW_COMPONENT = 10
_MIN_SQUARED_SEPARATION = 3  # between new components, for each dimension

# From the components at the modes to a further component and its weight, or None if none is needed.
type ComponentFactory = Callable[[tuple[ProposalComponent, ...]], tuple[Component, float] | None]


@dataclass(frozen=True)
class Proposal:
    """The density q(u) = sum_k weights[k] components[k](u)."""

    components: tuple[Component, ...]
    weights: FloatArray
    log_reference_volume: float  # component densities are multiplied by this volume, to keep them near 1

    @classmethod
    def create_from_modes(
        cls,
        density: LogDensity,
        modes: Modes,
        scale_index: int | None = None,
        create_extra_component: ComponentFactory | None = None,
    ) -> Proposal:
        """Return a proposal with a Student-t at each mode, weighted by its Laplace mass.

        Args:
            density: The target.
            modes: The result of `find_modes`.
            scale_index: The coordinate on which the widths of the others depend most, if there is one.
            create_extra_component: Supplies a component that uses knowledge of the model.
        """
        df = min(max(_DF_FACTOR * math.sqrt(density.observation_count), _MIN_DF), _MAX_DF)
        order = np.argsort(-modes.log_masses.round(6), kind="stable")[: _MAX_COMPONENT_COUNT // 2]
        components = tuple(
            ProposalComponent.create_at_mode(
                modes.centers[index], modes.scale_matrices[index], df, density.circular_indices, scale_index
            )
            for index in order
        )
        weights = _mix_with_uniform(np.exp(modes.log_masses[order] - modes.log_masses.max()), 2 * _UNIFORM_WEIGHT)
        proposal = cls(components, weights, components[0].log_determinant)
        extra_component = create_extra_component(components) if create_extra_component else None
        return proposal._append_component(*extra_component) if extra_component else proposal

    def draw_sample(self, density: LogDensity, count: int, rng: np.random.Generator) -> ImportanceSample:
        """Draw `count` positions in random order, and weight them for the target `density`."""
        if len(self.components) == 1:
            component_indices, positions = np.zeros(count), self.components[0].draw_positions(count, rng)
        else:
            draw_counts, order = rng.multinomial(count, self.weights), rng.permutation(count)
            component_indices = np.arange(len(draw_counts), dtype=float).repeat(draw_counts)[order]
            component_positions = [
                component.draw_positions(draw_count, rng)
                for component, draw_count in zip(self.components, draw_counts, strict=True)
            ]
            positions = np.concatenate(component_positions, axis=1).take(order, axis=1)
        log_densities = density.compute_log_density(positions)
        log_weights = log_densities - self.compute_log_density(positions)
        log_weights = np.where(log_weights < math.inf, log_weights, -math.inf)
        return ImportanceSample(positions, log_densities, log_weights, component_indices)

    def compute_log_density(self, positions: FloatArray) -> FloatArray:
        """Map `positions` (dimension, count) to log q (count,)."""
        first_term, *other_terms = (term for term, _ in self._evaluate_components(positions))
        return np.asarray(np.log(sum(other_terms, first_term)) - self.log_reference_volume)

    def fit_to_samples(
        self, samples: list[ImportanceSample], new_component_count: int, iteration_count: int
    ) -> Proposal:
        """Return the proposal after weighted EM.

        Args:
            samples: The importance samples so far, oldest first.
            new_component_count: The maximum number of components to add first, at the highest weights of `samples[-1]`.
            iteration_count: The number of EM iterations.
        """
        training_count = _TRAINING_COUNT_PER_COMPONENT * len(self.components) ** _TRAINING_COUNT_EXPONENT
        positions, weights = build_training_set(samples, training_count)
        if not len(weights):
            return self
        new_component_count = min(new_component_count, _MAX_COMPONENT_COUNT - len(self.components))
        proposal = self._add_components(samples[-1], new_component_count)
        for _ in range(iteration_count):
            proposal = proposal._take_em_step(positions, weights)
        return proposal

    def _take_em_step(self, positions: FloatArray, weights: FloatArray) -> Proposal:
        terms, squared_radii = zip(*self._evaluate_components(positions), strict=True)
        responsibilities = np.array(terms)
        responsibilities /= responsibilities.sum(axis=0) + 1e-300
        member_weights, components = responsibilities * weights, []
        for index, component in enumerate(self.components):
            indices, thinned_weights = thin_weighted_sample(member_weights[index], _TRAINING_COUNT_PER_COMPONENT)
            components.append(
                component.fit_to_samples(
                    positions.take(indices, axis=1), thinned_weights, squared_radii[index][indices]
                )
            )
        component_weights = _mix_with_uniform(member_weights.sum(axis=1), _UNIFORM_WEIGHT)
        return replace(self, components=tuple(components), weights=component_weights)

    def _evaluate_components(self, positions: FloatArray) -> Iterator[tuple[FloatArray, FloatArray]]:
        """Yield each component's term of the density, and its squared Mahalanobis radii."""
        for component, weight in zip(self.components, self.weights, strict=True):
            yield component.compute_density(positions, math.log(weight) + self.log_reference_volume)

    def _append_component(self, component: Component, weight: float) -> Proposal:
        weights = np.append(self.weights * (1 - weight), weight)
        return replace(self, components=(*self.components, component), weights=weights)

    def _add_components(self, sample: ImportanceSample, max_count: int) -> Proposal:
        """Add components at well separated draws of highest weight, each shaped by the one that dominates there."""
        proposal = self
        candidate_indices = np.argsort(-sample.weights)[: _CANDIDATES_PER_NEW_COMPONENT * max_count]
        candidates = sample.positions.take(candidate_indices, axis=1)
        for _ in range(max_count):
            if not candidates.size:
                break
            parent_index = int(np.argmax([term[0] for term, _ in self._evaluate_components(candidates[:, :1].copy())]))
            component = self.components[parent_index].create_component_at(candidates[:, 0])
            proposal = proposal._append_component(component, _NEW_COMPONENT_WEIGHT / (len(proposal.components) + 1))
            _, squared_radii = component.compute_density(candidates, 0)
            candidates = np.ascontiguousarray(candidates[:, squared_radii > _MIN_SQUARED_SEPARATION * len(candidates)])
        return proposal


def _mix_with_uniform(masses: FloatArray, uniform_weight: float) -> FloatArray:
    masses = np.where(masses < math.inf, masses, 0) + 1e-300
    return np.asarray((1 - uniform_weight) * masses / masses.sum() + uniform_weight / len(masses))
