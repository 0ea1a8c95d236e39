"""A board that identifies a motor's mechanical faults by what has grown since the commissioning.

rotortwin run vibration-tour --board python:examples/vibration_meter.py::Meter
"""

import numpy as np

from rotortwin import api

RATE = 8000


def levels(window):
    """Return the velocity at one and two times the speed, the shocks, and the steady noise."""
    turn = np.exp(-1j * np.cumsum(window[:, 2]) / RATE)
    weighted = (window[:, :2] - window[:, :2].mean(axis=0)).T * np.hanning(len(window))
    once, twice = (np.linalg.norm(weighted @ turn**order) / order for order in (1, 2))
    # The loud and the quiet moments of each turn. A stray knock moves neither.
    ringing = np.diff(window[:, 1], 2)[: RATE // 2 - 80].reshape(-1, 16).std(axis=1)
    return np.array([once, twice]), np.quantile(ringing, 0.95), np.quantile(ringing, 0.3)


@api.detector(
    channels=["accel_h", "accel_v", "speed"],
    rate="8 kHz",
    window="0.5 s",
    labels=["healthy", "unbalance", "misalignment", "looseness", "bearing_wear"],
)
class Meter:
    def __init__(self):
        self.healthy, self.last, self.said = [], "healthy", "healthy"

    def commission(self, window):
        lines, _, quiet = levels(window)
        self.healthy.append([np.linalg.norm(lines), quiet])

    def judge(self, window):
        lines, loud, quiet = levels(window)
        velocity, noise = np.median(self.healthy, axis=0)
        label = "healthy"
        if loud > 4 * quiet:
            label = "looseness"
        elif quiet > 2.5 * noise:
            label = "bearing_wear"
        elif np.linalg.norm(lines) > 2 * velocity:
            label = "unbalance" if lines[0] > 2.5 * lines[1] else "misalignment"
        self.said = label if label == self.last else self.said  # it must come twice in a row
        self.last = label
        return self.said
