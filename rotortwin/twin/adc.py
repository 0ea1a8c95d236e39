"""The board's analogue-to-digital converter: filter, sample, quantise, clip."""

import math
from functools import cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rotortwin.twin.adc_format import AdcFormat
from rotortwin.twin.machine import Floats, samples_before

Counts = NDArray[np.int32]

ANTI_ALIAS_ORDER = 8
ANTI_ALIAS_CORNER = 0.4
"""The Butterworth filter's corner, as a share of the converter's rate."""

# A rate that does not divide the machine's is interpolated through six samples. Three of them lie
# ahead, so such a converter lags by three machine samples.
_POINTS = 6
_LAG = 3


class Adc:
    """Converts a stream of machine samples, with the same result for any blocks.

    It keeps state, so one serves one run. To convert a window, give it about 50 ms more in front,
    while the filter settles.
    """

    def __init__(self, format: AdcFormat, machine_rate: float) -> None:
        self.format = format
        self.clipped = 0
        """Values that were out of range so far."""
        self._machine_rate = float(machine_rate)
        self._step = 0
        self._resolution = format.resolution
        filtered = format.anti_alias and format.rate < machine_rate
        self._sections = _low_pass(format.rate / machine_rate) if filtered else np.empty((0, 6))
        channels = len(format.full_scales)
        self._filter_state = np.zeros((channels, len(self._sections), 2))
        self._history = np.zeros((_POINTS, channels))
        self.convert(np.empty((0, channels)), 0)  # compiles, before any clock runs

    def convert(self, signals: Floats, steps: int) -> Counts:
        """Return the counts of the next `steps` steps, from the machine's samples of them."""
        first_in = samples_before(self._step, self._machine_rate)
        first_out = samples_before(self._step, self.format.rate)
        self._step += steps
        length = samples_before(self._step, self.format.rate) - first_out
        counts = np.empty((length, len(self._resolution)), np.int32)
        stream = _filter(
            np.ascontiguousarray(signals, np.float64),
            first_in == 0,
            self._sections,
            self._filter_state,
            self._history,
        )
        self.clipped += _sample(
            stream,
            first_in - _POINTS,
            first_out,
            self._machine_rate / self.format.rate,
            self._resolution,
            1 << (self.format.bits - 1),
            self.format.zero,
            counts,
        )
        return counts


@cache
def _low_pass(rate_ratio: float) -> Floats:
    """Return the sections, by the bilinear transform. SciPy's take most of a second to import."""
    k = math.tan(math.pi * ANTI_ALIAS_CORNER * rate_ratio)
    angles = np.arange(ANTI_ALIAS_ORDER - 1, 0, -2) * math.pi / (2 * ANTI_ALIAS_ORDER)
    dampings = 2 * k * np.sin(angles)
    rows = [[k**2, 2 * k**2, k**2, 1 + d + k**2, 2 * k**2 - 2, 1 - d + k**2] for d in dampings]
    return np.array([np.divide(row, row[3]) for row in rows])


@njit(cache=True)
def _filter(
    signals: Floats, at_start: bool, sections: Floats, state: Floats, history: Floats
) -> Floats:
    """Return the last filtered samples of the previous call, then these, filtered."""
    length, channels = signals.shape
    if at_start and length:
        # As if the first value had always stood, so that a steady signal starts with no transient.
        for channel in range(channels):
            x = signals[0, channel]
            history[:, channel] = x
            for s in range(len(sections)):
                b0, b1, b2, _, a1, a2 = sections[s]
                y = x * (b0 + b1 + b2) / (1 + a1 + a2)
                state[channel, s, 0] = y - b0 * x
                state[channel, s, 1] = b2 * x - a2 * y
                x = y
    stream = np.concatenate((history, signals))
    for row in range(_POINTS, _POINTS + length):
        for s in range(len(sections)):
            b0, b1, b2 = sections[s, 0], sections[s, 1], sections[s, 2]
            a1, a2 = sections[s, 4], sections[s, 5]
            for channel in range(channels):
                x = stream[row, channel]
                y = b0 * x + state[channel, s, 0]
                state[channel, s, 0] = b1 * x - a1 * y + state[channel, s, 1]
                state[channel, s, 1] = b2 * x - a2 * y
                stream[row, channel] = y
    history[:] = stream[length:]
    return stream


@njit(cache=True)
def _sample(
    stream: Floats,
    stream_start: int,
    first_out: int,
    stride: float,
    resolution: Floats,
    half_range: int,
    zero: int,
    counts: Counts,
) -> int:
    """Fill `counts` from `stream`, whose first row is machine sample `stream_start`."""
    clipped = 0
    interpolate = stride != math.floor(stride)
    weights = np.ones(_POINTS if interpolate else 1)
    for out in range(len(counts)):
        position = (first_out + out) * stride
        whole = math.floor(position)
        row = whole - stream_start - len(weights) + 1
        if interpolate:
            x = position - whole + _POINTS - 1 - _LAG
            for j in range(_POINTS):
                weights[j] = 1.0
                for m in range(_POINTS):
                    if m != j:
                        weights[j] *= (x - m) / (j - m)
        for channel in range(counts.shape[1]):
            value = 0.0
            for j in range(len(weights)):
                value += weights[j] * stream[min(row + j, len(stream) - 1), channel]
            count = np.rint(value / resolution[channel])
            if not -half_range <= count < half_range:
                clipped += 1
                count = half_range - 1 if count > 0 else -half_range
            counts[out, channel] = int(count) + zero
    return clipped
