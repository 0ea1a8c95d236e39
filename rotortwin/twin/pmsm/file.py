"""The file of a PMSM. docs/reference/machines/pmsm.md lists its keys."""

import math
import re
from typing import Annotated

from pydantic import BeforeValidator, Field

from rotortwin.errors import InputError
from rotortwin.files.document import Document, Section
from rotortwin.files.units import (
    CELSIUS,
    Count,
    Henries,
    Inertia,
    Ohms,
    Ratio,
    in_unit,
    parse,
    show,
    within,
)
from rotortwin.twin.drive.drive import Drive
from rotortwin.twin.motors import MOTOR_SENSORS, LoadLaw
from rotortwin.twin.pmsm.motor import Pmsm
from rotortwin.twin.pmsm.parameters import (
    PmsmCircuit,
    PmsmImperfections,
    PmsmNameplate,
    usual_friction,
    with_rated_magnets,
)
from rotortwin.twin.sections import stated_keys
from rotortwin.twin.three_phase.motor import check_inertia
from rotortwin.twin.vibration.mechanics import MotorFile

_ROUNDING = 0.1
"""Two figures of a data sheet that say the same may differ by this share."""


def _rms_voltage(value: object) -> float:
    """A small motor is rated by its DC link, as in `48 VDC`, which is the peak between lines."""
    text, is_dc = re.subn(r"(?i)V ?DC$", "V", str(value))
    return parse(text, "V") / (math.sqrt(2) if is_dc else 1)


class _Nameplate(Section):
    power: Annotated[float, in_unit("W")] | None = None
    torque: Annotated[float, in_unit("N m")] | None = None
    voltage: Annotated[float, BeforeValidator(_rms_voltage)]
    current: Annotated[float, in_unit("A")]
    speed: Annotated[float, in_unit("rad/s")]
    poles: Count
    service_factor: Ratio = 1.2

    def nameplate(self) -> PmsmNameplate:
        by_torque = None if self.torque is None else self.torque * self.speed
        if (power := _agreed("W", power=self.power, torque=by_torque)) is None:
            raise InputError("give the rated 'power' or 'torque'.")
        return PmsmNameplate(power, **self.model_dump(exclude={"power", "torque"}))


class _Winding(Section):
    line_resistance: Ohms | None = None
    phase_resistance: Ohms | None = None
    line_inductance: Henries | None = None
    phase_inductance: Henries | None = None
    d_inductance: Henries | None = None
    q_inductance: Henries | None = None
    back_emf: Annotated[float, in_unit("V s/rad")] | None = None
    torque_constant: Annotated[float, in_unit("N m/A")] | None = None
    magnet_flux: Annotated[float, in_unit("Wb")] | None = None
    temperature: Annotated[float, within(-40, 180, CELSIUS)] = 20.0

    def circuit(self, plate: PmsmNameplate, friction: float) -> PmsmCircuit:
        resistance = _agreed(
            "ohm",
            phase_resistance=self.phase_resistance,
            line_resistance=_times(self.line_resistance, 0.5),
        )
        if resistance is None:
            raise InputError("give 'line_resistance', between two lines, or 'phase_resistance'.")
        flux = _agreed(
            "Wb",
            magnet_flux=self.magnet_flux,
            back_emf=_times(self.back_emf, math.sqrt(2 / 3) / plate.pole_pairs),
            torque_constant=_times(self.torque_constant, math.sqrt(2) / 3 / plate.pole_pairs),
        )
        circuit = PmsmCircuit(resistance, *self._inductances(), flux or 0.0, self.temperature)
        return with_rated_magnets(circuit, plate, friction) if flux is None else circuit

    def _inductances(self) -> tuple[float, float]:
        d, q = self.d_inductance, self.q_inductance
        if (d is None) != (q is None):
            raise InputError("give both 'd_inductance' and 'q_inductance', or neither.")
        mean = _agreed(
            "H",
            d_inductance=None if d is None or q is None else (d + q) / 2,
            phase_inductance=self.phase_inductance,
            line_inductance=_times(self.line_inductance, 0.5),
        )
        if mean is None:
            raise InputError(
                "give 'line_inductance', between two lines, or 'phase_inductance', or "
                "'d_inductance' and 'q_inductance'."
            )
        return (mean, mean) if d is None or q is None else (d, q)


def _times(value: float | None, factor: float) -> float | None:
    return None if value is None else value * factor


def _agreed(unit: str, **ways: float | None) -> float | None:
    """Return the first of the keys that give one quantity, if all that are there agree."""
    given = [(key, value) for key, value in ways.items() if value is not None]
    for key, value in given[1:]:
        if not math.isclose(value, given[0][1], rel_tol=_ROUNDING):
            raise InputError(
                f"'{given[0][0]}' and '{key}' disagree: they come to {show(given[0][1], unit)} and "
                f"{show(value, unit)}. Check them, or give only one."
            )
    return given[0][1] if given else None


class _File(MotorFile):
    nameplate: _Nameplate
    winding: _Winding
    drive: Drive = Drive()
    inertia: Inertia | None = None
    friction: Annotated[float, in_unit("N m s")] | None = Field(None, ge=0)
    load_law: LoadLaw = "constant"
    imperfections: PmsmImperfections = PmsmImperfections()


def read(document: Document) -> Pmsm:
    file = document.read(_File)
    with document.at("nameplate"):
        plate = file.nameplate.nameplate()
    friction = usual_friction(plate) if file.friction is None else file.friction
    with document.at("winding"):
        circuit = file.winding.circuit(plate, friction)
        circuit.check(plate)
    if file.inertia is not None:
        with document.at("inertia"):
            check_inertia(file.inertia, plate)
    with document.at("drive"):
        motor = Pmsm(
            plate,
            circuit,
            file.drive,
            file.inertia,
            friction,
            file.load_law,
            file.imperfections,
            file.sensors.over(MOTOR_SENSORS),
            stated=stated_keys(document, "imperfections"),
            fittings=file.fittings,
        )
    return motor.checked(document)
