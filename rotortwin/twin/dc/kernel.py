"""Integrates the DC motor's circuits and shaft.

docs/reference/theory/dc-motor.md has the symbols.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from rotortwin.twin.machine import Floats
from rotortwin.twin.vibration import state as mechanical

# The state. The last three are joules since the start. The brushes' are a part of the heat.
CURRENT, FAULT_CURRENT, SPEED, ANGLE, WANDER, CYCLE_ANGLE, TURNED, HEAT, WORK, BRUSHES = range(10)
# The rows of `drives`. Each holds a value before, a value after, a first sample and a length.
VOLTAGE, LOAD, WEAR, SHORT, SHORT_RESISTANCE, WEAR_IMBALANCE = range(6)

RIPPLE_FREQUENCY = 100.0
_WANDER_TIME = 0.2
_LEAKAGE_SHARE = 0.2


class Constants(NamedTuple):
    R_w: float
    R_b: float
    """Of both brushes."""
    U_b: float
    """Of each."""
    L: float
    K: float
    J: float
    T_c: float
    b: float
    commutations: int
    supply_ripple: float
    supply_phase: float
    supply_wander: float
    load_ripple: float
    load_phase: float
    short_angle: float
    load_cycle: float
    load_cycle_rate: float
    running: bool
    arc: float
    """The amperes a second by which the current falls once it is not `running`."""
    jam: float
    """The rate at which a jam slows the shaft, whatever the torque."""
    rate: int
    substeps: int


@njit(cache=True)
def _drive(drives: Floats, row: int, sample: float) -> float:
    before, after, first, length = drives[row, 0], drives[row, 1], drives[row, 2], drives[row, 3]
    if length == 0 or sample >= first + length:
        return after
    return before + (after - before) * (sample - first) / length


@njit(cache=True)
def _supply_voltage(c: Constants, drives: Floats, sample: float, wander: float) -> float:
    phase = math.tau * RIPPLE_FREQUENCY * sample / c.rate + c.supply_phase
    return _drive(drives, VOLTAGE, sample) * (1 + c.supply_ripple * math.sin(phase) + wander)


@njit(cache=True)
def _motor_constants(c: Constants, mu: float, theta: float) -> tuple[float, float]:
    """Return the EMF per rad/s between the brushes, and that around the shorted turns."""
    half_pitch = math.pi / c.commutations
    off_centre = theta % (2 * half_pitch) - half_pitch
    K_a = c.K * half_pitch / math.sin(half_pitch) * math.cos(off_centre)
    return K_a, -c.K * math.sin(math.pi * mu) * math.sin(theta - c.short_angle)


@njit(cache=True)
def _contact(contact: Floats, theta: float) -> float:
    position = theta / math.tau * len(contact)
    k = math.floor(position)
    here, following = contact[k % len(contact)], contact[(k + 1) % len(contact)]
    return here + (following - here) * (position - k)


@njit(cache=True)
def _brushes(c: Constants, contact: Floats, drives: Floats, sample: float, theta: float) -> float:
    """Return the resistance of the two brushes, which lie half a turn apart."""
    wear = _drive(drives, WEAR, sample)
    each, more = (c.R_b + wear) / 2, wear * _drive(drives, WEAR_IMBALANCE, sample) / 2
    first, second = _contact(contact, theta), _contact(contact, theta + math.pi)
    return (each + more) * first + (each - more) * second


@njit(cache=True)
def _shared_resistance(c: Constants, segments: int, mu: float, theta: float) -> float:
    """Return R_af. The shorted turns pass from one path to the other under a brush."""
    if mu == 0:
        return 0.0
    span = math.sin(max(math.pi * mu, math.pi / segments))
    return -2 * mu * c.R_w * min(max(math.sin(theta - c.short_angle) / span, -1.0), 1.0)


@njit(cache=True)
def _mean_weight(z: float) -> float:
    """Return where between its ends an exponential has its mean, over z time constants.

    It is the trapezoidal rule's half for a slow circuit, and keeps a fast one from ringing.
    """
    return 0.5 + z / 12 if z < 1e-3 else -1 / math.expm1(-z) - 1 / z


@njit(cache=True)
def advance(
    c: Constants,
    contact: Floats,
    drives: Floats,
    x: Floats,
    first: int,
    noise: Floats,
    shake: Floats,
    motion: Floats,
) -> Floats:
    """Return current, voltage, speed and torque, one row for each draw in `noise`.

    `shake` and `motion` have as many rows, or none.
    """
    out, turned = np.empty((len(noise), 4)), x[TURNED]
    h = 1 / (c.rate * c.substeps)
    keep = math.exp(-1 / (c.rate * _WANDER_TIME))
    kick = c.supply_wander * math.sqrt(1 - keep * keep)
    i, i_f, omega, theta = x[CURRENT], x[FAULT_CURRENT], x[SPEED], x[ANGLE]
    for n in range(len(noise)):
        sample = float(first + n)
        mu = _drive(drives, SHORT, sample)
        K_a, K_f = _motor_constants(c, mu, theta)
        out[n, 0] = i
        out[n, 1] = _supply_voltage(c, drives, sample, x[WANDER])
        if i == 0 and c.running:  # behind a rectifier that blocks, the terminals show the EMF
            emf = K_a * omega + _shared_resistance(c, len(contact), mu, theta) * i_f
            out[n, 1] = max(out[n, 1], emf)
        out[n, 2] = omega
        out[n, 3] = K_a * i + K_f * i_f
        drag = shake[n, mechanical.DRAG] if len(shake) else 0.0
        for k in range(c.substeps):
            middle = sample + (k + 0.5) / c.substeps
            angle = theta + omega * h / 2
            v = _supply_voltage(c, drives, middle, x[WANDER])
            mu = _drive(drives, SHORT, middle)
            K_a, K_f = _motor_constants(c, mu, angle)
            R_aa = c.R_w + _brushes(c, contact, drives, middle, angle)
            R_af, R_ff, L_f = _shared_resistance(c, len(contact), mu, angle), 1.0, 0.0
            if mu > 0:
                R_ff = 4 * mu * (1 - mu) * c.R_w + _drive(drives, SHORT_RESISTANCE, middle)
                main = (1 - _LEAKAGE_SHARE) * math.sin(math.pi * mu) ** 2
                L_f = c.L * (main + _LEAKAGE_SHARE * 4 * mu)
            load = _drive(drives, LOAD, middle) * (
                1 + c.load_ripple * math.sin(angle + c.load_phase)
            )
            if c.load_cycle:
                x[CYCLE_ANGLE] = (x[CYCLE_ANGLE] + math.tau * h * c.load_cycle_rate) % math.tau
                load *= 1 + c.load_cycle * math.sin(x[CYCLE_ANGLE])
            load += drag

            # Solve for the means over the substep: of the speed first, as a function of currents.
            w_a = _mean_weight(R_aa * h / c.L)
            w_f = _mean_weight(R_ff * h / L_f) if L_f > 0 else 1.0
            X_a, X_f = c.L / (w_a * h), L_f / (w_f * h)
            give = 1 / (2 * c.J / h + c.b)
            coast = give * (2 * c.J / h * omega - c.T_c - load)
            if c.jam:
                give, coast = 0.0, (omega + max(omega - h * c.jam, 0.0)) / 2
            elif omega + 2 * (give * (K_a * i + K_f * i_f) + coast - omega) <= 0:
                # Friction and the load hold a shaft still. They cannot turn it backwards.
                give, coast = 0.0, omega / 2
            a = X_a + R_aa + give * K_a * K_a
            m = R_af + give * K_a * K_f
            d = X_f + R_ff + give * K_f * K_f
            u_a = v - 2 * c.U_b + X_a * i - K_a * coast
            u_f = X_f * i_f - K_f * coast
            mean_i = (d * u_a - m * u_f) / (a * d - m * m)
            end = i + (mean_i - i) / w_a
            if not c.running:  # the contactor is open
                end = max(i - h * c.arc, 0.0)
                mean_i = (i + end) / 2
            elif end < 0:  # the current flows only until it is zero
                mean_i, end = i / 2 * i / (i - end), 0.0
            i, mean_f = end, (u_f - m * mean_i) / d
            mean_omega = coast + give * (K_a * mean_i + K_f * mean_f)

            i_f = i_f + (mean_f - i_f) / w_f if mu > 0 else 0.0
            omega = max(2 * mean_omega - omega, 0.0)
            theta = (theta + h * mean_omega) % math.tau
            turned += h * mean_omega
            brushes = ((R_aa - c.R_w) * mean_i + 2 * c.U_b) * mean_i
            winding = c.R_w * mean_i**2 + 2 * R_af * mean_i * mean_f + R_ff * mean_f**2
            x[HEAT] += h * (winding + brushes)
            x[BRUSHES] += h * brushes
            x[WORK] += h * mean_omega * (load + c.T_c + c.b * mean_omega)
        x[WANDER] = keep * x[WANDER] + kick * noise[n]
        if len(motion):
            motion[n, mechanical.ANGLE], motion[n, mechanical.SPEED] = turned, omega
            motion[n, mechanical.TORQUE] = K_a * i + K_f * i_f
            motion[n, mechanical.STRESS] = 1.0  # of the magnets
    x[CURRENT], x[FAULT_CURRENT], x[SPEED], x[ANGLE], x[TURNED] = i, i_f, omega, theta, turned
    return out
