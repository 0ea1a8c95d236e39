"""The mechanical side of any motor: bearing, shaft and housing.

See docs/reference/theory/vibration.md.
"""
