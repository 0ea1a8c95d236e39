"""The file of a permanent-magnet DC motor. docs/reference/machines/dc-motor.md lists its keys."""

from contextlib import suppress
from typing import Annotated

from pydantic import Field

from rotortwin.errors import InputError
from rotortwin.files.document import Document, Section
from rotortwin.files.units import Count, Henries, Inertia, Ohms, Share, in_unit
from rotortwin.twin.dc.motor import SENSORS, DcMotor
from rotortwin.twin.dc.parameters import Armature, DcImperfections, DcNameplate
from rotortwin.twin.sections import stated_keys, up_to
from rotortwin.twin.vibration.mechanics import MotorFile


class _VoltageRange(Section):
    low: Annotated[Share, up_to(1.0)] = 0.9
    high: Annotated[Share, up_to(1.5)] = 1.1


class _File(MotorFile):
    nameplate: DcNameplate
    resistance: Ohms | None = Field(None, gt=0)
    brush_drop: Annotated[float, in_unit("V")] | None = Field(None, ge=0)
    inductance: Henries | None = Field(None, gt=0)
    inertia: Inertia | None = Field(None, gt=0)
    segments: Count = Field(12, ge=3, le=200)
    voltage_range: _VoltageRange = _VoltageRange()
    imperfections: DcImperfections = DcImperfections()


def read(document: Document) -> DcMotor:
    file = document.read(_File)
    if file.brush_drop is None and file.thermal.stall_time:
        # A long stall time means a small stall current, which leaves the brushes no usual drop.
        with suppress(InputError):
            return _motor(document, file)
        file = file.model_copy(update={"brush_drop": 0.0})
    return _motor(document, file)


def _motor(document: Document, file: _File) -> DcMotor:
    plate = file.nameplate
    with document.at("nameplate"):
        plate.check()
    with document.at("resistance"):
        Armature.from_nameplate(plate, file.resistance)
    with document.at("brush_drop"):
        Armature.from_nameplate(plate, file.resistance, brush_drop=file.brush_drop)
    with document.at("inertia"):
        armature = Armature.from_nameplate(
            plate, file.resistance, file.inductance, file.inertia, file.segments, file.brush_drop
        )
    if file.voltage_range.high < 1:
        raise document.error(["voltage_range"], "the range must include 100 %, the rated voltage.")
    return DcMotor(
        plate,
        armature,
        (file.voltage_range.low, file.voltage_range.high),
        file.imperfections,
        file.sensors.over(SENSORS),
        stated=stated_keys(document, "imperfections"),
        fittings=file.fittings,
    ).checked(document)
