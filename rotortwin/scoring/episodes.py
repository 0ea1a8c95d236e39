"""Whether, and when, a board detected and identified one fault."""

import math
from collections import Counter
from dataclasses import replace

from rotortwin.scoring.expect import Expect
from rotortwin.scoring.labels import ANY_FAULT, is_alarm, names
from rotortwin.scoring.naming import Naming
from rotortwin.scoring.score import EpisodeScore, TripTest
from rotortwin.scoring.trips import Trip
from rotortwin.scoring.truth import TICK, Episode, Span
from rotortwin.scoring.windows import Window

# A label must hold for four verdicts in five: one miss takes four hits to make good.
_HIT, _MISS = 1, -4
_MOST_NAMES_KEPT = 1000
_MOST_NAMES_TOLD = 3


class EpisodeTracker:
    """Follows the windows that hold some of an episode.

    Given `unmasked`, it follows a masked one from that time on, as a fault in its own right.
    """

    def __init__(self, episode: Episode, expect: Expect, unmasked: float | None = None) -> None:
        self.episode = episode
        self.onset = episode.onset if unmasked is None else unmasked
        self.masked = episode.masked and unmasked is None
        self.judged_windows = 0
        self.excused_windows = 0
        self.missed_after_a_stall = False
        self.tripped_after: float | None = None
        self._expect = expect
        self._excused_time = 0.0
        self._recovers_until = -math.inf
        self._detected_at: float | None = None
        self._balance = 0
        # The label held from a verdict on if the balance ends no lower than it was before that
        # verdict. Only a new low can be the earliest such, so only those are kept.
        self._appearances: list[tuple[int, float, float]] = []
        self._misnamed: list[str] = []
        self._is_misnamed = False
        self._called: Counter[str] = Counter()
        self._estimates = 0
        self._estimate_sum = 0.0

    @property
    def allowed_delay(self) -> float:
        ramp = max(0, self.episode.established - self.onset)
        return ramp + self._expect.within + self._excused_time

    def still_has_time(self, time: float) -> bool:
        return time <= self.onset + self.allowed_delay + TICK

    def may_not_know(self, time: float) -> bool:
        return self.still_has_time(time) or time <= self._recovers_until + TICK

    def interrupt(self, window: Window, period: float) -> None:
        """Take a window that touches a stop. After it, a board must gather its evidence anew."""
        self._recovers_until = window.end + self._expect.within
        if self.still_has_time(window.end - period):
            since = window.end - max(self.onset, self.episode.established)
            self._excused_time = max(self._excused_time, since)

    def excuse(self, window: Window, period: float) -> None:
        """Stop the clock of `within` for a window that the bench left the board unable to judge."""
        established = max(self.onset, self.episode.established)
        if established + TICK < window.end and self.still_has_time(window.end):
            self._excused_time += period

    def add(
        self, window: Window, span: Span, alarm: str | None, said: Naming, before: Window | None
    ) -> None:
        """Take a window that ends in `span`.

        `alarm` is its label, if that is an alarm that did not begin for some other reason.
        `before` is the last answered window.
        """
        early = self._alarm_in_the_gap(before) if alarm else None
        # A verdict that judged less than the due window is no earlier for it.
        arrival = max(window.verdict.arrival, window.end) if window.verdict else math.inf
        if said.of_a_decoy and not said.faults and self.episode.needs_a_name:
            return  # it is right, and says nothing of this fault
        if alarm and self._detected_at is None:
            self._detected_at = self.onset if early else arrival
        is_recovering = window.verdict and not alarm and window.end <= self._recovers_until + TICK
        if is_recovering or window.end > self.episode.end + TICK:
            return
        # Under two faults either name is right. One that is only reported goes by its own.
        is_reported = self.masked or self.episode.decoy
        hit = alarm is not None and (self._is_own(alarm) if is_reported else bool(said.faults))
        if alarm and not hit and (alarm in self._called or len(self._called) < _MOST_NAMES_KEPT):
            self._called[alarm] += 1
        named_early = early is not None and self._named_by(early, span)
        paused = window.verdict.paused if window.verdict and not named_early else 0.0
        self._count(hit, self.onset if named_early else arrival, paused)

    def trip(self, trip: Trip, seconds: float, alarm: str | None) -> None:
        """Take a trip. It is an alarm with no name, but for that of the window that holds it."""
        if self.tripped_after is None:
            self.tripped_after = seconds
        self._detected_at = min(trip.time, self._detected_at or math.inf)
        labels = (self.episode.label, *self.episode.joined)
        if any(names(alarm or ANY_FAULT, label, self._expect.identify) for label in labels):
            self._count(True, trip.time + trip.doubt, 0.0)

    def _count(self, hit: bool, time: float, paused: float) -> None:
        if hit and (not self._appearances or self._balance < self._appearances[-1][0]):
            self._appearances.append((self._balance, time, paused))
        self._balance += _HIT if hit else _MISS

    def judge(self, window: Window) -> None:
        """Take a judged window."""
        self.judged_windows += 1
        verdict = window.verdict
        if verdict and verdict.severity is not None and self._is_own(verdict.label):
            self._estimates += 1
            self._estimate_sum += verdict.severity

    def judge_decoy(self, label: str, right: bool) -> None:
        """Take a verdict on a window of nothing but decoys."""
        if not (right or self._is_misnamed) and len(self._misnamed) < _MOST_NAMES_KEPT:
            self._misnamed.append(label)
        self._is_misnamed = not right

    def missed_for_good(self, scored_until: float) -> bool:
        """Return whether it is too late for any verdict to identify it in time."""
        times = [scored_until, *(time for _, time, _ in self._appearances)]
        return not any(map(self.still_has_time, times))

    def score(self, over: bool, zero: float) -> EpisodeScore:
        episode = self.episode
        held = (each[1:] for each in self._appearances if each[0] <= self._balance)
        (identified_at, paused), detected_at = next(held, (None, 0.0)), self._detected_at
        return EpisodeScore(
            label=episode.label,
            onset=round(self.onset - zero, 9),
            end=None if math.isinf(episode.end) else round(episode.end - zero, 9),
            masked=self.masked,
            over=over,
            judged_windows=self.judged_windows,
            detection_delay=None if detected_at is None else round(detected_at - self.onset, 9),
            delay=None if identified_at is None else round(identified_at - self.onset, 9),
            allowed_delay=round(self.allowed_delay, 9),
            severity=episode.severity,
            severity_estimate=self._estimate_sum / self._estimates if self._estimates else None,
            severity_unit=episode.severity_unit,
            excused_windows=self.excused_windows,
            excused_time=round(self._excused_time, 9),
            missed_after_a_stall=self.missed_after_a_stall,
            decoy=episode.decoy,
            joined=tuple(dict.fromkeys(episode.joined)),
            misnamed=tuple(self._misnamed),
            called=tuple(label for label, _ in self._called.most_common(_MOST_NAMES_TOLD)),
            was_ever_named=bool(self._appearances),
            paused=paused,
            trip=episode.trip,
            tripped_after=self.tripped_after,
        )

    def _is_own(self, label: str) -> bool:
        return names(label, self.episode.label, "kind")

    def _named_by(self, label: str, span: Span) -> bool:
        return any(names(label, fault.label, self._expect.identify) for fault in span.to_find)

    def _alarm_in_the_gap(self, before: Window | None) -> str | None:
        gap_start = self.episode.gap_start
        if gap_start is None or before is None or before.verdict is None:
            return None
        in_the_gap = gap_start + TICK < before.end <= self.episode.onset + TICK
        return before.verdict.label if in_the_gap and is_alarm(before.verdict.label) else None


def by_its_trips(score: EpisodeScore, test: TripTest) -> EpisodeScore:
    """Return the score of a fault with trip times, in which verdicts earn nothing."""
    assert score.trip
    first = None if test.finding == "early" else test.first
    delay = round(first.time - score.onset, 9) if first else None
    unfed = (delay or 0.0) - (first.seconds or 0.0 if first else 0.0)
    return replace(
        score,
        detection_delay=delay,
        delay=None if test.finding == "not tripped" else delay,
        allowed_delay=round((score.trip.within or 0.0) + unfed, 9),
        excused_windows=0,
        excused_time=0.0,
        paused=0.0,
        tripped_after=test.first.seconds if test.first else score.tripped_after,
        trip_test=test,
    )
