"""The faults that any three-phase motor can have: of its stator, and of its mains."""

import math
from collections.abc import Sequence
from functools import partial

from rotortwin.errors import InputError
from rotortwin.files.units import SHARE
from rotortwin.twin.machine import Fault, FaultKind, Parameter
from rotortwin.twin.motors import PHASES
from rotortwin.twin.three_phase.specimen import CommonImperfections

MAX_SHORT = 0.5
_FAULT_RESISTANCE = 0.01  # of a winding's rated impedance
_LEAST_RESISTANCE = 1e-7  # likewise: it keeps two dead shorts across the same turns solvable

OPEN_PHASE = FaultKind("open_phase", "one line cut", PHASES, can_ramp=False, category="failure")


def beyond_healthy(meaning: str, high: float, healthy: float) -> Parameter:
    """Return the severity of a fault of which a healthy motor has a little."""
    advice = "A healthy motor has this much: see 'imperfections' in the machine file."
    band = (0.0, healthy)
    return Parameter(
        "severity", SHARE, meaning, 0.0, high, healthy=band, advice=advice if healthy else ""
    )


def winding_short(impedance: float) -> FaultKind:
    """`impedance` is a winding's rated one."""
    resistance = Parameter(
        "resistance",
        "ohm",
        "of the short's contact",
        0.0,
        10 * impedance,
        _FAULT_RESISTANCE * impedance,
    )
    turns = Parameter("severity", SHARE, "the share of a winding's turns", 0.001, MAX_SHORT)
    meaning = "turns of one winding shorted"
    return FaultKind("winding_short", meaning, PHASES, turns, (resistance,), usual=(0.005, 0.3))


def contact_resistance(short: Fault, impedance: float) -> float:
    resistance = short.options.get("resistance", _FAULT_RESISTANCE * impedance)
    return max(resistance, _LEAST_RESISTANCE * impedance)


def high_resistance(flaws: CommonImperfections) -> FaultKind:
    rise = beyond_healthy("the rise of its resistance", 10.0, 2 * flaws.winding_asymmetry)
    meaning = "a winding's resistance raised"
    return FaultKind("high_resistance", meaning, PHASES, rise, usual=(0.05, 5.0))


def supply_faults(flaws: CommonImperfections) -> tuple[FaultKind, ...]:
    negative = beyond_healthy("negative over positive sequence", 0.3, flaws.supply_unbalance)
    angle = Parameter("angle", "rad", "of the negative sequence in line a", -math.tau, math.tau)
    # A drop in one line makes a third as much negative sequence.
    sag = beyond_healthy("the drop", 1.0, max(flaws.supply_tolerance, 3 * flaws.supply_unbalance))
    drop = beyond_healthy("the drop", 1.0, flaws.supply_tolerance)
    excess = beyond_healthy("the rise", 0.3, flaws.supply_tolerance)
    supply = partial(FaultKind, category="supply")
    return (
        supply(
            "undervoltage",
            "all three lines low",
            (),
            drop,
            displaces=("voltage", -1),
            usual=(0.01, 0.3),
        ),
        supply(
            "overvoltage",
            "all three lines high",
            (),
            excess,
            displaces=("voltage", 1),
            usual=(0.01, 0.25),
        ),
        supply(
            "voltage_unbalance",
            "a negative sequence in the supply",
            (),
            negative,
            (angle,),
            displaces=("supply_unbalance", 1),
            usual=(0.005, 0.1),
        ),
        supply(
            "voltage_sag",
            "one line low",
            PHASES,
            sag,
            displaces=("supply_unbalance", 1 / 3),
            usual=(0.015, 0.5),
        ),
    )


def check_supply(faults: Sequence[Fault]) -> None:
    if {"undervoltage", "overvoltage"} <= {fault.kind for fault in faults}:
        raise InputError("the supply cannot have undervoltage and overvoltage at once.")
