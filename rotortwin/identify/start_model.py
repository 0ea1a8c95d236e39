"""A start on the line, with what a real one has and the twin lacks.

docs/reference/theory/identify.md has the equations. All is per unit: of the rated peaks, and of the
time in which the supply turns by a radian. Vectors are seen from the turning supply.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numba import njit

from rotortwin.identify.phases import Vectors
from rotortwin.twin.induction.state import SATURATION_POWER

STEPS_PER_BLOCK = 4
CAGE_TIMES = (0.4, 1.1, 3.0)
"""Of the rotor's three lags. Together they follow a double cage, or bars of any depth."""
KNEES = (0.22, 0.36, 0.6, 1.0, 1.6)
"""The leakage fluxes around which the leakage inductance may fall."""
LOCKED_FLUX = 0.8
"""The leakage flux at which the leakages are stated: about that of a locked rotor."""

Three = tuple[float, float, float]


class Model(NamedTuple):
    stator_resistance: float
    rotor_resistance: float
    rise: float
    """Of the rotor's resistance at standstill, besides what the lags give."""
    stator_leakage: float
    rotor_leakage: float
    magnetizing: float
    saturation: float
    early_saturation: float
    """A part that goes with the flux's square, since no iron has just the twin's curve."""
    rated_flux: float
    loss_angle: float
    cage_resistances: Three
    cage_rates: Three
    falls: tuple[float, ...]
    """Of the leakage's logarithm, at each knee."""
    knees: tuple[float, ...]
    """To the fourth power."""
    stator_heating: float
    rotor_heating: float
    inertia: float
    friction: float
    load: float
    rated_speed: float
    constant_share: float
    load_curve: float
    stray_torque: float
    torque_waves: Three
    droop: float
    """The corner frequency of the current sensors' high-pass."""


@njit(cache=True, fastmath=True, inline="always")
def unsaturated(falls: tuple[float, ...], knees: tuple[float, ...], flux_squared: float) -> float:
    """Return the logarithm of the leakage at this flux, over that in fully saturated iron."""
    total = 0.0
    for k in range(len(falls)):
        total += falls[k] * knees[k] / (knees[k] + flux_squared * flux_squared)
    return total


_State = tuple[complex, complex, complex, complex, complex, float, float]
"""The stator's and the rotor's flux, the current in each lag, the speed, and the integral of i²."""


@njit(cache=True, fastmath=True, inline="always", error_model="numpy")
def _slopes(m: Model, locked: float, u: complex, y: _State) -> tuple[_State, complex]:
    """Return the state's derivative, and the stator's current."""
    ψ_s, ψ_r, lag_0, lag_1, lag_2, speed, heat = y
    λ = ψ_s - ψ_r
    eased = math.exp(locked - unsaturated(m.falls, m.knees, λ.real**2 + λ.imag**2))
    g_s, g_r = eased / m.stator_leakage, eased / m.rotor_leakage
    driven, g_m = ψ_s * g_s + ψ_r * g_r, 1 / m.magnetizing
    size = math.sqrt(driven.real**2 + driven.imag**2) / m.rated_flux
    share = 1 / (g_s + g_r + g_m)
    for _ in range(2):
        flux = share * size
        iron = (1 + m.saturation * flux**SATURATION_POWER) / (1 + m.saturation)
        iron += m.early_saturation * (flux * flux - 1)
        share = 1 / (g_s + g_r + iron * g_m)
    ψ_m = driven * complex(share, -share * share * m.loss_angle * g_m)
    i_s, i_r = (ψ_s - ψ_m) * g_s, (ψ_r - ψ_m) * g_r

    slip, square = 1 - speed, i_s.real**2 + i_s.imag**2
    part = min(max(slip, 0.0), 1.0)
    drop = (m.rotor_resistance + m.rise * part * part) * (1 + m.rotor_heating * heat) * i_r
    resistances, rates = m.cage_resistances, m.cage_rates
    drop += resistances[0] * (i_r - lag_0) + resistances[1] * (i_r - lag_1)
    drop += resistances[2] * (i_r - lag_2)

    ratio, hump = speed / m.rated_speed, 4 * part * (1 - part)
    law = m.constant_share + (1 - m.constant_share) * ratio * ratio + m.load_curve * hump
    waves = m.torque_waves
    stray = m.stray_torque * square * min(4 * speed, 1.0) * min(5 * part, 1.0)
    stray += hump * (waves[0] + (waves[1] + waves[2] * (1 - 2 * part)) * (1 - 2 * part))
    # As in the twin, the load only resists. Near rest it is smoothed, for the sake of gradients.
    resisting = m.load * law * min(max(speed * 300, -1.0), 1.0) + m.friction * speed + stray
    torque = ψ_r.imag * i_r.real - ψ_r.real * i_r.imag
    turn = complex(0, slip)
    return (
        u - m.stator_resistance * (1 + m.stator_heating * heat) * i_s - 1j * ψ_s,
        -drop - turn * ψ_r,
        (i_r - lag_0) * rates[0] - turn * lag_0,
        (i_r - lag_1) * rates[1] - turn * lag_1,
        (i_r - lag_2) * rates[2] - turn * lag_2,
        (torque - resisting) / m.inertia,
        square,
    ), i_s


@njit(cache=True, fastmath=True, inline="always")
def _moved(y: _State, h: float, d: _State) -> _State:
    return (
        y[0] + h * d[0],
        y[1] + h * d[1],
        y[2] + h * d[2],
        y[3] + h * d[3],
        y[4] + h * d[4],
        y[5] + h * d[5],
        y[6] + h * d[6],
    )


@njit(cache=True, error_model="numpy")
def run_up(m: Model, supply: Vectors, h: float) -> tuple[Vectors, float]:
    """Return the mean current of each block as the sensors pass it, and the last speed.

    `supply` is the mean voltage of each half step. The method is the classical Runge-Kutta.
    """
    out = np.zeros(len(supply) // (2 * STEPS_PER_BLOCK), np.complex128)
    y = (0j, 0j, 0j, 0j, 0j, 0.0, 0.0)
    locked = unsaturated(m.falls, m.knees, LOCKED_FLUX**2)
    blocked, half_turn = 0j, cmath.exp(-0.5j * h)
    for n in range(len(out) * STEPS_PER_BLOCK):
        u, change = (supply[2 * n] + supply[2 * n + 1]) / 2, supply[2 * n + 1] - supply[2 * n]
        total, slope, current = y, y, 0j
        for ahead, weight in ((0.0, 1 / 6), (0.5, 1 / 3), (0.5, 1 / 3), (1.0, 1 / 6)):
            slope, i = _slopes(m, locked, u + (2 * ahead - 1) * change, _moved(y, ahead * h, slope))
            total, current = _moved(total, weight * h, slope), current + weight * i
        y, blocked = total, blocked * half_turn
        gained = m.droop * h * (current - blocked)
        out[n // STEPS_PER_BLOCK] += (current - blocked - gained / 2) / STEPS_PER_BLOCK
        blocked = (blocked + gained) * half_turn
    return out, y[5]
