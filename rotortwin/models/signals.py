"""What the methods share to turn three phases into a space vector, and to taper a window."""

import math

import numpy as np
from numpy.typing import NDArray

from rotortwin.twin.machine import Floats

Complexes = NDArray[np.complex128]

LINE_AXES = np.exp(1j * math.tau / 3 * np.arange(3))
CLARKE = 2 / 3 * LINE_AXES
"""Three phase values times this give their space vector, whose length is their peak."""


def hann(length: int) -> Floats:
    """Return a periodic Hann window that adds up to one."""
    return (1 - np.cos(math.tau * np.arange(length) / length)) / length
