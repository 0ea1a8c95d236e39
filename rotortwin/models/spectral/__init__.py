"""Induction-motor faults from the spectrum of three currents.

See docs/reference/models/spectral.md.
"""
