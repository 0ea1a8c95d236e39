"""The stator model's examples: every window of one motor, in several installations."""

import cmath
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotortwin.models.fits import draw_fit
from rotortwin.models.motors import draw_motor, motors_of
from rotortwin.models.signals import LINE_AXES
from rotortwin.models.stator.reading import read
from rotortwin.models.stator.reference import FEATURES, ReferenceReadings
from rotortwin.models.stator.simulation import (
    Short,
    TrueCurrents,
    coil_offset,
    run_at_loads,
)
from rotortwin.scenarios.site import PLANT, Site
from rotortwin.twin.induction import InductionMotor, operating_point
from rotortwin.twin.induction.nameplate import Connection
from rotortwin.twin.machine import Floats

ANY_MOTOR = motors_of(250, 30e3, 6)
INSTALLATIONS = 8
"""For each motor. The last is never commissioned."""
SAME_LOAD, OTHER_LOAD, NO_REFERENCE = range(3)
EXAMPLE = np.dtype(
    [
        ("features", np.float32, FEATURES),
        ("sector", np.int8),
        ("clear", bool),
        ("label", np.int8),
        ("turns", np.float32),
        ("case", np.int8),
        ("delta", bool),
    ]
)


class Installation:
    """A supply and sensors. Two in three have good sensors, and the rest have every flaw."""

    def __init__(
        self, motor: InductionMotor, site: Site, drift: float, random: np.random.Generator
    ) -> None:
        plate = motor.nameplate
        self._random, self._drift, self._connection = random, drift, plate.connection
        # Per unit. A negative sequence turns against the rotor, at a slip of two.
        self._admittance = operating_point(plate, motor.circuit, 2).current / plate.winding_current
        impedance = cmath.rect(0.06 * random.random() ** 2, random.uniform(0, math.radians(70)))
        self._share_in_lines = 1 / (1 + impedance * self._admittance)
        self._unbalance = site.around(motor).bands.get("supply_unbalance")
        self._first_day = self._unbalanced_current()
        poor = random.random() < 1 / 3
        self._gains = 1 + random.uniform(-1, 1, 3) * (0.12 if poor else 0.015)
        # In samples: a multiplexed converter, or the phase errors of current transformers.
        self._skews = random.uniform(-1, 1, 3) * (0.15 if poor else 0.02)
        self._noise = 10 ** random.uniform(-3.3, -1.2 if poor else -2)
        self._knees = random.uniform(1, 4) * random.uniform(0.9, 1.1, 3) if poor else None
        self._aliased = random.random() < 0.5
        self._two_sensors = random.random() < 0.15

    def measure(self, true: TrueCurrents, negative: complex = 0j, scale: float = 1.0) -> Floats:
        """Return what the sensors make of the currents, with more negative sequence in them."""
        lines = true.aliased if self._aliased else true.filtered
        currents = scale * (lines + np.outer(negative * true.carrier, LINE_AXES).real)
        currents[1:-1] += self._skews * (currents[2:] - currents[:-2]) / 2
        if self._knees is not None:
            currents = self._knees * np.tanh(currents / self._knees)
        currents = self._gains * currents + self._random.normal(0, self._noise, currents.shape)
        if self._two_sensors:
            currents[:, 2] = -currents[:, 0] - currents[:, 1]
        return currents

    def at_commissioning(self, true: TrueCurrents) -> Floats:
        return self.measure(true, self._first_day)

    def later(self, true: TrueCurrents, negative: complex = 0j) -> Floats:
        """As `measure`, after commissioning: the supply and the load may have moved a little."""
        negative += self._unbalanced_current()
        if self._random.random() < 0.5:
            return self.measure(true, negative)
        unbalance = complex(*self._random.normal(0, self._drift / math.sqrt(2), 2))
        scale = math.exp(self._random.normal(0, 0.025))
        return self.measure(true, negative + unbalance * self._admittance, scale)

    def shorted(self, short: Short, healthy: TrueCurrents) -> Floats:
        """The twin shorts the first coil of a belt. A real short may be in the middle or last."""
        coil = self._random.choice(3, p=[0.5, 0.35, 0.15])
        moved = cmath.rect(1, -coil * coil_offset(short, healthy, self._connection))
        added = short.currents.negative - healthy.negative
        return self.later(short.currents, added * (moved * self._share_in_lines - 1))

    def _unbalanced_current(self) -> complex:
        """Return what one day's supply drives. Cold windings let more through."""
        if self._unbalance is None:
            return 0j
        size = self._unbalance.draw(self._random) * self._random.uniform(0.9, 1.2)
        return cmath.rect(size, self._random.uniform(0, math.tau)) * self._admittance


@dataclass(frozen=True)
class TrainingMotors:
    """The motors to train on: specimens of `motor`, or else all sorts."""

    motor: InductionMotor | None
    connection: Connection | None
    """Of them all, if they have the same."""
    supply_drift: float
    seed: int
    site: Site = PLANT

    def examples(self, index: int) -> NDArray[Any]:
        random = np.random.default_rng([self.seed, index])
        motor = draw_fit(self.motor or draw_motor(ANY_MOTOR, self.connection, random), random)
        points = run_at_loads(motor, self.site, random)
        delta = motor.nameplate.connection == "delta"
        rows = []
        for number in range(INSTALLATIONS):
            installation = Installation(motor, self.site, self.supply_drift, random)
            references = ReferenceReadings()
            for point in points:
                for currents in point.commissioning if number < INSTALLATIONS - 1 else ():
                    references.learn(read(installation.at_commissioning(currents)))
            for point in points:
                case = SAME_LOAD if point.commissioning else OTHER_LOAD
                windows = [
                    (installation.later(currents), 0, 0.0)
                    for currents in (point.stepping, point.dipping, point.healthy, point.healthy)
                ] + [
                    (installation.shorted(short, point.healthy), 1 + short.winding, short.turns)
                    for short in point.shorts
                ]
                for window, label, turns in windows:
                    reading = read(window)
                    if reading and (found := references.compare(reading)):
                        facts = label, turns, case if references.known else NO_REFERENCE, delta
                        rows.append((found.features, found.sector, found.clear, *facts))
        return np.array(rows, EXAMPLE)
