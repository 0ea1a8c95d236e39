"""Runs a scenario's timeline with no twin, to find what is wrong with it beforehand."""

import math
import random
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from rotortwin.errors import InputError
from rotortwin.scenarios.link_validation import check_link
from rotortwin.scenarios.own_machines import blaming
from rotortwin.scenarios.ranges import Range, Rng
from rotortwin.scenarios.scenario import Scenario, timeline_rng
from rotortwin.scenarios.timers import MOST_CHANCE, control_of, timer_chance
from rotortwin.scoring.trips import TripScorer
from rotortwin.scoring.truth import TICK, Episode, Truth
from rotortwin.twin.machine import Fault

# A clash needs at most three ranges at the right ends, which one corner in eight has. So this
# many miss one time in 3,000, and the seed of a run is then checked as well.
_CORNERS = 60
_NO_CONTROL = {
    "script": "A script gets no control run, so only its own draws keep a timer from passing.",
    "recording": "A recording gets no control run, so a board that answers by a timer could pass.",
    "off": "The control run is turned off, so a board that answers by a timer could pass.",
}


@dataclass
class _Corner:
    """Puts every range at one of its ends."""

    chance_of_high: float
    coin: random.Random

    def random(self) -> float:
        return float(self.coin.random() < self.chance_of_high)


def _corners(scenario: Scenario) -> Iterator[Rng]:
    coin = random.Random(0)
    low, high = _Corner(0, coin), _Corner(1, coin)
    yield low
    if any(entry.draw(low) != entry.draw(high) for entry in scenario.entries):
        yield high
        yield from [_Corner(0.5, coin)] * _CORNERS


def _meetings(scenario: Scenario) -> Iterator[Scenario]:
    """Yield the scenario with its entries drawn to the times that lie inside another's range.

    Entries can clash there though they are well apart at both ends of the range. One scenario
    serves for many times, as long as no range holds two of them.
    """
    ranges = [entry.at for entry in scenario.entries if entry.inject or entry.commission]
    lows, highs = (
        sorted(r.low for r in ranges if r.low < r.high),
        sorted(r.high for r in ranges if r.low < r.high),
    )
    times = [
        t for t in sorted({r.low for r in ranges}) if bisect_left(lows, t) > bisect_right(highs, t)
    ]
    held = (bisect_right(times, r.high) - bisect_left(times, r.low) for r in ranges)
    rounds = min(max(held, default=0), _CORNERS)
    for first in range(rounds):
        some = times[first::rounds]
        yield replace(
            scenario, entries=[replace(e, at=_nearest(e.at, some)) for e in scenario.entries]
        )


def _nearest(span: Range, times: Sequence[float]) -> Range:
    """Return the point of a range that is nearest to any of these sorted times."""
    after = bisect_left(times, span.low)
    points = [(min(max(t, span.low), span.high), t) for t in times[max(after - 1, 0) : after + 1]]
    point, _ = min(points, key=lambda pair: abs(pair[0] - pair[1]))
    return Range(point, point)


def _truth(scenario: Scenario, rng: Rng, passed: set[str]) -> Truth:
    def check_once(settings: Mapping[str, float], faults: Sequence[Fault]) -> None:
        if (state := repr((settings, faults))) not in passed:
            with blaming(scenario.machine):
                scenario.machine.check(settings, faults)
            passed.add(state)

    def start(settings: Mapping[str, float]) -> NullTwin:
        twin = NullTwin(settings, check_once)
        twin.check()
        return twin

    try:
        known = replace(scenario, scripts=()) if scenario.scripted else scenario
        timeline = known.timeline(rng, start)
    except InputError as error:
        raise InputError(f"{scenario.path}: {error}") from None
    timeline.run_to(scenario.steps - 1)
    return timeline.truth


def truth_of_seed(scenario: Scenario, seed: int) -> Truth:
    """Return the truth that a run with this seed will have. Raises InputError if it cannot be."""
    return _truth(scenario, timeline_rng(seed), set())


def _check_ranges(scenario: Scenario) -> None:
    """A setting may be safe at both ends of its range, and not between them."""
    for entry in scenario.entries:
        for name, span in entry.settings.items():
            try:
                scenario.machine.check_passage(name, span.low, span.high)
            except InputError as error:
                raise InputError(f"{entry.where}: {error}") from None


def dry_run(scenario: Scenario) -> list[Truth]:
    """Return the truths of the most awkward draws. Raises InputError if one cannot be."""
    passed: set[str] = set()
    _check_ranges(scenario)
    draws = [(scenario, corner) for corner in _corners(scenario)]
    ends = [_Corner(end, random.Random(0)) for end in (0, 1)]
    draws += [(meeting, end) for meeting in _meetings(scenario) for end in ends]
    return [_truth(drawn, rng, passed) for drawn, rng in draws]


def check_passable(scenario: Scenario, seed: int | None = None, latches: bool = False) -> list[str]:
    """Raise InputError if some seed, or the given one, could give no fair test.

    Return cautions on what a pass would not show. `latches` is said of the board.
    """
    settle = scenario.expect.settle
    tightest, healthy, awkward = scenario.duration, True, dry_run(scenario)
    shortest = math.inf
    draws: list[tuple[Truth, int | None]] = [(truth, None) for truth in awkward]
    if seed is not None:  # with no range, every seed has the one truth
        draws.append((awkward[0] if len(awkward) == 1 else truth_of_seed(scenario, seed), seed))
    for truth, drawn_by in draws:
        judgeable = truth.judgeable(settle, scenario.duration)
        if not (judgeable or scenario.times_trips):
            raise InputError(
                f"{scenario.path}: nothing would be judged, so no board could pass. "
                "Lengthen the scenario, or shorten its commissioning or 'settle'."
            )
        rooms = truth.rooms(settle, scenario.duration)
        for episode in [each for each in rooms if each.trip]:
            _check_trip_times(scenario, truth, episode)
            del rooms[episode]
        for episode, room in rooms.items():
            _check_episode(scenario, truth, episode, room)
        tightest = min([tightest, *rooms.values()])
        sought = (episode for episode in rooms if not episode.decoy)
        shortest = min([shortest, *(min(e.end, scenario.duration) - e.established for e in sought)])
        if scenario.expect.identify == "fault":
            _check_decoys(scenario, truth)
        if latches:
            _check_latching(scenario, truth)
        if scenario.link:
            check_link(scenario, truth, drawn_by)
        healthy &= any(not span.faults for span, _ in judgeable)
    if scenario.scripted:
        unchecked = "What its Python script does is checked only as it runs."
        return [unchecked, _NO_CONTROL["script"], *scenario.own_site.cautions]
    cautions = list(scenario.own_site.cautions)
    if not control_of(scenario):
        if any(not episode.decoy for episode in awkward[0].episodes):
            cautions.extend(_timer_cautions(scenario))
        if not healthy:
            cautions.append("No healthy time is judged, so a board that always alarms could pass.")
    if shortest < scenario.expect.within - TICK:
        cautions.append(
            f"A fault lasts for as little as {shortest:.3g} s, which is less than 'within'. "
            "It must be named before it ends."
        )
    if tightest < scenario.expect.max_window + scenario.expect.max_period:
        cautions.append(
            f"As little as {tightest:.3g} s of a label is judged. A board whose window and period "
            "add up to more may have no verdict there, and then cannot pass."
        )
    return cautions


def _timer_cautions(scenario: Scenario) -> Iterator[str]:
    if not scenario.entries:
        yield _NO_CONTROL["recording"]
    elif timer_chance(scenario) > MOST_CHANCE:
        yield _NO_CONTROL["off"]


def _name(episode: Episode, scenario: Scenario) -> str:
    return f"{episode.label} at {episode.onset - scenario.zero:g} s"


def _check_episode(scenario: Scenario, truth: Truth, episode: Episode, room: float) -> None:
    which, expect = f"{scenario.path}: {_name(episode, scenario)}", scenario.expect
    if not room:
        if any(span.unscored == "stopped" and episode in span.episodes for span in truth.spans):
            raise InputError(
                f"{which} is never on for longer than 'settle' while the motor runs, so no board "
                "could pass. Move it away from the stop, or lengthen it."
            )
        raise InputError(
            f"{which} ends before its ramp and 'settle' ({expect.settle:g} s) do, so no board "
            "could pass. Lengthen it, or shorten 'settle'."
        )
    if not episode.is_testable(expect.within, scenario.duration):
        advice = (
            "End the earlier one sooner, give both one onset, or mark one with 'decoy: true'."
            if scenario.entries
            else "Give that time one label, in a 'truth' list."
        )
        raise InputError(
            f"{which} is masked by an earlier fault, and is never alone for longer than 'within' "
            f"({expect.within:g} s), so it would not be tested. {advice}"
        )


def _check_trip_times(scenario: Scenario, truth: Truth, episode: Episode) -> None:
    assert episode.trip
    which, within = f"{scenario.path}: {_name(episode, scenario)}", episode.trip.within
    trips = TripScorer(truth, scenario.expect.settle)
    if not trips.time_fed(episode, scenario.duration):
        raise InputError(f"{which} is never on while the motor runs, so it would not be tested.")
    if within and trips.test(episode, scenario.duration).finding != "not tripped":
        raise InputError(
            f"{which} is fed for less than its 'trip_within' ({within:g} s), so a board that "
            "never trips could not be failed. Lengthen it, or the scenario."
        )
    earlier = truth.episodes[: truth.episodes.index(episode)]
    alike = (each.trip for each in earlier if each.label == episode.label)
    if episode.trip.sooner_by and not any(times and times.within for times in alike):
        raise InputError(
            f"{which} has 'trip_sooner_by', but no {episode.label} with a 'trip_within' comes "
            "before it."
        )


def _check_decoys(scenario: Scenario, truth: Truth) -> None:
    """An alarm that begins in a decoy detects nothing, and this board may have no other label."""
    decoy = None
    for episode in truth.episodes:
        if episode.trip:
            continue
        if episode.decoy:
            decoy = episode if decoy is None or episode.end > decoy.end else decoy
        elif decoy and decoy.onset < episode.onset <= decoy.end + scenario.expect.settle:
            raise InputError(
                f"{scenario.path}: {_name(episode, scenario)} begins before the decoy "
                f"{_name(decoy, scenario)} and its 'settle' are over. With 'identify: fault', "
                "nothing would tell their alarms apart. Move one of them."
            )


def _check_latching(scenario: Scenario, truth: Truth) -> None:
    resets = [entry.at for entry in scenario.link if entry.kind == "reset"]
    for earlier, later in pairwise(sorted(truth.episodes, key=lambda episode: episode.onset)):
        start, end = earlier.end - truth.zero, later.onset - truth.zero
        if not any(start <= at.low and at.high <= end for at in resets):
            raise InputError(
                f"{scenario.path}: the board latches, so it would still show "
                f"{_name(earlier, scenario)} when {_name(later, scenario)} comes. Give it one "
                "fault a scenario, or put a 'reset' between them in the scenario's 'link' list."
            )


Check = Callable[[Mapping[str, float], Sequence[Fault]], None]
"""Raises InputError for settings and faults that cannot be, like `Machine.check`."""


class NullTwin:
    """Takes a twin's place, and has each new state checked."""

    def __init__(self, settings: Mapping[str, float], check: Check) -> None:
        self._settings = dict(settings)
        self._faults: dict[str, Fault] = {}
        self._check = check

    def set(self, name: str, value: float) -> None:
        self._settings[name] = value
        self.check()

    def inject(self, fault: Fault) -> None:
        self._faults[fault.label] = fault
        self.check()

    def clear(self, label: str) -> None:
        del self._faults[label]

    def check(self) -> None:
        self._check(self._settings, list(self._faults.values()))
