"""A three-phase current source, with which overload relays are tested.

See docs/reference/relays.md.
"""
