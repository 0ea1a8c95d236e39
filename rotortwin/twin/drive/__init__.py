"""A variable-speed drive for any three-phase motor. See docs/reference/machines/drives.md."""
