"""Finds the motor that best explains the evidence."""

import cmath
import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from scipy.ndimage import uniform_filter1d

from rotortwin.errors import InputError
from rotortwin.identify import findings
from rotortwin.identify.intervals import Estimate, allowed
from rotortwin.identify.measured_start import BLOCKS_PER_CYCLE
from rotortwin.identify.measurement import Measurement, measure
from rotortwin.identify.misfit import Misfit, Replay
from rotortwin.identify.other_fits import OTHER_FITS, spanning
from rotortwin.identify.search import Optimum, refined, search
from rotortwin.identify.unknowns import Candidate, Known, Unknowns
from rotortwin.models.motors import check_loads
from rotortwin.recordings.machine import Recording
from rotortwin.scoring.labels import HEALTHY
from rotortwin.system.progress import OnProgress, quiet
from rotortwin.twin.induction import InductionMotor
from rotortwin.twin.machine import Floats

Mode = Literal["currents and voltages", "currents alone", "nameplate alone"]

_REALIGNMENTS = 3
_SMALL_SKEW = 15e-6


@dataclass(frozen=True)
class Fit:
    mode: Mode
    best: Candidate
    others: tuple[Candidate, ...]
    """A few more motors that the evidence allows, spread across the intervals."""
    estimates: dict[str, Estimate]
    measured: Measurement | None
    replay: Replay | None
    """The start as the fit's own model has it."""
    voltage: Floats
    """At the motor, as a share of the rated voltage: in each block of a start, or one value."""
    known: Known
    temperature: float | None
    """At the switch-on, in °C: stated or estimated."""
    warnings: tuple[str, ...]
    """Why to trust it less, the gravest first."""
    notes: tuple[str, ...]


def identify(
    guess: InductionMotor,
    recording: Recording | None = None,
    known: Known | None = None,
    seed: int = 0,
    on_progress: OnProgress = quiet,
) -> Fit:
    """Fit the circuit, the inertia and the load. The recording's channels decide the mode."""
    plate, known = guess.nameplate, known or Known()
    healthy, warnings = _healthy_part(recording) if recording else (None, [])
    measured = measure(healthy, plate) if healthy else None
    if measured and measured.voltage and known.voltage:
        raise InputError("it has voltages of its own, so leave --voltage out.")
    misfit = Misfit(Unknowns(guess, measured, known), measured, known)
    if known.supply_impedance is not None and not misfit.hides_supply:
        raise InputError("--supply-impedance is for a start of currents alone, so leave it out.")
    if known.temperature is not None and not (measured and measured.start):
        raise InputError("--temperature is that at the switch-on, but there is none.")
    warnings += measured.notes if measured else ()

    optimum, random = search(misfit, seed, on_progress), np.random.default_rng(seed)
    if healthy and measured and measured.start and measured.voltage:
        optimum = _without_skew(optimum, healthy)
        misfit, measured = optimum.misfit, optimum.misfit.measured
    off = findings.unexplained(optimum)
    found = allowed(optimum, off, random)
    best, (doubt, reasons) = found.best, findings.doubts(optimum, found.best, off)
    warnings = [*reasons, *findings.conflicts(misfit, best), *warnings]
    warnings += findings.assumptions(misfit, found)
    estimates = {name: replace(each, doubt=doubt) for name, each in found.estimates.items()}
    mode: Mode = "nameplate alone"
    peak = misfit.assumed_voltage
    if measured is None or known.load is not None:
        del estimates["load"]
    if measured and measured.voltage:
        mode, peak = "currents and voltages", measured.voltage
    elif measured:
        mode = "currents alone"
    others = spanning(found, partial(_will_do, misfit), random)
    if len(others) < OTHER_FITS:
        warnings.append(f"The twin can run only {len(others)} other fits at all of its loads.")
    replay, peaks = None, np.array([peak * best.voltage_gain])
    if measured and measured.start:
        replay = optimum.misfit.replay(optimum.x)
        if measured.voltage:
            peaks = measured.start.voltage_levels * best.voltage_gain
        else:
            ohms = found.supply * plate.voltage / (math.sqrt(3) * plate.current)
            drop = ohms * replay.current / cmath.rect(best.current_gain, best.phase)
            peaks = np.abs(peaks - uniform_filter1d(drop, BLOCKS_PER_CYCLE))
    voltage = peaks * math.sqrt(3 / 2) / plate.voltage
    temperature = found.temperature.best if found.temperature else None
    said = tuple(warnings), tuple(findings.effects(optimum, found))
    return Fit(mode, best, others, estimates, measured, replay, voltage, known, temperature, *said)


def _without_skew(optimum: Optimum, recording: Recording) -> Optimum:
    """Move the voltages by the fitted skew, and fit again.

    The model allows only for a small one. On a weak supply, the rest would go into the resistance.
    """
    for _ in range(_REALIGNMENTS):
        misfit, before = optimum.misfit, optimum.misfit.measured
        assert before
        left = misfit.unknowns.values(optimum.x)["phase"] / (math.tau * before.frequency)
        if abs(left) < _SMALL_SKEW:
            break
        measured = measure(recording, misfit.plate, before.skew + left)
        unknowns = Unknowns(misfit.unknowns.guess, measured, misfit.known)
        aligned = replace(misfit, unknowns=unknowns, measured=measured)
        optimum = refined(aligned, unknowns.with_values(optimum.x, phase=0.0))
    return optimum


def _healthy_part(recording: Recording) -> tuple[Recording, list[str]]:
    """Return what comes before the first label of any fault, and a note if that is not all."""
    labels = recording.labels or ()
    end = next((n for n, label in enumerate(labels) if label not in (HEALTHY, "")), None)
    if end is None:
        return recording, []
    if end < 0.1 * recording.rate:
        raise InputError(f"it begins with {labels[end]!r}. Record a healthy motor.")
    at = recording.start + end / recording.rate
    note = f"From {at:.2f} s it is labelled {labels[end]!r}, and was not used."
    return replace(recording, samples=recording.samples[:end], labels=None), [note]


def _will_do(misfit: Misfit, fit: Candidate) -> bool:
    """Whether a twin can be built of it, which runs at its rated load and can be trained on.

    The draws follow the misfit's slopes, so a far one may have left the ratings that decide it.
    """
    guess = misfit.unknowns.guess
    if any(abs(error) > findings.CONFLICT for error in misfit.against_ratings(fit).values()):
        return False
    try:
        motor = InductionMotor(
            guess.nameplate, fit.circuit, fit.inertia, guess.slots, guess.bars, fit.load_law
        )
        motor.check(motor.default_settings(), ())
        check_loads(motor)
    except InputError:
        return False
    return True
