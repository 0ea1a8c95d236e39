"""The PMSM as a `Machine`."""

import math
from collections.abc import Collection, Mapping

from rotortwin.files.units import COUNT, SHARE
from rotortwin.twin.drive.drive import Drive, TunedDrive
from rotortwin.twin.drive.model import MotorModel
from rotortwin.twin.heat.model import Build, Duty
from rotortwin.twin.heat.network import least
from rotortwin.twin.machine import FaultKind, Parameter, SensorFlaws
from rotortwin.twin.motors import MOTOR_SENSORS, REFERENCE_TEMPERATURE, LoadLaw
from rotortwin.twin.pmsm.parameters import (
    PmsmCircuit,
    PmsmImperfections,
    PmsmNameplate,
    usual_friction,
)
from rotortwin.twin.pmsm.twin import MagnetMotor, PmsmTwin
from rotortwin.twin.sections import changed_fields
from rotortwin.twin.three_phase.faults import high_resistance, winding_short
from rotortwin.twin.three_phase.motor import check_inertia, mains_ahead_of, typical_inertia
from rotortwin.twin.vibration.mechanics import Fittings, Mechanics

_SLOTS_PER_POLE_PAIR = 6


class Pmsm(MagnetMotor):
    """A motor in star with a sinusoidal winding, and magnets on or in its rotor."""

    kind = "pmsm"
    build = Build(windings=3, rotor_limit=150.0)
    drive: TunedDrive

    def __init__(
        self,
        nameplate: PmsmNameplate,
        circuit: PmsmCircuit,
        drive: Drive = Drive(),  # noqa: B008
        inertia: float | None = None,
        friction: float | None = None,
        load_law: LoadLaw = "constant",
        imperfections: PmsmImperfections = PmsmImperfections(),  # noqa: B008
        sensors: Mapping[str, SensorFlaws] = MOTOR_SENSORS,
        stated: Collection[str] = (),
        fittings: Fittings = Fittings(),  # noqa: B008
    ) -> None:
        circuit.check(nameplate)
        if inertia is not None:
            check_inertia(inertia, nameplate)
        plate, warm = self.nameplate, self.circuit = nameplate, circuit.at(REFERENCE_TEMPERATURE)
        self.inertia = typical_inertia(plate) if inertia is None else inertia
        self.friction = usual_friction(plate) if friction is None else friction
        self.load_law, self.sensors = load_law, dict(sensors)
        self.imperfections = imperfections
        self.stated = frozenset(stated) | changed_fields(imperfections)
        slots = _SLOTS_PER_POLE_PAIR * plate.pole_pairs
        self.mechanics = Mechanics(plate.torque, plate.speed, plate.pole_pairs, slots, fittings)
        model = MotorModel(
            *(plate.power, plate.voltage, plate.current, plate.speed, plate.pole_pairs),
            *(self.inertia, self.friction, load_law),
            *(warm.resistance, warm.d_inductance, warm.q_inductance, warm.magnet_flux),
        )
        self.drive = TunedDrive(drive, model)
        self.mains = mains_ahead_of(self.drive, plate)

    def own_faults(self) -> tuple[FaultKind, ...]:
        lost = Parameter("severity", SHARE, "the flux that is lost", 0, 0.9, None, (0, 0))
        weakened = "all magnets weakened alike"
        return (
            winding_short(self.nameplate.impedance),
            high_resistance(self.imperfections),
            FaultKind("demagnetisation", weakened, (), lost, usual=(0.02, 0.4)),
        )

    def rated_duty(self, winding: float, rotor: float) -> Duty:
        plate, circuit = self.nameplate, self.circuit.at(rotor)
        torque = plate.torque + self.friction * plate.speed

        def is_enough(multiple: float) -> bool:
            return circuit.rated_torque(plate, multiple) >= torque

        return self.duty_at(least(is_enough, 0.1, 10.0), winding, rotor)

    def locked_duty(self, winding: float, rotor: float) -> Duty:
        return self.held_duty(self.drive.given.current_limit, winding, rotor)

    def held_duty(self, current: float, winding: float, rotor: float) -> Duty:
        # The current stands still, and at the worst its peak lies in one winding.
        return super().held_duty(current, winding, rotor)._replace(shares=(2.0, 0.5, 0.5))

    def duty_at(self, current: float, winding: float, rotor: float) -> Duty:
        copper = 3 * self.circuit.resistance * (current * self.nameplate.current) ** 2
        return Duty(copper, friction=self.friction_loss(self.nameplate.speed), speed=1.0)

    def facts(self) -> dict[str, tuple[float | str, str]]:
        plate, circuit = self.nameplate, self.circuit
        return {
            "power": (plate.power, "W"),
            "voltage": (plate.voltage, "V"),
            "current": (plate.current, "A"),
            "speed": (plate.speed, "rad/s"),
            "frequency": (plate.frequency, "Hz"),
            "service_factor": (plate.service_factor, COUNT),
            "torque": (plate.torque, "N m"),
            "poles": (plate.poles, COUNT),
            "inertia": (self.inertia, "kg m^2"),
            "load_law": (self.load_law, ""),
            "phase_resistance": (circuit.resistance, "ohm"),
            "d_inductance": (circuit.d_inductance, "H"),
            "q_inductance": (circuit.q_inductance, "H"),
            "magnet_flux": (circuit.magnet_flux, "Wb"),
            "torque_constant": (3 / math.sqrt(2) * plate.pole_pairs * circuit.magnet_flux, "N m/A"),
            "friction": (self.friction, "N m s"),
            **self.drive.facts(),
            **self.mechanics.bearing.facts(),
            **self.protection_facts(),
        }

    def start(
        self, seed: int, settings: Mapping[str, float] | None = None, standstill: bool = False
    ) -> PmsmTwin:
        return PmsmTwin(self, seed, self.default_settings() | dict(settings or {}), standstill)
