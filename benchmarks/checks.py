"""How often the model checks warn on clean data, and how often each detects a clear misspecification.

Run: python -m benchmarks.checks [SETS]   (about 2 minutes for the default 300 data sets per row)
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from inference import fit

Case = Callable[[np.random.Generator], tuple[dict[str, Any], dict[str, Any]]]  # returns columns and fit options


def create_column_case(simulate_values: Callable[[np.random.Generator], Any], **options: Any) -> Case:
    return lambda rng: ({"y": simulate_values(rng)}, options)


def create_curve_case(
    point_count: int,
    compute_mean: Callable[[Any], Any],
    compute_sd: Callable[[Any], Any] = np.ones_like,
    **options: Any,
) -> Case:
    def simulate_dataset(rng: np.random.Generator) -> tuple[dict[str, Any], dict[str, Any]]:
        x = rng.uniform(0.1, 10, point_count)
        return {
            "x": x,
            "y": compute_mean(x) + compute_sd(x) * rng.normal(size=point_count),
            "e": np.ones(point_count),
        }, {"x": "x", **options}

    return simulate_dataset


CLEAN_CASES: dict[str, Case] = {
    **{
        f"one column, n = {point_count}": create_column_case(
            lambda rng, point_count=point_count: rng.normal(100, 15, point_count)
        )
        for point_count in (6, 12, 30, 100, 1000)
    },
    "one column with two outliers, n = 24": create_column_case(
        lambda rng: rng.normal(100, 10, 24) + np.r_[70, 80, np.zeros(22)]
    ),
    **{
        f"line, n = {point_count}": create_curve_case(point_count, lambda x: 5 + 2 * x) for point_count in (10, 30, 200)
    },
    "line with errors and a fair prior, n = 30": create_curve_case(
        30, lambda x: 2 * x, error="e", priors={"slope": "normal(1.5,1)"}
    ),
    "sinusoid with errors, n = 40": create_curve_case(40, lambda x: 4 * np.sin(2 * x), curve="sinusoid", error="e"),
    "Michaelis-Menten, n = 24": create_curve_case(24, lambda x: 30 * x / (2 + x), curve="michaelis-menten"),
}

MISSPECIFIED_CASES: dict[tuple[str, str], Case] = {
    ("prior-bound", "the prior ends at the mean of the data, n = 20"): create_column_case(
        lambda rng: (y := rng.normal(size=20)) - y.mean(), priors={"mu": "uniform(-10,0)"}
    ),
    ("prior-conflict", "the prior is 5 of its SDs off, n = 20"): create_column_case(
        lambda rng: rng.normal(10, 1, 20), priors={"mu": "normal(5,1)"}
    ),
    ("wrong-curve", "a line through a parabola, n = 30"): create_curve_case(30, lambda x: 0.4 * x**2),
    ("wrong-curve", "one sine through a sawtooth, n = 60"): create_curve_case(
        60, lambda x: 12 * (x / 2.3 % 1), curve="sinusoid"
    ),
    ("scatter-grows", "scatter of 10% of the signal, n = 100"): create_curve_case(
        100, lambda x: 5 * x, lambda x: x / 2
    ),
    ("skewed", "lognormal, log-SD 0.8, n = 40"): create_column_case(lambda rng: rng.lognormal(0, 0.8, 40)),
    ("skewed", "exponential, through zero and downwards, n = 100"): create_column_case(
        lambda rng: 1 - rng.exponential(1, 100)
    ),
    ("two-populations", "two clusters 6 SD apart, n = 40"): create_column_case(
        lambda rng: rng.normal(50, 1, 40) + 6 * (np.arange(40) % 2)
    ),
    ("errors-too-small", "scatter of twice the errors, n = 40"): create_curve_case(
        40, lambda x: x, lambda x: 2 + 0 * x, error="e"
    ),
    ("many-suspects", "35% scattered far and wide, n = 40"): create_column_case(
        lambda rng: rng.normal(size=40) + np.r_[rng.uniform(6, 30, 14) * rng.choice([-1, 1], 14), np.zeros(26)]
    ),
    ("too-few", "three values"): create_column_case(lambda rng: rng.normal(size=3)),
}


def simulate_warning_codes(case: Case, dataset_count: int) -> list[set[str]]:
    """Fit `dataset_count` simulations of `case`, and return the warning codes of each."""
    rng = np.random.default_rng(0)
    datasets = (case(rng) for _ in range(dataset_count))
    return [
        {warning.code for warning in fit(pd.DataFrame(columns), y="y", ess=1000, **options).warnings}
        for columns, options in datasets
    ]


def main(dataset_count: int) -> None:
    print("| Clean data | Sets with any warning |\n|---|---|")
    for name, case in CLEAN_CASES.items():
        warning_rate = np.mean([bool(codes) for codes in simulate_warning_codes(case, dataset_count)])
        print(f"| {name} | {warning_rate:.1%} |", flush=True)
    print("\n| Warning | Clear case | Caught |\n|---|---|---|")
    for (code, name), case in MISSPECIFIED_CASES.items():
        detection_rate = np.mean([code in codes for codes in simulate_warning_codes(case, dataset_count)])
        print(f"| `{code}` | {name} | {detection_rate:.0%} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 300)
