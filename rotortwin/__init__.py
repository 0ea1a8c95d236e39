"""A real-time digital twin that tests fault detectors over a serial link."""

from rotortwin.caches import place_kernel_cache

__version__ = "0.1.0"

place_kernel_cache()
