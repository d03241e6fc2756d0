"""The order and the keys of the points in the Outliers tab."""

import numpy as np
import pandas as pd
import pytest

from app.page.points import find_largest_indices, find_point_index, get_point_key
from inference import fit


@pytest.mark.parametrize("count", [1, 50, 130, 200])
def test_the_largest_indices_are_those_of_a_full_stable_sort(count):
    scores = np.random.default_rng(0).integers(0, 6, 200) / 5
    assert find_largest_indices(scores, count).tolist() == np.argsort(-scores, kind="stable")[:count].tolist()


def test_a_point_is_found_again_where_groups_and_replicates_share_rows():
    values = np.random.default_rng(1).normal(size=(2, 12))
    frame = pd.DataFrame({"a": values[0], "b": values[1], "strain": ["wt", "mut"] * 6})
    result = fit(frame, y=["a", "b"], group="strain", columns_are="replicates", ess=200)
    points = [get_point_key(result, index) for index in range(result.n)]
    assert points == list(result.points[["row", "group", "label"]].itertuples(index=False, name=None))
    assert [find_point_index(result, point) for point in points] == list(range(24))
