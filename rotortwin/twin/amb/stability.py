"""Finds the speeds at which the loop is unstable, by following each of its poles over the speed."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import eig

from rotortwin.twin.amb.closed_loop import Phasors
from rotortwin.twin.amb.parts import DT

# As shares of the highest speed.
_LONGEST_STEP = 1 / 8
_SHORTEST_STEP = 5e-5
_NUDGE = 1e-6
# A pole nearer to the origin has died out within a few samples.
_LEAST_RADIUS = 0.5


class Band(NamedTuple):
    """Speeds in rad/s. Its ends are the nearest that were found stable, or the range's own."""

    low: float
    high: float
    worst: float
    """The speed of the fastest growth that was met."""


def unstable_bands(matrix_at: Callable[[float], Phasors], top: float) -> Iterator[Band]:
    """Yield each band, from rest to `top`, in which the sampled system has a growing pole."""
    stable, growths = 0.0, {}
    for speed, growth in _growths(matrix_at, top):
        if growth >= 0:
            growths[speed] = growth
        if growths and (growth < 0 or speed == top):
            yield Band(stable, speed, max(growths, key=growths.__getitem__))
            growths = {}
        if growth < 0:
            stable = speed


def _growths(matrix_at: Callable[[float], Phasors], top: float) -> Iterator[tuple[float, float]]:
    """Yield rising speeds, each with its fastest growth. They lie close round a change of sign."""
    shortest, speed = _SHORTEST_STEP * top, 0.0
    poles, slopes = _poles_and_slopes(matrix_at, speed, _NUDGE * top)
    yield speed, poles.real.max()
    while speed < top:
        was_stable = poles.real.max() < 0
        step = min(max(_safe_step(poles, slopes), shortest), _LONGEST_STEP * top)
        while True:
            poles, slopes = _poles_and_slopes(matrix_at, min(speed + step, top), _NUDGE * top)
            if step <= shortest or was_stable == (poles.real.max() < 0):
                break
            step /= 2
        speed = min(speed + step, top)
        yield speed, poles.real.max()


def merged(bands: Iterable[Band]) -> list[Band]:
    """Return the bands in order, with those that overlap joined."""
    result: list[Band] = []
    for band in sorted(bands):
        if result and band.low <= result[-1].high:
            last = result.pop()
            band = last._replace(high=max(last.high, band.high))
        result.append(band)
    return result


def _poles_and_slopes(
    matrix_at: Callable[[float], Phasors], speed: float, nudge: float
) -> tuple[Phasors, Phasors]:
    """Return the poles in 1/s, and their derivatives by the speed."""
    A = matrix_at(speed)
    z, left, right = eig(A, left=True)
    slow = np.abs(z) >= min(_LEAST_RADIUS, np.abs(z).max())
    z, left, right = z[slow], left[:, slow].conj(), right[:, slow]
    change = (matrix_at(speed + nudge) - A) / nudge
    slopes = np.sum(left * (change @ right), axis=0) / np.sum(left * right, axis=0)
    return np.log(z) / DT, slopes / (z * DT)


def _safe_step(poles: Phasors, slopes: Phasors) -> float:
    """Return a change of speed within which no pole can cross the axis and come back.

    A pole's path bends only near another pole. So a step takes a pole at most half of the way to
    another, and half of the way along its tangent to the axis. A pole that could not reach the axis
    even by heading straight for it sets no such limit.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        head_on = np.abs(poles.real) / np.abs(slopes) / 2
        tangent = np.abs(poles.real / slopes.real)
        meetings = np.abs(poles[:, None] - poles) / np.abs(slopes[:, None] - slopes) / 2
    bend = np.fmin.reduce(meetings, axis=1, initial=math.inf)
    steps = np.fmax(head_on, np.fmin(tangent / 2, bend))
    if (growing := poles.real >= 0).any():  # the band lasts as long as any one of these does
        return float(steps[growing].max())
    return float(steps.min())
