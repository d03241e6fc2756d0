"""Latency of the posterior plots during a prior drag, in Chromium: `python benchmarks/dragging.py`.

A step lasts from a slider's input event until the plots have been painted. The baseline is a bare data update: in the
same page and through the same messages, the slider of f_bad only swaps precomputed data into the same plots.
A slider is then dragged through 100 steps, and the final result is compared with a direct call of `fit`.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from assets.examples import EXAMPLES
from inference import fit, load_table
from support import chromium
from support.dashboard import Dashboard
from support.servers import Server

TARGET_RATIO = 2
STEP_COUNT = 20
DRAGGED_PARAMETERS = {"Zebrafish": "mu", "Light curve": "period"}
PLOT_NAMES = ("data", "lower", "corner")

SLIDER_TIMING_SCRIPT = """(slider) => {
    const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms))
    const corner = Bokeh.documents[0].get_model_by_name("corner"), view = Bokeh.index.find_one(corner)
    let hasNewData = false, onPainted = () => {}
    corner.renderers[0].data_source.properties.data.change.connect(() => { hasNewData = true })
    view.repainted.connect(() => {
        // The timeout ends once the browser has finished the frame, with the other plots in it.
        if (hasNewData) setTimeout(() => onPainted(performance.now()))
        hasNewData = false
    })
    const moveSlider = (step) => {
        slider.value = step
        slider.dispatchEvent(new Event("input", { bubbles: true }))
    }
    slider.pressPointer = () => slider.dispatchEvent(new Event("pointerdown", { bubbles: true }))
    slider.releasePointer = () => window.dispatchEvent(new Event("pointerup"))
    slider.timeStep = async (step) => {
        await sleep(400)
        const startTime = performance.now(), paintTime = new Promise((resolve) => { onPainted = resolve })
        moveSlider(step)
        return (await Promise.race([paintTime, sleep(20000)])) - startTime
    }
    slider.timeDrag = async (steps) => {
        const frameTimes = [], startTime = performance.now()
        onPainted = (time) => frameTimes.push(time)
        for (const step of steps) { await sleep(16); moveSlider(step) }
        const endTime = performance.now()
        slider.releasePointer()
        await sleep(3000)
        const frameCount = frameTimes.filter((time) => time < endTime).length
        return [frameCount, (endTime - startTime) / 1000, frameTimes.at(-1) - endTime]
    }
}"""


def serve_with_baseline_update() -> None:
    """Run the server, with the slider of f_bad patched to swap plot data without fitting."""
    import panel as pn

    from app.cli import main
    from app.page.priors import PriorCards

    original_handler, alternate_data = PriorCards._move_slider, {}

    def swap_plot_data(cards, action):
        if action.key != "f_bad":
            alternate_data.clear()
            return original_handler(cards, action)
        for name in PLOT_NAMES if action.live else ():
            for renderer in pn.state.curdoc.get_model_by_name(name).renderers:
                source = renderer.data_source
                next_data = alternate_data.get(source) or perturb_data(source.data)
                alternate_data[source], source.data = dict(source.data), next_data

    PriorCards._move_slider = swap_plot_data
    main(["serve"])


def perturb_data(data: dict) -> dict:
    """Return `data` with slightly scaled x values, because Bokeh sends no update for equal data."""
    return {
        name: [values * 1.000001 for values in column] if name == "xs" else column * 1.000001 if name == "x" else column
        for name, column in data.items()
    }


def instrument_slider(dashboard: Dashboard, name: str):
    """Install `SLIDER_TIMING_SCRIPT` on the upper slider of parameter `name`. Return the slider and its step."""
    slider = dashboard.page.get_by_label(f"{name} upper end")
    slider.evaluate(SLIDER_TIMING_SCRIPT)
    return slider, int(slider.input_value())


def time_steps(slider, steps) -> list[float]:
    """Return the latency of each step in milliseconds, except the first, which is a warm-up."""
    slider.evaluate("slider => slider.pressPointer()")
    times = [slider.evaluate("(slider, step) => slider.timeStep(step)", int(step)) for step in steps]
    slider.evaluate("slider => slider.releasePointer()")
    return times[1:]


def measure_example(dashboard: Dashboard, example) -> bool:
    """Print the timings for `example`. Return whether they meet `TARGET_RATIO` and the final result is correct."""
    name, page = DRAGGED_PARAMETERS[example.label], dashboard.page
    dashboard.click_button(example.label)
    page.wait_for_timeout(1500)
    dashboard.wait_for_final_fit()
    baseline_slider, baseline_step = instrument_slider(dashboard, "f_bad")
    slider, start_step = instrument_slider(dashboard, name)
    baseline_times, times = [], {}
    narrowing_steps = start_step - 2 * np.arange(STEP_COUNT + 1) - 2
    for direction, steps in (("narrowing", narrowing_steps), ("widening", narrowing_steps[::-1] + 2)):
        baseline_times += time_steps(baseline_slider, baseline_step - 1 - np.arange(STEP_COUNT // 2 + 1))
        times[direction] = np.median(time_steps(slider, steps))
        page.wait_for_timeout(1000)
    print(f"{example.label}, {name}: bare update {np.median(baseline_times):.0f} ms (medians of {STEP_COUNT})")
    for direction, median_ms in times.items():
        print(f"  {direction}: {median_ms:.0f} ms, {median_ms / np.median(baseline_times):.2f} times the bare update")

    start_step = int(slider.input_value())
    slider.evaluate("slider => slider.pressPointer()")
    steps = [*range(start_step - 1, start_step - 76, -1), *range(start_step - 74, start_step - 49)]
    frame_count, seconds, final_lag_ms = slider.evaluate("(slider, steps) => slider.timeDrag(steps)", steps)
    is_at_last_step = int(slider.input_value()) == steps[-1]
    matches_reference = is_at_last_step and dashboard.wait_for_final_fit() == compute_reference_headline(
        page, example, name
    )
    print(f"  {len(steps)} steps, {seconds:.1f} s: {frame_count} frames, the last {final_lag_ms:.0f} ms after release")
    print(f"  the final result equals a direct fit with the last prior: {matches_reference}")
    return matches_reference and max(times.values()) <= TARGET_RATIO * np.median(baseline_times)


def compute_reference_headline(page, example, name: str) -> str:
    """Return the headline of a direct fit with the prior that the page shows for parameter `name`."""
    prior_card = page.get_by_label(f"Prior of {name}", exact=True)
    arguments = ",".join(text_input.input_value() for text_input in prior_card.locator("input[type=text]").all())
    prior = f"{prior_card.locator('select').input_value()}({arguments})"
    return fit(
        load_table(example.read_bytes()), example.analysis, priors={**example.analysis.priors, name: prior}
    ).headline


def main() -> None:
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        server = Server(directory).start_process(command=[sys.executable, __file__, "serve"])
        try:
            dashboard = Dashboard(chromium.launch_chromium(playwright).new_context(), server.url, Path(directory))
            dashboard.wait_for_final_fit("n = 22")
            target_results = [
                measure_example(dashboard, example) for example in EXAMPLES if example.label in DRAGGED_PARAMETERS
            ]
        finally:
            server.stop_process()
    if not all(target_results):
        sys.exit(f"A step took over {TARGET_RATIO} times the bare update, or the final result is incorrect.")


if __name__ == "__main__":
    serve_with_baseline_update() if sys.argv[1:] == ["serve"] else main()
