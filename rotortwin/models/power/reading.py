"""What one window of three currents and three voltages says.

A phasor of order h is taken against the h-th power of the voltage's fundamental, so time drops out.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rotortwin.models.signals import CLARKE, Complexes, hann
from rotortwin.twin.machine import Floats

RATE = 2000
WINDOW = 800
PERIOD = 400
BLOCK = 160
HOP = 40
BLOCKS = (WINDOW - BLOCK) // HOP + 1
"""For the C, which gets every constant here."""
HARMONICS = np.array([-5, 7])
"""Orders of the space vector. Higher ones meet the rotor's slot harmonics."""
EXTRAS = np.array([3, -11, 13, -17])
"""Orders that are of use only on a drive."""
RIPPLES = np.arange(4, 26)
"""Bins of 2.5 Hz either side of the fundamental. A rotor turns at one of these frequencies."""
TAPER = hann(WINDOW)
BLOCK_TAPER = hann(BLOCK)

MID_FREQUENCY = 55.0
FREQUENCY_REACH = 10.0
LEAST_FREQUENCY = 12.0
MOST_FREQUENCY = 70.0
"""Of a drive. Below, a block cannot part the two sequences. Above, the air gap is out of view."""
_LAG = 4  # samples
_STEADY_VOLTAGE = 0.025
_LEAST_FUNDAMENTAL = 0.5  # of the power
_SAMPLES = np.arange(WINDOW)
_ORDERS = np.r_[1, -1, HARMONICS, -HARMONICS, EXTRAS]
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
    extras: Complexes
    above: Complexes
    below: Complexes
    """At each of `RIPPLES`."""
    block_voltages: Floats
    block_admittances: Complexes
    """The fundamental's course through the window."""
    block_turns: Floats
    """The angle by which the voltage turns from each block to the next."""
    direct_current: float
    """Over the positive sequence."""
    backward: bool
    """The phases came in the order a, c, b, and the rest is as if b and c changed places."""

    @property
    def suits_mains(self) -> bool:
        return abs(self.frequency - MID_FREQUENCY) <= FREQUENCY_REACH

    @property
    def voltage_change(self) -> float:
        return float(self.block_voltages.max() / self.block_voltages.min() - 1)

    @property
    def frequency_change(self) -> float:
        return float(np.ptp(self.block_turns) / self.block_turns.mean())

    @property
    def is_steady(self) -> bool:
        return self.voltage_change < _STEADY_VOLTAGE


def read(window: Floats) -> Reading | None:
    """Return None unless a supply of 45 to 65 Hz stands out in the voltages and the currents."""
    found = _read_near(_vectors(window), math.tau * MID_FREQUENCY / RATE)
    return found if found and found.suits_mains else None


def read_drive(window: Floats) -> Reading | None:
    """As `read`, from `LEAST_FREQUENCY` to `MOST_FREQUENCY`."""
    vectors = _vectors(window)
    voltage = vectors.alternating[:, 0]
    if not (power := TAPER @ np.abs(voltage) ** 2) > 0:
        return None
    # Both sequences move as far in a given time, so an unbalance does not bias this first guess.
    moved = TAPER[_LAG // 2 : -_LAG // 2] @ np.abs(voltage[_LAG:] - voltage[:-_LAG]) ** 2
    found = _read_near(vectors, 2 * math.asin(min(math.sqrt(moved / power) / 2, 1)) / _LAG)
    return found if found and LEAST_FREQUENCY <= found.frequency <= MOST_FREQUENCY else None


class _Vectors(NamedTuple):
    alternating: Complexes
    direct_current: float
    backward: bool


def _vectors(window: Floats) -> _Vectors:
    vectors = np.column_stack([window[:, 3:] @ CLARKE, window[:, :3] @ CLARKE])
    means = TAPER @ vectors
    vectors -= means
    backward = bool(np.vdot(vectors[:-1, 0], vectors[1:, 0]).imag < 0)
    return _Vectors(vectors.conj() if backward else vectors, abs(means[1]), backward)


def _read_near(given: _Vectors, step: float) -> Reading | None:
    """`step` is a guess at the angle from one sample to the next."""
    vectors = given.alternating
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
    voltage = float(abs(phasors[0, 0]))
    beside = _BESIDE @ (tapered * carriers[0, :, None]) / phasors[0, 0]
    phasors /= voltage * (phasors[0, 0] / voltage) ** _ORDERS[:, None]
    return Reading(
        frequency,
        voltage,
        complex(phasors[0, 1]),
        phasors[1],
        phasors[2 : 2 + len(HARMONICS)],
        phasors[2 + len(HARMONICS) : -len(EXTRAS)],
        phasors[-len(EXTRAS) :],
        beside[: len(RIPPLES)],
        beside[len(RIPPLES) :],
        np.abs(blocks[:, 0]),
        blocks[:, 1] / blocks[:, 0],
        step * HOP + np.angle(blocks[1:, 0] / blocks[:-1, 0] * np.exp(-1j * step * HOP)),
        given.direct_current / (voltage * abs(phasors[0, 1])),
        given.backward,
    )


def _blocks(vectors: Complexes, step: float) -> Complexes:
    carrier = BLOCK_TAPER * np.exp(-1j * step * np.arange(BLOCK))
    return sliding_window_view(vectors, BLOCK, axis=0)[::HOP] @ carrier
