"""The single parameter vector from which fitted values and residuals are computed."""

from collections.abc import Mapping

import numpy as np

from inference.core.arrays import FloatArray
from inference.models.predictor import Predictor
from inference.sampling.angles import unwrap_angles

_MAX_COMPARISON_POINTS = 30
_MAX_DEVIATION_RATIO = 2  # of the medians' curve to that of the most central draw (empirical)


def find_representative_theta(
    predictor: Predictor, x: FloatArray, theta: FloatArray, medians: Mapping[str, float]
) -> FloatArray:
    """Return the marginal medians or, if they lie off a curved ridge, the draw whose curve is most central.

    Args:
        predictor: The curve.
        x: The x of the data, shape (point,).
        theta: Draws from one mode, shape (row, draw).
        medians: The medians of that mode's free parameters.

    Returns:
        Shape (row, 1).
    """
    layout, median_theta = predictor.layout, theta[:, :1].copy()
    median_theta[[layout.rows[name] for name in medians], 0] = list(medians.values())
    if layout.anchor:  # `medians` holds this parameter at x = 0, and theta at the origin
        row = layout.rows[layout.anchor.name]
        values = unwrap_angles(theta[row], 0) if layout.circular_indices else theta[row]
        median_theta[row] = np.sort(values)[len(values) // 2]
    if not predictor.spec.curve.needs_x:
        return median_theta
    candidates = np.concatenate([median_theta, theta], axis=1)
    curves = predictor.predict_mean(candidates, x[:: len(x) // _MAX_COMPARISON_POINTS + 1])
    median_curve = np.sort(curves, axis=1)[:, curves.shape[1] // 2, None]
    deviations = np.abs(curves - median_curve).sum(axis=0)
    if deviations[0] <= _MAX_DEVIATION_RATIO * deviations[1:].min():
        return median_theta
    return theta[:, [deviations[1:].argmin()]]
