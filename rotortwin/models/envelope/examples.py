"""The simulated runs of the envelope model: one specimen each, healthy and then with faults."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rotortwin.errors import InputError
from rotortwin.models.envelope.detector import SAMPLING
from rotortwin.models.fits import draw_fit
from rotortwin.models.motors import draw_motor, log_uniform, motors_of
from rotortwin.models.stages import Stage, staged, training_seed
from rotortwin.models.windows import LabelledRun, play
from rotortwin.scenarios.site import PLANT, Site
from rotortwin.twin.machine import Fault, FaultKind, Machine
from rotortwin.twin.vibration.bearings import PLACES, Bearing
from rotortwin.twin.vibration.mechanics import Fittings, Mechanics

ANY_MOTOR = motors_of(370, 4000, 8)
USUAL_BEARING = Bearing.named(6205)
LEAST_SPALL = 0.1e-3
SPEED_ERROR = 0.004
"""The deviation of a speed that is read from a nameplate or a drive, and not measured."""
_DEEPEST_HUM = 0.55  # a line of about 28 dB. Healthy rigs have been measured at 22
_OTHER_FAULTS = (
    *("bearing_wear", "unbalance", "misalignment", "looseness"),
    *("eccentricity", "broken_bar", "winding_short", "voltage_unbalance"),
    *("armature_short", "brush_wear"),
)


class Subject(NamedTuple):
    machine: Machine
    bearing: Bearing


def subject_of(machine: Machine) -> Subject:
    if not isinstance(parts := getattr(machine, "mechanics", None), Mechanics):
        raise InputError(f"the model is for a motor's rolling bearing. This is a {machine.kind}.")
    return Subject(machine, parts.bearing)


@dataclass(frozen=True)
class TrainingMotors:
    """Specimens of `subject`, or else all sorts with a 6205."""

    subject: Subject | None
    site: Site = PLANT
    seed: int = 0

    @property
    def bearing(self) -> Bearing:
        return self.subject.bearing if self.subject else USUAL_BEARING

    def play(self, index: int, is_a_test: bool) -> LabelledRun:
        random = np.random.default_rng([self.seed, index, is_a_test])
        fittings = Fittings(USUAL_BEARING)
        motor = (
            draw_fit(self.subject.machine, random)
            if self.subject
            else draw_motor(ANY_MOTOR, None, random, fittings)
        )
        kinds = [kind for kind in motor.faults if kind.name in _OTHER_FAULTS]

        def any_load() -> dict[str, float]:
            return {"load": random.uniform(0, motor.setting("load").high)}

        stages = [Stage(3.0, any_load()), Stage(3.0, any_load())]
        for place in PLACES:
            spall = Fault(
                "bearing", place, log_uniform(random, LEAST_SPALL, self.bearing.longest_spall)
            )
            stages.append(Stage(1.5, fault=spall))
        stages.append(Stage(1.5, fault=_draw_fault(kinds[random.integers(len(kinds))], random)))
        seed = training_seed(random)
        run = play(staged(motor, stages, site=self.site), SAMPLING, seed)
        error = SPEED_ERROR * random.standard_normal() * (random.random() < 0.5)
        return replace(run, values=run.values * (1, 1 + error))


def with_hum(
    run: LabelledRun, bearing: Bearing, random: np.random.Generator
) -> tuple[LabelledRun, float]:
    """Return a run that throbs beside a spall's line, and that frequency.

    On a drive, some speed puts such a line on twice the mains frequency. None does on the mains.
    """
    order = bearing.orders()[PLACES[random.integers(len(PLACES))]] * random.uniform(0.985, 1.015)
    hertz = order * float(run.values[:, 1].mean()) / math.tau
    angle = math.tau * hertz / SAMPLING.rate * np.arange(len(run.values))
    throb = random.uniform(0.1, _DEEPEST_HUM) * (
        np.cos(angle) + random.random() / 4 * np.cos(2 * angle)
    )
    return replace(run, values=run.values * np.c_[1 + throb, np.ones(len(throb))]), hertz


def _draw_fault(kind: FaultKind, random: np.random.Generator) -> Fault:
    assert kind.usual and kind.severity
    severity = log_uniform(random, *kind.usual)
    place = str(random.choice(kind.places)) if kind.places else None
    return Fault(kind.name, place, severity if kind.severity.unit else round(severity))
