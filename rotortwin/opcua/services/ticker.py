"""Timers that repeat without drifting."""

import asyncio
from collections.abc import Callable
from functools import partial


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


class SharedTickers:
    """One timer for each interval: thousands of items, each with its own, would cost more."""

    def __init__(self) -> None:
        self._running: dict[float, tuple[Ticker, dict[Callable[[], None], None]]] = {}

    def join(self, interval_ms: float, on_tick: Callable[[], None]) -> Callable[[], None]:
        """Return what ends it."""
        if interval_ms not in self._running:
            self._running[interval_ms] = Ticker(interval_ms, partial(self._tick, interval_ms)), {}
        self._running[interval_ms][1][on_tick] = None
        return partial(self._leave, interval_ms, on_tick)

    def _tick(self, interval_ms: float) -> None:
        for on_tick in tuple(self._running[interval_ms][1]):
            on_tick()

    def _leave(self, interval_ms: float, on_tick: Callable[[], None]) -> None:
        ticker, members = self._running[interval_ms]
        del members[on_tick]
        if not members:
            ticker.stop()
            del self._running[interval_ms]
