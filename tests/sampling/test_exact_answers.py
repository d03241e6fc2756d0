"""Posteriors against references that do not use the sampler: stored exact moments, quadrature and closed forms."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from inference import fit
from support import oracle
from support.samples import LIGHT_CURVE, fit_values, fit_xy, get_flagged_rows, get_warning_codes, load_example

CASES = json.loads((Path(__file__).parents[1] / "cases" / "exact.json").read_text())


@cache
def fit_case(name):
    return fit(load_example(CASES[name]["file"]), ess=10_000, **CASES[name]["arguments"])


@pytest.mark.parametrize("name", CASES)
def test_tutorial_posteriors_match_the_exact_moments(name):
    case, result = CASES[name], fit_case(name)
    assert result.converged
    assert set(result.parameters) == set(case["exact"])
    for parameter, exact in case["exact"].items():
        summary = result.parameters[parameter]
        assert summary.mean == pytest.approx(exact["mean"], abs=0.08 * exact["sd"])
        assert summary.sd == pytest.approx(exact["sd"], rel=0.1)
        assert summary.ess >= 10_000
        assert summary.rhat < 1.01


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "p_outlier" in case])
def test_tutorial_outlier_probabilities_match_the_exact_ones(name):
    np.testing.assert_allclose(fit_case(name).points.p_outlier, CASES[name]["p_outlier"], atol=0.03)


def test_goodness_rule_flags_the_rows_of_the_tutorial():
    result = fit(load_example("zebrafish.csv"), rule="goodness", **CASES["zebrafish-good-bad"]["arguments"])
    assert get_flagged_rows(result) == [6, 11, 16]


@pytest.mark.slow
def test_light_curve_has_the_same_main_mode_for_every_seed():
    frame = load_example("light_curve.csv")
    for seed in range(50):
        period = fit(frame, priors={"period": "uniform(10,200)"}, seed=seed, ess=1000, **LIGHT_CURVE).draws["period"]
        assert np.median(period) == pytest.approx(113.7, abs=1)
        assert (np.abs(period - 113.7) > 20).mean() < 0.002


def assert_matches_grid(result, axes, log_density):
    """At five quantiles of the draws, the exact CDF must agree within Monte Carlo error."""
    points, masses = oracle.integrate_on_grid(axes, log_density)
    levels = np.array([0.025, 0.16, 0.5, 0.84, 0.975])
    assert result.converged
    for name, axis in axes.items():
        marginal = np.bincount(np.searchsorted(axis, points[name]), masses)
        exact_cdf = np.interp(np.quantile(result.draws[name], levels), axis, np.cumsum(marginal) - marginal / 2)
        assert (
            np.abs(exact_cdf - levels) < 4.5 * np.sqrt(levels * (1 - levels) / result.parameters[name].ess)
        ).all(), name


def create_sinh_axis(center, scale, max_offset, count):
    return center + scale * np.sinh(np.linspace(-1, 1, count) * np.arcsinh(max_offset / scale))


@pytest.mark.parametrize(
    ("y", "likelihood", "mu_prior", "mu_axis"),
    [
        pytest.param(
            [1.0, 1.4, 3.0], "gaussian", "normal(0,100)", create_sinh_axis(1.8, 0.3, 400, 500), id="three points"
        ),
        pytest.param([1.0, 1.01], "cauchy", "uniform(-50,50)", create_sinh_axis(1.005, 0.002, 48.9, 700), id="funnel"),
        pytest.param([2.0], "gaussian", "normal(0,5)", create_sinh_axis(2, 0.001, 25, 700), id="one point"),
        pytest.param([4, 5, 6, 5.5, 4.7, 5.2], "gaussian", "uniform(0,4.8)", np.linspace(0, 4.8, 900), id="bound"),
        pytest.param(
            [0, 0.1, -0.1, 0.2, 9, 9.1, 8.8, 9.2],
            "cauchy",
            "uniform(-40,50)",
            np.linspace(-40, 50, 2500),
            id="two modes",
        ),
    ],
)
def test_difficult_posteriors_match_quadrature(y, likelihood, mu_prior, mu_axis):
    priors = {"mu": mu_prior, "sigma": "loguniform(0.001,100)"}
    axes = {"mu": mu_axis, "sigma": np.geomspace(0.001, 100, 250)}
    result = fit_values(y, likelihood=likelihood, priors=priors)
    assert_matches_grid(
        result, axes, lambda values: oracle.compute_log_posterior("constant", likelihood, priors, values, 0, y)
    )


def test_weights_of_two_modes_match_quadrature():
    y = np.r_[np.linspace(-0.2, 0.2, 6), 10 + np.linspace(-0.3, 0.3, 6)]
    fixed_values = {"sigma_bad": 10, "f_bad": 0.5}
    priors = {"mu": "uniform(-3,13)", "sigma": "loguniform(0.05,0.5)"}
    result = fit_values(y, priors=priors | {name: f"fixed({value})" for name, value in fixed_values.items()})
    axes = {"mu": np.linspace(-3, 13, 2000), "sigma": np.geomspace(0.05, 0.5, 60)}
    points, masses = oracle.integrate_on_grid(
        axes, lambda values: oracle.compute_log_posterior("constant", "mixture", priors, values | fixed_values, 0, y)
    )
    main_mode, minor_mode = result.to_dict()["modes"]
    assert main_mode["weight"] == pytest.approx(masses[points["mu"] < 5].sum(), abs=4 * np.sqrt(0.12 / 4000))
    assert minor_mode["parameters"]["mu"]["median"] == pytest.approx(10, abs=0.1)
    assert result.headline.startswith("Rival values of centre")


@pytest.mark.slow
def test_curved_ridge_with_a_plateau_matches_quadrature():
    x, y = np.array([0.2, 0.5, 1, 2, 3, 4.0]), np.array([0.5, 0.7, 1.9, 2.7, 4.2, 4.6])
    priors = {"vmax": "halfnormal(100)", "km": "loguniform(0.1,300)", "sigma": "loguniform(0.05,5)"}
    axes = {"vmax": np.geomspace(0.5, 450, 420), "km": np.geomspace(0.1, 300, 110), "sigma": np.geomspace(0.05, 5, 45)}
    result = fit_xy(x, y, curve="michaelis-menten", likelihood="gaussian", priors=priors)
    assert_matches_grid(
        result, axes, lambda values: oracle.compute_log_posterior("michaelis-menten", "gaussian", priors, values, x, y)
    )


@pytest.mark.parametrize("offset", [0, 1e9])
def test_gaussian_line_has_the_least_squares_intervals(offset):
    rng = np.random.default_rng(1)
    x = rng.uniform(0, 10, 25)
    y = 3 - 2 * x + rng.normal(size=25)
    slope = fit_xy(x + offset, y, likelihood="gaussian", ess=20_000).parameters["slope"]
    exact = stats.linregress(x, y)
    expected = stats.t(23, exact.slope, exact.stderr).ppf([0.025, 0.5, 0.975])
    np.testing.assert_allclose([slope.lower, slope.median, slope.upper], expected, atol=0.09 * exact.stderr)


def test_log_scale_gives_the_geometric_mean_and_its_interval():
    y = np.random.default_rng(2).lognormal(-20, 1.5, 8)
    mu = fit_values(y, log=True, likelihood="gaussian", ess=20_000).parameters["mu"]
    error = stats.sem(np.log(y))
    expected = stats.t(7, np.log(y).mean(), error).ppf([0.16, 0.5, 0.84])
    np.testing.assert_allclose(np.log([mu.q16, mu.median, mu.q84]), expected, atol=0.06 * error)


def test_alias_weights_of_daily_sampling_match_quadrature():
    rng = np.random.default_rng(3)
    x = np.sort(rng.choice(60, 25, replace=False)).astype(float)
    y = np.sin(2 * np.pi * 0.3 * x + 1) + rng.normal(0, 0.4, 25)
    priors = {"period": "loguniform(1.1,10)", "phase": "uniform(0,6.283185307179586)"}
    fixed_values = {"amplitude": 1, "offset": 0, "sigma": 0.4}
    user_priors = priors | {name: f"fixed({value})" for name, value in fixed_values.items()}
    result = fit(
        pd.DataFrame({"x": x, "y": y}), x="x", curve="sinusoid", likelihood="gaussian", priors=user_priors, ess=10_000
    )
    axes = {"period": 1 / np.linspace(1 / 1.1, 0.1, 2500), "phase": np.linspace(0, 2 * np.pi, 60)}
    points, masses = oracle.integrate_on_grid(
        axes, lambda values: oracle.compute_log_posterior("sinusoid", "gaussian", priors, values | fixed_values, x, y)
    )
    long_mode, short_mode = result.groups[0].modes
    assert [1 / mode.summaries["period"].median for mode in (long_mode, short_mode)] == pytest.approx(
        [0.3, 0.7], abs=0.003
    )
    assert long_mode.weight == pytest.approx(masses[points["period"] > 2].sum(), abs=4 * np.sqrt(0.21 / 10_000))
    assert result.headline.startswith("Rival values of period: 3.3")
    assert "several-modes" in get_warning_codes(result)


@pytest.mark.parametrize("amplitude", [0, 0.7])
@pytest.mark.slow
def test_period_posterior_of_a_weak_signal_matches_quadrature(amplitude):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 60, 20)
    y = amplitude * np.sin(2 * x) + rng.normal(size=20)
    priors, fixed_values = {"amplitude": "halfnormal(1)", "period": "loguniform(0.4,100)"}, {"offset": 0, "sigma": 1}
    result = fit_xy(
        x,
        y,
        curve="sinusoid",
        likelihood="gaussian",
        priors=priors | {"sigma": "fixed(1)", "offset": "normal(0,0.001)"},
    )
    axes = {
        "period": 1 / np.linspace(2.5, 0.01, 1500),
        "amplitude": np.linspace(0, 2.5, 26),
        "phase": np.linspace(0, 2 * np.pi, 13),
    }
    points, masses = oracle.integrate_on_grid(
        axes, lambda values: oracle.compute_log_posterior("sinusoid", "gaussian", priors, values | fixed_values, x, y)
    )
    for name, thresholds in (("period", [1, 2.9, 3.4, 10]), ("amplitude", [0.25, 0.55, 0.95])):
        for threshold in thresholds:
            assert (result.draws[name] < threshold).mean() == pytest.approx(
                masses[points[name] < threshold].sum(), abs=4 * np.sqrt(0.25 / 4000)
            )
    assert result.converged
    assert result.headline.startswith(("No clear period", "Rival values of period"))
