"""What a campaign tries, and the runs that it is made of."""

import math
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from rotortwin.campaign.disturbances import disturbed, show_size
from rotortwin.errors import InputError
from rotortwin.scenarios.entries import TimelineEntry, need_heat, read_entry
from rotortwin.scenarios.ranges import Range, read_range
from rotortwin.scenarios.scenario import FirstHeat, Scenario, derived_seed
from rotortwin.scenarios.site import LAB, PLANT, Site
from rotortwin.scoring.expect import Expect
from rotortwin.twin.machine import Machine
from rotortwin.twin.motors import TEMPERATURE
from rotortwin.twin.three_phase.motor import ThreePhaseMotor

IMMUNITY = "immunity to"
"""Stands in a key where a fault would."""
CURVE = "curve"
"""The first word of the last part of the key of a trip curve's run."""
_LEAD = (1.0, 4.0)
_LEAST_SOAK = 60.0
_WINDOWS_IN_A_SOAK = 20
_STEP_INTERVAL = 20.0
_DISTURBED_SECONDS = 3.0


@dataclass(frozen=True)
class SweepPoint:
    """A machine at one point of the sweep. Its settings are text, and may be ranges."""

    machine_name: str
    machine: Machine
    settings: Mapping[str, Any]
    site: Site = PLANT
    steps: Mapping[str, str] = field(default_factory=dict)
    """Settings that are drawn anew after the commissioning, and as a healthy run goes on."""

    @property
    def name(self) -> str:
        settings = (f"{key} {value}" for key, value in self.settings.items())
        steps = (f"then {key} {value}" for key, value in self.steps.items())
        return ", ".join([self.machine_name, *settings, *steps])

    @property
    def ramp_time(self) -> float:
        """The longest that a drive's ramp takes to a step's speed."""
        if not self.machine.has_drive() or "speed" not in self.steps:
            return 0.0
        speed, (ramp, _) = self.machine.setting("speed"), self.machine.facts()["ramp"]
        before = read_range(self.settings.get("speed", "100 %"), speed)
        after = read_range(self.steps["speed"], speed)
        return round(float(ramp) * max(before.high - after.low, after.high - before.low), 3)


@dataclass(frozen=True)
class Subject:
    """A fault in a condition. `keys` are those of a timeline entry, less time and severity."""

    condition: SweepPoint
    keys: Mapping[str, Any]
    ramp: float = 0.0
    """The longest that it may be."""
    unit: str = ""
    """Of the severity."""
    trip_within: float | None = None

    @property
    def fault(self) -> str:
        options = (f"{key} {value}" for key, value in self.keys.items() if key != "inject")
        return ", ".join([self.keys["inject"], *options])

    @property
    def kind(self) -> str:
        return self.keys["inject"].partition("/")[0].strip()


@dataclass(frozen=True)
class Sample:
    """A fixed number of runs, at one severity or drawn from a range."""

    subject: Subject
    severity: str | None
    runs: int


@dataclass(frozen=True)
class Search:
    """A search for the detection limit, among severities of one sign that grow in size."""

    subject: Subject
    levels: tuple[str, ...]
    negative: bool = False


@dataclass(frozen=True)
class Soak:
    """Healthy runs."""

    condition: SweepPoint
    seconds: float
    runs: int
    explained: bool = False
    """A run with a false alarm is played again, to find the disturbance behind it."""


@dataclass(frozen=True)
class Immunity:
    """A search for the widest band of one healthy disturbance that raises no alarm."""

    condition: SweepPoint
    disturbance: str
    bands: tuple[Range, ...]
    """The widest first."""

    @property
    def levels(self) -> tuple[str, ...]:
        return tuple(show_size(self.disturbance, band) for band in self.bands)


@dataclass(frozen=True)
class Recorded:
    """Labelled recordings, by their names in the campaign's file. Each is played once."""

    scenarios: Mapping[str, Scenario]


State = Literal["cold", "hot"]


@dataclass(frozen=True)
class ClassLimit:
    """The seconds between which a trip class wants a trip."""

    state: State
    current: float
    after: float
    within: float


@dataclass(frozen=True)
class TripCurve:
    """A run on the test set at each point. Currents are shares of the motor's rated one."""

    machine_name: str
    motor: ThreePhaseMotor
    points: tuple[tuple[State, float], ...]
    warm_up: float
    longest_wait: float
    set_current: float
    """In amperes."""
    starting_current: float | None
    trip_class: str | None = None
    class_limits: tuple[ClassLimit, ...] = ()
    must_protect: Range | None = None
    """The currents at which a point above the thermal limit fails the campaign."""

    def limit(self, state: State, current: float) -> float:
        """Return the seconds that the motor bears. A drive may hold it at rest, with no fan."""
        motor, hot = self.motor, state == "hot"
        return min(motor.thermal_limit(current, hot, rest) for rest in {False, motor.has_drive()})


Study = Sample | Search | Soak | Immunity | Recorded | TripCurve


@dataclass(frozen=True)
class Demands:
    recall: float | None = None
    detection_limits: Mapping[str, float] | None = None
    """By kind of fault: the greatest size of severity."""
    false_alarms_per_hour: float | None = None

    @property
    def of_catching(self) -> bool:
        return bool(self.recall or self.detection_limits)


@dataclass(frozen=True)
class Trial:
    """One run. Its key says what it is, and is the same in any campaign that has it."""

    key: str
    scenario: Scenario
    seed: int
    written: Mapping[str, Any]
    """The keys of a scenario file that repeats it."""
    beyond_the_site: bool = False
    """It looks for the edge of what a board bears, so a nuisance trip breaks no rule."""


@dataclass(frozen=True)
class Campaign:
    name: str
    studies: tuple[Study, ...]
    expect: Expect
    demands: Demands
    commission: float
    seed: int | None
    digest: str
    """Of all that decides what a trial's key stands for, but the site."""
    site: str = PLANT.name
    """As its file has it."""
    search_runs: int = 10
    """In each step that halves a range."""
    cautions: tuple[str, ...] = ()
    """How the site was narrowed, or held steady."""
    description: str = ""

    @property
    def conditions(self) -> list[SweepPoint]:
        found = (
            each.subject.condition if isinstance(each, Sample | Search) else each.condition
            for each in self.studies
            if not isinstance(each, Recorded | TripCurve)
        )
        return list({condition.name: condition for condition in found}.values())

    @property
    def curves(self) -> list[TripCurve]:
        return [each for each in self.studies if isinstance(each, TripCurve)]

    @property
    def unjudged(self) -> float:
        """The most seconds of a healthy run that no verdict covers."""
        expect, in_the_lab = self.expect, self.site == LAB.name
        new_day = 0.0 if in_the_lab or not self.commission else expect.settle
        return new_day + expect.max_window + expect.max_period

    @property
    def usual_soak(self) -> float:
        return max(_LEAST_SOAK, _WINDOWS_IN_A_SOAK * self.unjudged)

    @property
    def lead(self) -> tuple[float, float]:
        """The healthy seconds before a fault, drawn anew for each run so that no timer knows them.

        A board has filled its window by then, and they spread over more than `within`.
        """
        first = max(_LEAD[0], self.unjudged - self.expect.max_period)
        return first, first + max(_LEAD[1] - _LEAD[0], 1.5 * self.expect.within)

    def _wait_for(self, subject: Subject) -> float:
        """With no commissioning, the machine starts settled at its steps."""
        return subject.condition.ramp_time if self.commission else 0.0

    def scored_seconds(self, subject: Subject) -> float:
        """Return the length of a run with a fault, after its commissioning."""
        expect = self.expect
        # Long enough to be judged on any allowed window, and for an identification to hold.
        holding = (subject.trip_within or expect.within) + max(1, expect.max_period)
        hold = max(holding, expect.settle + expect.max_window + expect.max_period)
        return self._wait_for(subject) + self.lead[1] + subject.ramp + hold

    def fault_trial(self, subject: Subject, severity: str | None, name: str, seed: int) -> Trial:
        first, last = (self.commission + self._wait_for(subject) + lead for lead in self.lead)
        keys = {"at": f"{first:g}..{last:g} s", **subject.keys}
        keys |= {} if severity is None else {"severity": severity}
        key = f"{subject.condition.name} | {subject.fault} | {severity or ''} | {name}"
        duration = self.commission + self.scored_seconds(subject)
        return self._trial(key, subject.condition, duration, [keys], seed)

    def healthy_trial(self, soak: Soak, name: str, seed: int) -> Trial:
        condition, duration = soak.condition, self.commission + soak.seconds
        key = f"{condition.name} | healthy | {soak.seconds:g} s | {name}"
        span = f"{self.commission:g}..{math.floor(1000 * duration - 1) / 1000:.12g} s"
        count = math.ceil(soak.seconds / _STEP_INTERVAL) if condition.steps else 0
        steps = [{"at": span, **condition.steps}] * count
        return self._trial(key, condition, duration, steps, seed)

    def immunity_trial(self, study: Immunity, level: int, phase: str, run: int, seed: int) -> Trial:
        name, expect = study.disturbance, self.expect
        judged_from = self.commission + expect.settle + expect.max_window
        site, entries = disturbed(name, study.bands[level], run, self.commission, judged_from)
        key = f"{study.condition.name} | {IMMUNITY} {name} | {study.levels[level]} | {phase} {run}"
        duration = judged_from + _DISTURBED_SECONDS + max(expect.max_period, expect.within)
        condition = replace(study.condition, site=site, steps={})
        trial = self._trial(key, condition, duration, entries, seed)
        return replace(trial, beyond_the_site=True)

    def recorded_trial(self, name: str, scenario: Scenario, seed: int) -> Trial:
        key = f"recordings | recorded | {name} {scenario.digest[:8]} | run 0"
        written = {"file": name, "expect": self.expect.shown(digits=15)}
        return Trial(key, replace(scenario, expect=self.expect), derived_seed(seed, key), written)

    def _trial(
        self, key: str, condition: SweepPoint, duration: float, later: list[Any], seed: int
    ) -> Trial:
        first = {**condition.settings}
        first |= {"commission": f"{self.commission:g} s"} if self.commission else {}
        timeline = [{"at": 0, **first}] if first else []
        if condition.steps:
            timeline.append({"at": f"{self.commission:g} s", **condition.steps})
        return self.trial_of(key, condition, duration, timeline + later, seed)

    def trial_of(
        self, key: str, condition: SweepPoint, duration: float, timeline: list[Any], seed: int
    ) -> Trial:
        """Return the run of this whole timeline. `seed` is the campaign's."""
        seed = derived_seed(seed, key)
        duration, machine, site = round(duration, 3), condition.machine, condition.site
        entries = [read_entry(keys, machine, duration, key, nullcontext) for keys in timeline]
        heat, ends_at_a_trip = _first_heat(machine, entries), any(each.trip for each in entries)
        written = {
            "machine": condition.machine_name,
            "duration": f"{duration:.15g} s",
            **({"heat": heat} if heat else {}),
            **({"until": "trip"} if ends_at_a_trip else {}),
            "seed": seed,
            "site": site.written(machine),
            "timeline": timeline,
            "expect": self.expect.shown(digits=15),
        }
        scenario = Scenario(
            self.name, machine, duration, entries, expect=self.expect, path=key, site=site
        )
        scenario = replace(scenario, heat=heat, ends_at_a_trip=ends_at_a_trip)
        return Trial(key, scenario, seed, written)


def _first_heat(machine: Machine, entries: Sequence[TimelineEntry]) -> FirstHeat | None:
    """A run of protection has the heat. It begins as the others, or that would tell."""
    if not need_heat(entries, machine):
        return None
    if any(TEMPERATURE.name in each.settings for each in entries):
        raise InputError(
            "in this fault's runs the temperature follows the losses, so it cannot be set. "
            "Remove 'temperature' from 'settings' and 'steps'."
        )
    return "site"
