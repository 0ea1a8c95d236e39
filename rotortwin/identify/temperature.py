"""How warm the motor was at the switch-on, and its resistances in service.

A start shows the resistances of that moment. A machine file states those of a warm motor.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from rotortwin.identify.misfit import Misfit
from rotortwin.identify.unknowns import Candidate
from rotortwin.twin.machine import Floats
from rotortwin.twin.motors import ALUMINIUM, COPPER, REFERENCE_TEMPERATURE, warmed

_TRIED = np.arange(-10.0, 126.0)
_USUAL = ((0.5, 20.0, 8.0), (0.3, REFERENCE_TEMPERATURE, 10.0))
"""Share, mean and deviation: a motor that has stood, and one that has just run. Others are even."""
_SLIP_DEVIATION = 0.1  # IEC 60034-1 allows a nameplate's slip an error of 20 %
_FREEDOM = 4  # of Student's t, since some nameplates are further off than that


@dataclass(frozen=True)
class Temperature:
    """In °C."""

    best: float
    draws: Floats
    """One for each motor that the evidence allows."""

    @property
    def interval(self) -> tuple[float, float]:
        low, high = np.quantile(self.draws, [0.025, 0.975])
        return float(low), float(high)


def at_the_switch_on(
    misfit: Misfit, best: Candidate, motors: list[Candidate], random: np.random.Generator
) -> Temperature:
    """Return the stated temperature, or estimate it: the rated slip is that of a warm rotor."""
    if (stated := misfit.known.temperature) is not None:
        return Temperature(stated, np.full(len(motors), stated))
    slips = np.log([misfit.at_rated_load(in_service(best, each))["slip"] for each in _TRIED])
    fitted = float(np.std([math.log(motor.circuit.rotor_resistance) for motor in motors]))
    errors = slips / math.hypot(_SLIP_DEVIATION, fitted)
    chances = _usual() * (1 + errors**2 / _FREEDOM) ** (-(_FREEDOM + 1) / 2)
    chances /= chances.sum()
    median = float(_TRIED[np.searchsorted(chances.cumsum(), 0.5)])
    return Temperature(median, random.choice(_TRIED, len(motors), p=chances))


def _usual() -> Floats:
    chances = np.full(len(_TRIED), (1 - sum(share for share, _, _ in _USUAL)) / len(_TRIED))
    for share, mean, deviation in _USUAL:
        bell = np.exp(-(((_TRIED - mean) / deviation) ** 2) / 2)
        chances += share * bell / bell.sum()
    return chances


def in_service(motor: Candidate, temperature: float) -> Candidate:
    """Return a motor that was measured at `temperature`, as a machine file states it."""
    c, cage = motor.circuit, warmed(ALUMINIUM, temperature)
    circuit = replace(
        c,
        stator_resistance=c.stator_resistance / warmed(COPPER, temperature),
        rotor_resistance=c.rotor_resistance / cage,
        starting_resistance=c.rotor_resistance_at(1.0) / cage,
    )
    return replace(motor, circuit=circuit)
