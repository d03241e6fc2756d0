"""Cooperative cancellation. Long computations call `raise_if_cancelled` between slices of work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_should_stop: ContextVar[Callable[[], bool]] = ContextVar("should_stop", default=lambda: False)


class CancelledError(Exception):
    """The work in a `cancellation_scope` was stopped before it finished."""


@contextmanager
def cancellation_scope(should_stop: Callable[[], bool]) -> Iterator[None]:
    """Make `should_stop` the cancellation test of the current thread, in place of any enclosing one.

    Args:
        should_stop: Returns whether the work must end. It may block, which lets a scheduler pause the work.
    """
    with _should_stop.set(should_stop):
        yield


def get_cancellation_test() -> Callable[[], bool]:
    """Return the `should_stop` of the innermost `cancellation_scope`, for an inner scope that extends it."""
    return _should_stop.get()


def raise_if_cancelled() -> None:
    """Raise `CancelledError` if the innermost `cancellation_scope` says so. Without a scope, do nothing."""
    if _should_stop.get()():
        raise CancelledError
