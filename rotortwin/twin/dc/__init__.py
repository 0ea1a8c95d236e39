"""The permanent-magnet DC motor. docs/theory/dc-motor.md gives the theory."""

from rotortwin.twin.dc.motor import SENSORS, DcMotor
from rotortwin.twin.dc.parameters import Armature, DcImperfections, DcNameplate

__all__ = ["SENSORS", "Armature", "DcImperfections", "DcMotor", "DcNameplate"]
