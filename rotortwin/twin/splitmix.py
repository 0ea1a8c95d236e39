"""Random numbers for compiled kernels, from SplitMix64. NumPy's take a tenth of a step."""

import math

import numpy as np
from numba import njit

GAMMA = np.uint64(0x9E3779B97F4A7C15)
"""Add it to a counter for each new word."""


@njit(cache=True, inline="always")
def mixed(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@njit(cache=True, inline="always")
def uniform(word: np.uint64) -> float:
    """Return a number above 0, and up to 1."""
    return float((word >> np.uint64(11)) + np.uint64(1)) * 2.0**-53


@njit(cache=True)
def nearly_normal(word: np.uint64) -> float:
    """Return the sum of a word's four quarters, with a deviation of one."""
    total = 0
    for shift in range(0, 64, 16):
        total += int(np.uint16(word >> np.uint64(shift)))
    return (total - 2 * 0xFFFF) * (math.sqrt(3) / 0x10000)
