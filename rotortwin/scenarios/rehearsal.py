"""Runs a scenario's timeline with no twin, to find what is wrong with it beforehand."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from rotortwin.errors import InputError
from rotortwin.scenarios.link_rehearsal import check_link, is_down_throughout
from rotortwin.scenarios.ranges import Dice, Range
from rotortwin.scenarios.scenario import Scenario, dice_of
from rotortwin.scenarios.stand_in import StandIn
from rotortwin.scenarios.truth import Truth
from rotortwin.twin.machine import Fault

# A clash needs at most three ranges at the right ends, which one corner in eight has. So this
# many miss one time in 3,000, and the seed of a run is then rehearsed as well.
_CORNERS = 60


@dataclass
class _Corner:
    """Dice that put every range at one of its ends."""

    chance_of_high: float
    coin: random.Random

    def random(self) -> float:
        return float(self.coin.random() < self.chance_of_high)


def _corners(scenario: Scenario) -> Iterator[Dice]:
    coin = random.Random(0)
    low, high = _Corner(0, coin), _Corner(1, coin)
    yield low
    if any(cue.draw(low) != cue.draw(high) for cue in scenario.cues):
        yield high
        yield from [_Corner(0.5, coin)] * _CORNERS


def _meetings(scenario: Scenario) -> Iterator[Scenario]:
    """Yield the scenario with its entries drawn to each time that lies inside another's range.

    Entries can clash there though they are well apart at both ends of the range.
    """
    cues = [cue for cue in scenario.cues if cue.inject or cue.commission]
    for time in sorted({cue.at.low for cue in cues}):
        if any(cue.at.low < time < cue.at.high for cue in cues):
            nearest = (min(max(time, cue.at.low), cue.at.high) for cue in scenario.cues)
            drawn = zip(scenario.cues, nearest, strict=True)
            yield replace(scenario, cues=[replace(cue, at=Range(at, at)) for cue, at in drawn])


def _truth(scenario: Scenario, dice: Dice, passed: set[str]) -> Truth:
    def check_once(settings: Mapping[str, float], faults: Sequence[Fault]) -> None:
        if (state := repr((settings, faults))) not in passed:
            scenario.machine.check(settings, faults)
            passed.add(state)

    def start(settings: Mapping[str, float]) -> StandIn:
        stand_in = StandIn(settings, check_once)
        stand_in.check()
        return stand_in

    try:
        known = replace(scenario, scripts=()) if scenario.scripted else scenario
        timeline = known.timeline(dice, start)
    except InputError as error:
        raise InputError(f"{scenario.path}: {error}") from None
    timeline.run_to(scenario.steps - 1)
    return timeline.truth


def truth_of_seed(scenario: Scenario, seed: int) -> Truth:
    """Return the truth that a run with this seed will have. Raises InputError if it cannot be."""
    return _truth(scenario, dice_of(seed), set())


def rehearse(scenario: Scenario) -> list[Truth]:
    """Return the truths of the most awkward draws. Raises InputError if one cannot be."""
    passed: set[str] = set()
    draws = [(scenario, corner) for corner in _corners(scenario)]
    ends = [_Corner(end, random.Random(0)) for end in (0, 1)]
    draws += [(meeting, end) for meeting in _meetings(scenario) for end in ends]
    return [_truth(drawn, dice, passed) for drawn, dice in draws]


def check_passable(scenario: Scenario, seed: int | None = None) -> list[str]:
    """Raise InputError if no board could pass with this seed or, given none, with some seed.

    Return notes on what a pass would not show.
    """
    settle = scenario.expect.settle
    tightest, healthy = scenario.duration, True
    for truth in rehearse(scenario) if seed is None else [truth_of_seed(scenario, seed)]:
        judgeable = truth.judgeable(settle, scenario.duration)
        if not judgeable:
            raise InputError(
                f"{scenario.path}: nothing would be judged, so no board could pass. "
                "Lengthen the scenario, or shorten its commissioning or 'settle'."
            )
        for episode in truth.episodes:
            room = max((time for span, time in judgeable if episode in span.faults), default=0)
            if not room:
                raise InputError(
                    f"{scenario.path}: {episode.label} at {episode.onset - truth.zero:g} s ends "
                    f"before its ramp and 'settle' ({settle:g} s) do, so no board could pass. "
                    "Lengthen it, or shorten 'settle'."
                )
            tightest = min(tightest, room)
        if scenario.link:
            check_link(scenario, truth, seed)
        healthy &= any(not span.faults for span, _ in judgeable)
    if scenario.scripted:
        return ["What its Python script does is checked only as it runs."]
    notes = []
    injected = [cue for cue in scenario.cues if cue.inject]
    ranges = [cue.at for cue in injected if cue.at.low != cue.at.high]
    if injected and not ranges:
        notes.append("No fault's time is a range, so a board that answers by a timer could pass.")
    elif ranges and all(is_down_throughout(times, scenario.link) for times in ranges):
        notes.append("The link is down at each drawn onset, so a board with a timer could pass.")
    elif injected and scenario.seed is not None:
        notes.append("The seed is fixed, so a board that answers by a timer could pass.")
    if not healthy:
        notes.append("No healthy time is judged, so a board that always alarms could pass.")
    if tightest < scenario.expect.max_window + scenario.expect.max_period:
        notes.append(
            f"As little as {tightest:.3g} s of a label is judged. A board whose window and period "
            "add up to more may have no verdict there, and then cannot pass."
        )
    return notes
