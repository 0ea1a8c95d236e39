"""Brings a machine's samples to a board's rate: the anti-alias filter, and the sampling."""

import math

import numpy as np
from numba import njit

from rotortwin.twin.filters import butterworth
from rotortwin.twin.machine import Floats, samples_before

ANTI_ALIAS_ORDER = 8
ANTI_ALIAS_CORNER = 0.4
"""The Butterworth filter's corner, as a share of the new rate."""

# A rate that does not divide the machine's is interpolated through six samples. Three of them lie
# ahead, so it lags by three machine samples.
_POINTS = 6
_LAG = 3
_LAGRANGE = np.array(
    [1 / math.prod(j - m for m in range(_POINTS) if m != j) for j in range(_POINTS)]
)


class Resampler:
    """Gives the same result for any blocks.

    It keeps state, so one serves one run. To resample a window, give it about 50 ms more in front,
    while the filter settles.
    """

    def __init__(
        self,
        channels: int,
        machine_rate: float,
        rate: float,
        anti_alias: bool = True,
        first_step: int = 0,
    ) -> None:
        self._machine_rate, self._rate = float(machine_rate), rate
        self._step = first_step
        self._sections = np.empty((0, 6))
        if anti_alias and rate < machine_rate:
            self._sections = butterworth(ANTI_ALIAS_ORDER, ANTI_ALIAS_CORNER * rate / machine_rate)
        self._filter_state = np.zeros((channels, len(self._sections), 2))
        self._history = np.zeros((_POINTS, channels))
        self.resample(np.empty((0, channels)), 0)  # compiles, before any clock runs

    def resample(self, signals: Floats, steps: int) -> Floats:
        """Return the samples of the next `steps` steps, from the machine's samples of them."""
        first_in = samples_before(self._step, self._machine_rate)
        first_out = samples_before(self._step, self._rate)
        self._step += steps
        # An array that a kernel returns costs more than the filter of a short block.
        values = np.empty((samples_before(self._step, self._rate) - first_out, signals.shape[1]))
        _resample(
            np.ascontiguousarray(signals, np.float64),
            first_in,
            first_out,
            values,
            self._machine_rate / self._rate,
            self._sections,
            self._filter_state,
            self._history,
        )
        return values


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
def _resample(
    signals: Floats,
    first_in: int,
    first_out: int,
    values: Floats,
    stride: float,
    sections: Floats,
    state: Floats,
    history: Floats,
) -> None:
    stream = _filter(signals, first_in == 0, sections, state, history)
    interpolate = stride != math.floor(stride)
    weights = np.ones(_POINTS if interpolate else 1)
    for out in range(len(values)):
        position = (first_out + out) * stride
        whole = math.floor(position)
        row = whole - first_in + _POINTS - len(weights) + 1
        if interpolate:
            x = position - whole + _POINTS - 1 - _LAG
            for j in range(_POINTS):
                weights[j] = _LAGRANGE[j]
                for m in range(_POINTS):
                    if m != j:
                        weights[j] *= x - m
        for channel in range(values.shape[1]):
            value = 0.0
            for j in range(len(weights)):
                value += weights[j] * stream[min(row + j, len(stream) - 1), channel]
            values[out, channel] = value
