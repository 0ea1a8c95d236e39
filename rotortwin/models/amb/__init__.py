"""Classifiers of the magnetic bearing's faults, and the dictionary that they learn from.

See docs/reference/models/amb.md.
"""
