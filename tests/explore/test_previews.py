"""Previews by importance resampling: their accuracy, and when they are refused."""

import numpy as np
import pandas as pd
import pytest

from inference import fit
from inference.explore.preview import PreviewCache, limit_preview_ess, reweight_fit
from support.samples import LIGHT_CURVE, fit_values, load_example

ZEBRAFISH = ("zebrafish.csv", {"y": "activity"})
SINUSOID = ("light_curve.csv", LIGHT_CURVE)
GENOTYPES = ("three_genotypes.csv", {"y": "activity", "group": "genotype", "average_by": "fish", "log": True})
PERIOD_PRIOR = {"period": "uniform(90,200)"}


def assert_posteriors_agree(preview, full_fit):
    assert preview.parameters.keys() == full_fit.parameters.keys()
    for key, expected in full_fit.parameters.items():
        # Compare cumulative probabilities, whose Monte Carlo error does not depend on the shape of the posterior.
        error = np.sqrt(1 / preview.parameters[key].ess + 1 / expected.ess)
        for probability, value in ((0.16, expected.q16), (0.5, expected.median), (0.84, expected.q84)):
            assert abs((preview.draws[key] < value).mean() - probability) < 4.5 * error * np.sqrt(
                probability * (1 - probability)
            ), key
    assert preview.points["p_outlier"].to_numpy() == pytest.approx(full_fit.points["p_outlier"].to_numpy(), abs=0.04)


@pytest.mark.parametrize(
    ("data", "old_priors", "new_priors"),
    [
        (ZEBRAFISH, {}, {"mu": "normal(16,1.5)"}),
        (ZEBRAFISH, {}, {"mu": "uniform(17.5,40)"}),
        (ZEBRAFISH, {}, {"f_bad": "uniform(0.1,0.3)"}),
        (ZEBRAFISH, {"mu": "normal(15,2)"}, {"mu": "normal(15,2.05)"}),
        (("zebrafish.csv", {"y": "activity", "likelihood": "cauchy"}), {}, {"sigma": "lognormal(1.8,0.3)"}),
        (SINUSOID, PERIOD_PRIOR, {"period": "uniform(90,114)"}),
        (SINUSOID, PERIOD_PRIOR, PERIOD_PRIOR | {"phase": "normal(1.5,0.35)"}),
        (GENOTYPES, {}, {"mu": "lognormal(3.2,0.3)", "f_bad": "uniform(0.02,0.2)"}),
    ],
)
def test_reweighting_matches_a_full_fit(data, old_priors, new_priors):
    frame, options = load_example(data[0]), data[1]
    full_fit = fit(frame, priors=new_priors, seed=1, **options)
    preview = reweight_fit(fit(frame, priors=old_priors, seed=2, **options), new_priors)
    assert not preview.final
    assert preview.analysis.priors == new_priors
    assert_posteriors_agree(preview, full_fit)


@pytest.mark.parametrize(
    ("old_prior", "new_prior"),
    [
        ("uniform(10,16)", "uniform(10,16.5)"),  # the weights at the old draws are all equal
        ("normal(10,1)", "normal(10,3)"),
        ("normal(18,100)", "normal(30,1)"),
        ("normal(18,100)", "fixed(18)"),
        ("fixed(18)", "normal(18,1)"),
    ],
)
def test_draws_are_not_reused_for_a_prior_with_mass_beyond_them(old_prior, new_prior):
    result = fit(load_example("zebrafish.csv"), y="activity", priors={"mu": old_prior})
    assert reweight_fit(result, {"mu": new_prior}) is None


def test_draws_are_not_reused_when_the_old_prior_suppressed_a_mode():
    y = np.r_[np.linspace(-0.2, 0.2, 6), 50 + np.linspace(-0.2, 0.2, 7)]
    priors = {"mu": "normal(0,7)", "sigma": "fixed(0.2)"}
    result, wide_priors = fit_values(y, likelihood="cauchy", priors=priors), priors | {"mu": "normal(0,20)"}
    assert result.parameters["mu"].upper < 1
    assert fit_values(y, likelihood="cauchy", priors=wide_priors).draws["mu"].mean() > 49
    assert reweight_fit(result, wide_priors) is None


def test_lookahead_fit_is_reused_only_within_its_prior():
    def fit_with_upper_bound(upper):
        return fit(load_example("zebrafish.csv"), y="activity", priors={"mu": f"uniform(10,{upper})"}, seed=upper)

    cache = PreviewCache(fit_with_upper_bound(16))
    assert cache.create_preview({"mu": "uniform(10,19)"}) is None
    cache.add_lookahead_fit(fit_with_upper_bound(24), {"mu": "uniform(10,19)"})
    assert_posteriors_agree(cache.create_preview({"mu": "uniform(10,20)"}), fit_with_upper_bound(20))
    assert cache.create_preview({"mu": "uniform(10,25)"}) is None


def test_lookahead_fit_dominated_by_another_mode_is_discarded():
    y = np.r_[np.linspace(-0.2, 0.2, 6), 50 + np.linspace(-0.2, 0.2, 7)]
    narrow_priors, wide_priors = ({"mu": f"uniform(-5,{upper})", "sigma": "fixed(0.2)"} for upper in (40, 60))
    cache = PreviewCache()
    cache.add_lookahead_fit(fit_values(y, likelihood="cauchy", priors=wide_priors), narrow_priors)
    assert cache.create_preview(narrow_priors) is None
    assert not cache.is_lookahead_enabled


def test_draws_are_not_reused_when_a_prior_changes_the_likelihood_too():
    result = fit(pd.DataFrame({"y": [1.0, 2.1, 2.9, 1.7, 2.4]}))
    assert reweight_fit(result, {}) is not None
    assert reweight_fit(result, {"sigma_bad": "loguniform(3,100)"}) is None


@pytest.mark.parametrize(
    ("data", "old_priors", "new_priors"),
    [
        (ZEBRAFISH, {"mu": "uniform(10,16)"}, {"mu": "uniform(10,40)"}),
        (SINUSOID, {"period": "uniform(90,105)"}, PERIOD_PRIOR),
    ],
)
def test_short_fit_for_a_widened_prior_matches_a_full_fit(data, old_priors, new_priors):
    frame = load_example(data[0])
    full_fit = fit(frame, priors=new_priors, seed=1, **data[1])
    assert reweight_fit(fit(frame, priors=old_priors, seed=1, **data[1]), new_priors) is None
    assert_posteriors_agree(fit(frame, limit_preview_ess(full_fit.analysis), seed=2), full_fit)
