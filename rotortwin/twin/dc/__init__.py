"""The permanent-magnet DC motor. docs/reference/theory/dc-motor.md gives the theory."""

from rotortwin.twin.dc.motor import DcMotor

__all__ = ["DcMotor"]
