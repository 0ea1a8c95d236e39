"""What any three-phase motor declares, on the mains or on a drive."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Protocol

from rotortwin.errors import InputError
from rotortwin.twin.drive.drive import TunedDrive
from rotortwin.twin.heat.motor import HEAT_FAULTS, HeatedMotor
from rotortwin.twin.machine import Channel, Fault, FaultKind, Parameter
from rotortwin.twin.motors import (
    LOAD_CYCLE,
    LOAD_CYCLE_RATE,
    PHASES,
    RUNNING,
    TEMPERATURE,
    LoadLaw,
    load_setting,
    overload_fault,
)
from rotortwin.twin.three_phase.faults import OPEN_PHASE, check_supply, supply_faults
from rotortwin.twin.three_phase.mains import SETTING_OF_FLAW, Mains
from rotortwin.twin.three_phase.specimen import CommonImperfections
from rotortwin.twin.vibration.mechanics import VIBRATION_SETTINGS

# Rated torque takes this long to bring the lightest rotor that the step can follow up to speed.
_LEAST_RUN_UP = 0.005
_RECTIFIER_POWER_FACTOR = 0.95


class Rating(Protocol):
    """A nameplate. The voltage is from line to line, and it and the current are rms."""

    @property
    def voltage(self) -> float: ...
    @property
    def current(self) -> float: ...
    @property
    def speed(self) -> float: ...
    @property
    def torque(self) -> float: ...
    @property
    def service_factor(self) -> float: ...


def check_inertia(inertia: float, rating: Rating) -> None:
    least = _LEAST_RUN_UP * rating.torque / rating.speed
    if not inertia >= least:
        raise InputError(
            f"an inertia of {inertia:g} kg m^2 is less than any rotor of this torque has. "
            f"Give at least {least * 1.05:.2g} kg m^2, or leave it out."
        )


def typical_inertia(rating: Rating) -> float:
    """Return a guess at rotor and load together, in kg m²: three times a typical rotor's."""
    return 7.5e-4 * rating.torque**1.3


def mains_ahead_of(drive: TunedDrive, rating: Rating) -> Mains:
    voltage = drive.dc_link / math.sqrt(2)
    current = rating.current * rating.voltage / voltage
    return Mains(voltage, drive.mains_frequency, current, _RECTIFIER_POWER_FACTOR)


class ThreePhaseMotor(HeatedMotor):
    """A subclass sets these attributes, and adds its windings' faults, its facts and its twin."""

    rate: int = 10_000
    """A whole number of samples in each step."""
    substeps: int = 1
    """Divides the integration step, to test convergence."""
    nameplate: Rating
    mains: Mains
    drive: TunedDrive | None
    inertia: float
    friction: float
    load_law: LoadLaw
    imperfections: CommonImperfections
    stated: frozenset[str]
    """The imperfections that outrank the site."""

    @abstractmethod
    def own_faults(self) -> tuple[FaultKind, ...]:
        """Return those of its windings and its rotor."""

    def has_drive(self) -> bool:
        return self.drive is not None

    def friction_loss(self, speed: float) -> float:
        return self.friction * speed**2

    @property
    def channels(self) -> tuple[Channel, ...]:
        plate = self.nameplate
        current, voltage = math.sqrt(2) * plate.current, math.sqrt(2 / 3) * plate.voltage
        top_speed = 0.5 + (self.setting("speed").high if self.drive else 1.0)

        def phases(
            symbol: str, quantity: str, unit: str, meaning: str, peak: float, top: float
        ) -> list[Channel]:
            flaws, group = self.sensors[quantity], f"line {quantity}s"
            return [
                Channel(symbol + x, unit, meaning % x, peak, top, flaws, quantity, True, group)
                for x in PHASES
            ]

        def steady(quantity: str, unit: str, meaning: str, rated: float, top: float) -> Channel:
            return Channel(quantity, unit, meaning, rated, top, self.sensors[quantity], quantity)

        return (
            *phases("i", "current", "A", "current in line %s", current, 10 * current),
            steady("speed", "rad/s", "speed of the shaft", plate.speed, top_speed * plate.speed),
            steady("torque", "N m", "torque in the air gap", plate.torque, 10 * plate.torque),
            *phases("v", "voltage", "V", "line %s to neutral", voltage, 2 * self._highest_peak),
            *([self.drive.channel(self.sensors["voltage"])] if self.drive else []),
        )

    @property
    def _highest_peak(self) -> float:
        return math.sqrt(2 / 3) * max(self.nameplate.voltage, self.mains.voltage)

    @property
    def vibration_channels(self) -> tuple[Channel, ...]:
        return self.mechanics.channels(self.sensors["acceleration"])

    @property
    def settings(self) -> tuple[Parameter, ...]:
        load = load_setting(self.nameplate.torque, self.nameplate.service_factor)
        return load, *([self.drive.speed_setting()] if self.drive else []), RUNNING

    @property
    def site_settings(self) -> tuple[Parameter, ...]:
        supply = self.mains.site_settings()
        return *supply, TEMPERATURE, LOAD_CYCLE, LOAD_CYCLE_RATE, *VIBRATION_SETTINGS

    @property
    def fixed_by_file(self) -> frozenset[str]:
        return frozenset(name for flaw, name in SETTING_OF_FLAW.items() if flaw in self.stated)

    @cached_property
    def faults(self) -> tuple[FaultKind, ...]:
        plate, flaws = self.nameplate, self.imperfections
        return (
            *self.own_faults(),
            *supply_faults(flaws),
            OPEN_PHASE,
            overload_fault(plate.torque, plate.service_factor),
            *(self.drive.faults(flaws.drive_sensors) if self.drive else ()),
            *self.mechanics.faults(),
            *HEAT_FAULTS,
        )

    def check(self, settings: Mapping[str, float], faults: Sequence[Fault]) -> None:
        check_supply(faults)
        for fault in faults:
            kind = self.fault_kind(fault.kind)
            if kind.severity and fault.severity is None and not kind.severity_parts:
                raise InputError(f"{fault.label} needs a severity.")
        if self.drive:
            self.drive.check(self.default_settings() | dict(settings))

    def startup_time(self, settings: Mapping[str, float]) -> float:
        assert self.drive
        return self.drive.startup_time(self.default_settings() | dict(settings))
