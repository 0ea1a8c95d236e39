"""Asks glibc to hold less memory. With any other C library these do nothing."""

import ctypes
import platform
from functools import cache

_M_ARENA_MAX = -8


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share_one_heap() -> None:
    """Call it before any thread starts. Each would get a heap, which stays as large as its peak."""
    if glibc := _glibc():
        glibc.mallopt(_M_ARENA_MAX, 1)


def return_free_pages() -> None:
    if glibc := _glibc():
        glibc.malloc_trim(0)
