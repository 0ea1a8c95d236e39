"""The simulated runs of the power model: one motor, commissioned, and then its faults."""

import math
from dataclasses import replace

import numpy as np

from rotortwin.models.motors import log_uniform
from rotortwin.models.places import draw_place
from rotortwin.models.power.networks import STATOR_KINDS
from rotortwin.models.stages import Stage, staged
from rotortwin.scenarios.scenario import Scenario
from rotortwin.scenarios.site import Site
from rotortwin.twin.induction import InductionMotor
from rotortwin.twin.machine import Fault

SEVERITIES = {
    "winding_short": (0.015, 0.3),
    "phase_short": (0.015, 0.2),
    "high_resistance": (0.1, 5.0),
    "eccentricity": (0.25, 0.7),
    "undervoltage": (0.1, 0.25),
    "overvoltage": (0.1, 0.25),
    "voltage_unbalance": (0.015, 0.1),
}
SETTLE = 0.8
"""Seconds after a fault begins or ends for which a test counts no window."""
_STATOR_FAULTS = 12
_DIP_INTERVAL = 20.0
_CLEAN_SUPPLIES = 0.1  # the share of runs with too few harmonics to give the impedance


def to_learn_from(motor: InductionMotor, site: Site, random: np.random.Generator) -> Scenario:
    """Return a run with many faults of the stator, during some of which the load steps."""
    most = motor.nameplate.service_factor

    def any_load() -> dict[str, float]:
        return {"load": most * math.sqrt(random.random())}

    first = any_load()
    if random.random() < _CLEAN_SUPPLIES:
        first["supply_harmonics"] = log_uniform(random, 1e-5, 3e-3)
    stages = [Stage(1.2, first, commission=random.random() < 0.9)]
    for index in range(_STATOR_FAULTS):
        if index % 4 == 0:
            stages += [Stage(0.2, any_load(), new_day=True), Stage(1.2)]
        fault = draw_fault(str(random.choice(STATOR_KINDS, p=[0.4, 0.3, 0.3])), motor, random)
        step = any_load() if random.random() < 0.2 else {}
        stages += [Stage(0.8, step, fault), Stage(0.8)]
    return staged(motor, stages, site=replace(site, dip_interval=_DIP_INTERVAL))


def to_test_on(motor: InductionMotor, site: Site, random: np.random.Generator) -> Scenario:
    """Return a run at 60 to 100 % load with every kind of fault, and then a load that swings."""
    loads = random.uniform(0.6, 1.0, 2).tolist()
    slow = cage_time(motor)
    stages = [Stage(slow, {"load": loads[0]}, commission=True), Stage(2.0, {"load": loads[1]})]
    for kind in SEVERITIES:
        stages += [Stage(1.6, fault=draw_fault(kind, motor, random)), Stage(1.4)]
    return staged(motor, stages + last_stages(motor, random), site=site, settle=SETTLE)


def cage_time(motor: InductionMotor) -> float:
    """Return two and a half cycles of a cold cage's line at the lightest load."""
    plate = motor.nameplate
    return round(min(max(2.5 / (0.9 * plate.slip * plate.frequency), 1.2), 10), 1)


def last_stages(motor: InductionMotor, random: np.random.Generator) -> list[Stage]:
    """Return a load that swings, broken bars, and an open line."""
    swing = {
        "load_cycle": random.uniform(0.05, 0.3),
        "load_cycle_rate": log_uniform(random, 0.5, 10),
    }
    stages = [Stage(4.0, swing), Stage(1.0, {"load_cycle": 0.0})]
    bars = Fault("broken_bar", None, int(random.choice((1, 2, 3))))
    stages += [Stage(cage_time(motor) + 1.6, fault=bars)]
    stages += [Stage(1.6, fault=Fault("open_phase", draw_place("open_phase", random)))]
    return stages


def draw_fault(kind: str, motor: InductionMotor, random: np.random.Generator) -> Fault:
    low, high = SEVERITIES[kind]
    severity, options = low * (high / low) ** (random.random() ** 1.4), {}
    if kind == "voltage_unbalance":
        options["angle"] = random.uniform(0, math.tau)
    elif kind.endswith("short") and random.random() < 0.4:
        most = min(0.15, 0.011 * (severity / low) ** 2)
        options["resistance"] = log_uniform(random, 0.002, most) * motor.nameplate.winding_impedance
    return Fault(kind, draw_place(kind, random), severity, options)
