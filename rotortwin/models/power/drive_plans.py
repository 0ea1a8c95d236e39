"""The simulated runs of the power model on a drive: commissioned at one speed, faulty at others."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from rotortwin.errors import InputError
from rotortwin.models.power.networks import STATOR_KINDS
from rotortwin.models.power.plans import SETTLE, cage_time, draw_fault, last_stages
from rotortwin.models.stages import Stage, staged
from rotortwin.scenarios.scenario import Scenario
from rotortwin.scenarios.site import Site
from rotortwin.twin.induction import InductionMotor
from rotortwin.twin.machine import Fault

SPEEDS = (0.3, 1.0)
_SPEED_CHANGES = 3
_FAULTS_AT_A_SPEED = 4
_DIP_INTERVAL = 20.0
_LIGHTER = 0.9

Point = dict[str, float]


def to_learn_from(motor: InductionMotor, site: Site, random: np.random.Generator) -> Scenario:
    """Return a run with many faults of the stator. Some begin in a ramp, and some outlast one."""

    def any_fault() -> Fault:
        return draw_fault(str(random.choice(STATOR_KINDS, p=[0.4, 0.3, 0.3])), motor, random)

    here = draw_point(motor, random)
    stages = [Stage(1.6, here, commission=random.random() < 0.9), Stage(0.2, new_day=True)]
    for _ in range(_SPEED_CHANGES):
        last, here = here, draw_point(motor, random)
        ramp, way = ramp_time(motor, last, here), random.random()
        if way < 0.4:
            fault = any_fault()
            if way < 0.25:
                stages += [Stage(1.2), Stage(1.0, fault=fault)]
            stages += [Stage(ramp + 1.4, here, fault), Stage(1.0)]
        else:
            stages += [Stage(ramp + 1.6, here)]
        for _ in range(_FAULTS_AT_A_SPEED):
            step = {"load": here["load"] * random.random() ** 0.5} if random.random() < 0.15 else {}
            stages += [Stage(0.8, step, any_fault()), Stage(1.0)]
    return staged(motor, stages, site=replace(site, dip_interval=_DIP_INTERVAL))


def to_test_on(motor: InductionMotor, site: Site, random: np.random.Generator) -> Scenario:
    """Return a run at 60 to 100 % load with a stop, a swinging load and every fault of a motor."""
    first, second, third = (draw_point(motor, random, 0.6) for _ in range(3))
    at_rest = {"speed": 0.0}
    stages = [Stage(max(cage_time(motor), 2.0), first, commission=True)]
    stages += [Stage(ramp_time(motor, first, second) + 2.0, second)]
    for kind in (*STATOR_KINDS, "eccentricity"):
        stages += [Stage(1.6, fault=draw_fault(kind, motor, random)), Stage(1.4)]
    stages += [Stage(ramp_time(motor, second, at_rest) + 0.5, {"running": 0.0})]
    stages += [Stage(round(motor.startup_time(third), 1) + 2.0, third | {"running": 1.0})]
    return staged(motor, stages + last_stages(motor, random), site=site, settle=SETTLE)


def draw_point(
    motor: InductionMotor, random: np.random.Generator, least_load: float = 0.0
) -> Point:
    """Return a speed, and a load that the drive can carry there."""
    load = least_load + (1 - least_load) * random.random() ** (1 if least_load else 0.6)
    point = {"speed": random.uniform(*SPEEDS), "load": load}
    motor.check(point | {"load": 0.0}, [])
    while True:
        try:
            motor.check(point, [])
        except InputError:
            point["load"] *= _LIGHTER
        else:
            return point


def ramp_time(motor: InductionMotor, start: Mapping[str, float], end: Mapping[str, float]) -> float:
    assert motor.drive
    return round(abs(end["speed"] - start["speed"]) * motor.drive.ramp, 1)
