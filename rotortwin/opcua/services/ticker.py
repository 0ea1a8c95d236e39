"""A timer that repeats without drifting."""

import asyncio
from collections.abc import Callable


class Ticker:
    def __init__(self, interval_ms: float, on_tick: Callable[[], None]) -> None:
        self._loop = asyncio.get_running_loop()
        self._interval = interval_ms / 1000
        self._on_tick = on_tick
        self._timer = self._loop.call_later(self._interval, self._tick)

    def stop(self) -> None:
        self._timer.cancel()

    def _tick(self) -> None:
        # Ticks that a busy host has missed are left out.
        due = self._timer.when()
        missed = max(0.0, self._loop.time() - due) // self._interval
        self._timer = self._loop.call_at(due + (missed + 1) * self._interval, self._tick)
        self._on_tick()
