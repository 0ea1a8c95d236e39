"""A motor as a drive knows it, and its steady states."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rotortwin.twin.drive.control import LEAST_D_VOLTAGE, MOST_D_CURRENT, MOST_Q_VOLTAGE
from rotortwin.twin.motors import LoadLaw

_GRID = np.linspace(0, 1, 400)


class SteadyState(NamedTuple):
    """Peak space vectors, in the frame of the rotor's flux."""

    current: complex
    rotor_flux: float
    stator_flux: complex
    frequency: float
    """Electrical, in rad/s."""


@dataclass(frozen=True)
class MotorModel:
    """One phase of the equivalent star, warm. A cage motor is given as its inverse-Γ circuit."""

    power: float
    voltage: float
    """Line to line, rms."""
    current: float
    """In a line, rms."""
    speed: float
    pole_pairs: int
    inertia: float
    friction: float
    load_law: LoadLaw
    resistance: float
    d_inductance: float
    q_inductance: float
    """What a quick change of current meets. For a cage motor, both are its leakage."""
    magnet: float = 0.0
    """The magnets' peak flux linkage."""
    rotor_resistance: float = 0.0
    magnetizing: float = 0.0
    flux_current: float = 0.0
    """The d current of rated flux. These three are zero without a cage."""

    @property
    def rotor_rate(self) -> float:
        return self.rotor_resistance / self.magnetizing if self.magnetizing else 0.0

    def load_torque(self, speed: float, load: float) -> float:
        """`load` is a share of rated torque."""
        if self.load_law == "fan":
            load *= (speed / self.speed) ** 2
        return load * self.power / self.speed + self.friction * speed

    def steady_state(
        self, speed: float, torque: float, most_voltage: float, most_current: float
    ) -> SteadyState | None:
        """Return the state with the least weakening that gives a torque, if the limits allow."""
        if self.magnetizing:
            along = self.flux_current * (1 - 0.95 * _GRID)
        else:
            along = most_current * MOST_D_CURRENT * (1 - 2 * _GRID)
        rotor = self.magnet + self.magnetizing * along
        lever = np.maximum(rotor + (self.d_inductance - self.q_inductance) * along, rotor / 2)
        across = torque / (1.5 * self.pole_pairs * lever)
        frequency = self.pole_pairs * speed + self.rotor_resistance * across / rotor
        current = along + 1j * across
        stator = rotor + self.d_inductance * along + 1j * self.q_inductance * across
        fits = np.abs(self.resistance * current + 1j * frequency * stator) <= most_voltage
        fits &= frequency * stator.imag <= MOST_Q_VOLTAGE * most_voltage
        unweakened = 0 if self.magnetizing else int(np.argmin(np.abs(current)))
        fits[:unweakened] = False
        deep = frequency * stator.real < LEAST_D_VOLTAGE * most_voltage
        fits[unweakened + 1 :] &= ~deep[unweakened + 1 :]
        best = int(np.argmax(fits))
        if not fits[best] or abs(current[best]) > most_current:
            return None
        return SteadyState(*(each[best].item() for each in (current, rotor, stator, frequency)))

    @property
    def magnetizing_time(self) -> float:
        """The flux rises evenly over this time, which takes half of rated current."""
        if not self.magnetizing:
            return 0.0
        return self.flux_current / (self.rotor_rate * self.current / math.sqrt(2))
