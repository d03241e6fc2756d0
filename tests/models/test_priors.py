"""Prior families, their parser, and fits that use them."""

import numpy as np
import pytest

from inference import InputError
from inference.models.priors import FAMILIES, parse_prior
from support import oracle
from support.samples import fit_values, fit_xy, simulate_curve_data

PRIOR_TEXTS = [
    "uniform(-1,4)",
    "loguniform(0.1,600)",
    "normal(2,3)",
    "halfnormal(2)",
    "lognormal(1,0.5)",
    "cauchy(1,2)",
    "exponential(3)",
    "gamma(2.5,1.5)",
    "beta(2,9)",
]
PROBABILITIES = np.array([0.01, 0.2, 0.5, 0.9, 0.999])


def test_every_family_is_tested():
    assert {text.split("(")[0] for text in PRIOR_TEXTS} | {"fixed", "between"} == set(FAMILIES)


@pytest.mark.parametrize("text", PRIOR_TEXTS)
def test_density_and_quantiles_match_scipy(text):
    prior, expected = parse_prior(text), oracle.create_scipy_prior(text)
    values = expected.ppf(PROBABILITIES)
    np.testing.assert_allclose(prior.compute_quantile(PROBABILITIES), values, rtol=1e-9)
    np.testing.assert_allclose(prior.compute_density(np.r_[values, -5]), expected.pdf(np.r_[values, -5]), rtol=1e-9)
    assert str(prior) == text


@pytest.mark.parametrize("text", PRIOR_TEXTS)
def test_unidentified_parameter_follows_its_truncated_prior(text):
    """With f_bad = 0, only the constraint sigma_bad > sigma affects sigma_bad."""
    priors = {"sigma": "fixed(0.01)", "f_bad": "fixed(0)", "sigma_bad": text}
    result = fit_values([1, 1.01, 0.99, 1.005], priors=priors)
    distribution = oracle.create_scipy_prior(text)
    cdf_values = (distribution.cdf(result.draws["sigma_bad"]) - distribution.cdf(0.01)) / distribution.sf(0.01)
    standard_error = np.sqrt(PROBABILITIES * (1 - PROBABILITIES) / result.parameters["sigma_bad"].ess)
    assert (np.abs((cdf_values[:, None] < PROBABILITIES).mean(axis=0) - PROBABILITIES) < 4.5 * standard_error).all()


@pytest.mark.parametrize(
    ("lower", "upper", "support", "expected_retained_mass"),
    [
        (-3, 5, (-np.inf, np.inf), 1),
        (2, 50, (0, np.inf), 1),
        (0, 7, (0, np.inf), 0.5),  # a half-normal is a normal distribution truncated at its mean
        (0.02, 0.3, (0, 1), 1),
        (0, 0.2, (0, 1), 1),
    ],
)
def test_between_is_a_ninety_percent_interval_on_any_support(lower, upper, support, expected_retained_mass):
    prior = parse_prior(f"between({lower},{upper})").restrict_support(*support)
    assert prior.compute_cdf(upper) - prior.compute_cdf(lower) == pytest.approx(0.9, abs=1e-6)
    assert prior.truncation_masses[1] == pytest.approx(expected_retained_mass, abs=1e-9)


@pytest.mark.parametrize("family", [name for name, family in FAMILIES.items() if len(family.arguments) == 2])
def test_family_conversion_preserves_the_central_interval(family):
    np.testing.assert_allclose(
        parse_prior("between(0.2,0.6)").convert_to_family(family).compute_quantile([0.05, 0.95]), [0.2, 0.6], rtol=0.02
    )


@pytest.mark.parametrize(
    ("priors", "message_pattern"),
    [
        ({"mu": "gauss(0,1)"}, "is not a prior. Write one of: uniform"),
        ({"mu": "uniform(5,1)"}, "lower must not exceed upper"),
        ({"mu": "normal(0,5,1)"}, "has 3 numbers"),
        ({"mu": "normal(0,abc)"}, "not a number"),
        ({"mu": "normal(0,inf)"}, "finite"),
        ({"sigma": "loguniform(0,1)"}, "sigma: .* above 0"),
        ({"sigma": "uniform(-5,-1)"}, "leaves sigma no possible value"),
        ({"sigma": "fixed(0)"}, "only sigma may be 0, with an error column"),
        ({"f_bad": "fixed(2)"}, "from 0 to 1"),
        ({"slope": "normal(0,1)"}, "no parameter 'slope'. Give priors only for: mu, sigma"),
        ({"sigma": "uniform(5,9)", "sigma_bad": "uniform(1,2)"}, "sigma_bad must exceed sigma"),
    ],
)
def test_invalid_prior_error_gives_cause_and_remedy(priors, message_pattern):
    with pytest.raises(InputError, match=message_pattern):
        fit_values([1, 2, 3, 5], priors=priors)


def test_equal_bounds_fix_a_parameter():
    x, y = simulate_curve_data("line")
    result = fit_xy(x, y - 2, priors={"intercept": "uniform(0,0)"}, likelihood="gaussian")
    assert list(result.parameters) == ["slope", "sigma"]
    slope = result.parameters["slope"]
    assert slope.mean == pytest.approx(x @ (y - 2) / (x @ x), abs=4 * slope.sd / slope.ess**0.5)


def test_exact_line_through_the_origin_converges():
    result = fit_xy(np.arange(9.0), 2.5 * np.arange(9.0))
    assert result.converged
    assert result.parameters["intercept"].median == pytest.approx(0, abs=1e-6)


def test_very_wide_uniform_prior_loses_no_precision():
    y = 1e-9 * np.random.default_rng(0).normal(5, 1, 30)
    mu = fit_values(y, likelihood="gaussian", priors={"mu": "uniform(-1e30,1e30)"}).parameters["mu"]
    assert mu.mean == pytest.approx(y.mean(), abs=4 * mu.sd / mu.ess**0.5)
    assert mu.sd == pytest.approx(y.std(ddof=1) * np.sqrt(29 / 27 / 30), rel=0.06)
