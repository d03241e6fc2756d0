"""`ShortTaskLock` on real threads."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event, Semaphore

import pytest

from app.scheduling.short_task_lock import ShortTaskLock
from support.servers import wait_until

TIMEOUT_SECONDS = 30
UNREACHED_TIMEOUT_SECONDS = 600


@pytest.fixture
def executor():
    with ThreadPoolExecutor(8) as executor:
        yield executor


def test_short_tasks_run_serially_in_order_of_arrival(executor):
    lock, started_indices, finish_permits = ShortTaskLock(hold_timeout=UNREACHED_TIMEOUT_SECONDS), [], Semaphore(0)

    def run_task(index):
        with lock.acquire():
            started_indices.append(index)
            assert finish_permits.acquire(timeout=TIMEOUT_SECONDS)

    futures = []
    with lock.acquire():
        for index in range(5):
            futures.append(executor.submit(run_task, index))
            wait_until(lambda: len(lock.waiting_thread_ids) == len(futures))
        assert started_indices == []
    for index, future in enumerate(futures):
        wait_until(lambda index=index: index in started_indices)
        assert started_indices == list(range(index + 1))
        assert len(lock.waiting_thread_ids) == 4 - index
        finish_permits.release()
        future.result(TIMEOUT_SECONDS)


def test_long_task_loses_the_lock_and_pauses_for_a_short_task(executor):
    lock, acquired, preempted = (
        ShortTaskLock(hold_timeout=0.01, pause_timeout=UNREACHED_TIMEOUT_SECONDS),
        Event(),
        Event(),
    )

    def run_long_task():
        with lock.acquire():
            lock.wait_for_short_tasks()  # returns immediately for the owner
            acquired.set()
            assert preempted.wait(TIMEOUT_SECONDS)
            lock.wait_for_short_tasks()

    future = executor.submit(run_long_task)
    assert acquired.wait(TIMEOUT_SECONDS)
    lock.hold_timeout = UNREACHED_TIMEOUT_SECONDS
    with lock.acquire():
        preempted.set()
        with pytest.raises(TimeoutError):
            future.result(0.05)
    future.result(TIMEOUT_SECONDS)


def test_pause_ends_after_pause_timeout_while_the_lock_is_held(executor):
    lock = ShortTaskLock(hold_timeout=UNREACHED_TIMEOUT_SECONDS, pause_timeout=0.01)
    with lock.acquire():
        assert executor.submit(lock.wait_for_short_tasks).result(TIMEOUT_SECONDS) is None
