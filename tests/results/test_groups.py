"""Grouped fits: the group view, contrasts, and groups that cannot be fitted."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from inference import InputError, fit
from support.samples import fit_values, get_warning_codes, get_warning_message, simulate_curve_data


def create_long_frame(**groups):
    return pd.DataFrame([(name, value) for name, values in groups.items() for value in values], columns=["g", "y"])


def censor_below(values, limit=4.7467):  # the 40th percentile of Normal(5, 1)
    return [f"<{limit}" if value < limit else str(value) for value in values]


def assert_rate(is_covered, rate):
    assert stats.binomtest(int(np.sum(is_covered)), len(is_covered), rate).pvalue > 0.002


@pytest.mark.parametrize("likelihood", [None, "gaussian"])
@pytest.mark.slow
def test_intervals_have_nominal_coverage_with_40_percent_censoring(likelihood):
    rng = np.random.default_rng(0)
    frames = (
        create_long_frame(a=censor_below(rng.normal(5, 1, 30)), b=censor_below(rng.normal(5.5, 1, 30)))
        for _ in range(200)
    )
    results = [fit(frame, y="y", group="g", likelihood=likelihood, ess=400).parameters for frame in frames]
    for key, true_value in (("mu[a]", 5), ("mu[b] - mu[a]", 0.5)):
        assert_rate([result[key].lower < true_value < result[key].upper for result in results], 0.95)
        assert_rate([result[key].q16 < true_value < result[key].q84 for result in results], 0.68)


def test_gaussian_difference_follows_the_behrens_fisher_distribution():
    rng = np.random.default_rng(0)
    a, b = rng.normal(10, 1, 12), rng.normal(11, 2, 9)
    result = fit(create_long_frame(wt=a, mut=b), y="y", group="g", reference="wt", likelihood="gaussian", ess=10_000)
    exact_a, exact_b = (
        stats.t(len(values) - 1, values.mean(), stats.sem(values)).rvs(400_000, rng) for values in (a, b)
    )
    for key, exact in (("mu[mut] - mu[wt]", exact_b - exact_a), ("mu[mut] / mu[wt]", exact_b / exact_a)):
        actual = result.to_dict()["parameters"][key]
        expected = np.quantile(exact, [0.16, 0.5, 0.84])
        np.testing.assert_allclose([actual["q16"], actual["median"], actual["q84"]], expected, atol=0.07 * exact.std())
        assert actual["p_greater"] == pytest.approx((exact_b > exact_a).mean(), abs=0.02)


def test_ratio_is_reported_only_for_positive_quantities():
    rng = np.random.default_rng(0)
    sign_changing_result = fit(create_long_frame(a=rng.normal(1, 1, 50), b=rng.normal(2, 1, 50)), y="y", group="g")
    assert [contrast.kind for contrast in sign_changing_result.contrasts] == ["difference"]
    (x, y), (_, other_y) = simulate_curve_data("gaussian-peak"), simulate_curve_data("gaussian-peak", noise_sd=0.2)
    frame = pd.DataFrame({"x": np.r_[x, x], "y": np.r_[y, 2 * other_y], "g": np.repeat(["a", "b"], len(x))})
    parameters = fit(frame, x="x", y="y", group="g", curve="gaussian-peak").parameters
    assert parameters["amplitude[b] / amplitude[a]"].median == pytest.approx(2, abs=0.15)
    assert "centre[b] - centre[a]" in parameters
    assert "centre[b] / centre[a]" not in parameters


def test_log_scale_reports_fold_changes():
    rng = np.random.default_rng(0)
    a, b = rng.lognormal(0, 0.5, 30), rng.lognormal(1, 0.5, 30)
    result = fit(create_long_frame(a=a, b=b), y="y", group="g", log=True, likelihood="gaussian")
    assert result.parameters["mu[b] / mu[a]"].median == pytest.approx(stats.gmean(b) / stats.gmean(a), rel=0.015)
    assert result.headline.startswith("Geometric centre: b / a")


def test_group_is_independent_of_other_groups_and_of_their_failures():
    a, b = np.random.default_rng(0).normal(size=(2, 10))
    two_group_result = fit(create_long_frame(b=b, a=a), y="y", group="g")
    result = fit(create_long_frame(a=a, tiny=[1.0], flat=[2.0] * 4, b=b), y="y", group="g")
    assert result.parameters["mu[b]"] == two_group_result.parameters["mu[b]"]
    assert result.n == 20
    assert get_warning_codes(result).count("group-not-fitted") == 2
    expected_message = "tiny is not fitted. Group 'tiny' has 1 observation; curve 'constant' requires at least 2."
    assert expected_message in get_warning_message(result, "group-not-fitted")
    with pytest.raises(InputError, match="No group could be fitted"):
        fit(create_long_frame(a=[1.0], b=[2.0]), y="y", group="g")


def test_parameter_with_a_one_sided_bound_has_no_contrast():
    rng, doses = np.random.default_rng(0), np.repeat([0, 1e-9, 1e-8, 1e-7, 1e-6, 1e-5], 3)
    y = np.r_[100 / (1 + doses / 1e-7), np.full(18, 100)] + rng.normal(0, 3, 36)
    frame = pd.DataFrame({"x": np.tile(doses, 2), "y": y, "g": np.repeat(["active", "inert"], 18)})
    result = fit(frame, x="x", y="y", group="g", curve="dose-response")
    assert "ec50" not in [contrast.parameter for contrast in result.contrasts]
    assert "inert above the highest dose" in result.headline


def test_data_with_only_limits_are_refused():
    with pytest.raises(InputError):
        fit_values(["<1", "<1", "<2"])


def test_threshold_changes_only_the_flags():
    result = fit_values(np.r_[np.random.default_rng(0).normal(size=20), 3.2, 9])
    strict_result, lenient_result = result.apply_threshold(0.999), result.apply_threshold(0.2)
    assert strict_result.n_flagged == 1
    assert lenient_result.n_flagged == (result.points.p_outlier >= 0.2).sum()
    assert lenient_result.n_flagged > 1
    assert lenient_result.parameters == result.parameters


def test_get_group_returns_the_view_of_that_group():
    a, b = np.random.default_rng(0).normal(size=(2, 10))
    result = fit(create_long_frame(**{"a": a, "b[1]": b}), y="y", group="g", ess=100)
    group = result.get_group("b[1]")
    assert group.series.y.tolist() == b.tolist()
    assert group.summaries["mu"] == result.parameters["mu[b[1]]"]


def test_get_group_raises_for_a_name_that_has_no_fit():
    with pytest.raises(KeyError, match="missing"):
        fit_values([1.0, 2, 4], ess=100).get_group("missing")
