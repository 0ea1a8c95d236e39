"""Motors on drives of all sorts, for a model that must work on one that it never saw."""

import math
from dataclasses import replace

import numpy as np

from rotortwin.errors import InputError
from rotortwin.models.motors import draw_motor, log_uniform, motors_of
from rotortwin.twin.drive.drive import Drive, TunedDrive
from rotortwin.twin.induction import Imperfections, InductionMotor
from rotortwin.twin.machine import Machine
from rotortwin.twin.motors import LoadLaw
from rotortwin.twin.pmsm import Pmsm, PmsmCircuit, PmsmImperfections, PmsmNameplate
from rotortwin.twin.three_phase.motor import ThreePhaseMotor, typical_inertia

POWERS = (250.0, 30e3)
_MAGNET_SHARE, _VF_SHARE = 0.3, 0.3
_MOST_DEAD = 0.04  # of a switching period
_FLYWHEEL = 12.0  # times a typical inertia


def driven_motor(machine: Machine) -> ThreePhaseMotor:
    if not (isinstance(machine, ThreePhaseMotor) and machine.drive):
        raise InputError(
            f"the model is for a three-phase motor on a drive, and this {machine.kind} machine "
            "has none. Try --machine drive-2.2kw."
        )
    return machine


def draw_driven_motor(random: np.random.Generator) -> ThreePhaseMotor:
    """The model has no scale, so a low voltage shows only in the link and in the dead time."""
    draw = _magnet_motor if random.random() < _MAGNET_SHARE else _cage_motor
    while True:
        try:
            motor = draw(random)
            _mistune(motor, random)
            motor.check({"speed": 0.8, "load": 1.0}, [])
        except InputError:
            continue
        return motor


def _cage_motor(random: np.random.Generator) -> ThreePhaseMotor:
    bare = draw_motor(motors_of(*POWERS, 8), None, random)
    drive = _drive(bare.nameplate.voltage, random)
    return InductionMotor(
        bare.nameplate,
        bare.circuit,
        typical_inertia(bare.nameplate) * log_uniform(random, 0.5, _FLYWHEEL),
        load_law=_load_law(random),
        imperfections=Imperfections(drive_sensors=log_uniform(random, 0.002, 0.02)),
        saturation=bare.saturation,
        drive=replace(drive, control="vf" if random.random() < _VF_SHARE else "vector"),
    )


def _magnet_motor(random: np.random.Generator) -> ThreePhaseMotor:
    power, voltage = log_uniform(random, *POWERS), log_uniform(random, 24, 400)
    ω, pole_pairs = math.tau * random.uniform(40, 110), int(random.integers(2, 6))
    emf = random.uniform(0.75, 0.95) * voltage
    plate = PmsmNameplate(
        power, voltage, power / (math.sqrt(3) * emf), ω / pole_pairs, 2 * pole_pairs
    )
    inductance = log_uniform(random, 0.12, 0.5) * plate.impedance / ω
    circuit = PmsmCircuit(
        resistance=log_uniform(random, 0.015, 0.1) * plate.impedance,
        d_inductance=inductance,
        q_inductance=inductance * max(random.uniform(0.6, 2.0), 1.0),
        magnet_flux=math.sqrt(2 / 3) * emf / ω,
    )
    return Pmsm(
        plate,
        circuit,
        _drive(voltage, random),
        typical_inertia(plate) * log_uniform(random, 0.5, _FLYWHEEL),
        load_law=_load_law(random),
        imperfections=PmsmImperfections(drive_sensors=log_uniform(random, 0.002, 0.02)),
    )


def _load_law(random: np.random.Generator) -> LoadLaw:
    return "fan" if random.random() < 0.4 else "constant"


def _drive(voltage: float, random: np.random.Generator) -> Drive:
    switching = log_uniform(random, 3e3, 20e3)
    current_loop = log_uniform(random, 60, 0.07 * min(switching, 10e3))
    speed_loop = log_uniform(random, 0.6, min(current_loop / 5, 20))
    return Drive(
        dc_link=math.sqrt(2) * voltage * max(random.uniform(0.3, 1.8), 1.0),
        switching=switching,
        dead_time=log_uniform(random, 0.1 * _MOST_DEAD, _MOST_DEAD) / switching,
        ramp=log_uniform(random, 0.05, 3.0),
        current_limit=random.uniform(1.3, 3.0),
        current_loop=current_loop,
        speed_loop=speed_loop if random.random() < 0.6 else None,
    )


def _mistune(motor: ThreePhaseMotor, random: np.random.Generator) -> None:
    """A real controller knows its motor only roughly, and may run it at less flux."""
    assert motor.drive
    given, known = motor.drive.given, motor.drive.motor
    if given.control == "vector":
        inductance_error = random.uniform(0.7, 1.2)
        believed = replace(
            known,
            d_inductance=known.d_inductance * inductance_error,
            q_inductance=known.q_inductance * inductance_error,
            rotor_resistance=known.rotor_resistance * random.uniform(0.75, 1.3),
            flux_current=known.flux_current * random.uniform(0.6, 1.1),
        )
        motor.drive = TunedDrive(given, believed, motor.drive.mains_frequency)
