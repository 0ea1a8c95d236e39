"""The file of an induction motor. docs/reference/machines/induction-motor.md lists its keys."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from rotortwin.files.document import Document, Section
from rotortwin.files.units import Count, Inertia, Share
from rotortwin.twin.drive.drive import Drive
from rotortwin.twin.induction.circuit import USUAL_SATURATION, Circuit
from rotortwin.twin.induction.faults import Imperfections
from rotortwin.twin.induction.motor import InductionMotor
from rotortwin.twin.induction.nameplate_section import NameplateSection
from rotortwin.twin.motors import MOTOR_SENSORS, LoadLaw
from rotortwin.twin.sections import stated_keys, up_to
from rotortwin.twin.vibration.mechanics import MotorFile


class OtherFit(Section):
    circuit: Circuit
    inertia: Inertia | None = None


class InductionFile(MotorFile):
    nameplate: NameplateSection
    circuit: Circuit | None = None
    inertia: Inertia | None = None
    other_fits: list[OtherFit] = Field(default_factory=list)
    slots: Count | None = None
    bars: Count | None = None
    load_law: LoadLaw = "constant"
    saturation: Annotated[Share, up_to(1.0)] = USUAL_SATURATION
    imperfections: Imperfections = Imperfections()
    drive: Drive | None = None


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
        InductionMotor(nameplate, file.circuit, file.inertia, file.slots, file.bars)

    def motor_of(
        circuit: Circuit | None, inertia: float | None, others: Sequence[InductionMotor] = ()
    ) -> InductionMotor:
        return InductionMotor(
            nameplate,
            circuit,
            inertia,
            file.slots,
            file.bars,
            file.load_law,
            file.imperfections,
            sensors=file.sensors.over(MOTOR_SENSORS),
            saturation=file.saturation,
            stated=stated_keys(document, "imperfections"),
            fittings=file.fittings,
            drive=file.drive,
            other_fits=others,
        )

    with document.at("drive"):
        main = motor_of(file.circuit, file.inertia).checked(document)
    others = []
    for index, fit in enumerate(file.other_fits):
        with document.at("other_fits", index, "circuit"):
            InductionMotor(nameplate, fit.circuit, slots=file.slots, bars=file.bars)
        with document.at("other_fits", index, "inertia"):
            other = motor_of(fit.circuit, file.inertia if fit.inertia is None else fit.inertia)
        others.append(other.checked(document, "other_fits", index))
    return motor_of(file.circuit, file.inertia, others) if others else main
