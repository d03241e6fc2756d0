"""Prior draws, predictive simulation, power-scaling sensitivity, and their plots."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from inference import fit
from inference.explore.predictive import (
    MAX_SAMPLE_SIZE,
    compute_residual_quantiles,
    simulate_posterior_predictive,
    simulate_prior_predictive,
)
from inference.explore.prior import get_prior_variables, sample_prior
from inference.explore.sensitivity import compute_sensitivities
from inference.geometry.forest import create_forest_strips
from inference.geometry.predictive import create_predictive_plot, create_quantile_plot
from support import oracle
from support.samples import fit_values, fit_xy, load_example, simulate_curve_data

NORMAL_QUANTILES = stats.norm.ppf((np.arange(100) + 0.5) / 100)


def compute_fraction_outside_band(result):
    quantiles = compute_residual_quantiles(simulate_posterior_predictive(result.groups[0]))
    return np.mean((quantiles.observed < quantiles.expected[0]) | (quantiles.observed > quantiles.expected[2]))


@pytest.mark.parametrize(
    ("prior", "expected_source", "expected_conflict"),
    [
        ("normal(0,100)", "data", False),
        ("normal(0,0.1)", "both", False),
        ("normal(0,0.01)", "prior", False),
        ("uniform(-0.02,0.02)", "prior", False),
        ("normal(1,0.1)", "both", True),
        ("uniform(0.5,3)", "both", True),
    ],
)
def test_sensitivity_identifies_the_dominant_source(prior, expected_source, expected_conflict):
    result = fit_values(NORMAL_QUANTILES, likelihood="gaussian", priors={"mu": prior, "sigma": "fixed(1)"})
    sensitivity = compute_sensitivities(result.groups[0])["mu"]
    assert sensitivity.dominant_source == expected_source
    assert sensitivity.has_conflict == expected_conflict


def test_sensitivity_ratio_equals_the_precision_ratio():
    result = fit_values(NORMAL_QUANTILES, likelihood="gaussian", priors={"mu": "normal(0,0.2)", "sigma": "fixed(1)"})
    sensitivity = compute_sensitivities(result.groups[0])["mu"]
    assert sensitivity.prior / sensitivity.likelihood == pytest.approx(25 / 100, rel=0.02)


def test_prior_predictions_have_the_closed_form_distribution():
    x = np.linspace(100, 110, 12)
    priors = {"intercept": "normal(5,30)", "slope": "normal(1,0.4)", "sigma": "fixed(2)"}
    values = simulate_prior_predictive(fit_xy(x, x + np.sin(x), likelihood="gaussian", priors=priors).groups[0]).values
    assert stats.kstest(values[0], stats.norm(105, np.sqrt(30**2 + 40**2 + 2**2)).cdf).pvalue > 0.001


@pytest.mark.parametrize("curve", oracle.CURVES)
def test_prior_draws_follow_the_priors_and_every_plot_is_finite(curve):
    result = fit_xy(*simulate_curve_data(curve), curve=curve, ess=200)
    group = result.groups[0]
    variables = get_prior_variables(group.layout, sample_prior(group.layout, 500, np.random.default_rng(0)))
    for name in variables.keys() - {"top", "bottom"}:  # their order constraint changes their marginal distributions
        assert stats.kstest(variables[name], group.parameters[name].prior.compute_cdf).pvalue > 1e-4, name
    prediction = simulate_posterior_predictive(group)
    drawings = [
        create_predictive_plot(simulated, result.dataset)
        for simulated in (simulate_prior_predictive(group), prediction)
    ]
    for drawing in (*drawings, create_quantile_plot(group, compute_residual_quantiles(prediction))):
        assert drawing.y.low < drawing.y.high
        assert np.isfinite(drawing.markers[-1].y).all()


def test_prior_draws_satisfy_the_order_constraint():
    layout = fit_xy(*simulate_curve_data("dose-response"), curve="dose-response", ess=200).groups[0].layout
    variables = get_prior_variables(layout, sample_prior(layout, 500, np.random.default_rng(0)))
    assert (variables["top"] > variables["bottom"]).all()


def test_residuals_leave_the_band_only_under_a_wrong_likelihood():
    frame = load_example("zebrafish.csv")
    assert compute_fraction_outside_band(fit(frame, y="activity")) < 0.1
    assert compute_fraction_outside_band(fit(frame, y="activity", likelihood="gaussian")) > 0.3


def test_limits_and_the_log_scale_do_not_distort_the_quantile_plot():
    cells = [f"{value:.5f}" if value > 0.7 else "<0.7" for value in np.exp(NORMAL_QUANTILES)]
    assert compute_fraction_outside_band(fit(pd.DataFrame({"y": cells}), y="y", log=True, likelihood="gaussian")) == 0


def test_long_series_is_subsampled_and_the_legend_states_the_count():
    result = fit_xy(*simulate_curve_data("line", point_count=5000), ess=200)
    prediction = simulate_posterior_predictive(result.groups[0])
    assert len(prediction.values) == MAX_SAMPLE_SIZE
    assert "1,000 of the real points" in [
        key.text for key in create_predictive_plot(prediction, result.dataset).legend_entries
    ]


def test_extreme_estimate_does_not_set_the_forest_plot_axis():
    rows = [((9, 10, 11), "#000000")] * 3 + [((-1e37, 1e36, 1e37), "#000000"), ((np.nan, 10, np.nan), "#000000"), None]
    strips = create_forest_strips(rows, 10)
    assert strips[0].x.high < 12
    assert [len(strip.markers) for strip in strips] == [1, 1, 1, 0, 1, 0]
