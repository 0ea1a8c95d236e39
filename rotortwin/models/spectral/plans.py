"""The simulated runs that the networks learn from: one specimen, its loads and its faults."""

import math
from dataclasses import fields, replace

import numpy as np

from rotortwin.errors import InputError
from rotortwin.models.motors import log_uniform
from rotortwin.models.places import PLACES, draw_place, labels_for
from rotortwin.models.stages import Stage, staged
from rotortwin.scenarios.scenario import Scenario
from rotortwin.scenarios.site import Site
from rotortwin.scoring.labels import HEALTHY
from rotortwin.twin.induction import PERFECT, Circuit, InductionMotor
from rotortwin.twin.induction.nameplate import Connection
from rotortwin.twin.machine import Fault, SensorFlaws

CATALOGUE = ("induction-0.75kw", "induction-2.2kw", "induction-4kw", "induction-7.5kw")
_LAB_SEVERITIES = {
    "winding_short": (0.02, 0.25),
    "phase_short": (0.02, 0.15),
    "high_resistance": (0.3, 3.0),
    "eccentricity": (0.25, 0.7),
    "undervoltage": (0.06, 0.22),
    "overvoltage": (0.06, 0.2),
    "voltage_unbalance": (0.015, 0.1),
}
# Currents alone cannot tell a smaller asymmetry from a day's unbalance, nor a voltage from a load.
_PLANT_SEVERITIES = {
    "winding_short": (0.08, 0.3),
    "phase_short": (0.08, 0.2),
    "high_resistance": (1.5, 5.0),
    "eccentricity": (0.25, 0.7),
    "voltage_unbalance": (0.025, 0.1),
}
SETTLE = 0.2
"""Seconds after a fault begins or ends for which no window is learnt from."""

# The stator's faults look most alike, so they get most of the time.
_SHARES = {
    "winding_short": 5,
    "phase_short": 3.5,
    "high_resistance": 2,
    "broken_bar": 2,
    "eccentricity": 1.3,
    "undervoltage": 1,
    "overvoltage": 1,
    "voltage_unbalance": 2.5,
}
_FAULTS_PER_LOAD = 5
_DIP_INTERVAL = 5.0
_OWN_FLAWS = ("cage_asymmetry", "winding_asymmetry", "eccentricity", "load_ripple", "load_wander")
_LEAST_HARMONICS = 0.003  # with less, nothing in the currents tells the voltage from the load


def labels_at(site: Site) -> tuple[str, ...]:
    kinds = [kind for kind in PLACES if kind in _severities(site) or kind not in _LAB_SEVERITIES]
    return HEALTHY, *labels_for(kinds)


def _severities(site: Site) -> dict[str, tuple[float, float]]:
    return _PLANT_SEVERITIES if site.bands else _LAB_SEVERITIES


def variant(
    motor: InductionMotor, site: Site, random: np.random.Generator, keeps_circuit: bool = False
) -> InductionMotor:
    """Return the motor as it might be elsewhere: wired, loaded, supplied and measured otherwise.

    Unless it `keeps_circuit`, it gets that of its nameplate.
    """
    plate = replace(motor.nameplate, connection="star" if random.random() < 0.5 else "delta")
    if random.random() < 0.15:
        # The same flux and torque on the other mains frequency.
        ratio = (60 if plate.frequency < 55 else 50) / plate.frequency
        speed = plate.speed + (ratio - 1) * plate.synchronous_speed
        power, voltage = plate.power * ratio, plate.voltage * ratio
        plate = replace(
            plate, frequency=plate.frequency * ratio, speed=speed, power=power, voltage=voltage
        )
    flaws, sensors = motor.imperfections, motor.sensors
    if (draw := random.random()) < 0.05:
        flaws = PERFECT
    elif draw < 0.3:
        # A supply's flaws that differ from the usual ones would outrank the site.
        names = _OWN_FLAWS if site.bands else [field.name for field in fields(flaws)]
        flaws = replace(flaws, **{n: getattr(flaws, n) * random.uniform(0.3, 1.6) for n in names})
    if random.random() < 0.2:
        noise, gain, offset = random.uniform(0, [0.008, 0.02, 0.01]).tolist()
        sensors = {**sensors, "current": SensorFlaws(noise, gain, offset)}
    inertia = motor.inertia * log_uniform(random, 0.5, 4)
    cage: tuple[int | None, int | None] = (None, None)
    if plate.pole_pairs == 2 and random.random() < 0.15:
        cage = [(36, 26), (36, 32), (36, 44), (48, 40)][random.integers(4)]
    circuit = _rewound(motor, plate.connection) if keeps_circuit else None
    try:
        return InductionMotor(
            plate, circuit, inertia, *cage, motor.load_law, imperfections=flaws, sensors=sensors
        )
    except InputError:
        return motor


def _rewound(motor: InductionMotor, connection: Connection) -> Circuit:
    """Return the circuit that draws the same line currents in this connection."""
    plate = motor.nameplate
    ratio = replace(plate, connection=connection).winding_impedance / plate.winding_impedance
    values = vars(motor.circuit).items()
    return replace(motor.circuit, **{n: ratio * x for n, x in values if x and n != "friction"})


def plan(motor: InductionMotor, site: Site, random: np.random.Generator) -> Scenario:
    """Return three commissioned loads, then load steps and faults at those loads and at others."""
    most = motor.nameplate.service_factor
    working = random.uniform(0.55, most, 2).tolist()
    commissioned = [*working, random.uniform(0, 0.6) * (random.random() < 0.8)]
    random.shuffle(commissioned)
    stages = []
    for load in commissioned:
        stages += [Stage(0.4, {"load": load}), Stage(1.0, commission=True)]

    def step_to(load: float, lead: float) -> list[Stage]:
        """The step falls anywhere in a window, and the stages still end on a window's end."""
        offset = round(random.uniform(0, 0.2), 3)
        return [Stage(lead + offset), Stage(0.8 - offset, {"load": min(max(load, 0.0), most)})]

    stages += [Stage(0.4, new_day=True), *step_to(random.uniform(0, most), 0.4)]
    for load in (*working, random.uniform(0.35, most)):
        stages.append(Stage(0.4, new_day=True))
        stages += step_to(load + random.choice((-1, 1)) * log_uniform(random, 0.01, 0.3), 0.2)
        stages += step_to(load, 0.2)
        stages += [
            Stage(0.8, fault=_draw_fault(motor, site, random)) for _ in range(_FAULTS_PER_LOAD)
        ]
    # An open phase can stall the motor, so it comes last.
    stages.append(Stage(1.0, fault=Fault("open_phase", draw_place("open_phase", random))))
    return staged(motor, stages, site=replace(site, dip_interval=_DIP_INTERVAL))


def _draw_fault(motor: InductionMotor, site: Site, random: np.random.Generator) -> Fault:
    shares = dict(_SHARES)
    if site.bands or motor.imperfections.supply_harmonics < _LEAST_HARMONICS:
        del shares["undervoltage"], shares["overvoltage"]
    kind = str(random.choice(list(shares), p=np.divide([*shares.values()], sum(shares.values()))))
    place = draw_place(kind, random)
    if kind == "broken_bar":
        return Fault(kind, place, min(random.choice((1, 1, 1, 2, 2, 3, 4)), motor.bars // 4))
    low, high = _severities(site)[kind]
    # Small faults are the hard ones.
    severity = low * (high / low) ** (random.random() ** 1.4)
    options = {}
    if kind == "voltage_unbalance":
        options["angle"] = random.uniform(0, math.tau)
    elif kind == "eccentricity" and random.random() < 0.5:
        options["static"] = severity * random.uniform(0.3, 0.7)
    elif kind.endswith("short") and random.random() < 0.4:
        # Up to the contact that still lets the short draw what the smallest one does.
        most = min(0.1, 0.011 * (severity / low) ** 2)
        options["resistance"] = log_uniform(random, 0.003, most) * motor.nameplate.winding_impedance
    return Fault(kind, place, severity, options)
