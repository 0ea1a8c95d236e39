"""Machines, their faults and their sensors. A step does no I/O."""

from rotortwin.caches import place_kernel_cache

place_kernel_cache()
