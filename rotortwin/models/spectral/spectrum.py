"""The spectrum of a window of three line currents, in step with the supply.

The currents sum to zero, so one complex space vector holds all three, and its two-sided spectrum
all three of theirs. The window is resampled to a whole number of supply cycles: every harmonic then
lies on a bin of its own, at 50 Hz, at 60 Hz and as the frequency drifts.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from rotortwin.models.signals import CLARKE, Complexes, hann
from rotortwin.twin.machine import Floats

POINTS = 4096
SUPPLY_HARMONICS = (-5, 7, -11, 13)
"""Orders of the space vector: a negative one turns against the fundamental."""
SIDEBANDS = np.array([1, 2, 3])
"""Bins either side of the fundamental."""

_HANN = hann(POINTS)
_FEWEST_CYCLES = 0.97  # of those wanted: the Hann window's missing end is still near zero
_MOST_CYCLES = 3
_LEAST_SUPPLY_SHARE = 0.5  # of the power that was searched; noise has far less in three bins
_BACKWARD = 1.2  # an open phase has as much current turning each way, and counts as forward


class Analysis(BaseModel):
    """The spectrum's shape: a part of the model's `preprocessing`."""

    model_config = ConfigDict(frozen=True)

    cycles: int = Field(default=20, ge=8, le=48)
    """Of the supply, in one window. So harmonic h lies on bin h * cycles."""
    orders: int = Field(default=20, ge=5, le=40)
    """The highest harmonic: 20 is 1000 Hz on a 50 Hz supply."""

    @property
    def bins(self) -> int:
        """The spectrum runs from bin -bins to bin +bins."""
        return self.cycles * self.orders

    @property
    def harmonics(self) -> NDArray[np.intp]:
        return np.array([order for order in SUPPLY_HARMONICS if abs(order) <= self.orders])

    @property
    def bands(self) -> list[tuple[int, int]]:
        """The first and last bin of each supply harmonic, then of each gap between odd ones."""
        cycles = self.cycles
        on = [(abs(order) * cycles,) * 2 for order in self.harmonics.tolist()]
        odd = range(1, self.orders - 1, 2)
        return on + [(order * cycles + 4, (order + 2) * cycles - 4) for order in odd]


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Peak amperes. A phasor's angle is taken from the fundamental's, so time drops out."""

    current: float
    """The positive sequence."""
    negative: complex
    harmonics: Complexes
    axes: Complexes
    """Each band's sum of Z[k] Z[-k], in A²: nothing in a symmetrical stator, else twice the angle
    of the axis along which the band's currents pulsate."""
    power: Floats
    """Of each bin, in A², once the fundamental is taken out."""
    sidebands: Complexes
    """As shares of the fundamental: a row above it, a row below."""
    backward: bool = False
    """The phases came in the order a, c, b, and the rest is as if b and c changed places."""


def analyse(window: Floats, analysis: Analysis) -> Spectrum | None:
    """Return a window's spectrum, or None if it has no current at a frequency that fits."""
    vector, cycles = window @ CLARKE, analysis.cycles
    found = _count_cycles(vector, cycles)
    if found is None:
        return None
    z = _transform(vector, len(vector) * cycles / found)
    backward = bool(abs(z[-cycles]) > _BACKWARD * abs(z[cycles]))
    if backward:
        z = np.roll(z[::-1], 1).conj()
    fundamental = complex(z[cycles])
    turn = fundamental / abs(fundamental)
    z[cycles - 1 : cycles + 2] -= fundamental * np.array([-0.5, 1, -0.5])
    products = z[: analysis.bins + 1] * z[-np.arange(analysis.bins + 1)]
    harmonics = analysis.harmonics
    return Spectrum(
        current=abs(fundamental),
        negative=complex(z[-cycles]) * turn,
        harmonics=z[harmonics * cycles] / turn**harmonics,
        axes=np.array([products[first : last + 1].sum() for first, last in analysis.bands]),
        power=np.abs(z[np.arange(-analysis.bins, analysis.bins + 1)]) ** 2,
        sidebands=z[[cycles + SIDEBANDS, cycles - SIDEBANDS]] / fundamental,
        backward=backward,
    )


def _count_cycles(vector: Complexes, wanted: int) -> float | None:
    """Return the supply cycles in the window, from the peak of its spectrum."""
    z, bins = _transform(vector, len(vector)), np.arange(2, _MOST_CYCLES * wanted + 2)
    power = np.abs(z[bins]) ** 2 + np.abs(z[-bins]) ** 2
    peak = 1 + int(np.argmax(power[1:-1]))
    lobe = power[peak - 1 : peak + 2]
    if not lobe.sum() > _LEAST_SUPPLY_SHARE * power.sum():
        return None
    below, top, above = np.sqrt(lobe)
    found = float(bins[peak] + 2 * (above - below) / (below + 2 * top + above))
    return found if found >= _FEWEST_CYCLES * wanted else None


def _transform(vector: Complexes, span: float) -> Complexes:
    """Return the Hann-windowed spectrum of the last `span` samples, linearly interpolated."""
    positions = len(vector) - span + span / POINTS * np.arange(POINTS)
    return np.fft.fft(np.interp(positions, np.arange(len(vector)), vector) * _HANN)
