"""Rotor, bearings, amplifiers and sensors as one sampled linear system, and its controllers.

Its state is the modes in the plane of axes 1 and 3, then in that of 2 and 4, their velocities,
the four coil currents and the four sensors' outputs. Faults change only what goes in and what
comes out, so the sampled system depends on the speed alone.
"""

import math

import numpy as np
from scipy.linalg import expm

from rotortwin.errors import InputError
from rotortwin.twin.amb.parts import AXES, DT, Design
from rotortwin.twin.amb.rotor import build_mesh, reduce_to_modes
from rotortwin.twin.machine import Floats

# The inputs, which follow the state: wanted currents, the unbalance force's two components, a
# constant one for gravity, and further forces at the bearings, such as the backup bearings'.
DEMAND = 0
WHIRL = AXES
WEIGHT = WHIRL + 2
CONTACT = WEIGHT + 1
INPUTS = CONTACT + AXES
# An axis's controller remembers these, and then two numbers for each filter.
COMMAND, ERROR, INTEGRAL, DERIVATIVE, FILTERS = range(5)

_SPEED_TERMS = 9
# The contact is an explicit spring and damper, so its frequency must lie well under the rate.
_CONTACT_FREQUENCY = 0.2 / DT


class Plant:
    def __init__(self, design: Design) -> None:
        self.design = design
        bearings = design.bearings
        stations = [design.unbalance.at, *(z for b in bearings for z in (b.at, b.sensor_at))]
        self.modes = reduce_to_modes(design.rotor, build_mesh(design.rotor, stations))
        self.order = 4 * len(self.modes.ω) + 2 * AXES
        self.currents = slice(self.order - 2 * AXES, self.order - AXES)
        self.sensors = slice(self.order - AXES, self.order)
        self.at_bearings = self._on_axes([b.at for b in bearings])
        """From both planes' modes to the shaft's displacement on each bearing's axes."""
        self.negative_stiffness = np.repeat([b.negative_stiffness for b in bearings], 2)

        lightest = 1 / np.linalg.norm(self.at_bearings, 2) ** 2
        self.contact_stiffness = float(lightest * _CONTACT_FREQUENCY**2)
        self.contact_damping = float(lightest * _CONTACT_FREQUENCY)
        if (pull := max(b.negative_stiffness for b in bearings)) > self.contact_stiffness / 4:
            raise InputError(
                f"a negative stiffness of {pull:.3g} N/m throws this {self.modes.mass:.3g} kg "
                f"rotor off centre faster than a {1e-3 / DT:g} kHz controller can follow. "
                f"It must be under {self.contact_stiffness / 4:.3g} N/m."
            )
        self.speed_polynomial = self._fit_over_speed()

    def sampled(self, speed: float) -> Floats:
        """Return the matrix that takes the state and inputs to the next sample's state."""
        x = 2 * speed / self.design.max_speed - 1
        return np.tensordot(x ** np.arange(_SPEED_TERMS), self.speed_polynomial, 1)

    def fall_rate(self) -> float:
        """Return the fastest rate, in 1/s, at which the resting rotor leaves centre unaided."""
        rotor = slice(0, self.currents.start)
        return float(np.linalg.eigvals(self._derivative(0.0)[rotor, rotor]).real.max())

    def _fit_over_speed(self) -> Floats:
        """Return the sampled system as a polynomial in the speed.

        It is exact to rounding, and lets the speed change in real time with no matrix exponential.
        """
        nodes = np.polynomial.chebyshev.chebpts1(_SPEED_TERMS)
        speeds = (nodes + 1) / 2 * self.design.max_speed
        exact = np.array([expm(self._derivative(Ω) * DT)[: self.order] for Ω in speeds])
        terms = np.linalg.solve(np.vander(nodes, increasing=True), exact.reshape(len(nodes), -1))
        return np.ascontiguousarray(terms.reshape(exact.shape))

    def _on_axes(self, positions: list[float]) -> Floats:
        return np.vstack([np.kron(np.eye(2), row) for row in self.modes.at(positions)])

    def _derivative(self, Ω: float) -> Floats:
        """Return A of x' = A x, where x is the state and then the inputs."""
        design, modes = self.design, self.modes
        n = 2 * len(modes.ω)
        q, v = slice(0, n), slice(n, 2 * n)

        def inputs(first: int, count: int) -> slice:
            return slice(self.order + first, self.order + first + count)

        ki = np.repeat([b.current_gain for b in design.bearings], 2)
        ks = self.negative_stiffness
        quarter_turn = np.array([[0.0, -1.0], [1.0, 0.0]])
        down = -np.array([math.sin(design.axis_angle), math.cos(design.axis_angle)])
        ω_amplifier = math.tau * design.amplifier.bandwidth
        ω_sensor = math.tau * design.sensor.bandwidth

        A = np.zeros((self.order + INPUTS,) * 2)
        A[q, v] = np.eye(n)
        A[v, q] = self.at_bearings.T * ks @ self.at_bearings - np.diag(np.tile(modes.ω**2, 2))
        A[v, v] = Ω * np.kron(quarter_turn, modes.G) - np.diag(np.tile(2 * modes.ζ * modes.ω, 2))
        A[v, self.currents] = self.at_bearings.T * ki
        A[v, inputs(WHIRL, 2)] = self._on_axes([design.unbalance.at]).T
        A[v, inputs(CONTACT, AXES)] = self.at_bearings.T
        # Bending modes are orthogonal to a translation, so the weight drives that mode alone.
        A[[n, n + n // 2], self.order + WEIGHT] = design.gravity * math.sqrt(modes.mass) * down
        A[self.currents, self.currents] = -ω_amplifier * np.eye(AXES)
        A[self.currents, inputs(DEMAND, AXES)] = ω_amplifier * np.eye(AXES)
        A[self.sensors, self.sensors] = -ω_sensor * np.eye(AXES)
        A[self.sensors, q] = ω_sensor * self._on_axes([b.sensor_at for b in design.bearings])
        # The unbalance force goes on turning between samples, where the other inputs are held.
        A[inputs(WHIRL, 2), inputs(WHIRL, 2)] = Ω * quarter_turn
        return A


class Controllers:
    """The four axes' controllers: coefficients for the kernel, and the same as matrices.

    A command reaches its amplifier one sample after the position that it answers.
    """

    def __init__(self, design: Design) -> None:
        each = [bearing.controller for bearing in design.bearings for _ in range(2)]
        filters = max(len(controller.filters) for controller in each)
        self.order = FILTERS + 2 * filters
        self.pid = np.array([controller.pid() for controller in each])
        self.biquads = np.tile([1.0, 0, 0, 0, 0], (AXES, filters, 1))
        self.A = np.zeros((AXES * self.order,) * 2)
        self.B = np.zeros((AXES * self.order, AXES))
        """From the measured positions."""
        for axis, controller in enumerate(each):
            for index, section in enumerate(controller.filters):
                self.biquads[axis, index] = section.biquad()
            rows = slice(axis * self.order, (axis + 1) * self.order)
            update = self._update(axis)
            self.A[rows, rows], self.B[rows, axis] = update[:, :-1], update[:, -1]

    def _update(self, axis: int) -> Floats:
        """Return the next memory as rows of weights on this memory and the measured position."""
        old = np.eye(self.order + 1)
        new = np.zeros((self.order, self.order + 1))
        kp, ki, kd, pole = self.pid[axis]
        new[ERROR] = -old[-1]
        new[INTEGRAL] = old[INTEGRAL] + ki * (new[ERROR] + old[ERROR])
        new[DERIVATIVE] = pole * old[DERIVATIVE] + kd * (new[ERROR] - old[ERROR])
        x = kp * new[ERROR] + new[INTEGRAL] + new[DERIVATIVE]
        for index, (b0, b1, b2, a1, a2) in enumerate(self.biquads[axis]):
            first = FILTERS + 2 * index
            y = b0 * x + old[first]
            new[first] = b1 * x - a1 * y + old[first + 1]
            new[first + 1] = b2 * x - a2 * y
            x = y
        new[COMMAND] = x
        return new
