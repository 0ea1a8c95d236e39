"""A user's FMU as the machine, through FMPy. docs/reference/machines/fmu.md describes its file."""
