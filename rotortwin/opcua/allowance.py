"""A limit on how often something may happen."""

import time
from collections.abc import Callable

Clock = Callable[[], float]


class Allowance:
    """A token bucket: `burst` at once, and then one in each `interval`, in seconds."""

    def __init__(self, burst: int, interval: float, clock: Clock = time.monotonic) -> None:
        self._burst, self._interval, self._clock = burst, interval, clock
        self._full_at = clock()

    def wait(self, spare: int = 0) -> float:
        """Return the seconds until one can be spent, with `spare` more left over."""
        return max(0.0, self._full_at - self._clock() - (self._burst - spare - 1) * self._interval)

    def spend(self) -> None:
        self._full_at = max(self._full_at, self._clock()) + self._interval
