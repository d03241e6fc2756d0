"""The registry of likelihoods, their simulators, and the dispatch to their kernels."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from inference.kernels.likelihoods import compute_log_likelihood, compute_outlier_probability
from inference.kernels.operations import Density
from inference.models.formula import compile_formula
from inference.models.likelihoods import LIKELIHOODS
from inference.models.likelihoods.base import SimulationInput
from support import oracle

UNKNOWN_DENSITY_VALUES = [-1, max(density.value for density in Density) + 1]
NOISE_VALUES = {"sigma": 0.5, "sigma_bad": 4.0, "f_bad": 0.2, "nu": 3.0, "mu_bad": 9.0}


def call_kernel(kernel, density_value):
    return kernel(*compile_formula("mu").value_program, np.full((5, 1), 0.5), 1, np.zeros((1, 4)), density_value, 0.0)


@pytest.mark.parametrize("density_value", UNKNOWN_DENSITY_VALUES)
def test_unknown_density_has_no_log_likelihood(density_value):
    with pytest.raises(ValueError, match="no log-likelihood kernel"):
        call_kernel(compute_log_likelihood, density_value)


@pytest.mark.parametrize(
    "density_value",
    [
        *UNKNOWN_DENSITY_VALUES,
        *{likelihood.density.value for likelihood in LIKELIHOODS.values() if not likelihood.has_outlier_component},
    ],
)
def test_density_without_outlier_component_has_no_outlier_probability(density_value):
    with pytest.raises(ValueError, match="no outlier component"):
        call_kernel(compute_outlier_probability, density_value)


@pytest.mark.parametrize("name", LIKELIHOODS)
def test_simulator_follows_the_scipy_distribution(name):
    likelihood, rng, shape = LIKELIHOODS[name], np.random.default_rng(0), (1, 20_000)
    values = {parameter.name: NOISE_VALUES[parameter.name] for parameter in likelihood.parameters}
    noise = {row_name: np.full(shape[1], value) for row_name, value in (values | likelihood.fixed_rows).items()}
    inputs = SimulationInput(noise, np.full(shape, 2.0), np.array([[0.3]]), rng.random(shape), shape, rng)
    components = oracle.create_components(name, 2.0, 0.3, **values)

    def compute_cdf(y):
        return sum(weight * distribution.cdf(y) for weight, distribution in components)

    assert stats.kstest(likelihood.simulate_data(inputs)[0], compute_cdf).pvalue > 1e-3


@pytest.mark.slow
def test_registry_imports_without_numba():
    script = "import sys, inference.models.likelihoods; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
