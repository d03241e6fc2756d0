"""`LoginRateLimiter`."""

from app.server.rate_limit import (
    MAX_ATTEMPTS_PER_ADDRESS,
    MAX_ATTEMPTS_PER_NAME,
    MAX_ATTEMPTS_PER_NAME_AND_ADDRESS,
    WINDOW_SECONDS,
    LoginRateLimiter,
)


def test_limit_applies_to_one_name_and_address_for_one_window():
    now = [0.0]
    rate_limiter = LoginRateLimiter(lambda: now[0])
    assert sum(rate_limiter.try_acquire("ada", "address 1") for _ in range(100)) == MAX_ATTEMPTS_PER_NAME_AND_ADDRESS
    assert rate_limiter.try_acquire("ada", "address 2")
    now[0] += WINDOW_SECONDS
    assert rate_limiter.try_acquire("ada", "address 1")


def test_each_address_and_each_name_has_a_limit():
    rate_limiter = LoginRateLimiter()
    assert (
        sum(rate_limiter.try_acquire(f"name {index}", "address 1") for index in range(100)) == MAX_ATTEMPTS_PER_ADDRESS
    )
    assert sum(rate_limiter.try_acquire("ada", f"address {index}") for index in range(100)) == MAX_ATTEMPTS_PER_NAME


def test_reset_clears_only_the_attempts_of_that_name():
    rate_limiter = LoginRateLimiter()
    for _ in range(100):
        rate_limiter.try_acquire("ada", "address 1")
        assert rate_limiter.try_acquire("ben", "address 1")
        rate_limiter.reset_attempts("ben", "address 1")
    assert not rate_limiter.try_acquire("ada", "address 1")
