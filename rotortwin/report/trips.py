"""What every view says of trips, and of what became of a fault."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from rotortwin.scoring.score import EpisodeScore, Score, TripFinding, TripScore, TripTest
from rotortwin.scoring.truth import TripTimes
from rotortwin.system.text import printable

FINDINGS: tuple[TripFinding, ...] = get_args(TripFinding)
WRONG: tuple[TripFinding, ...] = ("early", "late", "nuisance")
Tone = Literal["good", "bad", "faint"]


def wrong_trips(score: Score) -> int:
    return sum(score.trip_counts.get(finding, 0) for finding in WRONG)


def counts_text(counts: Mapping[TripFinding, int]) -> str:
    return ", ".join(f"{counts[finding]} {finding}" for finding in FINDINGS if counts.get(finding))


def listed_trips(trips: Sequence[TripScore], most: int) -> list[TripScore]:
    """Of too many trips, those that went well give way, and then the later ones."""
    worst_first = sorted(trips, key=lambda trip: trip.finding not in WRONG)
    return sorted(worst_first[:most], key=lambda trip: trip.time)


def cause_text(trip: TripScore) -> str:
    return printable(f"{trip.cause}, by its verdict {trip.label}" if trip.label else trip.cause)


def allowed_text(times: TripTimes | None) -> str:
    return times.shown() if times else "-"


def was_tripped_early(episode: EpisodeScore) -> bool:
    return episode.trip_test is not None and episode.trip_test.finding == "early"


def was_not_examined(episode: EpisodeScore) -> bool:
    """Return whether a fault ended with no chance to find it, as when the machine stood tripped."""
    if episode.trip_test:
        return episode.over and episode.trip_test.finding == "not played"
    noticed = episode.detected or episode.tripped_after is not None
    return episode.over and not (episode.judged_windows or noticed)


@dataclass(frozen=True)
class TimedFault:
    """A fault with trip times, and what became of it."""

    episode: EpisodeScore
    times: TripTimes
    latest: float | None
    """`TripTimes.within`, or less if it must be tripped sooner than before."""
    finding: str
    tone: Tone

    @property
    def allowed(self) -> str:
        return allowed_text(self.times)

    @property
    def tripped_after(self) -> float | None:
        return self.episode.tripped_after


def timed_faults(score: Score) -> list[TimedFault]:
    found = []
    for episode in score.episodes:
        if (times := episode.trip) and (test := episode.trip_test):
            latest = times.within
            if latest and times.sooner_by and test.before and test.before.seconds:
                latest = min(latest, (1 - times.sooner_by) * test.before.seconds)
            found.append(TimedFault(episode, times, latest, *_words(test, times, episode.over)))
    return found


def _words(test: TripTest, times: TripTimes, over: bool) -> tuple[str, Tone]:
    match test.finding:
        case "early":
            return "early", "bad"
        case "late":
            return "late when fed again" if test.is_fed_again else "late", "bad"
        case "not tripped":
            return "not tripped again" if test.is_fed_again else "not tripped", "bad"
        case "not sooner":
            return "not soon enough", "bad"
        case "in doubt":
            return "too near to tell", "faint"
        case "not played":
            return "not tested" if over else "not yet", "faint"
        case "in time":
            return "allowed" if times.within is None else "in time", "good"
    if times.within is None:
        return ("rode through", "good") if over else ("riding through", "faint")
    return "cut short" if over else "not yet", "faint"
