"""Keeps steps on absolute deadlines, on an event loop that can sleep briefly enough."""

import asyncio
import gc
import select
import selectors
import sys
from collections.abc import Callable, Coroutine, Iterator, Sized
from contextlib import contextmanager
from time import get_clock_info, perf_counter
from typing import Any, TypeVar, cast

from rotortwin.errors import BenchError
from rotortwin.scenarios.scenario import Scenario
from rotortwin.scoring.reasons import Code, Reason
from rotortwin.scoring.timing import LATE, LONGEST_CATCH_UP, Lateness
from rotortwin.system.scheduling import realtime_scheduling
from rotortwin.twin.machine import STEPS_PER_SECOND

T = TypeVar("T")

STEP = 1 / STEPS_PER_SECOND
SPIN = 0.0 if sys.platform == "linux" else 150e-6
"""Where a sleep overshoots by this much, the last of each wait is spent awake."""
LONG_STALL = 0.25
"""A shorter one is counted, but is no event: a busy host has thousands."""


async def wait_until(deadline: float) -> float:
    """Wait for a `perf_counter` time, serving the loop at least once. Return the lateness."""
    await asyncio.sleep(max(0, deadline - SPIN - perf_counter()))
    while (now := perf_counter()) < deadline:
        pass
    return now - deadline


class Pacer:
    """Late steps are caught up, but machine time stands still through a stall."""

    def __init__(
        self,
        scenario: Scenario,
        lateness: Lateness,
        check: Callable[[], None],
        on_stall: Callable[[str], None],
        catches_up: float = LONGEST_CATCH_UP,
    ) -> None:
        """`check` raises if the run cannot go on."""
        self.too_long: BenchError | None = None
        """For the first stall that was beyond the scenario's limit."""
        self._scenario = scenario
        self._lateness = lateness
        self._check = check
        self._on_stall = on_stall
        self._catches_up = catches_up
        self._stall = min(catches_up, scenario.timing.max_stall)
        self._on_time = min(LATE, self._stall)
        self._begin = 0.0
        self._loop = cast(_FineLoop, asyncio.get_running_loop())

    @contextmanager
    def running(self) -> Iterator[None]:
        # A full collection would walk every object that the imports made, for many milliseconds.
        gc.collect()
        gc.freeze()
        try:
            with realtime_scheduling():
                self.begin()
                yield
        finally:
            gc.unfreeze()

    def begin(self) -> None:
        """Count the steps from now."""
        self._begin = perf_counter()

    def _deadline(self, step: int) -> float:
        return self._begin + (step + 1) * STEP

    def sleep_for(self, step: int) -> float | None:
        """Sleep until a step of the scenario is due, and return the time of waking.

        It costs a fraction of `wait_for`. If the loop has work or the step is late, it returns
        None, and `wait_for` must take over.
        """
        deadline = self._deadline(step)
        if not self._loop.idle_until(deadline - SPIN):
            return None
        while (now := perf_counter()) < deadline:
            pass
        if now - deadline > self._on_time:
            return None
        self._lateness.add(now - deadline)
        return now

    async def wait_for(self, step: int) -> float:
        """Wait until this step's samples would exist, and return the lateness left to catch up."""
        lateness = await wait_until(self._deadline(step))
        if step < self._scenario.steps:
            self._lateness.add(lateness)
            self._lateness.sort_in()
        self._check()
        if lateness > self._stall:
            self._note_stall(step, lateness)
        if lateness <= self._catches_up:
            return lateness
        # Not all of it: a host whose every sleep is too long would otherwise crawl.
        pause = lateness - self._catches_up / 2
        self._begin += pause
        self._lateness.stalls += 1
        self._lateness.paused += pause
        return self._catches_up

    def _note_stall(self, step: int, lateness: float) -> None:
        stall = f"the host stalled for {1e3 * lateness:.0f} ms"
        if lateness > (limit := self._scenario.timing.max_stall):
            cause = (
                f"{stall} at {step * STEP - self._scenario.zero:.3f} s, and {1e3 * limit:g} ms "
                "is allowed. Close other programs, or use the lockstep clock."
            )
            self.too_long = self.too_long or BenchError(Reason(Code.HOST_LATE, cause))
        if lateness > LONG_STALL:
            self._on_stall(stall)


class _FineLoop(asyncio.SelectorEventLoop):
    """Before Python 3.13, asyncio's own clock moves in steps of 15.6 ms on Windows.

    It fires timers up to one such step early, so any byte from the board would end a sleep.
    """

    _ready: Sized
    _scheduled: Sized

    def __init__(self) -> None:
        super().__init__(selector := selectors.SelectSelector())
        self._readers, self._writers = selector._readers, selector._writers  # type: ignore[attr-defined]
        self._clock_resolution = get_clock_info("perf_counter").resolution

    def time(self) -> float:
        return perf_counter()

    def idle_until(self, deadline: float) -> bool:
        """Sleep until then and return True, unless the loop has work or gets some.

        A timer, its future and two turns of the loop would cost as much as the rest of a step.
        """
        if self._ready or self._scheduled or self._writers:
            return False
        return not select.select(self._readers, (), (), max(0.0, deadline - perf_counter()))[0]


def run_on_fine_loop(work: Coroutine[Any, Any, T]) -> T:
    """Run on a loop that can sleep for under a millisecond, which epoll cannot."""
    with asyncio.Runner(loop_factory=_FineLoop) as runner:
        return runner.run(work)
