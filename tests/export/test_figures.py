from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from inference import fit
from inference.export.rendering import use_journal_style


def get_text_boxes(figure):
    """Return every visible text with its bounding box."""
    texts = [*figure.texts, *(text for legend in figure.legends for text in legend.texts)]
    for axes in figure.axes:
        axis_texts = [*axes.get_xticklabels(), *axes.get_yticklabels(), axes.xaxis.label, axes.yaxis.label]
        texts += [*axes.texts, axes.title, *axis_texts * axes.axison]
    with use_journal_style():
        figure.draw_without_rendering()
        return [(text.get_text(), text.get_window_extent().padded(-1)) for text in texts if text.get_text()]


@pytest.mark.slow
def test_long_labels_and_extreme_scales_neither_overlap_nor_overflow():
    rng = np.random.default_rng(1)
    time = 2459000 + rng.uniform(0, 3000, 300)
    flux = 3e-9 * (14 + np.sin(2 * np.pi * time / 0.5668123) + rng.normal(0, 0.05, 300))
    priors = {"period": "uniform(0.5,0.6)", "sigma_bad": "fixed(1e-8)"}
    result = fit(pd.DataFrame({"t": time, "f": flux}), x="t", y="f", curve="sinusoid", priors=priors, ess=1000)
    figures = result.figures(y_label="Flux density through the narrow filter, after subtracting the sky (W/m²/Hz)")
    assert list(figures)[:3] == ["folded", "data", "periodogram"]
    for name, figure in figures.items():
        boxes = get_text_boxes(figure)
        assert [(a, b) for (a, box_a), (b, box_b) in combinations(boxes, 2) if box_a.overlaps(box_b)] == [], name
        assert [text for text, box in boxes if figure.bbox.count_contains(box.corners()) < 4] == [], name
    corner_text = " ".join(text for text, _ in get_text_boxes(figures["corner"]))
    assert "period 0.56681" in corner_text
    assert "68%" in corner_text
    assert "95%" in corner_text
    assert "sigma_bad" not in corner_text
    assert "2460000" in dict(get_text_boxes(figures["data"]))


def test_y_axis_contains_the_interval_of_a_triplicate():
    result = fit(pd.DataFrame({"y": [3.0, 3.4, 2.9]}), likelihood="gaussian")
    low, high = result.figures()["data"].axes[0].get_ylim()
    assert low < result.parameters["mu"].lower < 2.9
    assert high > result.parameters["mu"].upper > 3.4
