"""Predictive checks: simulated data sets with the observed one, and the Q-Q plot of the residuals."""

import math

import numpy as np

from inference.core.arrays import FloatArray, IntArray
from inference.dataset import Dataset
from inference.explore.predictive import Prediction, ResidualQuantiles
from inference.geometry.curves import has_too_many_cycles
from inference.geometry.drawing import Axis, Drawing, LegendEntry, LineStyle, Markers, Path, create_band
from inference.geometry.markers import clip_to_axis, create_robust_scale, is_magnitude
from inference.geometry.palette import NEUTRAL_COLOUR, OUTLIER_COLOUR, get_group_colour, repeat_colour
from inference.geometry.scales import Scale
from inference.results.group_result import GroupResult

_REPLICATE_COUNT = 15  # simulated data sets in one plot
_MAX_SIMULATED_POINTS = 2500  # in one plot against x
_MAX_STRIP_POINTS = 200


def create_predictive_plot(prediction: Prediction, dataset: Dataset) -> Drawing:
    """Return the observed and simulated data: one strip for each data set or, with x, each draw's curve and points."""
    group = prediction.group
    observed, simulated = group.series.y[prediction.indices], prediction.values[:, :_REPLICATE_COUNT]
    finite_values = simulated[np.isfinite(simulated)]
    central_range = np.quantile(finite_values, [0.05, 0.95]) if len(finite_values) else finite_values
    inliers = np.r_[observed[~group.flagged[prediction.indices]], central_range]
    y_scale = create_robust_scale(np.r_[observed, central_range], inliers, dataset.analysis.log)
    if dataset.analysis.x:
        return _create_plot_against_x(prediction, dataset, y_scale)
    x_axis = Axis(-0.8, _REPLICATE_COUNT + 1, ticks={0: "real", _REPLICATE_COUNT / 2 + 1: "predicted"})
    drawing = Drawing(x_axis, _create_axis(y_scale, dataset.y_label))
    subsample = slice(None, None, math.ceil(len(observed) / _MAX_STRIP_POINTS))
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(observed))[subsample]
    simulated_x = jitter[:, None] + 1.3 + np.arange(simulated.shape[1])
    _add_simulated_points(drawing, simulated_x, y_scale.to_position(simulated[subsample]))
    _add_observed_points(
        drawing, group, prediction.indices[subsample], jitter, y_scale.to_position(observed[subsample])
    )
    return drawing


def create_quantile_plot(group: GroupResult, residuals: ResidualQuantiles) -> Drawing:
    """Return the Q-Q plot of the standardised residuals. Its y axis is asinh, so outliers do not flatten the rest."""

    def to_position(values: FloatArray) -> FloatArray:
        return np.arcsinh(np.clip(values, -1000, 1000) / 2)

    x, observed = residuals.normal_quantiles, to_position(residuals.observed)
    lower, median, upper = to_position(residuals.expected)
    y_scale = Scale.from_values(np.r_[observed, median, -1, 1], margin=0.15)
    tick_values = [0, 2, 10, 100, 1000] if y_scale.span < 9 else [0, 10, 1000]
    ticks = {float(to_position(np.array(sign * value))): str(sign * value) for value in tick_values for sign in (-1, 1)}
    y_axis = Axis(y_scale.low, y_scale.high, "Residual / scatter", ticks)
    drawing = Drawing(_create_axis(Scale.from_values(x), "Gaussian quantile"), y_axis)
    band_style = LineStyle(NEUTRAL_COLOUR, 0.3)
    drawing.areas.append(create_band(x, lower.clip(y_scale.low), upper.clip(None, y_scale.high), band_style))
    drawing.lines.append(Path(x, median, LineStyle(NEUTRAL_COLOUR)))
    drawing.add_legend_entry(LegendEntry("predicted, 95%", "area", band_style))
    _add_observed_points(drawing, group, residuals.indices, x, observed)
    return drawing


def _create_plot_against_x(prediction: Prediction, dataset: Dataset, y_scale: Scale) -> Drawing:
    group, observed = prediction.group, prediction.group.series.select_points(prediction.indices)
    x_scale = Scale.from_values(observed.x, group.curve.has_log_x, margin=0.03)
    y_axis = _create_axis(y_scale, dataset.y_label, is_magnitude(dataset))
    drawing = Drawing(_create_axis(x_scale, dataset.x_label), y_axis)
    x = x_scale.to_position(observed.x)
    grid = np.linspace(x.min(), x.max(), 240)
    if not has_too_many_cycles(group, max_cycle_count=len(grid) // 8):
        curves = group.predict_mean(prediction.theta[:, :_REPLICATE_COUNT], x_scale.to_value(grid))
        curves = y_scale.to_position(curves).clip(y_scale.low - y_scale.span, y_scale.high + y_scale.span)
        line_style = LineStyle(NEUTRAL_COLOUR, 0.4)
        drawing.lines += [Path(grid, curve, line_style) for curve in curves.T]
        drawing.add_legend_entry(LegendEntry("curves drawn", "line", line_style))
    simulated = prediction.values[:, : min(_REPLICATE_COUNT, _MAX_SIMULATED_POINTS // len(x))]
    _add_simulated_points(drawing, np.broadcast_to(x[:, None], simulated.shape), y_scale.to_position(simulated))
    _add_observed_points(drawing, group, prediction.indices, x, y_scale.to_position(observed.y))
    return drawing


def _create_axis(scale: Scale, label: str, descending: bool = False) -> Axis:
    return Axis(scale.low, scale.high, label, scale.create_ticks(5), descending=descending)


def _add_simulated_points(drawing: Drawing, x: FloatArray, y: FloatArray) -> None:
    clipped_y = clip_to_axis(y.ravel(), drawing.y.low, drawing.y.high)
    drawing.markers.append(Markers(x.ravel(), clipped_y, repeat_colour(NEUTRAL_COLOUR, y.size), 6))
    drawing.add_legend_entry(LegendEntry("predicted data", "circle", LineStyle(NEUTRAL_COLOUR)))


def _add_observed_points(drawing: Drawing, group: GroupResult, indices: IntArray, x: FloatArray, y: FloatArray) -> None:
    is_flagged, clipped_y = group.flagged[indices], clip_to_axis(y, drawing.y.low, drawing.y.high)
    size = 10 if len(indices) < 200 else 6
    unflagged_text = "real data" if len(indices) == len(group.series) else f"{len(indices):,} of the real points"
    for mask, colour, marker_size, text in (
        (~is_flagged, get_group_colour(0), size, unflagged_text),
        (is_flagged, OUTLIER_COLOUR, 1.6 * size, "flagged"),
    ):
        if mask.any():
            drawing.markers.append(
                Markers(x[mask], clipped_y[mask], repeat_colour(colour, int(mask.sum())), marker_size)
            )
            drawing.add_legend_entry(LegendEntry(text, "circle", LineStyle(colour)))
