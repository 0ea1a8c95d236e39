"""The rules that a board's trips can fail, and what they can leave untested."""

from collections.abc import Iterator
from itertools import pairwise

from rotortwin.scoring.progress import HottestWinding
from rotortwin.scoring.reasons import Code, Reason
from rotortwin.scoring.score import TripScore, TripTest
from rotortwin.scoring.scorer import Scorer
from rotortwin.scoring.truth import Episode, TripTimes


def trip_failures(scorer: Scorer, extra_time: float) -> Iterator[Reason]:
    trips = scorer.trips
    if nuisance := next((each for each in trips.scores if each.finding == "nuisance"), None):
        yield Reason(Code.NUISANCE_TRIP, _nuisance(nuisance, trips.counts["nuisance"]))
    for fault, times, test in _tests(scorer, extra_time):
        name, again = _name(fault, scorer), " once it was fed again" if test.is_fed_again else ""
        tripped = f"{name} was tripped after {test.seconds:.4g} s{again}"
        if test.finding == "early":
            cause = f"trip_after: {tripped}, and {times.after:g} s is the least."
            yield Reason(Code.TRIPPED_EARLY, cause)
        elif test.finding == "late":
            cause = f"trip_within: {tripped}, and {times.within:g} s is allowed."
            yield Reason(Code.TRIPPED_LATE, cause)
        elif test.finding == "not tripped":
            cause = f"trip_within: {name} was not tripped in {times.within:g} s{again}."
            yield Reason(Code.NOT_TRIPPED, cause)
        elif test.finding == "not sooner" and test.before and times.sooner_by:
            yield Reason(
                Code.NO_THERMAL_MEMORY,
                f"trip_sooner_by: {tripped}, and that at {test.before.onset:g} s after "
                f"{test.before.seconds:.4g} s. A board that remembers the heat trips at least "
                f"{100 * times.sooner_by:g} % sooner the second time.",
            )


def burnt_by_reclosing(scorer: Scorer, hottest: HottestWinding | None) -> Iterator[Reason]:
    """Each of many trips may be in time, and the motor still get no time to cool."""
    if hottest is None or hottest.temperature <= hottest.short_time_limit:
        return
    for before, span in pairwise(scorer.truth.during(0, hottest.time)):
        for fault in span.faults if (before.power, span.power) == ("tripped", "on") else ():
            if (
                fault.trip
                and fault.trip.within
                and hottest.time <= fault.end + scorer.expect.settle
            ):
                yield Reason(
                    Code.OVERHEATED,
                    f"{_name(fault, scorer)} was fed again after its trip, until a winding had "
                    f"{hottest.temperature:.0f} °C. It tolerates {hottest.short_time_limit:g} °C "
                    "for a short time.",
                )
                return


def untested_trips(scorer: Scorer) -> Reason | None:
    """Return why the bench cannot say that each fault with trip times was handled in them."""
    for fault, times, test in _tests(scorer):
        name = _name(fault, scorer)
        if test.finding == "in doubt":
            return Reason(
                Code.UNTESTED,
                f"{name} was tripped after {test.seconds:.4g} s, which is too near to its "
                f"{times.within:g} s to tell. In lockstep, shorten the board's verdict period. "
                "In real time, close other programs.",
            )
        if test.finding == "not played":
            return never_played(name)
        if test.finding == "open" and times.within is not None:
            cause = "was cut off before its 'trip_within' had passed, so it was not tested."
            return Reason(Code.UNTESTED, f"{name} {cause}")
    return None


def never_played(name: str) -> Reason:
    return Reason(
        Code.UNTESTED,
        f"{name} was not tested, because the machine was stopped. Start it again with "
        "'running: 1' before that fault, or have the board reclose.",
    )


def met_at_will(scorer: Scorer) -> Reason | None:
    """Without a control run, it is the drawn onsets that keep a timer from passing."""
    for fault in scorer.truth.episodes:
        if not fault.decoy and scorer.truth.during(fault.onset, fault.onset)[0].power == "tripped":
            return Reason(
                Code.UNTESTED,
                f"{_name(fault, scorer)} began while the machine was tripped, so the board chose "
                "when to meet it, as a timer could. Move it later, or give 'control' in 'expect'.",
            )
    return None


def _tests(
    scorer: Scorer, extra_time: float = 0.0
) -> Iterator[tuple[Episode, TripTimes, TripTest]]:
    for fault in scorer.truth.episodes:
        if fault.trip and fault.onset < scorer.truth_until:
            yield fault, fault.trip, scorer.trips.test(fault, scorer.truth_until, extra_time)


def _nuisance(first: TripScore, count: int) -> str:
    by = f", by its verdict {first.label}" if first.label else ""
    during = {"start-up": ", during a start", "commissioning": ", during commissioning"}
    more = f" It did so {count} times in all." if count > 1 else ""
    when = f"at {first.time:.6g} s{during.get(first.during, '')}"
    return f"The board tripped the healthy machine {when}{by}.{more}"


def _name(fault: Episode, scorer: Scorer) -> str:
    return f"{fault.label} at {round(fault.onset - scorer.truth.zero, 9):g} s"
