"""Sinusoidal currents of a given size, whatever they flow through."""

import cmath
import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from rotortwin.errors import InputError
from rotortwin.files.units import SHARE
from rotortwin.twin.machine import (
    STEPS_PER_SECOND,
    Channel,
    Fault,
    FaultKind,
    Floats,
    Machine,
    Parameter,
    SensorFlaws,
    Twin,
)
from rotortwin.twin.motors import PHASES, RUNNING, phase_of

RATE = 10_000
_ROWS = RATE // STEPS_PER_SECOND
_MOST_HEALTHY, _MOST = 1.05, 15.0
# A laboratory's source is calibrated, and a gain error would move the limits that are tested.
_SENSOR = SensorFlaws(noise=0.002)
_STREAM = 0x54455354


class CurrentSource(Machine):
    kind = "test_set"
    rate = RATE
    contactor_delay = 0.0

    def __init__(self, set_current: float, frequency: int = 50) -> None:
        self.set_current, self.frequency = set_current, frequency

    @property
    def channels(self) -> tuple[Channel, ...]:
        peak = math.sqrt(2) * self.set_current
        kind = _SENSOR, "current", True, "line currents"
        return tuple(
            Channel(f"i{x}", "A", f"current in line {x}", peak, (_MOST + 1) * peak, *kind)
            for x in PHASES
        )

    @property
    def settings(self) -> tuple[Parameter, ...]:
        current = Parameter(
            "current",
            SHARE,
            "in each line, as a share of the set current",
            0.0,
            _MOST_HEALTHY,
            1.0,
            whole=(self.set_current, "A"),
            advice="For a greater current, inject the fault 'overload'.",
        )
        lower = Parameter("imbalance", SHARE, "by which line c carries less", 0.0, 0.1, 0.0)
        return current, lower, RUNNING

    @property
    def faults(self) -> tuple[FaultKind, ...]:
        whole = self.set_current, "A"
        over = Parameter(
            "severity",
            SHARE,
            "the whole current, as a share of the set current",
            0.0,
            _MOST,
            healthy=(0.0, _MOST_HEALTHY),
            whole=whole,
            advice="Give the whole current, such as 720 %. Up to 105 %, write 'current'.",
        )
        rest = Parameter("severity", SHARE, "in the other two lines", 0.1, _MOST, 1.15, whole=whole)
        return (
            FaultKind("overload", "too much current", (), over, category="load", usual=(1.05, 8)),
            FaultKind(
                "open_phase", "one line cut", PHASES, rest, can_ramp=False, category="failure"
            ),
        )

    def facts(self) -> dict[str, tuple[float | str, str]]:
        return {"set_current": (self.set_current, "A"), "frequency": (self.frequency, "Hz")}

    def check(self, settings: Mapping[str, float], faults: Sequence[Fault]) -> None:
        if len(faults) > 1:
            labels = " and ".join(fault.label for fault in faults)
            raise InputError(f"{labels} each set the current, so they cannot be on together.")

    def startup_time(self, settings: Mapping[str, float]) -> float:
        return 0.0

    def start(
        self, seed: int, settings: Mapping[str, float] | None = None, standstill: bool = False
    ) -> Twin:
        return _SourceTwin(self, seed, self.default_settings() | dict(settings or {}))


class _SourceTwin(Twin):
    def __init__(self, source: CurrentSource, seed: int, settings: dict[str, float]) -> None:
        angles = math.tau * source.frequency * np.arange(RATE) / RATE
        angles += np.random.default_rng([seed, _STREAM]).uniform(0, math.tau)
        self._second = math.sqrt(2) * source.set_current * np.exp(1j * angles)
        """The frequency is a whole number, so every second is the same."""
        self._half_cycle = math.ceil(RATE / source.frequency / 2) + 1
        self._settings = settings
        self._fault: Fault | None = None
        self._row = self._onset = 0
        self._is_closed = True
        self._cut: NDArray[np.intp] | None = (
            None if settings[RUNNING.name] else np.zeros(3, np.intp)
        )
        """The first row with no current in each line, while the source is off."""

    def advance(self, steps: int) -> Floats:
        rows = np.arange(self._row, self._row + steps * _ROWS)
        self._row += len(rows)
        if self._cut is None:
            return self._currents(rows)
        if not len(rows) or rows[0] >= self._cut.max():
            return np.zeros((len(rows), 3))
        return np.where(rows[:, None] < self._cut, self._currents(rows), 0.0)

    def set(self, name: str, value: float) -> None:
        self._settings[name] = value
        self._switch()

    def inject(self, fault: Fault) -> None:
        self._fault, self._onset = fault, self._row

    def clear(self, label: str) -> None:
        self._fault = None

    def set_contactor(self, closed: bool) -> None:
        self._is_closed = closed
        self._switch()

    def _switch(self) -> None:
        if self._is_closed and self._settings[RUNNING.name]:
            self._cut = None
        elif self._cut is None:
            ahead = self._currents(np.arange(self._row - 1, self._row + self._half_cycle))
            self._cut = self._row + (ahead[:-1] * ahead[1:] <= 0).argmax(axis=0)

    def _currents(self, rows: NDArray[np.intp]) -> Floats:
        fault, size = self._fault, self._settings["current"]
        turning = self._second[rows % RATE]
        if fault and fault.ramp:
            grown = np.clip((rows - self._onset) / (fault.ramp * RATE), 0, 1)
            turning *= size + grown * ((fault.severity or 0.0) - size)
        else:
            turning *= (fault.severity or 0.0) if fault else size
        if fault and fault.kind == "open_phase":
            phasors = np.roll([0, 1, -1], phase_of(fault)) * cmath.rect(1, -math.pi / 2)
        else:
            # The lines add up to zero, as those of a motor with no neutral do.
            lower = 1 - self._settings["imbalance"]
            second = cmath.rect(1, -2 * math.acos(lower / 2))
            phasors = np.array([1, second, -1 - second])
        currents: Floats = np.multiply.outer(turning, phasors).real
        return currents
