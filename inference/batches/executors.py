"""Executors of a batch's tasks: this process, a local process pool, or a Dask cluster."""

import os
import pickle
import signal
import warnings
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from functools import partial
from itertools import chain, islice
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from threading import Thread

import loky

from inference.batches.remote import INSTALL_COMMANDS, describe_worker_error, serialize_call
from inference.core.errors import InputError
from inference.core.parallel import CORE_COUNT

_PENDING_TASKS_PER_WORKER = 4  # keeps each worker busy, and bounds the tasks that are held in memory
_CONNECT_TIMEOUT_SECONDS = 10
_FIRST_WORKER_TIMEOUT_SECONDS = 60
_RESUME_HINT = "Finished series are saved: run the same batch again to resume."


def map_on_processes[Task, Result](
    function: Callable[[Task], Result], tasks: Iterator[Task], max_workers: int | None
) -> Generator[Result]:
    """Yield `function(task)` for each task in order of completion. A single task or worker runs in this process.

    The pool is loky's: unlike multiprocessing, it does not run the user's script again in each worker.
    """
    first_tasks = list(islice(tasks, max_workers or CORE_COUNT))
    worker_count, tasks = len(first_tasks), chain(first_tasks, tasks)
    if worker_count < 2:
        yield from map(function, tasks)
        return
    reader, writer = Pipe(duplex=False)
    executor = loky.ProcessPoolExecutor(worker_count, initializer=_initialize_worker, initargs=(reader,))
    try:
        yield from _map_unordered(executor, function, tasks, lambda: worker_count)
    except BrokenExecutor:
        raise InputError(
            f"A worker process was terminated, perhaps for lack of memory: try fewer workers. {_RESUME_HINT}"
        ) from None
    finally:
        executor.shutdown(kill_workers=True)
        reader.close()
        writer.close()


def map_on_dask[Task, Result](
    function: Callable[[Task], Result], tasks: Iterator[Task], scheduler_address: str
) -> Generator[Result]:
    """Yield `function(task)` for each task in order of completion. The scheduler reassigns a lost worker's tasks."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(f"A scheduler needs Dask. Install it with {INSTALL_COMMANDS}.") from None
    try:
        with warnings.catch_warnings(record=True) as version_warnings:
            client = Client(scheduler_address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise InputError(
            f"No Dask scheduler answers at {scheduler_address!r}. "
            "Start one with `dask scheduler`, and give its tcp://HOST:PORT."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_TIMEOUT_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The scheduler has no worker. Start some with `dask worker {scheduler_address}`."
            ) from None
        executor, calls = client.get_executor(pure=False), map(partial(serialize_call, function), tasks)
        results = _map_unordered(executor, pickle.loads, calls, lambda: sum(client.nthreads().values()))
        try:
            yield from islice(results, 1)
            for warning in version_warnings:  # deferred, so that a cluster without Steadfit gives only one message
                warnings.warn(warning.message, stacklevel=1)
            yield from results
        except ImportError as error:
            raise InputError(f"{describe_worker_error(f'cannot import Steadfit ({error})')} {_RESUME_HINT}") from None
        except (KilledWorker, CancelledError, OSError) as error:
            raise InputError(f"The cluster failed ({type(error).__name__}). See its logs. {_RESUME_HINT}") from None


def _map_unordered[Task, Result](
    executor: Executor, function: Callable[[Task], Result], tasks: Iterator[Task], count_workers: Callable[[], int]
) -> Generator[Result]:
    """Consume `tasks` lazily, with at most `_PENDING_TASKS_PER_WORKER` pending for each current worker."""
    pending: set[Future[Result]] = set()
    while True:
        free_slot_count = max(_PENDING_TASKS_PER_WORKER * max(count_workers(), 1) - len(pending), 0)
        pending |= {executor.submit(function, task) for task in islice(tasks, free_slot_count)}
        if not pending:
            return
        completed, pending = wait(pending, return_when=FIRST_COMPLETED)
        yield from (future.result() for future in completed)


def _initialize_worker(parent_pipe: Connection) -> None:
    """Ignore SIGINT, which the parent handles, and exit when the parent's exit closes `parent_pipe`."""

    def exit_on_eof() -> None:
        try:
            parent_pipe.recv_bytes()
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=exit_on_eof, daemon=True).start()
