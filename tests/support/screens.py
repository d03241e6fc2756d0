"""A simulated compound screen with known true values."""

import numpy as np
import pandas as pd


def simulate_screen(compound_count, point_count=20):
    """Compound c<i> has mean 100 + i and SD 1. In every third compound, the first value is 40 too high."""
    compound_indices = np.repeat(np.arange(compound_count), point_count)
    row_count = len(compound_indices)
    is_outlier = (compound_indices % 3 == 0) & (np.arange(row_count) % point_count == 0)
    signal = 100 + compound_indices + np.random.default_rng(0).normal(size=row_count) + 40 * is_outlier
    return pd.DataFrame({"compound": [f"c{index}" for index in compound_indices], "signal": signal.round(3)})
