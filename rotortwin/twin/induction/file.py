"""The file of an induction motor. docs/induction-motor.md lists its keys."""

import math
from typing import Annotated

from pydantic import BeforeValidator

from rotortwin.errors import InputError
from rotortwin.files.document import Document, Section
from rotortwin.files.units import Count, Hertz, Ratio, Share, in_unit
from rotortwin.twin.induction.circuit import USUAL_SATURATION, Circuit, LoadLaw
from rotortwin.twin.induction.faults import Imperfections
from rotortwin.twin.induction.motor import InductionMotor
from rotortwin.twin.induction.nameplate import Connection, Nameplate, typical_efficiency
from rotortwin.twin.motors import MOTOR_SENSORS
from rotortwin.twin.sections import SensorsSection, stated_keys, up_to

_CONNECTIONS = {"y": "star", "wye": "star", "d": "delta", "δ": "delta", "∆": "delta"}
_USUAL_POWER_FACTOR = 0.85


def _connection(value: object) -> object:
    return _CONNECTIONS.get(value.lower(), value.lower()) if isinstance(value, str) else value


class NameplateSection(Section):
    power: Annotated[float, in_unit("W")]
    voltage: Annotated[float, in_unit("V")]
    current: Annotated[float, in_unit("A")]
    speed: Annotated[float, in_unit("rad/s")]
    frequency: Hertz
    power_factor: Ratio | None = None
    efficiency: Share | None = None
    connection: Annotated[Connection, BeforeValidator(_connection)] = "star"
    service_factor: Ratio = 1.2

    def nameplate(self) -> Nameplate:
        for name in ("power", "voltage", "current"):
            if getattr(self, name) <= 0:
                raise InputError(f"the {name} must be above zero.")
        if self.efficiency is not None and not 0 < self.efficiency < 1:
            raise InputError(f"an efficiency is between 0 and 100 %, not {self.efficiency:.1%}.")
        power_factor = self.power_factor
        if power_factor is None:
            drawn = self.power / (self.efficiency or typical_efficiency(self.power))
            power_factor = drawn / (math.sqrt(3) * self.voltage * self.current)
        stated = self.model_dump(exclude={"power_factor", "efficiency"})
        nameplate = Nameplate(**stated, power_factor=power_factor)
        if self.efficiency is not None:
            nameplate.check_efficiency(self.efficiency)
        if self.efficiency is None or self.power_factor is None:
            _refuse_mixed_rows(nameplate)
        return nameplate


def _refuse_mixed_rows(plate: Nameplate) -> None:
    """The star voltage with the delta current is √3 too much, which a derived figure would hide."""
    usual = typical_efficiency(plate.power) * _USUAL_POWER_FACTOR
    if plate.power >= 1000 and plate.power / plate.apparent_power < 0.66 * usual:
        raise InputError(
            f"{plate.voltage:g} V and {plate.current:g} A are {plate.apparent_power:.0f} VA, far "
            f"more than a {plate.power:.0f} W motor draws. Are voltage and current for the same "
            "connection? If so, give both 'power_factor' and 'efficiency'."
        )


class InductionFile(Section):
    nameplate: NameplateSection
    circuit: Circuit | None = None
    inertia: Annotated[float, in_unit("kg m^2")] | None = None
    slots: Count | None = None
    bars: Count | None = None
    load_law: LoadLaw = "constant"
    saturation: Annotated[Share, up_to(1.0)] = USUAL_SATURATION
    imperfections: Imperfections = Imperfections()
    sensors: SensorsSection = SensorsSection()


def read(document: Document) -> InductionMotor:
    file = document.read(InductionFile)
    with document.at("nameplate"):
        nameplate = file.nameplate.nameplate()
    # One key more each time, so that an error gets the line of the key that brought it.
    with document.at("circuit" if file.circuit else "nameplate"):
        InductionMotor(nameplate, file.circuit)
    with document.at("slots"):
        InductionMotor(nameplate, file.circuit, slots=file.slots)
    with document.at("bars"):
        InductionMotor(nameplate, file.circuit, slots=file.slots, bars=file.bars)
    with document.at("inertia"):
        return InductionMotor(
            nameplate,
            file.circuit,
            file.inertia,
            file.slots,
            file.bars,
            file.load_law,
            file.imperfections,
            sensors=file.sensors.over(MOTOR_SENSORS),
            saturation=file.saturation,
            stated=stated_keys(document, "imperfections"),
        )
