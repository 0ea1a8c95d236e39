"""Runs the twin for training: one motor, at several loads, healthy and shorted."""

import cmath
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rotortwin.models.motors import log_uniform
from rotortwin.models.signals import LINE_AXES, Complexes
from rotortwin.models.stator.reading import RATE, TAPER, WINDOW
from rotortwin.scenarios.site import DIPS, Site
from rotortwin.scenarios.site_motion import DIP_STEPS
from rotortwin.twin.adc import Adc
from rotortwin.twin.adc_format import AdcFormat
from rotortwin.twin.induction import InductionMotor, Nameplate
from rotortwin.twin.induction.nameplate import Connection
from rotortwin.twin.machine import STEPS_PER_SECOND, Fault, Floats
from rotortwin.twin.motors import PHASES
from rotortwin.twin.resampler import Resampler
from rotortwin.twin.three_phase.faults import MAX_SHORT

LEAST_TURNS = 0.02
MOST_RESISTANCE = 0.15
"""Of a winding's rated impedance."""
LEAST_CURRENT = 0.015
"""Of rated: no short is drawn whose resistance alone keeps its negative sequence below this."""

_SETTLE = 200  # steps


@dataclass(frozen=True, eq=False)
class TrueCurrents:
    """One window of true line currents, in units of the rated peak."""

    filtered: Floats
    aliased: Floats
    """Sampled with no anti-alias filter."""
    carrier: Complexes
    """The phase of line a's voltage. Both sequences are phasors against it."""
    positive: complex
    negative: complex


@dataclass(frozen=True)
class Short:
    winding: int
    turns: float
    currents: TrueCurrents


@dataclass(frozen=True)
class LoadPoint:
    """The motor at one load."""

    commissioning: list[TrueCurrents]
    """Empty if it was not commissioned at this load. The rest is of another day."""
    stepping: TrueCurrents
    """While the load changes to this one."""
    dipping: TrueCurrents
    healthy: TrueCurrents
    shorts: list[Short]


class MotorRun:
    """A running twin, and an ideal converter on its currents and voltages."""

    def __init__(self, motor: InductionMotor, seed: int, load: float) -> None:
        self.twin = motor.start(seed, {"load": load})
        names = [channel.name for channel in motor.channels]
        self._columns = [names.index(kind + line) for kind in "iv" for line in PHASES]
        self._rated = np.array([motor.channels[column].rated for column in self._columns])
        self._adc = Adc(AdcFormat(RATE, (16.0,) * 6))
        self._resampler = Resampler(6, InductionMotor.rate, RATE)
        self._turning = np.exp(1j * math.tau * motor.nameplate.frequency / RATE * np.arange(WINDOW))

    def record(self, wait: int = _SETTLE) -> TrueCurrents:
        """Return the window that begins `wait` milliseconds from now."""
        return self._last_window(self.twin.advance(wait + WINDOW))

    def record_dip(self, voltage: float, depth: float, wait: int) -> TrueCurrents:
        """Return the window that begins `wait` milliseconds after a dip does."""
        before = self.twin.advance(max(-wait, 0) + _SETTLE)
        self.twin.set("voltage", voltage * (1 - depth))
        during = self.twin.advance(min(DIP_STEPS, wait + WINDOW))
        self.twin.set("voltage", voltage)
        after = self.twin.advance(max(wait + WINDOW - DIP_STEPS, 0))
        return self._last_window(np.vstack([before, during, after]))

    def move_to(self, settings: Mapping[str, float]) -> None:
        for name, value in settings.items():
            self.twin.set(name, value)

    def _last_window(self, signals: Floats) -> TrueCurrents:
        steps = len(signals) * STEPS_PER_SECOND // InductionMotor.rate
        signals = signals[:, self._columns] / self._rated
        counts = self._adc.convert(self._resampler.resample(signals, steps))
        values = self._adc.format.to_values(counts)[-WINDOW:]
        voltage = (values[:, 3:] @ LINE_AXES * TAPER) @ self._turning.conj()
        carrier = self._turning * voltage / abs(voltage)
        lines = 2 * (TAPER * carrier.conj()) @ values[:, :3]
        positive, negative = lines @ LINE_AXES / 3, lines @ LINE_AXES.conj() / 3
        aliased = signals[:: InductionMotor.rate // RATE, :3][-WINDOW:]
        return TrueCurrents(values[:, :3], aliased, carrier, complex(positive), complex(negative))

    def record_short(self, winding: int, turns: float, ohms: float) -> TrueCurrents:
        fault = Fault("winding_short", PHASES[winding], turns, {"resistance": ohms})
        self.twin.inject(fault)
        currents = self.record()
        self.twin.clear(fault.label)
        return currents


def run_at_loads(motor: InductionMotor, site: Site, random: np.random.Generator) -> list[LoadPoint]:
    """Return the first commissioning load twice, then two others that may be commissioned too."""

    def any_load() -> float:
        highest = motor.nameplate.service_factor
        return float(random.choice([0, 1, random.uniform(0, highest)], p=[0.25, 0.15, 0.6]))

    def any_day() -> dict[str, float]:
        """An installation adds its own unbalance and impedance. `carrier` has rated frequency."""
        day = site.any_day(motor, random)
        day.pop("frequency", None)
        return day | dict.fromkeys(day.keys() & {"supply_unbalance", "supply_impedance"}, 0.0)

    first = any_load()
    loads, first_day = (first, first, any_load(), any_load()), any_day()
    run = MotorRun(motor, int(random.integers(2**32)), first)
    run.move_to(first_day)
    run.record(0)
    commissionings: dict[float, list[TrueCurrents]] = {}
    for load in dict.fromkeys(loads if random.random() < 0.25 else loads[:1]):
        run.twin.set("load", load)
        commissionings[load] = [run.record(0), run.record()]
    points, dips = [], site.bands.get(DIPS.name)
    for load in loads:
        run.move_to(day := any_day())
        run.record(0)  # the last short dies away
        run.twin.set("load", load)
        stepping, healthy = run.record(0), run.record()
        dipping = healthy
        if dips and "voltage" in day:
            wait = int(random.integers(1 - WINDOW, DIP_STEPS))
            dipping = run.record_dip(day["voltage"], dips.draw(random), wait)
        shorts = [_draw_short(run, motor.nameplate, random) for _ in range(3)]
        points.append(LoadPoint(commissionings.get(load, []), stepping, dipping, healthy, shorts))
    return points


def coil_offset(short: Short, healthy: TrueCurrents, connection: Connection) -> float:
    """Return how far the negative sequence is turned because the turns lie off the winding's axis.

    A short on the axis adds equal phasors to both sequences, but for the winding's own angle.
    """
    on_axis = math.tau / 3 * short.winding + (math.tau / 6 if connection == "delta" else 0)
    shorted = short.currents
    turned = (shorted.negative - healthy.negative) / (shorted.positive - healthy.positive)
    return min(max(cmath.phase(turned * cmath.rect(1, -on_axis)), 0.0), math.radians(40))


def _draw_short(run: MotorRun, plate: Nameplate, random: np.random.Generator) -> Short:
    while True:
        turns = log_uniform(random, LEAST_TURNS, MAX_SHORT)
        resistance = log_uniform(random, 0.002, MOST_RESISTANCE)
        if turns**2 / (3 * resistance) >= LEAST_CURRENT:
            winding = int(random.integers(3))
            ohms = resistance * plate.winding_impedance
            return Short(winding, turns, run.record_short(winding, turns, ohms))
