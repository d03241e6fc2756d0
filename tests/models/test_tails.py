"""The probability of lying beyond a detection limit, against SciPy, from the center to far into both tails."""

import numpy as np
import pytest
from scipy import special, stats

from inference.kernels.likelihoods import compute_log_likelihood, compute_outlier_probability
from inference.kernels.operations import GROSS_WEIGHT, Density
from inference.models.formula import compile_formula

POSITIVE_Z = np.r_[np.geomspace(1e-12, 1e4, 400), np.linspace(0, 12, 400)]
Z = np.r_[POSITIVE_Z, -POSITIVE_Z]


def evaluate_at_limit(kernel, z, side, density, gross_inverse_scale=0.0, nu=1.0):
    """Evaluate a limit that lies `z` beyond mu, for sigma = 1, sigma_bad = 7, f_bad = 0.2 and mu_bad at the limit."""
    noise_rows = {
        Density.NORMAL: [1],
        Density.STUDENT: [1, nu],
        Density.MIXTURE: [1, 7, 0.2],
        Density.BACKGROUND: [1, 7, 0.2, 0],
    }[density]
    theta = np.array(np.broadcast_arrays(-side * z, *noise_rows), float)
    points = np.array([[0.0, 0, 0, side]])
    return kernel(*compile_formula("mu").value_program, theta, 1, points, density.value, gross_inverse_scale)


@pytest.mark.parametrize("side", [-1, 1])
def test_normal_tail_matches_scipy(side):
    actual = evaluate_at_limit(compute_log_likelihood, Z, side, Density.NORMAL)
    np.testing.assert_allclose(actual, special.log_ndtr(-Z), rtol=1e-14, atol=1e-8)


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("nu", [0.05, 0.5, 1, 2.5, 7, 30, 100, 1e4])
def test_student_tail_matches_scipy_and_its_asymptote(nu, side):
    z = np.r_[Z, 1e10, 1e40]
    expected = special.stdtr(nu, -z)
    actual = evaluate_at_limit(compute_log_likelihood, z, side, Density.STUDENT, nu=nu)
    underflows = expected <= 1e-300
    np.testing.assert_allclose(actual[~underflows], np.log(expected[~underflows]), rtol=0, atol=1e-8)
    # Where SciPy underflows, the tail is the density times (nu + z²) / (nu z), to within 1 / z².
    large_z = z[underflows]
    asymptote = stats.t.logpdf(large_z, nu) + np.log((nu + large_z**2) / (nu * large_z))
    assert (np.abs(actual[underflows] - asymptote) < 1 / large_z**2 + 1e-8).all()


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("gross_inverse_scale", [0.0, 0.01])
@pytest.mark.parametrize("density", [Density.MIXTURE, Density.BACKGROUND])
def test_mixture_tail_and_outlier_probability_match_scipy(density, gross_inverse_scale, side):
    z = np.r_[Z, 9.9e37] if gross_inverse_scale else Z
    log_inlier = np.log(0.8) + special.log_ndtr(-z)
    log_outlier = np.log(0.2) + special.log_ndtr(-z / 7 if density == Density.MIXTURE else 0 * z)
    if gross_inverse_scale:
        log_gross = np.log(GROSS_WEIGHT) + stats.cauchy.logsf(gross_inverse_scale * z)
        log_inlier += np.log1p(-GROSS_WEIGHT)
        log_outlier = np.logaddexp(log_outlier + np.log1p(-GROSS_WEIGHT), log_gross)
    actual = evaluate_at_limit(compute_log_likelihood, z, side, density, gross_inverse_scale)
    np.testing.assert_allclose(actual, np.logaddexp(log_inlier, log_outlier), rtol=1e-14, atol=1e-8)
    probabilities = [
        evaluate_at_limit(compute_outlier_probability, value[None], side, density, gross_inverse_scale)[0]
        for value in z
    ]
    np.testing.assert_allclose(probabilities, special.expit(log_outlier - log_inlier), atol=1e-8)


@pytest.mark.parametrize("density", Density)
def test_undefined_curve_has_zero_likelihood_at_a_limit(density):
    assert evaluate_at_limit(compute_log_likelihood, np.array([np.nan]), 1, density) == -np.inf
