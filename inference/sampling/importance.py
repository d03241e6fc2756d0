"""Weighted importance samples, and the training sets that the proposal is fitted to."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inference.core.arrays import FloatArray, IntArray

# All values are empirical.
_TRAINING_HISTORY_LENGTH = 6  # earlier samples stay in the training set, so that a region once found is kept
_WEIGHT_EXPONENT = 1.4  # above 1, it emphasises the regions that the proposal misses, which slow the chains
_CLIPPED_COUNT_FACTOR = 4  # the number of clipped weights is this times dimension^1.5


@dataclass(frozen=True)
class ImportanceSample:
    """Independent draws from a proposal q, with the weights w = p / q for the target p."""

    positions: FloatArray  # (dimension, count)
    log_densities: FloatArray  # log p
    log_weights: FloatArray
    component_indices: FloatArray  # the proposal component of each draw

    def __len__(self) -> int:
        return len(self.log_weights)

    @cached_property
    def weights(self) -> FloatArray:
        """Normalised to a mean of 1; all zero if the target is zero at every draw."""
        weights = np.exp(self.log_weights - max(self.log_weights.max(), -1e300))
        return np.asarray(weights / (weights.mean() or 1))

    @property
    def efficiency(self) -> float:
        """Kish's effective sample size as a fraction of the draws: mean(w)² / mean(w²)."""
        return float(1 / ((self.weights**2).mean() or math.inf))

    @property
    def log_evidence(self) -> float:
        """log mean(w), which estimates the log of the integral of p."""
        return float(self.log_weights.max() - math.log(self.weights.max()))


def concatenate_samples(samples: list[ImportanceSample]) -> ImportanceSample:
    """Join samples that come from the same proposal."""
    fields = (
        (sample.positions, sample.log_densities, sample.log_weights, sample.component_indices) for sample in samples
    )
    return ImportanceSample(*(np.concatenate(arrays, axis=-1) for arrays in zip(*fields, strict=True)))


def build_training_set(samples: list[ImportanceSample], max_count: float) -> tuple[FloatArray, FloatArray]:
    """Return up to `max_count` positions (dimension, count) and weights from the latest `samples`.

    The total weight of each sample is its effective sample size.
    """
    recent_samples, sample_weights = samples[-_TRAINING_HISTORY_LENGTH:], []
    for sample in recent_samples:
        clipped_count = _CLIPPED_COUNT_FACTOR * len(sample.positions) ** 1.5
        weights = _clip_weights(sample.weights**_WEIGHT_EXPONENT, sample.component_indices, clipped_count)
        sample_weights.append(weights * weights.sum() / ((weights**2).sum() or 1))
    positions = np.concatenate([sample.positions for sample in recent_samples], axis=1)
    indices, weights = thin_weighted_sample(np.concatenate(sample_weights), max_count)
    return positions.take(indices, axis=1), weights


def thin_weighted_sample(weights: FloatArray, max_count: float) -> tuple[IntArray, FloatArray]:
    """Return the indices and new weights of up to `max_count` draws that represent all of `weights`.

    Every draw above sum(weights) / max_count is kept. The others are sampled systematically and get that weight.
    """
    threshold = weights.sum() / max_count or 1
    indices = np.flatnonzero(np.diff(np.floor(np.cumsum(np.minimum(weights / threshold, 1))), prepend=0))
    return indices, np.maximum(weights[indices], threshold)


def _clip_weights(weights: FloatArray, component_indices: FloatArray, clipped_count: float) -> FloatArray:
    """Clip the highest weights of each component of low ESS, so that one draw cannot collapse its covariance."""
    result = weights.copy()
    for component_index in range(int(component_indices.max()) + 1):
        is_member = (component_indices == component_index) & (weights > 1e-100)
        member_weights = weights[is_member]
        if member_weights.sum() ** 2 < 2 * clipped_count * (member_weights**2).sum():
            max_weight = np.sort(member_weights)[-min(int(clipped_count), len(member_weights) // 3 + 1)]
            clipped_weights = np.minimum(member_weights, max_weight)
            result[is_member] = clipped_weights / clipped_weights.sum() * member_weights.sum()
    return result
