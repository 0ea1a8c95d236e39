"""The supply and the temperature in which an induction motor runs, from its site settings."""

import cmath
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from rotortwin.files.units import SHARE
from rotortwin.twin.induction.circuit import Circuit
from rotortwin.twin.induction.faults import HARMONIC_MIX, Imperfections, Specimen
from rotortwin.twin.induction.nameplate import Nameplate
from rotortwin.twin.induction.state import SUPPLY_ORDERS
from rotortwin.twin.machine import Parameter
from rotortwin.twin.motors import (
    ALUMINIUM,
    COPPER,
    LOAD_CYCLE,
    LOAD_CYCLE_RATE,
    REFERENCE_TEMPERATURE,
    TEMPERATURE,
    warmed,
)

SETTING_OF_FLAW = {
    "supply_tolerance": "voltage",
    "supply_unbalance": "supply_unbalance",
    "supply_harmonics": "supply_harmonics",
    "frequency_drift": "frequency",
    "supply_impedance": "supply_impedance",
}
_USUAL_IMPEDANCE_ANGLE = math.radians(45)


def site_settings(plate: Nameplate) -> tuple[Parameter, ...]:
    def of_rated(name: str, low: float, high: float, rated: float, unit: str) -> Parameter:
        meaning = f"the supply, as a share of rated {name}"
        return Parameter(name, SHARE, meaning, low, high, 1.0, whole=(rated, unit))

    return (
        of_rated("voltage", 0.7, 1.2, plate.voltage, "V"),
        Parameter("supply_unbalance", SHARE, "negative over positive sequence", 0, 0.05, 0.0),
        Parameter("supply_harmonics", SHARE, "the voltage's total distortion", 0, 0.15, 0.0),
        of_rated("frequency", 0.95, 1.05, plate.frequency, "Hz"),
        Parameter("supply_impedance", SHARE, "of each line, over the motor's", 0, 0.1, 0.0),
        TEMPERATURE,
        LOAD_CYCLE,
        LOAD_CYCLE_RATE,
    )


@dataclass(frozen=True)
class Surroundings:
    """What holds for steady running. All is in shares of rated values."""

    frequency: float
    impedance: complex
    copper: float
    aluminium: float

    @classmethod
    def of(cls, settings: Mapping[str, float], flaws: Imperfections) -> "Surroundings":
        temperature = settings.get("temperature", REFERENCE_TEMPERATURE)
        return cls(
            settings.get("frequency", 1.0),
            cmath.rect(
                settings.get("supply_impedance", flaws.supply_impedance),
                settings.get("supply_impedance.angle", _USUAL_IMPEDANCE_ANGLE),
            ),
            warmed(COPPER, temperature),
            warmed(ALUMINIUM, temperature),
        )

    def source_voltage(self, plate: Nameplate) -> float:
        """Return the voltage behind the impedance, for one at the terminals at full load."""
        return abs(1 + self.impedance * cmath.rect(1, -math.acos(plate.power_factor)))

    def line(self, plate: Nameplate) -> tuple[float, float]:
        """Return the ohms and the henries of each line."""
        ohms = self.impedance * plate.voltage / (math.sqrt(3) * plate.current)
        return ohms.real, ohms.imag / (math.tau * plate.frequency)

    def circuit(self, plate: Nameplate, circuit: Circuit) -> Circuit:
        """Return the circuit that the source sees."""
        ohms = self.impedance * plate.winding_impedance
        starting = circuit.starting_resistance
        return replace(
            circuit,
            stator_resistance=self.copper * circuit.stator_resistance + ohms.real,
            stator_leakage=circuit.stator_leakage + ohms.imag / (math.tau * plate.frequency),
            rotor_resistance=self.aluminium * circuit.rotor_resistance,
            starting_resistance=starting and self.aluminium * starting,
        )


def fundamental(settings: Mapping[str, float], specimen: Specimen) -> tuple[float, complex]:
    """Return the healthy voltage and unbalance. What no setting gives is the specimen's own."""
    unbalance = specimen.unbalance
    if "supply_unbalance" in settings:
        angle = settings.get("supply_unbalance.angle", cmath.phase(specimen.unbalance_direction))
        unbalance = cmath.rect(settings["supply_unbalance"], angle)
    return settings.get("voltage", specimen.voltage), unbalance


def harmonics(settings: Mapping[str, float], specimen: Specimen) -> tuple[complex, ...]:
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
