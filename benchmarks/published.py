"""Fits of public data sets, compared with their published results.

Run: python -m benchmarks.published FOLDER   (the period comparison needs the `bench` group)

The directory FOLDER holds robust/, curves/, posteriordb/, nist/ and periodic/, with the files named below.
docs/measurements.md gives their sources.
"""

import re
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from inference import fit
from inference.pipeline import compile_kernels

OUTLIER_CASES = [  # file, options, rows that must be flagged
    ("newcomb", {"y": "dat"}, [2, 54]),
    ("chem", {"y": "dat"}, [17]),
    ("vanderplas2014_line", {"y": "y", "x": "x", "error": "e"}, [2, 6, 19]),
    ("phones", {"y": "calls", "x": "year"}, [15, 16, 17, 18, 19, 20]),
    ("starsCYG", {"y": "log.light", "x": "log.Te", "likelihood": "background"}, [11, 20, 30, 34]),
]
FLAT_PRIORS = {"intercept": "uniform(-1e4,1e4)", "slope": "uniform(-1e4,1e4)", "sigma": "uniform(0,1e4)"}
MICHAELIS_MENTEN_OPTIONS = {"y": "rate", "x": "conc", "curve": "michaelis-menten"}
ESTIMATE_CASES: list[
    tuple[str, dict[str, Any], dict[str, tuple[float, float]]]
] = [  # value and its SD or standard error
    (
        "posteriordb/mesquite",
        {"y": "log_weight", "x": "log_canopy_volume", "priors": FLAT_PRIORS},
        {"intercept": (5.171, 0.086), "slope": (0.722, 0.056), "sigma": (0.427, 0.048)},
    ),
    (
        "posteriordb/kilpisjarvi_mod",
        {
            "y": "y",
            "x": "x",
            "priors": FLAT_PRIORS | {"intercept": "normal(9.3129,100)", "slope": "normal(0,0.033333)"},
        },
        {"intercept": (-60.7, 30.0), "slope": (0.01758, 0.00752), "sigma": (1.132, 0.108)},
    ),
    (
        "curves/Puromycin",
        MICHAELIS_MENTEN_OPTIONS | {"where": {"state": "treated"}},
        {"vmax": (212.7, 6.9), "km": (0.0641, 0.0083)},
    ),
    (
        "curves/Puromycin",
        MICHAELIS_MENTEN_OPTIONS | {"where": {"state": "untreated"}},
        {"vmax": (160.3, 6.5), "km": (0.0477, 0.0078)},
    ),
    (
        "curves/ryegrass",
        {"y": "rootl", "x": "conc", "curve": "dose-response"},
        {"hill": (2.98, 0.47), "bottom": (0.48, 0.21), "top": (7.79, 0.19), "ec50": (3.06, 0.19)},
    ),
    (
        "curves/DNase",
        {"y": "density", "x": "conc", "where": {"Run": 1}, "curve": "dose-response"},
        {"bottom": (-0.008, 0.017), "top": (2.38, 0.11), "ec50": (4.513, 0.46)},
    ),
    (
        "curves/wtloss",
        {"y": "Weight", "x": "Days", "formula": "b0 + b1*2^(-x/th)"},
        {
            "b0": (81.37, np.nan),
            "b1": (102.68, np.nan),
            "th": (141.91, np.nan),
        },  # no published errors; uses the posterior SD
    ),
    (
        "curves/BOD",
        {"y": "demand", "x": "Time", "formula": "A*(1 - exp(-k*x))"}
        | {"priors": {"A": "loguniform(1,1000)", "k": "loguniform(0.001,100)"}},
        {"A": (19.1, 2.5), "k": (0.533, 0.2)},
    ),
]


def compare_outliers(data_directory: Path) -> None:
    print("| Data | Published rows | Flagged |\n|---|---|---|")
    for name, options, rows in OUTLIER_CASES:
        points = fit(data_directory / "robust" / f"{name}.csv", **options).points
        print(f"| {name} | {', '.join(map(str, rows))} | {', '.join(map(str, points.row[points.flagged]))} |")


def compare_estimates(data_directory: Path) -> None:
    print("\n| Data | Converged | Largest gap, in their errors | SD ratio |\n|---|---|---|---|")
    for name, options, published in ESTIMATE_CASES:
        result = fit(data_directory / f"{name}.csv", likelihood="gaussian", ess=10_000, **options)
        differences, sd_ratios = [], []
        for parameter, (value, error) in published.items():
            summary = result.parameters[parameter]
            is_posterior = name.startswith("posteriordb")
            differences.append(
                abs((summary.mean if is_posterior else summary.median) - value) / (error if error > 0 else summary.sd)
            )
            sd_ratios += [summary.sd / error] * is_posterior
        label = " ".join(map(str, [name, *options.get("where", {}).values()]))
        ratio_range = f"{min(sd_ratios):.2f} to {max(sd_ratios):.2f}" if sd_ratios else ""
        print(f"| {label} | {result.converged} | {max(differences):.2f} | {ratio_range} |")


def compare_nist_values(data_directory: Path) -> None:
    print(
        "\n| NIST problem | Converged | Largest gap, in SDs | All in the 95% interval | CPU s |\n|---|---|---|---|---|"
    )
    certified = pd.read_csv(data_directory / "nist" / "certified.csv")
    for problem in pd.read_csv(data_directory / "nist" / "problems.csv").itertuples():
        rows = list(certified[certified.dataset == problem.dataset].itertuples())
        formula = re.sub(r".*y =|\+\s*e\s*$", "", problem.model)
        priors = {row.parameter: f"normal({row.start2},{abs(row.start2)})" for row in rows}
        start_time = time.process_time()
        result = fit(
            data_directory / "nist" / f"{problem.dataset}.csv",
            x="x",
            y="y",
            formula=formula,
            priors=priors,
            likelihood="gaussian",
        )
        seconds, summaries = time.process_time() - start_time, result.parameters
        max_difference = max(abs(summaries[row.parameter].median - row.certified) / row.certified_sd for row in rows)
        is_covered = all(
            summaries[row.parameter].lower < row.certified < summaries[row.parameter].upper for row in rows
        )
        print(
            f"| {problem.dataset} | {result.converged} | {max_difference:.2f} | {is_covered} | {seconds:.2f} |",
            flush=True,
        )


def compare_periods(data_directory: Path, contaminated_repeat_count: int = 3) -> None:
    from astropy.timeseries import LombScargle

    print(
        "\n| RR Lyrae | Fits | Right | Converged | astropy right | CPU s | astropy s | Slowest ratio |\n"
        + "|---" * 8
        + "|"
    )
    stars = pd.read_csv(data_directory / "periodic" / "periods.csv").query("type.str.startswith('RR')")
    rng = np.random.default_rng(0)
    for name, outlier_fraction, repeat_count in (
        ("as observed", 0.0, 1),
        ("10% of nights shifted", 0.1, contaminated_repeat_count),
    ):
        rows = []
        for star in list(stars.itertuples()) * repeat_count:
            frame = pd.read_csv(data_directory / "periodic" / star.file)
            outlier_indices = rng.choice(len(frame), round(outlier_fraction * len(frame)), replace=False)
            frame.loc[outlier_indices, "mag"] += rng.normal(0, 1.5, len(outlier_indices))
            start_time = time.process_time()
            options = {"curve": "sinusoid", "harmonics": 3, "priors": {"period": "loguniform(0.2,1.2)"}}
            result = fit(frame, x="mjd", y="mag", error="mag_err", **options)
            fit_end_time = time.process_time()
            periodogram = LombScargle(frame.mjd, frame.mag, frame.mag_err, nterms=3)
            frequency, power = periodogram.autopower(minimum_frequency=1 / 1.2, maximum_frequency=1 / 0.2)
            estimated_periods = np.array([result.parameters["period"].median, 1 / frequency[power.argmax()]])
            is_correct, is_astropy_correct = np.abs(estimated_periods / star.period_days - 1) < 0.001
            rows.append(
                (
                    is_correct,
                    result.converged,
                    is_astropy_correct,
                    fit_end_time - start_time,
                    time.process_time() - fit_end_time,
                )
            )
        table = np.array(rows)
        counts = " | ".join(f"{count:.0f}" for count in table[:, :3].sum(axis=0))
        seconds = " | ".join(f"{mean:.2f}" for mean in table[:, 3:].mean(axis=0))
        max_time_ratio = (table[:, 3] / table[:, 4]).max()
        print(
            f"| {name} | {len(rows)} | {counts} | {seconds} | {max_time_ratio:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    compile_kernels()
    for print_comparison in (compare_outliers, compare_estimates, compare_nist_values, compare_periods):
        print_comparison(Path(sys.argv[1]))
