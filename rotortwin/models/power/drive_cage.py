"""The cage's asymmetry on a drive, whose controller may hold the current and let the flux swing.

In a healthy cage the current along the rotor's flux is what holds that flux and what changes it,
whatever the controller does. The rest of that current is searched for a line, as on the mains.
"""

import numpy as np

from rotortwin.models.power.cage import HISTORY, NEW_BLOCKS, LineSearch
from rotortwin.models.power.impedance import STATOR_SHARE, Impedance
from rotortwin.models.power.reading import HOP, RATE, Reading
from rotortwin.twin.machine import Floats

_FLUX_SLOPE = 2.0  # of the magnetizing current against the flux, in iron that begins to saturate
_ROTOR_SHARE = 0.32  # of the resistance: the cage's, at the slip of a running motor
_LEAST_ROTOR_RESISTANCE = 0.02  # of the reactance


class DriveCageMeter(LineSearch):
    def __init__(self) -> None:
        super().__init__()
        self._currents = np.zeros((1, 2))

    def add(self, reading: Reading, impedance: Impedance) -> None:
        # Each window is joined on at a block that it shares with the last, so a new estimate of the
        # impedance makes no step.
        currents = _currents(reading, impedance)[-NEW_BLOCKS - 1 :]
        newest = self._currents[-1] + currents[1:] - currents[0]
        self._currents = np.vstack([self._currents, newest])[-HISTORY:]
        self.search(self._currents / reading.voltage, reading, impedance, True)


def _currents(reading: Reading, impedance: Impedance) -> Floats:
    """Return the unexplained current and the torque's, a row for each of the inner blocks."""
    r, x = impedance.resistance, impedance.reactance
    turn = 2 * np.pi * reading.frequency * HOP / RATE
    current = reading.block_admittances * reading.block_voltages
    induced = reading.block_voltages - STATOR_SHARE * r * current
    # The flux is the induced voltage over its own rate of turning and of growth.
    turning = (reading.block_turns[1:] + reading.block_turns[:-1]) / 2
    rate = 1j * turning + np.log(induced[2:] / induced[:-2]) / 2
    flux = induced[1:-1] * turn / rate - x * current[1:-1]
    size = np.abs(flux)
    along = (current[1:-1] * flux.conj() / size)[1:-1]
    rotor = max(_ROTOR_SHARE * r, _LEAST_ROTOR_RESISTANCE * x)
    holding = _FLUX_SLOPE * along.real.mean() * np.log(size[1:-1])
    changing = (size[2:] - size[:-2]) / (2 * turn * rotor)
    return np.column_stack([along.real - holding - changing, along.imag])
