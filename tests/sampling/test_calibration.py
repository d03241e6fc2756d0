"""Short, seeded versions of benchmarks/calibration.py, checks.py and flags.py."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks import calibration, checks, flags
from inference.models.curves import CURVES
from inference.models.likelihoods import LIKELIHOODS
from inference.sampling.moves import IndependenceSweep
from support.samples import fit_values, load_example

pytestmark = pytest.mark.slow

SIGNIFICANCE_LEVEL = 1e-3

# (point count, data set count, documented rate). At n = 3 none of 2,000 data sets had a flag, so the rate is the 95%
# upper bound; those fits are also the slowest.
FALSE_FLAG_CASES = [(3, 100, 0.0015), (10, 400, 0.015), (100, 400, 0.009)]
FALSE_WARNING_RATE = 0.023  # the mean of the documented rates of the clean cases


def compute_max_count(trial_count, rate):
    """Return the count that a binomial variate exceeds with a probability of at most 1%."""
    return stats.binom.ppf(0.99, trial_count, rate)


def simulate_pooled_ranks(curve, dataset_count):
    """Return one rank from each data set, whose own ranks are correlated, and the lowest p-value of uniformity."""
    rng = np.random.default_rng(0)
    tables = [calibration.simulate_ranks(curve, likelihood, dataset_count, rng, ess=200) for likelihood in LIKELIHOODS]
    independent_ranks = [row[index % len(row)] for table in tables for index, row in enumerate(table.to_numpy())]
    shared_names = [name for name in tables[0] if all(name in table for table in tables)]
    return np.array(independent_ranks), calibration.compute_min_uniformity_p(pd.concat(tables)[shared_names])


@pytest.mark.parametrize("curve", CURVES)
def test_ranks_are_uniform_and_intervals_have_nominal_coverage(curve):
    ranks, p_value = simulate_pooled_ranks(curve, 20)
    assert p_value > SIGNIFICANCE_LEVEL
    for interval_mass in (0.68, 0.95):
        covered_count = round(calibration.compute_coverage(ranks, interval_mass) * len(ranks))
        assert stats.binomtest(covered_count, len(ranks), interval_mass).pvalue > SIGNIFICANCE_LEVEL


def test_calibration_rejects_a_move_that_omits_the_proposal_density(monkeypatch):
    advance_walkers = IndependenceSweep.advance_walkers

    class FlatProposal:
        def compute_log_density(self, positions):
            return np.zeros(positions.shape[1])

    def advance_without_proposal_density(move, state, candidates):
        flat_move = IndependenceSweep(move.density, FlatProposal(), move.rng)
        return advance_walkers(flat_move, state, replace(candidates, log_weights=candidates.log_densities))

    monkeypatch.setattr(IndependenceSweep, "advance_walkers", advance_without_proposal_density)
    _, p_value = simulate_pooled_ranks("line", 20)
    assert p_value < SIGNIFICANCE_LEVEL


def test_reported_ess_matches_the_variance_over_seeds():
    ratios = calibration.compute_variance_ratios(load_example("zebrafish.csv"), 600, ess=500)
    assert ratios.between(0.6, 1.3).all(), ratios


@pytest.mark.parametrize(("point_count", "dataset_count", "rate"), FALSE_FLAG_CASES)
def test_false_flag_rate_is_at_most_the_documented_one(point_count, dataset_count, rate):
    rng = np.random.default_rng(point_count)
    flagged_count = sum(fit_values(rng.normal(size=point_count)).n_flagged > 0 for _ in range(dataset_count))
    assert flagged_count <= compute_max_count(dataset_count, rate)


def test_miss_rate_is_lower_than_that_of_rout():
    rng = np.random.default_rng(0)
    datasets = [np.r_[rng.uniform(4, 8, 4) * rng.choice([-1, 1], 4), rng.normal(size=20)] for _ in range(80)]
    is_detected = [[is_flagged[:4] for is_flagged in flags.compute_outlier_flags(y)[:2]] for y in datasets]
    miss_rate, rout_miss_rate = 1 - np.mean(is_detected, axis=(0, 2))
    assert miss_rate < 0.6 * rout_miss_rate
    assert rout_miss_rate == pytest.approx(0.3, abs=0.12)


@pytest.mark.parametrize(("code", "case_name"), checks.MISSPECIFIED_CASES)
def test_each_check_detects_its_misspecified_case(code, case_name):
    detected_count = sum(
        code in codes for codes in checks.simulate_warning_codes(checks.MISSPECIFIED_CASES[code, case_name], 20)
    )
    assert detected_count >= 15  # 90% of 20, minus 2.3 standard errors


def test_false_warning_rate_is_at_most_the_documented_one():
    has_warning = [
        bool(codes) for case in checks.CLEAN_CASES.values() for codes in checks.simulate_warning_codes(case, 40)
    ]
    assert sum(has_warning) <= compute_max_count(len(has_warning), FALSE_WARNING_RATE)
