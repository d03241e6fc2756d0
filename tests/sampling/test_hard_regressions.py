"""Data simulated from NIST's hardest regression models, against SciPy's least squares started at the true values."""

import numpy as np
import pytest
from scipy import optimize

from support.samples import fit_xy

LANCZOS = (
    "b1*exp(-b2*x) + b3*exp(-b4*x) + b5*exp(-b6*x)",
    [0.0951, 1, 0.8607, 3, 1.5576, 5],
    [0.5, 0.7, 3.6, 4.2, 4, 6.3],
)

# The formula, the true values, approximate prior means, x, and the noise SD.
PROBLEMS = {
    "thermistor": ("b1*exp(b2/(x + b3))", [0.00561, 6181, 345.2], [0.02, 4000, 250], np.arange(50, 130, 5), 2.6),
    "two decays": (
        "b1 + b2*exp(-x*b4) + b3*exp(-x*b5)",
        [0.3754, 1.936, -1.465, 0.01287, 0.02212],
        [0.5, 1.5, -1, 0.01, 0.02],
        np.arange(0, 330, 10),
        0.0014,
    ),
    "magnetisation": (
        "b1*(b2 + x)**(-1/b3)",
        [-2524, 46.74, 0.9322],
        [-1500, 45, 0.85],
        np.linspace(7.4, 12.3, 154),
        0.0019,
    ),
    "sigmoid": ("b1/(1 + exp(b2 - b3*x))**(1/b4)", [700, 5.28, 0.76, 1.28], [700, 5, 0.75, 1.3], np.arange(1, 16), 28),
    "cubic ratio": (
        "(b1 + b2*x + b3*x**2 + b4*x**3)/(1 + b5*x + b6*x**2 + b7*x**3)",
        [1.078, -0.1227, 4.086e-3, -1.426e-6, -5.761e-3, 2.405e-4, -1.231e-7],
        [1, -0.1, 0.005, -1e-6, -0.005, 1e-4, -1e-7],
        np.geomspace(14, 850, 236),
        0.082,
    ),
    "three decays, six digits": (*LANCZOS, np.arange(24) / 20, 1.1e-6),
    "three decays, thirteen digits": (*LANCZOS, np.arange(24) / 20, 9e-14),
    "blended peaks": (
        "b1*exp(-b2*x) + b3*exp(-(x - b4)**2/b5**2) + b6*exp(-(x - b7)**2/b8**2)",
        [98.9, 0.0109, 100.7, 111.6, 23.3, 73.7, 147.8, 19.7],
        [96, 0.0096, 80, 110, 25, 74, 139, 25],
        np.arange(1, 251),
        2.27,
    ),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_least_squares_estimate_lies_inside_every_interval(name):
    formula, true_values, prior_means, x, noise_sd = PROBLEMS[name]
    names = [f"b{index + 1}" for index in range(len(true_values))]

    def evaluate_curve(values):
        return eval(formula, {"exp": np.exp, "x": x, **dict(zip(names, values, strict=True))})

    y = evaluate_curve(true_values) + np.random.default_rng(0).normal(0, noise_sd, len(x))
    least_squares_values = optimize.least_squares(
        lambda values: (evaluate_curve(values) - y) / noise_sd,
        true_values,
        x_scale=np.abs(true_values),
        method="lm",
        xtol=1e-15,
    ).x
    priors = {
        parameter_name: f"normal({value},{abs(value)})"
        for parameter_name, value in zip(names, prior_means, strict=True)
    }
    result = fit_xy(x, y, formula=formula, likelihood="gaussian", priors=priors, ess=1000)
    assert result.converged
    assert result.parameters["sigma"].median == pytest.approx(noise_sd, rel=0.4)
    for parameter_name, value in zip(names, least_squares_values, strict=True):
        assert result.parameters[parameter_name].lower <= value <= result.parameters[parameter_name].upper, (
            parameter_name
        )
