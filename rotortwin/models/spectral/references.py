"""The healthy spectra that a board learns, one per load, and how it picks among them."""

import math
from dataclasses import replace

import numpy as np

from rotortwin.models.spectral.spectrum import Spectrum

MOST_REFERENCES = 8
SAME_LOAD = 0.03
"""Currents whose logarithms are this near are of one load."""
STEADY = 0.01
"""A window with a greater sideband, as a share of the fundamental, holds a change of load."""
_MEMORY = 50  # windows: after these, a reference follows the newest


class ReferenceSpectra:
    """Each is the mean of the steady windows at one load."""

    def __init__(self) -> None:
        self.spectra: list[Spectrum] = []
        self.counts: list[int] = []

    def learn(self, spectrum: Spectrum) -> bool:
        """Take a healthy window. Return False if it is not steady, or of one load too many."""
        if np.abs(spectrum.sidebands).max() > STEADY:
            return False
        if self.spectra:
            index = self._nearest(spectrum)
            if _distance(self.spectra[index], spectrum) <= SAME_LOAD:
                self.counts[index] = min(self.counts[index] + 1, _MEMORY)
                self.spectra[index] = _blend(self.spectra[index], spectrum, 1 / self.counts[index])
                return True
        if has_room := len(self.spectra) < MOST_REFERENCES:
            self.spectra.append(spectrum)
            self.counts.append(1)
        return has_room

    def pick(self, spectrum: Spectrum) -> Spectrum | None:
        """Return the reference whose current is nearest, or None if there is none."""
        return self.spectra[self._nearest(spectrum)] if self.spectra else None

    def _nearest(self, spectrum: Spectrum) -> int:
        return int(np.argmin([_distance(each, spectrum) for each in self.spectra]))


def _distance(one: Spectrum, other: Spectrum) -> float:
    return abs(math.log(one.current / other.current))


def _blend(mean: Spectrum, new: Spectrum, weight: float) -> Spectrum:
    return replace(
        mean,
        current=mean.current + weight * (new.current - mean.current),
        negative=mean.negative + weight * (new.negative - mean.negative),
        harmonics=mean.harmonics + weight * (new.harmonics - mean.harmonics),
        axes=mean.axes + weight * (new.axes - mean.axes),
        power=mean.power + weight * (new.power - mean.power),
    )
