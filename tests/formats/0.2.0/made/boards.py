"""The detectors with which the stored folders were made."""

import numpy as np

from rotortwin import api

LINES = {"channels": ["ia", "ib", "ic"], "rate": "500 Hz", "window": "0.2 s"}


@api.detector(**LINES, labels=["healthy", "overload"])
def relay(window):
    """It trips at 3.5 A, and recloses once the current has gone."""
    current = np.sqrt(np.mean(window**2))
    if current < 0.5:
        return "healthy", api.RECLOSE
    return ("overload", api.TRIP) if current > 3.5 else "healthy"


@api.detector(**LINES, labels=["healthy", "open_phase/b"])
class Balance:
    usual = None

    def commission(self, window):
        self.usual = window[:, 1].std()

    def judge(self, window):
        share = window[:, 1].std() / (self.usual or window[:, 1].std())
        return ("open_phase/b", 0.75, 1 - share) if share < 0.2 else "healthy"
