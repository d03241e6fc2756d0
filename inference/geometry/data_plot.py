"""The plot of the data with their fit: a swarm plot without an x column, otherwise a curve plot."""

from inference.geometry.context import PlotContext
from inference.geometry.curves import create_curve_plot, has_too_many_cycles
from inference.geometry.drawing import Drawing
from inference.geometry.swarm import create_swarm_plot
from inference.options.style import Style
from inference.results.result import Result


def resolve_style(fit: Result, style: Style) -> Style:
    """Return `style` with `log_x` and `folded` set to the values that suit the curve, where they are None."""
    group = fit.groups[0]
    defaults = {"log_x": group.curve.has_log_x, "folded": has_too_many_cycles(group, style.mode)}
    return style.model_copy(update={name: value for name, value in defaults.items() if getattr(style, name) is None})


def create_data_plot(fit: Result, style: Style, context: PlotContext) -> Drawing:
    """Return the data of `fit` with its estimates, and residuals or contrasts in the lower panel."""
    create_plot = create_curve_plot if fit.analysis.x else create_swarm_plot
    return create_plot(fit, resolve_style(fit, style), context)
