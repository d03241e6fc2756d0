"""A model with its posterior, and every operation that evaluates the model again at the draws."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from inference.core.arrays import FloatArray, IntArray
from inference.fitting.periodogram_component import PeriodogramComponent
from inference.models.layout import ParameterLayout
from inference.models.model import Model
from inference.models.predictor import Predictor
from inference.models.specification import ModelSpec
from inference.models.starts import compute_starts
from inference.sampling.mode_search import Modes, find_modes
from inference.sampling.posterior import DrawBlock, Posterior
from inference.sampling.proposal import Proposal
from inference.sampling.run import sample_posterior

# The modes of more than 40,000 observations are first found on a random subsample of 10,000 (empirical).
_SUBSAMPLE_SIZE, _MIN_SUBSAMPLING_RATIO = 10_000, 4


@dataclass(frozen=True)
class FittedModel:
    """A model and draws from its posterior. `theta` arguments have the shape (row, draw)."""

    model: Model
    posterior: Posterior

    @property
    def layout(self) -> ParameterLayout:
        return self.model.layout

    @property
    def predictor(self) -> Predictor:
        return Predictor(self.model.spec, self.layout)

    def compute_log_likelihood(self, theta: FloatArray) -> FloatArray:
        """Return the log-likelihood of all observations, shape (draw,)."""
        return self.model.evaluator.compute_log_likelihood(theta)

    def iterate_pointwise_log_likelihood(self, theta: FloatArray, indices: IntArray) -> Iterator[FloatArray]:
        """Yield the log-likelihood (draw,) of each observation in `indices`, on the fitted scale."""
        return self.model.evaluator.iterate_pointwise_log_likelihood(theta, indices)

    def refit_without_observation(self, index: int, target_ess: int, rng: np.random.Generator) -> Posterior:
        """Return the leave-one-out posterior. Default priors stay those that all observations gave."""
        *_, fitted_model = stream_fitted_models(self.model.drop_observation(index), target_ess, rng)
        return fitted_model.posterior

    def build_model_with_priors(self, spec: ModelSpec) -> Model:
        """Return the model of the same data, curve and likelihood under the user priors of `spec`."""
        return Model(self.model.initial_estimates, spec.replace_likelihood(self.model.likelihood.name))

    def transfer_draws(self, model: Model, draw_indices: IntArray) -> FittedModel:
        """Return `model` with the draws `draw_indices` (step, walker) as a provisional posterior.

        `model` comes from `build_model_with_priors`, and `draw_indices` from importance resampling for its priors.
        """
        theta = self.posterior.theta.take(draw_indices.ravel(), axis=1)
        posterior = replace(
            self.posterior,
            blocks=(DrawBlock(theta, model.get_values(theta)),),
            circular_centers=model.circular_centers,
            log_evidence=math.nan,
            is_covered=False,
        )
        return FittedModel(model, posterior)


def stream_fitted_models(
    model: Model, target_ess: int, rng: np.random.Generator, budget_fraction: float = 1
) -> Iterator[FittedModel]:
    """Yield `model` with provisional posteriors, then with the final one. See `sample_posterior`."""
    for posterior in sample_posterior(model, create_proposal(model), target_ess, rng, budget_fraction):
        yield FittedModel(model, posterior)


def create_proposal(model: Model) -> Proposal:
    """Find the modes of `model`, and return the sampler's initial proposal."""
    create_periodogram_component = partial(PeriodogramComponent.create_from_modes, model)
    return Proposal.create_from_modes(
        model, _find_model_modes(model), model.layout.scale_index, create_periodogram_component
    )


def _find_model_modes(model: Model) -> Modes:
    # A likelihood that is not robust can depend on one observation, which a subsample would miss.
    if model.observation_count > _MIN_SUBSAMPLING_RATIO * _SUBSAMPLE_SIZE and model.likelihood.is_robust:
        centers, scale_matrices, _ = _find_model_modes(model.subsample_observations(_SUBSAMPLE_SIZE))
        scale_matrices *= math.sqrt(_SUBSAMPLE_SIZE / model.observation_count)
    else:
        centers, scale_matrices = compute_starts(model)
    return find_modes(model.smooth_phase_prior(), centers, scale_matrices)
