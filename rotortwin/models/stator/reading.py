"""What one window of three line currents says of their fundamental."""

import math
from typing import NamedTuple

import numpy as np

from rotortwin.models.signals import CLARKE, hann
from rotortwin.twin.machine import Floats

RATE = 1000
WINDOW = 400
PERIOD = 100
TAPER = hann(WINDOW)

TURN = -1j * math.tau * np.arange(WINDOW) / WINDOW
_SUPPLY_BINS = np.arange(7, 50)  # of 2.5 Hz each
SEARCHED = np.concatenate([_SUPPLY_BINS, -_SUPPLY_BINS])
# The negative sequence, then the nearest bins that the taper keeps free of it.
AROUND = np.exp(np.outer([0, -4, -3, -2, 2, 3, 4], TURN))
_LEAST_FUNDAMENTAL = 0.25  # of the power


class Reading(NamedTuple):
    frequency: float
    level: float
    """The peak of the positive sequence, in the currents' own unit."""
    ratio: complex
    """Negative over positive sequence."""
    noise: float
    """The spectrum's floor beside the negative sequence, over `level`."""
    reversed: bool
    """The order is a, c, b. The rest is then as if lines b and c were swapped."""


def read(window: Floats) -> Reading | None:
    """Return None if no supply of 17.5 to 122.5 Hz stands out, as when the motor is off."""
    currents = window - window.mean(axis=0)
    vector = currents @ (CLARKE * _polarity(currents))
    tapered = vector * TAPER
    spectrum = np.abs(np.fft.fft(tapered))
    peak = int(SEARCHED[spectrum[SEARCHED].argmax()])
    below, top, above = spectrum[peak - 1 : peak + 2]
    if not top > 0:
        return None
    cycles = abs(peak + 2 * (above - below) / (below + 2 * top + above))  # exact for this taper
    forward = tapered.conj() if peak < 0 else tapered
    carrier = np.exp(cycles * TURN)
    positive = complex(forward @ carrier)
    level = abs(positive)
    if not level**2 > _LEAST_FUNDAMENTAL * np.vdot(vector, tapered).real:
        return None
    around = AROUND @ (forward.conj() * carrier) / positive
    noise = math.sqrt(np.vdot(around[1:], around[1:]).real / (len(around) - 1))
    return Reading(float(cycles * RATE / WINDOW), level, complex(around[0]), noise, peak < 0)


def _polarity(currents: Floats) -> Floats:
    """Return -1 for a sensor that is clamped on backwards: it rises with the other two's sum."""
    products = currents.T @ currents
    with_the_others = products.sum(axis=0) - products.diagonal()
    signs = np.ones(3)
    if with_the_others.max() > 0:
        signs[with_the_others.argmax()] = -1
    return signs
