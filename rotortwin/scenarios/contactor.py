"""The contactor that a board works, on a timeline's clock of steps."""

import math
from collections.abc import Callable

import simpy

from rotortwin.twin.machine import STEPS_PER_SECOND, Twin

_LEAST_OPEN = 50
"""Steps. A trip cannot be taken back: the poles clear before a reclose acts."""
_STAYS_OPEN = 2000


class Contactor:
    def __init__(
        self, env: simpy.Environment, delay: float | None, on_closing: Callable[[], None]
    ) -> None:
        self.is_tripped = False
        """From a trip's arrival until the contactor has closed again."""
        self.twin: Twin | None = None
        self._env, self._on_closing = env, on_closing
        self._delay = round((delay or 0.0) * STEPS_PER_SECOND)
        self.longest_lead = math.inf if delay is None else self._delay
        """The steps by which a twin may be ahead of a trip, and still be switched in time."""
        self._opens_at = 0
        self._is_reset = False
        self._closing: simpy.Event | None = None

    def has_stayed_open(self, step: int) -> bool:
        """Return whether a board has had the time to reclose at once, and has not."""
        return self.is_tripped and not self._closing and step >= self._opens_at + _STAYS_OPEN

    def trip(self, step: int) -> None:
        """`step` is the machine's, which may be ahead of the timeline's last event."""
        if not self._is_reset:
            self._closing = None
        if not self.is_tripped:
            self.is_tripped, self._opens_at = True, step + self._delay
            self._at(step, lambda _: None)  # the truth is written at each event
            self._at(self._opens_at, lambda _: self._switch(closed=False))

    def reclose(self, step: int) -> None:
        if self.is_tripped and not self._closing:
            closes_at = max(step, self._opens_at + _LEAST_OPEN) + self._delay
            self._closing = self._at(closes_at, self._close)

    def reset(self) -> None:
        """Close it as an operator does. A board that objects must trip the machine anew."""
        if self.is_tripped:
            self._closing = self._at(self._opens_at + _LEAST_OPEN, self._close)
            self._is_reset = True

    def _close(self, event: simpy.Event) -> None:
        if event is self._closing:
            self.is_tripped, self._is_reset, self._closing = False, False, None
            self._switch(closed=True)
            self._on_closing()

    def _switch(self, closed: bool) -> None:
        if self.twin:
            self.twin.set_contactor(closed)

    def _at(self, step: int, act: Callable[[simpy.Event], None]) -> simpy.Event:
        event = self._env.timeout(max(0, step - self._env.now))
        event.callbacks.append(act)
        return event
