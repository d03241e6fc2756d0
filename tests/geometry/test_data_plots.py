import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from inference import fit, load_table
from inference.geometry.context import PlotContext
from inference.geometry.data_plot import create_data_plot, resolve_style
from inference.geometry.drawing import Size
from inference.options.style import Style

CONTEXT = PlotContext(Size(400, 280))


def fit_columns(ess=200, **columns):
    return fit(pd.DataFrame(columns), ess=ess, **{name: name for name in columns})


def fit_sine_wave(period, **options):
    rng = np.random.default_rng(4)
    x = 2459000 + rng.uniform(0, 100, 80)
    frame = pd.DataFrame({"x": x, "y": np.sin(2 * np.pi * x / period) + rng.normal(0, 0.03, 80)})
    return fit(frame, x="x", y="y", ess=200, **options)


def create_plot(result, **style_options):
    return create_data_plot(result, Style(**style_options), CONTEXT)


def get_points(drawing):
    """Return the point index, x, y and size of the markers of observations, sorted by point index."""
    rows = np.concatenate(
        [
            np.column_stack([markers.metadata.point_index, markers.x, markers.y, np.full(len(markers.x), markers.size)])
            for markers in drawing.markers
            if markers.metadata
        ]
    )
    return rows[np.argsort(rows[:, 0])].T


def get_y_by_shape(drawing):
    return {markers.shape: markers.y.tolist() for markers in drawing.markers}


def get_legend_texts(drawing):
    return [entry.text for entry in drawing.legend_entries]


@pytest.mark.parametrize(
    "values",
    [np.repeat([4.0, 3, 2], [100, 75, 50]), np.random.default_rng(0).normal(size=5000), np.array([3.0, 3.0, 2.9])],
    ids=["ties", "5000 points", "3 points"],
)
def test_swarm_keeps_every_point_at_its_value_without_overlap(values):
    drawing = create_plot(fit_columns(y=values))
    point_indices, x, y, sizes = get_points(drawing)
    assert point_indices.tolist() == list(range(len(values)))
    assert y.tolist() == values.tolist()
    assert np.abs(x).max() < 0.5
    pixels = np.column_stack([400 * x, 280 * y / (drawing.y.high - drawing.y.low)])
    assert pdist(pixels).min() >= np.median(sizes)


def test_large_group_is_a_density_with_markers_for_flagged_points():
    values = np.random.default_rng(1).normal(size=20000)
    values[:40] += 15
    result = fit_columns(y=values)
    drawing = create_plot(result)
    point_indices = get_points(drawing)[0]
    assert point_indices.tolist() == np.flatnonzero(result.points["flagged"]).tolist()
    assert set(range(40)) <= set(point_indices)
    assert "density of the values" in get_legend_texts(drawing)


def test_extreme_value_is_clipped_to_the_edge_of_the_axis():
    drawing = create_plot(fit_columns(y=np.r_[np.random.default_rng(2).normal(20, 3, 20), 9.9e37]))
    assert drawing.y.high < 40
    assert len(get_points(drawing)[0]) == 21
    assert [markers.shape for markers in drawing.markers if 20 in markers.metadata.point_index] == ["triangle"]


def test_censored_points_are_arrows_and_excluded_points_are_crosses():
    table = load_table(b"v\n5.1\n4.9\n<4.7\n5.3\n5.0\n>5.4\n5.2\n7.5\n")
    y_by_shape = get_y_by_shape(create_plot(fit(table, exclude={8: "wrong tube"}, ess=200)))
    assert y_by_shape["inverted_triangle"] == [4.7]
    assert y_by_shape["triangle"] == [5.4]
    assert y_by_shape["x"] == [7.5]


def test_many_censored_points_hide_no_uncensored_point():
    values = np.random.default_rng(0).normal(10, 1, 400).round(3)
    drawing = create_plot(fit_columns(y=[*(str(value) if value > 11 else "<11" for value in values), "<9"]))
    assert get_y_by_shape(drawing)["circle"] == values[values > 11].tolist()
    assert set(get_y_by_shape(drawing)["inverted_triangle"]) == {9, 11}
    assert "some of the limits" in get_legend_texts(drawing)


def test_density_omits_censored_points():
    values = np.random.default_rng(0).normal(10, 1, 20_000).round(3)
    drawing = create_plot(fit_columns(y=np.where(np.arange(20_000) % 3, values.astype(str), "<12")))
    violin = drawing.areas[0]
    assert violin.y[violin.x.argmax()] == pytest.approx(10, abs=0.3)
    assert set(get_y_by_shape(drawing)["inverted_triangle"]) == {12}


def test_groups_have_one_swarm_each_and_their_difference_in_the_lower_panel():
    values = np.tile(np.linspace(-1, 1, 20), 2) + np.repeat([10, 14], 20)
    drawing = create_plot(fit(pd.DataFrame({"v": values, "g": np.repeat(["a", "b"], 20)}), y="v", group="g"))
    assert drawing.x.ticks == {0: "a", 1: "b"}
    assert get_points(drawing)[1].round().tolist() == [0] * 20 + [1] * 20
    differences = {markers.x[0]: markers.y[0] for markers in drawing.lower_panel.markers}
    assert differences == pytest.approx({0: 0, 1: 4}, abs=0.05)


def test_line_has_ten_draws_two_bands_and_residuals_in_the_lower_panel():
    x = np.linspace(0, 10, 200)
    y = 2 + 3 * x + np.random.default_rng(3).normal(size=200)
    drawing = create_plot(fit_columns(x=x, y=y, ess=2000), prediction=True)
    least_squares = np.polynomial.Polynomial.fit(x, y, 1)
    *draws, median = drawing.lines
    assert len(draws) == 10
    assert median.y == pytest.approx(least_squares(median.x), abs=0.1)
    assert get_points(drawing.lower_panel)[2] == pytest.approx(y - least_squares(x), abs=0.1)
    credible_width, predictive_width = (np.abs(area.y - least_squares(area.x)).mean() for area in drawing.areas)
    assert credible_width < 0.3
    assert predictive_width == pytest.approx(1.96 * np.std(y - least_squares(x)), rel=0.15)


@pytest.mark.parametrize(
    "options",
    [
        {"curve": "sinusoid", "priors": {"period": "uniform(2,5)"}},
        {"formula": "a*sin(2*pi*x/period) + b*cos(2*pi*x/period)", "priors": {"period": "fixed(3.3)"}},
    ],
    ids=["sinusoid", "formula"],
)
def test_folded_points_lie_on_the_folded_curve(options):
    drawing = create_plot(fit_sine_wave(3.3, **options), folded=True)
    _, phases, y, _ = get_points(drawing)
    assert drawing.x.label == "Phase"
    assert y == pytest.approx(np.interp(phases, drawing.lines[-1].x, drawing.lines[-1].y), abs=0.12)


@pytest.mark.parametrize(
    ("period", "folded", "expected"), [(3.3, None, False), (0.5, None, True), (0.5, False, False), (3.3, True, True)]
)
def test_curve_with_over_100_cycles_is_folded_by_default(period, folded, expected):
    result = fit_sine_wave(period, curve="sinusoid", priors={"period": f"uniform({0.9 * period},{1.1 * period})"})
    assert resolve_style(result, Style(folded=folded)).folded is expected


@pytest.mark.parametrize(
    ("curve", "log_x", "expected"),
    [("line", None, False), ("dose-response", None, True), ("dose-response", False, False)],
)
def test_log_x_defaults_to_that_of_the_curve(curve, log_x, expected):
    x = np.logspace(-2, 2, 12)
    frame = pd.DataFrame({"x": x, "y": x / (1 + x) + np.random.default_rng(5).normal(0, 0.02, 12)})
    assert resolve_style(fit(frame, x="x", y="y", curve=curve, ess=200), Style(log_x=log_x)).log_x is expected


@pytest.mark.parametrize(
    ("x", "y", "descending"), [("MJD", "Vmag", True), ("MJD", "flux", False), ("year", "mag", False)]
)
def test_only_stellar_magnitudes_have_a_descending_axis_and_reversed_arrows(x, y, descending):
    table = load_table(f"{x},{y}\n1,15.1\n2,14.9\n3,>15.3\n4,15.2\n5,15.0\n6,15.1\n".encode())
    drawing = create_plot(fit(table, x=x, y=y, ess=200))
    assert [bottom > top for bottom, top in (drawing.y.display_limits, drawing.lower_panel.y.display_limits)] == [
        descending
    ] * 2
    (censored,) = (markers for markers in drawing.markers if markers.metadata.row.tolist() == [3])
    assert censored.shape == ("inverted_triangle" if descending else "triangle")
