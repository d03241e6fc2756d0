"""Default priors on realistic values: extreme units, ties, gross errors, skew and very few points."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inference import InputError, fit
from support import oracle
from support.samples import (
    LIGHT_CURVE,
    fit_values,
    fit_xy,
    get_flagged_rows,
    get_warning_codes,
    get_warning_message,
    load_example,
    simulate_curve_data,
)

ZEBRAFISH_VALUES = load_example("zebrafish.csv").activity.to_numpy()
deterministic_settings = settings(max_examples=25, derandomize=True, deadline=None, database=None)
seeds, units = st.integers(0, 10_000), st.floats(-15, 15).map(lambda power: 10**power)


def simulate_contaminated_values(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=rng.integers(8, 40))
    values[:2] += rng.uniform(0, 12, 2) * rng.choice([-1, 1], 2)
    return values


def assert_same_summary(transformed, original, unit=1.0, offset=0.0):
    """Medians and widths agree within four standard errors of the difference between two runs."""
    tolerance = 4 * (original.q84 - original.q16) / 2 * np.sqrt(np.pi / 4000)
    assert (transformed.median - offset) / unit == pytest.approx(original.median, abs=tolerance)
    assert (transformed.q84 - transformed.q16) / unit == pytest.approx(original.q84 - original.q16, abs=1.5 * tolerance)


def assert_same_flags(transformed, original):
    np.testing.assert_allclose(transformed.points.p_outlier, original.points.p_outlier, atol=0.04)
    is_clear = (original.points.p_outlier - original.groups[0].threshold).abs() > 0.04
    assert transformed.points.flagged[is_clear].tolist() == original.points.flagged[is_clear].tolist()


@deterministic_settings
@given(seeds, units, st.sampled_from([0, 20]), st.sampled_from(["mixture", "student-t", "gaussian"]))
@pytest.mark.slow
def test_change_of_units_changes_no_flag(seed, unit, offset, likelihood):
    values = simulate_contaminated_values(seed) + offset
    original, transformed = (fit_values(values * factor, likelihood=likelihood) for factor in (1, unit))
    assert get_flagged_rows(transformed) == get_flagged_rows(original)
    assert_same_summary(transformed.parameters["mu"], original.parameters["mu"], unit)
    assert_same_summary(transformed.parameters["sigma"], original.parameters["sigma"], unit)


@deterministic_settings
@given(seeds)
@pytest.mark.slow
def test_offset_changes_no_flag(seed):
    original, transformed = (
        fit_values(simulate_contaminated_values(seed)),
        fit_values(simulate_contaminated_values(seed) + 1e9),
    )
    assert_same_flags(transformed, original)
    assert_same_summary(transformed.parameters["mu"], original.parameters["mu"], offset=1e9)


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-12, 1e15), (1e9, 1e-15)])
@pytest.mark.parametrize("curve", [name for name in oracle.CURVES if name != "constant"])
def test_every_curve_recovers_its_parameters_and_outliers_in_any_units(curve, x_unit, y_unit):
    x, y = simulate_curve_data(curve)
    y[[5, 21]] += [4, -1e6]
    original, transformed = fit_xy(x, y, curve=curve), fit_xy(x * x_unit, y * y_unit, curve=curve)
    assert original.converged
    assert transformed.converged
    assert get_flagged_rows(original) == [6, 22]
    assert get_flagged_rows(transformed) == [6, 22]
    for name, true_value in oracle.TRUE_VALUES[curve].items():
        summary = original.parameters[name]
        assert summary.median == pytest.approx(true_value, abs=4 * (summary.q84 - summary.q16) / 2)
    np.testing.assert_allclose(transformed.points.fitted / y_unit, original.points.fitted, atol=0.05)


@pytest.mark.parametrize("gross_value", [180, 250, 600, 1800, 18_000, 1.8e7, 1e20, 9.9e37])
def test_added_gross_value_is_flagged_and_changes_no_other_result(gross_value):
    original, result = (
        fit_values(ZEBRAFISH_VALUES, ess=20_000),
        fit_values(np.r_[ZEBRAFISH_VALUES, gross_value], ess=20_000),
    )
    assert get_flagged_rows(original) == [6, 11, 16]
    assert get_flagged_rows(result) == [6, 11, 16, 23]
    original_mu, new_mu = original.parameters["mu"], result.parameters["mu"]
    assert [new_mu.lower, new_mu.upper] == pytest.approx(
        [original_mu.lower, original_mu.upper], abs=0.15 * original_mu.sd
    )


def test_one_sided_outliers_do_not_bias_the_location():
    rng = np.random.default_rng(0)
    datasets = [np.r_[rng.normal(size=40), rng.uniform(6, 12, 10)] for _ in range(20)]
    results = [fit_values(values, ess=20_000, seed=seed) for seed, values in enumerate(datasets)]
    shifts = [
        result.parameters["mu"].median - values[:40].mean() for result, values in zip(results, datasets, strict=True)
    ]
    assert abs(np.mean(shifts)) < 0.05  # the sample mean has a bias of 1.8


@pytest.mark.parametrize(
    "simulate_values",
    [
        pytest.param(lambda rng: rng.poisson(0.6, 100), id="counts, mostly zeros"),
        pytest.param(lambda rng: rng.poisson(0.15, 200), id="rare counts"),
        pytest.param(lambda rng: rng.poisson(4, 30), id="counts"),
        pytest.param(lambda rng: rng.choice([1, 2, 3, 4, 5], 60, p=[0.05, 0.1, 0.2, 0.5, 0.15]), id="scores"),
        pytest.param(lambda rng: np.r_[np.zeros(231), rng.geometric(0.25, 177)], id="408 scores, 231 of them 0"),
        pytest.param(lambda rng: rng.normal(7, 0.07, 20).round(1), id="coarse rounding"),
        pytest.param(lambda rng: rng.normal(3, 0.3, 3).round(1), id="triplicates"),
    ],
)
@pytest.mark.slow
def test_ties_neither_collapse_sigma_nor_cause_false_flags(simulate_values):
    rng = np.random.default_rng(0)
    datasets = [values for values in (simulate_values(rng) for _ in range(40)) if np.ptp(values)]
    results = [fit_values(values, ess=500) for values in datasets]
    assert sum(result.n_flagged > 0 for result in results) <= 3  # at a rate of 2%, 4 or more has a probability of 1%
    assert (
        min(result.parameters["sigma"].median / values.std() for result, values in zip(results, datasets, strict=True))
        > 0.6
    )


def test_tied_zeros_give_a_warning_and_mask_no_gross_value():
    result = fit_values(np.r_[np.zeros(60), np.ones(25), np.full(10, 2), 3, 5000])
    assert get_flagged_rows(result) == [97]
    assert "62% of the values are tied" in get_warning_message(result, "ties")


@pytest.mark.parametrize("values", [[3.0, 3.0, 2.9], [3.0], [3.0, 3.0], [1.0, 250.0]])
def test_too_few_values_give_a_warning_and_no_flag(values):
    result = fit_values(values)
    assert result.converged
    assert result.n_flagged == 0
    assert "cannot decide" in get_warning_message(result, "too-few")
    assert result.parameters["mu"].upper - result.parameters["mu"].lower > 0.1


@pytest.mark.parametrize("gross_value", [25, 250, 9.9e37])
def test_triplicate_with_a_gross_value_has_an_interval_that_covers_both_means(gross_value):
    result = fit_values([10.1, 10.3, gross_value])
    assert result.parameters["mu"].lower < 10.2
    assert result.parameters["mu"].upper > (20.4 + gross_value) / 3
    assert result.points.p_outlier[2] > 0.5
    assert "too-few" in get_warning_codes(result)


def test_identical_values_are_refused():
    with pytest.raises(InputError, match="All 6 values are identical"):
        fit_values([4.2] * 6)


def test_lognormal_tail_is_not_flagged_and_the_log_scale_is_suggested():
    rng = np.random.default_rng(0)
    results = [fit_values(rng.lognormal(0, 1, 20), ess=500) for _ in range(60)]
    assert sum(result.n_flagged > 0 for result in results) <= 3
    scale_dependent_results = [result for result in results if result.points.depends_on_scale.any()]
    assert len(scale_dependent_results) > 25
    assert all({"log": True} in [warning.remedy for warning in result.warnings] for result in scale_dependent_results)


def test_clean_data_give_the_true_sigma_and_a_small_f_bad():
    rng = np.random.default_rng(0)
    clean_result = fit_values(rng.normal(size=200))
    assert clean_result.parameters["sigma"].median == pytest.approx(1, abs=0.15)
    assert clean_result.parameters["f_bad"].upper < 0.1


def test_two_clusters_give_a_warning():
    rng = np.random.default_rng(0)
    assert "two-populations" in get_warning_codes(fit_values(np.r_[rng.normal(size=20), rng.normal(12, 1, 20)]))


def test_julian_dates_give_the_same_period_and_amplitude_and_an_epoch():
    frame = load_example("light_curve.csv")
    original, transformed = (fit(frame.assign(time=frame.time + offset), **LIGHT_CURVE) for offset in (0, 2_459_000.5))
    for name in ("period", "amplitude"):
        assert_same_summary(transformed.parameters[name], original.parameters[name])
    assert get_flagged_rows(original) == [20]
    assert get_flagged_rows(transformed) == [20]
    period, phase = (original.parameters[name].median for name in ("period", "phase"))
    cycles = (transformed.parameters["epoch"].median - 2_459_000.5) / period + phase / (2 * np.pi)
    assert cycles % 1 == pytest.approx(0.25, abs=0.01)


def test_phase_near_zero_has_a_circular_summary():
    rng = np.random.default_rng(0)
    x = rng.uniform(-10, 10, 60)
    phase = fit_xy(x, np.sin(2 * np.pi * x / 4 + 0.02) + rng.normal(0, 0.3, 60), curve="sinusoid").parameters["phase"]
    assert phase.sd == pytest.approx(0.3 * np.sqrt(2 / 60), rel=0.3)
    assert np.cos(phase.mean - 0.02) > np.cos(3 * phase.sd)


@pytest.mark.parametrize("prior", ["uniform(0,600)", "normal(0,10)", "loguniform(0.1,600)"])
def test_conflicting_prior_gives_a_warning_with_its_name(prior):
    result = fit_values(np.random.default_rng(0).normal(1000, 5, 20), priors={"mu": prior, "f_bad": "beta(1,9)"})
    (warning,) = result.warnings
    assert warning.code == "prior-conflict"
    assert warning.message.startswith(f"The prior of mu, {prior}, conflicts")
    assert warning.remedy == {"priors": {"f_bad": "beta(1,9)"}}


def test_fit_does_not_modify_the_input_frame():
    frame = pd.DataFrame({"y": ZEBRAFISH_VALUES[::-1]})
    fit(frame, log=True)
    assert frame.y.tolist() == ZEBRAFISH_VALUES[::-1].tolist()
