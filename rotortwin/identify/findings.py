"""What a fit says besides its values: what it found in the start, and why to trust it less."""

import math

import numpy as np

from rotortwin.errors import InputError
from rotortwin.identify.intervals import Allowed
from rotortwin.identify.measured_start import BLOCKS_PER_CYCLE
from rotortwin.identify.misfit import Misfit
from rotortwin.identify.search import Optimum
from rotortwin.identify.unknowns import Candidate
from rotortwin.twin.induction.circuit import derive_circuit
from rotortwin.twin.motors import REFERENCE_TEMPERATURE

_GOOD_START_ERROR = 0.007
_POOR_START_ERROR = 0.02
_WORST_START_ERROR = 0.15
CONFLICT = 3.0  # standard deviations
_SCALE_DEVIATION = 0.07
_EFFECTS = {
    **dict.fromkeys(("rise", "cage", "deep"), "the deep bars"),
    **dict.fromkeys(("fall", "knee"), "the leakage's saturation"),
    **dict.fromkeys(("stray", "torque"), "the stray torques"),
    **dict.fromkeys(("switch", "last", "kick"), "the contactor's closing"),
    "droop": "the clamps' lower corner",
    "mirror": "the channels' differences",
}
"""By the first word of an unknown whose name would tell a user nothing."""
_NOTED = 0.05  # the least share by which an effect is worth a line
_NOTED_SKEW = 1e-4  # seconds


def unexplained(optimum: Optimum) -> float:
    """Return the rms error in the run-up. A load may wander, so what follows counts half."""
    measured = optimum.misfit.measured
    if not (measured and measured.start):
        return 0.0
    squares = np.abs(optimum.misfit.replay(optimum.x).errors) ** 2
    early = squares[measured.start.edges[:-1] < 1.5 * measured.start.run_up]
    off = math.sqrt(max(squares.mean() / 4, early.mean()))
    if off > _WORST_START_ERROR:
        raise InputError(
            f"no motor near this nameplate starts like that: the best is {off:.0%} off. "
            "The start must be direct on line, with no star-delta switch, soft starter or "
            "change of load. Check the nameplate and the currents' scale too."
        )
    return off


def doubts(optimum: Optimum, best: Candidate, off: float) -> tuple[int, list[str]]:
    """Return by how many steps every verdict is lowered, and the reasons."""
    steps, notes = (off > _GOOD_START_ERROR) + (off > _POOR_START_ERROR), []
    if steps:
        notes.append(
            f"The verdicts are lowered, and the intervals widened: the best fit is still {off:.1%} "
            "off the start. The supply, the load or the sensors do something "
            "that the model lacks. Check that the inrush is not clipped."
        )
    if names := optimum.misfit.unknowns.at_their_reach(optimum.x):
        steps += 1
        words = dict.fromkeys(_EFFECTS.get(name.partition("_")[0], name) for name in names)
        notes.append(
            f"The verdicts are lowered: the search ended at its bound for {', '.join(words)}, so "
            "the other values make up for that. Check the nameplate and the sensors' scale."
        )
    rated, plate = optimum.misfit.at_rated_load(best), optimum.misfit.plate
    # A cold rotor can hide a wrong scale from the slip, but not from the magnetizing current.
    magnetizing = derive_circuit(plate).magnetizing_inductance / best.circuit.magnetizing_inductance
    if not (
        0.8 < rated["current"] < 1.25 and 0.6 < rated["slip"] < 1.6 and 0.67 < magnetizing < 1.6
    ):
        steps += 2  # an error of scale is in no interval, and may have any size
        notes.append(
            f"Do not trust these values: at rated load this motor has {rated['current']:.0%} of "
            f"the nameplate's current, {rated['slip']:.0%} of its slip and {magnetizing:.0%} of "
            "the magnetizing current that it implies. Check the sensors' scale and the "
            "nameplate's row."
        )
    return steps, notes


def assumptions(misfit: Misfit, found: Allowed) -> list[str]:
    """Return a line for each thing that was not measured, and that the values depend on."""
    measured, known, notes = misfit.measured, misfit.known, []
    if measured is None:
        return [
            "Nothing was measured. These values are those of a typical motor with this nameplate, "
            "and have not been checked against your motor."
        ]
    if found.temperature and known.temperature is None:
        low, high = found.temperature.interval
        notes.append(
            f"The nameplate's slip puts the motor at about {found.temperature.best:.0f} °C at the "
            f"switch-on ({low:.0f} to {high:.0f} °C). The resistances were converted from that to "
            f"{REFERENCE_TEMPERATURE:g} °C, and their intervals allow for the whole range. Give "
            "--temperature to narrow them."
        )
    if misfit.hides_supply and known.supply_impedance is None:
        notes.append(
            "Currents alone do not tell the supply's impedance from the stator's. It was taken as "
            f"{abs(found.supply):.1%} of the motor's, and the intervals allow for others. Record "
            "the voltages, or give --supply-impedance ('0 %' for a stiff supply)."
        )
    if not measured.voltage:
        advice = "" if known.voltage else " If you know it, give --voltage."
        notes.append(
            f"The supply was taken as {misfit.assumed_voltage * math.sqrt(3 / 2):.4g} V. "
            f"Impedances, inertia and load scale with it.{advice}"
        )
    return notes


def effects(optimum: Optimum, found: Allowed) -> list[str]:
    """Return a line for each thing of note that the start was corrected for."""
    misfit, best, notes = optimum.misfit, found.best, []
    measured = misfit.measured
    if not (measured and measured.start):
        return []
    ω = math.tau * measured.frequency
    if measured.voltage:
        levels = measured.start.voltage_levels
        if (dip := 1 - levels.min() / levels[-BLOCKS_PER_CYCLE:].mean()) > _NOTED:
            notes.append(f"The voltage is {dip:.0%} lower during the start than after it.")
        if abs(skew := measured.skew + best.phase / ω) > _NOTED_SKEW:
            notes.append(
                f"The currents were recorded {1e6 * abs(skew):.0f} µs "
                f"{'ahead of' if skew > 0 else 'behind'} the voltages. This was corrected."
            )
    if best.locked_leakage < 1 - _NOTED:
        notes.append(
            f"Saturation or the cage makes the leakage {1 - best.locked_leakage:.0%} less at "
            "standstill. The twin keeps that of rated current, so it starts more slowly, and "
            "with less current."
        )
    if best.load_law != misfit.unknowns.guess.load_law:
        notes.append(f"The run-up fits 'load_law: {best.load_law}' better, so that was used.")
    return notes


def conflicts(misfit: Misfit, best: Candidate) -> list[str]:
    """Raise InputError if the evidence contradicts itself. Return what is merely odd."""
    measured, notes = misfit.measured, []
    errors = misfit.against_ratings(best)
    if measured and measured.steady and not measured.start:
        steady = misfit.against_steady(best, measured.steady)
        errors |= {f"measured {name}": error for name, error in steady.items()}
        if not misfit.known.uncalibrated:  # sensors that disagree would excuse any scale
            errors["sensors' scale"] = (
                math.log(best.current_gain * best.voltage_gain) / _SCALE_DEVIATION
            )
    if missed := [name for name, error in errors.items() if abs(error) > CONFLICT]:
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
    return notes
