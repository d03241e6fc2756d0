"""A FIFO lock with a time limit, which serialises short tasks and gives them priority over long ones.

Under the GIL, short tasks that overlap all finish late, and the thread switches cost more than the tasks do. A task
that exceeds the time limit loses the lock and continues without it, pausing while short tasks run.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition, get_ident
from time import monotonic


class ShortTaskLock:
    """A FIFO lock that expires.

    Args:
        hold_timeout: Seconds after which the next thread may acquire the lock, even if it was not released.
        pause_timeout: The maximum duration of one call of `wait_for_short_tasks`, in seconds.
    """

    def __init__(self, hold_timeout: float = 0.1, pause_timeout: float = 0.3) -> None:
        self.hold_timeout, self.pause_timeout = hold_timeout, pause_timeout
        self.waiting_thread_ids: deque[int] = deque()
        self._condition = Condition()
        self._owner_thread_id: int | None = None
        self._hold_deadline = 0.0

    @contextmanager
    def acquire(self) -> Iterator[None]:
        """Acquire the lock in order of arrival, and hold it until the block ends or `hold_timeout` expires."""
        with self._condition:
            self.waiting_thread_ids.append(thread_id := get_ident())
            self._condition.wait_for(lambda: self.waiting_thread_ids[0] == thread_id)
            self._condition.wait_for(lambda: self._owner_thread_id is None, self._get_remaining_hold_seconds())
            self._owner_thread_id = self.waiting_thread_ids.popleft()
            self._hold_deadline = monotonic() + self.hold_timeout
            self._condition.notify_all()
        try:
            yield
        finally:
            with self._condition:
                if self._owner_thread_id == thread_id:
                    self._owner_thread_id = None
                    self._condition.notify_all()

    def wait_for_short_tasks(self) -> None:
        """Block while other threads hold or await the lock, for at most `pause_timeout`. Long tasks call this often."""
        deadline = monotonic() + self.pause_timeout
        with self._condition:
            while self._has_other_short_tasks() and monotonic() < deadline:
                timeout = self._get_remaining_hold_seconds() or self.hold_timeout
                self._condition.wait(min(timeout, deadline - monotonic()))

    def _has_other_short_tasks(self) -> bool:
        is_owner = self._owner_thread_id == get_ident()
        return not is_owner and bool(self.waiting_thread_ids or self._get_remaining_hold_seconds())

    def _get_remaining_hold_seconds(self) -> float:
        return 0 if self._owner_thread_id is None else max(self._hold_deadline - monotonic(), 0)


SHORT_TASK_LOCK = ShortTaskLock()  # process-wide, like the GIL
