"""Default fit time of each example, scaling from 100,000 to 1,000,000 points, and formulas against built-in curves.

Run: python -m benchmarks.scaling   (about a minute)
"""

import resource
import statistics
import time
from importlib import resources
from typing import Any

import numpy as np
import pandas as pd

from inference import fit
from tests.support import oracle
from tests.support.compiles import count_compilations_in_second_process

EQUIVALENT_FORMULAS = {
    "exponential-decay": "a*exp(-x/b) + c",
    "michaelis-menten": "v*x/(k + x)",
    "dose-response": "b + (t - b)/(1 + (x/c)^h)",
    "logistic-growth": "k/(1 + exp(-r*(x - m)))",
    "gaussian-peak": "a*exp(-(x - m)^2/(2*w^2)) + c",
    "line": "a + b*x",
}


def time_fits(frame: pd.DataFrame, seed_count: int, **options: Any) -> tuple[float, float]:
    """Return the mean CPU seconds and wall seconds of `seed_count` fits."""
    times = []
    for seed in range(seed_count):
        cpu_start, wall_start = time.process_time(), time.perf_counter()
        if not fit(frame, seed=seed, **options).converged:
            raise SystemExit(f"Not converged: {options}")
        times.append((time.process_time() - cpu_start, time.perf_counter() - wall_start))
    return statistics.mean(cpu_seconds for cpu_seconds, _ in times), statistics.mean(
        wall_seconds for _, wall_seconds in times
    )


def simulate_curve_data(curve: str, point_count: int) -> pd.DataFrame:
    """Return columns x and y from `curve`, with noise of SD 0.3, and ten times that at every 20th point."""
    rng = np.random.default_rng(point_count)
    x = rng.uniform(0.5, 10, point_count)
    noise = rng.normal(0, 0.3, point_count) * np.where(np.arange(point_count) % 20, 1, 10)
    return pd.DataFrame({"x": x, "y": oracle.CURVES[curve](x, **oracle.TRUE_VALUES[curve]) + noise})


def main() -> None:
    compile_count = count_compilations_in_second_process()
    print(f"Kernels compiled by a second process: {compile_count}\n\n| Default fit | CPU s | Wall s |\n|---|---|---|")
    zebrafish, light_curve = (
        pd.read_csv(str(resources.files("assets") / "examples" / f"{name}.csv"))
        for name in ("zebrafish", "light_curve")
    )
    sinusoid_options = {
        "y": "mag",
        "x": "time",
        "error": "mag_err",
        "curve": "sinusoid",
        "priors": {"period": "uniform(10,200)"},
    }
    timings = {"zebrafish": time_fits(zebrafish, 20), "light curve": time_fits(light_curve, 20, **sinusoid_options)}
    timings |= {
        f"line, {point_count:,} points": time_fits(simulate_curve_data("line", point_count), 3, x="x")
        for point_count in (100_000, 1_000_000)
    }
    for name, (cpu_seconds, wall_seconds) in timings.items():
        print(f"| {name} | {cpu_seconds:.3f} | {wall_seconds:.3f} |")
    *_, small_fit_seconds, large_fit_seconds = timings.values()
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    cpu_ratio = large_fit_seconds[0] / small_fit_seconds[0]
    print(f"\nTen times the points take {cpu_ratio:.1f} times the CPU time. Peak memory: {peak_mb:.0f} MB.")

    print("\n| Formula | Time ratio to the built-in curve, 40 points | 2,000 points |\n|---|---|---|")
    for curve, formula in EQUIVALENT_FORMULAS.items():
        cases = [
            (simulate_curve_data(curve, point_count), seed_count) for point_count, seed_count in ((40, 15), (2000, 3))
        ]
        ratios = [
            time_fits(*case, x="x", formula=formula)[0] / time_fits(*case, x="x", curve=curve)[0] for case in cases
        ]
        print(f"| `{formula}` | {ratios[0]:.1f} | {ratios[1]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
