"""Simulation-based calibration of every curve and likelihood, and the accuracy of the reported ESS.

Run: python -m benchmarks.calibration [SETS]   (about 8 minutes for the default 200 data sets per curve and likelihood)
"""

import sys
from importlib import resources
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from inference import fit
from inference.models.likelihoods import LIKELIHOODS
from tests.support import oracle

NOISE_PRIORS = {
    "sigma": "loguniform(0.15,0.6)",
    "sigma_bad": "loguniform(0.4,6)",
    "f_bad": "beta(2,12)",
    "nu": "loguniform(2,30)",
    "mu_bad": "normal(5,3)",
}


def create_priors(curve: str, likelihood: str) -> dict[str, str]:
    """Alternate normal and uniform priors around the true values, because the sampler treats them differently."""
    priors = {
        name: f"uniform({value - abs(value) / 2},{value + abs(value) / 2})"
        if index % 2
        else f"normal({value},{abs(value) / 6})"
        for index, (name, value) in enumerate(oracle.TRUE_VALUES[curve].items())
    }
    if "phase" in priors:
        priors["phase"] = f"uniform(0,{2 * np.pi})"
    return priors | {parameter.name: NOISE_PRIORS[parameter.name] for parameter in LIKELIHOODS[likelihood].parameters}


def simulate_ranks(
    curve: str, likelihood: str, dataset_count: int, rng: np.random.Generator, ess: int = 400
) -> pd.DataFrame:
    """Simulate data from the priors with SciPy, fit them, and return the fraction of draws below each true value.

    The table has one row per data set and one column per parameter. For a correct sampler, each column is uniform.
    """
    priors, rows = create_priors(curve, likelihood), []
    prior_draws = pd.DataFrame(
        {name: oracle.create_scipy_prior(prior).rvs(2 * dataset_count + 20, rng) for name, prior in priors.items()}
    )
    prior_draws = prior_draws[prior_draws.get("sigma_bad", np.inf) > prior_draws["sigma"]]
    for index, truth in enumerate(prior_draws.to_dict("records")[:dataset_count]):
        x, error = rng.uniform(0.5, 10, 20), rng.uniform(0.1, 0.4, 20) * (index % 2)
        curve_values = {name: truth[name] for name in oracle.TRUE_VALUES[curve]}
        noise_values = {name: value for name, value in truth.items() if name not in curve_values}
        components = oracle.create_components(
            likelihood, oracle.CURVES[curve](x, **curve_values), error, **noise_values
        )
        y = np.where(
            rng.random(20) < components[0][0],
            *(components[component_index][1].rvs(20, rng) for component_index in (0, -1)),
        )
        options = {"curve": curve, "likelihood": likelihood, "priors": priors, "error": "e" if index % 2 else None}
        draws = fit(pd.DataFrame({"x": x, "y": y, "e": error}), x="x", y="y", ess=ess, seed=index, **options).draws
        rows.append(
            {
                name: ((draws[name] % (2 * np.pi) if name == "phase" else draws[name]) < value).mean()
                for name, value in truth.items()
            }
        )
    return pd.DataFrame(rows)


def compute_coverage(values: Any, interval_mass: float) -> float:
    """Return the fraction of the ranks in `values` that lie in the central interval of `interval_mass`."""
    return float((np.abs(np.asarray(values) - 0.5) < interval_mass / 2).mean())


def compute_min_uniformity_p(rank_table: pd.DataFrame) -> float:
    """Return the smallest Bonferroni-corrected KS p-value of uniformity, over each column and 2 |column - 0.5|."""
    columns = [values for name in rank_table for values in (rank_table[name], 2 * (rank_table[name] - 0.5).abs())]
    return min(1.0, len(columns) * min(float(stats.kstest(values, "uniform").pvalue) for values in columns))


def compute_variance_ratios(frame: pd.DataFrame, seed_count: int, **options: Any) -> pd.Series:
    """Return the variance of each posterior mean over `seed_count` seeds, divided by the mean of sd² / ess."""
    summaries_by_seed = [fit(frame, seed=seed, **options).parameters for seed in range(seed_count)]
    means = pd.DataFrame(
        [{name: summary.mean for name, summary in summaries.items()} for summaries in summaries_by_seed]
    )
    implied_variances = pd.DataFrame(
        [{name: summary.sd**2 / summary.ess for name, summary in summaries.items()} for summaries in summaries_by_seed]
    )
    return means.var() / implied_variances.mean()


def main(dataset_count: int) -> None:
    print("| Curve | Sets | In the 68% interval | In the 95% interval | Least p of uniformity |\n|---|---|---|---|---|")
    rng = np.random.default_rng(0)
    for curve in oracle.CURVES:
        rank_tables = [simulate_ranks(curve, likelihood, dataset_count, rng) for likelihood in LIKELIHOODS]
        pooled_ranks = np.concatenate([rank_table.to_numpy().ravel() for rank_table in rank_tables])
        coverage_cells = " | ".join(
            f"{compute_coverage(pooled_ranks, interval_mass):.1%}" for interval_mass in (0.68, 0.95)
        )
        min_p = min(1, len(rank_tables) * min(map(compute_min_uniformity_p, rank_tables)))
        print(f"| {curve} | {dataset_count * len(rank_tables)} | {coverage_cells} | {min_p:.2f} |", flush=True)

    print("\n| Fit, 600 seeds | Least and greatest variance ratio |\n|---|---|")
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
    cases = [(f"zebrafish, {name}", zebrafish, {"likelihood": name}) for name in LIKELIHOODS] + [
        ("light curve", light_curve, sinusoid_options)
    ]
    for name, frame, options in cases:
        ratios = compute_variance_ratios(frame, 600, **options)
        print(f"| {name} | {ratios.min():.2f} to {ratios.max():.2f} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
