"""`FitScheduler`: its decisions on a simulated clock, and its blocking on real threads."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from hashlib import sha256
from threading import BoundedSemaphore, Event

import pytest

from app.scheduling.fit_scheduler import FitScheduler, ScheduledFit
from support.servers import wait_until

TIMEOUT_SECONDS = 30


def schedule_uncancelled_fit(scheduler: FitScheduler, account_id):
    return scheduler.schedule_fit(account_id, lambda: False, lambda position: None)


class Simulation(ExitStack):
    """A scheduler whose clock is the attribute `now`."""

    def __init__(self, worker_count=1, max_fits_per_user=2, fit_timeout=100):
        super().__init__()
        self.now = 0.0
        self.scheduler = FitScheduler(worker_count, max_fits_per_user, fit_timeout, clock=lambda: self.now)

    def add_fit(self, account_id) -> ScheduledFit:
        return self.enter_context(schedule_uncancelled_fit(self.scheduler, account_id))

    def claim_workers(self, *fits):
        """Return the queue position of each fit; 0 if it has a worker."""
        return [self.scheduler.claim_worker(fit, timeout=0) for fit in fits]


def run_queued_fit(scheduler: FitScheduler, is_cancelled, queue_positions):
    with scheduler.schedule_fit("ben", is_cancelled, queue_positions.append) as fit:
        return fit.should_stop()


def test_fits_beyond_the_worker_count_queue_in_order():
    with Simulation(worker_count=2) as simulation:
        assert simulation.claim_workers(*map(simulation.add_fit, ["ada", "ben", "cy", "dee"])) == [0, 0, 1, 2]


@pytest.mark.parametrize("account_id", ["ben", "ada"])
def test_new_fit_preempts_a_long_fit_which_then_resumes(account_id):
    with Simulation() as simulation:
        long_fit = simulation.add_fit("ada")
        assert simulation.claim_workers(long_fit) == [0]
        simulation.now += 5
        with schedule_uncancelled_fit(simulation.scheduler, account_id) as new_fit:
            assert simulation.claim_workers(new_fit, long_fit, new_fit) == [1, 1, 0]
        assert simulation.claim_workers(long_fit) == [0]


def test_run_time_is_divided_between_users_and_then_between_their_fits():
    with Simulation() as simulation:
        fits, tick_counts = [*map(simulation.add_fit, ["ada", "ada", "ben"])], Counter()
        for _ in range(1000):
            simulation.claim_workers(*fits)
            tick_counts.update(fit.account_id for fit in fits if fit.running_since is not None)
            simulation.now += 0.05
        assert tick_counts["ada"] == pytest.approx(tick_counts["ben"], rel=0.05)
        assert fits[0].run_seconds == pytest.approx(fits[1].run_seconds, rel=0.05)


def test_fits_beyond_max_fits_per_user_are_deferred():
    with Simulation(worker_count=4, max_fits_per_user=2) as simulation:
        assert simulation.claim_workers(*map(simulation.add_fit, ["ada", "ada", "ada", "ben"])) == [0, 0, 1, 0]


def test_fit_stops_after_fit_timeout():
    with Simulation(fit_timeout=10) as simulation:
        fit = simulation.add_fit("ada")
        assert not fit.should_stop()
        simulation.now += 11
        assert fit.should_stop()
        assert fit.is_timed_out


def test_queued_fit_reports_its_position_and_runs_when_a_worker_is_released():
    scheduler, queue_positions = FitScheduler(1, 2, 100), []
    with ThreadPoolExecutor() as executor:
        with schedule_uncancelled_fit(scheduler, "ada") as running_fit:
            running_fit.should_stop()
            future = executor.submit(run_queued_fit, scheduler, lambda: False, queue_positions)
            wait_until(lambda: queue_positions == [1])
        assert not future.result(TIMEOUT_SECONDS)
    assert queue_positions == [1, 0]


@pytest.mark.parametrize("cause", ["cancellation", "shutdown"])
def test_queued_fit_stops_without_a_worker(cause):
    scheduler, queue_positions, cancelled = FitScheduler(1, 2, 100), [], Event()
    with ThreadPoolExecutor() as executor, schedule_uncancelled_fit(scheduler, "ada") as running_fit:
        running_fit.should_stop()
        future = executor.submit(run_queued_fit, scheduler, cancelled.is_set, queue_positions)
        wait_until(lambda: queue_positions == [1])
        executor.submit({"cancellation": cancelled.set, "shutdown": scheduler.close}[cause])
        assert future.result(TIMEOUT_SECONDS)


def test_concurrent_fits_never_exceed_the_worker_count():
    scheduler, worker_semaphore, content = FitScheduler(2, 2, 100), BoundedSemaphore(2), bytes(1_000_000)

    def run_fit(index):
        with schedule_uncancelled_fit(scheduler, f"user {index % 4}") as fit:
            for _ in range(20):
                assert not fit.should_stop()
                assert worker_semaphore.acquire(blocking=False)
                sha256(content)  # releases the GIL, as a kernel does
                worker_semaphore.release()

    with ThreadPoolExecutor(16) as executor:
        list(executor.map(run_fit, range(16)))
