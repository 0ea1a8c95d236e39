"""The sensors between a machine and the board's ADC."""

import math
from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rotortwin.twin.machine import Channel, Floats
from rotortwin.twin.splitmix import GAMMA, mixed, uniform

# Keeps the sensors' random numbers apart from those that a machine draws from the same seed.
_STREAM = 0x53454E53
_LAYERS = 256
_TAIL = 3.6541528853610088
"""Where the tail begins, for that many layers of Marsaglia and Tsang's ziggurat."""


def _ziggurat() -> Floats:
    """Return the width of each layer of equal area, and the density there. The base comes first."""
    height = math.exp(-(_TAIL**2) / 2)
    area = _TAIL * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    widths = [area / height, _TAIL]
    for _ in range(_LAYERS - 2):
        height += area / widths[-1]
        widths.append(math.sqrt(-2 * math.log(height)))
    edges = np.array([*widths, 0.0])
    return np.array([edges, np.exp(-(edges**2) / 2)])


_WIDTHS, _HEIGHTS = _ziggurat()


class Sensors:
    """Adds each channel's gain error, offset and noise. The result is the same for any blocks."""

    def __init__(self, channels: Sequence[Channel], seed: int, bank: int = 0) -> None:
        """Each `bank` of one seed has errors of its own."""
        random = np.random.default_rng([seed, _STREAM + bank])
        self._errors = random.uniform(-1, 1, (2, len(channels)))
        self._counters = random.integers(2**64, size=len(channels), dtype=np.uint64)
        self._tolerances = np.array([(c.flaws.gain, c.flaws.offset * c.rated) for c in channels]).T
        self._flaws = np.tile([float(c.flaws.noise * c.rated) for c in channels], (3, 1))
        self.is_finite = True
        """Whether every value of the last `measure` was."""
        self.drift(np.zeros_like(self._errors))
        self.measure(np.empty((0, len(channels))))  # compiles, before any clock runs

    def drift(self, shares: Floats) -> None:
        """Move the gains and the offsets, a row each, by shares of their tolerance, within it."""
        _drift(self._flaws, self._errors, np.ascontiguousarray(shares), self._tolerances)

    def measure(self, signals: Floats) -> Floats:
        # Any other type or layout would be compiled for in the middle of a run.
        measured = np.array(signals, np.float64, order="C")
        self.is_finite = _add_flaws(measured, self._flaws, self._counters)
        return measured


@njit(cache=True)
def _drift(flaws: Floats, errors: Floats, shares: Floats, tolerances: Floats) -> None:
    for c in range(flaws.shape[1]):
        gain, offset = shares[:, c % shares.shape[1]]
        flaws[0, c] = min(max(errors[0, c] + gain, -1), 1) * tolerances[0, c] + 1
        flaws[1, c] = min(max(errors[1, c] + offset, -1), 1) * tolerances[1, c]


@njit(cache=True)
def _add_flaws(signals: Floats, flaws: Floats, counters: NDArray[np.uint64]) -> bool:
    """Return whether all is finite. NumPy's deviates would take a tenth of a motor's simulation."""
    is_finite = True
    for c in range(len(counters)):
        gain, offset, deviation, counter = flaws[0, c], flaws[1, c], flaws[2, c], counters[c]
        for row in range(len(signals)):
            counter += GAMMA
            word = mixed(counter)
            layer, noise = _point(word)
            if abs(noise) >= _WIDTHS[layer + 1]:
                noise = _redrawn(word)
            is_finite &= math.isfinite(signals[row, c])
            signals[row, c] = signals[row, c] * gain + offset + noise * deviation
        counters[c] = counter
    return is_finite


@njit(cache=True, inline="always")
def _point(word: np.uint64) -> tuple[np.int64, float]:
    layer = np.int64(word & np.uint64(_LAYERS - 1))
    return layer, (np.int64(word) >> 11) * 2.0**-52 * _WIDTHS[layer]


@njit(cache=True)
def _redrawn(word: np.uint64) -> float:
    """Settle a point that lies outside the inner part of its layer, as one in seventy does."""
    layer, x = _point(word)
    while True:
        first = mixed(word + GAMMA)
        word = mixed(first + GAMMA)
        share, other = uniform(first), uniform(word)
        if layer == 0 and abs(x) >= _TAIL:
            beyond = -math.log(share) / _TAIL
            if -2 * math.log(other) > beyond * beyond:
                return math.copysign(_TAIL + beyond, x)
        elif _HEIGHTS[layer] + share * (_HEIGHTS[layer + 1] - _HEIGHTS[layer]) < math.exp(
            -x * x / 2
        ):
            return x
        else:
            layer, x = _point(word)
            if abs(x) < _WIDTHS[layer + 1]:
                return x
