"""Sliding-window rate limiting of password attempts."""

import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

WINDOW_SECONDS = 300
# Limits for one window. The lowest is per (name, address), so that guesses from one address cannot lock out a user.
MAX_ATTEMPTS_PER_NAME_AND_ADDRESS = 5
MAX_ATTEMPTS_PER_ADDRESS = 30
MAX_ATTEMPTS_PER_NAME = 60


class _Attempt(NamedTuple):
    timestamp: float
    name: str
    address: str


class LoginRateLimiter:
    """Counts the unsuccessful attempts of the last `WINDOW_SECONDS`. Not thread-safe."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._attempts: deque[_Attempt] = deque()

    def try_acquire(self, name: str, address: str) -> bool:
        """Record an attempt and return True, or return False if a limit is reached.

        The attempt counts before its password is verified, so concurrent attempts cannot exceed the limits.
        """
        now = self._clock()
        while self._attempts and self._attempts[0].timestamp <= now - WINDOW_SECONDS:
            self._attempts.popleft()
        names_from_address = [attempt.name for attempt in self._attempts if attempt.address == address]
        if (
            names_from_address.count(name) >= MAX_ATTEMPTS_PER_NAME_AND_ADDRESS
            or len(names_from_address) >= MAX_ATTEMPTS_PER_ADDRESS
            or sum(attempt.name == name for attempt in self._attempts) >= MAX_ATTEMPTS_PER_NAME
        ):
            return False
        self._attempts.append(_Attempt(now, name, address))
        return True

    def reset_attempts(self, name: str, address: str) -> None:
        self._attempts = deque(
            attempt for attempt in self._attempts if (attempt.name, attempt.address) != (name, address)
        )
