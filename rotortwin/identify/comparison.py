"""The fitted motor in the full twin, beside what was measured."""

import math
from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from rotortwin.identify.fit import Fit
from rotortwin.identify.phases import Vectors, phasors, space_vector
from rotortwin.twin.induction import PERFECT, InductionMotor
from rotortwin.twin.machine import STEPS_PER_SECOND, Floats, Twin

_STEADY_CYCLES = 50
_SETTLED_CYCLES = 8
_STEPS_PER_VOLTAGE = 10
_RUN_UP_LEVEL = 0.5  # of the largest current


@dataclass(frozen=True)
class Trace:
    times: Floats
    vector: Vectors
    levels: Floats
    """The fundamental's rms in each cycle."""


@dataclass(frozen=True)
class Comparison:
    """Line currents, in the recording's unit. With no recording, `measured` is the nameplate's."""

    cycles: Floats
    """The time of the middle of each cycle."""
    measured: Trace
    simulated: Trace

    @property
    def error(self) -> float:
        """The rms of each cycle's difference, as a share of that cycle's measured current."""
        return math.sqrt(np.mean((self.simulated.levels / self.measured.levels - 1) ** 2))

    @property
    def settled_error(self) -> float:
        """The same, of the last cycles together."""
        ours, theirs = (t.levels[-_SETTLED_CYCLES:].mean() for t in (self.simulated, self.measured))
        return float(abs(ours / theirs - 1))


def fitted_motor(guess: InductionMotor, fit: Fit, given: Container[str] = ()) -> InductionMotor:
    """Return the fitted motor with no imperfections: the fit knows nothing of their draw.

    It keeps the guess's `slots` and `bars` if they are among the keys that its file has `given`.
    """
    slots, bars = guess.slots if "slots" in given else None, guess.bars if "bars" in given else None
    circuit, inertia = fit.best.circuit, fit.best.inertia
    return InductionMotor(
        guess.nameplate,
        circuit,
        inertia,
        slots,
        bars,
        fit.best.load_law,
        PERFECT,
        saturation=fit.best.saturation,
    )


def compare(motor: InductionMotor, fit: Fit) -> Comparison:
    """Run the fitted motor in the full twin, beside what was measured."""
    plate, measured = motor.nameplate, fit.measured
    start = measured.start if measured else None
    frequency = measured.frequency if measured else plate.frequency
    first = measured.steady.first if measured and measured.steady and not start else 0.0
    last = first + _STEADY_CYCLES / frequency
    if start:  # and longer if there is more, since the twin may start more slowly
        last = start.edges[-1] * (2 if measured and measured.steady else 1)
    if measured and measured.steady:
        last = min(last, measured.steady.last)
    edges = np.arange(first, last, 1 / frequency)

    settings = {"load": fit.best.load if measured else 1.0}
    if fit.temperature is not None:
        settings["temperature"] = fit.temperature
    twin = motor.start(0, settings, standstill=bool(start))
    if measured and not start:
        _run_at(twin, fit.voltage[0], STEPS_PER_SECOND)
    moments = np.arange(0, last - first + 1 / frequency, _STEPS_PER_VOLTAGE / STEPS_PER_SECOND)
    middles = moments + _STEPS_PER_VOLTAGE / STEPS_PER_SECOND / 2
    supply = np.interp(middles, start.edges[:-1] if start else [0.0], fit.voltage)
    signals = np.vstack([_run_at(twin, voltage, _STEPS_PER_VOLTAGE) for voltage in supply])
    vector = space_vector(signals[:, :3])
    times = first + np.arange(len(vector)) / motor.rate
    if measured:
        vector *= fit.best.current_gain
        lead = 1 / frequency if start else 0.0
        shown = (measured.times >= first - lead) & (measured.times <= last)
        real_times, real = measured.times[shown], measured.current[shown]
    else:
        real_times = times
        real = math.sqrt(2) * plate.current * np.exp(1j * math.tau * frequency * times)

    ours = phasors(times, vector, frequency, edges)
    theirs = phasors(real_times, real, frequency, edges)
    # The twin's supply starts at another angle.
    vector *= np.exp(1j * np.angle(np.vdot(ours[:4], theirs[:4])))
    return Comparison(
        (edges[1:] + edges[:-1]) / 2,
        Trace(real_times, real, np.abs(theirs) / math.sqrt(2)),
        Trace(times, vector, np.abs(ours) / math.sqrt(2)),
    )


def in_words(comparison: Comparison, fit: Fit) -> str:
    """Say how near the twin comes. A late run-up is given as a time, since it swamps any rms."""
    assert fit.measured
    if not fit.measured.start:
        return (
            f"The twin's current is {comparison.error:.1%} from the recording's. That proves "
            "little, since many motors fit one operating point."
        )
    fallen = _RUN_UP_LEVEL * comparison.measured.levels.max()
    ours, theirs = (
        int(np.sum(trace.levels > fallen)) for trace in (comparison.simulated, comparison.measured)
    )
    count, cycle = len(comparison.cycles), 1 / fit.measured.frequency
    text = f"With the run-up, the twin's current is {comparison.error:.1%} off (rms)."
    if abs(ours - theirs) > 1 and theirs < count:
        taken = f"{'more than ' if ours == count else ''}{ours * cycle:.2f} s"
        text = f"The twin runs up in {taken}, and the motor in {theirs * cycle:.2f} s."
    if fit.measured.steady and ours < count - _SETTLED_CYCLES:
        text += f" Once it runs, its current is {comparison.settled_error:.1%} from the motor's."
    return text


def _run_at(twin: Twin, voltage: float, steps: int) -> Floats:
    twin.set("voltage", voltage)
    return twin.advance(steps)
