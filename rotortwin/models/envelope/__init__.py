"""Finds a spall in a rolling bearing. See docs/reference/models/envelope.md."""
