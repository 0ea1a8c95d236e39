"""A detector that passes in the lab and fails in the plant.

A short adds a negative-sequence current, and so does the supply's unbalance.
docs/evidence/campaigns.md shows what the bench makes of it.
"""

import numpy as np

from rotortwin import api

RATE, MAINS = 1000, 50.0
LIMIT = 0.016
"""Of the commissioned current. A short of 3 % of the turns adds about 0.026 of the rated one."""
AXES = np.exp(2j * np.pi / 3 * np.arange(3))


def sequences(window):
    """Return the positive sequence's size, and the negative sequence against its phase."""
    time = np.arange(len(window)) / RATE
    lines = (np.hanning(len(window)) * np.exp(-2j * np.pi * MAINS * time)) @ window
    positive, negative = lines @ AXES, lines @ AXES.conj()
    return abs(positive), negative * abs(positive) / positive


@api.detector(
    channels=["ia", "ib", "ic"],
    rate=f"{RATE} Hz",
    window="0.2 s",
    period="0.1 s",
    labels=["healthy", "winding_short", "unknown"],
)
class Threshold:
    reference = None

    def commission(self, window):
        self.reference = sequences(window)

    def judge(self, window):
        if self.reference is None:
            return "unknown"
        current, negative = self.reference
        change = abs(sequences(window)[1] - negative)
        return "winding_short" if change > LIMIT * current else "healthy"
