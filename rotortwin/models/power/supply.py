"""Tells a drive from the mains, with nothing but the motor's terminals to go by."""

import numpy as np

from rotortwin.models.power.reading import EXTRAS, HARMONICS, MID_FREQUENCY, Reading

EDGE_ORDERS = np.r_[HARMONICS, EXTRAS[1:]]
EDGES = np.exp(1j * np.radians([115, 65, -28, 180, -135]))
"""The phases of the harmonics that dead time leaves under a current loop, against the current."""
_EDGE_COSINE = 0.55  # within 57° of each
_LEAST_EDGE = 1.5e-4  # of the voltage, at the 17th, which the anti-alias filter nearly takes
_MAINS_REACH = 0.055  # of 50 or 60 Hz
_PROVING_WINDOWS = 3


class DriveSpotter:
    def __init__(self) -> None:
        self._nominal, self._signs = 0.0, 0

    def proves_a_drive(self, reading: Reading) -> bool:
        """Take each window that can be read."""
        self._nominal = self._nominal or (50.0 if reading.frequency < MID_FREQUENCY else 60.0)
        is_off = abs(reading.frequency / self._nominal - 1) > _MAINS_REACH
        self._signs = self._signs + 1 if is_off or _has_edges(reading) else 0
        return self._signs >= _PROVING_WINDOWS


def _has_edges(reading: Reading) -> bool:
    """An inverter's voltage steps where its current passes zero. The mains' harmonics do not."""
    voltages = np.r_[reading.harmonics[:, 0], reading.extras[1:, 0]]
    current = reading.admittance / abs(reading.admittance)
    matched = voltages * (EDGES * current**EDGE_ORDERS).conj()
    in_phase = np.all(matched.real > _EDGE_COSINE * np.abs(voltages))
    return bool(in_phase and abs(voltages[-1]) > _LEAST_EDGE)
