"""Selects the figures of a result, and gives each a name and a caption. They have the same geometry as on the page."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from inference.dataset import Dataset
from inference.explore.predictive import (
    compute_residual_quantiles,
    simulate_posterior_predictive,
    simulate_prior_predictive,
)
from inference.export.layout import FigureLayout
from inference.export.rendering import COLUMN_WIDTHS, POINTS_PER_PIXEL, JournalFigure
from inference.export.status import format_status_warning
from inference.export.text_layout import CHARACTER_WIDTH, CategoryTicks, wrap_text
from inference.geometry.context import PlotContext
from inference.geometry.corner import create_corner_plot, select_corner_draws
from inference.geometry.curves import get_period, get_period_name, has_too_many_cycles
from inference.geometry.data_plot import create_data_plot
from inference.geometry.drawing import Axis, Drawing, LegendEntry
from inference.geometry.posterior import create_ecdf_plot, create_periodogram_plot, create_trace_plot
from inference.geometry.predictive import create_predictive_plot, create_quantile_plot
from inference.geometry.priors import POSTERIOR_STYLE, PRIOR_STYLE, create_prior_plot, create_prior_scale
from inference.options.style import Style
from inference.results.group_result import GroupResult
from inference.results.result import Result

MAX_GROUP_COUNT = 6  # of groups that get posterior and check figures, besides `Style.group`
_MAX_SINGLE_COLUMN_GROUPS = 4
_MAX_FOLDED_MODES = 3  # besides `Style.mode`
_MAX_GROUP_TICKS = 50  # at double-column width
_MAX_SINGLE_COLUMN_PARAMETERS = 3  # of a corner plot
_MAX_CORNER_PARAMETERS = 8  # with more, the cells are too small to read
_MAX_NAME_LENGTH = 50


class CaptionedFigure(NamedTuple):
    name: str  # the stem of its file names
    caption: str
    figure: JournalFigure


def generate_figures(fit: Result, style: Style, overlay_results: Mapping[str, Result]) -> Iterator[CaptionedFigure]:
    """Lazily yield the figures of the data, then the posterior and check figures of each group.

    Args:
        overlay_results: The fits of `style.overlays`, by legend label.
    """
    x_label, y_label = style.x_label or fit.dataset.x_label, style.y_label or fit.dataset.y_label
    dataset = replace(fit.dataset, x_label=x_label, y_label=y_label)
    yield from _generate_data_figures(fit, dataset, style, overlay_results)
    for index, group in enumerate(fit.groups):
        if index < MAX_GROUP_COUNT or group.name == style.group:
            # The number distinguishes groups whose names differ only in characters that file names omit.
            suffixes = [str(index + 1), *re.findall(r"[A-Za-z0-9]+", group.name)] if dataset.is_grouped else []
            caption_prefix = f"{group.name}: " if dataset.is_grouped else ""
            layout = FigureLayout(COLUMN_WIDTHS["double"], group.name, format_status_warning(fit))
            mode = min(style.mode, len(group.modes) - 1)
            for name, caption, figure in chain(
                _generate_posterior_figures(group, index, mode, layout),
                _generate_check_figures(group, dataset, mode, layout),
            ):
                yield CaptionedFigure("-".join([name, *suffixes])[:_MAX_NAME_LENGTH], caption_prefix + caption, figure)


def _generate_data_figures(
    fit: Result, dataset: Dataset, style: Style, overlay_results: Mapping[str, Result]
) -> Iterator[CaptionedFigure]:
    default_width = "double" if len(fit.groups) > _MAX_SINGLE_COLUMN_GROUPS else "single"
    width = COLUMN_WIDTHS[default_width if style.width == "auto" else style.width]
    layout = FigureLayout(width, status_warning=format_status_warning(fit))
    context = PlotContext(layout.plot_size, overlay_results)

    def render_figure(drawing: Drawing, x_axis: Axis) -> JournalFigure:
        y_axis = replace(drawing.y, label=dataset.y_label)
        lower_panel = drawing.lower_panel and replace(drawing.lower_panel, x=x_axis, labels=[])
        return layout.render_plot(replace(drawing, x=x_axis, y=y_axis, lower_panel=lower_panel))

    drawing = create_data_plot(fit, style.model_copy(update={"folded": False}), context)
    if not fit.analysis.x:
        caption = "The data, with the posterior median and its 95% interval."
        if drawing.lower_panel:
            caption += f" Beneath, each group against {fit.contrasts[0].reference}: posterior, median and 95% interval."
        x_axis = _set_group_ticks(fit, replace(drawing.x, label=style.x_label), layout)
        yield CaptionedFigure("data", caption, render_figure(drawing, x_axis))
        return
    first_group = fit.groups[0]
    needs_folding = has_too_many_cycles(first_group)
    caption = "The data, with the posterior median curve and its 95% band. Beneath, the residuals."
    if needs_folding:
        caption = "The data, which span too many periods for the curve to be drawn. Beneath, the residuals."
    unfolded = CaptionedFigure("data", caption, render_figure(drawing, replace(drawing.x, label=dataset.x_label)))
    folded_figures = []
    for mode in sorted({*range(_MAX_FOLDED_MODES), style.mode}) if get_period(first_group) else ():
        if mode < len(first_group.modes):
            drawing = create_data_plot(fit, style.model_copy(update={"folded": True, "mode": mode}), context)
            name, caption = f"folded-rival-{mode}" if mode else "folded", _format_folded_caption(fit, mode)
            folded_figures.append(CaptionedFigure(name, caption, render_figure(drawing, drawing.x)))
    yield from [*folded_figures, unfolded] if style.folded or needs_folding else [unfolded, *folded_figures]


def _format_folded_caption(fit: Result, mode: int) -> str:
    if len(fit.groups) > 1:
        return f"The data, with each group folded on its own {'rival ' * bool(mode)}period."
    [group] = fit.groups
    summary = group.modes[mode].summaries.get(get_period_name(group) or "")
    weight_clause = f", which has probability {group.modes[mode].weight:.2g}" if len(group.modes) > 1 else ""
    return f"The data folded on the period {summary.text if summary else get_period(group)}{weight_clause}."


def _set_group_ticks(fit: Result, axis: Axis, layout: FigureLayout) -> Axis:
    """Return `axis` with full group names, as print has no tooltips: wrapped if their words fit, otherwise slanted."""
    stride = math.ceil(len(fit.groups) / int(_MAX_GROUP_TICKS * layout.width / COLUMN_WIDTHS["double"]))
    names = {float(index): group.name for index, group in enumerate(fit.groups) if group.name and index % stride == 0}
    tick_spacing = POINTS_PER_PIXEL * layout.plot_size.width / max(len(names), 1)
    word_width = CHARACTER_WIDTH * max((len(word) for name in names.values() for word in name.split()), default=0)
    name_width = CHARACTER_WIDTH * max(map(len, names.values()), default=0)
    slanted = word_width > tick_spacing or name_width > 4 * tick_spacing
    width, max_lines = (140, 2 if tick_spacing > 30 else 1) if slanted else (tick_spacing, 7)
    ticks = CategoryTicks({position: wrap_text(name, width, max_lines) for position, name in names.items()})
    return replace(axis, ticks=ticks, slanted=slanted)


def _generate_posterior_figures(
    group: GroupResult, group_index: int, mode: int, layout: FigureLayout
) -> Iterator[CaptionedFigure]:
    single_column = replace(layout, width=COLUMN_WIDTHS["single"])
    if group.periodogram is not None:
        fitted_periods = [get_period(group, index) or 0 for index in range(len(group.modes))]
        figure = single_column.render_plot(create_periodogram_plot(*group.periodogram, fitted_periods))
        caption = "The share of the ranks' variance that a sine of each period explains."
        yield CaptionedFigure("periodogram", caption, figure)

    draws = dict(list(select_corner_draws(group, mode, _MAX_CORNER_PARAMETERS).items())[:_MAX_CORNER_PARAMETERS])
    corner_layout = single_column if len(draws) <= _MAX_SINGLE_COLUMN_PARAMETERS else layout
    figure = corner_layout.render_square(create_corner_plot(draws, corner_layout.square_size, {}, group_index))
    mode_clause = f" in mode {mode + 1} of {len(group.modes)}" if len(group.modes) > 1 else ""
    caption = f"The posterior{mode_clause}.{' Contours hold 68% and 95% of it.' * (len(draws) > 1)}"
    yield CaptionedFigure("corner", caption, figure)

    panels = [_create_prior_panel(group, name) for name in group.draws]
    legend_entries = [LegendEntry("prior", "area", PRIOR_STYLE), LegendEntry("posterior", "area", POSTERIOR_STYLE)]
    caption = "Priors and posteriors, scaled to a like height. Under a vague prior the middle is magnified."
    yield CaptionedFigure("priors", caption, layout.render_grid(panels, min(len(panels), 4), 45, legend_entries))

    panels = [
        panel
        for name in group.draws
        for panel in (create_ecdf_plot(name, group.draws[name]), create_trace_plot(name, group.chains[name]))
    ]
    column_count = 2 if len(group.draws) <= _MAX_CORNER_PARAMETERS else 4
    figure = layout.render_grid(panels, column_count, 45, panels[0].legend_entries + panels[1].legend_entries)
    yield CaptionedFigure("sampling", "Each parameter's cumulative distribution, and its draws in order.", figure)


def _generate_check_figures(
    group: GroupResult, dataset: Dataset, mode: int, layout: FigureLayout
) -> Iterator[CaptionedFigure]:
    prediction = simulate_posterior_predictive(group, mode)
    panels = {
        "From the priors": create_predictive_plot(simulate_prior_predictive(group), dataset),
        "From the fit": create_predictive_plot(prediction, dataset),
        "Residuals": create_quantile_plot(group, compute_residual_quantiles(prediction)),
    }
    legend_entries = {entry.text: entry for panel in panels.values() for entry in panel.legend_entries}
    drawings = [
        replace(panel, markers=[replace(markers, size=markers.size / 2) for markers in panel.markers])
        for panel in panels.values()
    ]
    figure = layout.render_grid(drawings, len(panels), 110, list(legend_entries.values()), list(panels))
    caption = "The data beside those that the priors and the fit predict, and a quantile plot."
    yield CaptionedFigure("checks", caption, figure)


def _create_prior_panel(group: GroupResult, name: str) -> Drawing:
    """If the prior of `name` is relative to another parameter, the panel shows their ratio."""
    parameter, draws = group.parameters[name], group.draws[name]
    if parameter.ratio_base_name:
        base_draws = group.draws.get(
            parameter.ratio_base_name, group.parameters[parameter.ratio_base_name].prior.argument_values[0]
        )
        name, draws = f"{name} / {parameter.ratio_base_name}", draws / base_draws
    scale = create_prior_scale(parameter.prior, draws, parameter.lower, parameter.upper)
    drawing = create_prior_plot(parameter.prior, draws, scale)
    return replace(drawing, x=replace(drawing.x, label=name), y=Axis(0, 1.05, ticks={}))
