"""A motor's thermal network, sized from its losses and its file, and the limits that follow."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rotortwin.errors import InputError
from rotortwin.files.units import show
from rotortwin.twin.heat.network import (
    FOREVER,
    FRAME,
    ROTOR,
    WINDINGS,
    Course,
    Network,
    least,
    time_until,
)
from rotortwin.twin.machine import Floats
from rotortwin.twin.motor_sections import Thermal
from rotortwin.twin.motors import ALUMINIUM, COPPER, warmed

_SHORT_TIME_EXCESS = 55.0  # kelvins above its class that a winding tolerates for seconds
_ROTOR_SHARE = 0.5  # of the capacity outside the windings
_NEIGHBOUR_SHARE = 0.25  # of a winding's conductance to the iron: that to each other winding
_LEAST_THROUGH_GAP = 0.15  # of all losses: a rotor that loses less is cooled as if it did not
_ADIABATIC = (620.0, 0.75)
"""Uncooled, a winding would gain its rated rise in so many seconds, or at the most in this share
of the time constant."""
_CLOSE = 0.01
_PASSES = 6


class Duty(NamedTuple):
    """Losses in watts at a steady current, and the speed as a share of the rated one."""

    copper: float
    """Of all windings. This and `cage` are at the reference temperature, and grow with it."""
    cage: float = 0.0
    brushes: float = 0.0
    friction: float = 0.0
    speed: float = 0.0
    shares: tuple[float, ...] = (1.0,)
    """Each winding's loss over their mean, if they differ. The greatest comes first."""


DutyAt = Callable[[float, float], Duty]
"""By the temperatures of the windings and of the rotor."""


@dataclass(frozen=True)
class Build:
    """How a kind of motor is put together."""

    windings: int
    rotor_limit: float
    """°C, for a short time."""
    frame_rise: float = 0.65
    rotor_rise: float = 1.15
    """Both are shares of the windings' rated rise."""
    is_wound_rotor: bool = False


def usual_time_constant(power: float, speed: float) -> float:
    """Return a fit to measured cage motors, in seconds."""
    slowness = min(max(50 * math.pi / speed, 0.25), 4.0)
    return 690 * (power / 1000) ** 0.35 * slowness**0.55


class ThermalModel:
    """Raises InputError if no network has both the time constant and the stall time."""

    def __init__(
        self, given: Thermal, build: Build, time_constant: float, rated: DutyAt, locked: DutyAt
    ) -> None:
        self.given, self.time_constant = given, time_constant
        self._build, self._locked = build, locked
        self.limits = self._vector(given.limit + _SHORT_TIME_EXCESS, build.rotor_limit, math.inf)
        self.cold = np.full(build.windings + 2, given.ambient)
        self.hot = self.cold + given.rise * self._vector(1, build.rotor_rise, build.frame_rise)
        for _ in range(2):  # a rotor with little loss turns out cooler, which moves the losses
            self._rated = rated(self.hot[0], self.hot[ROTOR])
            watts = self._losses(self._rated, self.hot)[0]
            self.network = self._wired(watts)
            self.hot = self.network.course(self.hot, watts, 1.0)(FOREVER)
        winding = watts[0] * min(_ADIABATIC[0], _ADIABATIC[1] * time_constant) / given.rise
        self._fill(winding)
        if given.stall_time:
            for _ in range(_PASSES):
                winding *= min(max(given.stall_time / self.stall_time(hot=True), 0.1), 10.0)
                self._fill(winding)
            self._check_stall_time(given.stall_time)

    def course(self, duty: Duty, start: Floats) -> Course:
        watts, slopes = self._losses(duty, start)
        return self.network.course(start, watts, self.network.cooling(duty.speed), slopes)

    def time_to_limit(self, duty: DutyAt, hot: bool) -> float:
        """The duty is that of the temperatures at half of this time, by a first estimate."""
        start = self.hot if hot else self.cold
        course = self.course(duty((start[0] + self.limits[0]) / 2, start[ROTOR]), start)
        if math.isinf(seconds := time_until(course, self.limits)):
            return seconds
        halfway = course(seconds / 2)
        return time_until(self.course(duty(halfway[0], halfway[ROTOR]), start), self.limits)

    def stall_time(self, hot: bool) -> float:
        return self.time_to_limit(self._locked, hot)

    def around(self, temperature: float) -> Floats:
        """Return windings and a rotor at this temperature, in a frame that they have warmed."""
        ambient = self.given.ambient
        frame = min(ambient + self._build.frame_rise * (temperature - ambient), temperature)
        return self._vector(temperature, temperature, frame)

    def _vector(self, winding: float, rotor: float, frame: float) -> Floats:
        return np.array([*[winding] * self._build.windings, rotor, frame], float)

    def _losses(self, duty: Duty, temperatures: Floats) -> tuple[Floats, Floats]:
        """Return each body's watts, and their growth for each kelvin."""
        copper = duty.copper / self._build.windings * np.array(duty.shares)
        watts, warmer = (
            np.append(
                copper * [warmed(COPPER, winding) for winding in each[WINDINGS]],
                [duty.cage * warmed(ALUMINIUM, each[ROTOR]) + duty.brushes, duty.friction],
            )
            for each in (temperatures, temperatures + 1)
        )
        return watts, warmer - watts

    def _wired(self, watts: Floats) -> Network:
        """Return conductances through which these losses make the rated rises."""
        build, rise = self._build, self.given.rise
        links = np.zeros((len(watts), len(watts)))
        core, core_rise, through_gap = FRAME, build.frame_rise, watts[ROTOR]
        if build.is_wound_rotor:
            core, core_rise, through_gap = ROTOR, build.rotor_rise, watts[:FRAME].sum()
        to_core = watts[0] / (rise * (1 - core_rise))
        links[WINDINGS, WINDINGS] = _NEIGHBOUR_SHARE * to_core
        links[WINDINGS, core] = links[core, WINDINGS] = to_core
        through_gap = max(through_gap, _LEAST_THROUGH_GAP * watts.sum())
        gap = through_gap / (rise * (build.rotor_rise - build.frame_rise))
        links[ROTOR, FRAME] = links[FRAME, ROTOR] = gap
        return Network(
            np.ones(len(watts)),
            np.diag(links.sum(axis=1)) - links,
            float(watts.sum()) / (rise * build.frame_rise),
            self.given.ambient,
            self.given.cooling_at_rest,
        )

    def _fill(self, winding: float) -> None:
        """Give each winding this capacity, and the rest what the time constant asks for."""

        def is_slow_enough(rest: float) -> bool:
            capacities = self._vector(winding, _ROTOR_SHARE * rest, (1 - _ROTOR_SHARE) * rest)
            self.network = replace(self.network, capacities=capacities)
            return self._lead() <= 0

        is_slow_enough(least(is_slow_enough, winding / 100, winding * 1e4))

    def _lead(self) -> float:
        """Return the share of the rated rise beyond 63 % that one time constant brings."""
        winding = self.course(self._rated._replace(speed=1.0), self.cold)(self.time_constant)[0]
        return float(winding - self.given.ambient) / self.given.rise - (1 - 1 / math.e)

    def _check_stall_time(self, wanted: float) -> None:
        if max(abs(self.stall_time(hot=True) / wanted - 1), abs(self._lead())) > _CLOSE:
            raise InputError(
                f"a stall time of {show(wanted, 's')} does not suit this motor with a time "
                f"constant of {show(self.time_constant, 's', 3)}. Check that it is the time from "
                "hot, or give a longer 'time_constant'."
            )
