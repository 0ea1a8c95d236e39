"""The windows that are due, and the one verdict that answers each."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from rotortwin.scoring.score import Discarded
from rotortwin.scoring.truth import TICK


@dataclass(frozen=True)
class Grid:
    """Window k holds the samples from k * period up to k * period + window."""

    rate: int
    window: int
    period: int

    def end(self, index: int) -> int:
        return self.window + index * self.period

    def first_ending_from(self, sample: int) -> int:
        """Return the index of the first window that ends at `sample` or later."""
        return max(0, -((self.window - sample) // self.period))

    def count(self, samples: int) -> int:
        """Return how many windows fit into the first `samples`."""
        return self.first_ending_from(samples + 1)


@dataclass(frozen=True)
class Verdict:
    """What a board said of the samples from `first` up to `end`, and when that arrived."""

    first: int
    end: int
    label: str
    arrival: float
    confidence: float = 1.0
    severity: float | None = None
    paused: float = 0.0
    """How much later it might have come, had machine time never paused."""


@dataclass(frozen=True)
class Window:
    start: float
    end: float
    verdict: Verdict | None


class Answers:
    """Gives each due window its first timely verdict, and hands the windows on in order.

    The grid decides which windows there are. Were it the verdicts, a board could pick easy ones.
    """

    latency = 0.0
    """As declared for a board whose verdicts do not name their samples."""
    may_be_silent = False
    """Whether a board that works may say nothing for many windows."""
    most_at_once = math.inf
    """One such word can settle an hour of silence, and scoring that must not stall a step."""
    total: int
    """The run's samples, where windows need not name theirs."""

    def __init__(self, grid: Grid, deadline: float) -> None:
        self.grid = grid
        self.discarded = Discarded()
        self.closed = 0
        self._deadline = deadline
        self._waiting: dict[int, Verdict] = {}

    @property
    def answered_until(self) -> int:
        """The end of the last window that is answered or closed."""
        last = max(self._waiting, default=self.closed - 1)
        return self.grid.end(last) if last >= 0 else 0

    @property
    def in_doubt(self) -> bool:
        """Whether the run's last windows still need a sign of life."""
        return False

    def flaw(self, verdict: Verdict, samples_sent: int) -> str | None:
        """Return the count of `Discarded` that a verdict belongs to, if any."""
        length = verdict.end - verdict.first
        index = self.grid.first_ending_from(verdict.end)
        if verdict.first < 0 or verdict.end > samples_sent or not 0 < length <= self.grid.window:
            return "impossible"
        if verdict.arrival - verdict.end / self.grid.rate > self._deadline + TICK:
            return "late"
        return "extra" if index < self.closed or index in self._waiting else None

    def add(self, verdict: Verdict, samples_sent: int) -> bool:
        """Take a verdict, and return whether it counts."""
        if flaw := self.flaw(verdict, samples_sent):
            vars(self.discarded)[flaw] += 1
        else:
            self._waiting[self.grid.first_ending_from(verdict.end)] = verdict
        return not flaw

    def board_was_reset(self, now: float) -> None:
        """Take a reset, which ends what the board last said."""

    def close(self, samples_sent: int, now: float) -> Iterator[Window]:
        """Yield the windows that are answered, or past their deadline at `now`."""
        grid = self.grid
        while (end := grid.end(self.closed)) <= samples_sent:
            verdict = self._waiting.pop(self.closed, None)
            if verdict is None and now <= end / grid.rate + self._deadline + TICK:
                return
            self.closed += 1
            yield Window((end - grid.window) / grid.rate, end / grid.rate, verdict)
