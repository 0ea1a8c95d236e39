"""Finds shorted turns from the negative sequence of three currents.

See docs/reference/models/stator.md.
"""
