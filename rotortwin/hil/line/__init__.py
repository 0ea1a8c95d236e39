"""A model of the serial line, and what a run does differently when it injects link faults."""
