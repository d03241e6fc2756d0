"""Small data sets, and helpers that fit them and read the results."""

from importlib import resources

import numpy as np
import pandas as pd

from inference import fit
from support import oracle

LIGHT_CURVE = {"y": "mag", "x": "time", "error": "mag_err", "curve": "sinusoid"}


def load_example(file_name):
    return pd.read_csv(resources.files("assets") / "examples" / file_name)


def fit_values(values, **options):
    return fit(pd.DataFrame({"y": values}), **options)


def fit_xy(x, y, **options):
    return fit(pd.DataFrame({"x": x, "y": y}), x="x", y="y", **options)


def simulate_curve_data(curve, point_count=40, seed=0, noise_sd=0.3):
    """Return x and y from one of the oracle's curves, with Gaussian noise."""
    rng = np.random.default_rng(seed)
    x = np.sort(rng.uniform(0.5, 10, point_count))
    return x, oracle.CURVES[curve](x, **oracle.TRUE_VALUES[curve]) + rng.normal(0, noise_sd, point_count)


def get_flagged_rows(result):
    return result.points.row[result.points.flagged].tolist()


def get_warning_codes(result):
    return [warning.code for warning in result.warnings]


def get_warning_message(result, code):
    return next(warning.message for warning in result.warnings if warning.code == code)
