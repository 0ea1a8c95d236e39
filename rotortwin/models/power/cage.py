"""The cage's asymmetry, from a swing of the magnetizing current at twice the slip frequency.

A load that swings moves the active current, and the reactive one only as the circuit says it must.
That part is taken away. What is left is searched for a line, over two of its own cycles: less than
a second on a small motor, and up to ten on a large one.
"""

import math

import numpy as np
from scipy.signal import lfilter

from rotortwin.models.power.gap import SLOWEST_TURN
from rotortwin.models.power.impedance import STATOR_SHARE, Impedance
from rotortwin.models.power.reading import HOP, PERIOD, RATE, Reading
from rotortwin.twin.machine import Floats

HISTORY = 500
"""Blocks."""
NEW_BLOCKS = PERIOD // HOP
LINES = 0.2 * 1.04 ** np.arange(108)
"""The frequencies that are tried, in hertz."""
_BLOCK_RATE = RATE / HOP
HALVES = np.rint(np.ceil(0.3 * LINES) * _BLOCK_RATE / LINES).astype(int)
"""The blocks in each half of a line's trial, which holds whole cycles."""

_SATURATED_SLOPE = 3.0  # of the magnetizing susceptance against the voltage behind the stator
_LOAD_LEAK = 0.08
_LOAD_LEAK_PER_LOSS = 0.12
_LOAD_LEAK_PER_DROP = 0.8
_OVERTONE = 0.03  # a swing of the load shows at its multiples too
_WIDE_OVERTONE = 0.06
_WINDOWS_TO_HOLD = 3
_SETTLED_CYCLES = 5.5  # of the fastest line that the slip allows
_CLEAR = 0.35  # rms beside a line, over its amplitude
_LEAST_POWER_FACTOR = 0.35

_AGES = np.arange(HISTORY)
# By half, line and age: the weights of a mean, and of a phasor about that mean.
_MEANS = np.array([_AGES // HALVES[:, None] == half for half in range(2)]) / HALVES[:, None]
_WAVES = 2 * _MEANS * np.exp(-1j * math.tau / _BLOCK_RATE * np.outer(LINES, _AGES))
_WAVES -= _MEANS * _WAVES.sum(axis=2, keepdims=True)
_WEIGHTS = np.array([_MEANS, _WAVES.real, _WAVES.imag])


class LineSearch:
    """Follows the line of a history that grows by `NEW_BLOCKS` with each window."""

    def __init__(self) -> None:
        self.level = 0.0
        """The line over the gap's active current. A broken bar adds about 0.6 / bars."""
        self.is_settled = False
        """The level is of the latest blocks, and they are enough for any likely slip."""
        self._clear_windows, self._held, self._line, self._calm_blocks = 0, 0.0, 0, 0

    def search(self, both: Floats, reading: Reading, impedance: Impedance, is_calm: bool) -> None:
        """`both` has the unexplained susceptance and the conductance, oldest first."""
        self._calm_blocks = min(self._calm_blocks + NEW_BLOCKS, HISTORY) if is_calm else 0
        admittance, count = reading.admittance, len(both)
        least = _LEAST_POWER_FACTOR * abs(admittance)
        crossing = admittance.real - STATOR_SHARE * impedance.resistance * abs(admittance) ** 2
        fastest = impedance.fastest_line(admittance) * reading.frequency
        tried = max(int(np.searchsorted(LINES, fastest, "right")), self._line + 1)
        both = (both - both[-1])[::-1] / max(crossing, least)
        excess, beside, variance = _trials(both, tried, count, _leak(admittance, impedance))
        clear = (2 * HALVES[:tried] <= self._calm_blocks) & (LINES[:tried] <= fastest)
        clear &= (excess > 0) & (beside < _CLEAR * excess) & (crossing > least)
        best = int(np.argmax(np.where(clear, excess, -1)))
        if clear[best] and LINES[best] < SLOWEST_TURN * reading.frequency:
            self._clear_windows = min(self._clear_windows + 1, _WINDOWS_TO_HOLD)
            self.level = float(excess[best])
            if self._clear_windows == _WINDOWS_TO_HOLD:
                self._line, self._held = best, self.level
        else:
            # A disturbance hides a line, and is no proof that it has gone.
            self._clear_windows = 0
            self.level = self._held = min(self._held, math.sqrt(2 * variance[self._line]))
        is_long = self._calm_blocks * fastest >= _SETTLED_CYCLES * _BLOCK_RATE
        self.is_settled = is_long and self._clear_windows == _WINDOWS_TO_HOLD


class CageMeter(LineSearch):
    """For a motor on the mains."""

    def __init__(self) -> None:
        super().__init__()
        self._admittances, self._voltages = np.empty(0, complex), np.empty(0)

    def add(self, reading: Reading, impedance: Impedance) -> None:
        old = slice(NEW_BLOCKS - HISTORY, None)
        self._admittances = np.r_[self._admittances[old], reading.block_admittances[-NEW_BLOCKS:]]
        self._voltages = np.r_[self._voltages[old], reading.block_voltages[-NEW_BLOCKS:]]
        both = np.column_stack([self._unexplained(reading, impedance), self._admittances.real])
        self.search(both, reading, impedance, reading.is_steady)

    def _unexplained(self, reading: Reading, impedance: Impedance) -> Floats:
        """Return the susceptance, less what the load and the voltage do to a healthy motor's."""
        r, x = impedance.resistance, impedance.reactance
        active, reactive = self._admittances.real, -self._admittances.imag
        stator = STATOR_SHARE * r * active
        steady = x * active**2 + _SATURATED_SLOPE * stator * reading.admittance.imag
        # The rotor's flux follows the stator's late. Meanwhile the leakage takes the difference.
        drop = stator + (x * active) ** 2 / 2 - np.log(self._voltages / reading.voltage)
        pace = (1 - STATOR_SHARE) * r / x * math.pi * reading.frequency / _BLOCK_RATE
        passing = lfilter([1, -1], [1 + pace, pace - 1], drop - drop[0])
        return reactive - steady + passing / x


def _trials(both: Floats, tried: int, count: int, leak: float) -> tuple[Floats, Floats, Floats]:
    """Return each line beyond what the load explains, the rms beside it, and the variance.

    `both` has the unexplained susceptance and the conductance, newest first. A step lies in only
    one half of a trial, so a line counts as no more than its weaker half.
    """
    means, cosines, sines = _WEIGHTS[:, :, :tried, :count] @ both
    squares, phasors = _MEANS[:, :tried, :count] @ both**2, cosines + 1j * sines
    variance, load_variance = (squares.mean(axis=0) - means.mean(axis=0) ** 2).clip(0).T
    line, load_line = np.abs(phasors.mean(axis=0)).T
    swing = np.sqrt((squares - means**2)[..., 1].min(axis=0).clip(0))
    overtones = _OVERTONE * np.sqrt(load_variance) + _WIDE_OVERTONE * load_variance
    excess = np.minimum(line, np.abs(phasors[..., 0]).min(axis=0)) - leak * load_line - overtones
    return excess, np.sqrt((variance - line**2 / 2).clip(0)) - leak * swing, variance


def _leak(admittance: complex, impedance: Impedance) -> float:
    """Return the share of the active current's swing that the circuit's errors may leave."""
    r, x = impedance.resistance, impedance.reactance
    saturation = _LOAD_LEAK_PER_DROP * r * abs(admittance.imag)
    return _LOAD_LEAK + (_LOAD_LEAK_PER_LOSS * r + impedance.doubt) / x + saturation
