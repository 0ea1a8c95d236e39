"""The DC motor as a `Machine`, and its running twin."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from rotortwin.errors import InputError
from rotortwin.files.units import COUNT, SHARE
from rotortwin.twin.dc import kernel
from rotortwin.twin.dc.parameters import BRUSH_SHARE, Armature, DcImperfections, DcNameplate
from rotortwin.twin.machine import (
    Channel,
    Fault,
    FaultKind,
    Floats,
    Machine,
    MachineEvent,
    Parameter,
    SensorFlaws,
)
from rotortwin.twin.motors import (
    COPPER,
    CYCLE_RATE,
    LOAD_CYCLE,
    LOAD_CYCLE_RATE,
    MOTOR_SENSORS,
    REFERENCE_TEMPERATURE,
    RUNNING,
    TEMPERATURE,
    load_setting,
    overload_fault,
    warmed,
)
from rotortwin.twin.sections import changed_fields
from rotortwin.twin.vibration.mechanics import VIBRATION_SETTINGS, Fittings, Mechanics
from rotortwin.twin.vibration.twin import NO_MOTION, NO_SHAKE, MotorTwin

SENSORS = MOTOR_SENSORS | {"speed": SensorFlaws(noise=0.001)}

_SETTLING_TIME_CONSTANTS = 7
_STREAM = 0x4443
_SUBSTEPS_PER_COMMUTATION = 48
_STALLED = 0.5  # of the settled speed
_RUN_UP_CURRENT = 0.2  # of rated: a rotor with less left to speed it up has run up
_DRIVE_OF = {
    "overload": kernel.LOAD,
    "undervoltage": kernel.VOLTAGE,
    "brush_wear": kernel.WEAR,
    "armature_short": kernel.SHORT,
}
_DRIVE_OF_SETTING = {"load": kernel.LOAD, "voltage": kernel.VOLTAGE}
_SETTING_OF_FLAW = {"supply_wander": "voltage", "resistance_tolerance": "temperature"}


@dataclass(frozen=True)
class DcMotor(Machine):
    """A two-pole permanent-magnet motor with brushes, on a stiff supply."""

    nameplate: DcNameplate
    armature: Armature
    voltage_range: tuple[float, float] = (0.9, 1.1)
    """The healthy supply, as shares of the rated voltage."""
    imperfections: DcImperfections = field(default_factory=DcImperfections)
    sensors: Mapping[str, SensorFlaws] = field(default_factory=SENSORS.copy)
    refinement: int = 1
    """Divides the integration step."""
    rate: int = 10_000
    """A whole number of samples in each step."""
    stated: frozenset[str] = frozenset()
    """The imperfections that outrank the site, besides those that differ from their defaults."""
    fittings: Fittings = field(default_factory=Fittings)

    kind = "dc"

    @cached_property
    def mechanics(self) -> Mechanics:
        plate = self.nameplate
        return Mechanics(plate.torque, plate.speed, 1, self.armature.segments, self.fittings)

    @cached_property
    def vibration_channels(self) -> tuple[Channel, ...]:
        return self.mechanics.channels(self.sensors["acceleration"])

    @cached_property
    def channels(self) -> tuple[Channel, ...]:
        plate = self.nameplate
        torque = self.armature.K * plate.current
        top_speed = self.voltage_range[1] * plate.voltage / self.armature.K
        return tuple(
            Channel(name, unit, meaning, rated, full_scale, self.sensors[name], quantity=name)
            for name, unit, meaning, rated, full_scale in (
                ("current", "A", "armature current", plate.current, 4 * plate.current),
                ("voltage", "V", "terminal voltage", plate.voltage, 2 * plate.voltage),
                ("speed", "rad/s", "shaft speed", plate.speed, 1.5 * top_speed),
                ("torque", "N m", "electromagnetic torque", torque, 4 * torque),
            )
        )

    @cached_property
    def settings(self) -> tuple[Parameter, ...]:
        plate = self.nameplate
        voltage = Parameter(
            "voltage",
            SHARE,
            "the supply, as a share of rated voltage",
            *self.voltage_range,
            default=1.0,
            whole=(plate.voltage, "V"),
            advice="Inject 'undervoltage', or widen the machine's 'voltage_range'.",
        )
        return load_setting(plate.torque, plate.service_factor), voltage, RUNNING

    @cached_property
    def site_settings(self) -> tuple[Parameter, ...]:
        return self.settings[1], TEMPERATURE, LOAD_CYCLE, LOAD_CYCLE_RATE, *VIBRATION_SETTINGS

    @property
    def fixed_by_file(self) -> frozenset[str]:
        stated = self.stated | changed_fields(self.imperfections)
        return frozenset(name for flaw, name in _SETTING_OF_FLAW.items() if flaw in stated)

    @cached_property
    def faults(self) -> tuple[FaultKind, ...]:
        plate, R = self.nameplate, self.armature.R
        drop = Parameter(
            "severity",
            SHARE,
            "the drop below rated voltage",
            low=0.0,
            high=1.0,
            healthy=(0.0, round(1 - self.voltage_range[0], 12)),
            whole=(plate.voltage, "V"),
            advice="A supply within the machine's 'voltage_range' is healthy: write 'voltage'.",
        )
        rise = Parameter(
            "severity",
            SHARE,
            "the rise of the resistance between the terminals",
            low=0.0,
            high=10.0,
            healthy=(0.0, 0.0),
            whole=(R, "ohm"),
        )
        turns = Parameter("severity", SHARE, "the share of turns", 0.0, 0.25, healthy=(0.0, 0.0))
        bridge = Parameter("resistance", "ohm", "of the short", 0.0, 1e3 * R, default=R / 4)
        return (
            overload_fault(plate.torque, plate.service_factor),
            FaultKind(
                "undervoltage",
                "a supply below its healthy range",
                (),
                drop,
                category="supply",
                displaces=("voltage", -1),
                usual=(0.01, 0.4),
            ),
            FaultKind(
                "brush_wear", "a poor contact at the commutator", severity=rise, usual=(0.1, 4.0)
            ),
            FaultKind(
                "armature_short",
                "shorted turns",
                severity=turns,
                options=(bridge,),
                usual=(0.005, 0.25),
            ),
            *self.mechanics.faults(),
        )

    def facts(self) -> dict[str, tuple[float | str, str]]:
        plate, armature = self.nameplate, self.armature
        return {
            "power": (plate.power, "W"),
            "voltage": (plate.voltage, "V"),
            "current": (plate.current, "A"),
            "speed": (plate.speed, "rad/s"),
            "torque": (plate.torque, "N m"),
            "efficiency": (plate.efficiency, SHARE),
            "service_factor": (plate.service_factor, COUNT),
            "resistance": (armature.R, "ohm"),
            "inductance": (armature.L, "H"),
            "motor_constant": (armature.K, "N m/A"),
            "inertia": (armature.J, "kg m^2"),
            "segments": (armature.segments, COUNT),
            **self.mechanics.bearing.facts(),
        }

    def start(
        self, seed: int, settings: Mapping[str, float] | None = None, standstill: bool = False
    ) -> "DcTwin":
        return DcTwin(self, seed, self.default_settings() | dict(settings or {}), standstill)

    def startup_time(self, settings: Mapping[str, float]) -> float:
        self.check(settings, ())
        return self.settling_time

    def check(self, settings: Mapping[str, float], faults: Sequence[Fault]) -> None:
        for fault in faults:
            if fault.severity is None:
                raise InputError(f"'{fault.kind}' needs a severity.")
        given, plate = self.default_settings() | dict(settings), self.nameplate
        voltage, load = given["voltage"] * plate.voltage, given["load"] * plate.torque
        # With a margin for the imperfections.
        if _at_temperature(self.armature, given).steady_state(0.9 * voltage, load)[1] == 0:
            raise InputError(
                f"at {voltage:.4g} V this motor cannot turn a load of {load:.4g} N m. "
                "Raise the voltage, or lower the load."
            )

    @property
    def settling_time(self) -> float:
        a = self.armature
        poles = np.roots([a.L * a.J, a.R * a.J + a.L * a.b, a.K**2 + a.R * a.b])
        return _SETTLING_TIME_CONSTANTS / float(-poles.real.max())


def _at_temperature(armature: Armature, settings: Mapping[str, float]) -> Armature:
    """The brushes keep their resistance."""
    warmth = warmed(COPPER, settings.get("temperature", REFERENCE_TEMPERATURE))
    return replace(armature, R=armature.R * (1 + (1 - BRUSH_SHARE) * (warmth - 1)))


class DcTwin(MotorTwin):
    """Keeps the kernel's drives in step with the settings and the faults."""

    def __init__(
        self, motor: DcMotor, seed: int, settings: dict[str, float], standstill: bool
    ) -> None:
        super().__init__(motor.mechanics, motor.rate, seed, settings)
        self._motor, self._rate = motor, motor.rate
        self._random = np.random.default_rng([seed, _STREAM])
        armature, flaws, plate = motor.armature, motor.imperfections, motor.nameplate
        R = armature.R * (1 + flaws.resistance_tolerance * self._random.uniform(-1, 1))
        K = armature.K * (1 + flaws.magnet_tolerance * self._random.uniform(-1, 1))
        supply_phase, load_phase, short_angle = self._random.uniform(0, math.tau, 3).tolist()
        contact = np.exp(
            flaws.commutator_asymmetry * self._random.standard_normal(armature.segments)
        )
        self._contact = contact / contact.mean()
        top_turns = motor.voltage_range[1] * plate.voltage / armature.K / math.tau
        per_sample = _SUBSTEPS_PER_COMMUTATION * armature.commutations * top_turns / self._rate
        self._constants = kernel.Constants(
            R_w=R * (1 - BRUSH_SHARE),
            R_b=R * BRUSH_SHARE,
            L=float(armature.L),
            K=K,
            J=float(armature.J),
            T_c=float(armature.T_c),
            b=float(armature.b),
            commutations=armature.commutations,
            supply_ripple=float(flaws.supply_ripple),
            supply_phase=supply_phase,
            supply_wander=float(flaws.supply_wander),
            load_ripple=float(flaws.load_ripple),
            load_phase=load_phase,
            short_angle=short_angle,
            load_cycle=0.0,
            load_cycle_rate=CYCLE_RATE,
            running=True,
            rate=motor.rate,
            substeps=min(max(math.ceil(per_sample), 2), 32) * motor.refinement,
        )

        self._units = {kernel.LOAD: plate.torque, kernel.VOLTAGE: plate.voltage}
        self._healthy = np.zeros(5)
        self._drives = np.zeros((5, 4))
        self._faulty: set[int] = set()
        self._state = np.zeros(kernel.WORK + 1)
        self._turning = False
        standstill = standstill or not settings["running"]
        lead_in = 0 if standstill else round(min(motor.settling_time, 5.0) * self._rate)
        self._sample = -lead_in
        self._specimen = self._armature = replace(armature, R=R, K=K)
        for name, value in settings.items():
            self.set(name, value)
        if not standstill:
            self._state[[kernel.CURRENT, kernel.SPEED]] = self._settled
        self._state[kernel.WANDER] = flaws.supply_wander * self._random.standard_normal()
        self._run(lead_in, NO_SHAKE, NO_MOTION)  # lets the ripple settle, and compiles
        self._state[kernel.HEAT :] = 0

    def turn(self, steps: int, shake: Floats, motion: Floats) -> Floats:
        first = self._sample
        block = self._run(steps * self._rows, shake, motion)
        if len(block) and self._constants.running and (not self._turning or block[:, 2].min() == 0):
            turning = np.append(self._turning, block[:, 2] > 0)
            for n in np.flatnonzero(turning[:-1] & ~turning[1:]):
                time = float(first + n) / self._rate
                self.events.append(MachineEvent(time, "stall", "the load has stopped the rotor"))
            self._turning = bool(turning[-1])
        return block

    def _run(self, samples: int, shake: Floats, motion: Floats) -> Floats:
        noise, first = self._random.standard_normal(samples), self._sample
        self._sample += samples
        return kernel.advance(
            self._constants, self._contact, self._drives, self._state, first, noise, shake, motion
        )

    def set_electrical(self, name: str, value: float) -> None:
        if name == "temperature":
            self._armature = _at_temperature(self._specimen, {name: value})
            self._constants = self._constants._replace(R_w=self._armature.R - self._constants.R_b)
        elif name == "running":
            self._constants = self._constants._replace(running=bool(value))
            self._turning = self._turning and bool(value)
        elif name == "load_cycle":
            self._constants = self._constants._replace(load_cycle=float(value))
        elif name == "load_cycle_rate":
            self._constants = self._constants._replace(load_cycle_rate=float(value))
        else:
            row = _DRIVE_OF_SETTING[name]
            self._healthy[row] = value * self._units[row]
            if row not in self._faulty:
                self._drive(row, self._healthy[row])

    def inject_electrical(self, fault: Fault) -> None:
        kind = self._motor.fault_kind(fault.kind)
        row, severity = _DRIVE_OF[fault.kind], fault.severity or 0.0
        level = 1 - severity if row == kernel.VOLTAGE else severity
        self._faulty.add(row)
        self._drive(row, level * self._units.get(row, 1.0), fault.ramp)
        for option in kind.options:
            self._drive(
                kernel.SHORT_RESISTANCE, fault.options.get(option.name, option.default or 0)
            )

    def clear_electrical(self, label: str) -> None:
        row = _DRIVE_OF[label]
        self._faulty.discard(row)
        self._drive(row, self._healthy[row])
        if row == kernel.SHORT:
            self._state[kernel.FAULT_CURRENT] = 0.0

    def _drive(self, row: int, target: float, ramp: float = 0.0) -> None:
        self._drives[row] = self._healthy[row], target, self._sample, ramp * self._rate

    def shaft_angle(self) -> float:
        return float(self._state[kernel.TURNED])

    def shaft_speed(self) -> float:
        return float(self._state[kernel.SPEED])

    def is_stalled(self) -> bool:
        return self._constants.running and self.shaft_speed() < _STALLED * self._settled[1]

    def has_run_up(self) -> bool:
        # By the current, since a run-up's last percent of speed still draws a large one.
        spare = self._state[kernel.CURRENT] - self._settled[0]
        return not self.is_stalled() and spare < _RUN_UP_CURRENT * self._motor.nameplate.current

    @property
    def _settled(self) -> tuple[float, float]:
        """The current and speed of the healthy motor, at the present settings."""
        return self._armature.steady_state(
            self._healthy[kernel.VOLTAGE], self._healthy[kernel.LOAD]
        )
