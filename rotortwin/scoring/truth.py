"""The ground truth of a run: what was wrong with the machine, and when. Times are in seconds."""

import math
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from typing import Literal, NamedTuple

from rotortwin.scoring.labels import HEALTHY, TOUCHDOWN, kind_of

Unscored = Literal[
    "commissioning",
    "start-up",
    "new day",
    "stopped",
    "overheated",
    "unlabelled",
    "touchdown",
    "touchdown in commissioning",
]
Motion = Literal["running", "changing speed", "stopped", "stalled", "touched down"]
Power = Literal["on", "off", "tripped"]
"""`off` is the scenario's doing, and `tripped` the board's."""

TICK = 1e-9
"""Times closer than this are one time, reached by different roundings."""


@dataclass(frozen=True)
class TripTimes:
    """When a fault may be tripped, in seconds for which it has been fed."""

    after: float = 0.0
    within: float | None = None
    """None if it need not be tripped."""
    sooner_by: float | None = None
    """A share of the time in which the same fault was tripped before."""

    def shown(self) -> str:
        """Return when a trip is allowed, in words."""
        if self.within is None:
            return f"not before {self.after:g} s" if self.after else "at any time"
        start = f"{self.after:g} to" if self.after else "within"
        sooner = f", {100 * self.sooner_by:g} % sooner than before" if self.sooner_by else ""
        return f"{start} {self.within:g} s{sooner}"


@dataclass(eq=False)
class Episode:
    """One fault, from its onset to its end. Others of its onset or its kind join it."""

    label: str
    onset: float
    established: float
    """When it had its full severity in a running machine. `within` counts from here."""
    severity: float | None = None
    severity_unit: str | None = None
    decoy: bool = False
    """The board need not find it, and must not call it by another fault's name."""
    trip: TripTimes | None = None
    """If given, the board's trips are scored in place of its labels."""
    end: float = math.inf
    masked: bool = False
    """It began during another episode."""
    unmasked: float = math.inf
    """When the episodes before it were over."""
    gap_start: float | None = None
    """The start of the unlabelled time just before it, if there was any."""
    joined: list[str] = field(default_factory=list)
    """The labels of the faults that have joined it."""
    part_of: "Episode | None" = None

    @property
    def needs_a_name(self) -> bool:
        return not (self.decoy or self.trip)

    def is_testable(self, within: float, end: float) -> bool:
        """Return whether a board has `within` to name it in, with no earlier fault to name."""
        alone = min(self.end, end) - max(self.unmasked, self.established)
        return not self.masked or alone > within + TICK


@dataclass(frozen=True)
class Span:
    """What holds from `start` until the next span."""

    start: float
    faults: tuple[Episode, ...]
    unscored: Unscored | None
    changed: float
    """When the label last changed."""
    running_since: float = 0.0
    """The end of the last commissioning, new day, start-up or stop."""
    power: Power = "on"

    @property
    def label(self) -> str:
        """The faults' labels, joined by '+'. Empty where nobody knows."""
        if self.is_down and not self.faults:
            return TOUCHDOWN
        return "" if self.unscored == "unlabelled" else _label(self.faults)

    @property
    def is_down(self) -> bool:
        """Whether the rotor is in a backup bearing, and not through a fault that needs a name."""
        return self.unscored in ("touchdown", "touchdown in commissioning")

    @cached_property
    def episodes(self) -> tuple[Episode, ...]:
        return _episodes(self.faults)

    @cached_property
    def to_find(self) -> tuple[Episode, ...]:
        """The faults that a board must name."""
        return tuple(fault for fault in self.faults if fault.needs_a_name)

    @cached_property
    def awaits_a_trip(self) -> bool:
        """No verdict is right or wrong here."""
        return not self.to_find and any(fault.trip for fault in self.faults)

    @property
    def steady(self) -> float:
        """When the last change of label, or ramp, is over."""
        return max([self.changed, *(f.established for f in self.faults if f.established > f.onset)])


def _label(faults: Sequence[Episode]) -> str:
    return "+".join(fault.label for fault in faults) or HEALTHY


def _episodes(faults: Sequence[Episode]) -> tuple[Episode, ...]:
    episodes = dict.fromkeys(fault.part_of or fault for fault in faults)
    return tuple(sorted(episodes, key=lambda episode: episode.onset))


class Setting(NamedTuple):
    """The value that a setting has from `start` on."""

    start: float
    name: str
    value: float
    unit: str


class Truth:
    """Grows as a timeline runs, and is never revised."""

    def __init__(self, zero: float = 0.0) -> None:
        self.zero = zero
        """The machine time that users call 0 s: a recording's reference plays before it."""
        self.spans: list[Span] = []
        self.episodes: list[Episode] = []
        self.motions: list[tuple[float, Motion]] = []
        """Each change of how the shaft turns. It is running until the first."""
        self.new_settings: deque[Setting] = deque(maxlen=100_000)
        """The changes that no journal has taken yet. Nothing is scored by them."""
        self.lift_offs: list[float] = []
        """The ends of the time that `Span.is_down`."""
        self._starts: list[float] = []
        self._scored_labels: frozenset[str] = frozenset()
        self._changed = -math.inf

    def append(
        self,
        start: float,
        faults: Sequence[Episode],
        unscored: Unscored | None,
        power: Power = "on",
    ) -> None:
        """Say what holds from `start` on. The faults are in the order of their onsets."""
        last = self.spans[-1] if self.spans else Span(start, (), None, self._changed)
        if self.spans and (last.faults, last.unscored, last.power) == (
            tuple(faults),
            unscored,
            power,
        ):
            return
        self._follow_episodes(start, faults, last)
        labels = frozenset(fault.label for fault in faults)
        is_change = labels != self._scored_labels or (faults and not last.faults)
        is_change = is_change or last.unscored == "stopped" != unscored
        if last.is_down and last.unscored != unscored:
            self.lift_offs.append(start)
            self._changed = start
        if last.unscored == "start-up" != unscored:
            is_change = is_change or self._changed > -math.inf  # it has run up after a fault
            for fault in faults:
                fault.established = max(fault.established, start)
        if is_change and unscored not in ("unlabelled", "start-up"):
            self._scored_labels, self._changed = labels, start
        since = last.running_since if last.unscored in (None, "unlabelled") else start
        self.spans.append(Span(start, tuple(faults), unscored, self._changed, since, power))
        self._starts.append(start)

    def _follow_episodes(self, start: float, faults: Sequence[Episode], last: Span) -> None:
        for position, fault in enumerate(faults):
            if fault in last.faults:
                continue
            earlier = [
                each for each in faults[:position] if each.needs_a_name and fault.needs_a_name
            ]
            if kin := [each for each in earlier if _are_one(each, fault)]:
                fault.part_of = kin[0].part_of or kin[0]
                fault.part_of.joined.append(fault.label)
            else:
                fault.masked = bool(earlier)
                fault.gap_start = last.start if last.unscored == "unlabelled" else None
                self.episodes.append(fault)
        going_on = _episodes(faults)
        for episode in last.episodes:
            if episode not in going_on:
                episode.end = start
        if first := next((episode for episode in going_on if episode.needs_a_name), None):
            first.unmasked = min(first.unmasked, start)

    def during(self, start: float, end: float) -> list[Span]:
        """Return the spans that the time from `start` up to `end` touches."""
        first = bisect_right(self._starts, start + TICK) - 1
        return self.spans[first : max(first + 1, bisect_left(self._starts, end - TICK))]

    def motion_before(self, time: float) -> tuple[float, Motion]:
        """Return how the shaft turned just before `time`, and since when."""
        index = bisect_left(self.motions, time - TICK, key=itemgetter(0))
        return self.motions[index - 1] if index else (0.0, "running")

    def until(self, end: float) -> list[tuple[Span, float]]:
        """Return the spans that begin before `end`, each with the time at which it stops."""
        stops = zip(self.spans, [*self._starts[1:], end], strict=False)
        return [(span, min(stop, end)) for span, stop in stops if span.start < end]

    def time_tripped(self, end: float) -> float:
        return sum(stop - span.start for span, stop in self.until(end) if span.power == "tripped")

    def judgeable(self, settle: float, end: float) -> list[tuple[Span, float]]:
        """Return the spans that a short enough window is judged in, each with that many seconds."""
        lengths = ((s, stop - max(s.start, s.steady + settle)) for s, stop in self.until(end))
        return [(span, length) for span, length in lengths if not span.unscored and length > TICK]

    def rooms(self, settle: float, end: float) -> dict[Episode, float]:
        """Return the longest stretch of each episode that can be judged."""
        rooms = dict.fromkeys(self.episodes, 0.0)
        for span, length in self.judgeable(settle, end):
            rooms |= {episode: max(rooms[episode], length) for episode in span.episodes}
        return rooms


def _are_one(first: Episode, second: Episode) -> bool:
    return abs(first.onset - second.onset) < TICK or kind_of(first.label) == kind_of(second.label)
