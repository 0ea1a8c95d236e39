"""A run's truth and verdicts as bars on a lane per label, in bounded memory."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rotortwin.report.trips import WRONG, TimedFault
from rotortwin.scoring.labels import label_order
from rotortwin.scoring.score import TripScore
from rotortwin.scoring.scorer import Mark
from rotortwin.scoring.trips import feedings
from rotortwin.scoring.truth import TICK, Span
from rotortwin.scoring.windows import Window
from rotortwin.store.extract import ScoredWindow
from rotortwin.store.stored_run import StoredRun

MOST_BARS = 4000
MOST_LISTED = 20
TRIPS = "(trips)"
"""The lane of the contactor. No label has brackets."""


@dataclass
class Bar:
    start: float
    end: float
    count: int = 1


class Bars:
    """When there are too many, near ones of one label and kind are joined. None is dropped."""

    def __init__(self) -> None:
        self.by_key: dict[tuple[str, str], list[Bar]] = {}
        self.gap = 0.0
        """Bars that were no further apart than this are one."""
        self._count = 0

    def add(self, label: str, kind: str, bar: Bar) -> None:
        self._join(label, kind, bar)
        while self._count > MOST_BARS + len(self.by_key):
            before, self.by_key, self._count = self.by_key, {}, 0
            self.gap = max(2 * self.gap, 1e-3)
            for key, bars in before.items():
                for each in bars:
                    self._join(*key, each)

    def _join(self, label: str, kind: str, bar: Bar) -> None:
        bars = self.by_key.setdefault((label, kind), [])
        if bars and bar.start <= bars[-1].end + self.gap + TICK:
            bars[-1].end = max(bars[-1].end, bar.end)
            bars[-1].count += bar.count
        else:
            bars.append(bar)
            self._count += 1


@dataclass
class Mistake:
    """Windows in a row that were misjudged alike."""

    end: float
    """Of the first, as the scenario counts time."""
    actual: str
    said: str
    count: int = 1


class Lanes:
    """Pass `on_window` to the scorer. Times are as the scenario counts them."""

    def __init__(self, run: StoredRun) -> None:
        assert run.info.identity
        self.truth = Bars()
        """Its kinds are `truth`, and the reasons why time is not scored."""
        self.verdicts = Bars()
        """Its kinds are the scorer's marks."""
        self.protection = Bars()
        """Its kinds are `tripped`, `may_trip`, and `right_trip` and `wrong_trip`, of no length."""
        self.mistakes: list[Mistake] = []
        self.slowest_answer: float | None = None
        self._zero = zero = run.truth.zero
        self._period = run.info.identity.period / run.info.identity.rate
        self._going_on: Mistake | None = None
        for span, stop in run.truth.until(run.duration):
            for label in span.label.split("+"):
                self.truth.add(label, span.unscored or "truth", Bar(span.start - zero, stop - zero))
            if span.power == "tripped":
                self.protection.add(TRIPS, "tripped", Bar(span.start - zero, stop - zero))

    def add_trips(self, trips: Iterable[TripScore]) -> None:
        for trip in trips:
            kind = "wrong_trip" if trip.finding in WRONG else "right_trip"
            self.protection.add(TRIPS, kind, Bar(trip.time, trip.time))

    def add_windows(
        self, faults: Iterable[TimedFault], trips: Sequence[TripScore], run: StoredRun
    ) -> None:
        """Add when each fault might be tripped: once for each time that it got power."""
        zero, counted = self._zero, [trip.time for trip in trips if trip.finding != "early"]
        for fault in faults:
            episode, times = fault.episode, fault.times
            end = run.duration if episode.end is None else episode.end + zero
            fed = list(feedings(run.truth, episode.onset + zero, end))
            untils = [*(start for start, _, _ in fed[1:]), end]
            earlier_trips = bisect_right(counted, episode.onset)
            for (start, _, clock), until in zip(fed, untils, strict=False):
                # `trip_after` and `trip_sooner_by` hold only for a fault's first trip.
                is_first = bisect_right(counted, start - zero) == earlier_trips
                after, latest = (times.after, fault.latest) if is_first else (0.0, times.within)
                first = start + max(after - clock, 0.0)
                last = until if latest is None else min(until, start + latest - clock)
                if first < last:
                    self.protection.add(TRIPS, "may_trip", Bar(first - zero, last - zero))

    @property
    def labels(self) -> list[str]:
        seen = {label for label, _ in (*self.truth.by_key, *self.verdicts.by_key)}
        labels = sorted(seen - {""}, key=label_order)
        return [*labels, TRIPS] if self.protection.by_key else labels

    @property
    def unscored(self) -> list[str]:
        """Why some of the time was not scored."""
        return list(dict.fromkeys(kind for _, kind in self.truth.by_key if kind != "truth"))

    def on_window(self, window: Window, span: Span, mark: Mark) -> None:
        said, end = ScoredWindow(window, span, mark).said, window.end - self._zero
        if window.verdict:
            wait = window.verdict.arrival - window.end
            self.slowest_answer = max(wait, self.slowest_answer or 0.0)
        if window.verdict or mark != "unscored":
            self.verdicts.add(said, mark, Bar(end - self._period, end))
        last = self._going_on
        if mark != "wrong":
            self._going_on = None
        elif last and (last.actual, last.said) == (span.label, said):
            last.count += 1
        else:
            self._going_on = Mistake(end, span.label, said)
            if len(self.mistakes) < MOST_LISTED:
                self.mistakes.append(self._going_on)
