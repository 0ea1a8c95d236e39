"""Finds the motor that best explains the evidence."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from scipy.optimize import approx_fprime, differential_evolution, least_squares

from rotortwin.errors import InputError
from rotortwin.identify.measurement import Measurement, measure
from rotortwin.identify.misfit import Misfit
from rotortwin.identify.phases import Vectors
from rotortwin.identify.unknowns import Candidate, Estimate, Known, Unknowns, estimate
from rotortwin.recordings.machine import Recording
from rotortwin.scoring.labels import HEALTHY
from rotortwin.system.progress import OnProgress, quiet
from rotortwin.twin.induction import InductionMotor
from rotortwin.twin.machine import Floats
from rotortwin.twin.motors import LoadLaw

Mode = Literal["currents and voltages", "currents alone", "nameplate alone"]

_GENERATIONS = 60
_POPULATION_PER_UNKNOWN = 4
_GOOD_START_ERROR = 0.015
_WORST_START_ERROR = 0.15
_CONFLICT = 3.0  # standard deviations
_SCALE_DEVIATION = 0.07
_LEAST_GAIN_OF_OTHER_LAW = 2.0


@dataclass(frozen=True)
class Fit:
    mode: Mode
    best: Candidate
    load_law: LoadLaw
    estimates: dict[str, Estimate]
    measured: Measurement | None
    voltage: float
    """Of the supply during the measurement, as a share of the rated voltage."""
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
    healthy, notes = _healthy_part(recording) if recording else (None, [])
    measured = measure(healthy, plate) if healthy else None
    if measured and measured.voltage and known.voltage:
        raise InputError("it has voltages of its own, so leave --voltage out.")
    unknowns = Unknowns(guess, measured, known)
    misfit = Misfit(unknowns, plate, guess.load_law, measured, known, guess.saturation)
    notes += measured.notes if measured else ()

    x = _polish(misfit, _evolve(misfit, seed, on_progress)).x
    alternative = x
    if measured and measured.start:
        misfit, x, alternative = _choose_load_law(misfit, x)
        if misfit.load_law != guess.load_law:
            notes.append(f"The run-up fits 'load_law: {misfit.load_law}' better, so that was used.")
        notes += _judge_start(misfit.against_start(unknowns.candidate(x))[0])
    final = _polish(misfit, x)
    best = unknowns.candidate(final.x)
    notes += _conflicts(misfit, best)

    estimates = estimate(unknowns, final.x, final.jac, alternative)
    mode: Mode = "nameplate alone"
    peak = misfit.assumed_voltage
    if measured is None or known.load is not None:
        del estimates["load"]
    if measured and measured.voltage:
        mode, peak = "currents and voltages", measured.voltage
    elif measured:
        mode = "currents alone"
        notes.append(
            f"The supply was taken as {peak * math.sqrt(3 / 2):.4g} V. Impedances, inertia and "
            "load scale with it."
        )
    voltage = peak * best.voltage_gain * math.sqrt(3 / 2) / plate.voltage
    return Fit(mode, best, misfit.load_law, estimates, measured, voltage, tuple(notes))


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


def _evolve(misfit: Misfit, seed: int, on_progress: OnProgress) -> Floats:
    unknowns = misfit.unknowns
    random = np.random.default_rng(seed)
    size = len(unknowns.low)
    population = random.standard_normal((_POPULATION_PER_UNKNOWN * size, size))

    def report(intermediate_result: Any) -> None:
        on_progress("Differential evolution", intermediate_result.nit / _GENERATIONS)

    on_progress("Differential evolution", 0.0)
    return differential_evolution(
        lambda x: np.sum(misfit(x) ** 2),
        np.column_stack([unknowns.low, unknowns.high]),
        strategy="currenttobest1bin",
        maxiter=_GENERATIONS,
        init=np.clip(population, unknowns.low, unknowns.high),
        recombination=0.9,
        tol=0,
        polish=False,
        rng=random,
        callback=report,
    ).x


def _polish(misfit: Misfit, x: Floats) -> Any:
    return least_squares(
        misfit,
        x,
        jac=lambda x: approx_fprime(x, misfit, 1e-4),
        bounds=(misfit.unknowns.low, misfit.unknowns.high),
        ftol=1e-6,
        max_nfev=60,
    )


def _choose_load_law(misfit: Misfit, x: Floats) -> tuple[Misfit, Floats, Floats]:
    """Return the better law's misfit and optimum, then the other's if it is not ruled out."""
    misfits = [misfit, replace(misfit, load_law="constant" if misfit.load_law == "fan" else "fan")]
    optima = [x, _polish(misfits[1], x).x]
    # The wrong law's errors would pass for noise, and hide the difference.
    deviation = min(law.implied_deviation(x) for law, x in zip(misfits, optima, strict=True))
    misfits = [replace(law, start_deviation=deviation) for law in misfits]
    fits = [_polish(law, x) for law, x in zip(misfits, optima, strict=True)]
    gain = 2 * (fits[0].cost - fits[1].cost)  # in chi-squared
    better = int(gain > _LEAST_GAIN_OF_OTHER_LAW)
    alternative = better if abs(gain) > _CONFLICT**2 else 1 - better
    return misfits[better], fits[better].x, fits[alternative].x


def _judge_start(errors: Vectors) -> list[str]:
    off = math.sqrt(np.mean(np.abs(errors) ** 2))
    if off > _WORST_START_ERROR:
        raise InputError(
            f"no motor near this nameplate starts like that: the best is {off:.0%} off. "
            "The start must be direct on line, with no star-delta switch, soft starter or "
            "change of load. Check the nameplate and the currents' scale too."
        )
    if off <= _GOOD_START_ERROR:
        return []
    return [
        f"The best fit is still {off:.1%} off the start, so the supply, the load or "
        "saturation does something that the model lacks. Trust the intervals less."
    ]


def _conflicts(misfit: Misfit, best: Candidate) -> list[str]:
    """Raise InputError if the evidence contradicts itself. Return what is merely odd."""
    measured, notes = misfit.measured, []
    errors = misfit.against_ratings(best.circuit)
    if measured and measured.steady and not measured.start:
        steady = misfit.against_steady(best, measured.steady)
        errors |= {f"measured {name}": error for name, error in steady.items()}
        if not misfit.known.uncalibrated:  # sensors that disagree would excuse any scale
            errors["sensors' scale"] = math.log(best.current_gain) / _SCALE_DEVIATION
    if missed := [name for name, error in errors.items() if abs(error) > _CONFLICT]:
        cause = f"no motor fits all that was given: the best misses the {' and the '.join(missed)}."
        if measured and measured.steady and not misfit.known.uncalibrated:
            cause += (
                f" The recording shows {measured.steady.current / math.sqrt(2):.3g} A rms against "
                f"a rated {misfit.plate.current:g} A. If that is not amperes, add --uncalibrated."
            )
        raise InputError(cause)
    if misfit.known.uncalibrated:
        notes.append(
            f"One ampere was taken to read {best.current_gain:.3g}, to suit the nameplate."
        )
    rated = misfit.at_rated_load(best.circuit)
    if not (0.8 < rated["current"] < 1.25 and 0.6 < rated["slip"] < 1.6):
        notes.append(
            f"At rated load this motor has {rated['current']:.0%} of the nameplate's current and "
            f"{rated['slip']:.0%} of its slip. Check the sensors' scale and the nameplate's row."
        )
    return notes
