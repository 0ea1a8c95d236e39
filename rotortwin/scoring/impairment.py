"""The samples that the bench kept from the board, and whether the board recovered."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Literal

from rotortwin.scoring.truth import TICK, Span
from rotortwin.scoring.windows import Window

Cause = Literal["link", "stall"]


@dataclass(frozen=True)
class ImpairedSamples:
    """The samples from `first` up to `end`, as the bench itself knows them: no board has a say.

    A link fault damaged them or held them back, or the host sent them while it caught up.
    """

    cause: Cause
    first: int
    end: int


class Stretches:
    """Stretches of time, which are forgotten as the windows pass them."""

    def __init__(self) -> None:
        self._stretches: deque[tuple[float, float]] = deque()

    def add(self, start: float, end: float) -> None:
        while self._stretches and self._stretches[-1][1] >= start:
            earlier = self._stretches.pop()
            start, end = min(start, earlier[0]), max(end, earlier[1])
        self._stretches.append((start, end))

    def overlap(self, start: float, end: float) -> float:
        return sum(max(0.0, min(end, last) - max(start, first)) for first, last in self._stretches)

    def reached(self, time: float) -> bool:
        """Return whether one that is not forgotten begins before `time`. Ask before `touch`."""
        return bool(self._stretches) and self._stretches[0][0] < time - TICK

    def touch(self, window: Window) -> bool:
        stretches = self._stretches
        while stretches and stretches[0][1] <= window.start + TICK:
            stretches.popleft()
        return self.reached(window.end)


class Settling:
    """The clock of `settle`. It stops for a harmed window, in which no board can see a change."""

    def __init__(self, settle: float, period: float) -> None:
        self._settle, self._period = settle, period
        self._began = self._ends = -math.inf

    def is_over(self, window: Window, span: Span, harmed: bool) -> bool:
        """Take each window in turn, with the span that it ends in."""
        if span.steady != self._began:
            self._began, self._ends = span.steady, span.steady + self._settle
        if harmed and self._began + TICK < window.end <= self._ends + TICK:
            self._ends += self._period
        return window.start >= self._ends - TICK


class Recovery:
    """Follows the silence after each link fault, in which whole windows go unanswered."""

    def __init__(self) -> None:
        self.longest = (0, 0.0)
        """The most windows missed, and when the first of them ended."""
        self.missed: int | None = None
        """In the silence that is going on. None once the board has answered."""
        self.since = 0.0
        self._last_due = self._last_answer_after_harm = -math.inf

    def never_shown(self, start: float, end: float) -> bool:
        """Return whether a link fault is part of a harm that lasted until no verdict was due.

        Not so if it has long been on, as noise is that happens to strike the run's last window.
        """
        late = (start + end) / 2 >= self._last_due
        return self.missed == 0 and late and start >= self._last_answer_after_harm - TICK

    def interrupt(self) -> None:
        self.missed = self.missed or 0

    def follow(self, window: Window) -> None:
        self._last_due = window.end
        if self.missed is not None and window.verdict:
            self._last_answer_after_harm = window.end
        if self.missed is None or window.verdict:
            self.missed = None
            return
        if not self.missed:
            self.since = window.end
        self.missed += 1
        self.longest = max(self.longest, (self.missed, self.since))
