"""The part of `InductionMotor` that its twin reads."""

from collections.abc import Mapping
from dataclasses import replace

from rotortwin.twin.induction.circuit import Circuit, LoadedMotor
from rotortwin.twin.induction.faults import Imperfections
from rotortwin.twin.induction.nameplate import Nameplate
from rotortwin.twin.induction.surroundings import Surroundings
from rotortwin.twin.induction.windings import Windings
from rotortwin.twin.three_phase.mains import impedance_of
from rotortwin.twin.three_phase.motor import ThreePhaseMotor


class CageMotor(ThreePhaseMotor):
    nameplate: Nameplate
    imperfections: Imperfections
    circuit: Circuit
    windings: Windings
    loaded: LoadedMotor
    saturation: float
    bars: int

    def surroundings(self, settings: Mapping[str, float]) -> Surroundings:
        """Behind a drive, the impedance of the mains is no part of the motor's circuit."""
        impedance = 0j if self.drive else impedance_of(settings, self.imperfections)
        return Surroundings.of(settings, impedance)

    def loaded_in(self, surroundings: Surroundings) -> LoadedMotor:
        return replace(self.loaded, circuit=surroundings.circuit(self.nameplate, self.circuit))
