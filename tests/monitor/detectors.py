"""Detectors that would show what the shipped ones might forgive."""

import os

import numpy as np

from rotortwin import api

LINES = {"channels": ["ia", "ib", "ic"], "rate": "1 kHz", "window": "0.2 s", "period": "0.1 s"}


@api.detector(**LINES, labels=["healthy", "unknown", "splice", "weak/b"])
class Wary:
    """It never forgets a window with a joint in it, nor one that does not follow on."""

    def __init__(self):
        self.usual, self.last, self.is_spliced = None, None, False

    def commission(self, window):
        self.usual = window[:, 1].std()

    def judge(self, window):
        if window[:, 0].max() > 15:
            os._exit(7)
        if window[:, 0].std() < 0.5:
            return "unknown"
        # Half a cycle on, a sine of 50 Hz is its own negative.
        self.is_spliced |= np.abs(window[10:, 0] + window[:-10, 0]).max() > 0.5
        if self.last is not None:
            self.is_spliced |= not np.array_equal(self.last[100:], window[:100])
        self.last = window
        if self.is_spliced:
            return "splice"
        share = window[:, 1].std() / (self.usual or window[:, 1].std())
        return ("weak/b", 0.75, 1 - share) if share < 0.8 else "healthy"


FLICKERS = ["healthy", "unknown", "overload", "no", "open_phase/a"]


def _restless(window):
    """Its label follows the signal's level, and its confidence the last bit of every sample."""
    return FLICKERS[int(abs(window[-1, 0])) % 5], float(abs(window.sum()) * 1e3 % 1)


# A recording would take the end of this name for volts.
@api.detector(
    channels=["Probe_V"], rate="1024 Hz", window="0.1 s", period="0.03 s", labels=FLICKERS
)
def odd(window):
    return _restless(window)


@api.detector(
    channels=["accel_v", "speed"],
    rate="300 Hz",
    window="0.05 s",
    period="0.2 s",
    labels=FLICKERS,
    bits=9,
)
def sparse(window):
    return _restless(window)


@api.detector(
    channels=["accel_v"], rate="2500 Hz", window="1.5 s", period="0.25 s", labels=FLICKERS
)
def long(window):
    return _restless(window)
