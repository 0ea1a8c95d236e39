"""The file of a rotor on magnetic bearings."""

import math
from typing import Annotated, Literal

from pydantic import Field

from rotortwin.files.document import Document, Key, Section
from rotortwin.files.units import GRAVITY, Seconds, Share, in_unit, show
from rotortwin.twin.amb.machine import AmbMachine
from rotortwin.twin.amb.parts import (
    Amplifier,
    Bearing,
    Controller,
    Design,
    PositionSensor,
    Unbalance,
)
from rotortwin.twin.amb.rotor import MOST_ELEMENTS, RATE, Metres, Rotor
from rotortwin.twin.machine import SensorFlaws
from rotortwin.twin.motor_sections import Contactor
from rotortwin.twin.sections import FlawsSection

Speed = Annotated[float, in_unit("rad/s")]

_FASTEST = math.tau * RATE / 5


class _Bearing(Section):
    at: Metres
    sensor_at: Metres
    current_gain: Annotated[float, in_unit("N/A")] = Field(gt=0)
    negative_stiffness: Annotated[float, in_unit("N/m")]
    clearance: Metres = Field(gt=0)
    controller: Controller | None = None


class _CurrentSensor(FlawsSection):
    noise: Share = Field(0.002, ge=0, lt=1)
    gain: Share = Field(0.005, ge=0, lt=1)
    offset: Share = Field(0.005, ge=0, lt=1)


class _File(Section):
    speed: Speed = Field(gt=0)
    max_speed: Speed | None = None
    run_up: Seconds = Field(10.0, gt=0)
    run_down: Seconds = Field(30.0, gt=0)
    contactor: Contactor = Contactor()
    orientation: Literal["horizontal", "vertical"] = "horizontal"
    axis_angle: Annotated[float, in_unit("rad")] = math.pi / 4
    rotor: Rotor
    unbalance: Unbalance
    bearings: list[_Bearing]
    controller: Controller | None = None
    amplifier: Amplifier
    position_sensor: PositionSensor = PositionSensor()
    current_sensor: _CurrentSensor = _CurrentSensor.model_validate({})


def read(document: Document) -> AmbMachine:
    file = document.read(_File)
    rotor = file.rotor
    _check_rotor(document, rotor)
    _check_on_shaft(document, rotor, ["unbalance", "at"], file.unbalance.at)
    if len(file.bearings) != 2:
        cause = f"bearings: the rotor needs two radial bearings, not {len(file.bearings)}."
        raise document.error(["bearings"], cause)
    first, second = (_bearing(document, file, index) for index in range(2))
    for key in ("at", "sensor_at"):
        if abs(getattr(first, key) - getattr(second, key)) < 1e-3 * rotor.length:
            cause = f"{key}: both bearings give the same place, so nothing holds the rotor's tilt."
            raise document.error(["bearings", 1, key], cause)

    max_speed = 1.2 * file.speed if file.max_speed is None else file.max_speed
    if max_speed < file.speed:
        raise document.error(["max_speed"], "max_speed is below speed.")
    if max_speed > _FASTEST:
        cause = f"the twin's samples can follow a max_speed of up to {show(_FASTEST, 'rad/s')}."
        raise document.error(["speed" if file.max_speed is None else "max_speed"], cause)
    design = Design(
        rotor,
        (first, second),
        file.amplifier,
        file.position_sensor,
        file.unbalance,
        file.speed,
        max_speed,
        file.run_up,
        file.run_down,
        file.contactor.seconds(has_drive=False),
        GRAVITY if file.orientation == "horizontal" else 0.0,
        file.axis_angle,
        SensorFlaws(**dict(file.current_sensor)),
    )
    with document.at("bearings"):
        return AmbMachine(design)


def _check_rotor(document: Document, rotor: Rotor) -> None:
    for index, section in enumerate(rotor.shaft):
        if section.bore >= section.diameter:
            raise document.error(["rotor", "shaft", index], "bore: must be less than the diameter.")
    if rotor.length / rotor.longest_element > MOST_ELEMENTS:
        cause = f"element_length: this would cut the shaft into over {MOST_ELEMENTS} elements."
        raise document.error(["rotor", "element_length"], cause)
    if not 2 <= rotor.material.youngs_modulus / rotor.material.G <= 3:
        cause = "shear_modulus: with this youngs_modulus, Poisson's ratio is outside 0 to 0.5."
        raise document.error(["rotor", "material", "shear_modulus"], cause)
    for index, disk in enumerate(rotor.disks):
        _check_on_shaft(document, rotor, ["rotor", "disks", index, "at"], disk.at)


def _bearing(document: Document, file: _File, index: int) -> Bearing:
    given = file.bearings[index]
    for key in ("at", "sensor_at"):
        _check_on_shaft(document, file.rotor, ["bearings", index, key], getattr(given, key))
    controller = given.controller or file.controller
    if controller is None:
        cause = "'controller' is missing. Give one for the machine, or one in each bearing."
        raise document.error(["bearings", index], cause)
    stiffness = abs(given.negative_stiffness)  # data sheets give it with either sign
    return Bearing(
        given.at, given.sensor_at, given.current_gain, stiffness, given.clearance, controller
    )


def _check_on_shaft(document: Document, rotor: Rotor, keys: list[Key], at: float) -> None:
    if not 0 <= at <= rotor.length * (1 + 1e-9):
        cause = f"{show(at, 'm')} is not on the shaft, which runs from 0 to"
        raise document.error(keys, f"{keys[-1]}: {cause} {show(rotor.length, 'm')}.")
