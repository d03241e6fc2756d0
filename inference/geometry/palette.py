"""Colours that suit light and dark backgrounds and colour-blind readers (after Okabe and Ito)."""

import numpy as np
from numpy.typing import NDArray

from inference.core.arrays import FloatArray

OUTLIER_COLOUR = "#e4571b"
NEUTRAL_COLOUR = "#848e9c"
TRUTH_COLOUR = "#009e73"
_GROUP_COLOURS = ("#2a82c9", "#009e73", "#cc79a7", "#b89b00", "#8a70d6", "#45b5d6")


def get_group_colour(index: int) -> str:
    return _GROUP_COLOURS[index % len(_GROUP_COLOURS)]


def get_overlay_colour(index: int) -> str:
    """Return a group colour counted from the end, so that overlays differ from the first groups."""
    return get_group_colour(-1 - index)


def repeat_colour(colour: str, count: int = 1) -> NDArray[np.uint8]:
    """Return the RGB values of the hex code `colour`, with shape (count, 3)."""
    return np.tile(np.frombuffer(bytes.fromhex(colour[1:]), np.uint8), (count, 1))


def blend_outlier_colour(colour: str, p_outlier: FloatArray) -> NDArray[np.uint8]:
    """Return RGB rows interpolated from `colour` at `p_outlier` = 0 to `OUTLIER_COLOUR` at 1."""
    weight = p_outlier[:, None]
    blended = (1 - weight) * repeat_colour(colour) + weight * repeat_colour(OUTLIER_COLOUR)
    return np.asarray(blended).round().astype(np.uint8)
