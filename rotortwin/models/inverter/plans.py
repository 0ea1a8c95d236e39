"""What a drive goes through in a simulated run: open switches, and all that is none."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rotortwin.errors import InputError
from rotortwin.models.motors import log_uniform
from rotortwin.scenarios.scenario import Scenario
from rotortwin.scenarios.site import Site
from rotortwin.scenarios.timeline import Process, Timeline, to_steps
from rotortwin.twin.drive.drive import SWITCHES
from rotortwin.twin.machine import STEPS_PER_SECOND, Fault, Floats
from rotortwin.twin.three_phase.motor import ThreePhaseMotor

_SPEEDS = (0.08, 1.5)
_HIGHEST_FREQUENCY = 125.0
_OTHER_FAULTS = (
    *("winding_short", "phase_short", "high_resistance", "broken_bar", "demagnetisation"),
    *("current_sensor", "dc_link_capacitor", "voltage_sag", "undervoltage", "overload"),
)
_LONGEST_STAGE = 1.5


@dataclass(frozen=True)
class Stretch:
    """Its settings stay, and its faults end with it unless the next one has them too."""

    steps: int
    settings: Mapping[str, float] = field(default_factory=dict)
    switches: tuple[str, ...] = ()
    other: Fault | None = None

    @property
    def faults(self) -> list[Fault]:
        opened = [Fault("open_switch", switch) for switch in self.switches]
        return [*opened, self.other] if self.other else opened


@dataclass(frozen=True)
class Plan:
    motor: ThreePhaseMotor
    stretches: tuple[Stretch, ...]

    def scenario(self, site: Site) -> Scenario:
        def script(timeline: Timeline, /) -> Process:
            for stretch in self.stretches:
                for fault in timeline.injected:
                    if fault not in stretch.faults:
                        timeline.clear(fault.label)
                for name, value in stretch.settings.items():
                    timeline.set(name, value)
                for fault in stretch.faults:
                    if fault not in timeline.injected:
                        timeline.inject(fault)
                yield timeline.env.timeout(stretch.steps)

        duration = sum(stretch.steps for stretch in self.stretches) / STEPS_PER_SECOND
        return Scenario("planned", self.motor, duration, scripts=[script], site=site)

    def open_switches(self) -> NDArray[np.bool_]:
        """By step and switch."""
        rows = [[switch in each.switches for switch in SWITCHES] for each in self.stretches]
        return np.repeat(rows, [each.steps for each in self.stretches], axis=0)

    def setting(self, name: str) -> Floats:
        """By step."""
        values = [self.motor.default_settings()[name]]
        for stretch in self.stretches:
            values.append(stretch.settings.get(name, values[-1]))
        return np.repeat(values[1:], [each.steps for each in self.stretches])


def rated_frequency(motor: ThreePhaseMotor) -> float:
    return float(motor.facts()["frequency"][0])


class Planner:
    def __init__(self, motor: ThreePhaseMotor, random: np.random.Generator) -> None:
        assert motor.drive
        self._motor, self._drive, self._random = motor, motor.drive, random
        self._frequency = rated_frequency(motor)
        self._settings = self._operating_point()

    def with_open_switches(self) -> Plan:
        """Switches open, alone and in pairs, and come back. Sometimes the drive is moved too."""
        random = self._random
        stretches = [Stretch(self._cycles(1, 5), self._settings)]
        for _ in range(3):
            first, second = random.choice(SWITCHES, 2, replace=False).tolist()
            courses = (
                [(first,)],
                [(first,), (first, second)],
                [(first, second)],
                [(first, second), (second,)],
            )
            other = self._other_fault() if random.random() < 0.1 else None
            for switches in courses[random.integers(len(courses))]:
                stretches.append(Stretch(self._cycles(2.5, 9), self._moved(0.15), switches, other))
            stretches.append(Stretch(self._cycles(4, 12), self._moved(0.2)))
        return Plan(self._motor, tuple(stretches))

    def with_healthy_switches(self) -> Plan:
        """Steps of speed and load, braking, stops and starts, dips, and the other faults."""
        random = self._random
        stretches = [
            Stretch(self._cycles(1, 5), self._settings | {"running": random.random() < 0.8})
        ]
        for _ in range(5):
            steps, event = to_steps(log_uniform(random, 0.1, 0.7)), random.random()
            settings = self._moved(0.9) | {"running": 1.0}
            if event < 0.15:
                braking = min(self._drive.ramp * self._settings["speed"], _LONGEST_STAGE)
                stretches.append(Stretch(steps + to_steps(braking), {"running": 0.0}))
                stretches.append(Stretch(to_steps(random.uniform(0.3, 1.0)), settings))
            elif event < 0.25:
                dip = Fault("undervoltage", None, random.uniform(0.15, 1.0))
                stretches.append(Stretch(to_steps(random.uniform(0.01, 0.3)), other=dip))
                stretches.append(Stretch(steps, settings))
            else:
                other = self._other_fault() if event < 0.5 else None
                stretches.append(Stretch(steps, settings, other=other))
        return Plan(self._motor, tuple(stretches))

    def _cycles(self, least: float, most: float) -> int:
        cycle = 1 / (self._frequency * self._settings["speed"])
        return to_steps(min(self._random.uniform(least, most) * cycle, _LONGEST_STAGE))

    def _moved(self, chance: float) -> dict[str, float]:
        if self._random.random() >= chance:
            return {}
        self._settings = self._operating_point(
            self._settings["speed"] if self._random.random() < 0.4 else None
        )
        return self._settings

    def _operating_point(self, speed: float | None = None) -> dict[str, float]:
        random, limits = self._random, self._motor.setting("speed")
        low = max(_SPEEDS[0], limits.low)
        high = max(min(_SPEEDS[1], _HIGHEST_FREQUENCY / self._frequency), low)
        for _ in range(1000):
            anywhere, usual = log_uniform(random, low, high), random.uniform(low, min(high, 1.05))
            settings = {
                "speed": speed or (anywhere if random.random() < 0.4 else usual),
                "load": max(random.uniform(-0.1, 1.1), 0.0),
            }
            try:
                self._drive.check(settings | {"voltage": 0.9})
            except InputError:
                continue
            return settings
        raise InputError("this drive holds no speed at any load on mains that are 10 % low.")

    def _other_fault(self) -> Fault:
        random = self._random
        kinds = [kind for kind in self._motor.faults if kind.name in _OTHER_FAULTS]
        kind = kinds[random.integers(len(kinds))]
        assert kind.usual and kind.severity
        severity = random.uniform(*kind.usual)
        if kind.name == "current_sensor":
            severity *= random.choice([-1, 1])
        place = str(random.choice(kind.places)) if kind.places else None
        return Fault(kind.name, place, severity if kind.severity.unit else round(severity))
