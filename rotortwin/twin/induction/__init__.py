"""The cage induction motor, as multiple coupled circuits.

See docs/reference/machines/induction-motor.md.
"""

from rotortwin.twin.induction.circuit import Circuit, derive_circuit, operating_point
from rotortwin.twin.induction.faults import PERFECT, Imperfections
from rotortwin.twin.induction.motor import InductionMotor
from rotortwin.twin.induction.nameplate import Nameplate, typical_efficiency

__all__ = [
    "PERFECT",
    "Circuit",
    "Imperfections",
    "InductionMotor",
    "Nameplate",
    "derive_circuit",
    "operating_point",
    "typical_efficiency",
]
