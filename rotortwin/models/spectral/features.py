"""The network's inputs: a window's spectrum less its healthy reference, in size and in phase.

Every current is a share of the reference's fundamental, so the motor's size drops out.
"""

import cmath
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rotortwin.models.dense import Singles
from rotortwin.models.signals import Complexes
from rotortwin.models.spectral.spectrum import SIDEBANDS, Analysis, Spectrum
from rotortwin.twin.machine import Floats

FLOOR = 5e-4
"""Above this share a level grows as a logarithm. Below it, in the noise, it fades."""
BIN_WEIGHT = 0.05
"""Most bins hold noise, which a network would learn by heart if they were as loud as the rest."""

# The current falls as its lag grows, at about this rate: where the search for the lag begins.
_LAG_PER_LOG_CURRENT = -0.85
LAG_SEARCH = np.radians(0.25) * np.arange(-120, 121)
_PULL = 2.5e-6  # towards that guess, so that it stands on a supply with no harmonics
_LEAST_HARMONIC = 5e-4


def feature_count(analysis: Analysis) -> int:
    reals = 2 * analysis.bins + 1 + 6 * analysis.orders + 14
    return reals + 2 * (4 + 3 * len(SIDEBANDS) + len(analysis.bands))


def levels(power: Floats, current: float) -> Floats:
    return np.log1p(np.sqrt(power) / (FLOOR * current))


def pooled(power: Floats, analysis: Analysis) -> Floats:
    """Return the power of three pools between each harmonic and the next, clear of both.

    A line that moves with the slip stays in its pool, where single bins would lose it.
    """
    cycles = analysis.cycles
    between = power[:-1].reshape(-1, cycles)[:, : cycles - 1]
    return np.add.reduceat(between, [2, cycles // 3 + 1, cycles - cycles // 3], axis=1).ravel()


def features(spectrum: Spectrum, reference: Spectrum | None, analysis: Analysis) -> Singles:
    """Return the difference in level of each bin and each pool, then what the phasors add."""
    known = reference is not None
    reference = reference or _ideal(spectrum)
    base = reference.current
    rise = math.log(spectrum.current / base)
    now, then = spectrum.harmonics / base, reference.harmonics / base
    lag = _added_lag(now, then, analysis.harmonics, rise)

    # The harmonics' currents follow the voltage, and hardly the load.
    expected = then * np.exp(1j * lag * analysis.harmonics)
    strength = np.vdot(then, then).real + _LEAST_HARMONIC**2
    voltage = np.vdot(expected, now - expected).real / strength
    misfit = np.linalg.norm(now - (1 + voltage) * expected) / math.sqrt(strength)

    # A healthy motor's negative sequence is the supply's, so it turns as the lag changes.
    negative = (spectrum.negative - reference.negative * cmath.exp(-1j * lag)) / base
    size, direction = abs(negative), negative / (abs(negative) + 0.003)
    unturned = (spectrum.negative - reference.negative) / base * direction.conjugate()
    axes = (spectrum.axes - reference.axes) / base**2 * direction.conjugate()

    above, below = spectrum.sidebands
    swing = above * below / (np.abs(above) ** 2 + np.abs(below) ** 2 + FLOOR**2)
    operating_point = [
        float(known),
        3 * rise,
        math.asinh(rise / 0.01),
        3 * lag,
        math.asinh(lag / 0.01),
        math.asinh(voltage / 0.02),
        math.log1p(misfit / 0.05),
        0.5 * math.log(strength / _LEAST_HARMONIC**2),
        math.log1p(size / 0.003),
        math.log1p(abs(reference.negative) / base / 0.01),
        2 * math.asinh(rise / (size + 0.003)),
        2 * math.asinh(lag / (size + 0.003)),
        math.log1p(abs(spectrum.negative) / spectrum.current / 0.03),
        3 * abs(spectrum.negative) / (abs(spectrum.negative) + spectrum.current),
    ]
    phasors: list[ArrayLike] = [
        [3 * direction, 2 * direction**3, direction**6],
        _squeeze(np.array([unturned]), 0.01),
        _squeeze(axes, FLOOR**2 / 4),
        _squeeze(above, 2 * FLOOR),
        _squeeze(below, 2 * FLOOR),
        2 * swing,
    ]
    parts: list[ArrayLike] = [
        BIN_WEIGHT * (levels(spectrum.power, base) - levels(reference.power, base)),
        levels(pooled(spectrum.power, analysis), base)
        - levels(pooled(reference.power, analysis), base),
        operating_point,
        np.concatenate(phasors).view(np.float64),
    ]
    return np.concatenate(parts).astype(np.float32)


def _added_lag(now: Complexes, then: Complexes, orders: NDArray[Any], rise: float) -> float:
    """Return how many radians more the current lags the voltage than it did in the reference.

    The supply's harmonics keep time with the voltage, so harmonic h turns by h times that.
    """
    guess = min(max(_LAG_PER_LOG_CURRENT * rise, -1.0), 1.0)
    turned = now * then.conj() * np.exp(-1j * guess * orders)
    agreement = (np.exp(-1j * np.outer(LAG_SEARCH, orders)) @ turned).real
    return guess + LAG_SEARCH[np.argmax(agreement - _PULL * LAG_SEARCH**2)]


def _squeeze(phasors: Complexes, knee: float) -> Complexes:
    """Return the phasors with their directions kept and their sizes made logarithmic."""
    sizes = np.abs(phasors) / knee + 1e-6
    return phasors / knee * np.log1p(sizes) / sizes


def _ideal(spectrum: Spectrum) -> Spectrum:
    """What stands in for a missing reference: the same current, pure and balanced."""
    nothing = 0 * spectrum.harmonics, 0 * spectrum.axes, 0 * spectrum.power, spectrum.sidebands
    return Spectrum(spectrum.current, 0j, *nothing)
