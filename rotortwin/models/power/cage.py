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
_CYCLES = np.maximum(np.ceil(0.6 * LINES), 2)
LENGTHS = np.rint(_CYCLES * _BLOCK_RATE / LINES).astype(int)

_SATURATED_SLOPE = 3.0  # of the magnetizing susceptance against the voltage behind the stator
_LOAD_LEAK = 0.08
_LOAD_LEAK_PER_LOSS = 0.12
_LOAD_LEAK_PER_DROP = 0.8
_OVERTONE = 0.03  # a swing of the load shows at its multiples too
_WIDE_OVERTONE = 0.06
_WINDOWS_TO_HOLD = 3
_CLEAR = 0.35  # rms beside a line, over its amplitude
_LEAST_POWER_FACTOR = 0.35

_INSIDE = (np.arange(HISTORY) < LENGTHS[:, None]) / LENGTHS[:, None]
_WAVES = 2 * _INSIDE * np.exp(-1j * math.tau / _BLOCK_RATE * np.outer(LINES, np.arange(HISTORY)))
_WAVES -= _INSIDE * _WAVES.sum(axis=1, keepdims=True)
_COSINES, _SINES = _WAVES.real.copy(), _WAVES.imag.copy()


class CageMeter:
    def __init__(self) -> None:
        self.level = 0.0
        """The line over the gap's active current. A broken bar adds about 0.6 / bars."""
        self._clear_windows, self._held, self._line = 0, 0.0, 0
        self._is_loaded = False
        self._admittances, self._voltages = np.empty(0, complex), np.empty(0)

    @property
    def is_clear(self) -> bool:
        """The level is of the latest blocks, and the motor has load enough to show it."""
        return self._is_loaded and self._clear_windows >= _WINDOWS_TO_HOLD

    def add(self, reading: Reading, impedance: Impedance) -> None:
        old, admittance = slice(NEW_BLOCKS - HISTORY, None), reading.admittance
        self._admittances = np.r_[self._admittances[old], reading.block_admittances[-NEW_BLOCKS:]]
        self._voltages = np.r_[self._voltages[old], reading.block_voltages[-NEW_BLOCKS:]]
        count, least = len(self._voltages), _LEAST_POWER_FACTOR * abs(admittance)
        crossing = admittance.real - STATOR_SHARE * impedance.resistance * abs(admittance) ** 2
        both = np.column_stack([self._unexplained(reading, impedance), self._admittances.real])
        both = (both - both[-1])[::-1] / max(crossing, least)
        inside = _INSIDE[:, :count]
        variance, load_variance = (inside @ both**2 - (inside @ both) ** 2).clip(0).T
        line, load_line = np.hypot(_COSINES[:, :count] @ both, _SINES[:, :count] @ both).T
        leak, load = _leak(admittance, impedance), np.sqrt(load_variance)
        excess = line - leak * load_line - _OVERTONE * load - _WIDE_OVERTONE * load_variance
        beside = np.sqrt((variance - line**2 / 2).clip(0)) - leak * load
        clear = (count >= LENGTHS) & (excess > 0) & (beside < _CLEAR * excess)
        clear &= impedance.fastest_line(admittance) * reading.frequency >= LINES
        best = int(np.argmax(np.where(clear, excess, -1)))
        self._is_loaded = crossing > least
        if clear[best] and LINES[best] < SLOWEST_TURN * reading.frequency:
            self._clear_windows = min(self._clear_windows + 1, _WINDOWS_TO_HOLD)
            self.level = float(excess[best])
            if self._clear_windows == _WINDOWS_TO_HOLD:
                self._line, self._held = best, self.level
        else:
            # A disturbance hides a line, and is no proof that it has gone.
            self._clear_windows = 0
            self.level = self._held = min(self._held, math.sqrt(2 * variance[self._line]))

    def _unexplained(self, reading: Reading, impedance: Impedance) -> Floats:
        """Return the susceptance, less what the load and the voltage do to a sound motor's."""
        r, x = impedance.resistance, impedance.reactance
        active, reactive = self._admittances.real, -self._admittances.imag
        stator = STATOR_SHARE * r * active
        steady = x * active**2 + _SATURATED_SLOPE * stator * reading.admittance.imag
        # The rotor's flux follows the stator's late. Meanwhile the leakage takes the difference.
        drop = stator + (x * active) ** 2 / 2 - np.log(self._voltages / reading.voltage)
        pace = (1 - STATOR_SHARE) * r / x * math.pi * reading.frequency / _BLOCK_RATE
        passing = lfilter([1, -1], [1 + pace, pace - 1], drop - drop[0])
        return reactive - steady + passing / x


def _leak(admittance: complex, impedance: Impedance) -> float:
    """Return the share of the active current's swing that the circuit's errors may leave."""
    r, x = impedance.resistance, impedance.reactance
    saturation = _LOAD_LEAK_PER_DROP * r * abs(admittance.imag)
    return _LOAD_LEAK + (_LOAD_LEAK_PER_LOSS * r + impedance.doubt) / x + saturation
