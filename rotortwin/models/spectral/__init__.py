"""Induction-motor faults from the spectrum of three currents.

See docs/evidence/models/spectral.md.
"""
