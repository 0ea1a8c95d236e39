"""A real-time digital twin that tests fault detectors over a serial link."""

__version__ = "0.2.0"
