"""Every feature through the API, the CLI and the page, each as a ratio to a peer: `python -m benchmarks.paths`.

docs/measurements.md has the method. Arguments select the features whose names contain them.
"""

import io
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from playwright.sync_api import BrowserContext, sync_playwright

from app import cli
from app.page.controls import NO_SELECTION
from benchmarks.scaling import simulate_curve_data
from inference import Analysis, compare, fit, load_table, read_bundle, stream
from inference.models.curves import CURVES
from inference.models.likelihoods import LIKELIHOODS
from tests.support import chromium
from tests.support.dashboard import Dashboard
from tests.support.servers import Server, wait_until

SMALL_ROW_COUNT, LARGE_ROW_COUNT, HUGE_ROW_COUNT = 100, 20_000, 1_000_000
LINE_OPTIONS = {"x": "x", "curve": "line"}
ANALYSIS = Analysis(y="y", **LINE_OPTIONS)
FINAL_RESULT_SELECTOR = ".result-summary[data-final=true]"
FIT_OPTIONS: dict[str, dict[str, str]] = {
    **{curve.label: {"x": "x", "curve": name} if curve.needs_x else {} for name, curve in CURVES.items()},
    **{
        f"Line, {likelihood.label}": LINE_OPTIONS | {"likelihood": name}
        for name, likelihood in LIKELIHOODS.items()
        if name != "mixture"
    },
    "Line, 10% limits": LINE_OPTIONS,
    "Line, 4 groups": LINE_OPTIONS | {"group": "group"},
}
BASELINE_SERVER_SCRIPT = """
import os, bokeh.plotting, panel, panel_material_ui
def create_page():
    plot = bokeh.plotting.figure()
    plot.scatter([1, 2], [1, 2])
    return panel_material_ui.Page(main=[plot, panel_material_ui.Button(label="Bare")])
port = int(os.environ["STEADFIT_PORT"])
server = panel.serve(create_page, address="127.0.0.1", port=port, show=False, start=False)
server.start()
print(f"ready at http://localhost:{server.port}/", flush=True)
server.io_loop.start()
"""
# Playwright's waits back off to a polling interval of 500 ms, which is too coarse for timing.
WAIT_FOR_RESULT_SCRIPT = """async (answer, [caption, status, name, final]) => {
    const isShown = () => caption.textContent.startsWith(name) && (
        final ? status.dataset.activity === "idle" : answer.dataset.final === "false")
    const deadline = performance.now() + 120000
    while (!isShown() && performance.now() < deadline) await new Promise((resolve) => setTimeout(resolve, 5))
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))
    return isShown()
}"""


class TimingRow(NamedTuple):
    """The timings of one feature. The API is divided by the baseline; the CLI and page by the API, or the baseline."""

    feature: str
    row_count: int | None
    baseline_name: str
    baseline_seconds: float
    api_seconds: float | None = None
    cli_seconds: float | None = None
    page_seconds: float | None = None

    def __str__(self) -> str:
        reference_seconds = self.api_seconds or self.baseline_seconds
        pairs = (
            (self.api_seconds, self.baseline_seconds),
            (self.cli_seconds, reference_seconds),
            (self.page_seconds, reference_seconds),
        )
        cells = [
            f"{1000 * elapsed_seconds:,.0f} ({elapsed_seconds / divisor:.1f}×)" if elapsed_seconds else ""
            for elapsed_seconds, divisor in pairs
        ]
        cells = [
            self.feature,
            f"{self.row_count:,}" if self.row_count else "",
            self.baseline_name,
            f"{1000 * self.baseline_seconds:,.0f}",
            *cells,
        ]
        return f"| {' | '.join(cells)} |"


def time_call(call: Callable[[], Any], repeat_threshold: float = 0) -> float:
    """Return the wall seconds of `call`: the minimum of three calls if the first is below `repeat_threshold`."""
    start_time = time.perf_counter()
    call()
    elapsed_seconds = time.perf_counter() - start_time
    return (
        min(elapsed_seconds, time_call(call), time_call(call))
        if elapsed_seconds < repeat_threshold
        else elapsed_seconds
    )


time_short_call = partial(time_call, repeat_threshold=0.1)


def run_cli(*arguments: Any, **options: str) -> None:
    """Run a command in this process, so that only the start-up rows include the start-up time."""
    flags = [argument for name, value in options.items() for argument in (f"--{name}", value)]
    with redirect_stdout(io.TextIOWrapper(io.BytesIO())), redirect_stderr(io.StringIO()):
        cli.cli([*map(str, arguments), *flags], standalone_mode=False)


def time_python_process(*arguments: Any) -> float:
    return time_call(lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True), 1)


class TimedDashboard(Dashboard):
    previous_comparison: list[str] | None = None  # displayed briefly when the Compare tab is reopened

    def time_upload(self, file: Path, final: bool = True) -> float:
        """Return the seconds from selecting `file` until its final or first provisional result is painted."""
        parts = [self.page.locator(selector).element_handle() for selector in (".drop + .caption", ".status")]
        answer, start_time = self.result_summary.element_handle(), time.perf_counter()
        self.page.get_by_label("Data file").set_input_files(file)
        if not answer.evaluate(WAIT_FOR_RESULT_SCRIPT, [*parts, file.name, final]) or self.error_alert.count():
            raise SystemExit(f"No result of {file.name} was shown. {self.error_alert.all_inner_texts()}")
        return time.perf_counter() - start_time

    def configure_analysis(self, file: Path, analysis: Analysis) -> None:
        """Open `file` and select `analysis`. The page keeps these settings for the next file with the same columns."""
        self.time_upload(file)
        choices = {
            "Against": analysis.x or NO_SELECTION,
            "Group by": analysis.group or NO_SELECTION,
            "Curve": CURVES[analysis.curve_name].label,
            "Likelihood": LIKELIHOODS[analysis.likelihood_name].label,
        }
        for menu, choice in choices.items():
            if self.page.get_by_role("combobox", name=re.compile(f"^{menu}")).inner_text() != choice:
                self.select_menu_item(menu, re.escape(choice).replace("/", r"\/"))
        self.wait_for_final_fit()

    def download_export(self) -> None:
        with self.page.expect_download(timeout=120_000) as download:
            self.click_button("Download")
        download.value.path()

    def wait_for_comparison(self) -> None:
        table = self.page.locator(".compare[data-stale=false] table")
        self.open_tab("Compare")
        wait_until(lambda: table.all_text_contents() not in ([], self.previous_comparison), timeout=120)
        self.previous_comparison = table.all_text_contents()

    def save_analysis(self) -> None:
        confirmation = self.page.get_by_text("Saved.")
        wait_until(lambda: not confirmation.count())
        self.click_button("Save")
        wait_until(confirmation.count)


class FeatureBenchmarks:
    def __init__(self, directory: Path, context: BrowserContext) -> None:
        self.directory, self.context, self.file_count = directory, context, 0
        self.server = Server(directory)
        self.startup_seconds = time_call(self.server.start_process)

    def list_benchmarks(
        self,
    ) -> dict[str, tuple[Callable[[TimedDashboard, int], Iterator[TimingRow]], tuple[int, ...]]]:
        """Map each feature to its benchmark method and row counts."""
        row_counts = SMALL_ROW_COUNT, LARGE_ROW_COUNT
        return {
            "Start-up": (self.time_startup, (SMALL_ROW_COUNT,)),
            "Read": (self.time_reading, (SMALL_ROW_COUNT, HUGE_ROW_COUNT)),
            **{feature: (partial(self.time_fitting, feature), row_counts) for feature in FIT_OPTIONS},
            "Compare": (self.time_comparison, row_counts),
            "Export": (self.time_export, row_counts),
            "Save": (self.time_saving, row_counts),
            "First frame": (self.time_first_frame, (HUGE_ROW_COUNT,)),  # last, as its fit is left running
        }

    def create_path(self, suffix: str = "csv") -> Path:
        self.file_count += 1
        return self.directory / f"{self.file_count}.{suffix}"

    def write_data_file(self, row_count: int, curve: str = "line", limits: bool = False) -> Path:
        frame = simulate_curve_data(curve, row_count).round(5).assign(group=np.resize(list("abcd"), row_count))
        if limits:
            detection_limit = round(frame["y"].quantile(0.1), 2)
            frame["y"] = frame["y"].astype(object).mask(frame["y"] < detection_limit, f"<{detection_limit}")
        frame.to_csv(path := self.create_path(), index=False)
        return path

    def time_startup(self, _: TimedDashboard, row_count: int) -> Iterator[TimingRow]:
        yield TimingRow(
            "Help",
            None,
            "import NumPy and Typer",
            time_python_process("-c", "import numpy, typer"),
            cli_seconds=time_python_process("-m", "app", "--help"),
        )
        file = self.write_data_file(row_count)
        import_seconds = time_python_process("-c", "import emcee, numba, pandas, scipy.special")
        api_seconds = time_python_process("-c", "import sys, inference; inference.fit(sys.argv[1], x='x', y='y')", file)
        cli_seconds = time_python_process("-m", "app", "fit", file, "--x", "x", "--y", "y")
        yield TimingRow(
            "A fit in a new process", row_count, "import its libraries", import_seconds, api_seconds, cli_seconds
        )
        (directory := self.directory / "bare").mkdir()
        baseline_server = Server(directory)
        startup_seconds = time_call(
            lambda: baseline_server.start_process([sys.executable, "-c", BASELINE_SERVER_SCRIPT])
        )
        try:
            yield TimingRow(
                "Start the server", None, "bare Panel server", startup_seconds, cli_seconds=self.startup_seconds
            )
            self.time_page_load(baseline_server.url, "canvas")  # fills its caches, as the first tab did for Steadfit
            baseline_seconds = self.time_page_load(baseline_server.url, "canvas")
            page_seconds = self.time_page_load(self.server.url, FINAL_RESULT_SELECTOR)
            yield TimingRow("First paint", 22, "bare Panel page", baseline_seconds, page_seconds=page_seconds)
        finally:
            baseline_server.stop_process()

    def time_page_load(self, url: str, selector: str) -> float:
        start_time = time.perf_counter()
        page = TimedDashboard(self.context, url, self.directory).page
        wait_until(page.locator(selector).count)
        elapsed_seconds = time.perf_counter() - start_time
        page.close()
        return elapsed_seconds

    def time_reading(self, _: TimedDashboard, row_count: int) -> Iterator[TimingRow]:
        file = self.write_data_file(row_count)
        yield TimingRow(
            "Read",
            row_count,
            "pandas",
            time_short_call(lambda: pd.read_csv(file)),
            time_short_call(lambda: load_table(file)),
        )
        baseline_seconds = time_short_call(lambda: pd.read_csv(file).to_csv())
        yield TimingRow(
            "Print the table",
            row_count,
            "pandas",
            baseline_seconds,
            cli_seconds=time_short_call(lambda: run_cli("table", file)),
        )

    def time_first_frame(self, tab: TimedDashboard, row_count: int) -> Iterator[TimingRow]:
        tab.configure_analysis(self.write_data_file(SMALL_ROW_COUNT), ANALYSIS)
        file = self.write_data_file(row_count)
        api_seconds = time_call(lambda: next(stream(file, ANALYSIS)).points)
        yield TimingRow(
            "First frame",
            row_count,
            "the API's first frame",
            api_seconds,
            page_seconds=tab.time_upload(file, final=False),
        )

    def time_fitting(self, feature: str, tab: TimedDashboard, row_count: int) -> Iterator[TimingRow]:
        analysis, options = Analysis(y="y", **FIT_OPTIONS[feature]), FIT_OPTIONS[feature]
        write_data = partial(self.write_data_file, curve=analysis.curve_name, limits="limits" in feature)
        if row_count == SMALL_ROW_COUNT:
            tab.configure_analysis(write_data(row_count), analysis)
        file = write_data(row_count)
        api_seconds = time_short_call(lambda: fit(file, analysis))
        cli_seconds = time_short_call(lambda: run_cli("fit", file, y="y", **options))
        yield TimingRow(
            feature, row_count, "NumPy", time_numpy_baseline(row_count), api_seconds, cli_seconds, tab.time_upload(file)
        )

    def time_comparison(self, tab: TimedDashboard, row_count: int) -> Iterator[TimingRow]:
        tab.configure_analysis(file := self.write_data_file(row_count), ANALYSIS)
        baseline_seconds = sum(time_short_call(partial(fit, file, ANALYSIS, likelihood=name)) for name in LIKELIHOODS)
        api_seconds = time_call(lambda: compare(file, ANALYSIS))
        cli_seconds = time_call(lambda: run_cli("compare", file, y="y", **LINE_OPTIONS))
        yield TimingRow(
            "Compare",
            row_count,
            "its fits",
            baseline_seconds,
            api_seconds,
            cli_seconds,
            time_call(tab.wait_for_comparison),
        )
        tab.open_tab("Outliers")

    def time_export(self, tab: TimedDashboard, row_count: int) -> Iterator[TimingRow]:
        tab.configure_analysis(file := self.write_data_file(row_count), ANALYSIS)
        result, bundle = fit(file, ANALYSIS), self.create_path("zip")
        baseline_seconds = time_call(partial(save_scatter_plots, result.points, len(result.figures())))
        api_seconds = time_call(lambda: fit(file, ANALYSIS).save(bundle))
        cli_seconds = time_call(lambda: run_cli("fit", file, "--out", self.create_path("zip"), y="y", **LINE_OPTIONS))
        tab.click_button("Export…")
        yield TimingRow(
            "Export",
            row_count,
            "as many scatter plots",
            baseline_seconds,
            api_seconds,
            cli_seconds,
            time_call(tab.download_export),
        )
        tab.page.keyboard.press("Escape")

        baseline_seconds = time_short_call(lambda: fit(file, ANALYSIS))
        api_seconds = time_short_call(lambda: fit(read_bundle(bundle).table, ANALYSIS))
        yield TimingRow(
            "Reopen an export",
            row_count,
            "its fit",
            baseline_seconds,
            api_seconds,
            time_short_call(lambda: run_cli("rerun", bundle)),
            tab.time_upload(bundle),
        )

    def time_saving(self, tab: TimedDashboard, row_count: int) -> Iterator[TimingRow]:
        tab.configure_analysis(self.write_data_file(row_count), ANALYSIS)
        baseline_seconds = time_call(lambda: tab.click_button("Save…"))
        yield TimingRow(
            "Save", row_count, "open its dialog", baseline_seconds, page_seconds=time_call(tab.save_analysis)
        )
        tab.page.keyboard.press("Escape")
        baseline_seconds, page_seconds = (
            self.time_page_load(url, FINAL_RESULT_SELECTOR) for url in (self.server.url, tab.page.url)
        )
        yield TimingRow("Reopen saved work", row_count, "first paint", baseline_seconds, page_seconds=page_seconds)


def time_numpy_baseline(row_count: int) -> float:
    """Return the seconds for 4,000 sums of squares of a line, one per effective draw, extrapolated from 400."""
    x, y = np.random.default_rng(0).random((2, row_count))
    return 10 * time_short_call(lambda: [((y - intercept - 2 * x) ** 2).sum() for intercept in range(400)])


def save_scatter_plots(points: pd.DataFrame, figure_count: int) -> None:
    for _ in range(figure_count):
        (figure := Figure((3.5, 2.6))).subplots().scatter(points["x"][:6000], points["y"][:6000])
        for file_format in ("pdf", "svg", "png"):
            figure.savefig(io.BytesIO(), format=file_format, dpi=300)


def main() -> None:
    fit(simulate_curve_data("line", SMALL_ROW_COUNT), x="x", y="y").figures()  # a warm-up: compilation and imports
    start_time = time.perf_counter()
    print("| Feature | Rows | Peer | Peer, ms | API, ms | CLI, ms | Page, ms |\n|---|--:|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        benchmarks = FeatureBenchmarks(Path(directory), chromium.launch_chromium(playwright).new_context())
        try:
            (tab := TimedDashboard(benchmarks.context, benchmarks.server.url, Path(directory))).wait_for_final_fit(
                "n = 22"
            )
            for name, (run_benchmark, sizes) in benchmarks.list_benchmarks().items():
                for row_count in sizes if any(argument in name for argument in sys.argv[1:] or [""]) else ():
                    print(*run_benchmark(tab, row_count), sep="\n", flush=True)
        finally:
            benchmarks.server.stop_process()
    total_seconds = time.perf_counter() - start_time
    print(f"\n{total_seconds:.0f} s on {os.cpu_count()} cores, at a load of {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main()
