"""Records of fixed size, for compiled kernels.

With one record a call from Python unpacks one argument instead of fifty, and the compiler knows
every stride. numba's cache of a kernel notices only changes to the kernel's own file, so delete it
after a change to what the kernel calls in another.
"""

import math
from typing import Any

import numpy as np
from numba import njit

KERNEL_OPTIONS = {"cache": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


@njit(**KERNEL_OPTIONS)
def wrap(angle: float) -> float:
    return angle if 0 <= angle < math.tau else angle % math.tau


def fields(kind: type, shape: tuple[int, ...], names: str) -> list[tuple[Any, ...]]:
    return [(name, kind, shape) for name in names.split()]


class Record:
    """`array` goes to a kernel. Python reads and writes the fields by name, in place."""

    def __init__(self, layout: np.dtype[Any]) -> None:
        self.array = np.zeros(1, layout)
        self._views = {name: self.array[name][0, ...] for name in layout.names or ()}

    def __getitem__(self, name: str) -> Any:
        return self._views[name]

    def put(self, **values: object) -> None:
        for name, value in values.items():
            self._views[name][...] = value
