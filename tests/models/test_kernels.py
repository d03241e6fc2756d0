"""The compiled posterior density against SciPy, point by point."""

import importlib
import pkgutil
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from inference import fit, kernels
from inference.fitting.fitted_model import create_proposal
from inference.kernels.interpreter import evaluate_program
from inference.kernels.operations import GROSS_WEIGHT
from inference.models.curves import CURVES
from inference.models.formula import compile_formula
from inference.models.likelihoods import LIKELIHOODS
from inference.pipeline import compile_kernels
from support import oracle
from support.samples import fit_values, fit_xy, simulate_curve_data

NOISE_PRIORS = {
    "sigma": "loguniform(0.05,5)",
    "sigma_bad": "lognormal(1,1)",
    "f_bad": "beta(1.5,9)",
    "nu": "gamma(2,3)",
    "mu_bad": "cauchy(5,3)",
}


def sample_positions(model, count):
    """Return posterior positions (dimension, count) by importance resampling."""
    rng = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        sample = create_proposal(model).draw_sample(model, 2000, rng)
    return sample.positions.take(rng.choice(len(sample), count, replace=False, p=sample.weights / len(sample)), axis=1)


def test_oracle_has_every_curve():
    assert set(oracle.CURVES) == set(CURVES)


@cache
def evaluate_with_scipy(curve, likelihood, has_errors_and_limits):
    """Return a fit's likelihood evaluator, draws of theta, and SciPy's terms (component, point, draw) for them."""
    x, y = simulate_curve_data(curve, 30)
    y[[4, 17]] += [3, -2.5]
    error, limit = np.zeros(30), np.zeros(30, int)
    if has_errors_and_limits:
        error, limit[[2, 9, 20]] = np.linspace(0.1, 0.3, 30), [-1, 1, -1]
    cells = [f"{' ><'[side]}{float(value)!r}".strip() for side, value in zip(limit, y, strict=True)]
    priors = {parameter.name: NOISE_PRIORS[parameter.name] for parameter in LIKELIHOODS[likelihood].parameters}
    options = {
        "curve": curve,
        "likelihood": likelihood,
        "priors": priors,
        "error": "e" if has_errors_and_limits else None,
    }
    group = fit(pd.DataFrame({"x": x, "y": cells, "e": error}), x="x", y="y", ess=100, **options).groups[0]
    theta = group.select_theta(300)
    terms = oracle.compute_component_terms(curve, likelihood, group.layout.get_values(theta), x, y, error, limit)
    return group.fitted_model.model.evaluator, theta, terms


@pytest.mark.parametrize("has_errors_and_limits", [False, True])
@pytest.mark.parametrize("likelihood", LIKELIHOODS)
@pytest.mark.parametrize("curve", CURVES)
def test_log_likelihood_matches_scipy(curve, likelihood, has_errors_and_limits):
    evaluator, theta, terms = evaluate_with_scipy(curve, likelihood, has_errors_and_limits)
    expected = np.log(terms.sum(axis=0))
    np.testing.assert_allclose(evaluator.compute_pointwise_log_likelihood(theta), expected, atol=1e-7)
    np.testing.assert_allclose(evaluator.compute_log_likelihood(theta), expected.sum(axis=0), atol=1e-6)


@pytest.mark.parametrize("has_errors_and_limits", [False, True])
@pytest.mark.parametrize(
    "likelihood", [name for name, likelihood in LIKELIHOODS.items() if likelihood.has_outlier_component]
)
@pytest.mark.parametrize("curve", CURVES)
def test_outlier_probability_matches_scipy(curve, likelihood, has_errors_and_limits):
    evaluator, theta, terms = evaluate_with_scipy(curve, likelihood, has_errors_and_limits)
    expected = (terms[1] / terms.sum(axis=0)).mean(axis=1)
    np.testing.assert_allclose(evaluator.compute_outlier_probability(theta), expected, atol=1e-7)


@pytest.mark.parametrize("point_count", [12, 40])
@pytest.mark.parametrize("curve", CURVES)
def test_log_density_includes_the_jacobian_of_the_transforms(curve, point_count):
    """The log density of positions minus SciPy's of the values must be the log determinant of finite differences."""
    x, y = simulate_curve_data(curve, point_count)
    priors = {
        name: f"normal({value},{abs(value) / 2})"
        for name, value in oracle.TRUE_VALUES[curve].items()
        if name != "phase"
    }
    priors |= {name: NOISE_PRIORS[name] for name in ("sigma", "sigma_bad", "f_bad")}
    model = fit_xy(x, y, curve=curve, priors=priors, ess=100).groups[0].fitted_model.model
    positions = sample_positions(model, 20)

    def compute_values(offset):
        return np.array(list(model.get_values(model.compute_theta(positions + offset[:, None])).values()))

    differences = np.array([compute_values(step) - compute_values(-step) for step in 1e-6 * np.eye(model.dimension)])
    log_jacobians = np.linalg.slogdet(differences.T / 2e-6)[1]
    expected = oracle.compute_log_posterior(
        curve, "mixture", priors, model.get_values(model.compute_theta(positions)), x, y
    )
    assert np.ptp(model.compute_log_density(positions) - expected - log_jacobians) < 1e-4


def test_default_mixture_has_a_cauchy_component_for_gross_errors():
    y = np.r_[np.random.default_rng(0).normal(size=20), 9.9e37]
    group = fit_values(y, ess=100).groups[0]
    theta = group.select_theta(50)
    normal_terms = oracle.compute_component_terms("constant", "mixture", group.layout.get_values(theta), 0, y).sum(
        axis=0
    )
    cauchy_terms = stats.cauchy(theta[0], 100 * group.residual_scale.sd_q50).pdf(y[:, None])
    expected = np.log((1 - GROSS_WEIGHT) * normal_terms + GROSS_WEIGHT * cauchy_terms)
    actual = group.fitted_model.model.evaluator.compute_pointwise_log_likelihood(theta)
    np.testing.assert_allclose(actual, expected, atol=1e-7)


@pytest.mark.parametrize("likelihood", ["student-t", "mixture"])
@pytest.mark.parametrize("unit", [1e-15, 1e15])
def test_long_products_neither_overflow_nor_underflow(likelihood, unit):
    y = unit * np.random.default_rng(0).standard_t(3, 30_000)
    priors = {"sigma_bad": f"loguniform({unit},{100 * unit})"} if likelihood == "mixture" else {}
    group = fit_values(y, likelihood=likelihood, priors=priors, ess=100).groups[0]
    theta = group.select_theta(5)
    terms = oracle.compute_component_terms("constant", likelihood, group.layout.get_values(theta), 0, y)
    expected = np.log(terms.sum(axis=0)).sum(axis=0)
    np.testing.assert_allclose(group.fitted_model.compute_log_likelihood(theta), expected, atol=1e-3)


EDGE_CASES = np.array([0, 1, -1, 1e-300, 1e300, np.inf, -np.inf, np.nan])


@pytest.mark.parametrize(
    ("name", "function", "x"),
    [
        ("exp", np.exp, np.r_[np.linspace(-700, 700, 5001), 800, -800, EDGE_CASES]),
        ("log", np.log, np.r_[np.geomspace(1e-300, 1e300, 5001), 1 + np.geomspace(1e-12, 1, 99), EDGE_CASES]),
        ("sin", np.sin, np.linspace(-7, 7, 5001)),
        ("cos", np.cos, np.linspace(-7, 7, 5001)),
        ("erf", special.erf, EDGE_CASES),
    ],
)
def test_elementary_functions_match_the_c_library(name, function, x):
    with np.errstate(all="ignore"):
        expected = function(x)
    actual = evaluate_program(*compile_formula(f"{name}(x)").value_program, np.zeros((0, 1)), x)[0, :, 0]
    np.testing.assert_allclose(actual, expected, rtol=2e-15, atol=2e-15 if name in ("sin", "cos") else 0)


def test_new_data_sizes_priors_and_formulas_need_no_compilation():
    modules = [
        importlib.import_module(f"inference.kernels.{module_info.name}")
        for module_info in pkgutil.iter_modules(kernels.__path__)
    ]
    dispatchers = [value for module in modules for value in vars(module).values() if hasattr(value, "signatures")]
    compile_kernels()
    signature_counts = [len(function.signatures) for function in dispatchers]
    for curve in CURVES:
        assert len(fit_xy(*simulate_curve_data(curve, 9), curve=curve, likelihood="cauchy", ess=100).points) == 9
    large_result = fit_xy(
        *simulate_curve_data("exponential-decay", 9000),
        formula="a*tanh(x/b) + c",
        priors={"c": "between(9,11)"},
        ess=100,
    )
    assert large_result.groups[0].least_squares_estimates
    fit_values(["<1", "2", "3", "5", "4", "40"], log=True, ess=100).to_dict()
    assert [len(function.signatures) for function in dispatchers] == signature_counts
    assert all(function.targetoptions["nogil"] for function in dispatchers if function.stats.cache_path)


@pytest.mark.parametrize("likelihood", LIKELIHOODS)
def test_log_density_at_extreme_positions_is_below_that_of_posterior_draws(likelihood):
    """An SD whose square underflows must not give the density of a perfect fit."""
    result = fit_xy(*simulate_curve_data("line"), likelihood=likelihood, priors={"sigma": "gamma(0.5,2)"}, ess=100)
    model = result.groups[0].fitted_model.model
    positions = sample_positions(model, 64)
    distances = (-1e6, -800, -400, -360, 360, 400, 800, 1e6)
    offsets = np.concatenate([np.eye(model.dimension) * distance for distance in distances], axis=1)
    with np.errstate(all="ignore"):
        extreme_log_densities = model.compute_log_density(positions[:, :1] + offsets)
    assert (extreme_log_densities < model.compute_log_density(positions).min()).all()
