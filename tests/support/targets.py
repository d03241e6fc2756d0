"""Analytic densities that implement `LogDensity`, for tests of the sampler with no model."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy import stats

LOG_INTEGRAL = 3.0  # of every target; not 0, so that a constant estimate of the evidence is wrong


@dataclass(frozen=True)
class AnalyticTarget:
    """Positions have the shape (dimension, count)."""

    compute_normalized_log_density: Callable
    draw_exact_positions: Callable  # from (count, rng)
    compute_uniform_scores: Callable  # the Rosenblatt transform: independent and uniform under the target
    starts: np.ndarray  # (start, dimension)
    scale_index: int | None = None
    circular_indices: tuple[int, ...] = ()
    circular_centers: dict[str, float] = field(default_factory=dict)
    observation_count: int = 1
    inverse_temperature: float = 1.0  # any other value gives a wrong density, for controls

    @property
    def dimension(self):
        return self.starts.shape[1]

    def compute_log_density(self, positions):
        log_densities = LOG_INTEGRAL + self.inverse_temperature * self.compute_normalized_log_density(positions)
        return np.where(np.isnan(log_densities), -np.inf, log_densities)

    def compute_theta(self, positions):
        return positions

    def get_values(self, theta):
        """The scores are the reported parameters, so the reported ESS applies to them."""
        return {f"score{index}": scores for index, scores in enumerate(self.compute_uniform_scores(theta))}


def _create_correlated_normal():
    """Correlations of 0.99, and SDs that span four decades."""
    mean, sds = np.array([[3.0], [-200], [0.05]]), np.array([1, 100, 0.01])
    factor = sds[:, None] * np.linalg.cholesky(0.99 + 0.01 * np.eye(3))

    def whiten_positions(positions):
        return np.linalg.solve(factor, positions - mean)

    return AnalyticTarget(
        lambda positions: stats.norm.logpdf(whiten_positions(positions)).sum(axis=0) - np.linalg.slogdet(factor)[1],
        lambda count, rng: mean + factor @ rng.normal(size=(3, count)),
        lambda positions: stats.norm.cdf(whiten_positions(positions)),
        starts=np.zeros((1, 3)),
    )


def _create_funnel():
    """Neal's funnel: v ~ Normal(0, 3), and two coordinates ~ Normal(0, exp(v / 2))."""

    def compute_sds(v):
        return np.array([np.full(len(v), 3.0), np.exp(v / 2), np.exp(v / 2)])

    def draw_positions(count, rng):
        z = rng.normal(size=(3, count))
        return z * compute_sds(3 * z[0])

    return AnalyticTarget(
        lambda positions: stats.norm.logpdf(positions, 0, compute_sds(positions[0])).sum(axis=0),
        draw_positions,
        lambda positions: stats.norm.cdf(positions / compute_sds(positions[0])),
        starts=np.ones((1, 3)),
        scale_index=0,
    )


def _create_two_modes():
    """x ~ 0.3 Normal(-8, 1) + 0.7 Normal(8, 0.2), and y ~ Normal(x, 1)."""
    mixture = stats.Mixture([stats.Normal(mu=-8, sigma=1), stats.Normal(mu=8, sigma=0.2)], weights=[0.3, 0.7])

    def draw_positions(count, rng):
        x = mixture.sample(count, rng=rng)
        return np.array([x, rng.normal(x)])

    return AnalyticTarget(
        lambda positions: mixture.logpdf(positions[0]) + stats.norm.logpdf(positions[1] - positions[0]),
        draw_positions,
        lambda positions: np.array([mixture.cdf(positions[0]), stats.norm.cdf(positions[1] - positions[0])]),
        starts=np.array([[-5.0, 0], [7, 0]]),
    )


def _create_circular():
    """A von Mises angle that is wide enough to wrap around, and y ~ Normal(cos(angle), 1)."""
    von_mises = stats.vonmises(0.7)

    def draw_positions(count, rng):
        angles = von_mises.rvs(count, rng)
        return np.array([angles, rng.normal(np.cos(angles))])

    return AnalyticTarget(
        lambda positions: von_mises.logpdf(positions[0]) + stats.norm.logpdf(positions[1] - np.cos(positions[0])),
        draw_positions,
        lambda positions: np.array(
            [von_mises.cdf(positions[0]) % 1, stats.norm.cdf(positions[1] - np.cos(positions[0]))]
        ),
        starts=np.ones((1, 2)),
        circular_indices=(0,),
    )


TARGETS = {
    "correlated normal": _create_correlated_normal(),
    "funnel": _create_funnel(),
    "two modes": _create_two_modes(),
    "circular": _create_circular(),
}
