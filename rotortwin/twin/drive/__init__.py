"""A variable-speed drive for any three-phase motor. See docs/drives.md."""
