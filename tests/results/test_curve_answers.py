"""The results of curve fits: alternative fits, bounds, bands, inverse prediction, periods and curve options."""

import numpy as np
import pytest
from scipy import signal, stats

from inference import Analysis, InputError
from inference.models.periods import compute_rank_periodogram
from inference.models.priors import parse_prior
from inference.results.summary import format_rounded
from support.samples import fit_xy, get_flagged_rows, get_warning_codes, get_warning_message, simulate_curve_data

DOSES = np.repeat([0, 1e-9, 1e-8, 1e-7, 1e-6, 1e-5], 3)


def simulate_high_leverage_data(seed=0):
    """Return 40 points on a line of slope 3, and four outliers at much lower x, as in the starsCYG data."""
    rng = np.random.default_rng(seed)
    x = np.r_[rng.normal(3.5, 0.01, 4), rng.normal(4.4, 0.12, 40)]
    return x, np.r_[rng.normal(6, 0.2, 4), 5 + 3 * (x[4:] - 4.4) + rng.normal(0, 0.3, 40)]


@pytest.mark.parametrize("seed", range(4))
def test_outliers_at_extreme_x_do_not_determine_the_main_solution(seed):
    x, y = simulate_high_leverage_data(seed)
    result = fit_xy(x, y)
    slopes = [mode["parameters"]["slope"]["median"] for mode in result.to_dict().get("modes", [result.to_dict()])]
    assert slopes[0] == pytest.approx(3, abs=1.2)
    assert result.headline.startswith("Two rival fits: slope" if len(slopes) > 1 else "Slope")
    assert set(get_flagged_rows(fit_xy(x, y, likelihood="background"))) >= {1, 2, 3, 4}


def test_inlier_at_extreme_x_gives_no_alternative_fit():
    x, y = simulate_curve_data("line")
    assert "modes" not in fit_xy(np.r_[x, 60], np.r_[y, 44.2]).to_dict()


def test_dose_zero_is_fitted_at_x_equal_to_zero():
    y = 100 / (1 + (DOSES / 3e-9) ** 1.2) + np.random.default_rng(0).normal(0, 2, len(DOSES))
    result = fit_xy(DOSES, y, curve="dose-response")
    ec50, top = result.parameters["ec50"], result.parameters["top"]
    assert ec50.lower < 3e-9
    assert 3e-9 < ec50.upper < 4e-9
    assert result.points.fitted[0] == pytest.approx(top.median)
    assert not get_warning_codes(result)


@pytest.mark.parametrize("seed", range(3))
def test_inactive_compound_gives_a_one_sided_bound(seed):
    result = fit_xy(DOSES, np.random.default_rng(seed).normal(100, 5, len(DOSES)), curve="dose-response")
    assert result.converged
    assert result.headline.startswith("EC50 above the highest dose, 1e-05")
    assert result.to_dict()["parameters"]["ec50"]["bound"] == "above"


@pytest.mark.slow
def test_short_series_with_a_clear_response_gives_a_narrow_ec50_interval():
    y = [100.3, 96, 86.5, 73.1, 45.7, 19.3, 15.7, 8, -1.5]
    ec50 = fit_xy(np.logspace(-3, 1, 9), y, curve="dose-response").parameters["ec50"]
    assert 0.02 < ec50.lower < 0.078
    assert 0.078 < ec50.upper < 0.3


def test_negative_doses_are_refused():
    with pytest.raises(InputError, match="If x holds logarithms"):
        fit_xy([-9, -8, -7, -6, -5], [1, 2, 5, 8, 9], curve="dose-response")


def test_bands_and_inverse_prediction_of_a_line_match_the_closed_form():
    x, y = simulate_curve_data("line", 15)
    group, line = fit_xy(x, y, likelihood="gaussian", ess=20_000).groups[0], stats.linregress(x, y)
    residual_sd, t_quantile = np.sqrt(((y - line.intercept - line.slope * x) ** 2).sum() / 13), stats.t(13).ppf(0.975)
    x_new = np.array([0, 5, 12.0])
    leverage = 1 / 15 + (x_new - x.mean()) ** 2 / (15 * x.var())
    for predictive in (False, True):
        lower, _, upper = group.compute_band(x_new, predictive)
        np.testing.assert_allclose(
            (upper - lower) / 2, t_quantile * residual_sd * np.sqrt(leverage + predictive), rtol=0.13
        )  # 4 SE of 1,000 draws
    x_summary = group.predict_x(line.intercept + line.slope * 5)
    assert x_summary.median == pytest.approx(5, abs=0.15 * x_summary.sd)
    assert (x_summary.upper - x_summary.lower) / 2 == pytest.approx(
        t_quantile * residual_sd * np.sqrt(leverage[1]) / line.slope, rel=0.1
    )
    assert group.least_squares_estimates == pytest.approx({"intercept": line.intercept, "slope": line.slope}, rel=1e-4)


@pytest.mark.parametrize(("y", "expected_message"), [(5, "more than once"), (50, "may not reach")])
def test_inverse_prediction_without_a_unique_solution_is_refused(y, expected_message):
    with pytest.raises(InputError, match=expected_message):
        fit_xy(*simulate_curve_data("gaussian-peak"), curve="gaussian-peak").groups[0].predict_x(y)


def test_polynomial_with_a_large_x_offset_has_a_rounded_origin():
    x, y = simulate_curve_data("polynomial")
    group = fit_xy(x + 2_459_000, y, curve="polynomial").groups[0]
    assert group.formula == "c0 + c1*(x - 2459000) + c2*(x - 2459000)^2"
    assert group.summaries["c1"].median == pytest.approx(-1, abs=4 * group.summaries["c1"].sd)


def simulate_nightly_times(period, seed, jitter):
    rng = np.random.default_rng(seed)
    x = 53_000 + np.sort(rng.choice(2000, 60, replace=False)) + rng.normal(0, jitter, 60)
    return rng, x, x / period % 1


def test_periodogram_is_lomb_scargle_of_the_ranks():
    rng, x, phase = simulate_nightly_times(0.61, 0, 0.1)
    y = np.sin(2 * np.pi * phase) + rng.normal(0, 0.3, 60)
    frequency, _, power, _ = compute_rank_periodogram(x - x.mean(), y, parse_prior("uniform(0.55,0.7)"))
    expected_power = signal.lombscargle(x, stats.rankdata(y), 2 * np.pi * frequency, normalize=True, floating_mean=True)
    np.testing.assert_allclose(power * 1.02, expected_power, atol=0.01)  # 1.02 undoes the ridge penalty


@pytest.mark.parametrize("seed", range(4))
def test_period_is_recovered_with_outliers_and_harmonics(seed):
    period = 0.3 + 0.11 * seed
    rng, x, phase = simulate_nightly_times(period, seed, 0.08)
    y = 17 + sum(0.3 / k * np.sin(2 * np.pi * k * phase) for k in (1, 2, 3)) + rng.normal(0, 0.03, 60)
    y[::10] += rng.choice([-1, 1], 6) * rng.uniform(0.7, 3, 6)
    result = fit_xy(x, y, curve="sinusoid", harmonics=3, priors={"period": "loguniform(0.2,1.2)"})
    assert result.parameters["period"].median == pytest.approx(period, rel=1e-5)
    assert get_flagged_rows(result) == [1, 11, 21, 31, 41, 51]


def test_harmonics_do_not_double_the_period_of_a_pure_sine():
    rng, x, phase = simulate_nightly_times(0.29, 0, 0.08)
    y = np.sin(2 * np.pi * phase) + rng.normal(0, 0.1, 60)
    period = fit_xy(x, y, curve="sinusoid", harmonics=3, priors={"period": "loguniform(0.2,1.2)"}).parameters["period"]
    assert [period.lower, period.upper] == pytest.approx([0.29, 0.29], rel=1e-4)


def test_nightly_sampling_reports_the_alias_periods_with_default_priors():
    rng, x, phase = simulate_nightly_times(0.6, 0, 0.003)
    result = fit_xy(x, np.sin(2 * np.pi * phase + 1) + rng.normal(0, 0.3, 60), curve="sinusoid")
    periods = [mode.summaries["period"].median for mode in result.groups[0].modes]
    assert {0.6, 1.5, 3.0} <= {round(period, 2) for period in periods}
    assert "Rival values of period" in result.headline
    assert all(mode.summaries["period"].sd < 1e-3 for mode in result.groups[0].modes)


def test_too_wide_period_prior_is_refused_with_a_remedy():
    with pytest.raises(InputError, match="Raise its lower end above"):
        fit_xy(*simulate_curve_data("sinusoid"), curve="sinusoid", priors={"period": "loguniform(1e-9,1)"})


def test_sawtooth_fitted_with_one_sine_gives_a_wrong_curve_warning():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 30, 120)
    result = fit_xy(x, x / 2.3 % 1 + rng.normal(0, 0.03, 120), curve="sinusoid")
    assert "the curve is probably wrong and not the points" in get_warning_message(result, "wrong-curve")
    assert {"harmonics": 2} in [warning.remedy for warning in result.warnings]


@pytest.mark.parametrize(
    ("value", "uncertainty", "text"),
    [
        (0.5668123, 4e-7, "0.56681230"),
        (3.021e-9, 2e-10, "3.02e-09"),
        (18.237, 1.66, "18.2"),
        (12_345.6, 230, "12350"),
        (1_000_000_018.24, 1.6, "1000000018.2"),
        (9.9e37, 3e36, "9.90e+37"),
        (-0.001, 1.0, "0.0"),
    ],
)
def test_numbers_are_rounded_by_their_uncertainty(value, uncertainty, text):
    assert format_rounded(value, uncertainty) == text


@pytest.mark.parametrize(
    ("options", "last_name"), [({"harmonics": 3}, "cos3"), ({"harmonics": 1}, "offset"), ({"degree": 2}, "c2")]
)
def test_curve_option_selects_its_curve_and_survives_serialization(options, last_name):
    result = fit_xy(*simulate_curve_data("sinusoid"), ess=100, **options)
    assert result.groups[0].free_curve_names[-1] == last_name
    assert Analysis.model_validate_json(result.analysis.model_dump_json()) == result.analysis
    assert Analysis(x="x", y="y", ess=100).replace_fields(**options) == result.analysis


@pytest.mark.parametrize(
    "options",
    [
        {"curve": "line", "degree": 2},
        {"curve": "polynomial", "harmonics": 2},
        {"formula": "a*x", "harmonics": 3},
        {"harmonics": 2, "degree": 3},
    ],
)
def test_option_of_another_curve_is_refused(options):
    with pytest.raises(InputError, match=r"applies only to the \w+ curve, not to .* leave \w+ out"):
        fit_xy(*simulate_curve_data("line"), **options)


def test_change_of_curve_resets_the_previous_option():
    analysis = Analysis(x="x", harmonics=3)
    assert analysis.replace_fields(seed=1).harmonics == 3
    assert analysis.replace_fields(curve="sinusoid", formula=None).harmonics == 3
    assert analysis.replace_fields(curve="line") == Analysis(x="x", curve="line")
    assert analysis.replace_fields(x=None, curve=None) == Analysis()


@pytest.mark.parametrize(("start", "rate"), [(90, 1), (90, 5), (35, 2), (-60, 1)])
def test_decay_rate_does_not_depend_on_the_x_offset(start, rate):
    x = np.linspace(0, 10, 40)
    y = 5 * np.exp(-rate * x) + 1 + np.random.default_rng(0).normal(0, 0.05, 40)
    original, shifted = (fit_xy(x + shift, y, curve="exponential-decay").parameters["rate"] for shift in (0, start))
    assert [shifted.q16, shifted.median, shifted.q84] == pytest.approx(
        [original.q16, original.median, original.q84], abs=0.15 * original.sd
    )


@pytest.mark.parametrize(
    ("point_count", "width", "height", "outlier_fraction"), [(20_000, 4, 12, 0), (400, 5, -25, 0.3)]
)
@pytest.mark.slow
def test_narrow_peak_is_found_in_a_long_baseline(point_count, width, height, outlier_fraction):
    rng, x = np.random.default_rng(0), np.arange(point_count)
    y = height * np.exp(-0.5 * ((x - 0.613 * point_count) / width) ** 2) + rng.normal(size=point_count)
    result = fit_xy(
        x,
        y + (rng.random(point_count) < outlier_fraction) * rng.uniform(8, 20, point_count),
        curve="gaussian-peak",
        ess=1000,
    )
    assert result.converged
    assert result.parameters["centre"].median == pytest.approx(0.613 * point_count, abs=1)
    assert result.parameters["width"].median == pytest.approx(width, rel=0.2)


@pytest.mark.parametrize("last_y", [19, 50])
def test_points_exactly_on_a_line_give_no_warning(last_y):
    assert not get_warning_codes(fit_xy(np.arange(10), np.r_[2 * np.arange(9) + 1, last_y]))


def test_a_fixed_period_on_julian_dates_gives_the_epoch_of_maximum():
    rng, period, epoch = np.random.default_rng(0), 3.3, 2_459_020.0
    times = 2_459_000 + rng.uniform(0, 40, 60)
    values = np.cos(2 * np.pi * (times - epoch) / period) + rng.normal(0, 0.05, 60)
    summary = fit_xy(times, values, curve="sinusoid", priors={"period": f"fixed({period})"}).parameters["epoch"]
    assert (summary.median - epoch + period / 2) % period == pytest.approx(period / 2, abs=4 * summary.sd)
