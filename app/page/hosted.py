"""A session within the server's limits: its fits are scheduled, and its files count against its user's quota."""

from collections.abc import Callable, Generator, Iterable

from app.context import SessionContext
from app.page.session import Session
from app.scheduling.jobs import PostCallback
from inference import InputError
from inference.core import CancelledError, cancellation_scope, get_cancellation_test, raise_if_cancelled


class HostedSession(Session):
    def __init__(self, post_callback: PostCallback, context: SessionContext) -> None:
        super().__init__(post_callback)
        self.context = context

    def admit_file(self, byte_count: int) -> None:
        self.context.server_context.admit_file(self, self.context.account_id, byte_count)

    def run_scheduled[T](
        self, generate_results: Callable[[], Iterable[T]], is_final: Callable[[T], bool]
    ) -> Generator[T]:
        """Yield from `generate_results()` under the scheduler. Raise InputError at the server's time limit."""

        def generate_when_scheduled() -> Generator[T]:
            raise_if_cancelled()  # blocks until the scheduler assigns a worker
            yield from generate_results()

        scheduler, has_final_result = self.context.server_context.fit_scheduler, False
        is_job_cancelled = get_cancellation_test()
        with scheduler.schedule_fit(
            self.context.account_id, is_job_cancelled, self._post_queue_position
        ) as scheduled_fit:
            try:
                for result in _iterate_in_scope(generate_when_scheduled(), scheduled_fit.should_stop):
                    has_final_result = is_final(result)
                    yield result
            except CancelledError:
                if not scheduled_fit.is_timed_out:
                    raise
        if scheduled_fit.is_timed_out and not has_final_result:
            raise InputError(
                f"The fit was stopped at this server's limit of {scheduler.fit_timeout:g} seconds. "
                "Fit fewer rows or groups, or run `steadfit fit` on your own computer."
            )

    def close(self) -> None:
        super().close()
        self.context.server_context.release_files(self)

    def _post_queue_position(self, position: int) -> None:
        def set_position() -> None:
            self.state.queue_position = position

        self.post_callback(set_position)


def _iterate_in_scope[T](results: Generator[T], should_stop: Callable[[], bool]) -> Generator[T]:
    """Advance `results` in a `cancellation_scope` that is left before each yield.

    A suspended generator thus holds no scope: none leaks to the consumer, and any thread may close the generator.
    """
    while True:
        with cancellation_scope(should_stop):
            try:
                result = next(results)
            except StopIteration:
                return
        yield result
