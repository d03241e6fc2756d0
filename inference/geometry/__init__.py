"""Plots as arrays, independent of the renderer. The page and the exported figures draw the same `Drawing`."""

from typing import TYPE_CHECKING

from inference.core.interface import create_lazy_getattr

if TYPE_CHECKING:
    from inference.geometry.context import PlotContext
    from inference.geometry.corner import create_corner_plot, select_corner_draws
    from inference.geometry.curves import create_folded_thumbnail, get_period
    from inference.geometry.data_plot import create_data_plot, resolve_style
    from inference.geometry.drawing import Axis, Drawing, FontSize, Label, LineStyle, Markers, Path, Size
    from inference.geometry.forest import Interval, create_forest_strips
    from inference.geometry.markers import enumerate_group_points
    from inference.geometry.palette import NEUTRAL_COLOUR, get_group_colour
    from inference.geometry.posterior import create_ecdf_plot, create_periodogram_plot, create_trace_plot
    from inference.geometry.predictive import create_predictive_plot, create_quantile_plot
    from inference.geometry.priors import (
        create_prior_from_quantiles,
        create_prior_plot,
        create_prior_scale,
        format_slider_value,
        get_handle_values,
    )
    from inference.geometry.scales import Scale, format_to_step

__all__ = [
    "NEUTRAL_COLOUR",
    "Axis",
    "Drawing",
    "FontSize",
    "Interval",
    "Label",
    "LineStyle",
    "Markers",
    "Path",
    "PlotContext",
    "Scale",
    "Size",
    "create_corner_plot",
    "create_data_plot",
    "create_ecdf_plot",
    "create_folded_thumbnail",
    "create_forest_strips",
    "create_periodogram_plot",
    "create_predictive_plot",
    "create_prior_from_quantiles",
    "create_prior_plot",
    "create_prior_scale",
    "create_quantile_plot",
    "create_trace_plot",
    "enumerate_group_points",
    "format_slider_value",
    "format_to_step",
    "get_group_colour",
    "get_handle_values",
    "get_period",
    "resolve_style",
    "select_corner_draws",
]

__getattr__ = create_lazy_getattr(__name__)
