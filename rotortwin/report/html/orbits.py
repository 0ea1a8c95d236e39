"""The orbits and space vectors that the report draws of a fault."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rotortwin.files.units import display_unit
from rotortwin.report.html.page import plain
from rotortwin.twin.machine import Channel, Floats, channel_groups

_SECONDS = 0.06
_FEWEST_SAMPLES = 16
_MOST_OF_A_SORT = 2
Paths = dict[str, Floats]
"""Under `fault`, and `healthy` if there is such a time."""


@dataclass(frozen=True)
class Orbit:
    title: str
    axes: tuple[str, str]
    projection: Floats
    """From a row of samples to a point."""
    quantity: str
    unit: str
    clearance: float | None = None


def orbits(offered: Sequence[Channel], sent: Sequence[Channel]) -> list[Orbit]:
    """Return the orbit of each pair, and the space vector of each three phases, that was sent."""
    found = []
    for name, columns in channel_groups(offered).items():
        first, *_ = group = [offered[column] for column in columns]
        factor, unit = display_unit(first.unit)
        picks = factor * np.array([[each == wanted for each in sent] for wanted in group], float)
        missing, suffix = ~picks.any(axis=1), f" ({unit})" if unit else ""
        if len(group) == 2 and not missing.any():
            x, y = (plain(each.name + suffix) for each in group)
            title, gap = name[0].upper() + name[1:], first.clearance and factor * first.clearance
            found.append(Orbit(title, (x, y), picks.T, first.quantity, unit, gap))
        elif len(group) == 3 and first.alternating and missing.sum() < 2:
            picks[missing] = -picks.sum(axis=0)  # the three add up to zero
            a, b, c = picks
            clarke = np.c_[(2 * a - b - c) / 3, (b - c) / math.sqrt(3)]
            axes = plain(f"α{suffix}"), plain(f"β{suffix}")
            found.append(Orbit(f"Space vector of the {name}", axes, clarke, first.quantity, unit))
    return found


class OrbitPlots:
    """Draws a rotor's positions, and of the other orbits those that a fault moves most.

    The others are needed because a control loop hides a sensor's bias in the sensor's own signal.
    """

    def __init__(self, offered: list[Orbit], rate: float, points: int) -> None:
        positions = [each for each in offered if each.quantity == "position"]
        others = [each for each in offered if each.quantity != "position"]
        self._sorts = (positions, _MOST_OF_A_SORT), (others, 1 if positions else _MOST_OF_A_SORT)
        self.count = sum(min(len(some), most) for some, most in self._sorts)
        self.has_clearance = any(each.clearance for each in positions)
        self._length = max(int(_SECONDS * rate), _FEWEST_SAMPLES)
        self._stride = math.ceil(self._length / points)

    def of(self, samples: Paths) -> list[dict[str, Any]]:
        """Return each as whole steps from a centre. Those of one quantity have the same step."""
        chosen = [
            (orbit, {key: self._part(orbit, path) for key, path in paths.items()})
            for some, most in self._sorts
            for orbit, paths in _most_moved(some, samples, most)
        ]
        centres, steps = [], {orbit.quantity: 1e-12 for orbit, _ in chosen}
        for orbit, paths in chosen:
            both = np.vstack(list(paths.values()))
            centres.append(np.zeros(2) if orbit.clearance else (both.min(0) + both.max(0)) / 2)
            reach = float(np.abs(both - centres[-1]).max())
            steps[orbit.quantity] = max(steps[orbit.quantity], reach / 999 or 1e-3)
        return [
            _drawing(orbit, paths, centre, steps[orbit.quantity])
            for (orbit, paths), centre in zip(chosen, centres, strict=True)
        ]

    def _part(self, orbit: Orbit, path: Floats) -> Floats:
        """Return the end of a path, or else the time when the rotor came nearest to touching."""
        radii, end = np.hypot(*path.T), len(path)
        if orbit.clearance and radii.max() > orbit.clearance / 2:
            end = min(max(int(radii.argmax()) + self._length // 2, self._length), end)
        return path[max(end - self._length, 0) : end : self._stride]


def _most_moved(some: list[Orbit], samples: Paths, most: int) -> list[tuple[Orbit, Paths]]:
    drawn = [(each, {key: x @ each.projection for key, x in samples.items()}) for each in some]
    ranked = sorted(range(len(drawn)), key=lambda n: -_departure(drawn[n][1]))
    return [drawn[n] for n in sorted(ranked[:most])]


def _departure(paths: Paths) -> float:
    """Return how far an orbit's centre and size have moved, in healthy radii."""
    if "healthy" not in paths:
        return 0.0
    fault, healthy = (np.r_[paths[key].mean(0), paths[key].std(0)] for key in ("fault", "healthy"))
    return float(np.linalg.norm(fault - healthy) / (np.linalg.norm(healthy[2:]) or 1))


def _drawing(orbit: Orbit, paths: Paths, centre: Floats, step: float) -> dict[str, Any]:
    lines = {key: np.rint((x - centre).T / step).astype(int).tolist() for key, x in paths.items()}
    about = {key: getattr(orbit, key) for key in ("title", "axes", "unit", "clearance")}
    return {**about, "centre": centre.tolist(), "step": step, **lines}
