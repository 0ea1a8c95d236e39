"""The simpy timeline: it steers a twin, and writes down the truth of what it did."""

import math
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Any, Protocol

import simpy

from rotortwin.errors import InputError
from rotortwin.scenarios.contactor import Contactor
from rotortwin.scenarios.ranges import Rng
from rotortwin.scenarios.shaft import Shaft
from rotortwin.scenarios.site import LAB, SENSOR_DRIFT, Site
from rotortwin.scenarios.touchdowns import Touchdowns
from rotortwin.scenarios.watches import Watches
from rotortwin.scoring.truth import Episode, Power, Setting, TripTimes, Truth, Unscored
from rotortwin.twin.machine import STEPS_PER_SECOND, Fault, Machine, Twin
from rotortwin.twin.motors import RUNNING, TEMPERATURE

Process = Generator[simpy.Event, Any, None]

_HEAT_POLL = 200
"""Steps."""
_FIRST_TRY = 1.0
"""Seconds before the shaft is asked how a start goes that may fail."""


def to_steps(seconds: float) -> int:
    return round(seconds * STEPS_PER_SECOND)


class Controls(Protocol):
    """The part of a twin that a timeline steers."""

    def set(self, name: str, value: float) -> None: ...
    def inject(self, fault: Fault) -> None: ...
    def clear(self, label: str) -> None: ...


class Timeline:
    """simpy's clock counts steps. Every change goes through here, so none escapes the truth."""

    def __init__(
        self,
        machine: Machine,
        twin: Controls,
        settings: Mapping[str, float],
        rng: Rng,
        zero: float = 0.0,
        site: Site = LAB,
        settle: float = 0.0,
    ) -> None:
        """`settle` is the time that a new day leaves unscored."""
        self.env = simpy.Environment()
        self.truth = Truth(zero)
        self.settings = dict(settings)
        self.pins: dict[str, float] = {}
        """The settings that were set, and that the site no longer moves."""
        self.site = site
        self.day = 0
        """The site is drawn afresh for each."""
        self.commissionings_to_come = 0
        self.tests_to_come = 0
        """The entries that will still inject a fault, or start the machine."""
        self.contactor = Contactor(self.env, machine.contactor_delay, self._reclosed)
        self.fed_since = 0.0
        """When the machine last got its power."""
        self.faults: dict[str, Episode] = {}
        self.rng = rng
        self.watches = Watches(self.env)
        self.complaints: list[str] = []
        """The failed assertions of scripts."""
        self.unfinished: dict[object, str] = {}
        """The file and line at which each script waits."""
        self._injected: dict[str, Fault] = {}
        self._kinds = {kind.name: kind for kind in machine.faults}
        self._machine, self._twin = machine, twin
        self._settle = settle
        self._unscored: list[Unscored] = []
        self._running_from = 0.0
        self._restarted_at: float = 0
        """The step at which the last restart is over."""
        self._speed = next((s.name for s in machine.settings if s.unit == "rad/s"), "")
        self._can_stop = RUNNING in machine.settings
        self._shaft: Shaft | None = None
        self._touchdowns = Touchdowns(self.env)
        self._next_look = 0
        self._is_overheated = self._start_may_fail = False
        self._units = {name: each.unit for name, each in machine.all_settings().items()}
        for name, value in settings.items():
            self._write_setting(name, value)

    @property
    def now(self) -> float:
        return self.env.now / STEPS_PER_SECOND

    @property
    def commissioning(self) -> bool:
        return "commissioning" in self._unscored

    @property
    def is_supervised(self) -> bool:
        """Whether the machine is being commissioned or started, for which the neighbours wait."""
        is_starting = self.now < self._running_from or self.env.now < self._restarted_at
        return self.commissioning or is_starting

    @property
    def injected(self) -> list[Fault]:
        return list(self._injected.values())

    @property
    def next_change(self) -> float:
        """The step at which something next happens, or infinity."""
        return self.env.peek()

    @property
    def power(self) -> Power:
        if self.contactor.is_tripped:
            return "tripped"
        return "off" if self._can_stop and not self.settings[RUNNING.name] else "on"

    @property
    def is_stopped(self) -> bool:
        return self.power != "on"

    @property
    def _target_speed(self) -> float | None:
        return 0.0 if self.is_stopped else self.settings.get(self._speed)

    def wait(self, seconds: float) -> simpy.Timeout:
        return self.env.timeout(to_steps(seconds))

    def run_to(self, step: int) -> None:
        """Carry out all that happens up to the start of `step`."""
        self.watches.wake(step)
        self.catch_up(step)

    def catch_up(self, step: int) -> None:
        """Like `run_to`, but wake no script: the twin may be past `step` already."""
        while (due := self.env.peek()) <= step:
            while self.env.peek() == due:
                self.env.step()
            self._write_truth()
        if not self.truth.spans:
            self._write_truth()

    def finish(self, step: int) -> None:
        """Let the scripts end whose last wait ends with the run. No sample follows, so no truth."""
        self.watches.wake(step)
        while self.env.peek() <= step:
            self.env.step()

    def hand_over(self, twin: Controls) -> None:
        """Steer another twin, which has no fault yet."""
        self._twin = twin
        for name, value in self.pins.items():
            twin.set(name, value)
        for fault in self.injected:
            twin.inject(fault)

    def watch(self, twin: Twin | None) -> None:
        """Follow the shaft of a twin, for as long as it keeps pace with this timeline."""
        self._shaft = Shaft(twin, self._target_speed) if twin else None
        self.contactor.twin = twin
        self._write_truth()

    def follow_touchdowns(self, twin: Twin, step: int) -> None:
        """Write into the truth those that began before `step`, which the twin has reached."""
        if self._touchdowns.follow(twin, self.faults):
            self.run_to(step - 1)

    def watch_heat(self, is_overheated: Callable[[], bool], step: int) -> Process:
        """A load that is no fault can still overheat a motor, as can a fault that has ended."""
        yield self.env.timeout(max(0, step - self.env.now))
        while self._shaft:
            self._is_overheated = is_overheated()
            yield self.env.timeout(_HEAT_POLL - self.env.now % _HEAT_POLL)

    def set_together(self, settings: Mapping[str, float]) -> None:
        """What falls goes first, so that no state between is harder than the last."""
        for name in sorted(settings, key=lambda each: settings[each] > self.settings.get(each, 0)):
            self.set(name, settings[name])

    def set(self, name: str, value: float) -> None:
        if self.now and name in self._machine.fixed_at_start:
            raise InputError(f"this machine fixes its {name} as it starts, so set it at 0 s.")
        if self.now and name in self.settings:
            self._machine.check_passage(name, self.settings[name], value)
        if name == TEMPERATURE.name:
            self._check_heat_is_free(self.injected)
        if self._can_stop and name == RUNNING.name and value:
            if self.power == "off":
                self.env.process(self._start())
            self.contactor.reset()
        self._twin.set(name, value)
        if value != self.settings.get(name):
            self._write_setting(name, value)
        self.settings[name] = self.pins[name] = value

    def _write_setting(self, name: str, value: float) -> None:
        self.truth.new_settings.append(Setting(self.now, name, value, self._units.get(name, "")))

    def inject(self, fault: Fault, decoy: bool = False, trip: TripTimes | None = None) -> Episode:
        if fault.label in self.faults:
            raise InputError(f"{fault.label} is injected at {self.now:g} s, while it is still on.")
        if self.commissioning:
            raise InputError(
                f"{fault.label} is injected at {self.now:g} s, during commissioning, "
                "so the board would learn it as healthy."
            )
        if TEMPERATURE.name in self.pins:
            self._check_heat_is_free([fault])
        self._twin.inject(fault)
        self._injected[fault.label] = fault
        established = max(self.now + fault.ramp, self._running_from)
        kind = self._kinds[fault.kind]
        self.site = self.site.clear_of(kind, fault.severity or 0.0, self._machine)
        unit = kind.severity.unit if kind.severity else None
        severity = kind.severity_of(fault)
        episode = Episode(fault.label, self.now, established, severity, unit, decoy, trip)
        self.faults[fault.label] = episode
        return episode

    def _check_heat_is_free(self, faults: Sequence[Fault]) -> None:
        for fault in (each for each in faults if self._kinds[each.kind].needs_heat):
            raise InputError(f"{fault.label} heats the motor, which a set 'temperature' prevents.")

    def clear(self, label: str) -> None:
        if label not in self.faults:
            raise InputError(f"{label} is cleared at {self.now:g} s, when it is not on.")
        self._twin.clear(label)
        del self.faults[label], self._injected[label]

    def check_commissioning(self) -> None:
        if self.faults:
            raise InputError(
                f"commissioning begins at {self.now:g} s, while {next(iter(self.faults))} is on, "
                "so the board would learn it as healthy."
            )

    def commission(self, seconds: float, last: bool = True) -> Process:
        """A detector learns on one day and works on others, so a new one follows the last."""
        self.check_commissioning()
        yield from self.unscored("commissioning", seconds)
        if last and not self.commissionings_to_come and not self.commissioning:
            self.day += 1
            if self._settle and self.site.bands.keys() - {SENSOR_DRIFT.name}:
                self.env.process(self.unscored("new day", self._settle))

    def startup_time(self, pins: Mapping[str, float]) -> float:
        """Return what a start takes in the weakest corner that the pins leave to the site."""
        settings, corners = self.settings, self.site.weakest(self._machine)
        return max(self._machine.startup_time({**settings, **each, **pins}) for each in corners)

    def start_up(self, seconds: float) -> Process:
        self._running_from = math.ceil(seconds * STEPS_PER_SECOND) / STEPS_PER_SECOND
        for episode in self.faults.values():
            episode.established = max(episode.established, self._running_from)
        yield from self.unscored("start-up", self._running_from)

    def _start(self) -> Process:
        self.fed_since = self.now
        yield self.wait(0)  # for the other settings of this step
        try:
            seconds = self.startup_time(self.pins)
        except InputError as error:
            raise InputError(f"at the start at {self.now:g} s, {error}") from None
        yield from self._run_up(seconds)

    def _reclosed(self) -> None:
        if self.is_stopped:
            return
        self.fed_since = self.now
        try:
            # A machine that has no start of its own tells when it is back at speed.
            seconds = self.startup_time(self.pins) if self._can_stop else 0.0
        except InputError:  # from rest it could not, but it may still be turning
            seconds, self._start_may_fail = _FIRST_TRY, True
        self.env.process(self._run_up(seconds))

    def _run_up(self, seconds: float) -> Process:
        self._restarted_at = self.env.now + to_steps(seconds)
        yield from self.unscored("start-up", seconds)
        if self._shaft:  # the load may have grown meanwhile
            self._shaft.check_run_up()

    def unscored(self, why: Unscored, seconds: float) -> Process:
        self._unscored.append(why)
        yield self.wait(seconds)
        self._unscored.remove(why)

    def observe(self, labels: Sequence[str], severity: float | None = None) -> None:
        """Say which faults a recording holds from now on. One that was on already goes on."""
        self.faults = {
            label: self.faults.get(label) or Episode(label, self.now, self.now, severity)
            for label in sorted(labels, key=lambda label: label not in self.faults)
        }

    def _write_truth(self) -> None:
        # A fault's time runs from its onset, so a new day must not hide the answers to it.
        reasons = [why for why in self._unscored if why != "new day" or not self.faults]
        unscored: Unscored | None = reasons[0] if reasons else None
        if self._shaft:
            self._look_at(self._shaft)
            unscored = "start-up" if self._shaft.is_running_up else unscored
        self._start_may_fail &= unscored == "start-up"
        if self._is_overheated and not self.faults:
            unscored = "overheated"
        # No board can see a fault of a motor that stands, so its clock waits until it runs again.
        stands = self.is_stopped or self.env.now < self._restarted_at
        if self.contactor.is_tripped or self._start_may_fail or (self.faults and stands):
            unscored = "stopped"
        why = "commissioning" if self.commissioning else unscored
        if self._touchdowns.is_unexplained(self.faults):
            why = "touchdown in commissioning" if self.commissioning else "touchdown"
        self.truth.append(self.now, list(self.faults.values()), why, self.power)

    def _look_at(self, shaft: Shaft) -> None:
        again = shaft.look(self.now, bool(self.faults), self._target_speed)
        motion = shaft.motion
        if self._touchdowns.is_down and motion == "running":
            motion = "touched down"
        if motion != self.truth.motion_before(math.inf)[1]:
            self.truth.motions.append((self.now, motion))
        if again and not self.env.now < self._next_look <= self.env.now + to_steps(again):
            self._next_look = int(self.env.now) + to_steps(again)
            self.wait(again)
