"""The temperatures of any motor, which follow its losses. See docs/reference/theory/heat.md."""
