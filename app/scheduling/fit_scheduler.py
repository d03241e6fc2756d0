"""Fair-share scheduling of all users' fits on a fixed number of workers.

Each fit has its own thread, and computes only while it holds a worker. Scheduling is cooperative: at each cancellation
check, a fit yields its worker to any fit whose user has had less run time. A short fit therefore preempts a long one,
which resumes afterwards.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

TIME_SLICE_SECONDS = 0.25  # run times are compared in whole slices, so that equal fits do not alternate at every check
_POLL_INTERVAL_SECONDS = 0.05  # between the cancellation checks of a queued fit
_SHUTDOWN_TIMEOUT_SECONDS = 5


@dataclass(eq=False)
class ScheduledFit:
    """One fit's entry in the scheduler."""

    scheduler: FitScheduler
    account_id: str
    is_cancelled: Callable[[], bool]
    on_queue_position: Callable[[int], None]
    run_seconds: float = 0.0  # total time on a worker, up to the last release
    has_started: bool = False
    running_since: float | None = None  # None while it holds no worker

    @property
    def is_timed_out(self) -> bool:
        return self.run_seconds > self.scheduler.fit_timeout

    def should_stop(self) -> bool:
        """Block until the fit holds a worker and return False, or return True once the fit must stop."""
        position = 0
        self.scheduler.release_worker(self)  # first, because `is_cancelled` may block
        while not (self.is_cancelled() or self.is_timed_out or self.scheduler.is_closed):
            previous_position = position
            position = self.scheduler.claim_worker(self, timeout=_POLL_INTERVAL_SECONDS if position else 0)
            if position != previous_position:
                self.on_queue_position(position)
            if not position:
                return False
        if position:
            self.on_queue_position(0)
        return True


class FitScheduler:
    """Assigns workers to fits, in ascending order of their users' run time. Thread-safe.

    Args:
        worker_count: The number of fits that compute concurrently.
        max_fits_per_user: The number of started fits that one account may have. Further fits are deferred.
        fit_timeout: The run time, in seconds, after which a fit must stop.
        clock: Returns the current time in seconds.
    """

    def __init__(
        self, worker_count: int, max_fits_per_user: int, fit_timeout: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.worker_count, self.max_fits_per_user, self.fit_timeout = worker_count, max_fits_per_user, fit_timeout
        self.is_closed = False
        self._clock = clock
        self._fits: list[ScheduledFit] = []  # in order of arrival
        self._condition = threading.Condition()

    @contextmanager
    def schedule_fit(
        self, account_id: str, is_cancelled: Callable[[], bool], on_queue_position: Callable[[int], None]
    ) -> Iterator[ScheduledFit]:
        """Enqueue a fit for the duration of the block.

        `on_queue_position` receives each new position while the fit waits (1 is next), and 0 when the wait ends.
        """
        fit = ScheduledFit(self, account_id, is_cancelled, on_queue_position)
        with self._condition:
            self._fits.append(fit)
        try:
            yield fit
        finally:
            with self._condition:
                self._fits.remove(fit)
                self._condition.notify_all()

    def release_worker(self, fit: ScheduledFit) -> None:
        """Release the worker of `fit`, if it holds one, and add the elapsed time to `fit.run_seconds`."""
        with self._condition:
            if fit.running_since is not None:
                fit.run_seconds += self._clock() - fit.running_since
                fit.running_since = None
                if self._get_queue_position(fit):
                    self._condition.notify_all()

    def claim_worker(self, fit: ScheduledFit, timeout: float) -> int:
        """Assign a worker to `fit` and return 0, or return its queue position after at most `timeout` seconds."""
        with self._condition:
            self.release_worker(fit)
            if timeout and self._get_queue_position(fit):
                self._condition.wait(timeout)
            if not (position := self._get_queue_position(fit)):
                fit.has_started, fit.running_since = True, self._clock()
            return position

    def close(self) -> None:
        """Make every fit stop, and wait up to `_SHUTDOWN_TIMEOUT_SECONDS` until all have."""
        self.is_closed = True
        with self._condition:
            self._condition.wait_for(lambda: not self._fits, timeout=_SHUTDOWN_TIMEOUT_SECONDS)

    def _get_queue_position(self, fit: ScheduledFit) -> int:
        idle_worker_count = self.worker_count - sum(entry.running_since is not None for entry in self._fits)
        ready_fits, deferred_fits = self._build_queues()
        if fit in deferred_fits:
            return max(0, len(ready_fits) - idle_worker_count) + deferred_fits.index(fit) + 1
        return max(0, ready_fits.index(fit) + 1 - idle_worker_count)

    def _build_queues(self) -> tuple[list[ScheduledFit], list[ScheduledFit]]:
        """Return the fits that wait for a worker, by priority, and those deferred by `max_fits_per_user`."""
        account_seconds: dict[str, float] = {}
        fit_counts = Counter(fit.account_id for fit in self._fits if fit.has_started)
        ready_fits: list[ScheduledFit] = []
        deferred_fits: list[ScheduledFit] = []
        for fit in self._fits:
            account_seconds[fit.account_id] = account_seconds.get(fit.account_id, 0) + fit.run_seconds
            if fit.running_since is None:
                fit_counts[fit.account_id] += not fit.has_started
                is_ready = fit.has_started or fit_counts[fit.account_id] <= self.max_fits_per_user
                (ready_fits if is_ready else deferred_fits).append(fit)
        ready_fits.sort(
            key=lambda fit: (
                account_seconds[fit.account_id] // TIME_SLICE_SECONDS,
                fit.run_seconds // TIME_SLICE_SECONDS,
            )
        )
        return ready_fits, deferred_fits
