"""An open line on a drive, from the samples themselves.

The drive may pull the motor out of step or stall it, and then no fundamental can be read.
"""

import numpy as np

from rotortwin.models.power.reading import PERIOD, Reading
from rotortwin.twin.machine import Floats

_DEAD = 0.1  # of the other lines' current, or of the running motor's
_LIVE = 0.15  # of the running motor's voltage
_ONE_AXIS = 1.6  # a voltage along one line is twice that of the others


class LineWatch:
    def __init__(self) -> None:
        self._voltage = self._current = 0.0

    def follow(self, reading: Reading) -> None:
        self._voltage, self._current = reading.voltage, abs(reading.admittance) * reading.voltage

    def open_line(self, window: Floats) -> int | None:
        """Return the channel that has a voltage and no current, once the motor has run."""
        latest = window[-PERIOD:]
        phases = latest[:, 3:] - latest[:, 3:].mean(axis=1, keepdims=True)
        currents, voltages = (np.sqrt(np.mean(x**2, axis=0)) for x in (latest[:, :3], phases))
        if currents.max() > _DEAD * self._current:
            line = int(np.argmin(currents))
            is_open = currents[line] < _DEAD * currents.max()
        else:
            # A current loop that has stalled the motor ends by pushing on the open line alone.
            line = int(np.argmax(voltages))
            is_open = 2 * voltages[line] > _ONE_AXIS * (voltages.sum() - voltages[line])
        return line if is_open and voltages[line] > _LIVE * self._voltage > 0 else None
