"""Moves a site through its bands as a run goes on, and passes that to the twin and its sensors."""

import math
import zlib
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from rotortwin.scenarios.site import DIPS, SENSOR_DRIFT, Site
from rotortwin.scenarios.timeline import Timeline
from rotortwin.twin.machine import STEPS_PER_SECOND, Fault, Floats, Machine, Twin
from rotortwin.twin.sensors import Sensors

TICK = 200
"""Steps from one change to the next. Each is far below a supply's noise."""
DIP_STEPS = 300
WARMING = 1.0
"""Kelvins a second, at which windings follow an entry that sets their temperature."""

# The least seconds in which each crosses its band. The others keep their value through a run.
_CROSSING = {
    "voltage": 120.0,
    "supply_unbalance": 120.0,
    "supply_harmonics": 120.0,
    "frequency": 60.0,
    "temperature": 900.0,
    "load_cycle": 120.0,
    "sensor_drift": 600.0,
    "neighbour_vibration": 120.0,
    "knocks": 120.0,
}
_TURN = (-math.tau, math.tau)
_PARTS = {
    "supply_unbalance": {"angle": _TURN},
    "supply_impedance": {"angle": (math.radians(20), math.radians(70))},
    # Each order's size, against its usual share of the distortion.
    "supply_harmonics": {
        key: band
        for order in (5, 7, 11, 13)
        for key, band in ((f"{order}", (0.2, 1.0)), (f"{order}.angle", _TURN))
    },
}
_PART_SLOWNESS = 5
_COURSE = 10 * STEPS_PER_SECOND
"""Steps for which a walk keeps its pace."""
_STREAM = 0x53495445


class _Walk:
    """Points that wander from 0 to 1 and turn back at the ends, so every value is as likely.

    Each name has its own random numbers, so it moves alike with or without the others. `at` works
    on plain floats: for so few, a NumPy call costs more than the arithmetic.
    """

    def __init__(self, name: str, paces: Floats, seed: int) -> None:
        self._key, self._fastest = [seed, _STREAM, zlib.crc32(name.encode())], paces
        self._place = np.zeros(len(paces))
        self.begin_day(0, 0)

    def begin_day(self, day: int, step: int) -> None:
        self._random = np.random.default_rng([*self._key, day])
        fresh = self._random.random(len(self._fastest))
        self._place = np.where((self._fastest > 0) | (day == 0), fresh, self._place)
        self._set_course(step)

    def _set_course(self, step: int) -> None:
        self._since = step
        self._pace = self._fastest * self._random.uniform(-1, 1, len(self._fastest))
        self._course = list(zip(self._place.tolist(), self._pace.tolist(), strict=True))

    def at(self, step: int) -> list[float]:
        while step >= self._since + _COURSE:
            self._place = self._place + self._pace * _COURSE
            self._set_course(self._since + _COURSE)
        steps = step - self._since
        return [abs((place + pace * steps + 1) % 2 - 1) for place, pace in self._course]


class SiteMotion:
    """Stands between a timeline and its twin. What the timeline pins, the site leaves alone."""

    twin: Twin

    def __init__(
        self, machine: Machine, timeline: Timeline, seed: int, start_heat: Callable[[], None]
    ) -> None:
        """`start_heat` is called before a fault that needs the heat."""
        self._machine, self._start_heat = machine, start_heat
        self._winding: Callable[[], float] | None = None
        self.next_change: float = 0
        self._timeline, self._day, self._step = timeline, 0, 0
        self._names = {each.name: each.default or 0.0 for each in machine.site_settings}
        self._walks: dict[str, _Walk] = {}
        for name in timeline.site.bands.keys() - {DIPS.name}:
            pace = 1 / (_CROSSING.get(name, math.inf) * STEPS_PER_SECOND)
            paces = [pace, *[pace / _PART_SLOWNESS] * len(_PARTS.get(name, ()))]
            if name == SENSOR_DRIFT.name:
                paces *= 2 * len(machine.channels)
            self._walks[name] = _Walk(name, np.array(paces), seed)
        idle = {each.name for each in machine.site_settings if each.for_vibration}
        self._idle_walks = {name: self._walks.pop(name) for name in idle & self._walks.keys()}
        self._dips = _dips(seed, timeline.site.dip_interval)
        self._dip = next(self._dips)
        self.values: dict[str, float] = {}
        """The site settings as the twin has them, with their parts."""
        self.values = self._values_at(0, may_step=True)

    def start_vibration(self) -> None:
        """Also move what only the vibration shows. Call it before the first step."""
        self._walks |= self._idle_walks

    def leave_temperature(self, winding: Callable[[], float]) -> None:
        """Stop moving it, since the losses do. A pin still takes it on from the `winding`'s."""
        self._winding = winding
        if "temperature" in self._timeline.pins:
            self.twin.set("temperature", self.values.setdefault("temperature", winding()))
        else:
            self.values.pop("temperature", None)

    def set(self, name: str, value: float) -> None:
        if name in self._names:
            self.next_change = 0
        else:
            self.twin.set(name, value)

    def inject(self, fault: Fault) -> None:
        if self._machine.fault_kind(fault.kind).needs_heat:
            self._start_heat()
        self.twin.inject(fault)

    def clear(self, label: str) -> None:
        self.twin.clear(label)

    def follow(self, step: int, sensors: Sequence[Sensors]) -> None:
        """Make the changes that are due before `step`."""
        timeline = self._timeline
        is_new_day = timeline.day != self._day
        if step < self.next_change and not is_new_day:
            return
        if is_new_day:
            self._day = timeline.day
            for walk in self._walks.values():
                walk.begin_day(self._day, step)
        while step >= self._dip[0] + DIP_STEPS:
            self._dip = next(self._dips)
        values = self._values_at(step, is_new_day)
        for name, value in values.items():
            if value != self.values.get(name):
                self.twin.set(name, value)
        self.values, self._step = values, step
        if drift := self._walks.get(SENSOR_DRIFT.name):
            size = timeline.site.bands[SENSOR_DRIFT.name].high
            shares = np.array([size * (2 * each - 1) for each in drift.at(step)]).reshape(2, -1)
            for each in sensors:
                each.drift(shares)
            self.twin.drift(*shares)
        self.next_change = self._next_after(step, timeline.site)

    def _next_after(self, step: int, site: Site) -> float:
        start = self._dip[0]
        edge = (
            (start if step < start else start + DIP_STEPS) if DIPS.name in site.bands else math.inf
        )
        warms = self._timeline.pins.get("temperature") not in (None, self.values.get("temperature"))
        return min(edge, step - step % TICK + TICK if self._walks or warms else math.inf)

    def _values_at(self, step: int, may_step: bool) -> dict[str, float]:
        timeline, values = self._timeline, {}
        for name in self._names.keys() & self._walks.keys():
            band = timeline.site.bands[name]
            size, *parts = self._walks[name].at(step)
            values[name] = band.low + size * (band.high - band.low)
            for (part, (low, high)), share in zip(_PARTS.get(name, {}).items(), parts, strict=True):
                values[f"{name}.{part}"] = low + share * (high - low)
        start, depth = self._dip
        dips = timeline.site.bands.get(DIPS.name)
        if dips and start <= step and not timeline.is_supervised:
            drop = dips.low + depth * (dips.high - dips.low)
            values["voltage"] = values.get("voltage", 1.0) * (1 - drop)
        elif dips:
            values.setdefault("voltage", 1.0)
        if self._winding:
            values.pop("temperature", None)
        values |= {name: value for name, value in timeline.pins.items() if name in self._names}
        if "temperature" in timeline.pins.keys() & self._names.keys() and not may_step:
            unmoved = self._winding() if self._winding else self._names["temperature"]
            was = self.values.get("temperature", unmoved)
            most = WARMING * min(step - self._step, TICK) / STEPS_PER_SECOND
            values["temperature"] = min(max(values["temperature"], was - most), was + most)
        return dict(sorted(values.items()))


def _dips(seed: int, interval: float) -> Iterator[tuple[int, float]]:
    """Yield each dip's first step, and its place in the band of depths."""
    random, start = np.random.default_rng([seed, _STREAM, zlib.crc32(b"dips")]), 0
    while True:
        start += 1 + round(random.exponential(interval * STEPS_PER_SECOND))
        yield start, float(random.random())
        start += DIP_STEPS
