"""Names the open switches of an inverter. See docs/models/inverter.md."""
