"""Names the open switches of an inverter. See docs/evidence/models/inverter.md."""
