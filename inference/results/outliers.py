"""Each point's probability of being an outlier."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inference.core.arrays import BoolArray, FloatArray
from inference.fitting.fitted_model import FittedModel
from inference.models.likelihoods import Likelihood
from inference.models.scales import ResidualScale
from inference.results.skew import LogScaleComparison, compare_log_scale
from inference.sampling.posterior import Posterior

# The probabilities are averaged over fewer draws for more points, whose posterior is also narrower.
_MAX_WORK = 2_000_000  # points times draws
_MIN_DRAW_COUNT = 256


@dataclass(frozen=True)
class Outliers:
    """`fitted_model` has an outlier component: it is the group's own fit, or an auxiliary fit of the mixture."""

    fitted_model: FittedModel

    @property
    def posterior(self) -> Posterior:
        return self.fitted_model.posterior

    @property
    def likelihood(self) -> Likelihood:
        return self.fitted_model.model.likelihood

    @property
    def residual_scale(self) -> ResidualScale:
        """The scales of a robust initial estimate, whatever the group's own likelihood is."""
        return self.fitted_model.model.residual_scale

    @cached_property
    def probability(self) -> FloatArray:
        """The posterior mean of the outlier components' responsibility for each point."""
        model = self.fitted_model.model
        theta = self.posterior.thin_theta(max(_MAX_WORK // model.observation_count, _MIN_DRAW_COUNT))
        return model.evaluator.compute_outlier_probability(theta)

    @property
    def default_threshold(self) -> float:
        return self.likelihood.get_default_threshold(self.fitted_model.model.observation_count)

    @cached_property
    def log_scale_comparison(self) -> LogScaleComparison | None:
        return compare_log_scale(self.fitted_model)

    @cached_property
    def is_explained_by_skew(self) -> BoolArray:
        """The inliers of the log scale, if that scale fits better; else no point."""
        comparison = self.log_scale_comparison
        if comparison is not None and comparison.log_odds > 0:
            return comparison.is_inlier
        return np.zeros(self.fitted_model.model.observation_count, bool)

    def apply_goodness_rule(self) -> BoolArray:
        """Bois's rule: a point's mean goodness g = (2 - p) / 3 lies more than 2 SD below the mean of all points."""
        goodness = (2 - self.probability) / 3
        return np.asarray(goodness < goodness.mean() - 2 * goodness.std())
