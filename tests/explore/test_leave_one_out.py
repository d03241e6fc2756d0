"""Leave-one-out scores against refits and against numerical integration."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from inference import fit
from inference.explore import loo
from inference.explore.loo import compute_loo_scores, select_loo_sample
from inference.models.likelihoods import LIKELIHOODS
from support import oracle
from support.samples import fit_values, load_example

PRIORS = {
    "mu": "uniform(0,600)",
    "sigma": "loguniform(0.1,300)",
    "sigma_bad": "loguniform(20,400)",
    "f_bad": "beta(1,9)",
    "nu": "loguniform(1,100)",
    "mu_bad": "normal(50,50)",
}


def score_all_observations(result):
    return compute_loo_scores(result, np.arange(result.n))


def integrate_loo_scores(likelihood, priors, axes, y, limit=0):
    """Return log p(y_i | y_-i) for each observation, by quadrature on the grid `axes`."""
    grid, prior_mass = oracle.integrate_on_grid(
        axes, lambda v: sum(oracle.create_scipy_prior(priors[k]).logpdf(v[k]) for k in priors)
    )
    with np.errstate(divide="ignore"):
        log_likelihoods = np.log(
            oracle.compute_component_terms("constant", likelihood, grid, 0, y, limit=limit).sum(axis=0)
        ).clip(-1e6)
        log_joint = log_likelihoods.sum(axis=0) + np.log(prior_mass)
    return special.logsumexp(log_joint) - special.logsumexp(log_joint - log_likelihoods, axis=1)


@pytest.mark.parametrize("likelihood", LIKELIHOODS)
@pytest.mark.slow
def test_scores_match_refitting_without_each_observation(likelihood):
    y = load_example("zebrafish.csv")["activity"].to_numpy()
    names = ["mu", *(parameter.name for parameter in LIKELIHOODS[likelihood].parameters)]
    options = {"likelihood": likelihood, "priors": {name: PRIORS[name] for name in names}}
    expected = []
    for index in range(len(y)):
        draws = fit_values(np.delete(y, index), ess=8000, **options).draws
        expected.append(
            np.log(oracle.compute_component_terms("constant", likelihood, draws, 0, y[[index]]).sum(axis=0).mean())
        )
    scores = score_all_observations(fit_values(y, **options))
    assert scores.unreliable_count == 0
    assert scores.elpd == pytest.approx(expected, abs=0.2)
    assert scores.elpd.sum() == pytest.approx(sum(expected), abs=0.35)


def test_gross_outlier_is_refitted_and_matches_quadrature(monkeypatch):
    y = np.array([10.2, 9.8, 10.1, 9.7, 10.4, 9.9, 10.0, 10.3, 60.0])
    priors = {"mu": "uniform(-100,100)", "sigma": "loguniform(0.01,300)"}
    axes = {"mu": 10 + np.sinh(np.linspace(-7, 6.8, 500)) / 5, "sigma": np.geomspace(0.01, 300, 300)}
    expected = integrate_loo_scores("gaussian", priors, axes, y)
    result = fit_values(y, likelihood="gaussian", priors=priors)
    scores = score_all_observations(result)
    assert scores.is_refitted[-1]
    assert scores.elpd == pytest.approx(expected, abs=0.1)
    monkeypatch.setattr(loo, "_MAX_REFIT_COUNT", 0)
    psis_scores = score_all_observations(result)
    assert psis_scores.unreliable_count > 0
    assert psis_scores.elpd[-1] > expected[-1] + 5


def test_limits_groups_and_the_log_scale_are_scored_in_the_users_units():
    values = {"a": [3.1, 4.5, 2.2, 6.0, 3.8, 2.0, 5.1], "b": [8.0, 12.5, 9.1, 15.0, 7.2, 11.0, 30.0]}
    limits = {"a": np.array([0, 0, 0, 0, 0, -1, 0]), "b": np.zeros(7)}
    cells = [f"{'<' * int(-side)}{v}" for name in values for v, side in zip(values[name], limits[name], strict=True)]
    frame = pd.DataFrame({"y": cells, "g": np.repeat(list(values), 7)})
    priors = {"mu": "lognormal(2,2)", "sigma": "loguniform(0.05,5)"}
    scores = score_all_observations(fit(frame, y="y", group="g", log=True, likelihood="cauchy", priors=priors))
    axes = {"mu": np.linspace(-3, 7, 500), "sigma": np.geomspace(0.05, 5, 150)}
    expected = [
        integrate_loo_scores("cauchy", priors | {"mu": "normal(2,2)"}, axes, np.log(y), limits[name])
        - np.where(limits[name], 0, np.log(y))
        for name, y in values.items()
    ]
    assert scores.elpd == pytest.approx(np.concatenate(expected), abs=0.1)


def test_large_series_is_scored_from_a_sample_that_includes_the_outliers(monkeypatch):
    monkeypatch.setattr(loo, "MAX_SAMPLE_SIZE", 600)
    y = np.random.default_rng(0).normal(size=20_000)
    y[777] = 12
    result = fit_values(y, likelihood="gaussian", ess=500)
    sample = select_loo_sample([result])
    total, error = sample.estimate_total(compute_loo_scores(result, sample.indices).elpd)
    assert len(sample.indices) == 600
    assert 777 in sample.indices
    assert abs(total - stats.norm.logpdf(y, y.mean(), y.std()).sum()) < 3 * error
    assert 3 * error < 0.1 * abs(total)
