"""The motor's leakage impedance, from the currents that the supply's harmonics drive.

A harmonic turns far from the rotor's speed, so at any load it meets both resistances and both
leakages. That gives the motor's size and temperature with no nameplate.
"""

import math
from typing import NamedTuple

import numpy as np

from rotortwin.models.power.reading import HARMONICS, Reading

STATOR_SHARE = 0.55
"""Of the resistance, in a usual motor. The rest is the rotor's."""
_SLIP_MARGIN = 2.0
_MEMORY = 0.95
_LEAST_WINDOWS = 2.5
_LEAST_DISTORTION = 4e-4
_LEAST_SCATTER = 0.01  # of the reactance
_USUAL_RESISTANCE = 0.08  # of the running motor's impedance
_USUAL_REACTANCE = 0.13
_USUAL_DOUBT = 0.15
_RESISTANCE_BY_DAY = 0.2
_REACTANCE_BY_DAY = 0.03


class Impedance(NamedTuple):
    """In ohms at the supply's frequency, each with its variance."""

    resistance: float
    reactance: float
    resistance_variance: float
    reactance_variance: float

    @classmethod
    def usual(cls, admittance: complex) -> "Impedance":
        ohms = 1 / abs(admittance)
        variance = (_USUAL_DOUBT * ohms) ** 2
        return cls(_USUAL_RESISTANCE * ohms, _USUAL_REACTANCE * ohms, variance, variance)

    def on_another_day(self) -> "Impedance":
        r, x, r_variance, x_variance = self
        r_variance += (_RESISTANCE_BY_DAY * r) ** 2
        return Impedance(r, x, r_variance, x_variance + (_REACTANCE_BY_DAY * x) ** 2)

    def faster(self, ratio: float) -> "Impedance":
        """Return it at `ratio` times the frequency."""
        r, x, r_variance, x_variance = self
        return Impedance(r, ratio * x, r_variance, ratio**2 * x_variance)

    @property
    def negative(self) -> complex:
        """For the negative sequence, at whose slip of two the rotor's resistance counts half."""
        return complex((1 + STATOR_SHARE) / 2 * self.resistance, -self.reactance)

    def fastest_line(self, admittance: complex) -> float:
        """Return the most that twice the slip can be, from the rotor's share of the power."""
        resistance = self.resistance + 2 * math.sqrt(self.resistance_variance)
        return _SLIP_MARGIN * 2 * (1 - STATOR_SHARE) * resistance * admittance.real

    @property
    def doubt(self) -> float:
        return math.sqrt(self.resistance_variance + self.reactance_variance)


class ImpedanceMeter:
    """The running mean and scatter of the windows' impedances."""

    def __init__(self) -> None:
        self._windows, self._mean, self._scatter = 0.0, 0j, 0.0

    def add(self, reading: Reading, weight: float = 1.0, ratio: float = 1.0) -> None:
        """`ratio` is the reading's frequency, over that at which the reactance is kept."""
        voltages, currents = reading.harmonics.T
        squares = np.abs(currents) ** 2
        if np.linalg.norm(voltages) < _LEAST_DISTORTION or not squares.any():
            return
        # Saturation passes power from one order to the other. Divided by the orders, it cancels.
        powers, orders = voltages * currents.conj(), np.abs(HARMONICS)
        resistance = np.sum(powers.real / orders) / np.sum(squares / orders)
        ohms = complex(resistance, np.sum(powers.imag / HARMONICS) / squares.sum() / ratio)
        self._windows += weight * (1 - (1 - _MEMORY) * self._windows)
        share, error = weight / self._windows, ohms - self._mean
        self._mean += share * error
        self._scatter = (1 - share) * (self._scatter + share * abs(error) ** 2)

    def refine(self, prior: Impedance) -> Impedance:
        """Return `prior`, moved to the mean as far as the windows agree."""
        if self._windows < _LEAST_WINDOWS or self._mean.imag <= 0:
            return prior
        scatter = self._scatter + (_LEAST_SCATTER * self._mean.imag) ** 2
        variance = scatter / (self._windows - 2)
        resistance = max(self._mean.real, 0.0)
        r, r_variance = _weighed(prior.resistance, prior.resistance_variance, resistance, variance)
        x, x_variance = _weighed(
            prior.reactance, prior.reactance_variance, self._mean.imag, variance / HARMONICS[0] ** 2
        )
        return Impedance(r, x, r_variance, x_variance)


def _weighed(old: float, old_variance: float, new: float, variance: float) -> tuple[float, float]:
    share = old_variance / (old_variance + variance)
    return old + share * (new - old), share * variance
