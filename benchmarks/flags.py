"""False-flag rates on clean data and miss rates on simulated outliers, for the defaults and for ROUT at Q = 1%.

Run: python -m benchmarks.flags [SETS]        (about 5 minutes for the default 2,000 data sets per row)
     python -m benchmarks.flags SETS LIKELIHOOD   prints the thresholds that 1.4% of clean sets exceed
"""

import sys
from typing import Any

import numpy as np
import pandas as pd

from inference import fit
from inference.models.likelihoods import THRESHOLD_SIZES
from inference.results.rout import find_rout_outliers

CLEAN_SIZES = (3, 4, 5, 7, 10, 20, 50, 100, 1000)
OUTLIER_CASES = ((10, 1), (10, 2), (24, 2), (24, 4), (50, 5), (100, 1), (100, 20))  # (points, outliers)


def compute_outlier_flags(y: Any) -> tuple[Any, Any, bool]:
    """Return Steadfit's outlier flags for `y`, ROUT's flags, and whether a warning suggests the log scale."""
    result = fit(pd.DataFrame({"y": y}))
    group = result.groups[0]
    return group.flagged, find_rout_outliers(group), any(warning.remedy == {"log": True} for warning in result.warnings)


def print_false_flag_rates(dataset_count: int, rng: np.random.Generator) -> None:
    print("| Clean data | n | Sets with a flag | ROUT | Log scale suggested |\n|---|---|---|---|---|")
    rows = [("Gaussian", point_count, None) for point_count in CLEAN_SIZES] + [
        (f"Lognormal, log-SD {sd}", 20, sd) for sd in (0.5, 1)
    ]
    for name, point_count, sd in rows:
        results = [
            compute_outlier_flags(rng.lognormal(0, sd, point_count) if sd else rng.normal(size=point_count))
            for _ in range(dataset_count)
        ]
        flag_rate, rout_rate, log_rate = np.mean(
            [(flags.any(), rout_flags.any(), suggests_log) for flags, rout_flags, suggests_log in results], axis=0
        )
        log_cell = f"{log_rate:.0%}" if sd else ""
        print(f"| {name} | {point_count} | {flag_rate:.1%} | {rout_rate:.1%} | {log_cell} |", flush=True)


def print_miss_rates(dataset_count: int, rng: np.random.Generator) -> None:
    header_cells = " | ".join(f"{outlier_count} of {point_count}" for point_count, outlier_count in OUTLIER_CASES)
    print(
        f"\n| Outliers missed | {header_cells} | All outliers | Mean of columns |\n{'|---' * (len(OUTLIER_CASES) + 3)}|"
    )
    for name, mean, sd, signs in (("mean 0, both sides", 0, 1, (-1, 1)), ("mean 100, SD 15, high side", 100, 15, (1,))):
        miss_rates = np.zeros((2, len(OUTLIER_CASES)))
        for case_index, (point_count, outlier_count) in enumerate(OUTLIER_CASES):
            for _ in range(dataset_count):
                z_scores = np.r_[
                    rng.uniform(4, 8, outlier_count) * rng.choice(signs, outlier_count),
                    rng.normal(size=point_count - outlier_count),
                ]
                miss_rates[:, case_index] += [
                    1 - flags[:outlier_count].mean() for flags in compute_outlier_flags(mean + sd * z_scores)[:2]
                ]
        for method, row in zip(("Steadfit", "ROUT"), miss_rates / dataset_count, strict=True):
            pooled_rate = np.average(row, weights=[outlier_count for _, outlier_count in OUTLIER_CASES])
            print(
                f"| {method}, {name} | " + " | ".join(f"{rate:.1%}" for rate in (*row, pooled_rate, row.mean())) + " |",
                flush=True,
            )


def print_thresholds(dataset_count: int, likelihood: str, rng: np.random.Generator) -> None:
    for point_count in THRESHOLD_SIZES:
        frames = (pd.DataFrame({"y": rng.normal(size=point_count)}) for _ in range(dataset_count))
        max_probabilities = [fit(frame, likelihood=likelihood, ess=1000).groups[0].p_outlier.max() for frame in frames]
        print(point_count, np.quantile(max_probabilities, 0.986).round(4), flush=True)


if __name__ == "__main__":
    dataset_count, rng = int(sys.argv[1]) if len(sys.argv) > 1 else 2000, np.random.default_rng(0)
    if len(sys.argv) > 2:
        print_thresholds(dataset_count, sys.argv[2], np.random.default_rng(1))
    else:
        print_false_flag_rates(dataset_count, rng)
        print_miss_rates(dataset_count // 4, rng)
