"""A window's envelope spectrum, in step with the shaft, as heights over its own floor."""

import math
from typing import NamedTuple

import numpy as np

from rotortwin.models.signals import hann
from rotortwin.twin.machine import Floats

RATE = 12_000
WINDOW = 12_000
PERIOD = 6_000
BAND = (2000.0, 5600.0)
TAPS = 48
POINTS = 4096
"""Of the envelope, evenly spaced in the shaft's angle."""
LOUDEST = 3.0
"""Of the envelope's root, over its mean."""
FEWEST_TURNS = 7.0
"""In a window. With fewer, the lines of one fault run into each other."""
MOST_TURNS = 200.0
REACH = 40
"""Bins to each side, from which the floor is taken."""
STANDS_OUT = 6.0
"""In dB. A bin counts for no more than this towards the floor."""
_TAPER = hann(POINTS)
_LEAST_POWER = 1e-12
_MOST_GAIN = 32_000  # times a swing of 16 bits, it fits a signed sum of 32


def _band_filter() -> Floats:
    """Return the real and the imaginary taps. They pass the band's positive frequencies only.

    They are whole numbers, so that a board with no floating-point unit keeps up.
    """
    offsets, (low, high) = np.arange(TAPS) - (TAPS - 1) / 2, BAND
    taps = np.sinc((high - low) / RATE * offsets) * np.kaiser(TAPS, 7.0)
    angles = math.pi * (low + high) / RATE * offsets
    pairs = np.column_stack([taps * np.cos(angles), taps * np.sin(angles)])
    return np.rint(pairs * _MOST_GAIN / np.abs(pairs).sum(axis=0).max())


FILTER = _band_filter()


class Spectrum(NamedTuple):
    heights: Floats
    """In dB. A bin is one cycle in the window."""
    turns: float
    """Of the shaft in the window, which are the bins of one order."""
    seconds: float


def analyse(window: Floats) -> Spectrum | None:
    """Take the columns acceleration and speed. Return None for a slow shaft or a dead sensor."""
    acceleration, span = window[:, 0] - window[:, 0].mean(), len(window) - TAPS + 1
    angles = np.cumsum(np.abs(window[TAPS // 2 :, 1][:span]))
    turns = float(angles[-1]) / (math.tau * RATE)
    if not (FEWEST_TURNS <= turns <= MOST_TURNS and np.ptp(window[:, 0])):
        return None
    starts = np.searchsorted(angles, (np.arange(POINTS) + 0.5) * angles[-1] / POINTS)
    in_band = np.lib.stride_tricks.sliding_window_view(acceleration, TAPS)[starts] @ FILTER
    # The root and the limit keep one knock from burying a second of small impacts.
    envelope = np.sqrt(np.hypot(*in_band.T))
    envelope = np.minimum(envelope, LOUDEST * envelope.mean())
    lines = np.fft.rfft((envelope / envelope.mean() - 1) * _TAPER)[: POINTS // 2]
    levels = 10 * np.log10(np.abs(lines) ** 2 + _LEAST_POWER)
    floor = _mean_around(np.minimum(levels, _mean_around(levels) + STANDS_OUT))
    return Spectrum(levels - floor, turns, span / RATE)


def _mean_around(levels: Floats) -> Floats:
    sums, bins = np.r_[0.0, np.cumsum(levels)], np.arange(len(levels))
    first, end = np.maximum(bins - REACH, 0), np.minimum(bins + REACH + 1, len(levels))
    return (sums[end] - sums[first]) / (end - first)
