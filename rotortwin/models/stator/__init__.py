"""Finds shorted turns from the negative sequence of three currents.

See docs/evidence/models/stator.md.
"""
