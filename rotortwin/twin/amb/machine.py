"""The rotor on its bearings as a `Machine`, with the check of its loop."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from rotortwin.errors import InputError
from rotortwin.files.units import RPM, SHARE
from rotortwin.twin.amb.closed_loop import ClosedLoop, Phasors, Pole
from rotortwin.twin.amb.condition import (
    ACTUATOR_GAIN,
    FAULT_ENTRIES,
    PLACES,
    SENSOR_GAIN,
    SETTING_ENTRIES,
    ideal_condition,
)
from rotortwin.twin.amb.parts import AXES, Design
from rotortwin.twin.amb.plant import Controllers, Plant
from rotortwin.twin.amb.rotor import RATE
from rotortwin.twin.amb.stability import Band, merged, unstable_bands
from rotortwin.twin.amb.twin import AmbTwin
from rotortwin.twin.machine import (
    Channel,
    Fault,
    FaultKind,
    Floats,
    Machine,
    Parameter,
)

# ISO 14839-3's zones, by the sensitivity peak that each stays under.
_ZONES = {"A": 3.0, "B": 4.0, "C": 5.0, "D": math.inf}
_CORNERS = {
    0: "",
    -1: " with its gains at the bottom of their tolerance",
    1: " with its gains at the top of their tolerance",
}


class AmbMachine(Machine):
    kind = "amb"
    rate = RATE

    def __init__(self, design: Design) -> None:
        self.design = design
        self.contactor_delay = design.contactor_delay
        self.plant = Plant(design)
        self.controllers = Controllers(design)
        self._checked: set[frozenset[tuple[str, float]]] = set()

    @cached_property
    def channels(self) -> tuple[Channel, ...]:
        design, peak = self.design, self.loop().steady_state().peak
        orbit = max(float(peak[self.plant.sensors].max()), design.sensor.noise)
        current = float(peak[self.plant.currents].max())
        travel = 2 * max(bearing.clearance for bearing in design.bearings)
        limit = 2 * design.amplifier.current_limit

        def per_axis(like: Channel, group: str) -> Iterator[Channel]:
            for axis, n in enumerate(PLACES):
                meaning, its_group = f"{like.meaning}, axis {n}", group.format(axis // 2 + 1)
                yield replace(like, name=like.name + n, meaning=meaning, group=its_group)

        flaws, top_speed = design.current_flaws, 1.25 * design.max_speed
        position = Channel("x", "m", "measured position", orbit, travel, quantity="position")
        control = Channel("u", "A", "control signal", current, limit, quantity="control")
        coil = Channel("i", "A", "coil current less its bias", current, limit, flaws, "current")
        positions = enumerate(per_axis(position, "orbit at bearing {}"))
        return (
            *(replace(x, clearance=design.bearings[axis // 2].clearance) for axis, x in positions),
            *per_axis(control, "control of bearing {}"),
            *per_axis(coil, "coil currents"),
            Channel("speed", "rad/s", "shaft speed", design.speed, top_speed, quantity="speed"),
        )

    @property
    def settings(self) -> tuple[Parameter, ...]:
        design, unbalance = self.design, self.design.unbalance
        return (
            Parameter(
                "speed",
                "rad/s",
                "shaft speed, reached at the pace of the run-up",
                0,
                design.max_speed,
                design.speed,
                advice="The machine file's max_speed sets the limit.",
            ),
            Parameter(
                "residual_unbalance",
                "kg m",
                "unbalance of the healthy rotor",
                0,
                unbalance.limit,
                unbalance.amount,
                advice="More is a fault: inject 'unbalance'.",
            ),
        )

    @property
    def faults(self) -> tuple[FaultKind, ...]:
        sensor, unbalance = self.design.sensor, self.design.unbalance
        clearance = min(bearing.clearance for bearing in self.design.bearings)

        def signed(unit: str, meaning: str, limit: float, tolerance: float) -> Parameter:
            return Parameter(
                "severity", unit, meaning, -limit, limit, healthy=(-tolerance, tolerance)
            )

        def rising(unit: str, meaning: str, limit: float, tolerance: float) -> Parameter:
            return Parameter("severity", unit, meaning, 0, limit, healthy=(0, tolerance))

        return (
            FaultKind(
                "sensor_bias",
                "a position sensor reads off centre",
                PLACES,
                signed("m", "the sensor's offset", 2 * clearance, sensor.bias_tolerance),
                usual=(-10 * sensor.bias_tolerance, 10 * sensor.bias_tolerance),
            ),
            FaultKind(
                "sensor_gain",
                "a position sensor's sensitivity has changed",
                PLACES,
                signed(SHARE, "the error of its gain", 1, sensor.gain_tolerance),
                usual=(-0.5, 0.5),
            ),
            FaultKind(
                "sensor_noise",
                "a position sensor has become noisy",
                PLACES,
                rising("m", "the standard deviation of its noise", clearance, sensor.noise),
                usual=(sensor.noise, 5 * sensor.noise),
            ),
            FaultKind(
                "actuator_gain",
                "an amplifier gives the wrong current for its control signal",
                PLACES,
                signed(SHARE, "the error of its gain", 1, self.design.amplifier.gain_tolerance),
                usual=(-0.5, 0.5),
            ),
            FaultKind(
                "force_gain",
                "a magnet gives the wrong force for its current, which follows the control signal",
                PLACES,
                signed(SHARE, "the error of its force", 1, self.design.amplifier.gain_tolerance),
                usual=(-0.5, 0.5),
            ),
            FaultKind(
                "unbalance",
                "the rotor has lost its balance",
                severity=rising(
                    "kg m", "the rotor's whole unbalance", 1000 * unbalance.amount, unbalance.limit
                ),
                usual=(unbalance.limit, 5 * unbalance.limit),
            ),
        )

    def facts(self) -> dict[str, tuple[float | str, str]]:
        design, modes = self.design, self.plant.modes
        facts: dict[str, tuple[float | str, str]] = {
            "mass": (modes.mass, "kg"),
            "length": (design.rotor.length, "m"),
            "centre_of_mass": (modes.centre_of_mass, "m"),
            "speed": (design.speed, "rad/s"),
            "unbalance": (design.unbalance.amount, "kg m"),
            "modal_damping": (modes.ζ, SHARE),
        }
        at_rest, at_speed = modes.bending_frequencies(0), modes.bending_frequencies(design.speed)
        for number, (backward, forward) in enumerate(at_speed.tolist(), 1):
            facts[f"bending_{number}_at_rest"] = (float(at_rest[number - 1, 0]), "Hz")
            facts[f"bending_{number}_backward"] = (backward, "Hz")
            facts[f"bending_{number}_forward"] = (forward, "Hz")
        facts["fall_rate_without_control"] = (self.plant.fall_rate(), "1/s")
        loop = self.loop()
        for name, whirls, sense in (
            ("at_rest", self.loop({"speed": 0}).modes(), 1),
            ("backward", loop.modes(), -1),
            ("forward", loop.modes(), 1),
        ):
            shown = _shown_modes(each for each in whirls if sense * each.frequency > 0)
            facts[f"closed_loop_{name}"] = (shown, "")
        facts["unstable_speeds"] = (_shown_bands(self.unstable_speeds) or "none", "")
        if (pole := loop.least_stable_pole()).growth >= 0:
            return facts | {"loop": ("unstable", ""), "unstable_at": (pole.frequency, "Hz")}
        mean, phasor = loop.steady_state()
        peak, frequency = loop.sensitivity_peak()
        return facts | {
            "loop": ("stable", ""),
            "sensitivity_peak": (peak, ""),
            "sensitivity_peak_at": (frequency, "Hz"),
            "iso_14839_zone": (next(zone for zone, top in _ZONES.items() if peak < top), ""),
            "orbit_radius": (float(np.abs(phasor[self.plant.sensors]).max()), "m"),
            "holding_current": (float(np.abs(mean[self.plant.currents]).max()), "A"),
        }

    def start(
        self, seed: int, settings: Mapping[str, float] | None = None, standstill: bool = False
    ) -> AmbTwin:
        """From standstill, the rotor already levitates, and runs up."""
        settings = {**self.default_settings(), **(settings or {})}
        _ = self.unstable_speeds  # too slow to find at a change of speed, when the clock runs
        twin = self.settled(seed, {**settings, "speed": 0.0} if standstill else settings)
        twin.set_contactor(not standstill)  # a start is a reclose from rest
        twin.set("speed", settings["speed"])
        twin.set_contactor(True)
        return twin

    def settled(
        self,
        seed: int,
        settings: Mapping[str, float],
        faults: Sequence[Fault] = (),
        day: int = 0,
        drift: Floats | None = None,
    ) -> AmbTwin:
        """Return a twin that has had `faults` for a long time. They must leave it stable.

        On another `day` the same specimen has other noise. `drift` holds the arguments of `drift`.
        """
        parts = self.design, self.plant, self.controllers
        return AmbTwin(*parts, seed, settings, faults, day, drift)

    def startup_time(self, settings: Mapping[str, float]) -> float:
        speed = settings.get("speed", self.design.speed)
        self.check_passage("speed", 0.0, speed)
        return self.design.run_up * speed / self.design.speed + 1.0

    @cached_property
    def unstable_speeds(self) -> list[Band]:
        """At nominal gains, or with the gains at either end of their tolerances."""

        def whirling(sign: int, speed: float) -> Phasors:
            return self._loop_in_corner(sign, speed).whirling()

        top = self.design.max_speed
        return merged(b for sign in _CORNERS for b in unstable_bands(partial(whirling, sign), top))

    def check(self, settings: Mapping[str, float], faults: Sequence[Fault]) -> None:
        """The healthy machine must levitate. A fault may bring it down: that is a touchdown."""
        # A scenario asks again for each of its faults.
        if (key := frozenset(settings.items())) not in self._checked:
            if cause := self._instability(settings.get("speed", self.design.speed)):
                raise InputError(cause)
            self.check_limits(settings)
            self._checked.add(key)

    def check_passage(self, name: str, start: float, end: float) -> None:
        low, high = sorted((start, end))
        bands = self.unstable_speeds if name == "speed" and low < high else []
        if met := [band for band in bands if band.low < high and low < band.high]:
            raise InputError(
                f"the speeds from {start * RPM:.0f} to {end * RPM:.0f} rpm include unstable "
                f"ones: {_shown_bands(met)}. For example, {self._instability(met[0].worst)}"
            )

    def loop(
        self,
        settings: Mapping[str, float] | None = None,
        sensor_gain: float | Sequence[float] = 0.0,
        actuator_gain: float | Sequence[float] = 0.0,
        faults: Sequence[Fault] = (),
    ) -> ClosedLoop:
        """Return the linear loop, with these gain errors: one for all axes, or one for each."""
        condition = ideal_condition(self.design)
        for name, value in (settings or {}).items():
            condition[SETTING_ENTRIES[name]] = value
        condition[SENSOR_GAIN : SENSOR_GAIN + AXES] = sensor_gain
        condition[ACTUATOR_GAIN : ACTUATOR_GAIN + AXES] = actuator_gain
        for fault in faults:
            condition[FAULT_ENTRIES[fault.label]] = fault.severity
        return ClosedLoop(self.plant, self.controllers, condition)

    def check_limits(
        self, settings: Mapping[str, float], faults: Sequence[Fault] = (), share: float = 1.0
    ) -> None:
        """Raise InputError if the steady state needs over this share of a current or clearance."""
        steady = self.loop(settings, faults=faults).steady_state()
        where = f"at {settings.get('speed', self.design.speed) * RPM:.0f} rpm"
        limit = self.design.amplifier.current_limit
        if (current := steady.peak[self.plant.currents].max()) > share * limit:
            raise InputError(
                f"{where} the rotor's weight and unbalance need {current:.3g} A, but the "
                f"amplifier's current_limit is {limit:.3g} A."
            )
        to_shaft = self.plant.at_bearings
        modes = slice(0, to_shaft.shape[1])
        sag = np.hypot(*(to_shaft @ steady.mean[modes]).reshape(2, 2).T)
        reach = sag + np.abs(to_shaft @ steady.phasor[modes]).reshape(2, 2).max(axis=1)
        for number, (bearing, radius) in enumerate(
            zip(self.design.bearings, reach, strict=True), 1
        ):
            if radius >= share * bearing.clearance:
                raise InputError(
                    f"{where} sag and unbalance take the shaft {radius * 1e6:.0f} µm off centre "
                    f"in bearing {number}, whose clearance is {bearing.clearance * 1e6:.0f} µm."
                )

    def _loop_in_corner(self, sign: int, speed: float) -> ClosedLoop:
        sensor, amplifier = self.design.sensor, self.design.amplifier
        errors = sign * sensor.gain_tolerance, sign * amplifier.gain_tolerance
        return self.loop({"speed": speed}, *errors)

    def _instability(self, speed: float) -> str:
        """Return how the loop is unstable at this speed, or nothing if it is stable."""
        for sign, case in _CORNERS.items():
            pole = self._loop_in_corner(sign, speed).least_stable_pole()
            if pole.growth >= 0:
                return (
                    f"the bearings' loop is unstable at {speed * RPM:.0f} rpm{case}: motion at "
                    f"{pole.frequency:.0f} Hz doubles every {math.log(2) / pole.growth:.2g} s. "
                    f"{self._advice(pole.frequency, speed)}"
                )
        return ""

    def _advice(self, frequency: float, speed: float) -> str:
        least = max(b.negative_stiffness / b.current_gain for b in self.design.bearings)
        if any(
            b.controller.gain * b.current_gain <= b.negative_stiffness for b in self.design.bearings
        ):
            return f"The controller's gain must beat the negative stiffness: over {least:.0f} A/m."
        distance = np.abs(self.plant.modes.bending_frequencies(speed) / max(frequency, 1e-9) - 1)
        if distance.size and distance.min() < 0.15:
            mode = int(distance.min(axis=1).argmin()) + 1
            return f"That is bending mode {mode}: change the controller's filters around it."
        return "Change the controller's gain, or its phase lead at that frequency."


def _shown_bands(bands: Sequence[Band]) -> str:
    return ", ".join(f"{band.low * RPM:.0f} to {band.high * RPM:.0f} rpm" for band in bands)


def _shown_modes(modes: Iterable[Pole]) -> str:
    shown = (f"{abs(mode.frequency):.1f} Hz ({100 * mode.damping:.2g} % damping)" for mode in modes)
    return ", ".join(shown) or "none"
