"""The reference implementation: the same marginalised models in PyMC, sampled by nutpie. Needs the `bench` group."""

import logging
import math
import time
from typing import Any

import numpy as np
import nutpie
import pymc as pm
import pytensor.tensor as pt
from arviz_stats.base import array_stats

from inference.models.priors import parse_prior

logging.getLogger("pymc").setLevel(logging.ERROR)

CURVES = {
    "constant": lambda x, parameters: parameters["mu"],
    "line": lambda x, parameters: parameters["intercept"] + parameters["slope"] * x,
    "sinusoid": lambda x, parameters: (
        parameters["amplitude"] * pt.sin(2 * math.pi * x / parameters["period"] + parameters["phase"])
        + parameters["offset"]
    ),
    "michaelis-menten": lambda x, parameters: parameters["vmax"] * x / (parameters["km"] + x),
    "exponential-decay": lambda x, parameters: (
        parameters["amplitude"] * pt.exp(-parameters["rate"] * x) + parameters["plateau"]
    ),
}


def _create_variable(name: str, prior_text: str) -> Any:
    prior = parse_prior(prior_text)
    if prior.is_fixed:
        return prior.argument_values[0]
    if prior.family == "loguniform":
        return pm.Deterministic(name, pt.exp(pm.Uniform(f"log_{name}", *np.log(prior.argument_values))))
    return {"uniform": pm.Uniform, "normal": pm.Normal, "beta": pm.Beta}[prior.family](name, *prior.argument_values)


def compile_model(curve: str, likelihood: str, priors: dict[str, str], x: Any, y: Any, error: Any = 0.0) -> Any:
    """Compile a model. The priors of sigma and sigma_bad must not overlap, so that NUTS needs no order constraint."""
    with pm.Model() as model:
        parameters = {name: _create_variable(name, prior_text) for name, prior_text in priors.items()}
        residual = pm.Data("y", y) - CURVES[curve](x, parameters)
        inlier_sd = pt.sqrt(error**2 + parameters["sigma"] ** 2) if np.any(error) else parameters["sigma"]
        if likelihood == "cauchy":
            log_density = pm.logp(pm.Cauchy.dist(0, inlier_sd), residual)
        elif likelihood == "student-t":
            log_density = pm.logp(pm.StudentT.dist(nu=parameters["nu"], mu=0, sigma=inlier_sd), residual)
        else:
            outlier_sd = pt.sqrt(error**2 + parameters["sigma_bad"] ** 2) if np.any(error) else parameters["sigma_bad"]
            outlier_fraction = parameters.get("f_bad", 0.5)
            inlier_log_density = pt.log1p(-outlier_fraction) - pt.log(inlier_sd) - (residual / inlier_sd) ** 2 / 2
            log_density = pt.logaddexp(
                inlier_log_density, pt.log(outlier_fraction) - pt.log(outlier_sd) - (residual / outlier_sd) ** 2 / 2
            )
        pm.Potential("likelihood", log_density.sum())
    return nutpie.compile_pymc_model(model)


def sample_posterior(
    compiled_model: Any, parameter_names: list[str], draw_count: int, seed: int
) -> tuple[float, float, dict[str, float]]:
    """Return the CPU seconds of sampling alone, the minimum bulk ESS, and the posterior means."""
    start_time = time.process_time()
    trace = nutpie.sample(
        compiled_model, draws=draw_count, tune=400, chains=4, seed=seed, progress_bar=False, save_warmup=False
    )
    seconds = time.process_time() - start_time
    chains = {name: trace.posterior[name].to_numpy() for name in parameter_names}
    ess = min(float(array_stats.ess(values, method="bulk")) for values in chains.values())
    return seconds, ess, {name: float(values.mean()) for name, values in chains.items()}
