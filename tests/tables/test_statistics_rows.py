"""Removal of means and other statistics from among the data."""

from itertools import zip_longest

import numpy as np
import pytest

from inference.tables import load_table
from support.table_files import WRITERS, get_group_values, get_notice_codes, load_dataset, write_csv

WT, KO = [20.19, 19.48, 21.59, 17.56, 21.8], [27.19, 25.33, 27.41, 23.99, 27.78, 29.06, 25.36]
ANIMAL_ROWS = [["mouse", "weight"], *([f"m{index}", value] for index, value in enumerate(WT))]
LONG_FORM_ROWS = [["group", "weight"], *(["wt", value] for value in WT), *(["ko", value] for value in KO)]


def compute_sd(values):
    return float(np.std(values, ddof=1))


def compute_mean(values):
    return float(np.mean(values))


STATISTICS = {
    "mean and SD": ([*ANIMAL_ROWS, ["Mean", 20.12], ["SD", 1.73]], WT),
    "SD alone": ([*ANIMAL_ROWS, ["SD", 1.73]], WT),
    "extremes": ([*ANIMAL_ROWS, ["Min", 17.56], ["Max", 21.8], ["n", 5]], WT),
    "above the data": ([ANIMAL_ROWS[0], ["Mean", 20.1], ["SEM", 0.77], *ANIMAL_ROWS[1:]], WT),
    "an unknown language": ([*ANIMAL_ROWS, ["Keskiarvo", compute_mean(WT)], ["Keskihajonta", compute_sd(WT)]], WT),
    "no label and no gap": ([*ANIMAL_ROWS, [None, compute_mean(WT)]], WT),
    "no label, rounded, after a gap": ([*ANIMAL_ROWS, [], [None, 20.12], [None, 1.73]], WT),
    "a median under each group": (
        [*LONG_FORM_ROWS[:6], ["Median", 20.19], *LONG_FORM_ROWS[6:], ["Median", 27.19]],
        WT + KO,
    ),
    "no label under each group": ([*LONG_FORM_ROWS[:6], [None, 20.12], *LONG_FORM_ROWS[6:], [None, 26.59]], WT + KO),
    "the groups' means at the end": ([*LONG_FORM_ROWS, ["Mean wt", 20.12], ["Mean ko", 26.59]], WT + KO),
    "a strain called SD": ([*ANIMAL_ROWS, ["SD", 22.5]], [*WT, 22.5]),
    "a strain called SD above the mean": ([*ANIMAL_ROWS, ["SD", 22.5], ["Mean", 20.52]], [*WT, 22.5]),
    "mice called Max and Sem": ([*ANIMAL_ROWS, ["Max", 23.0], ["Sem", 22.4]], [*WT, 23.0, 22.4]),
    "a mean of something else": ([*ANIMAL_ROWS, ["Mean", 25.5]], [*WT, 25.5]),
    "a control after the statistics": ([*ANIMAL_ROWS, ["Mean", 20.12], ["SD", 1.73], ["blank", 0.5]], [*WT, 0.5]),
    "a compound called CI 1040": ([*ANIMAL_ROWS, ["Mean", 20.12], ["CI 1040", 22.5]], [*WT, 22.5]),
    "a last value that equals the rounded mean": ([*ANIMAL_ROWS, ["m9", 20.12]], [*WT, 20.12]),
}


@pytest.mark.parametrize("write_file", WRITERS)
@pytest.mark.parametrize(("rows", "expected"), STATISTICS.values(), ids=STATISTICS)
def test_a_row_is_dropped_only_if_it_is_a_statistic(rows, expected, write_file):
    assert load_table(write_file(rows)).frame["weight"].tolist() == expected


FOOTERS = {
    "mean after a gap": lambda values: [None, compute_mean(values)],
    "mean with no gap": lambda values: [compute_mean(values)],
    "rounded mean after a gap": lambda values: [None, round(compute_mean(values), 2)],
    "mean, SD and n": lambda values: [None, compute_mean(values), compute_sd(values), len(values)],
    "labels in the column": lambda values: ["Mean", round(compute_mean(values), 1), "SD", round(compute_sd(values), 1)],
}


@pytest.mark.parametrize("write_file", WRITERS)
@pytest.mark.parametrize("make_footer", FOOTERS.values(), ids=FOOTERS)
def test_statistics_under_columns_of_unequal_length_are_dropped(make_footer, write_file):
    rows = [["WT", "KO"], *zip_longest(WT + make_footer(WT), KO + make_footer(KO))]
    dataset = load_dataset(write_file(rows), y=["WT", "KO"])
    assert get_group_values(dataset) == {"WT": WT, "KO": KO}
    assert "summary-rows" in get_notice_codes(dataset)


@pytest.mark.parametrize("write_file", WRITERS)
def test_statistics_beside_the_data_are_dropped(write_file):
    side_cells = [[None, "Mean", 20.12], [None, "SD", 1.73]]
    rows = [["weight"], *([value, *extra_cells] for value, extra_cells in zip_longest(WT, side_cells, fillvalue=[]))]
    assert load_table(write_file(rows)).frame.to_dict("list") == {"weight": WT}


def test_means_under_the_columns_of_a_large_file_are_dropped():
    wt, ko = (np.random.default_rng(0).normal(20, 2, size).round(2).tolist() for size in (9000, 12_000))
    rows = [["WT", "KO"], *zip_longest([*wt, None, compute_mean(wt)], [*ko, None, compute_mean(ko)])]
    assert get_group_values(load_dataset(write_csv(rows), y=["WT", "KO"])) == {"WT": wt, "KO": ko}


def test_a_common_strain_called_sd_stays_in_a_large_file():
    values = np.random.default_rng(0).normal(300, 20, 12_000).round(1).tolist()
    rows = [["strain", "weight"], *zip(["SD", "Wistar", "Lewis"] * 4000, values, strict=True)]
    assert load_table(write_csv([*rows, ["Mean", compute_mean(values)]])).frame["weight"].tolist() == values


def test_random_measurements_are_never_dropped():
    rng = np.random.default_rng(0)
    tables = [
        rng.normal(10, 2, (rng.integers(4, 12), rng.integers(1, 4))).round(rng.integers(0, 3)) for _ in range(150)
    ]
    shapes = [load_table(write_csv([list("abc")[: table.shape[1]], *table.tolist()])).frame.shape for table in tables]
    assert shapes == [table.shape for table in tables]
