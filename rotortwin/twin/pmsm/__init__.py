"""The permanent-magnet synchronous motor, on its drive. See docs/reference/machines/pmsm.md."""

from rotortwin.twin.pmsm.motor import Pmsm
from rotortwin.twin.pmsm.parameters import PERFECT, PmsmCircuit, PmsmImperfections, PmsmNameplate

__all__ = ["PERFECT", "Pmsm", "PmsmCircuit", "PmsmImperfections", "PmsmNameplate"]
