"""The columns and the curve that are preselected for a file."""

import numpy as np
import pandas as pd
import pytest

from inference.dataset import build_dataset, suggest_columns
from inference.explore.curve_suggestion import suggest_curve
from inference.options.analysis import Analysis
from inference.tables import to_table

RNG = np.random.default_rng(0)
COUNTER, DOSES, LEVELS = np.arange(1, 13), np.repeat([0, 0.1, 1, 10], 3), ["wt", "mut"] * 6


def draw_values(mean=10):
    return RNG.normal(mean, mean / 10, 12)


CASES = [
    ({"": COUNTER, "gain": [5] * 12, "size": draw_values()}, {"y": ("size",)}),
    ({"mouse id": COUNTER * 7, "weight": draw_values()}, {"y": ("weight",)}),
    (
        {"t": draw_values(), "mag": draw_values(), "mag_err": draw_values(1)},
        {"x": "t", "y": ("mag",), "error": "mag_err"},
    ),
    (
        {"x": COUNTER, "y": draw_values(), "sx": draw_values(1), "sy": draw_values(1)},
        {"x": "x", "y": ("y",), "error": "sy"},
    ),
    ({"root": draw_values(), "dose": DOSES}, {"x": "dose", "y": ("root",)}),
    ({"day": pd.date_range("2024-01-01", periods=12), "size": draw_values()}, {"x": "day", "y": ("size",)}),
    ({"height": (height := draw_values(170)), "weight": height / 3 + draw_values()}, {"x": "height", "y": ("weight",)}),
    ({"sample": list("abcdefghijkl"), "concentration": draw_values()}, {"y": ("concentration",)}),
    ({"genotype": LEVELS, "day": [1, 2, 3] * 4, "speed": draw_values()}, {"group": "genotype", "y": ("speed",)}),
    ({"group": [1, 2] * 6, "iq": draw_values()}, {"group": "group", "y": ("iq",)}),
    ({"control": draw_values(), "treated": draw_values(90)}, {"y": ("control", "treated")}),
    (
        {"GFP": draw_values(), "RFP": draw_values(20), "BFP": [*draw_values()[:8], *[np.nan] * 4]},
        {"y": ("GFP", "RFP", "BFP")},
    ),
    ({"dose": DOSES, "rep1": draw_values(), "rep2": draw_values()}, {"x": "dose", "y": ("rep1", "rep2")}),
    (
        {"time": COUNTER, "wt": draw_values(), "ko": draw_values()},
        {"x": "time", "y": ("wt", "ko"), "columns_are": "groups"},
    ),
    (
        {"wt (n=12)": np.sort(draw_values()), "ko (n=9)": [*draw_values()[:9], *[np.nan] * 3]},
        {"y": ("wt (n=12)", "ko (n=9)")},
    ),
    (
        {"log": -COUNTER, "a1": COUNTER * 1.1, "a2": np.where(COUNTER == 5, np.nan, COUNTER * 1.2)},
        {"x": "log", "y": ("a1", "a2")},
    ),
    (
        {"dose": DOSES, "r1": DOSES + 9, "r2": DOSES + 11, "Mean": DOSES + 10, "SD": draw_values(1)},
        {"x": "dose", "y": ("r1", "r2")},
    ),
    ({"Ct": draw_values(), "Ct Mean": draw_values(), "Ct SD": draw_values(1)}, {"y": ("Ct",)}),
    (
        {"column 1": COUNTER + 0.5, "column 2": draw_values(), "column 3": draw_values(0.1)},
        {"x": "column 1", "y": ("column 2",), "error": "column 3"},
    ),
    ({"RA": pd.to_timedelta(COUNTER, "h"), "mag": draw_values()}, {"y": ("mag",)}),
    (
        {"genotype": ["wt", *[None] * 5, "ko", *[None] * 5], "size": draw_values()},
        {"group": "genotype", "y": ("size",)},
    ),
    ({"y": [3.0] * 12}, {"y": ("y",)}),
    ({"y": COUNTER}, {"y": ("y",)}),
    ({"height": draw_values(170), "weight": draw_values(70)}, {"y": ("weight",)}),
    ({"WT": draw_values(100), "KO": draw_values(50), "dKO": draw_values(10)}, {"y": ("WT", "KO", "dKO")}),
    ({"Cre": draw_values(), "Rag": draw_values(12), "dRag": draw_values(14)}, {"y": ("Cre", "Rag", "dRag")}),
    ({"Wistar": draw_values(), "Lewis": draw_values(12), "SD": draw_values(14)}, {"y": ("Wistar", "Lewis", "SD")}),
    ({name: draw_values() for name in "ABCDE"}, {"y": tuple("ABCDE")}),
    ({"Kontrolle": draw_values(), "Behandelt": draw_values(20)}, {"y": ("Kontrolle", "Behandelt")}),
    ({"Verrokki": draw_values(), "Hoidettu": draw_values(200)}, {"y": ("Verrokki", "Hoidettu")}),
    ({"Nord": np.sort(draw_values()), "Sud": np.sort(draw_values(20))}, {"y": ("Nord", "Sud")}),
    ({"Nord": [9.13, 9.82, 10.4, 11.9], "Sud": [20.3, 18.1, 22.7, 19.5]}, {"y": ("Nord", "Sud")}),
    (
        {"Day 1": draw_values(), "Day 7": draw_values(15), "Day 14": draw_values(20)},
        {"y": ("Day 1", "Day 7", "Day 14")},
    ),
    ({"Low dose": draw_values(), "High dose": draw_values(20)}, {"y": ("Low dose", "High dose")}),
    (
        {"Control": draw_values(), "Dose 1": draw_values(15), "Dose 2": draw_values(20)},
        {"y": ("Control", "Dose 1", "Dose 2")},
    ),
    ({"Te": (te := np.r_[draw_values()[:11], 40]), "L": np.r_[20 * te[:11], 190]}, {"x": "Te", "y": ("L",)}),
    ({"Menge": DOSES, "Wirkung": draw_values()}, {"x": "Menge", "y": ("Wirkung",)}),
    ({"t": COUNTER, "flux": draw_values(100) - 100, "err": draw_values()}, {"x": "t", "y": ("flux",), "error": "err"}),
]


@pytest.mark.parametrize(("columns", "expected"), CASES, ids=[" ".join(columns) for columns, _ in CASES])
def test_columns_are_suggested_from_names_and_values(columns, expected):
    table = to_table(pd.DataFrame(columns))
    suggestion = suggest_columns(table)
    assert {field: value for field, value in suggestion.items() if value} == expected
    assert not build_dataset(table, Analysis(**suggestion)).exclusion_reasons.any()


def test_nothing_is_suggested_without_numbers():
    assert not any(suggest_columns(to_table(pd.DataFrame({"name": LEVELS}))).values())


def test_a_screen_is_grouped_however_many_compounds_it_has():
    frame = pd.DataFrame(
        {"star_id": np.repeat(np.arange(5000), 6), "mag": np.random.default_rng(0).normal(size=30_000)}
    )
    assert suggest_columns(to_table(frame)) == {
        "y": ("mag",),
        "x": None,
        "error": None,
        "group": "star_id",
        "columns_are": None,
    }
    assert suggest_columns(to_table(frame[::6]))["group"] is None


DILUTIONS = np.array([0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10])


@pytest.mark.parametrize(
    ("name", "x", "y", "curve"),
    [
        ("Conc (µM)", DILUTIONS, 100 / (1 + DILUTIONS / 0.2), "dose-response"),
        ("dose", DILUTIONS, 100 * DILUTIONS / (1 + DILUTIONS), "dose-response"),
        ("conc", DILUTIONS, 0.05 + 0.2 * DILUTIONS, None),  # standards on a line
        ("conc", DILUTIONS, np.ones(8), None),
        ("time", DILUTIONS, 100 / (1 + DILUTIONS / 0.2), None),
        ("dose", np.arange(8), np.sqrt(np.arange(8)), None),
        ("log dose", np.arange(-9, -1), np.arange(8), None),
    ],
)
def test_only_a_dilution_series_gets_a_dose_response_curve(name, x, y, curve):
    assert suggest_curve(to_table(pd.DataFrame({name: x, "y": y})), name, "y") == curve


@pytest.mark.parametrize(
    ("signal", "min_count", "max_count"),
    [
        (lambda t: 2 * np.sin(t / 0.13), 20, 20),
        (lambda t: 0 * t, 0, 1),
        (lambda t: t / 50, 0, 1),
        (lambda t: 8 * np.exp(-t / 30), 0, 1),
    ],
    ids=["variable", "constant", "fading", "nova"],
)
def test_only_periodic_light_curves_get_a_sinusoid(signal, min_count, max_count):
    rng, curves = np.random.default_rng(0), []
    for _ in range(20):
        time = rng.integers(0, 300, 80) + rng.uniform(0, 0.2, 80)
        star = pd.DataFrame({"HJD": 2459000 + time, "Vmag": 15 + signal(time) + rng.normal(size=80)})
        curves.append(suggest_curve(to_table(star), "HJD", "Vmag"))
    assert min_count <= curves.count("sinusoid") <= max_count
