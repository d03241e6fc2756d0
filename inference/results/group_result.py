"""The view of one group: its estimates, curves and outliers, however they were sampled."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from inference.core.arrays import BoolArray, FloatArray, IntArray
from inference.dataset.series import Series
from inference.fitting.fitted_model import FittedModel
from inference.kernels.operations import GROSS_WEIGHT
from inference.models import periods
from inference.models.curves import Curve
from inference.models.layout import ParameterLayout
from inference.models.likelihoods import Likelihood
from inference.models.parameters import Parameter
from inference.models.predictor import Predictor
from inference.models.scales import ResidualScale
from inference.models.specification import ModelSpec, PreparedSeries
from inference.results.bounds import mark_one_sided_bound
from inference.results.inverse_prediction import find_crossings
from inference.results.least_squares import fit_least_squares
from inference.results.modes import Mode, split_modes, split_period_modes
from inference.results.outliers import Outliers
from inference.results.representative import find_representative_theta
from inference.results.summary import Summary, compute_quantiles
from inference.sampling.angles import unwrap_angles
from inference.sampling.diagnostics import Diagnostics
from inference.sampling.posterior import Posterior, SamplerInfo

# Draw counts trade Monte Carlo error for time. With 1000 draws, the width of a 95% band has an error of about 3%.
_BAND_DRAW_COUNT = 1000
_INVERSE_PREDICTION_DRAW_COUNT = 2000
_REPRESENTATIVE_DRAW_COUNT = 64
_BAND_LEVELS = np.array([0.025, 0.5, 0.975])


@dataclass(frozen=True)
class GroupResult:
    """The result for one group. Derived values are lazy.

    Attributes:
        fitted_model: For code that must evaluate the model again. All other code reads the members of this view.
        outliers: The source of the outlier probabilities.
        user_threshold: The user's flag threshold, or None for the likelihood's default.
        rule: The value of `Analysis.rule`.
        rival: A clearly different fit under another likelihood, if points of high leverage may determine this one.
    """

    fitted_model: FittedModel
    outliers: Outliers
    user_threshold: float | None = None
    rule: str = "probability"
    alternative: GroupResult | None = None

    @property
    def prepared_series(self) -> PreparedSeries:
        return self.fitted_model.model.prepared_series

    @property
    def spec(self) -> ModelSpec:
        return self.fitted_model.model.spec

    @property
    def residual_scale(self) -> ResidualScale:
        """The robust scales of the residuals of the initial estimate."""
        return self.fitted_model.model.residual_scale

    @property
    def gross_error_weight(self) -> float:
        """The weight of the likelihood's Cauchy component for gross errors; 0 if it has none."""
        return GROSS_WEIGHT if self.fitted_model.model.evaluator.gross_inverse_scale else 0.0

    @property
    def layout(self) -> ParameterLayout:
        return self.fitted_model.layout

    @property
    def predictor(self) -> Predictor:
        return self.fitted_model.predictor

    @property
    def posterior(self) -> Posterior:
        return self.fitted_model.posterior

    @property
    def sampler_info(self) -> SamplerInfo:
        return self.posterior.sampler_info

    @property
    def curve(self) -> Curve:
        return self.spec.curve

    @property
    def likelihood(self) -> Likelihood:
        return self.spec.likelihood

    @property
    def series(self) -> Series:
        return self.prepared_series.series

    @property
    def name(self) -> str:
        return self.series.name

    @property
    def formula(self) -> str:
        """The formula to which the reported parameters apply."""
        return self.prepared_series.formula_text

    @property
    def parameters(self) -> dict[str, Parameter]:
        """All parameters with their priors, including the fixed ones."""
        return self.layout.parameters

    @property
    def free_curve_names(self) -> list[str]:
        """The free parameters of the curve."""
        return self.layout.free_curve_names

    @property
    def converged(self) -> bool:
        return self.posterior.converged

    @property
    def progress(self) -> float:
        """An estimate from 0 to 0.95, which assumes two draws for each effective one."""
        return min(self.posterior.draw_count / (2 * self.sampler_info.target_ess), 0.95)

    @cached_property
    def draws(self) -> dict[str, FloatArray]:
        """The draws of each free parameter, shape (draw,)."""
        return {name: values.ravel() for name, values in self.posterior.draws.items()}

    @cached_property
    def chains(self) -> dict[str, FloatArray]:
        """The draws of each free parameter in the order of sampling, shape (ensemble, draw)."""
        ensemble_count = self.sampler_info.ensemble_count
        return {
            name: values.reshape(len(values), ensemble_count, -1).swapaxes(0, 1).reshape(ensemble_count, -1)
            for name, values in self.posterior.draws.items()
        }

    @cached_property
    def summaries(self) -> dict[str, Summary]:
        summaries = {
            name: Summary.from_diagnostics(diagnostics) for name, diagnostics in self.posterior.diagnostics.items()
        }
        if self.curve.needs_x and not self.curve.is_periodic:  # an undetermined period is reported as several modes
            for name in self.free_curve_names:
                summaries[name] = mark_one_sided_bound(
                    summaries[name], self.parameters[name], self.draws[name], self.prepared_series.extent
                )
        return summaries

    @cached_property
    def epoch(self) -> Summary | None:
        """An x inside the data at which the fundamental peaks. It replaces the phase if x has a large offset."""
        period_name, phase_name = self.curve.period_name, self.curve.phase_name
        if not (period_name and phase_name in self.layout.circular_centers and self.prepared_series.has_large_x_offset):
            return None
        main_mode, rows = self.modes[0], self.layout.rows
        period, phase = (self.posterior.theta[rows[name], main_mode.draw_indices] for name in (period_name, phase_name))
        epochs = self.layout.x_origin + period * unwrap_angles(math.pi / 2 - phase, 0) / math.tau
        free_name = period_name if period_name in self.draws else phase_name  # its diagnostics stand for the epoch's
        return self._summarize_mode_draws(free_name, epochs, main_mode.weight)

    @cached_property
    def modes(self) -> tuple[Mode, ...]:
        """The separate modes of the curve's parameters, in descending order of weight."""
        names = [name for name in self.free_curve_names if not self.parameters[name].is_circular]
        sorted_draws = {name: self.posterior.diagnostics[name].sorted_draws for name in names}
        draw_count, period_name = self.posterior.draw_count, self.curve.period_name
        if period_name in names:
            span = self.prepared_series.extent.span
            partition = split_period_modes(self.draws[period_name], sorted_draws[period_name], span)
        elif any(summary.bound for summary in self.summaries.values()):
            partition = [np.arange(draw_count)]  # beyond a bound, any further mode reflects only the prior
        else:
            draws = [self.draws[name] for name in names]
            partition = split_modes(draws, list(sorted_draws.values()), np.arange(draw_count))
        if len(partition) == 1:
            return (Mode(1.0, self.summaries, self.draws, slice(None)),)
        return tuple(self._create_mode(indices) for indices in sorted(partition, key=len, reverse=True))

    @property
    def alternative_weight(self) -> float:
        """The posterior probability of the alternative fit, from the two evidences at even prior odds."""
        if self.alternative is None:
            return 0.0
        return (1 + math.tanh((self.alternative.posterior.log_evidence - self.posterior.log_evidence) / 2)) / 2

    @property
    def p_outlier(self) -> FloatArray:
        return self.outliers.probability

    @property
    def threshold(self) -> float:
        return self.user_threshold or self.outliers.default_threshold

    @cached_property
    def _meets_flag_rule(self) -> BoolArray:
        return self.outliers.apply_goodness_rule() if self.rule == "goodness" else self.p_outlier >= self.threshold

    @cached_property
    def depends_on_scale(self) -> BoolArray:
        """The points that meet the flag rule, but are inliers on the log scale, which fits better.

        No point is exempt from a threshold or rule that the user chose.
        """
        if self.user_threshold or self.rule != "probability":
            return np.zeros(len(self.series), bool)
        return self._meets_flag_rule & self.outliers.is_explained_by_skew

    @cached_property
    def flagged(self) -> BoolArray:
        return self._meets_flag_rule & ~self.depends_on_scale

    @cached_property
    def representative_theta(self) -> FloatArray:
        """One parameter vector that represents the main mode, shape (row, 1)."""
        medians = {name: summary.median for name, summary in self.modes[0].summaries.items()}
        return find_representative_theta(
            self.predictor, self.series.x, self.select_theta(_REPRESENTATIVE_DRAW_COUNT), medians
        )

    @cached_property
    def fitted_values(self) -> FloatArray:
        """The curve of `representative_theta` at each point."""
        return self.predict_mean(self.representative_theta, self.series.x)[:, 0]

    @cached_property
    def least_squares_estimates(self) -> dict[str, float]:
        """The curve's parameters by least squares, or the sample mean."""
        return fit_least_squares(self.fitted_model.model)

    @cached_property
    def periodogram(self) -> tuple[FloatArray, FloatArray] | None:
        """Periods, and the fraction of the variance of y's ranks that each explains; None with no free period."""
        if self.curve.period_name not in self.free_curve_names:
            return None
        period_prior = self.parameters[self.curve.period_name].prior
        frequencies, _, powers, _ = periods.compute_rank_periodogram(
            self.prepared_series.scaled_series.x, self.series.y, period_prior
        )
        return 1 / frequencies, powers

    def select_theta(self, max_count: int, mode: int = 0) -> FloatArray:
        """Return up to `max_count` evenly spaced draws from `modes[mode]`, shape (row, draw)."""
        indices = self.modes[mode].draw_indices
        if isinstance(indices, slice):
            return self.posterior.thin_theta(max_count)
        positions = np.linspace(0, len(indices) - 1, min(max_count, len(indices))).astype(int)
        return self.posterior.theta.take(indices[positions], axis=1)

    def predict_mean(self, theta: FloatArray, x: FloatArray) -> FloatArray:
        """Return the curve of each column of `theta` at `x`, shape (point, draw), in the user's units."""
        return self.predictor.predict_mean(theta, x)

    def draw_curves(self, x: FloatArray, count: int, mode: int = 0) -> FloatArray:
        """Return up to `count` posterior curves from `modes[mode]` at `x`, shape (draw, point)."""
        return self.predict_mean(self.select_theta(count, mode), x).T

    def compute_band(self, x: FloatArray, predictive: bool = False, mode: int = 0) -> FloatArray:
        """Return the 2.5%, 50% and 97.5% quantiles at `x`, shape (3, point).

        They are those of the curve in `modes[mode]` or, if `predictive`, those of a new inlier.
        """
        theta = self.select_theta(_BAND_DRAW_COUNT, mode)
        values = self.predict_mean(theta, x)
        if predictive:
            values = self.predictor.simulate_inlier_curves(theta, values, np.random.default_rng(0))
        return compute_quantiles(np.sort(values, axis=1), _BAND_LEVELS).T

    def predict_x(self, y: float) -> Summary:
        """Return the posterior of the x at which the curve equals `y`. Raises `InputError` unless that x is unique."""
        theta = self.select_theta(_INVERSE_PREDICTION_DRAW_COUNT)
        x = find_crossings(self.predictor, self.prepared_series.extent, theta, y)
        return Summary.from_diagnostics(Diagnostics(np.sort(x), min(len(x), self.posterior.ess), self.posterior.rhat))

    def replace_flag_rule(self, threshold: float | None, rule: str) -> GroupResult:
        return replace(self, user_threshold=threshold, rule=rule)

    def _create_mode(self, indices: IntArray) -> Mode:
        weight = len(indices) / self.posterior.draw_count
        draws = {name: values[indices] for name, values in self.draws.items()}
        for name in draws:
            if self.parameters[name].is_circular:
                draws[name] = unwrap_angles(draws[name], self.parameters[name].prior_midpoint)
        summaries = {name: self._summarize_mode_draws(name, values, weight) for name, values in draws.items()}
        return Mode(weight, summaries, draws, indices)

    def _summarize_mode_draws(self, name: str, draws: FloatArray, weight: float) -> Summary:
        """A mode gets the R-hat of the parameter `name`, and the fraction `weight` of its ESS."""
        diagnostics = self.posterior.diagnostics[name]
        return Summary.from_diagnostics(Diagnostics(np.sort(draws), diagnostics.ess * weight, diagnostics.rhat))
