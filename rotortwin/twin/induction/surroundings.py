"""What the supply and the temperature make of an induction motor's circuit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from rotortwin.twin.induction.circuit import Circuit
from rotortwin.twin.induction.nameplate import Nameplate
from rotortwin.twin.motors import ALUMINIUM, COPPER, REFERENCE_TEMPERATURE, warmed


@dataclass(frozen=True)
class Surroundings:
    """What holds for steady running. All is in shares of rated values."""

    frequency: float
    impedance: complex
    copper: float
    aluminium: float

    @classmethod
    def of(cls, settings: Mapping[str, float], impedance: complex) -> "Surroundings":
        temperature = settings.get("temperature", REFERENCE_TEMPERATURE)
        warmth = warmed(COPPER, temperature), warmed(ALUMINIUM, temperature)
        return cls(settings.get("frequency", 1.0), impedance, *warmth)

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
