"""Gives due windows their verdicts, where a verdict does not say which samples it judged.

A verdict that arrives at t judged a window that ended between t - latency and t. It is scored on
all the samples that such a window could hold, so a wrong guess of the moment can neither help nor
harm. The grid still decides how many verdicts are due, and when.
"""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from rotortwin.scoring.expect import HOST_SLACK, Expect
from rotortwin.scoring.labels import HEALTHY, UNKNOWN
from rotortwin.scoring.naming import naming
from rotortwin.scoring.truth import TICK, Truth
from rotortwin.scoring.windows import Answers, Grid, Verdict, Window

SIGN_OF_LIFE = ""
"""The label of a verdict that only shows that the board still runs."""


@dataclass(frozen=True)
class _Word:
    time: float
    label: str | None
    """None where the board has reset."""
    latency: float = 0.0
    first: bool = False
    """Nothing was heard between the board's start and this."""
    paused: float = 0.0


class PeriodicAnswers(Answers):
    """Window k is answered by what arrives from its end until the next one's.

    The board's periods need not begin with the grid's, and its latency varies. So a window with
    nothing takes the next verdict, if that could have been made before the next window ended.
    """

    def __init__(self, grid: Grid, truth: Truth, expect: Expect, latency: float, total: int):
        super().__init__(grid, expect.deadline)
        self.latency = latency
        self._truth = truth
        self._expect = expect
        self.total = total
        self._period = grid.period / grid.rate
        self._words: deque[_Word] = deque()
        self._heard = -math.inf

    def add(self, verdict: Verdict, samples_sent: int) -> bool:
        time = max(verdict.arrival, samples_sent / self.grid.rate)
        # A verdict reaches back over its window and its latency, which a stalled host lengthens.
        reach = (verdict.end - verdict.first - self.grid.window) / self.grid.rate
        latency, first = max(self.latency, reach), math.isinf(self._heard)
        word = _Word(time, verdict.label, latency, first, verdict.paused)
        self._heard = time
        return verdict.label != SIGN_OF_LIFE and self._keep(word)

    def _keep(self, word: _Word) -> bool:
        if word.time < self.grid.window / self.grid.rate - TICK:
            self.discarded.extra += 1
            return False
        self._words.append(word)
        return True

    def close(self, samples_sent: int, now: float) -> Iterator[Window]:
        grid = self.grid
        last = math.inf if math.isinf(now) else self.closed + self.most_at_once
        while grid.end(self.closed) <= samples_sent and self.closed < last:
            end = grid.end(self.closed) / grid.rate
            if now < end + self._period or (words := self._answers(end, now)) is None:
                return
            self.closed += 1
            if words:
                yield self._telling(end, words)
            elif grid.end(self.closed) <= self.total:
                # Otherwise the board's own period may have needed samples beyond the last.
                yield Window(end - grid.window / grid.rate, end, None)

    def _answers(self, end: float, now: float) -> list[_Word] | None:
        """Take the words for the window that ends at `end`. None if it is too soon to tell."""
        if words := self._take_before(end + self._period):
            self.discarded.extra += len(words) - 1
            return words
        return self._borrow(end, now)

    def _take_before(self, time: float) -> list[_Word]:
        words = []
        while self._words and self._words[0].time < time - TICK:
            words.append(self._words.popleft())
        return words

    def _borrow(self, end: float, now: float) -> list[_Word] | None:
        start, next_end = end - self.grid.window / self.grid.rate, end + self._period
        if any(span.unscored for span in self._truth.during(start, end)):
            return []  # it needs no verdict, and must not take that of a window that does
        if not self._words:
            return [] if now > next_end + self.latency + HOST_SLACK else None
        word = self._words[0]
        return (
            [self._words.popleft()] if word.label and word.time - word.latency <= next_end else []
        )

    def _telling(self, end: float, words: list[_Word]) -> Window:
        """Of all that was said for one window, a wrong word counts, or else the last change."""
        changes = [w for n, w in enumerate(words) if not n or w.label != words[n - 1].label]
        windows = (self._window(end, word) for word in changes)
        return next(filter(self._is_wrong, windows), None) or self._window(end, changes[-1])

    def _window(self, due: float, word: _Word) -> Window:
        rate = self.grid.rate
        start = max(0.0, min(due, word.time - word.latency) - self.grid.window / rate)
        end = min(word.time, self.total / rate)
        if word.label is None:
            return Window(start, end, None)
        first, last = round(start * rate), round(end * rate)
        return Window(start, end, Verdict(first, last, word.label, word.time, paused=word.paused))

    def _is_wrong(self, window: Window) -> bool:
        span = self._truth.during(window.start, window.end)[-1]
        if span.unscored or window.start < span.steady + self._expect.settle - TICK:
            return False
        label = window.verdict and window.verdict.label
        due = min((fault.established + self._expect.within for fault in span.to_find), default=0)
        if label == UNKNOWN or (label == HEALTHY and window.end <= due):
            return False  # it may be free, and must not hide an alarm
        return not naming(window, span, self._truth, self._expect.identify).right


class StandingAnswers(PeriodicAnswers):
    """For a board that reports on change: its last word stands for each window until the next.

    A dead board is as silent as one that sees no fault. So `healthy` stands for a window only
    once the board has been heard from again, with no reset between.
    """

    may_be_silent = True

    def __init__(self, grid: Grid, truth: Truth, expect: Expect, latency: float, total: int):
        super().__init__(grid, truth, expect, latency, total)
        self._standing = _Word(0.0, None)
        self._heard_before_resets: deque[float] = deque()

    @property
    def in_doubt(self) -> bool:
        label = (self._words[-1] if self._words else self._standing).label
        last_end = self.grid.end(self.grid.count(self.total) - 1) / self.grid.rate
        return label in (HEALTHY, None) and self._heard < last_end

    def _keep(self, word: _Word) -> bool:
        self._words.append(word)
        return True

    def board_was_reset(self, now: float) -> None:
        self._words.append(_Word(now, None))
        self._heard_before_resets.append(self._heard)
        self._heard = -math.inf

    def _answers(self, end: float, now: float) -> list[_Word] | None:
        self._follow(self._take_before(end))
        # From its start, a board is silent for `healthy`: unless its first word is `healthy`,
        # which says that until then it was not, or did not know.
        label, coming = self._standing.label, self._words[0] if self._words else None
        if label is None and not (coming and coming.first and coming.label == HEALTHY):
            label = HEALTHY
        heard = self._heard_before_resets[0] if self._heard_before_resets else self._heard
        if label == HEALTHY and heard < end - TICK:
            if not self._heard_before_resets and not math.isinf(now):
                return None
            label = None
        latency = max(self.latency, self._standing.latency)
        standing = [_Word(end, label, latency)] if label else []
        words = self._take_before(end + self._period)
        if not standing and not words:
            if (borrowed := self._borrow(end, now)) is None:
                return None
            words = borrowed
        self._follow(words)
        return standing + words

    def _follow(self, words: list[_Word]) -> None:
        for word in words:
            self._standing = word
            if word.label is None:
                self._heard_before_resets.popleft()
