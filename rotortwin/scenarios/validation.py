"""Refuses a scenario that could not test a board fairly, and says what a pass would not show."""

import math
from collections.abc import Iterator
from itertools import pairwise

from rotortwin.errors import InputError
from rotortwin.scenarios.dry_run import dry_run, truth_of_seed
from rotortwin.scenarios.link_validation import check_link
from rotortwin.scenarios.scenario import Scenario
from rotortwin.scenarios.timers import MOST_CHANCE, control_of, timer_chance
from rotortwin.scoring.trips import TripScorer
from rotortwin.scoring.truth import TICK, Episode, Truth

_NO_CONTROL = {
    "script": "A script gets no control run, so only its own draws keep a timer from passing.",
    "recording": "A recording gets no control run, so a board that answers by a timer could pass.",
    "off": "The control run is turned off, so a board that answers by a timer could pass.",
}


def check_passable(scenario: Scenario, seed: int | None = None, latches: bool = False) -> list[str]:
    """Raise InputError if some seed, or the given one, could give no fair test.

    Return cautions on what a pass would not show. `latches` is said of the board.
    """
    settle = scenario.expect.settle
    tightest, healthy, extremes = scenario.duration, True, dry_run(scenario)
    shortest = math.inf
    draws: list[tuple[Truth, int | None]] = [(truth, None) for truth in extremes]
    if seed is not None:  # with no range, every seed has the one truth
        draws.append((extremes[0] if len(extremes) == 1 else truth_of_seed(scenario, seed), seed))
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
        if any(not episode.decoy for episode in extremes[0].episodes):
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
