import numpy as np
import pytest
from matplotlib.path import Path
from scipy import stats

from inference.geometry.corner import create_corner_plot
from inference.geometry.density import compute_contours
from inference.geometry.drawing import Size
from inference.geometry.posterior import create_ecdf_plot, create_periodogram_plot

# Each maps two independent standard normal samples to a bivariate sample.
DISTRIBUTIONS = {
    "isotropic": lambda a, b: (a, b),
    "correlated": lambda a, b: (a, a + b / 300),
    "banana": lambda a, b: (a, a**2 + b / 2),
    "bimodal": lambda a, b: (a + 8 * (b > 0), np.roll(b, 1)),
}


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_contours_contain_their_probability_of_held_out_draws(distribution):
    rng = np.random.default_rng(0)
    draws, held_out = (DISTRIBUTIONS[distribution](*rng.normal(size=(2, count))) for count in (8000, 40000))
    for probability, polygons in zip((0.68, 0.95), compute_contours(*draws, (0.68, 0.95)), strict=True):
        is_inside = sum(Path(polygon).contains_points(np.column_stack(held_out)) for polygon in polygons) % 2
        assert is_inside.mean() == pytest.approx(probability, abs=4 * np.sqrt(probability * (1 - probability) / 8000))


def test_contour_of_a_gaussian_has_the_analytic_radius():
    ((polygon,),) = compute_contours(*np.random.default_rng(1).normal(size=(2, 8000)), (0.68,))
    assert np.hypot(*polygon.T).mean() == pytest.approx(np.sqrt(stats.chi2(2).ppf(0.68)), rel=0.03)


def test_fixed_parameter_is_omitted_and_contours_are_labelled():
    alpha, beta = np.random.default_rng(2).normal(size=(2, 30))  # the first provisional fit may have this few draws
    drawing = create_corner_plot({"alpha": alpha, "fixed": np.ones(30), "beta": beta}, Size(), {})
    assert {label.text for label in drawing.labels} & {"alpha", "fixed", "beta"} == {"alpha", "beta"}
    assert {"68%", "95%"} <= {entry.text for entry in drawing.legend_entries}


def test_titles_and_ticks_are_rounded_by_the_uncertainty():
    z = stats.norm.ppf(np.linspace(0.0001, 0.9999, 4001))
    draws = {"period": 0.5668123 + 4e-7 * z, "kd": 3e-9 + 2e-10 * np.random.default_rng(3).permutation(z)}
    texts = [label.text for label in create_corner_plot(draws, Size(600, 400), {}).labels]
    assert "period 0.56681230 +4.0e-7 −4.0e-7" in texts
    assert "kd 3.00e-9 +2.0e-10 −2.0e-10" in texts
    assert "0.566812" in " ".join(texts[1:])
    assert "3.0e-9" in texts


def test_ecdf_is_drawn_with_a_gaussian_of_the_same_mean_and_sd():
    posterior, gaussian = create_ecdf_plot("sigma", np.random.default_rng(4).exponential(size=40000)).lines
    assert posterior.y == pytest.approx(stats.expon.cdf(posterior.x), abs=0.01)
    assert gaussian.y == pytest.approx(stats.norm(1, 1).cdf(gaussian.x), abs=0.01)


def test_downsampled_periodogram_keeps_a_peak_one_sample_wide():
    periods, power = 1 / np.linspace(0.01, 5, 200_000), np.zeros(200_000)
    power[123_457] = 1
    line = create_periodogram_plot(periods, power, [1.0]).lines[0]
    assert len(line.x) < 2000
    assert 10 ** line.x[line.y == 1] == pytest.approx([periods[123_457]], rel=0.01)


@pytest.mark.parametrize(("noise", "expected_count"), [(1e-6, 1), (0.5, 0)])
def test_contour_thinner_than_a_pixel_is_drawn_as_a_line(noise, expected_count):
    a, b = np.random.default_rng(5).normal(size=(2, 4000))
    lines = create_corner_plot({"slope": a, "intercept": noise * b - a}, Size(), {}).lines
    diagonals = [line for line in lines if len(line.x) == 2 and line.x[1] - line.x[0] > 50 > line.y[1] - line.y[0]]
    assert len(diagonals) == expected_count
