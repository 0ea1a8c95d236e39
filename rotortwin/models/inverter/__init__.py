"""Identifies the open switches of an inverter. See docs/reference/models/inverter.md."""
