"""Asks the system, with no privilege, to let no step be late."""

import ctypes
import os
import platform
import random
import socket
import struct
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rotortwin.system.children import living

_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}
_SHORTEST_SLICE_NS = 100_000
_PR_SET_TIMERSLACK = 29
_TIMER_SLACK_NS = 1000
_CLAIM = "\0rotortwin-core-"

_other_cores: set[int] = set()
"""While the clock has a core of its own."""


@contextmanager
def realtime_scheduling() -> Iterator[None]:
    """Ask to be woken on time. On Linux, also keep to a core that our children keep off."""
    if sys.platform == "linux":
        with _own_core():
            _ask_for_slice(_SHORTEST_SLICE_NS)
            _ask_for_timer_slack(_TIMER_SLACK_NS)
            try:
                yield
            finally:
                _ask_for_slice(0)
                _ask_for_timer_slack(0)
    elif sys.platform == "win32":
        from rotortwin.system.win32 import fine_timer

        with fine_timer():
            yield
    else:
        yield


class Bystander:
    """Keeps this process and its children off the cores of those children that keep a clock."""

    def __init__(self) -> None:
        self._cores = os.sched_getaffinity(0) if sys.platform == "linux" else set[int]()
        self._kept_to = self._cores

    def set_free(self, process: int) -> None:
        """Let a new child choose among all the cores, and not only those that it has inherited."""
        if self._cores:
            _confine([process], self._cores)

    def give_way(self, clocks: Collection[int]) -> None:
        """Call it often: a clock claims a core for each run. One core alone may be too few."""
        if sys.platform == "linux":
            free = set(self._cores)
            for clock in clocks:
                with suppress(OSError):  # it has just ended
                    free -= own if len(own := os.sched_getaffinity(clock)) == 1 else set()
            if (wanted := free if len(free) > 1 else self._cores) != self._kept_to:
                self._kept_to = wanted
                _confine([os.getpid(), *living.difference(clocks)], wanted)


def lower_this_thread(niceness: int) -> None:
    """Only on Linux is that a thread's own, and not its whole process's."""
    if sys.platform == "linux":
        os.nice(niceness)


def leave_clock_core() -> None:
    """A thread that the clock started is on the clock's core, and so are its children. Leave it."""
    if sys.platform == "linux" and _other_cores:
        os.sched_setaffinity(0, _other_cores)


def time_in_run_queue(process: int) -> float:
    """Return how long a process and its children have waited for a core. Only Linux tells."""
    seconds = 0.0
    with suppress(OSError):  # it has just ended
        for thread in _threads(process):
            task = Path(f"/proc/{process}/task/{thread}")
            seconds += int((task / "schedstat").read_bytes().split()[1]) / 1e9
            seconds += sum(
                map(time_in_run_queue, map(int, (task / "children").read_bytes().split()))
            )
    return seconds


@contextmanager
def _own_core() -> Iterator[None]:
    """Left free, the clock drifts to the children's core, and waits for each that it wakes."""
    cores = os.sched_getaffinity(0)
    with socket.socket(socket.AF_UNIX) as claim:
        if len(cores) == 1 or (own := _claim_one(cores, claim)) is None:
            yield
            return
        _other_cores.update(cores - {own})
        _confine(list(living), _other_cores)
        os.sched_setaffinity(0, {own})
        try:
            yield
        finally:
            _other_cores.clear()
            _confine([os.getpid(), *living], cores)


def _claim_one(cores: set[int], claim: socket.socket) -> int | None:
    """Benches side by side must not share one. An abstract name is a lock that ends with us."""
    # At random, since benches in other containers cannot see the name.
    for core in random.Random().sample(sorted(cores), len(cores)):
        with suppress(OSError):
            claim.bind(f"{_CLAIM}{core}")
            return core
    return None


def _threads(process: int) -> list[int]:
    return [int(task.name) for task in Path(f"/proc/{process}/task").iterdir()]


def _confine(processes: list[int], cores: set[int]) -> None:
    for process in processes:
        with suppress(OSError):  # it has just ended
            for thread in _threads(process):
                os.sched_setaffinity(thread, cores)


def _ask_for_timer_slack(nanoseconds: int) -> None:
    """A sleep may end this much late. Zero is the usual 50 µs."""
    ctypes.CDLL(None).prctl(_PR_SET_TIMERSLACK, ctypes.c_ulong(nanoseconds))


def _ask_for_slice(nanoseconds: int) -> None:
    """From Linux 6.12, a waking thread with a shorter slice goes first. Zero is the usual one."""
    if (call := _SCHED_SETATTR.get(platform.machine())) and os.sched_getscheduler(0) == 0:
        nice = os.getpriority(os.PRIO_PROCESS, 0)
        attributes = struct.pack("IIQiIQQQ", 48, os.SCHED_OTHER, 0, nice, 0, nanoseconds, 0, 0)
        with suppress(OSError):
            for thread in _threads(os.getpid()):
                ctypes.CDLL(None).syscall(call, thread, attributes, 0)
