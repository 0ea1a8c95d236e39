"""Runs a scenario's timeline with no twin, to find its truth and any clash beforehand."""

import random
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from rotortwin.errors import InputError
from rotortwin.scenarios.own_machines import blaming
from rotortwin.scenarios.ranges import Range, Rng
from rotortwin.scenarios.scenario import Scenario, timeline_rng
from rotortwin.scoring.truth import Truth
from rotortwin.twin.machine import Fault

# A clash needs at most three ranges at the right ends, which one corner in eight has. So this
# many miss one time in 3,000, and the seed of a run is then checked as well.
_CORNERS = 60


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
    """Return the truths of the most extreme draws. Raises InputError if one cannot be."""
    passed: set[str] = set()
    _check_ranges(scenario)
    draws = [(scenario, corner) for corner in _corners(scenario)]
    ends = [_Corner(end, random.Random(0)) for end in (0, 1)]
    draws += [(meeting, end) for meeting in _meetings(scenario) for end in ends]
    return [_truth(drawn, rng, passed) for drawn, rng in draws]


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
