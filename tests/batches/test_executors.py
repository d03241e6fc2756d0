"""Batches on real worker processes and Dask clusters, including ones that are killed during a run."""

import os
import signal
import subprocess
import sys
import sysconfig
from contextlib import ExitStack

import psutil
import pytest
from distributed import Client

from inference import InputError, batch
from inference.batches.executors import map_on_dask, map_on_processes
from support.batch_files import read_csv_bytes
from support.screens import simulate_screen
from support.servers import find_free_port, wait_until

pytestmark = pytest.mark.slow

OPTIONS = {"group": "compound", "ess": 1000}
LOOPBACK_FLAGS = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture(scope="module")
def data_path(tmp_path_factory):
    simulate_screen(300).to_csv(path := tmp_path_factory.mktemp("screen") / "screen.csv", index=False)
    return path


@pytest.fixture(scope="module")
def expected_csv_bytes(data_path):
    return read_csv_bytes(batch(data_path, data_path.parent / "out", workers=1, **OPTIONS).output_directory)


@pytest.fixture
def start_module(tmp_path):
    with ExitStack() as stack:

        def start_process(*arguments, python_flags=(), **options):
            command = [sys.executable, *python_flags, "-m", *map(str, arguments)]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, **options))
            stack.callback(process.kill)
            return process

        yield start_process


def test_a_cluster_that_loses_a_worker_writes_the_same_csv_files(data_path, expected_csv_bytes, start_module, tmp_path):
    port = find_free_port()
    address = f"tcp://127.0.0.1:{port}"
    start_module("dask", "scheduler", "--port", port, *LOOPBACK_FLAGS)
    workers = [
        start_module("dask", "worker", address, "--name", name, "--nthreads", 1, "--no-nanny", *LOOPBACK_FLAGS)
        for name in "ab"
    ]
    with Client(address, timeout=120, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        worker_infos = client.scheduler_info()["workers"]
        killed_address = next(key for key, info in worker_infos.items() if info["name"] == "a")
        counts_at_kill = []

        def kill_busy_worker(finished_count, total_count):
            if finished_count >= 60 and not counts_at_kill and client.processing()[killed_address]:
                workers[0].kill()
                counts_at_kill.append(finished_count)

        result = batch(data_path, tmp_path / "out", scheduler=address, progress=kill_busy_worker, **OPTIONS)
        assert counts_at_kill[0] < 300
        assert killed_address not in client.nthreads()
    assert read_csv_bytes(result.output_directory) == expected_csv_bytes


def test_a_cluster_checks_steadfit_on_every_worker_and_needs_none_on_the_scheduler(start_module, tmp_path):
    port = find_free_port()
    address = f"tcp://127.0.0.1:{port}"
    worker_command = ("dask", "worker", address, "--nthreads", 1, "--no-nanny", *LOOPBACK_FLAGS)
    # -S skips the .pth file of the editable installation.
    without_steadfit = {"python_flags": ["-S"], "env": os.environ | {"PYTHONPATH": sysconfig.get_path("purelib")}}
    metadata_directory = tmp_path / "other_version" / "steadfit-99.0.dist-info"
    metadata_directory.mkdir(parents=True)
    (metadata_directory / "METADATA").write_text("Name: steadfit\nVersion: 99.0\n")
    other_version = {"env": os.environ | {"PYTHONPATH": str(metadata_directory.parent)}}

    start_module("dask", "scheduler", "--port", port, *LOOPBACK_FLAGS, **without_steadfit)
    with Client(address, timeout=120, set_as_default=False) as client:
        for options, expected_message in [
            (without_steadfit, r"cannot import Steadfit \(No module named 'inference'\)"),
            (other_version, "has Steadfit 99.0"),
        ]:
            wait_until(lambda: not client.nthreads(), 60)
            matching_worker = start_module(*worker_command)
            results = map_on_dask(abs, iter([-1] * 100), address)
            assert next(results) == 1
            matching_worker.kill()
            late_worker = start_module(*worker_command, **options)
            with pytest.raises(InputError, match=expected_message):
                list(results)
            late_worker.kill()


def test_a_missing_dask_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match="uv sync --extra dask"):
        next(map_on_dask(abs, iter([1]), "tcp://127.0.0.1:0"))


@pytest.mark.parametrize(
    ("signal_number", "expected_status", "is_handled"),
    [(signal.SIGKILL, -signal.SIGKILL, False), (signal.SIGINT, 130, True)],
    ids=["SIGKILL", "SIGINT"],
)
def test_a_terminated_command_leaves_no_worker_and_resumes(
    data_path, expected_csv_bytes, start_module, tmp_path, signal_number, expected_status, is_handled
):
    output_directory = tmp_path / "out"
    arguments = [
        "app",
        "batch",
        data_path,
        "--group",
        "compound",
        "--ess",
        1000,
        "--workers",
        2,
        "--out",
        output_directory,
    ]
    command, journal_path = (
        start_module(*arguments, stderr=subprocess.PIPE, text=True),
        output_directory / "batch.sqlite3",
    )
    wait_until(
        lambda: command.poll() is not None or (journal_path.exists() and journal_path.stat().st_size > 60_000), 120
    )
    assert command.poll() is None, command.stderr.read()
    children = psutil.Process(command.pid).children()
    command.send_signal(signal_number)
    stderr = command.communicate(timeout=60)[1]  # returns once the workers have closed the pipe too
    assert len(children) >= 2
    assert not (output_directory / "summary.csv").exists()
    assert command.returncode == expected_status
    assert stderr.startswith("Interrupted.") == is_handled
    assert 0 < batch(data_path, output_directory, workers=1, **OPTIONS).resumed_count < 300
    assert read_csv_bytes(output_directory) == expected_csv_bytes


def test_tasks_are_consumed_lazily():
    tasks = iter(range(1000))
    results = map_on_processes(abs, tasks, max_workers=2)
    next(results)
    results.close()
    assert next(tasks) <= 8


def test_a_killed_local_worker_raises_an_input_error():
    with pytest.raises(InputError, match="run the same batch again"):
        list(map_on_processes(signal.raise_signal, iter([signal.SIGKILL] * 2), max_workers=2))
