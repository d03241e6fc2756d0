"""A table written in a random dialect reads back as the same values."""

import random

import numpy as np
import pandas as pd
import pytest

from inference.tables import load_table

NAMES = ["signal", "Größe", "OD 600", "µ", "dose, total", "well #", "b;c", "time"]
LABELS = ["wt", "mut 2", "a, b", 'the "odd" one', "café", "x;y"]


def generate_frame(rng, row_count):
    numpy_rng = np.random.default_rng(rng.getrandbits(32))
    columns = {}
    for position, name in enumerate(rng.sample(NAMES, rng.randint(1, 5))):
        kind = rng.choice(["float", "integer", "label", "id"]) if position else "float"
        if kind == "float":
            values = numpy_rng.normal(0, 10 ** rng.randint(0, 6), row_count).round(rng.randint(1, 4))
            values[0] = 0.25  # so that the decimal mark is unambiguous
        elif kind == "integer":
            values = numpy_rng.integers(0, 50_000, row_count).astype(float)
            values[1:][numpy_rng.random(row_count - 1) < 0.2] = np.nan
        else:
            values = numpy_rng.choice(LABELS if kind == "label" else ["007", "010", "0123"], row_count)
        columns[name] = values
    return pd.DataFrame({name: columns[name] for name in rng.sample(list(columns), len(columns))})


def write_random_dialect(frame, rng):
    separator, decimal = rng.choice(",;\t|"), rng.choice(".,")
    thousands = rng.choice(["", "", {".": ",", ",": "."}[decimal], "\u00a0"])
    missing_marker, padding, quote_all = rng.choice(["", "NA", "n/a"]), rng.choice(["", "", " "]), rng.random() < 0.2
    mark_translation = str.maketrans({",": thousands, ".": decimal})

    def format_cell(value):
        if not isinstance(value, str):
            value = missing_marker if np.isnan(value) else f"{value:,}".removesuffix(".0").translate(mark_translation)
        needs_quotes = quote_all or separator in value or '"' in value
        return '"' + value.replace('"', '""') + '"' if needs_quotes else value

    trailing = rng.choice(["", "", separator])
    lines = [
        (separator + padding).join(map(format_cell, row)) + trailing for row in [frame.columns, *frame.to_numpy(object)]
    ]
    if rng.random() < 0.3:
        lines.insert(rng.randint(1, len(lines)), rng.choice(["", "# lamp changed", separator * 2]))
    preambles = [[], ["Run 7 of the assay", ""], ["# by Ada, 2024", "# gain 5"], [f"sep={separator}"]]
    preambles.append([f"Operator:{separator}Ada", f"Gain:{separator}50", ""])
    footers = [[], [""], ["", "Exported by Reader 2.1"]]
    text = rng.choice(["\n", "\r\n", "\r"]).join(rng.choice(preambles) + lines + rng.choice(footers))
    return text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


@pytest.mark.parametrize(("seeds", "row_count_range"), [(range(300), (3, 30)), (range(300, 312), (9000, 12_000))])
def test_round_trip(seeds, row_count_range):
    for seed in seeds:
        rng = random.Random(seed)
        frame = generate_frame(rng, rng.randint(*row_count_range))
        data = write_random_dialect(frame, rng)
        actual = load_table(data).frame
        pd.testing.assert_frame_equal(
            actual, frame, check_dtype=False, check_exact=True, obj=f"seed {seed}: {data[:300]}"
        )
