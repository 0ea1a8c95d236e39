"""The plant with its controllers, which is linear too while nothing saturates."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotortwin.twin.amb.condition import (
    ACTUATOR_GAIN,
    FORCE_GAIN,
    SENSOR_BIAS,
    SENSOR_GAIN,
    SPEED,
    UNBALANCE,
)
from rotortwin.twin.amb.parts import AXES, DT
from rotortwin.twin.amb.plant import COMMAND, CONTACT, DEMAND, WEIGHT, WHIRL, Controllers, Plant
from rotortwin.twin.machine import Floats

Phasors = NDArray[np.complex128]
# A mode with more damping than this gives no peak.
_RINGS = math.sqrt(0.5)
_SLOWEST_WHIRL = 0.01


class Pole(NamedTuple):
    frequency: float
    """Hz."""
    growth: float
    """1/s. Above zero, the loop is unstable."""

    @property
    def damping(self) -> float:
        """The damping ratio."""
        return -self.growth / math.hypot(self.growth, math.tau * self.frequency)


class SteadyState(NamedTuple):
    """At the unbalance's angle θ, the state is mean + Re(phasor exp(jθ))."""

    mean: Floats
    phasor: Phasors

    @property
    def peak(self) -> Floats:
        return np.abs(self.mean) + np.abs(self.phasor)


class ClosedLoop:
    """The loop in one condition. Its state is the plant's, then each axis's controller's."""

    def __init__(self, plant: Plant, controllers: Controllers, condition: Floats) -> None:
        self._condition = condition
        self._plant = plant
        n = plant.order
        size = n + len(controllers.A)
        self.commands = slice(n + COMMAND, size, controllers.order)
        sampled = plant.sampled(condition[SPEED])
        self._inputs = np.zeros((size, sampled.shape[1] - n))
        self._inputs[:n] = sampled[:, n:]
        self._from_sensor_errors = np.vstack([np.zeros((n, AXES)), controllers.B])
        self._sensor_gain = 1 + condition[SENSOR_GAIN : SENSOR_GAIN + AXES]
        actuator_gain = 1 + condition[ACTUATOR_GAIN : ACTUATOR_GAIN + AXES]

        self.A = np.zeros((size, size))
        self.A[:n, :n] = sampled[:, :n]
        self.A[:n, self.commands] = self._inputs[:n, DEMAND : DEMAND + AXES] * actuator_gain
        self._add_force_errors(condition[FORCE_GAIN : FORCE_GAIN + AXES])
        self.A[n:, plant.sensors] = controllers.B * self._sensor_gain
        self.A[n:, n:] = controllers.A

    def _add_force_errors(self, errors: Floats) -> None:
        """The error in ks x is held for a sample, at its value half way through."""
        plant = self._plant
        midway = np.hstack([plant.at_bearings, DT / 2 * plant.at_bearings])
        pulls = self._inputs[:, CONTACT:] * (errors * plant.negative_stiffness)
        self.A[:, : plant.currents.start] += pulls @ midway
        for moved in (slice(0, plant.currents.start), plant.sensors):
            self.A[moved, plant.currents] *= 1 + errors
            self.A[moved, self.commands] *= 1 + errors

    def whirling(self) -> Phasors:
        """Return A for the states x + jy, which needs the two axes of each bearing to be alike.

        A pole of it with a positive frequency whirls forward, with the shaft.
        """
        states, plant = np.arange(len(self.A)), self._plant
        rotor, electronics, controllers = np.split(states, [plant.currents.start, plant.order])
        groups = rotor.reshape(2, 2, -1), electronics.reshape(-1, 2), controllers.reshape(2, 2, -1)
        x, y = (np.concatenate([each[:, plane].ravel() for each in groups]) for plane in (0, 1))
        return np.asarray(self.A[np.ix_(x, x)] + 1j * self.A[np.ix_(y, x)], np.complex128)

    def modes(self) -> list[Pole]:
        """Return the whirls that ring, from the slowest. Backward ones have frequencies below 0."""
        z = np.linalg.eigvals(self.whirling())
        s = np.log(z[z != 0]) / DT
        poles = (Pole(each.imag / math.tau, each.real) for each in s.tolist())
        ringing = (p for p in poles if p.damping < _RINGS and abs(p.frequency) > _SLOWEST_WHIRL)
        return sorted(ringing, key=lambda pole: abs(pole.frequency))

    def least_stable_pole(self) -> Pole:
        poles = np.linalg.eigvals(self.A)
        z = poles[np.abs(poles).argmax()]
        return Pole(abs(float(np.angle(z))) / (math.tau * DT), math.log(abs(z)) / DT)

    def steady_state(self) -> SteadyState:
        Ω = self._condition[SPEED]
        bias = self._condition[SENSOR_BIAS : SENSOR_BIAS + AXES]
        constant = self._inputs[:, WEIGHT] + self._from_sensor_errors @ bias
        turning = self._inputs[:, WHIRL] - 1j * self._inputs[:, WHIRL + 1]
        identity = np.eye(len(self.A))
        return SteadyState(
            np.linalg.solve(identity - self.A, constant).astype(np.float64),
            np.linalg.solve(
                np.exp(1j * Ω * DT) * identity - self.A, turning * self._condition[UNBALANCE] * Ω**2
            ),
        )

    def sensitivity(self, frequency: float) -> Phasors:
        """Return how an error added at each sensor shows in each measured position."""
        z = np.exp(1j * math.tau * frequency * DT)
        state = np.linalg.solve(z * np.eye(len(self.A)) - self.A, self._from_sensor_errors)
        fed_back = self._sensor_gain[:, None] * state[self._plant.sensors]
        return np.asarray(np.eye(AXES) + fed_back, np.complex128)

    def sensitivity_peak(self) -> tuple[float, float]:
        """Return the largest sensitivity of any one axis, and its frequency in Hz."""
        poles = np.linalg.eigvals(self.A)
        s = np.log(poles[poles.imag > 0]) / (math.tau * DT)
        # A grid alone would step over the narrow peak of a lightly damped mode.
        near_poles = s.imag[:, None] + s.real[:, None] * np.linspace(-2, 2, 17)
        frequencies = np.concatenate([np.geomspace(0.1, 0.5 / DT, 300), near_poles.ravel()])
        return max(
            (float(np.abs(self.sensitivity(f).diagonal()).max()), float(f))
            for f in frequencies[(frequencies > 0) & (frequencies <= 0.5 / DT)]
        )
