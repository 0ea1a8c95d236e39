"""Whether each trip came when it should, and whether each fault that needed one got it."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter

from rotortwin.scoring.impairment import Stretches
from rotortwin.scoring.score import TripFinding, TripScore, TripTest
from rotortwin.scoring.truth import TICK, Episode, Power, Span, Truth, Unscored

_EXCUSES: dict[tuple[Unscored | None, Power], str] = {
    ("unlabelled", "on"): "unlabelled time",
    ("overheated", "on"): "overheating",
    ("stopped", "on"): "a start against too great a load",
}
"""Where a machine with no fault may be tripped."""


@dataclass(frozen=True)
class Trip:
    """A trip that cut a running machine's power."""

    time: float
    doubt: float = 0.0
    """How much later it may have come: the host paused, or an exchange of lockstep went on."""
    label: str = ""
    """The verdict that made it, if no TRIP did."""


class TripScorer:
    def __init__(self, truth: Truth, settle: float) -> None:
        self.scores: list[TripScore] = []
        self.counts: Counter[TripFinding] = Counter()
        self._truth, self._settle = truth, settle
        self._trips: list[Trip] = []
        self._firsts: dict[Episode, TripScore] = {}
        self._early: dict[Episode, TripScore] = {}
        self._withheld = Stretches()

    def withhold(self, start: float, end: float) -> None:
        """Take time whose samples the bench kept from the board. `TripTimes.within` grows by it."""
        if any(fault.trip for span in self._truth.during(start, end) for fault in span.faults):
            self._withheld.add(start, end)

    def add(self, trip: Trip) -> TripScore:
        """Take each in turn. The truth must reach as far as the trip."""
        span = self.span_at(trip)
        # A board may still be acting on a fault that has just ended.
        lately = self._truth.during(max(0.0, trip.time - self._settle), trip.time)
        faults = span.faults or next((each.faults for each in reversed(lately) if each.faults), ())
        was_down = any(each.is_down for each in lately)
        scores = {fault: self._score(trip, fault, was_down) for fault in faults}
        for fault, score in scores.items():
            if score.finding != "early" and fault in span.faults:
                self._firsts.setdefault(fault, score)
        during = span.unscored if span.unscored in ("start-up", "commissioning") else None
        nuisance = TripScore(self._shown(trip), "nuisance", trip.label, during=during or "")
        if cause := "a touchdown" if was_down else _EXCUSES.get((span.unscored, span.power)):
            nuisance = TripScore(self._shown(trip), "allowed", trip.label, during=cause)
        score = min(scores.values(), key=lambda each: each.finding == "early", default=nuisance)
        if score.finding == "early":
            self._early = scores | self._early
        self._trips.append(trip)
        self.scores.append(score)
        self.counts[score.finding] += 1
        return score

    def span_at(self, trip: Trip) -> Span:
        """Return the span of the last sample before a trip."""
        return self._truth.during(max(0.0, trip.time - 3 * TICK), trip.time)[0]

    def test(self, fault: Episode, until: float, extra_time: float = 0.0) -> TripTest:
        """Return how a fault has fared up to `until`, with `extra_time` added to its limit."""
        assert fault.trip
        if early := self._early.get(fault):
            return TripTest("early", early, early.seconds or 0.0)
        first, before = self._firsts.get(fault), self._forerunner(fault)
        test = TripTest("in time" if first else "open", first, _seconds(first), before)
        if fault.trip.within is not None:
            test = self._against_limit(test, fault, fault.trip.within, until, extra_time)
        if first and before and test.finding in ("in time", "in doubt"):
            latest = (1 - (fault.trip.sooner_by or 0.0)) * _seconds(before)
            if _seconds(first) > latest + extra_time + TICK:
                return TripTest("not sooner", first, _seconds(first), before)
        powers = [span.power for span in self._truth.during(fault.onset, fault.end)]
        if test.finding == "open" and (powers[0] == "tripped" or "on" not in powers):
            return replace(test, finding="not played")
        return test

    def _against_limit(
        self, test: TripTest, fault: Episode, within: float, until: float, extra_time: float
    ) -> TripTest:
        for start, stop, before in feedings(self._truth, fault.onset, fault.end):
            trip = self._trip_between(start, stop)
            end = trip.time if trip else min(stop, until)
            seconds = round(before + end - start, 9)
            limit = within + self._withheld.overlap(fault.onset, end)
            if not trip and seconds > limit + (TICK if test.first else -TICK):
                return replace(test, finding="not tripped", seconds=seconds)
            if trip and seconds > limit + extra_time + TICK:
                return replace(test, finding="late", seconds=seconds)
            if trip and seconds + trip.doubt > limit + TICK:
                test = replace(test, finding="in doubt", seconds=seconds)
        return test

    def _forerunner(self, fault: Episode) -> TripScore | None:
        """Return the trip of the last fault of this label, if this one must be tripped sooner."""
        if not (fault.trip and fault.trip.sooner_by):
            return None
        alike = (each for each in reversed(self._firsts) if each.label == fault.label)
        return next((self._firsts[each] for each in alike if each.onset < fault.onset), None)

    def time_fed(self, fault: Episode, time: float) -> float:
        seconds = 0.0
        for start, stop, before in feedings(self._truth, fault.onset, fault.end):
            if start <= time + TICK:
                seconds = round(before + min(stop, time) - start, 9)
        return seconds

    def _score(self, trip: Trip, fault: Episode, was_down: bool) -> TripScore:
        seconds = self.time_fed(fault, trip.time)
        finding: TripFinding = "allowed"
        if times := fault.trip:
            if seconds < times.after - TICK and fault not in self._firsts and not was_down:
                finding = "early"
            elif times.within is not None:
                limit = times.within + self._withheld.overlap(fault.onset, trip.time)
                finding = "late" if seconds > limit + TICK else "in time"
                if trip.time > fault.end + TICK:
                    finding = "allowed" if fault in self._firsts else "late"
        onset = round(fault.onset - self._truth.zero, 9)
        return TripScore(self._shown(trip), finding, trip.label, fault.label, onset, seconds, times)

    def _trip_between(self, start: float, stop: float) -> Trip | None:
        index = bisect_left(self._trips, start - TICK, key=attrgetter("time"))
        time = self._trips[index].time if index < len(self._trips) else math.nan
        return self._trips[index] if time <= stop + TICK else None

    def _shown(self, trip: Trip) -> float:
        return round(trip.time - self._truth.zero, 9)


def feedings(truth: Truth, onset: float, end: float) -> Iterator[tuple[float, float, float]]:
    """Yield the start and end of each stretch with power, and the fault's clock at its start.

    The clock runs back while it is tripped. Were it to begin anew, a board could trip,
    reclose at once, and so feed the fault for ever.
    """
    spans = truth.during(onset, end)
    changes = [next(run) for _, run in groupby(spans, attrgetter("power"))]
    stops, seconds = [*(span.start for span in changes[1:]), end], 0.0
    for span, stop in zip(changes, stops, strict=True):
        if span.power == "on":
            yield span.start, stop, seconds
            seconds += stop - span.start
        elif span.power == "tripped":
            seconds = max(0.0, seconds - (stop - span.start))


def _seconds(trip: TripScore | None) -> float:
    return (trip.seconds if trip else None) or 0.0
