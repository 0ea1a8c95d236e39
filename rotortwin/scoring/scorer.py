"""Scores verdicts against the truth as they come, in memory that does not grow with time."""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal

from rotortwin.scoring.episodes import EpisodeTracker, by_its_trips
from rotortwin.scoring.expect import Expect
from rotortwin.scoring.impairment import ImpairedSamples, Recovery, Settling, Stretches
from rotortwin.scoring.labels import HEALTHY, NO_ANSWER, UNKNOWN, is_alarm
from rotortwin.scoring.naming import Naming, naming
from rotortwin.scoring.score import (
    MOST_SPANS,
    EpisodeScore,
    FalseAlarms,
    Score,
    TripScore,
    Windows,
    in_order,
)
from rotortwin.scoring.silence import Silence
from rotortwin.scoring.trips import Trip, TripScorer
from rotortwin.scoring.truth import TICK, Episode, Span, Truth
from rotortwin.scoring.windows import Answers, Grid, Verdict, Window

Mark = Literal["right", "wrong", "transitional", "unscored", "excused"]
_AFTERMATH = {"stopped", "overheated", "touchdown"}
"""Unscored time in which a run may end, and in which the board must still run."""

OnWindow = Callable[[Window, Span, Mark], None]
"""Told of each window as it is scored, with the span that it ends in."""


class Scorer:
    """The truth must reach at least as far as the samples sent."""

    def __init__(
        self,
        truth: Truth,
        expect: Expect,
        grid: Grid,
        latches: bool = False,
        answers: Answers | None = None,
    ) -> None:
        self.truth = truth
        self.expect = expect
        self.grid = grid
        self.latches = latches
        self.answers = answers or Answers(grid, expect.deadline)
        self.on_window: OnWindow | None = None
        self.now = 0.0
        self.scored_until = 0.0
        self.truth_until = 0.0
        """As `scored_until`, but the run's very end once that is reached."""
        self.open_episodes: list[EpisodeTracker] = []
        self.closed_episodes: list[EpisodeScore] = []
        """In the order in which they ended."""
        self.unmasked: dict[Episode, EpisodeTracker] = {}
        """The masked episodes that have outlasted the faults before them."""
        self.trips = TripScorer(truth, expect.settle)
        self._fresh_trips: deque[Trip] = deque()
        """Those whose window has not been scored yet."""
        self.recovery = Recovery()
        self.silence = Silence(grid, expect.deadline)
        self.halt = Silence(grid, expect.deadline)
        """As `silence`, but it goes on after a trip, and takes any verdict for an answer."""
        self.excused_healthy_windows = 0
        """Those that would have been judged on a healthy link."""
        self.after_stalls = Windows()
        """The unanswered windows that hold a stall of the host, or the catching up after it."""
        self.has_abstained = False
        """An `unknown` that was free took the place of a judged window."""
        self.alarms_in_starts = 0
        """Those that began while a healthy machine ran up, which is not scored."""
        self.resets_after_stalls = 0
        self.timely_by_pauses = 0
        """The verdicts that might have missed their deadline, had machine time never paused."""
        self._last_stall = -math.inf
        self._harmed = {"link": Stretches(), "stall": Stretches()}
        self._settling = Settling(expect.settle, grid.period / grid.rate)
        self._windows = Windows()
        self._false_alarms = FalseAlarms()
        self._last_answered: Window | None = None
        # An alarm has been false, and no healthy verdict has come since. Silence does not end it.
        self._false_alarm_stands = False
        self._false_alarm_counted = False
        self._decoy_alarm: str | None = None
        """The label of an alarm that began in a decoy, and still stands."""
        self._resets = [0.0]

    def add(self, verdict: Verdict, samples_sent: int) -> bool:
        """Take a verdict, and return whether it counts."""
        if verdict.label:  # a plain board's sign of life may come from its link code alone
            self.silence.hear(verdict, samples_sent)
            self.halt.hear(verdict, samples_sent)
        return self.answers.add(verdict, samples_sent)

    def trip(self, trip: Trip) -> TripScore:
        self._fresh_trips.append(trip)
        return self.trips.add(trip)

    def advance(self, samples_sent: int, now: float) -> None:
        """Score every window that is answered or, at machine time `now`, overdue."""
        self.now = now
        for window in self.answers.close(samples_sent, now):
            self._score(window)

    def impair(self, harm: ImpairedSamples) -> None:
        """Take what the bench did to samples, before any window that holds them is scored."""
        self._harmed[harm.cause].add(harm.first / self.grid.rate, harm.end / self.grid.rate)
        if harm.cause == "stall":
            self._last_stall = harm.end / self.grid.rate
        else:
            self.trips.withhold(harm.first / self.grid.rate, harm.end / self.grid.rate)

    def board_was_reset(self, now: float) -> None:
        self.answers.board_was_reset(now)
        self._resets.append(now)
        self.resets_after_stalls += now <= self._last_stall + self.expect.deadline

    def owed(self, samples_sent: int) -> int:
        """Return how many due windows have not been scored yet."""
        return self.grid.count(samples_sent) - self.answers.closed

    def finish(self, samples_sent: int) -> None:
        """End a run that reached its end: what has not come now never will."""
        self.advance(samples_sent, math.inf)
        self.truth_until = samples_sent / self.grid.rate
        self._follow_episodes(-math.inf)
        self._follow_trips(math.inf, None)
        self._follow_episodes(math.inf)
        if self._harmed["link"].reached(math.inf):
            self.recovery.interrupt()

    def score(self, only_open: bool = False) -> Score:
        """`only_open` leaves out past episodes and trips, of which a long run has thousands."""
        running = [self._score_of(tracker, False) for tracker in self.open_episodes]
        windows = self._windows
        return Score(
            replace(windows, confusion=dict(windows.confusion), mistakes=set(windows.mistakes)),
            replace(self.answers.discarded),
            replace(self._false_alarms),
            in_order(running if only_open else [*self.closed_episodes, *running]),
            tuple(self.trips.scores[-1:] if only_open else self.trips.scores),
            dict(self.trips.counts),
        )

    def _score_of(self, tracker: EpisodeTracker, over: bool) -> EpisodeScore:
        score, fault = tracker.score(over, self.truth.zero), tracker.episode
        return (
            by_its_trips(score, self.trips.test(fault, self.truth_until)) if fault.trip else score
        )

    def is_latched(self, start: float, end: float) -> bool:
        """Return whether a latching board may still show a fault or a touchdown that is over."""
        if not self.latches:
            return False
        reset = self._last_reset(start)
        ends = (*(episode.end for episode in self.truth.episodes), *self.truth.lift_offs)
        return any(reset < each < end - TICK for each in ends)

    def _last_reset(self, time: float) -> float:
        return self._resets[bisect_right(self._resets, time + TICK) - 1]

    def _score(self, window: Window) -> None:
        spans = self.truth.during(window.start, window.end)
        span, verdict = spans[-1], window.verdict
        said = naming(window, span, self.truth, self.expect.identify)
        unscored = {each.unscored for each in spans if each.unscored}
        latched = self.is_latched(window.start, window.end)
        self.scored_until = self.truth_until = window.end
        self._follow_episodes(window.start, window.end)
        for episode in span.episodes:
            if episode.masked and episode.unmasked <= span.start and episode not in self.unmasked:
                self.unmasked[episode] = EpisodeTracker(episode, self.expect, episode.unmasked)
        self._follow_alarm(verdict, spans)
        if "start-up" in unscored and not any(each.faults for each in spans):
            self.alarms_in_starts += self._begins_an_alarm(verdict)

        if self._harmed["link"].reached(window.end):  # harm between windows can wedge a board too
            self.recovery.interrupt()
        harmed, stalled = self._harmed["link"].touch(window), self._harmed["stall"].touch(window)
        mark: Mark = "unscored"
        if unscored or latched:
            self._windows.unscored += 1
        else:
            mark = self._mark(window, span, said, harmed)
            if not harmed:
                self.recovery.follow(window)
            if stalled and not harmed and not verdict:
                self._doubt(mark)
            elif verdict or not harmed:
                self.silence.follow(window, self._is_answered(window, span))
        must_live = unscored <= _AFTERMATH and not (self.latches or self.answers.may_be_silent)
        if must_live and (verdict or not (harmed or stalled)):
            self.halt.follow(window, verdict is not None)
        if self.on_window:
            self.on_window(window, span, mark)

        # A fault just after commissioning or start-up has its time from the first clean window.
        is_obscured = bool(unscored - {"unlabelled"})
        is_free = self._abstains_freely(window, span)
        if "stopped" in unscored or any(each.is_down for each in spans):
            for tracker in self._trackers():
                tracker.interrupt(window, self.grid.period / self.grid.rate)
        elif not latched and not (is_obscured and span.unscored):
            for tracker in self._trackers():
                if harmed or is_obscured:
                    tracker.excuse(window, self.grid.period / self.grid.rate)
                elif not is_free:
                    alarm = self._alarm(verdict, tracker.episode)
                    tracker.add(window, span, alarm, said, self._last_answered)
        self._follow_trips(window.end, verdict)
        if verdict:
            self._last_answered = window

    def _begins_an_alarm(self, verdict: Verdict | None) -> bool:
        last = self._last_answered.verdict if self._last_answered else None
        return bool(verdict and is_alarm(verdict.label) and not (last and is_alarm(last.label)))

    def _follow_trips(self, until: float, verdict: Verdict | None) -> None:
        while self._fresh_trips and self._fresh_trips[0].time <= until + TICK:
            trip = self._fresh_trips.popleft()
            for tracker in self._trackers():
                if (fault := tracker.episode) in self.trips.span_at(trip).episodes:
                    seconds = self.trips.time_fed(fault, trip.time)
                    tracker.trip(trip, seconds, self._alarm(verdict, fault))

    def _follow_alarm(self, verdict: Verdict | None, spans: list[Span]) -> None:
        if spans[-1].faults:
            self._false_alarm_counted = False
        if verdict and verdict.label == HEALTHY:
            self._false_alarm_stands = self._false_alarm_counted = False
            self._decoy_alarm = None
        elif verdict and is_alarm(verdict.label):
            if any(span.to_find for span in spans):
                self._decoy_alarm = verdict.label if verdict.label == self._decoy_alarm else None
            elif self._decoy_alarm or any(span.faults for span in spans):
                self._decoy_alarm = verdict.label

    def _alarm(self, verdict: Verdict | None, episode: Episode) -> str | None:
        """Return a verdict's label, if it is an alarm that can detect this episode."""
        if not verdict or not is_alarm(verdict.label) or self._false_alarm_stands:
            return None
        return None if self._decoy_alarm and episode.needs_a_name else verdict.label

    def _mark(self, window: Window, span: Span, said: Naming, harmed: bool) -> Mark:
        """A window that the bench harmed can earn nothing, but a wrong verdict on it is wrong."""
        label = window.verdict.label if window.verdict else NO_ANSWER
        steady = self._settling.is_over(window, span, harmed)
        too_soon = self._is_too_soon(label, window.end, span)
        if window.start >= span.steady + self.expect.settle - TICK and (harmed or not steady):
            self.excused_healthy_windows += not span.faults
            for tracker in self._trackers():
                tracker.excused_windows += tracker.episode in span.episodes
        answered = self._is_answered(window, span)
        if harmed and (said.right or too_soon or span.awaits_a_trip or not (steady and answered)):
            self._windows.excused += 1
            return "excused"
        self._windows.no_answer += not answered
        self._windows.abstained += not answered and label == UNKNOWN
        if (verdict := window.verdict) and verdict.paused:
            wait = verdict.arrival + verdict.paused - window.end
            self.timely_by_pauses += wait > self.expect.deadline + TICK
        if steady and not harmed:  # or a wrong verdict would supply the window that a pass needs
            self._false_alarms.healthy_windows += not (span.faults or too_soon)
            for tracker in self._trackers():
                if tracker.episode in span.episodes and not (too_soon and label == UNKNOWN):
                    tracker.judge(window)
        if too_soon or not steady or span.awaits_a_trip:
            self.has_abstained |= steady and too_soon and label == UNKNOWN
            self._windows.transitional += 1
            self._windows.late += steady and too_soon and label == HEALTHY
            return "transitional"
        self._judge(window, span, said, label if answered else NO_ANSWER)
        return "right" if said.right else "wrong"

    def _abstains_freely(self, window: Window, span: Span) -> bool:
        """That does not stop a fault's clock, but neither does it take back its name."""
        abstains = window.verdict is not None and window.verdict.label == UNKNOWN
        return abstains and self._is_too_soon(UNKNOWN, window.end, span)

    def _is_answered(self, window: Window, span: Span) -> bool:
        if window.verdict is None:
            return False
        return window.verdict.label != UNKNOWN or self._is_too_soon(UNKNOWN, window.end, span)

    def _is_too_soon(self, label: str, time: float, span: Span) -> bool:
        """Return whether the board may still say this, as it has not yet had `within` to know."""
        if label == UNKNOWN:
            since, motion = self.truth.motion_before(time)
            start = max(since, span.running_since, self._last_reset(time))
            just_begun = time <= start + self.expect.within + TICK
            return just_begun or motion in ("stopped", "changing speed")
        if label != HEALTHY or not span.to_find:
            return False
        sought = (t for t in self._trackers() if t.episode.needs_a_name and not t.masked)
        return all(t.may_not_know(time) for t in sought if t.episode in span.episodes)

    def _doubt(self, mark: Mark) -> None:
        self.after_stalls.no_answer += 1
        self.after_stalls.judged += mark == "wrong"
        for episode in self._trackers():
            episode.missed_after_a_stall = True

    def _trackers(self) -> Iterator[EpisodeTracker]:
        for tracker in self.open_episodes:
            yield tracker
            if tracker.episode in self.unmasked:
                yield self.unmasked[tracker.episode]

    def _follow_episodes(self, start: float, end: float = math.inf) -> None:
        """Keep open the episodes that the time from `start` to `end` holds some of."""
        episodes, seen = self.truth.episodes, len(self.closed_episodes) + len(self.open_episodes)
        while seen < len(episodes) and episodes[seen].onset < end - TICK:
            self.open_episodes.append(EpisodeTracker(episodes[seen], self.expect))
            seen += 1
        for tracker in list(self.open_episodes):
            # A trip that comes within `settle` of its end still belongs to it.
            lingers = self.expect.settle if tracker.episode.trip else 0.0
            if tracker.episode.end + lingers <= start + TICK:
                self.open_episodes.remove(tracker)
                self.closed_episodes.append(self._score_of(tracker, True))

    def _judge(self, window: Window, span: Span, said: Naming, label: str) -> None:
        faults = said.faults or span.to_find or span.faults
        cell, windows = (faults[0].label if faults else HEALTHY, label), self._windows
        windows.judged += 1
        windows.correct += said.right
        windows.confusion[cell] = windows.confusion.get(cell, 0) + 1
        if not said.right:
            windows.mistakes.add(cell)
        if label == NO_ANSWER or span.to_find:
            return
        if span.faults:
            decoy = next(each for each in self.open_episodes if each.episode is span.faults[0])
            decoy.judge_decoy(label, said.right)
        else:
            self._judge_healthy(window, span, label)

    def _judge_healthy(self, window: Window, span: Span, label: str) -> None:
        tally = self._false_alarms
        judged_from = max(span.start, span.steady + self.expect.settle)
        shown = min(self.grid.period / self.grid.rate, window.end - judged_from)
        tally.healthy_time += shown
        if label != HEALTHY:
            tally.alarmed_time += shown
            tally.count += not self._false_alarm_counted
            time = round(window.end - self.truth.zero, 9)
            tally.first = tally.first or (time, label)
            if tally.count <= MOST_SPANS:
                begun = tally.spans[tally.count - 1 :] or [(time, time, label)]
                tally.spans = (*tally.spans[: tally.count - 1], (begun[0][0], time, begun[0][2]))
            self._false_alarm_stands = self._false_alarm_counted = True
