"""Multi-user load on one server, which this script starts on loopback: `python benchmarks/load.py [--help]`.

Each user changes a prior every five seconds. The latency is the time from that change until the final result arrives.
All users are timed while another tab continuously refits a large file. A single user is timed before and after that,
because CPU speed drifts. Finally, tabs are opened and closed while the server's resident memory is sampled.
"""

import argparse
import asyncio
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import requests

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.login import PASSWORD, add_user, start_login_server
from support.scripted_tab import ScriptedTab
from support.servers import Server

CHANGE_INTERVAL_SECONDS = 5
CLEANUP_SECONDS = 8  # for the server to destroy the sessions of closed tabs
TARGET_RATIO = 3


@contextmanager
def run_login_server(errors: list[str]) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as directory:
        server = start_login_server(lambda **settings: Server(directory, **settings).start_process())
        try:
            yield server
        finally:
            server.stop_process()
            if " ERROR " in server.read_log():
                errors.append(server.read_log())


def create_session_cookie(server: Server) -> str:
    form = {"name": add_user(server), "password": PASSWORD}
    return requests.post(f"{server.url}login", form, allow_redirects=False).headers["Set-Cookie"].partition(";")[0]


async def time_prior_changes(tab: ScriptedTab, change_count: int, interval: float, seed: int) -> list[float]:
    """Change a prior at a random time in each `interval` of seconds, and return the latencies in seconds."""
    rng, start_time, latencies = np.random.default_rng(seed), time.monotonic(), []
    for change_index in range(change_count):
        await asyncio.sleep(start_time + (change_index + rng.uniform()) * interval - time.monotonic())
        latencies.append(await tab.change_prior(rng.uniform(10, 30), rng.uniform(100, 1000)))
    return latencies


async def refit_continuously(tab: ScriptedTab, latencies: list[float]) -> None:
    while True:
        latencies.append(await tab.change_prior(50, 1000 + len(latencies)))


def create_large_file(point_count: int) -> bytes:
    values = np.random.default_rng(0).normal(50, 2, point_count)
    values[::100] += 40
    return "\n".join(["signal", *(f"{value:.4f}" for value in values)]).encode()


def print_latencies(label: str, latencies: list[float]) -> float:
    """Print the median and the 95th percentile, and return the latter."""
    median, p95 = np.percentile(latencies, [50, 95])
    print(
        f"{label}: {len(latencies)} changes, median {median * 1e3:.0f} ms, 95th percentile {p95 * 1e3:.0f} ms",
        flush=True,
    )
    return float(p95)


async def measure_latency_ratio(
    server: Server, user_count: int, change_count: int, point_count: int, errors: list[str]
) -> float:
    """Return the 95th percentile of latency with `user_count` users, divided by that of a single user."""
    large_fit_tab, *tabs = all_tabs = [
        ScriptedTab(server.url, create_session_cookie(server)) for _ in range(user_count + 1)
    ]
    await tabs[0].load_page()
    single_user_latencies = await time_prior_changes(tabs[0], 5 * change_count, interval=0.5, seed=user_count)

    for tab in (large_fit_tab, *tabs[1:]):
        await tab.load_page()
    await large_fit_tab.upload_file("large.csv", create_large_file(point_count))
    assert large_fit_tab.has_text(f"n = {point_count:,}")
    large_fit_latencies: list[float] = []
    large_fit_task = asyncio.create_task(refit_continuously(large_fit_tab, large_fit_latencies))
    latencies = await asyncio.gather(
        *(time_prior_changes(tab, change_count, CHANGE_INTERVAL_SECONDS, seed) for seed, tab in enumerate(tabs))
    )
    assert large_fit_task.cancel(), "the large fit ended early"
    for tab in (large_fit_tab, *tabs[1:]):
        await tab.close()
    await asyncio.sleep(CLEANUP_SECONDS)
    single_user_latencies += await time_prior_changes(tabs[0], 5 * change_count, interval=0.5, seed=user_count + 1)
    await tabs[0].close()
    errors += [error for tab in all_tabs for error in tab.errors]
    print(f"{len(large_fit_latencies)} fits of {point_count:,} points finished beside the users.")
    all_latencies = [seconds for tab_latencies in latencies for seconds in tab_latencies]
    return print_latencies(f"{user_count} users", all_latencies) / print_latencies("Alone", single_user_latencies)


async def measure_session_memory(server: Server, session_count: int, errors: list[str]) -> None:
    cookie = create_session_cookie(server)
    for session_number in range(1, session_count + 1):
        await (tab := ScriptedTab(server.url, cookie)).load_page()
        await tab.close()
        errors += tab.errors
        if session_number % max(session_count // 10, 1) == 0:
            await asyncio.sleep(2)
            kilobytes = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(server.process.pid)]))
            print(f"After {session_number} sessions: {kilobytes / 1e3:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"users": 20, "changes": 12, "points": 1_000_000, "sessions": 500}.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    options = parser.parse_args()
    errors: list[str] = []
    with run_login_server(errors) as server:
        ratio = asyncio.run(measure_latency_ratio(server, options.users, options.changes, options.points, errors))
    print(f"Ratio of the 95th percentiles: {ratio:.1f} (target: at most {TARGET_RATIO})")
    # A new server, because memory freed by the large fit would hide a leak.
    with run_login_server(errors) as server:
        asyncio.run(measure_session_memory(server, options.sessions, errors))
    print(f"{len(errors)} errors", *sorted(set(errors)), sep="\n")
    sys.exit(bool(errors) or ratio > TARGET_RATIO)


if __name__ == "__main__":
    main()
