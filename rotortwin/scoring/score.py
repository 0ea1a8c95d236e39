"""What the scorer has found so far. Times are in seconds, as the scenario counts them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from rotortwin.scoring import bounds
from rotortwin.scoring.labels import label_order
from rotortwin.scoring.truth import TICK, TripTimes

MOST_SPANS = 100
TripFinding = Literal["in time", "allowed", "early", "late", "nuisance"]
"""A trip is `allowed` in a fault that need not be tripped."""


@dataclass
class Windows:
    """Counts of the windows whose verdict has come, or no longer can."""

    judged: int = 0
    correct: int = 0
    transitional: int = 0
    unscored: int = 0
    excused: int = 0
    """An injected link fault touched them, so no verdict was due."""
    no_answer: int = 0
    """Of the judged and the transitional ones."""
    late: int = 0
    """Those of the transitional that said `healthy` in a fault, before `within` had passed."""
    abstained: int = 0
    """Those of `no_answer` whose verdict was `unknown`."""
    confusion: dict[tuple[str, str], int] = field(default_factory=dict)
    """Judged windows by actual and predicted label."""
    mistakes: set[tuple[str, str]] = field(default_factory=set)
    """The cells of `confusion` that hold a wrong verdict."""

    @property
    def due(self) -> int:
        return self.judged + self.transitional

    def confusion_rows(self) -> dict[str, dict[str, int]]:
        """Return what was said of each actual label, and how often."""
        rows: dict[str, dict[str, int]] = {}
        for actual, said in sorted(self.confusion, key=lambda cell: [*map(label_order, cell)]):
            rows.setdefault(actual, {})[said] = self.confusion[actual, said]
        return rows

    @property
    def accuracy(self) -> float | None:
        return self.correct / self.judged if self.judged else None


@dataclass
class Discarded:
    """Verdicts that earned nothing."""

    late: int = 0
    extra: int = 0
    impossible: int = 0
    """They named samples that had not been sent, or more than the board's window."""


@dataclass
class FalseAlarms:
    count: int = 0
    first: tuple[float, str] | None = None
    """The time and label of the first."""
    spans: tuple[tuple[float, float, str], ...] = field(default=(), compare=False)
    """The first and last time of each, and its first label, for up to `MOST_SPANS` of them."""
    healthy_windows: int = 0
    """Judged ones, answered or not."""
    healthy_time: float = 0.0
    """Judged healthy time that had verdicts."""
    alarmed_time: float = 0.0

    @property
    def alarmed_share(self) -> float | None:
        return self.alarmed_time / self.healthy_time if self.healthy_time else None

    @property
    def per_hour(self) -> float | None:
        return 3600 * self.count / self.healthy_time if self.healthy_time else None

    @property
    def per_hour_bound(self) -> float | None:
        if not self.healthy_time:
            return None
        return 3600 * bounds.poisson_upper(self.count) / self.healthy_time


@dataclass(frozen=True)
class TripScore:
    time: float
    finding: TripFinding
    label: str = ""
    """The verdict that made it, if no TRIP did."""
    fault: str | None = None
    onset: float | None = None
    seconds: float | None = None
    """For which that fault had been fed."""
    times: TripTimes | None = None
    during: str = ""
    """With no fault: what the machine was doing, such as `start-up`, if not simply running."""

    @property
    def cause(self) -> str:
        """What the machine was doing, in words."""
        if self.fault is None:
            return f"during {self.during}" if self.during else "with no fault"
        return f"after {self.seconds:.4g} s of {self.fault}"


@dataclass(frozen=True)
class TripTest:
    """How a fault with trip times has fared. Its seconds are those for which it was fed."""

    finding: Literal[
        "open", "not played", "in time", "in doubt", "early", "late", "not tripped", "not sooner"
    ]
    """It is `open` while nothing has tripped it, and nothing had to."""
    first: TripScore | None = None
    """The first trip that counts for it, or else the one that came too early."""
    seconds: float = 0.0
    """At what decided the finding."""
    before: TripScore | None = None
    """The trip that `TripTimes.sooner_by` is measured from."""

    @property
    def is_fed_again(self) -> bool:
        """Whether the finding is of a time after the first trip."""
        return self.first is not None and self.first.seconds != self.seconds


@dataclass(frozen=True)
class EpisodeScore:
    label: str
    onset: float
    end: float | None
    masked: bool
    over: bool
    """All of its windows are in, so nothing here will change."""
    judged_windows: int
    detection_delay: float | None
    delay: float | None
    """From the onset to the identification."""
    allowed_delay: float
    """`within`, plus the ramp and the time that was excused."""
    severity: float | None
    severity_estimate: float | None
    severity_unit: str | None
    excused_windows: int = 0
    """Those that would have been judged on a healthy link."""
    excused_time: float = 0.0
    """For which the clock of `within` stood still."""
    missed_after_a_stall: bool = False
    decoy: bool = False
    joined: tuple[str, ...] = ()
    """The labels of the other faults that are part of it."""
    misnamed: tuple[str, ...] = ()
    """For a decoy: the first label of each run of alarms that gave it another fault's name."""
    called: tuple[str, ...] = ()
    """The wrong names that its alarms had, the most frequent first."""
    was_ever_named: bool = False
    """Some verdict had a right name, even if that did not hold."""
    paused: float = 0.0
    """See `Verdict.paused`, for the verdict that identified it."""
    trip: TripTimes | None = None
    """With these, it is a trip that detects and identifies it."""
    tripped_after: float | None = None
    """The seconds for which it had been fed at its first trip, even an early one."""
    trip_test: TripTest | None = None

    @property
    def role(self) -> str:
        """Why it need not be found, if it need not."""
        if self.trip and self.trip.within is None:
            return "ride-through"
        return "decoy" if self.decoy else "masked" if self.masked else ""

    @property
    def name(self) -> str:
        return "+".join([self.label, *self.joined])

    @property
    def title(self) -> str:
        """The name and the onset, as a reason gives them."""
        return f"{self.name} at {self.onset:g} s"

    @property
    def is_decided_by_a_trip(self) -> bool:
        """A stopped machine gives no window to judge, so the fault needs none."""
        is_tripped = self.tripped_after is not None and (self.in_time or not self.masked)
        return is_tripped or self.trip is not None

    @property
    def detected(self) -> bool:
        return self.detection_delay is not None

    @property
    def identified(self) -> bool:
        return self.delay is not None

    @property
    def in_time(self) -> bool:
        return self.delay is not None and self.delay <= self.allowed_delay + TICK


def in_order(episodes: Iterable[EpisodeScore]) -> tuple[EpisodeScore, ...]:
    return tuple(sorted(episodes, key=lambda episode: (episode.onset, episode.masked)))


@dataclass(frozen=True)
class Score:
    windows: Windows = field(default_factory=Windows)
    discarded: Discarded = field(default_factory=Discarded)
    false_alarms: FalseAlarms = field(default_factory=FalseAlarms)
    episodes: tuple[EpisodeScore, ...] = ()
    trips: tuple[TripScore, ...] = ()
    trip_counts: Mapping[TripFinding, int] = field(default_factory=dict)

    def with_closed(self, closed: Iterable[EpisodeScore]) -> "Score":
        """Return a snapshot's score made whole: it has only the episodes that were still open."""
        episodes = {(each.label, each.onset): each for each in (*self.episodes, *closed)}
        return replace(self, episodes=in_order(episodes.values()))

    @property
    def required(self) -> list[EpisodeScore]:
        """The episodes that recall counts: those that are over, and have no `role`."""
        return [episode for episode in self.episodes if episode.over and not episode.role]

    @property
    def recall(self) -> float | None:
        required = self.required
        return sum(episode.detected for episode in required) / len(required) if required else None

    @property
    def recall_bound(self) -> float | None:
        required = self.required
        detected = sum(episode.detected for episode in required)
        return bounds.binomial_lower(detected, len(required)) if required else None
