"""Comparisons of likelihoods and curves, their verdicts, and their frequentist baselines."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from inference import Analysis, InputError, compare, fit
from inference.core.cancellation import CancelledError, cancellation_scope
from inference.explore.baselines import compute_baselines
from inference.explore.compare import stream_comparison
from inference.models.likelihoods import LIKELIHOODS
from support import oracle
from support.samples import fit_xy, load_example, simulate_curve_data


def get_interval(estimate):
    return estimate.lower, estimate.upper


@pytest.fixture(scope="module")
def zebrafish_comparison():
    return compare(load_example("zebrafish.csv"), y="activity")


def test_each_likelihood_matches_a_separate_fit(zebrafish_comparison):
    models = {model["likelihood"]: model for model in zebrafish_comparison.to_dict()["models"]}
    assert models.keys() == LIKELIHOODS.keys()
    separate_fit = fit(load_example("zebrafish.csv"), y="activity", likelihood="cauchy")
    assert models["cauchy"]["estimates"]["mu"]["value"] == separate_fit.parameters["mu"].median
    assert [name for name, model in models.items() if model["loo"]["clearly_worse"]] == ["gaussian"]


def test_verdict_names_the_differing_likelihood_and_no_best_model(zebrafish_comparison):
    assert zebrafish_comparison.verdict.startswith("The conclusion depends on the likelihood: mu is 18.")
    assert "Gaussian predicts the data clearly worse" in zebrafish_comparison.verdict
    assert "best" not in zebrafish_comparison.verdict


def test_likelihoods_agree_on_data_without_outliers():
    verdict = compare(pd.DataFrame({"y": stats.norm.ppf(np.linspace(0.03, 0.97, 15))})).verdict
    assert "does not depend" in verdict
    assert "best" not in verdict


@pytest.mark.slow
def test_models_are_not_ranked_with_too_few_observations():
    result = compare(pd.DataFrame({"y": [10.1, 9.9, 10.0, 10.2, 9.8, 1e9]}), ess=200)
    assert "too few points to rank" in result.verdict
    assert "e+08 under Gaussian" in result.verdict
    assert not any(summary.is_clearly_worse for summary in result.loo_summaries.values())


def test_contrast_masked_by_an_outlier_depends_on_the_likelihood():
    a = stats.norm.ppf(np.linspace(0.05, 0.95, 12))
    frame = pd.DataFrame({"y": np.r_[a, 25, a + 2], "g": ["a"] * 13 + ["b"] * 12})
    verdict = compare(frame, y="y", group="g").verdict
    assert "depends on the likelihood: mu[b] - mu[a]" in verdict
    assert "under Gaussian" in verdict


def test_cli_output_matches_the_api(zebrafish_comparison, steadfit, tmp_path):
    load_example("zebrafish.csv").to_csv(path := tmp_path / "fish.csv", index=False)
    assert json.loads(steadfit("compare", path, "--y", "activity", "--json").out) == zebrafish_comparison.to_dict()
    text = steadfit("compare", path, "--y", "activity").out
    assert zebrafish_comparison.verdict in text
    assert "ROUT" in text
    assert "6, 11, 16" in text
    invalid_run = steadfit("compare", path, "--y", "activity", "--against", "lien")
    assert invalid_run.status == 2
    assert "no curve 'lien'" in invalid_run.err


def test_baselines_are_t_intervals_with_and_without_outliers(zebrafish_comparison):
    y, (mean_row, rout_row) = load_example("zebrafish.csv")["activity"], zebrafish_comparison.table_rows[-2:]
    assert zebrafish_comparison.get_flagged_row_numbers(mean_row) == []
    assert zebrafish_comparison.get_flagged_row_numbers(rout_row) == [6, 11, 16]
    for row, retained_y in ((mean_row, y), (rout_row, y.drop([5, 10, 15]))):
        assert get_interval(row.estimates["mu"]) == pytest.approx(
            stats.ttest_1samp(retained_y, 0).confidence_interval(), rel=1e-3
        )


@pytest.mark.parametrize("log", [False, True])
def test_baseline_contrast_is_the_welch_interval(log):
    rng = np.random.default_rng(0)
    a, b = rng.lognormal(2, 0.1, 6), rng.lognormal(2.3, 0.3, 11)
    result = fit(pd.DataFrame({"y": np.r_[a, b], "g": ["a"] * 6 + ["b"] * 11}), y="y", group="g", log=log)
    transform, inverse = (np.log, np.exp) if log else (np.asarray, np.asarray)
    expected = inverse(stats.ttest_ind(transform(b), transform(a), equal_var=False).confidence_interval())
    assert get_interval(compute_baselines(result)[0].estimates[f"mu[b] {'/' if log else '-'} mu[a]"]) == pytest.approx(
        expected, rel=1e-3
    )


@pytest.mark.parametrize("curve", [name for name in oracle.CURVES if name != "constant"])
def test_least_squares_intervals_match_scipy(curve):
    (x, y), true_values = simulate_curve_data(curve), oracle.TRUE_VALUES[curve]
    optimum, covariance = optimize.curve_fit(oracle.CURVES[curve], x, y, list(true_values.values()))
    estimates = compute_baselines(fit_xy(x, y, curve=curve, ess=200))[0].estimates
    for name, value, error in zip(true_values, optimum, np.sqrt(np.diag(covariance)), strict=True):
        expected = stats.t.interval(0.95, len(x) - len(true_values), value, error)
        assert get_interval(estimates[name]) == pytest.approx(expected, abs=0.05 * error)


def test_true_curve_ranks_first_and_its_priors_do_not_apply_to_other_curves():
    x, y = simulate_curve_data("exponential-decay")
    options = {"curve": "exponential-decay", "priors": {"amplitude": "uniform(5,12)", "f_bad": "beta(1,20)"}}
    result = compare(pd.DataFrame({"x": x, "y": y}), x="x", y="y", against=["line", "exponential-growth"], **options)
    assert "depends on the curve" in result.verdict
    assert "Exponential decay predicts the data clearly best" in result.verdict
    assert result.fits["Exponential growth"].analysis.priors == {"f_bad": "beta(1,20)"}


def test_redundant_term_changes_neither_conclusion_nor_ranking():
    x = np.linspace(0, 10, 30)
    verdict = compare(pd.DataFrame({"x": x, "y": x + np.sin(40 * x)}), x="x", y="y", against="polynomial").verdict
    assert "does not depend on the curve" in verdict
    assert "none predicts" in verdict


def test_curve_that_cannot_be_fitted_is_omitted_with_a_warning():
    x, y = simulate_curve_data("line")
    result = compare(pd.DataFrame({"x": x - 5, "y": y}), x="x", y="y", against=["power-law"])
    assert "nothing to compare" in result.verdict
    assert "negative x" in result.warnings[0].message


def test_prior_applies_to_every_likelihood_with_its_parameter():
    frame = pd.DataFrame({"y": [1.0, 2.1, 2.9, 1.7, 2.4, 2.2]})
    fits = compare(frame, priors={"nu": "fixed(4)"}).fits
    assert [label for label, result in fits.items() if result.analysis.priors] == ["Student-t"]
    with pytest.raises(InputError, match="no parameter 'mew'"):
        compare(frame, priors={"mew": "normal(0,1)"})


@pytest.mark.parametrize("step_count", [0, 3, 7])
def test_cancelled_comparison_yields_no_result(step_count):
    steps = []
    with pytest.raises(CancelledError), cancellation_scope(lambda: len(steps) >= step_count):
        for step in stream_comparison(load_example("zebrafish.csv"), Analysis(y="activity")):
            steps.append(step)
    assert len(steps) == step_count
    assert all(isinstance(step, float) for step in steps)


def test_curve_option_applies_to_the_compared_curve_that_accepts_it():
    frame = pd.DataFrame(dict(zip("xy", simulate_curve_data("polynomial"), strict=True)))
    options = {"x": "x", "y": "y", "curve": "line", "degree": 3, "ess": 200}
    assert "c3" in compare(frame, against="polynomial", **options).fits["Polynomial"].parameters
    with pytest.raises(InputError, match="degree applies only to the polynomial"):
        compare(frame, against="power-law", **options)
