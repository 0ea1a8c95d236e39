"""What one window of three currents and three voltages says.

A phasor of order h is taken against the h-th power of the voltage's fundamental, so time drops out.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rotortwin.twin.machine import Floats

Complexes = NDArray[np.complex128]

RATE = 2000
WINDOW = 800
PERIOD = 400
BLOCK = 160
HOP = 40
BLOCKS = (WINDOW - BLOCK) // HOP + 1
HARMONICS = np.array([-5, 7])
"""Orders of the space vector. Higher ones meet the rotor's slot harmonics."""
RIPPLES = np.arange(4, 26)
"""Bins of 2.5 Hz either side of the fundamental. A rotor turns at one of these frequencies."""
TAPER = (1 - np.cos(math.tau * np.arange(WINDOW) / WINDOW)) / WINDOW
BLOCK_TAPER = (1 - np.cos(math.tau * np.arange(BLOCK) / BLOCK)) / BLOCK

MID_FREQUENCY = 55.0
FREQUENCY_REACH = 10.0
_STEADY_VOLTAGE = 0.025
_LEAST_FUNDAMENTAL = 0.5  # of the power
_CLARKE = 2 / 3 * np.exp(1j * math.tau / 3 * np.arange(3))
_SAMPLES = np.arange(WINDOW)
_ORDERS = np.r_[1, -1, HARMONICS, -HARMONICS]
_BESIDE = np.exp(-1j * math.tau / WINDOW * np.outer(np.r_[RIPPLES, -RIPPLES], _SAMPLES))


@dataclass(frozen=True, eq=False)
class Reading:
    """Each array's last axis is a voltage and a current, in shares of `voltage` and in siemens."""

    frequency: float
    voltage: float
    """The peak of the positive sequence."""
    admittance: complex
    """Of the positive sequence."""
    negative: Complexes
    harmonics: Complexes
    mirrored: Complexes
    """At each harmonic's frequency, but turning the other way: none in a symmetrical motor."""
    above: Complexes
    below: Complexes
    """At each of `RIPPLES`."""
    block_voltages: Floats
    block_admittances: Complexes
    """The fundamental's course through the window."""
    backward: bool
    """The phases came in the order a, c, b, and the rest is as if b and c changed places."""

    @property
    def voltage_change(self) -> float:
        return float(self.block_voltages.max() / self.block_voltages.min() - 1)

    @property
    def is_steady(self) -> bool:
        return self.voltage_change < _STEADY_VOLTAGE


def read(window: Floats) -> Reading | None:
    """Return None unless a supply of 45 to 65 Hz stands out in the voltages and the currents."""
    vectors = np.column_stack([window[:, 3:] @ _CLARKE, window[:, :3] @ _CLARKE])
    vectors -= TAPER @ vectors
    backward = bool(np.vdot(vectors[:-1, 0], vectors[1:, 0]).imag < 0)
    vectors = vectors.conj() if backward else vectors
    step = math.tau * MID_FREQUENCY / RATE
    for _ in range(2):
        blocks = _blocks(vectors, step)
        advance = np.vdot(blocks[:-1, 0], blocks[1:, 0]) * np.exp(-1j * step * HOP)
        step += float(np.angle(advance)) / HOP
    frequency, tapered = step * RATE / math.tau, vectors * TAPER[:, None]
    carriers = np.exp(-1j * step * _SAMPLES) ** _ORDERS[:, None]
    phasors = carriers @ tapered
    fundamental = np.sum(np.abs(phasors[:2]) ** 2, axis=0)
    stands_out = np.all(fundamental > _LEAST_FUNDAMENTAL * TAPER @ np.abs(vectors) ** 2)
    if not (stands_out and blocks[:, 0].all() and phasors[0].all()):
        return None
    if abs(frequency - MID_FREQUENCY) > FREQUENCY_REACH:
        return None
    voltage = float(abs(phasors[0, 0]))
    beside = _BESIDE @ (tapered * carriers[0, :, None]) / phasors[0, 0]
    phasors /= voltage * (phasors[0, 0] / voltage) ** _ORDERS[:, None]
    return Reading(
        frequency,
        voltage,
        complex(phasors[0, 1]),
        phasors[1],
        phasors[2 : 2 + len(HARMONICS)],
        phasors[2 + len(HARMONICS) :],
        beside[: len(RIPPLES)],
        beside[len(RIPPLES) :],
        np.abs(blocks[:, 0]),
        blocks[:, 1] / blocks[:, 0],
        backward,
    )


def _blocks(vectors: Complexes, step: float) -> Complexes:
    carrier = BLOCK_TAPER * np.exp(-1j * step * np.arange(BLOCK))
    return sliding_window_view(vectors, BLOCK, axis=0)[::HOP] @ carrier
