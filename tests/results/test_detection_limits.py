"""Censored data. A limit treated as a value would bias the initial estimates, default priors and coordinates."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from inference import fit
from support import oracle
from support.samples import fit_values, fit_xy, get_warning_codes


def censor_below(y, limit):
    return [f"<{limit}" if value < limit else repr(float(value)) for value in y]


@pytest.mark.slow
def test_posterior_of_a_censored_plateau_matches_quadrature():
    x = np.repeat(10.0 ** np.arange(-6, 1), 20)
    fixed_values = {"top": 100, "sigma": 0.5}
    y = oracle.CURVES["dose-response"](x, 15, 100, 0.0053, 2.2) + np.random.default_rng(0).normal(0, 0.5, len(x))
    priors = {"bottom": "normal(0,50)", "ec50": "loguniform(0.001,0.1)", "hill": "uniform(1,5)"}
    user_priors = priors | {name: f"fixed({value})" for name, value in fixed_values.items()}
    result = fit_xy(x, censor_below(y, 30), curve="dose-response", likelihood="gaussian", priors=user_priors)

    # Only two doses lie on the slope. Given ec50 and hill, bottom is Gaussian, and the limits truncate it.
    ec50, hill = np.meshgrid(np.geomspace(0.002, 0.03, 400), np.linspace(1, 5, 400))
    response_fraction = 1 - 1 / (1 + (x[y >= 30, None, None] / ec50) ** hill)
    bottom_contribution = y[y >= 30, None, None] - 100 * (1 - response_fraction)
    precision = (response_fraction**2).sum(axis=0) / 0.25 + 50**-2
    bottom = (response_fraction * bottom_contribution).sum(axis=0) / 0.25 / precision
    log_mass = (precision * bottom**2 - (bottom_contribution**2).sum(axis=0) / 0.25 - np.log(precision)) / 2
    for dose in (0.1, 1):
        log_mass += 20 * stats.norm.logcdf(30, oracle.CURVES["dose-response"](dose, bottom, 100, ec50, hill), 0.5)
    mass = np.exp(log_mass - log_mass.max())
    assert result.converged
    for threshold in (-50, 0, 20):
        expected_probability = (mass * stats.norm.cdf(threshold, bottom, precision**-0.5)).sum() / mass.sum()
        assert (result.draws["bottom"] < threshold).mean() == pytest.approx(
            expected_probability, abs=4 * np.sqrt(0.25 / 4000)
        )


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("curve", ["line", "exponential-decay", "gaussian-peak"])
def test_initial_estimate_follows_the_measured_points_among_many_limits(curve, log):
    rng = np.random.default_rng(0)
    x = rng.uniform(0.5, 10, 2000)
    mean = oracle.CURVES[curve](x, **oracle.TRUE_VALUES[curve])
    y = mean * rng.lognormal(0, 0.01, len(x)) if log else mean + rng.normal(0, 0.01, len(x))
    result = fit_xy(x, censor_below(y, np.quantile(y, 0.8)), curve=curve, log=log, ess=500)
    assert result.converged
    assert result.groups[0].residual_scale.sd_q50 == pytest.approx(0.01, rel=0.25)
    for name, true_value in oracle.TRUE_VALUES[curve].items():
        assert result.parameters[name].median == pytest.approx(true_value, abs=4 * result.parameters[name].sd)


def test_limits_from_dropouts_do_not_bias_the_slope():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 3000)
    y = np.where(rng.random(3000) < 0.35, 0, 5 + x + rng.normal(0, 0.3, 3000))
    result = fit_xy(x, censor_below(y, 0.1), ess=500)
    assert result.parameters["slope"].median == pytest.approx(1, abs=0.012)


@pytest.mark.parametrize("likelihood", ["mixture", "gaussian", "student-t"])
def test_censored_blank_allows_a_curve_through_zero_on_the_log_scale(likelihood):
    x = np.repeat([0, 0.5, 1, 2, 4, 8, 16], 4)
    y = 10 * x / (2 + x) * np.random.default_rng(0).lognormal(0, 0.05, len(x))
    km = fit_xy(x, censor_below(y, 0.1), curve="michaelis-menten", log=True, likelihood=likelihood).parameters["km"]
    expected, _ = optimize.curve_fit(lambda x, vmax, km: np.log(vmax * x / (km + x)), x[4:], np.log(y[4:]), [10, 2])
    assert km.median == pytest.approx(expected[1], abs=0.5 * km.sd)


@pytest.mark.slow
def test_skew_check_distinguishes_censored_gaussian_and_lognormal_data():
    rng = np.random.default_rng(0)
    gaussian_results = [fit_values(censor_below(rng.normal(10, 1, 40), 10), ess=500) for _ in range(20)]
    lognormal_results = [fit_values(censor_below(rng.lognormal(0, 1, 80), 0.5), ess=500) for _ in range(20)]
    assert sum("skewed" in get_warning_codes(result) for result in gaussian_results) <= 3
    assert sum("skewed" in get_warning_codes(result) for result in lognormal_results) >= 17
    assert sum(result.n_flagged > 0 for result in lognormal_results) <= 3


@pytest.mark.parametrize("censored_fraction", [0.5, 0.9, 0.98])
@pytest.mark.parametrize("seed", range(3))
def test_uncensored_upper_tail_is_not_flagged(censored_fraction, seed):
    y, limit = np.random.default_rng(seed).normal(10, 1, 1000), round(stats.norm.ppf(censored_fraction, 10), 2)
    result = fit_values(censor_below(y, limit), ess=1000)
    expected, _ = stats.norm.fit(stats.CensoredData.left_censored(np.maximum(y, limit), y < limit))
    assert result.parameters["mu"].median == pytest.approx(expected, abs=result.parameters["mu"].sd)
    assert result.n_flagged == 0
    assert not {"skewed", "several-modes"} & set(get_warning_codes(result))


def test_uncensored_upper_tail_gives_no_warning_about_correct_errors():
    y = np.random.default_rng(0).normal(10, 1, 500)
    result = fit(pd.DataFrame({"y": censor_below(y, 11.3), "e": 1.0}), y="y", error="e", ess=500)
    assert "errors-too-small" not in get_warning_codes(result)
