"""Renders a drawing as inline SVG without axes, for the prior cards and the buttons of rival periods."""

import numpy as np
from markupsafe import Markup

from inference.core import FloatArray
from inference.geometry import Drawing, Path

_SVG = Markup('<svg class="thumbnail" viewBox="0 0 1000 1000" preserveAspectRatio="none" aria-hidden="true">{}</svg>')
_AREA = Markup('<path d="{}" fill="{}" opacity="{}"/>')
_LINE = Markup('<path d="{}" fill="none" stroke="{}" opacity="{}" stroke-width="{}" stroke-linecap="round"/>')


def render_thumbnail(drawing: Drawing) -> Markup:
    """Return the areas, lines and markers of `drawing` as an SVG element that fills its container."""

    def format_path_data(x: FloatArray, y: FloatArray, start_format: str, continuation_format: str) -> str:
        """Format each finite point; `start_format` applies to the first one and to those after a gap."""
        x_fraction = (x - drawing.x.low) / (drawing.x.high - drawing.x.low)
        bottom, top = drawing.y.display_limits
        y_fraction = (top - y) / (top - bottom)
        is_finite = np.isfinite(x_fraction + y_fraction)
        formats = np.where(np.r_[False, is_finite][:-1], continuation_format, start_format)[is_finite]
        coordinates = np.rint(1000 * np.column_stack([x_fraction, y_fraction])[is_finite].clip(-1e9, 1e9)).astype(int)
        return "".join(formats.tolist()) % tuple(coordinates.ravel().tolist())

    def format_polyline(path: Path) -> str:
        return format_path_data(path.x, path.y, "M%d %d", " %d %d")

    elements = [
        _AREA.format(format_polyline(area), area.line_style.colour, area.line_style.alpha) for area in drawing.areas
    ]
    elements += [
        _LINE.format(format_polyline(line), line.line_style.colour, line.line_style.alpha, line.line_style.width)
        for line in drawing.lines
    ]
    for markers in drawing.markers:
        dots = format_path_data(markers.x, markers.y, "M%d %dh0", "M%d %dh0")
        elements.append(_LINE.format(dots, f"#{markers.colours[0].tobytes().hex()}", 1, markers.size / 2))
    return _SVG.format(Markup().join(elements))
