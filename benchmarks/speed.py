"""CPU seconds to 10,000 effective draws in every parameter: a complete `fit` against PyMC with nutpie.

Run: python -m benchmarks.speed   (needs the `bench` group; a few minutes)
"""

import statistics
import sys
import time
from collections.abc import Iterator
from importlib import resources
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import peer
from inference import fit
from inference.pipeline import compile_kernels

TARGET_ESS = 10_000
LINE_PRIORS = {"intercept": "normal(0,20)", "slope": "normal(0,20)"}
MIXTURE_PRIORS = {"sigma": "loguniform(0.1,3)", "sigma_bad": "loguniform(3,100)", "f_bad": "beta(1,9)"}


def simulate_noise(rng: np.random.Generator, point_count: int, outlier_fraction: float = 0.05) -> Any:
    """Return standard normal noise, of which `outlier_fraction` is multiplied by 10."""
    return (
        rng.normal(size=point_count)
        * np.where(np.arange(point_count) < outlier_fraction * point_count, 10, 1)[rng.permutation(point_count)]
    )


def simulate_line(point_count: int) -> pd.DataFrame:
    rng = np.random.default_rng(point_count)
    x = rng.uniform(-5, 5, point_count)
    return pd.DataFrame({"x": x, "y": 1 + 2 * x + simulate_noise(rng, point_count)})


def generate_cases() -> Iterator[tuple[str, pd.DataFrame, str, str, dict[str, str]]]:
    """Yield a label, a table with columns x, y and optionally e, the curve, the likelihood and the priors."""
    examples = resources.files("assets") / "examples"
    zebrafish = pd.read_csv(str(examples / "zebrafish.csv")).set_axis(["y"], axis=1).assign(x=0.0)
    light_curve = pd.read_csv(str(examples / "light_curve.csv")).set_axis(["x", "y", "e"], axis=1)
    location_priors = {"mu": "uniform(0,600)"}
    yield "zebrafish, Cauchy", zebrafish, "constant", "cauchy", location_priors | {"sigma": "loguniform(0.1,600)"}
    disjoint_scale_priors = {"sigma": "loguniform(0.1,20)", "sigma_bad": "loguniform(20,600)"}
    yield "zebrafish, good-bad", zebrafish, "constant", "good-bad", location_priors | disjoint_scale_priors
    sinusoid_priors = {"amplitude": "uniform(1,2)", "period": "uniform(100,125)", "phase": "uniform(0,6.283185)"}
    offset_and_noise_priors = {
        "offset": "uniform(12,16)",
        "sigma": "fixed(0)",
        "sigma_bad": "fixed(7.108)",
        "f_bad": "uniform(0,1)",
    }
    yield "light curve, mixture", light_curve, "sinusoid", "mixture", sinusoid_priors | offset_and_noise_priors
    yield "line, mixture, 10,000 points", simulate_line(10_000), "line", "mixture", LINE_PRIORS | MIXTURE_PRIORS

    # The sampler was not tuned on these.
    rng = np.random.default_rng(2027)
    x = rng.uniform(-5, 5, 300)
    student_t_data = pd.DataFrame({"x": x, "y": 3 - x + rng.standard_t(3, 300)})
    yield (
        "line, Student-t, 300 points",
        student_t_data,
        "line",
        "student-t",
        LINE_PRIORS | {"sigma": "loguniform(0.1,10)", "nu": "loguniform(1,100)"},
    )
    x = np.repeat(2.0 ** np.arange(-3, 7), 3)
    enzyme_data = pd.DataFrame({"x": x, "y": 40 * x / (3 + x) + simulate_noise(rng, 30)})
    yield (
        "Michaelis-Menten, mixture, 30 points",
        enzyme_data,
        "michaelis-menten",
        "mixture",
        {"vmax": "uniform(0,200)", "km": "loguniform(0.1,100)"} | MIXTURE_PRIORS,
    )
    x, error = np.linspace(0, 10, 120), rng.uniform(0.5, 1.5, 120)
    decay_data = pd.DataFrame({"x": x, "y": 30 * np.exp(-0.6 * x) + 4 + error * simulate_noise(rng, 120), "e": error})
    decay_priors = {"amplitude": "normal(0,100)", "rate": "loguniform(0.01,10)", "plateau": "normal(0,100)"}
    yield (
        "decay with errors, mixture, 120 points",
        decay_data,
        "exponential-decay",
        "mixture",
        decay_priors | MIXTURE_PRIORS,
    )
    constant_data = pd.DataFrame({"x": 0.0, "y": 7 + simulate_noise(rng, 30_000)})
    yield (
        "constant, mixture, 30,000 points",
        constant_data,
        "constant",
        "mixture",
        {"mu": "normal(0,20)"} | MIXTURE_PRIORS,
    )


def time_samplers(
    frame: pd.DataFrame, curve: str, likelihood: str, priors: dict[str, str]
) -> tuple[float, float, float, float]:
    """Return seconds for Steadfit's first fit, its mean fit, the peer's compilation, and the peer's median run."""
    options = {"y": "y", "x": None if curve == "constant" else "x", "error": "e" if "e" in frame else None}
    steadfit_times = []
    for seed in range(3 if len(frame) > 1000 else 20):
        start_time = time.process_time()
        result = fit(frame, curve=curve, likelihood=likelihood, priors=priors, ess=TARGET_ESS, seed=seed, **options)
        steadfit_times.append(time.process_time() - start_time)
        if not result.converged:
            raise SystemExit(f"Steadfit did not converge with seed {seed}")

    start_time = time.perf_counter()
    error = frame["e"].to_numpy() if "e" in frame else 0.0
    compiled_model = peer.compile_model(curve, likelihood, priors, frame["x"].to_numpy(), frame["y"].to_numpy(), error)
    compile_seconds = time.perf_counter() - start_time
    parameter_names, peer_times = list(result.parameters), []
    draw_count = int(1000 * TARGET_ESS / peer.sample_posterior(compiled_model, parameter_names, 1000, 0)[1])
    for seed in range(1, 2 if len(frame) > 1000 else 6):
        seconds, ess, means = peer.sample_posterior(compiled_model, parameter_names, min(draw_count, 20_000), seed)
        peer_times.append(seconds * TARGET_ESS / ess)
    for name, summary in result.parameters.items():
        if abs(summary.mean - means[name]) > 0.1 * summary.sd:
            print(f"The samplers disagree on {name}: {summary.mean} and {means[name]}", file=sys.stderr)
    return steadfit_times[0], statistics.mean(steadfit_times), compile_seconds, statistics.median(peer_times)


def main() -> None:
    compile_kernels()
    print("| Problem | Steadfit, s | nutpie, s | Ratio | First answer, with its compile |\n|---|---|---|---|---|")
    ratios = []
    for name, *problem in generate_cases():
        first_seconds, steadfit_seconds, compile_seconds, peer_seconds = time_samplers(*problem)
        ratios.append(peer_seconds / steadfit_seconds)
        cold_ratio = (compile_seconds + peer_seconds) / first_seconds
        cells = f"{steadfit_seconds:.4f} | {peer_seconds:.2f} | {ratios[-1]:.0f} | {cold_ratio:.0f}"
        print(f"| {name} | {cells} |", flush=True)
    print(f"| Geometric mean | | | {statistics.geometric_mean(ratios):.0f} | |")


if __name__ == "__main__":
    main()
