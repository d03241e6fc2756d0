"""Time to read large files with format detection, as a ratio to pandas with explicit format options.

Run: python benchmarks/reading.py [ROWS]
"""

import platform
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from inference.tables import read_table

REPEAT_COUNT = 7


def generate_cases(row_count: int) -> Iterator[tuple[str, bytes, dict[str, Any]]]:
    """Yield a label, the file content, and the keyword arguments for `pd.read_csv`."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(5000, 2000, (row_count, 4)).round(4), columns=["t", "a", "b", "c"])
    with_groups = frame.assign(group=rng.choice(["wild type", "het", "mutant"], row_count))

    def encode_csv(table: pd.DataFrame, **options: Any) -> bytes:
        return str(table.to_csv(index=False, **options)).encode()

    yield "plain CSV", encode_csv(frame), {}
    yield "one column", encode_csv(frame[["a"]]), {}
    yield "text column, CRLF", encode_csv(with_groups, lineterminator="\r\n"), {}
    yield "every cell quoted", encode_csv(with_groups, quoting=1), {}
    european = b"Run 7\n\n" + encode_csv(with_groups, sep=";", decimal=",") + b"\nEnd of export\n"
    yield "title, footer, decimal commas", european, {"sep": ";", "decimal": ",", "skiprows": 2, "nrows": row_count}
    yield (
        "UTF-16, tabs",
        encode_csv(with_groups, sep="\t").decode().encode("utf-16"),
        {"sep": "\t", "encoding": "utf-16"},
    )
    aligned = "# t a b c\n" + "".join("{:12.4f}{:12.4f}{:12.4f}{:12.4f}\n".format(*row) for row in frame.to_numpy())
    yield "aligned, commented header", aligned.encode(), {"sep": r"\s+", "comment": "#", "header": None}
    yield "thousands marks", encode_csv(frame, sep="\t", float_format="{:,.2f}".format), {"sep": "\t", "thousands": ","}
    with_text_cells = frame.assign(
        a=frame.a.astype(object).mask(frame.b < 1000, "Undetermined").mask(frame.b > 9000, "<0.5")
    )
    yield "words and limits, pandas keeps them", encode_csv(with_text_cells), {"dtype": {"a": object}}
    yield "words and limits, pandas drops them", encode_csv(with_text_cells), {"na_values": ["Undetermined", "<0.5"]}
    with_dates = frame.assign(t=pd.date_range("2024-01-01", periods=row_count, freq="s"))
    yield "dates", encode_csv(with_dates), {"parse_dates": ["t"], "date_format": "ISO8601"}
    yield (
        "2,000 columns",
        encode_csv(pd.DataFrame(rng.normal(size=(row_count // 400, 2000)).round(4)).add_prefix("c")),
        {},
    )


def compare_readers(label: str, path: Path, read_with_pandas: Callable[[], pd.DataFrame]) -> None:
    seconds: list[list[float]] = [[], []]
    shapes = set()
    for _ in range(REPEAT_COUNT):
        for times, read in zip(seconds, (partial(read_table, path), read_with_pandas), strict=True):
            start_time = time.process_time()
            shapes.add(read().shape)
            times.append(time.process_time() - start_time)
    if len(shapes) > 1:
        raise SystemExit(f"{label}: the readers return different shapes, {shapes}")
    steadfit_seconds, pandas_seconds = map(min, seconds)
    size_mb, ratio = path.stat().st_size / 1e6, steadfit_seconds / pandas_seconds
    print(f"| {label} | {size_mb:.0f} | {steadfit_seconds:.2f} | {pandas_seconds:.2f} | {ratio:.1f} |", flush=True)


def main(row_count: int) -> None:
    print(f"{row_count:,} rows, best CPU time of {REPEAT_COUNT}, pandas {pd.__version__}, {platform.machine()}\n")
    print("| File | MB | Steadfit, s | pandas, s | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table.txt")
        for label, content, pandas_options in generate_cases(row_count):
            path.write_bytes(content)
            compare_readers(label, path, partial(pd.read_csv, path, **pandas_options))
        path = Path(directory, "table.xlsx")
        pd.DataFrame(np.random.default_rng(0).normal(size=(row_count // 20, 4))).add_prefix("c").to_excel(
            path, index=False
        )
        compare_readers("xlsx", path, partial(pd.read_excel, path, engine="calamine"))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
