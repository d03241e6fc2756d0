"""From a table and an `Analysis` to a stream of `Result`s. The page, the CLI and the Python API all use it."""

import hashlib
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from inference.core.errors import AnalysisWarning, InputError
from inference.core.formatting import format_count
from inference.dataset import build_dataset
from inference.dataset.series import Series
from inference.fitting.fitted_model import FittedModel, stream_fitted_models
from inference.models.initial_estimates import compute_initial_estimates
from inference.models.likelihoods import get_likelihood
from inference.models.model import Model
from inference.models.specification import ModelSpec, PreparedSeries, get_curve
from inference.options.analysis import Analysis
from inference.results.group_result import GroupResult
from inference.results.leverage import has_high_leverage_residual, is_credible_alternative
from inference.results.outliers import Outliers
from inference.results.result import Result
from inference.tables import Table, to_table

# An auxiliary fit only supplies outlier probabilities. At this ESS their error is about 0.01.
_AUXILIARY_ESS = 1500
_AUXILIARY_BUDGET_FRACTION = 0.06  # empirical; a hard mixture must not delay an easy main fit
_MAIN_STREAM, _AUXILIARY_STREAM, _ALTERNATIVE_STREAM = range(3)  # the last entry of each fit's seed


def stream_results(data: Any, analysis: Analysis) -> Iterator[Result]:
    """Yield provisional results, then the final one. Raises `CancelledError` in a cancelled scope."""
    results = _fit_groups(to_table(data), analysis)
    while True:
        with np.errstate(all="ignore"):  # the sampler routinely evaluates positions of zero density
            result = next(results, None)
        if result is None:
            return
        yield result


def compute_final_result(data: Any, analysis: Analysis) -> Result:
    """Return the last item of `stream_results`."""
    return deque(stream_results(data, analysis), maxlen=1)[0]


def fit_overlays(result: Result, likelihood_names: Iterable[str]) -> dict[str, Result]:
    """Fit the data and curve of `result` under other likelihoods, and return the results by likelihood label."""
    return {
        get_likelihood(name).label: compute_final_result(
            result.dataset.table, drop_unused_priors(result.analysis.replace_fields(likelihood=name, rule=None))
        )
        for name in likelihood_names
    }


def drop_unused_priors(analysis: Analysis) -> Analysis:
    """Return `analysis` without the priors of parameters that its curve and likelihood do not have."""
    return analysis.keep_priors(get_parameter_names(analysis))


def get_parameter_names(analysis: Analysis) -> tuple[str, ...]:
    """Return the parameters for which `analysis` can set priors."""
    likelihood = get_likelihood(analysis.likelihood_name)
    return (*get_curve(analysis).parameter_names, *(parameter.name for parameter in likelihood.parameters))


def compile_kernels() -> None:
    """Compile every kernel, or load it from the disk cache. One small fit uses them all."""
    import pandas as pd

    frame = pd.DataFrame({"x": range(6), "y": [0.1, 1.2, 1.9, 3.3, 9.0, 4.8]})
    compute_final_result(frame, Analysis(x="x", y="y")).to_dict()


def fit_series(series: Series, spec: ModelSpec, analysis: Analysis) -> Iterator[GroupResult]:
    """Yield provisional results for one series, then the final one.

    The random generator is seeded with (`analysis.seed`, SHA-256 of `series.name`), so the draws of a group do not
    depend on the other groups.

    Raises:
        InputError: If the model cannot be fitted to `series`.
    """
    _check_group_size(series, spec)
    initial_estimates = compute_initial_estimates(PreparedSeries(spec, series))
    name_hash = int.from_bytes(hashlib.sha256(series.name.encode(errors="replace")).digest()[:8])

    def fit_likelihood(name: str, target_ess: int, stream: int, budget_fraction: float = 1) -> Iterator[FittedModel]:
        model = Model(initial_estimates, spec.replace_likelihood(name))
        rng = np.random.Generator(np.random.SFC64([analysis.seed, name_hash, stream]))
        return stream_fitted_models(model, target_ess, rng, budget_fraction)

    auxiliary_outliers = None
    if not spec.likelihood.has_outlier_component:
        auxiliary_ess = min(analysis.ess, _AUXILIARY_ESS)
        *_, mixture = fit_likelihood("mixture", auxiliary_ess, _AUXILIARY_STREAM, _AUXILIARY_BUDGET_FRACTION)
        auxiliary_outliers = Outliers(mixture)
    for fitted_model in fit_likelihood(spec.likelihood.name, analysis.ess, _MAIN_STREAM):
        group = GroupResult(
            fitted_model, auxiliary_outliers or Outliers(fitted_model), analysis.threshold, analysis.rule
        )
        yield group
    if analysis.likelihood is None and has_high_leverage_residual(group):
        *_, background = fit_likelihood("background", analysis.ess, _ALTERNATIVE_STREAM)
        group = replace(group, alternative=GroupResult(background, Outliers(background), analysis.threshold))
        if is_credible_alternative(group):
            yield group


def _check_group_size(series: Series, spec: ModelSpec) -> None:
    """A group needs one observation more than the curve has free parameters. Ungrouped data only get a warning."""
    required_count = 1 + sum(
        not (name in spec.user_priors and spec.user_priors[name].is_fixed) for name in spec.curve.parameter_names
    )
    if series.name and len(series) < required_count:
        raise InputError(
            f"Group {series.name!r} has {format_count(len(series), 'observation')}; "
            f"curve {spec.curve.name!r} requires at least {required_count}."
        )


def _fit_groups(table: Table, analysis: Analysis) -> Iterator[Result]:
    spec, dataset = ModelSpec.from_analysis(analysis), build_dataset(table, analysis)
    finished_groups: tuple[GroupResult, ...] = ()
    unfitted: tuple[AnalysisWarning, ...] = ()
    for index, series in enumerate(dataset.series):
        try:
            for group in fit_series(series, spec, analysis):
                progress = (index + group.progress) / len(dataset.series)
                yield Result(
                    dataset, (*finished_groups, group), final=False, progress=progress, unfitted_warnings=unfitted
                )
            finished_groups += (group,)
        except InputError as error:
            if not dataset.is_grouped:
                raise
            unfitted += (AnalysisWarning("group-not-fitted", f"{series.name} is not fitted. {error}"),)
    if not finished_groups:
        raise InputError(f"No group could be fitted. {unfitted[0].message}")
    result = Result(dataset, finished_groups, final=True, progress=1.0, unfitted_warnings=unfitted)
    _ = result.parameters, result.warnings  # fills the caches on the worker thread, not on the reader's
    yield result
