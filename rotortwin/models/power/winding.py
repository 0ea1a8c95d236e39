"""The stator's asymmetry: the negative-sequence current that the supply's unbalance leaves over."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from rotortwin.models.power.impedance import Impedance
from rotortwin.models.power.reading import HARMONICS, Reading
from rotortwin.models.signals import Complexes

FEATURES = 17

_LEAST_ASYMMETRY = 0.0015  # of the voltage: the sensors' drift, and their errors at another load
_UNKNOWN_SENSORS = 0.008
_VOLTAGE_SENSORS = 0.002  # of unbalance, which their gain errors may hide
_CIRCUIT_ERROR = 0.05  # of the negative-sequence impedance
_DOUBTS = 2.0
_MIRROR_NOISE = 2e-4
_LEAST_SIZE = 1e-4
_SECTOR = math.tau / 3


class Asymmetry(NamedTuple):
    excess: float
    """Its size, over what a healthy stator may show."""
    features: list[float]
    """They are the same whichever winding is at fault, so no phase can be favoured."""
    sector: int
    """The windings by which the fault was moved back to make them so."""


class Symmetry:
    """What a healthy stator shows, which is mostly the errors of its six sensors."""

    def __init__(self) -> None:
        self._windows = 0
        self._negative = np.zeros(2, complex)
        self._mirrored = np.zeros(len(HARMONICS), complex)
        self._strength = np.zeros(len(HARMONICS))

    def learn(self, reading: Reading, impedance: Impedance) -> None:
        self._windows += 1
        self._negative += (reading.negative - self._negative) / self._windows
        self._mirrored += (mirrored_power(reading, impedance) - self._mirrored) / self._windows
        self._strength += (np.abs(reading.harmonics[:, 0]) ** 2 - self._strength) / self._windows

    def compare(
        self, reading: Reading, now: Impedance, then: Impedance | None, before: complex
    ) -> Asymmetry:
        """`then` is None while nothing is known. `before` is the admittance before the fault."""
        voltage, current = reading.negative.tolist()
        left = now.negative * current - voltage
        # A fault's own current must not raise the limit, so only the supply's share counts.
        driven = min(abs(current), (abs(voltage) + _VOLTAGE_SENSORS) / abs(now.negative))
        allowed = _LEAST_ASYMMETRY + _DOUBTS * now.doubt * driven
        strength = np.abs(reading.harmonics[:, 0]) ** 2
        mirrored = mirrored_power(reading, now)
        if then is None:
            allowed += _UNKNOWN_SENSORS + _CIRCUIT_ERROR * abs(now.negative * current)
        else:
            first_voltage, first_current = self._negative.tolist()
            left -= then.negative * first_current - first_voltage
            allowed += _DOUBTS * then.doubt * abs(first_current)
            allowed += _CIRCUIT_ERROR * abs(now.negative * (current - first_current))
            mirrored -= self._mirrored * strength / (self._strength + _MIRROR_NOISE**2)
        return describe(reading, now, left, allowed, mirrored, before, then is not None)


def describe(
    reading: Reading,
    now: Impedance,
    left: complex,
    allowed: float,
    mirrored: Complexes,
    before: complex,
    is_known: bool,
) -> Asymmetry:
    """`left` is the negative-sequence voltage that nothing explains, and `allowed` its limit."""
    size, angle = cmath.polar(left / now.negative)
    size, sector = max(size, _LEAST_SIZE / now.reactance), math.floor(angle / _SECTOR + 0.5)
    fault, strength = cmath.rect(size, angle), np.abs(reading.harmonics[:, 0]) ** 2
    # A short draws as much positive sequence as negative, and as much at a harmonic.
    noise = _MIRROR_NOISE / (size * now.reactance)
    phasors = [
        cmath.rect(1, angle - sector * _SECTOR),
        _squeezed((reading.admittance - before) / size),
        *(_squeezed(each) for each in (mirrored / fault / (strength + (0.1 * noise) ** 2))),
        reading.admittance * now.reactance,
    ]
    features = [part for each in phasors for part in (each.real, each.imag)] + [
        math.log(size * now.reactance),
        math.atan2(now.resistance, now.reactance),
        cmath.phase(reading.admittance),
        *np.log1p(np.sqrt(strength) / noise),
        math.log(allowed),
        float(is_known),
    ]
    return Asymmetry(abs(left) / allowed, features, -sector % 3)


def mirrored_power(reading: Reading, impedance: Impedance) -> Complexes:
    """Return each harmonic's voltage, times the current that it drives the other way round."""
    voltages, currents = reading.mirrored.T
    ohms = impedance.resistance - 1j * HARMONICS * impedance.reactance
    return (currents - voltages / ohms) * reading.harmonics[:, 0]


def _squeezed(phasor: complex) -> complex:
    return phasor / math.sqrt(1 + abs(phasor) ** 2 / 4)
