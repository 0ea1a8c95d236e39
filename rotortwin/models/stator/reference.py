"""The healthy references of commissioning, and how a reading departs from them."""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple

from rotortwin.models.stator.reading import Reading

MAX_REFERENCES = 16
FEATURES = 9

_SAME_LOAD = 0.08  # of the level's logarithm
_UNSTEADY = 0.08  # noise
_SINGLE_PHASE = 0.5  # ratio: hum in the sensors of a motor at rest
_STOPPED = 0.1  # of the lowest reference: an idle motor draws at least twice this
_LEAST_CLEARANCE = 2.5  # departure over noise: switching a motor on or off lifts both alike
_SECTOR = math.tau / 3
_FIRST_SECTOR = math.pi / 2


@dataclass
class Reference:
    """The mean of the healthy readings at one load."""

    level: float
    ratio: complex
    reversed: bool
    windows: int = 1


class Departure(NamedTuple):
    features: list[float]
    """They are the same whichever winding is shorted, so no phase can be favoured."""
    sector: int
    """The thirds of a turn by which the departure was turned back to make them so."""
    size: float | None
    """The new negative-sequence current, over the current that commissioning saw longest."""
    rise: float | None
    """The new positive-sequence current, likewise."""
    clear: bool
    """It stands out from the window's noise."""


class ReferenceReadings:
    def __init__(self) -> None:
        self.known: list[Reference] = []

    def learn(self, reading: Reading | None) -> bool:
        if reading is None or reading.noise > _UNSTEADY or abs(reading.ratio) > _SINGLE_PHASE:
            return False
        nearest = self._by_distance(reading)
        has_room = len(self.known) < MAX_REFERENCES
        if has_room and (not nearest or _distance(nearest[0], reading) > _SAME_LOAD):
            self.known.append(Reference(reading.level, reading.ratio, reading.reversed))
        elif nearest:
            reference = nearest[0]
            reference.windows += 1
            reference.level += (reading.level - reference.level) / reference.windows
            reference.ratio += (reading.ratio - reference.ratio) / reference.windows
        return has_room or bool(nearest)

    def compare(self, reading: Reading) -> Departure | None:
        """Return None if the motor has stopped. With no reference, compare with a perfect motor."""
        if reading.level < _STOPPED * min((each.level for each in self.known), default=0.0):
            return None
        nearest = self._by_distance(reading)
        growth = reading.level / nearest[0].level if nearest else 1.0
        # The supply's unbalance drives the same negative-sequence current at any load.
        expected = nearest[0].ratio / growth if nearest else 0j
        size, angle = cmath.polar(reading.ratio - expected)
        turns = math.floor((angle - _FIRST_SECTOR) / _SECTOR + 0.5)
        floored = max(size, 0.003)
        # If the load has changed, a departure no larger than the healthy unbalance means little.
        healthy = expected * cmath.rect(1, -angle) / (floored + abs(expected))
        # Among close references, a short's rise of current passes for the next load.
        spacing = _distance(nearest[1], reading) if len(nearest) > 1 else 1.0
        features = [
            math.log(floored),
            angle - _FIRST_SECTOR - turns * _SECTOR,
            healthy.real,
            healthy.imag,
            _clip(math.log(growth), -1.5, 1.5),
            _clip((1 - 1 / growth) / floored, -2, 3),
            math.log(_clip(reading.noise, 0.001, 0.05)),
            min(spacing, 1.0),
            float(bool(nearest)),
        ]
        main = max(self.known, key=lambda each: each.windows) if nearest else None
        return Departure(
            features,
            turns % 3,
            size * reading.level / main.level if main else None,
            reading.level / main.level - 1 if main else None,
            size > _LEAST_CLEARANCE * reading.noise,
        )

    def _by_distance(self, reading: Reading) -> list[Reference]:
        alike = [each for each in self.known if each.reversed == reading.reversed]
        return sorted(alike, key=lambda each: _distance(each, reading))


def _distance(reference: Reference, reading: Reading) -> float:
    return abs(math.log(reading.level / reference.level))


def _clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
