"""The sensors between a machine and the board's ADC."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from rotortwin.twin.machine import Channel, Floats

# Keeps the sensors' random numbers apart from those that a machine draws from the same seed.
_STREAM = 0x53454E53


class Sensors:
    """Adds each channel's gain error, offset and noise. The result is the same for any blocks."""

    def __init__(self, channels: Sequence[Channel], seed: int) -> None:
        self._random = np.random.default_rng([seed, _STREAM])
        self._errors = self._random.uniform(-1, 1, (2, len(channels)))
        self._tolerances = np.array([(c.flaws.gain, c.flaws.offset * c.rated) for c in channels]).T
        self._flaws = np.tile([float(c.flaws.noise * c.rated) for c in channels], (3, 1))
        self.drift(np.zeros_like(self._errors))
        self.measure(np.empty((0, len(channels))))  # compiles, before any clock runs

    def drift(self, shares: Floats) -> None:
        """Move the gains and the offsets, a row each, by shares of their tolerance, within it."""
        self._flaws[:2] = (self._errors + shares).clip(-1, 1) * self._tolerances
        self._flaws[0] += 1

    def measure(self, signals: Floats) -> Floats:
        measured = self._random.standard_normal(signals.shape)
        # Any other type or layout would be compiled for in the middle of a run.
        _add_signals(measured, np.array(signals, np.float64, order="C"), self._flaws)
        return measured


@njit(cache=True)
def _add_signals(noise: Floats, signals: Floats, flaws: Floats) -> None:
    gain, offset, deviation = flaws[0], flaws[1], flaws[2]
    for row in range(len(signals)):
        for c in range(len(gain)):
            noise[row, c] = signals[row, c] * gain[c] + offset[c] + noise[row, c] * deviation[c]
