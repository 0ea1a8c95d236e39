"""The entries of a scenario's `timeline`: read against a machine, drawn, and played."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from rotortwin.errors import InputError, suggest
from rotortwin.files.document import Locate, check_keys, read_flag
from rotortwin.files.units import SHARE
from rotortwin.scenarios.link_faults import KINDS as LINK_FAULTS
from rotortwin.scenarios.ranges import AT, FOR, Range, Rng, read_range
from rotortwin.scenarios.timeline import Process, Timeline
from rotortwin.scoring.truth import TripTimes
from rotortwin.twin.machine import STEPS_PER_SECOND, Fault, FaultKind, Machine, Parameter
from rotortwin.twin.motors import RUNNING

LeftOut = Literal["nothing", "decoys", "faults"]

_STEP = 1 / STEPS_PER_SECOND
TRIP_TIMES = (
    Parameter("trip_after", "s", "the earliest trip", 0, math.inf),
    Parameter("trip_within", "s", "the latest trip", _STEP, math.inf),
)
_TRIP = (
    *TRIP_TIMES,
    Parameter("trip_sooner_by", SHARE, "than the same fault was tripped before", 0.01, 0.99),
)
TRIP_KEYS = tuple(each.name for each in _TRIP)
KEYS = ("at", "for", "inject", "clear", "commission", "ramp", "severity", "decoy", *TRIP_KEYS)
"""Those that no setting may be called."""
RAMP = Parameter("ramp", "s", "how long it grows", 0, math.inf)
_COMMISSION = Parameter("commission", "s", "how long", _STEP, math.inf)


@dataclass(frozen=True)
class FaultRange:
    """The faults that an `inject` entry may come to."""

    kind: str
    places: tuple[str, ...]
    severity: Range | None
    options: Mapping[str, Range]
    ramp: Range

    def draw(self, rng: Rng) -> Fault:
        choice = int(Range(0, len(self.places) - 1, True).draw(rng)) if self.places else None
        return Fault(
            self.kind,
            None if choice is None else self.places[choice],
            None if self.severity is None else self.severity.draw(rng),
            {name: option.draw(rng) for name, option in self.options.items()},
            round(self.ramp.draw(rng), 3),
        )


@dataclass(frozen=True)
class TimelineEntry:
    """One entry. `where` is its file and line."""

    where: str
    at: Range
    settings: Mapping[str, Range] = field(default_factory=dict)
    commission: Range | None = None
    clear: str | None = None
    inject: FaultRange | None = None
    length: Range | None = None
    decoy: bool = False
    trip: TripTimes | None = None

    def draw(self, rng: Rng) -> "DrawnEntry":
        return DrawnEntry(
            self.where,
            round(self.at.draw(rng), 3),
            {name: value.draw(rng) for name, value in self.settings.items()},
            self.commission.draw(rng) if self.commission else None,
            self.clear,
            self.inject.draw(rng) if self.inject else None,
            self.length.draw(rng) if self.length else None,
            self.decoy,
            self.trip,
        )


@dataclass(frozen=True)
class DrawnEntry:
    where: str
    at: float
    settings: Mapping[str, float]
    commission: float | None
    clear: str | None
    inject: Fault | None
    length: float | None
    decoy: bool = False
    trip: TripTimes | None = None

    def play(self, timeline: Timeline) -> Process:
        timeline.commissionings_to_come += bool(self.commission)
        is_a_test = bool(self.inject or self.settings.get(RUNNING.name))
        timeline.tests_to_come += is_a_test
        yield timeline.wait(self.at)
        timeline.tests_to_come -= is_a_test
        timeline.commissionings_to_come -= bool(self.commission)
        try:
            if self.clear:
                timeline.clear(self.clear)
            # What ends at this step goes first, wherever the file has it.
            yield timeline.wait(0)
            timeline.set_together(self.settings)
            if self.commission:
                yield from timeline.commission(self.commission)
            if self.inject:
                episode = timeline.inject(self.inject, self.decoy, self.trip)
                if self.length:
                    yield timeline.wait(self.length)
                    if timeline.faults.get(episode.label) is episode:
                        timeline.clear(episode.label)
        except InputError as error:
            raise InputError(f"{self.where}: {error}") from None


def without(entries: Sequence[DrawnEntry], left_out: LeftOut) -> list[DrawnEntry]:
    """Return the entries with some faults taken out, and with them whatever clears those."""
    kept, absent = list(entries), set()
    for index, entry in sorted(enumerate(entries), key=lambda item: item[1].at):
        if entry.clear in absent:
            entry = replace(entry, clear=None)
        if entry.inject and (left_out == "faults" or (left_out == "decoys" and entry.decoy)):
            absent.add(entry.inject.label)
            entry = replace(entry, inject=None)
        elif entry.inject:
            absent.discard(entry.inject.label)
        kept[index] = entry
    return kept


def need_heat(entries: Sequence[TimelineEntry], machine: Machine) -> bool:
    """Return whether these entries test protection, on a machine that has a thermal model."""
    faults = ((each.trip, machine.fault_kind(each.inject.kind)) for each in entries if each.inject)
    return bool(machine.thermal_channels) and any(trip or kind.needs_heat for trip, kind in faults)


def read_entry(
    keys: Mapping[str, Any], machine: Machine, duration: float, where: str, at: Locate
) -> TimelineEntry:
    def read(parameter: Parameter, key: str | None = None) -> Range | None:
        if (key := key or parameter.name) not in keys:
            return None
        with at(key):
            return read_range(keys[key], parameter)

    known = ["at", *machine.all_settings(), "commission", "inject", "clear"]
    kind = None
    places: tuple[str, ...] = ()
    if "inject" in keys:
        with at("inject"):
            kind, places = read_label(str(keys["inject"]), machine)
        takes = {"for": True, "decoy": True, "ramp": kind.can_ramp, "severity": kind.severity}
        known += [key for key, taken in takes.items() if taken]
        known += TRIP_KEYS
        known += [option.name for option in kind.options]
    check_keys(keys, known, f"{kind.name} takes no" if kind else "unknown key", at)
    if (start := read(AT)) is None:
        raise InputError("'at' is missing.")
    if len(keys) == 1:
        raise InputError(f"this entry does nothing. Add one of: {', '.join(known[1:])}.")
    if kind and "commission" in keys:
        raise InputError("a fault during commissioning would be learnt as healthy.")

    cleared = None
    if "clear" in keys:
        with at("clear"):
            cleared = _one_label(str(keys["clear"]), machine)
    fault = None
    if kind:
        fault = FaultRange(
            kind.name,
            places,
            _severity(kind, keys, read),
            {option.name: value for option in kind.options if (value := read(option))},
            read(RAMP) or Range(0, 0),
        )
    settings = {s.name: value for s in machine.all_settings().values() if (value := read(s))}
    decoy = False
    if "decoy" in keys:
        with at("decoy"):
            decoy = read_flag(keys["decoy"])
    commission = read(_COMMISSION)
    trip = _trip_times([read(each) for each in _TRIP], machine, decoy)
    entry = TimelineEntry(
        where, start, settings, commission, cleared, fault, read(FOR), decoy, trip
    )
    _check_times(entry, duration)
    return entry


def _trip_times(given: Sequence[Range | None], machine: Machine, decoy: bool) -> TripTimes | None:
    if not any(given):
        return None
    if machine.contactor_delay is None:
        raise InputError(f"this {machine.kind} machine has no contactor, so it cannot be tripped.")
    if decoy:
        raise InputError("a decoy need not be found, so it takes no trip times. Remove 'decoy'.")
    if any(each and each.low != each.high for each in given):
        raise InputError("give the trip times as single values: 'trip_after' and 'trip_within'.")
    after, within, sooner_by = (each.low if each else None for each in given)
    if within is None and sooner_by:
        raise InputError("'trip_sooner_by' needs a 'trip_within'.")
    if within is not None and within <= (after or 0):
        raise InputError("'trip_within' counts from the onset, so it must exceed 'trip_after'.")
    return TripTimes(after or 0.0, within, sooner_by)


def _severity(
    kind: FaultKind, keys: Mapping[str, Any], read: Callable[[Parameter, str], Range | None]
) -> Range | None:
    if kind.severity and "severity" in keys:
        return read(kind.severity, "severity")
    if kind.severity is None or any(part in keys for part in kind.severity_parts):
        return None
    if kind.severity.default is not None:
        return Range(kind.severity.default, kind.severity.default)
    raise InputError(f"{kind.name} needs a 'severity': {kind.severity.meaning}.")


def _check_times(entry: TimelineEntry, duration: float) -> None:
    end = f"the end of the scenario, {duration:g} s"
    if entry.at.high > duration - _STEP / 2:
        raise InputError(f"{entry.at.high:g} s is not before {end}.")
    length = entry.length or entry.commission
    if length and (last := entry.at.high + length.high) > duration + _STEP / 2:
        raise InputError(f"this lasts until {last:g} s, past {end}.")
    if entry.inject and entry.length and entry.inject.ramp.high > entry.length.low:
        raise InputError("'ramp' lies inside 'for', so it cannot be the longer.")


def read_label(text: str, machine: Machine) -> tuple[FaultKind, tuple[str, ...]]:
    """Return the fault that `kind`, `kind/place` or `kind/first..last` names, and the places."""
    name, slash, place = (part.strip() for part in text.lower().partition("/"))
    kinds = {kind.name: kind for kind in machine.faults}
    if name in LINK_FAULTS:
        raise InputError(f"{name} is a fault of the link. It goes into a scenario's 'link' list.")
    if name not in kinds:
        advice = suggest(name, kinds)
        raise InputError(f"unknown fault '{name}' for this {machine.kind} machine. {advice}")
    kind = kinds[name]
    if not kind.places:
        if slash:
            raise InputError(f"{name} has no places: write '{name}' alone.")
        return kind, ()
    first, dots, last = place.partition("..")
    if first in kind.places and (not dots or last in kind.places):
        places = kind.places[kind.places.index(first) : kind.places.index(last or first) + 1]
        if places:
            return kind, places
    raise InputError(
        f"{name} needs one of the places {', '.join(kind.places)}, as in '{name}/{kind.places[0]}'"
        f", or '{name}/{kind.places[0]}..{kind.places[-1]}' to draw one."
    )


def _one_label(text: str, machine: Machine) -> str:
    kind, places = read_label(text, machine)
    if len(places) > 1:
        raise InputError("name one place. To end a fault whose place is drawn, give it a 'for'.")
    return Fault(kind.name, places[0] if places else None).label
