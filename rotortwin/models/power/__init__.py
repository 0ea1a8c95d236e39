"""`power`: an induction motor's faults, from its currents and voltages.

See docs/reference/models/power.md.
"""
