"""Background jobs of a page: each runs on a worker thread and posts its results to the page's thread."""

import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from threading import Event, Lock, Thread
from typing import Any

from app.scheduling.short_task_lock import SHORT_TASK_LOCK
from inference import Analysis, Result, Table
from inference.core import CancelledError, cancellation_scope
from inference.pipeline import drop_unused_priors, stream_results

type PostCallback = Callable[[Callable[[], None]], None]  # thread-safe; runs its argument on the page's thread
type FitStream = Callable[[Table, Analysis], Generator[Result]]

FRAME_INTERVAL_SECONDS = 0.2
_SECONDS_PER_POINT = 2e-6  # added to the frame interval, because each frame takes a pass over all points
_DELIVERY_TIMEOUT_SECONDS = 0.05
_MAX_ACTIVE_JOBS = 3  # one pending, one running, and one whose result is not yet delivered


@dataclass
class Job[T]:
    """A cancellable computation.

    Attributes:
        generate_results: Runs on a worker, in a `cancellation_scope`.
        on_result: Runs on the page's thread.
        on_error: Runs on the page's thread.
    """

    generate_results: Callable[[], Iterable[T]]
    on_result: Callable[[T], None]
    on_error: Callable[[Exception], None]
    cancel_event: Event = field(default_factory=Event)

    def should_stop(self) -> bool:
        """Wait for the short tasks of other threads, then return whether this job was cancelled."""
        if not self.cancel_event.is_set():
            SHORT_TASK_LOCK.wait_for_short_tasks()
        return self.cancel_event.is_set()


class JobRunner:
    """Runs one job at a time. At most one more is pending, so no backlog can form.

    A result that is superseded before the page's thread takes it is dropped. No result of a cancelled job is
    delivered, even if it was already posted.
    """

    def __init__(self, post_callback: PostCallback) -> None:
        self._post_callback = post_callback
        self._lock = Lock()
        self._active_jobs: list[Job[Any]] = []
        self._pending_job: Job[Any] | None = None
        self._undelivered_result: tuple[Job[Any], Any] | None = None
        self._has_worker = False
        self._delivery_event = Event()

    def start_job(self, job: Job[Any]) -> None:
        """Cancel all jobs and run `job`."""
        self.cancel_jobs()
        self.enqueue_job(job)

    def enqueue_job(self, job: Job[Any]) -> None:
        """Run `job` when the running job has finished. It replaces the pending job, if there is one."""
        with self._lock:
            jobs = [*(active_job for active_job in self._active_jobs if active_job is not self._pending_job), job]
            for expired_job in jobs[:-_MAX_ACTIVE_JOBS]:
                expired_job.cancel_event.set()
            self._active_jobs, self._pending_job = jobs[-_MAX_ACTIVE_JOBS:], job
            if not self._has_worker:
                self._has_worker = True
                Thread(target=self._run_worker, name="steadfit-job", daemon=True).start()

    def cancel_jobs(self) -> None:
        with self._lock:
            for job in self._active_jobs:
                job.cancel_event.set()
            self._active_jobs, self._pending_job = [], None

    def _pop_pending_job(self) -> Job[Any] | None:
        with self._lock:
            job, self._pending_job = self._pending_job, None
            self._has_worker = job is not None
            return job

    def _run_worker(self) -> None:
        while job := self._pop_pending_job():
            try:
                with suppress(CancelledError), cancellation_scope(job.should_stop):
                    self._run_job(job)
            except Exception as error:
                self._post_callback(partial(_deliver_error, job, error))

    def _run_job[T](self, job: Job[T]) -> None:
        """The user waits for the first result, so the computation up to there counts as a short task."""
        # Closed here, so that a suspended generator releases its resources at once and on this thread.
        with closing(_generate_until_cancelled(job)) as results:
            with SHORT_TASK_LOCK.acquire():
                for result in islice(results, 1):
                    self._post_result(job, result)
                    # Otherwise the render job that waits for the lock could read the state before this result.
                    self._delivery_event.wait(_DELIVERY_TIMEOUT_SECONDS)
            for result in results:
                self._post_result(job, result)

    def _post_result[T](self, job: Job[T], result: T) -> None:
        with self._lock:
            is_delivery_posted = self._undelivered_result is not None
            self._undelivered_result = job, result
            self._delivery_event.clear()
        if not is_delivery_posted:
            self._post_callback(self._deliver_result)

    def _deliver_result(self) -> None:
        with self._lock:
            delivery, self._undelivered_result = self._undelivered_result, None
        if delivery:
            job, result = delivery
            if not job.cancel_event.is_set():
                job.on_result(result)
        self._delivery_event.set()


def _generate_until_cancelled[T](job: Job[T]) -> Generator[T]:
    if job.cancel_event.is_set():
        return
    for result in job.generate_results():
        if job.cancel_event.is_set():
            return
        yield result


def _deliver_error(job: Job[Any], error: Exception) -> None:
    if not job.cancel_event.is_set():
        job.on_error(error)


def stream_throttled_fits(table: Table, analysis: Analysis) -> Generator[Result]:
    """Yield at most one provisional fit per `FRAME_INTERVAL_SECONDS`, so none for a quick fit, then the final fit."""
    next_frame_time = time.monotonic() + FRAME_INTERVAL_SECONDS
    for fit in stream_results(table, drop_unused_priors(analysis)):
        if fit.final or time.monotonic() > next_frame_time:
            _ = fit.n_flagged  # cached here, or the views would compute it while the sampler occupies every core
            yield fit
            next_frame_time = time.monotonic() + FRAME_INTERVAL_SECONDS + fit.n * _SECONDS_PER_POINT
