"""The mains: as they are rated, and as the site and the faults make them."""

import cmath
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotortwin.files.units import SHARE
from rotortwin.twin.machine import Parameter
from rotortwin.twin.motors import ActiveFaults, phase_of
from rotortwin.twin.three_phase.specimen import HARMONIC_MIX, CommonImperfections, Specimen
from rotortwin.twin.three_phase.state import SUPPLY_ORDERS

SETTING_OF_FLAW = {
    "supply_tolerance": "voltage",
    "supply_unbalance": "supply_unbalance",
    "supply_harmonics": "supply_harmonics",
    "frequency_drift": "frequency",
    "supply_impedance": "supply_impedance",
}
LAG = np.exp(-1j * math.tau / 3 * np.arange(3))
"""Of each line behind line a."""
ORDERS = np.array(SUPPLY_ORDERS)
_BALANCED = LAG[:, None] ** ORDERS
_USUAL_IMPEDANCE_ANGLE = math.radians(45)


class Supply(NamedTuple):
    """The mains at one instant, in shares of rated values."""

    voltage: float
    unbalance: complex
    line_voltage: tuple[float, ...]
    harmonics: tuple[complex, ...]
    frequency: float
    impedance: complex


@dataclass(frozen=True)
class Mains:
    voltage: float
    """Line to line, rms."""
    frequency: float
    current: float
    """What the machine draws at full load, and at `power_factor`."""
    power_factor: float

    def site_settings(self) -> tuple[Parameter, ...]:
        def of_rated(name: str, low: float, high: float, rated: float, unit: str) -> Parameter:
            meaning = f"the supply, as a share of rated {name}"
            return Parameter(name, SHARE, meaning, low, high, 1.0, whole=(rated, unit))

        return (
            of_rated("voltage", 0.7, 1.2, self.voltage, "V"),
            Parameter("supply_unbalance", SHARE, "negative over positive sequence", 0, 0.05, 0.0),
            Parameter("supply_harmonics", SHARE, "the voltage's total distortion", 0, 0.15, 0.0),
            of_rated("frequency", 0.95, 1.05, self.frequency, "Hz"),
            Parameter("supply_impedance", SHARE, "of each line, over the motor's", 0, 0.1, 0.0),
        )

    def source_voltage(self, impedance: complex) -> float:
        """Return the voltage behind the impedance, for one at the terminals at full load."""
        return abs(1 + impedance * cmath.rect(1, -math.acos(self.power_factor)))

    def line(self, impedance: complex) -> tuple[float, float]:
        """Return the ohms and the henries of each line."""
        ohms = impedance * self.voltage / (math.sqrt(3) * self.current)
        return ohms.real, ohms.imag / (math.tau * self.frequency)

    def phasors(self, now: Supply) -> NDArray[np.complex128]:
        """Return the source's peak voltages, by line and order."""
        peak = math.sqrt(2 / 3) * self.voltage * now.voltage * self.source_voltage(now.impedance)
        phasors = _BALANCED * (1, *now.harmonics)
        phasors[:, 0] += now.unbalance / LAG
        return phasors * np.multiply(now.line_voltage, peak)[:, None]


def impedance_of(settings: Mapping[str, float], flaws: CommonImperfections) -> complex:
    return cmath.rect(
        settings.get("supply_impedance", flaws.supply_impedance),
        settings.get("supply_impedance.angle", _USUAL_IMPEDANCE_ANGLE),
    )


def supply_of(
    settings: Mapping[str, float],
    flaws: CommonImperfections,
    specimen: Specimen,
    faults: ActiveFaults,
) -> Supply:
    """What no setting and no fault gives is the specimen's own."""
    voltage, unbalance = settings.get("voltage", specimen.voltage), specimen.unbalance
    own_angle, lines = cmath.phase(specimen.unbalance_direction), [1.0, 1.0, 1.0]
    if "supply_unbalance" in settings:
        angle = settings.get("supply_unbalance.angle", own_angle)
        unbalance = cmath.rect(settings["supply_unbalance"], angle)
    # A sag is measured from rated, so the site's errors must not hide it or add to it.
    if sag := max((p for fault, p in faults if fault.kind == "voltage_sag"), default=0.0):
        voltage += sag * (specimen.voltage - voltage)
        unbalance += sag * (specimen.unbalance - unbalance)
    for fault, progress in faults:
        severity = fault.severity or 0.0
        match fault.kind:
            case "undervoltage":
                voltage += progress * (1 - severity - voltage)
            case "overvoltage":
                voltage += progress * (1 + severity - voltage)
            case "voltage_unbalance":
                angle = fault.options.get("angle", own_angle)
                unbalance += progress * (cmath.rect(severity, angle) - unbalance)
            case "voltage_sag":
                lines[phase_of(fault)] = 1 - severity * progress
    harmonics, frequency = _harmonics(settings, specimen), settings.get("frequency", 1.0)
    impedance = impedance_of(settings, flaws)
    return Supply(voltage, unbalance, tuple(lines), harmonics, frequency, impedance)


def _harmonics(settings: Mapping[str, float], specimen: Specimen) -> tuple[complex, ...]:
    if "supply_harmonics" not in settings:
        return specimen.harmonics
    mix = [
        cmath.rect(
            usual * settings.get(f"supply_harmonics.{order}", 1.0),
            settings.get(f"supply_harmonics.{order}.angle", cmath.phase(own)),
        )
        for order, usual, own in zip(
            SUPPLY_ORDERS[1:], HARMONIC_MIX.tolist(), specimen.harmonics, strict=True
        )
    ]
    scale = settings["supply_harmonics"] / math.hypot(*map(abs, mix))
    return tuple(scale * each for each in mix)
