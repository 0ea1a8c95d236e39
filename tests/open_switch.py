"""A measured drive with open switches, and the twin set up like it.

It was measured and labelled by Venghi and co-authors, and is not part of rotortwin.
ROTORTWIN_OPEN_SWITCH names a folder with its four CSV files. The onsets are model-labelled.
"""

import math
import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rotortwin.twin.drive.drive import Drive
from rotortwin.twin.induction import Circuit, InductionMotor, Nameplate, operating_point
from rotortwin.twin.machine import Fault

MISSING = "ROTORTWIN_OPEN_SWITCH does not name a folder with the measured drive's recordings"
RATE = 5000
SYNCHRONOUS = 50 * math.pi
CIRCUIT = Circuit(0.0697, 0.0347, 0.11e-3, 0.11e-3, 2.66e-3)
FAULTS = {"e11": {"b_high": 384, "c_low": 726}, "e15": {"b_high": 300, "b_low": 300}}
"""The sample from which each switch shows. Each is opened there in the twin."""
_LOST = 0.1  # of the healthy peak
_CLARKE = 2 / 3 * np.exp(2j * np.pi / 3 * np.arange(3))


def folder():
    named = os.environ.get("ROTORTWIN_OPEN_SWITCH")
    return Path(named) if named and Path(named, "e11.csv").is_file() else None


def nameplate():
    """The authors give no current or power, so they are the circuit's at the rated speed."""
    guess = Nameplate(1000, 28, 30, 1435 * math.tau / 60, 50, 0.85)
    point = operating_point(guess, CIRCUIT, guess.slip)
    power = point.torque * guess.speed
    return replace(guess, power=power, current=abs(point.current), power_factor=point.power_factor)


def _rows(name):
    return np.loadtxt(folder() / f"{name}.csv", delimiter=",", skiprows=1)


def _torque(along, across):
    return 3 * CIRCUIT.magnetizing_inductance**2 / CIRCUIT.rotor_inductance * along * across


def rig():
    """Return the whole rig's inertia and its speed loop in hertz, from the healthy recordings."""

    def fit(target, *terms):
        return np.linalg.lstsq(np.column_stack([*terms, np.ones(len(target))]), target)[0][0]

    def integral(values):
        return np.cumsum(values) / 1000

    step, load = _rows("e33"), _rows("e34")
    speed, time = SYNCHRONOUS * step[:, 3], np.arange(len(step))
    inertia = fit(integral(_torque(*step[:, 4:].T)), speed, time, integral(speed))
    error = SYNCHRONOUS * (load[:50, 3].mean() - load[:, 3])
    gain = fit(_torque(*load[:, 4:].T), error, integral(error), np.arange(len(load)))
    return {"inertia": inertia, "speed_loop": gain / (2 * inertia * math.tau)}


@dataclass(frozen=True)
class Pair:
    """Three currents of the recording and of the twin, sample for sample."""

    measured: np.ndarray
    twin: np.ndarray
    onsets: list[int]
    cycle: int

    @property
    def healthy_peak(self):
        return np.abs(self.measured[: self.onsets[0]] @ _CLARKE).mean()

    def stages(self):
        """Return the whole cycles after each onset, up to the next or the end."""
        ends = [*self.onsets[1:], len(self.measured)]
        return [
            slice(first, first + (end - first) // self.cycle * self.cycle)
            for first, end in zip(self.onsets, ends, strict=True)
        ]

    def cycles(self):
        last = len(self.measured) - self.cycle
        return [slice(n, n + self.cycle) for n in range(self.onsets[0], last + 1, self.cycle)]

    def figures(self, stretch):
        """Return, by source, the highest, lowest and mean current of each line."""
        parts = np.array([self.measured[stretch], self.twin[stretch]]) / self.healthy_peak
        return np.stack([parts.max(axis=1), parts.min(axis=1), parts.mean(axis=1)], axis=1)

    def error(self, stretch):
        measured, twin = self.figures(stretch)
        return np.abs(twin - measured).max()

    def lost(self, stretch):
        """Return, by source, the half-waves that are missing once the current has died down."""
        later = slice(stretch.start + self.cycle // 10, stretch.stop)
        return [
            {f"{x}+" for x, peak in zip("abc", highest, strict=True) if peak < _LOST}
            | {f"{x}-" for x, peak in zip("abc", lowest, strict=True) if peak > -_LOST}
            for highest, lowest, _ in self.figures(later)
        ]


def beside_the_twin(name, seed=0, **changes):
    """Speed, flux and load are those of the recording's healthy first cycles."""
    rows, drive = _rows(name), rig() | changes
    inertia = drive.pop("inertia")
    onsets, plate = sorted(set(FAULTS[name].values())), nameplate()
    speed, along, across = rows[: onsets[0], 3:].mean(axis=0)
    rated = InductionMotor(plate, CIRCUIT, inertia, drive=Drive()).drive.motor
    drive = Drive(flux=along / rated.flux_current, **drive)
    motor = InductionMotor(plate, CIRCUIT, inertia, saturation=0, drive=drive)
    torque = _torque(along, across)
    settings = {"speed": speed * SYNCHRONOUS / plate.speed, "load": torque / plate.torque}

    # A run with no fault shows when the twin's currents are in the recording's phase.
    healthy = rows[: onsets[0], :3] @ _CLARKE
    run = motor.start(seed, settings).advance(200)[::2, :3] @ _CLARKE
    shifts = range(0, len(run) - len(healthy), 5)
    first = max(shifts, key=lambda n: np.vdot(healthy, run[n : n + len(healthy)]).real)
    twin, blocks = motor.start(seed, settings), []
    for step in range((first + len(rows)) // 5):
        for place, onset in FAULTS[name].items():
            if step == (first + onset) // 5:
                twin.inject(Fault("open_switch", place))
        blocks.append(twin.advance(1)[::2, :3])
    cycle = math.tau / np.diff(np.unwrap(np.angle(healthy))).mean()
    return Pair(rows[:, :3], np.vstack(blocks)[first:], onsets, round(cycle))
