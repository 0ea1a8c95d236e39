"""Finds a spall in a rolling bearing. See docs/evidence/models/envelope.md."""
