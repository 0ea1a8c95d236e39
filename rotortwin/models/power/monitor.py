"""Follows one motor from window to window, and says which of its parts has changed."""

from typing import NamedTuple

import numpy as np

from rotortwin.models.power.cage import CageMeter
from rotortwin.models.power.gap import gap_ripple
from rotortwin.models.power.impedance import Impedance, ImpedanceMeter
from rotortwin.models.power.reading import Reading
from rotortwin.models.power.winding import Asymmetry, Symmetry
from rotortwin.models.signals import LINE_AXES

INTACT, STATOR, CAGE, GAP, UNDERVOLTAGE, OVERVOLTAGE, UNBALANCE, OPEN_LINE = range(8)

ADOPTED_WINDOWS = 5
"""With no commissioning, the first so many windows that seem healthy stand in for one."""
STRADDLING_WINDOWS = 3
_LOWEST = 0.875  # of the commissioned voltage, which may itself have been 5 % off
_HIGHEST = 1.135
_LOWEST_OF_RATED = 0.925
_HIGHEST_OF_RATED = 1.085
_MOST_UNBALANCE = 0.016
_OPEN = 0.15  # a line's current, over the positive sequence
_STOPPED = 0.025  # of the commissioned admittance
_RUNNING_UP = 0.5  # admittance times leakage reactance: about 0.2 at full load, and 0.9 at rest
_SURGE = 2.0  # of the greatest current in a window over the least
_RUN_UP_EXCESS = 8.0  # a stator's fault of this size is no error of the sensors, even then
UNKNOWN_CAGE = 0.018
CAGE_MARGIN = 0.0045
_CAGE_GROWTH = 1.35
_UNKNOWN_GAP = 0.005
_GAP_MARGIN = 0.0022
_GAP_PER_VOLTAGE = 0.6  # a small dip rings in the flux
_GAP_GROWTH = 1.5
PLAIN_EXCESS = 3.0  # a stator's fault of this size outranks a ripple, which it may magnify
PACE_IN_A_FAULT = 0.03


class Finding(NamedTuple):
    part: int
    asymmetry: Asymmetry | None
    """None for an open line on a drive."""
    line: int = 0
    """The one that carries least."""


class Monitor:
    def __init__(self, rated_voltage: float = 0.0) -> None:
        """`rated_voltage` is a line's peak to neutral. At zero, commissioning stands in for it."""
        self._rated = rated_voltage
        self._cage, self._meter = CageMeter(), ImpedanceMeter()
        self._since_commissioning = self._since_surge = STRADDLING_WINDOWS
        self._before, self._suspect, self._faulty_windows = 0j, False, 0
        self._forget()

    def _forget(self) -> None:
        self._windows, self._voltage, self._admittance, self._gap = 0, 0.0, 0.0, 0.0
        self._commissioned, self._symmetry = False, Symmetry()
        self._impedance: Impedance | None = None
        self._healthy_cage: float | None = None

    def is_stopped(self, reading: Reading) -> bool:
        return abs(reading.admittance) < _STOPPED * self._admittance

    def commission(self, reading: Reading) -> bool:
        self._since_commissioning = 0
        self._meter.add(reading)
        impedance = self._meter.refine(Impedance.usual(reading.admittance))
        is_calm = self._follow_surges(reading, impedance)
        self._cage.add(reading, impedance)
        if not (is_calm and reading.is_steady and min(_line_currents(reading)) > 3 * _OPEN):
            return False
        if not self._commissioned:
            self._forget()
            self._commissioned = True
        if self._cage.is_settled:
            self._healthy_cage = max(self._healthy_cage or 0.0, self._cage.level)
        self._learn(reading, impedance)
        return True

    def assess(self, reading: Reading) -> Finding | None:
        """Return None if the window is too disturbed to tell."""
        if self._since_commissioning < STRADDLING_WINDOWS:
            self._since_commissioning += 1
            # The motor may be warmer or colder from here on.
            self._cage, self._meter = CageMeter(), ImpedanceMeter()
        if reading.is_steady:
            self._meter.add(reading, PACE_IN_A_FAULT if self._suspect else 1.0)
        prior = self._then.on_another_day() if self._then else Impedance.usual(reading.admittance)
        now = self._meter.refine(prior)
        is_calm, then = self._follow_surges(reading, now), self._then
        self._cage.add(reading, now)
        asymmetry = self._symmetry.compare(reading, now, then, self._before or reading.admittance)
        currents = _line_currents(reading)
        part = OPEN_LINE if min(currents) < _OPEN else self._part(reading, now, asymmetry)
        is_plain = part in (OPEN_LINE, UNDERVOLTAGE, OVERVOLTAGE)
        if not (is_plain or reading.is_steady):
            return None
        is_running_up = abs(reading.admittance) * now.reactance > _RUNNING_UP
        if is_running_up and not is_plain and asymmetry.excess < _RUN_UP_EXCESS:
            return None
        self._suspect = part in (STATOR, CAGE, GAP, OPEN_LINE)
        if part == INTACT and self._faulty_windows >= STRADDLING_WINDOWS:
            self._cage = CageMeter()  # or a fault that comes and goes would pass for its line
        self._faulty_windows = 0 if part in (INTACT, CAGE) else self._faulty_windows + 1
        if part == INTACT:
            self._before = complex(reading.block_admittances[0])
            if self._healthy_cage is None and self._cage.is_settled:
                self._healthy_cage = self._cage.level
            if is_calm and not then:
                self._learn(reading, now)
        return Finding(part, asymmetry, int(np.argmin(currents)))

    @property
    def _then(self) -> Impedance | None:
        """The impedance at commissioning, once there has been one, or enough in its place."""
        return self._impedance if self._commissioned or self._windows >= ADOPTED_WINDOWS else None

    def _follow_surges(self, reading: Reading, impedance: Impedance) -> bool:
        """Return whether the last run-up or great step is over. Nothing is learnt from one."""
        if self._admittance * impedance.reactance > _RUNNING_UP:
            self._forget()  # it began before the reactance was known
        sizes = np.abs(reading.block_admittances)
        if sizes.max() > _SURGE * sizes.min() or sizes.max() * impedance.reactance > _RUNNING_UP:
            self._since_surge = 0
        if self._since_surge >= STRADDLING_WINDOWS:
            return True
        self._since_surge += 1
        self._cage = CageMeter()
        return False

    def _part(self, reading: Reading, now: Impedance, asymmetry: Asymmetry) -> int:
        known = self._then is not None
        low, high = _LOWEST * self._voltage, _HIGHEST * self._voltage if known else np.inf
        if self._rated:
            low, high = _LOWEST_OF_RATED * self._rated, _HIGHEST_OF_RATED * self._rated
        cage = UNKNOWN_CAGE
        if self._healthy_cage is not None:
            cage = _CAGE_GROWTH * self._healthy_cage + CAGE_MARGIN
        gap = _GAP_GROWTH * min(self._gap, _UNKNOWN_GAP) + _GAP_MARGIN if known else _UNKNOWN_GAP
        gap += _GAP_PER_VOLTAGE * reading.voltage_change
        is_unbalanced = abs(reading.negative[0]) > _MOST_UNBALANCE
        # A fault of the rotor disturbs the stator's figure more than the other way round.
        signs = (
            (CAGE, self._cage.level > cage),
            (GAP, gap_ripple(reading, now) > gap and asymmetry.excess < PLAIN_EXCESS),
            (STATOR, asymmetry.excess > 1),
            (UNBALANCE, is_unbalanced),
            (UNDERVOLTAGE, reading.block_voltages.max() < low),
            (OVERVOLTAGE, reading.block_voltages.min() > high),
        )
        return next((part for part, shows in signs if shows), INTACT)

    def _learn(self, reading: Reading, impedance: Impedance) -> None:
        self._windows += 1
        self._voltage += (reading.voltage - self._voltage) / self._windows
        self._admittance += (abs(reading.admittance) - self._admittance) / self._windows
        self._gap += (gap_ripple(reading, impedance) - self._gap) / self._windows
        self._impedance = impedance
        self._symmetry.learn(reading, impedance)


def _line_currents(reading: Reading) -> list[float]:
    lines = reading.admittance + reading.negative[1].conjugate() * LINE_AXES**2
    return (np.abs(lines) / abs(reading.admittance)).tolist()
