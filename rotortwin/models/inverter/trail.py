"""What the currents' space vector has lately done, by the way it went and not by the clock.

Lengths are shares of the vector's recent peak, so neither speed nor scale matters. A healthy
cycle is 2π long. The six directions are those in which the six switches drive the vector.
"""

import math

import numpy as np
from numba import njit

from rotortwin.twin.machine import Floats

RATE = 1000
DIRECTIONS = 6
SLACK = 0.15
"""The vector drags a point behind it on a string this long, so that noise covers no way."""
REST_BAND = 0.15
"""A line rests while its current stays within this of zero."""
PEAK_FADE = 0.05
"""For each length of way."""
PEAK_LEAK, SUM_LEAK, MOTION_LEAK = 0.0025, 0.001, 0.003
"""For each sample."""
FULL_MOTION = 2.0
LEAST_WAY, LEAST_TIME = 0.05, 0.1
"""A stage that holds little fades to nothing, where its means would be of noise."""
LEAST_PEAK = 1e-15
REACHES = (1.5, 2.5, 4.0, 8.0)
"""The way for which each stage keeps a sample, on average, before it hands it to the next."""
STAGES = len(REACHES)

# A stage's sums. The first four have a column for each direction.
WAVE_BY_WAY, REST_BY_WAY, WAVE_BY_TIME, REST_BY_TIME = range(0, 4 * DIRECTIONS, DIRECTIONS)
SWEEP, BEND, WAY, TIME = range(4 * DIRECTIONS, 4 * DIRECTIONS + 4)
SUMS = TIME + 1
FEATURES = STAGES * SUMS

AXES = np.exp(1j * math.tau / DIRECTIONS * np.arange(DIRECTIONS))
_STATE = np.dtype(
    [
        *((name, np.complex128) for name in ("last", "dragged", "heading")),
        *((name, np.float64) for name in ("peak", "motion")),
        ("sums", np.float64, (STAGES, SUMS)),
    ]
)
PROGRESS = np.dtype([(name, np.float64) for name in ("way", "motion", "size", "peak")])
"""Of a window: the way that it covered, and the rest as they were at its end."""


def _view(direction: int) -> np.ndarray:
    columns = np.arange(FEATURES).reshape(STAGES, SUMS)
    for first in range(0, SWEEP, DIRECTIONS):
        group = slice(first, first + DIRECTIONS)
        columns[:, group] = np.roll(columns[:, group], -direction, axis=1)
    return columns.ravel()


VIEWS = np.array([_view(direction) for direction in range(DIRECTIONS)])
"""The order of the features as each direction sees them, with its own columns first."""


class Trail:
    def __init__(self) -> None:
        self._state = np.zeros(1, _STATE)

    def follow(self, windows: Floats) -> tuple[Floats, np.ndarray]:
        """Return the features and the `PROGRESS` after each window of three line currents."""
        features, progress = np.empty((len(windows), FEATURES)), np.zeros(len(windows), PROGRESS)
        _follow(self._state, np.array(windows, np.float64, order="C"), features, progress)
        return features, progress


@njit(cache=True)
def _follow(states: np.ndarray, windows: Floats, features: Floats, progress: np.ndarray) -> None:
    state, sample = states[0], np.empty(SUMS)
    for index in range(len(windows)):
        done = progress[index]
        for a, b, c in windows[index]:
            vector = complex((2 * a - b - c) / 3, (b - c) / math.sqrt(3))
            _measure(state, vector, sample)
            way = sample[WAY]
            _hand_on(state.sums, sample)
            state.motion = min(state.motion * (1 - MOTION_LEAK) + way, FULL_MOTION)
            state.peak *= 1 - PEAK_LEAK - PEAK_FADE * way
            done.way += way
        done.motion, done.size, done.peak = state.motion, abs(state.last), state.peak
        _describe(state.sums, features[index])


@njit(cache=True)
def _measure(state: np.record, vector: complex, sample: Floats) -> None:
    """Move on to a vector, and fill `sample` with what it adds to the sums."""
    if state.peak == 0:
        state.last = state.dragged = vector
    state.peak = max(state.peak, abs(vector), LEAST_PEAK)
    now, before = vector / state.peak, state.last / state.peak
    string = now - state.dragged / state.peak
    way = max(abs(string) - SLACK, 0.0)
    heading = string / max(abs(string), SLACK)
    for k in range(DIRECTIONS):
        seen, earlier = now * AXES[k].conjugate(), before * AXES[k].conjugate()
        wave = max(seen.real, 0.0)
        # The two other lines must carry current, or this one's rest says nothing of its switches.
        nearness = max(1 - max(abs(seen.real), abs(earlier.real)) / REST_BAND, 0.0)
        rest = nearness * max(seen.imag, 0.0)
        sample[WAVE_BY_WAY + k], sample[WAVE_BY_TIME + k] = way * wave, wave
        sample[REST_BY_WAY + k], sample[REST_BY_TIME + k] = way * rest, rest
    sample[SWEEP] = way * (heading * now.conjugate()).imag
    sample[BEND] = way * (1 - (heading * state.heading.conjugate()).real)
    sample[WAY], sample[TIME] = way, 1.0
    state.dragged += way * state.peak * heading
    state.last, state.heading = vector, heading


@njit(cache=True)
def _hand_on(sums: Floats, sample: Floats) -> None:
    """Pour a sample into the first stage, and some of each stage into the next."""
    way = sample[WAY]
    for stage in range(STAGES):
        share = way / (way + REACHES[stage]) + SUM_LEAK
        for column in range(SUMS):
            poured = share * sums[stage, column]
            sums[stage, column] += sample[column] - poured
            sample[column] = poured


@njit(cache=True)
def _describe(sums: Floats, features: Floats) -> None:
    for stage in range(STAGES):
        own, out = sums[stage], features[stage * SUMS :]
        way, time = own[WAY] + LEAST_WAY, own[TIME] + LEAST_TIME
        for column in range(TIME):
            out[column] = own[column] / (time if WAVE_BY_TIME <= column < SWEEP else way)
        out[WAY] = math.sqrt(own[WAY] / time)
        out[TIME] = way / REACHES[stage]
