"""The inverter's legs and the DC link, averaged over a switching period.

A leg's mean voltage is `low` while its current flows out, `high` while it flows in, and anywhere
between while none flows. Dead time, an open switch and blocked gates only move those two bounds.
"""

from numba import njit

from rotortwin.twin.drive.state import DriveState
from rotortwin.twin.machine import Floats
from rotortwin.twin.records import KERNEL_OPTIONS

_SWEEPS = 100
_TOLERANCE = 1e-9  # of the link's voltage
_EMPTY = 1e-3  # of the chopper's voltage: the diodes keep the link from reversing


@njit(**KERNEL_OPTIONS)
def conduct(d: DriveState, mains: Floats) -> None:
    """Set `terminal` and `current` for a step, from the motor's `free` and `admittance`."""
    _bound_legs(d)
    _solve_legs(d)
    star, power = (d.leg[0] + d.leg[1] + d.leg[2]) / 3, 0.0
    for line in range(3):
        current = _current(d, line)
        d.terminal[line] = d.leg[line] - star
        power += d.terminal[line] * (d.current[line] + current) / 2
        d.current[line] = current
    rectified = max(mains[0], mains[1], mains[2]) - min(mains[0], mains[1], mains[2])
    _step_link(d, rectified, power / d.link_voltage)


@njit(**KERNEL_OPTIONS)
def _current(d: DriveState, line: int) -> float:
    current = d.free[line]
    for other in range(3):
        current += d.admittance[line, other] * d.leg[other]
    return current


@njit(**KERNEL_OPTIONS)
def _bound_legs(d: DriveState) -> None:
    # The hardware blocks all gates for as long as a current is far beyond the limit.
    largest = max(abs(d.current[0]), abs(d.current[1]), abs(d.current[2]))
    gates = d.gates and largest < d.trip_current
    for line in range(3):
        low = max(d.duty[line] - d.dead, 0.0) if gates and not d.high_open[line] else 0.0
        high = min(d.duty[line] + d.dead, 1.0) if gates and not d.low_open[line] else 1.0
        d.low[line], d.high[line] = low * d.link_voltage, high * d.link_voltage


@njit(**KERNEL_OPTIONS)
def _solve_legs(d: DriveState) -> None:
    """Projected Gauss-Seidel. While no current changes its sign, the second sweep ends it."""
    for _ in range(_SWEEPS):
        moved = 0.0
        for line in range(3):
            own, leg = d.admittance[line, line], (d.low[line] + d.high[line]) / 2
            if own > 0:  # or the line is cut
                leg = min(max(d.leg[line] - _current(d, line) / own, d.low[line]), d.high[line])
            moved += abs(leg - d.leg[line])
            d.leg[line] = leg
        if moved < _TOLERANCE * d.link_voltage:
            return


@njit(**KERNEL_OPTIONS)
def _step_link(d: DriveState, rectified: float, drawn: float) -> None:
    """A diode bridge feeds the capacitor through a choke. A chopper burns what braking returns."""
    pace = d.step / d.choke
    fed = (d.choke_current + pace * (rectified - d.link_voltage)) / (1 + pace * d.feed_resistance)
    d.choke_current = max(fed, 0.0)
    charging = d.choke_current - drawn - d.leak * d.link_voltage
    charged = d.capacitor_voltage + d.step * charging / d.capacitance
    d.capacitor_voltage = min(max(charged, 0.0), d.chopper)
    link = d.capacitor_voltage + d.series_resistance * charging
    d.link_voltage = min(max(link, _EMPTY * d.chopper), d.chopper)
