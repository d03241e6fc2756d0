"""Time and memory of `steadfit batch` on series of 20 points, against a PyMC and nutpie loop.

Run: python -m benchmarks.batch [SERIES]   (needs the `bench` group; the default is 10,000 series)
"""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks import peer
from benchmarks.speed import MIXTURE_PRIORS
from inference.pipeline import compile_kernels

TARGET_ESS, POINT_COUNT = 4000, 20
PRIORS = {"mu": "normal(0,20)"} | MIXTURE_PRIORS
PEER_SERIES_COUNT = 40  # the loop's cost for a series does not depend on the number of series


def simulate_screen(series_count: int) -> pd.DataFrame:
    """Return a long-form table of `series_count` normal series, with 5% outliers of ten times the SD."""
    rng = np.random.default_rng(0)
    shape = series_count, POINT_COUNT
    noise = rng.normal(size=shape) * np.where(rng.random(shape) < 0.05, 10, 1)
    values = rng.normal(0, 5, (series_count, 1)) + noise
    return pd.DataFrame({"compound": np.repeat(np.arange(series_count), POINT_COUNT), "y": values.ravel()})


def run_batch_command(input_path: Path, worker_count: int) -> tuple[float, float, pd.DataFrame]:
    """Return the command's wall seconds, the peak RSS of its largest process in MB, and its summary table."""
    output_directory = Path(tempfile.mkdtemp(dir=input_path.parent))
    command = [sys.executable, "-m", "app", "batch", input_path, "--group", "compound", "--out", output_directory]
    command += [
        f"--workers={worker_count}",
        f"--ess={TARGET_ESS}",
        *(f"--prior={name}={prior}" for name, prior in PRIORS.items()),
    ]
    start_time, peak_bytes, process = time.perf_counter(), 0, psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            peak_bytes = max(peak_bytes, *(member.memory_info().rss for member in (process, *process.children())))
        time.sleep(0.2)
    if process.returncode:
        raise SystemExit("steadfit batch failed")
    return time.perf_counter() - start_time, peak_bytes / 1e6, pd.read_csv(output_directory / "summary.csv")


def time_peer_loop(frame: pd.DataFrame, summary: pd.DataFrame) -> tuple[float, float]:
    """Return the peer's CPU seconds per series at `TARGET_ESS`, and the largest difference of means in posterior SDs.

    The time excludes compilation, data replacement, diagnostics and outlier probabilities.
    """
    values, parameter_names = frame["y"].to_numpy().reshape(-1, POINT_COUNT)[:PEER_SERIES_COUNT], list(PRIORS)
    compiled_model = peer.compile_model("constant", "mixture", PRIORS, 0.0, values[0])
    pilot_ess = statistics.median(
        peer.sample_posterior(compiled_model.with_data(y=y), parameter_names, 1000, 0)[1] for y in values[:5]
    )
    peer_runs = [
        peer.sample_posterior(compiled_model.with_data(y=y), parameter_names, int(1000 * TARGET_ESS / pilot_ess), 1)
        for y in values
    ]
    differences = [
        abs(means["mu"] - summary["mu_mean"][index]) / summary["mu_sd"][index]
        for index, (*_, means) in enumerate(peer_runs)
    ]
    return statistics.median(seconds * TARGET_ESS / ess for seconds, ess, _ in peer_runs), max(differences)


def main(series_count: int) -> None:
    compile_kernels()
    frame = simulate_screen(series_count)
    with tempfile.TemporaryDirectory() as directory:
        frame.to_parquet(full_path := Path(directory, "whole.parquet"))
        frame[: len(frame) // 10].to_parquet(tenth_path := Path(directory, "tenth.parquet"))
        serial_seconds, peak_mb, summary = run_batch_command(full_path, 1)
        parallel_seconds, _, parallel_summary = run_batch_command(full_path, 2)
        _, tenth_peak_mb, _ = run_batch_command(tenth_path, 1)
    peer_seconds, max_difference = time_peer_loop(frame, summary)
    converged_count = summary["converged"].sum()
    print(f"{series_count:,} series of {POINT_COUNT} points, {os.cpu_count()} cores; {converged_count:,} converged")
    series_seconds, speedup = serial_seconds / series_count, serial_seconds / parallel_seconds
    print(f"One worker: {serial_seconds:.1f} s, or {1000 * series_seconds:.1f} ms a series, with start-up and files")
    print(f"PyMC and nutpie: {1000 * peer_seconds:.0f} ms a series; ratio {peer_seconds / series_seconds:.1f}")
    print(f"The largest difference between the samplers' posterior means: {max_difference:.3f} posterior SDs")
    print(f"Two workers: {parallel_seconds:.1f} s; speedup {speedup:.2f}")
    print(f"Same summary on one and two workers: {summary.equals(parallel_summary)}")
    print(f"Peak memory: {peak_mb:.0f} MB, and {tenth_peak_mb:.0f} MB for a tenth of the series")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
