"""Self-organising maps of a motor's per-unit signals, looked up at every sample and voted.

See docs/reference/models/som.md.
"""
