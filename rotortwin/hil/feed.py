"""Carries a run's updates to another process, so that no terminal or client can block a step."""

import os
import pickle
import select
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from rotortwin.hil.observe import Block, Event, Snapshot
from rotortwin.scoring.score import EpisodeScore
from rotortwin.system.children import child, python_module

MAX_WAITING = 64 << 20
"""Bytes kept for a reader that has stopped. Past this it is taken for dead."""
FAR_BEHIND = MAX_WAITING // 2
_MOST_PASSED_OVER = 4
_DRAIN_TIMEOUT = 5.0
_PIPE_SIZE = 1 << 18
"""Holds a whole snapshot or chunk of the journal, but not so many that the reader lags."""


class Feed:
    """An observer that writes to a pipe. What the pipe will not take at once is left to a thread.

    A snapshot that still waits gives way to a newer one of its machine, and blocks of samples are
    dropped while the reader is `FAR_BEHIND`. Nothing else is dropped while the reader lives,
    and a dead reader costs the run nothing.
    """

    def __init__(self, pipe: IO[bytes]) -> None:
        self.alive = True
        self.backlog = 0
        """Bytes that wait, snapshots aside."""
        self._pipe = pipe
        self._waiting: deque[bytes] = deque()
        self._snapshots: dict[str | None, tuple[bytes, int]] = {}
        """Each machine's latest, and how many have given way to it."""
        self._begun = memoryview(b"")
        """The rest of a message that is partly written."""
        self._closing = False
        self._direct = _unblock(pipe.fileno())
        self._changed = threading.Condition()
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()

    def close(self, timeout: float) -> None:
        """Send what is left, and then the end of input."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._writer.join(timeout)

    def __call__(self, update: object, machine: str | None = None, /) -> None:
        """Given a machine's name, the reader gets the pair of that and the update."""
        if isinstance(update, Block) and self.backlog > FAR_BEHIND:
            return
        message = update if machine is None else (machine, update)
        # Not in the thread, which would hold the interpreter for it at a time of its own choosing.
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL) if self.alive else b""
        with self._changed:
            self.alive &= self.backlog < MAX_WAITING
            if not self.alive:
                self._waiting.clear()
            elif isinstance(update, Snapshot):
                _, passed_over = self._snapshots.get(machine, (b"", -1))
                self._snapshots[machine] = data, passed_over + 1
            else:
                if self._snapshot_goes_before(update, machine):
                    self._queue(self._snapshots.pop(machine)[0])
                self._queue(data)
            # Waking the thread may cost the next step its core. And where several machines keep
            # the interpreter busy, the thread alone would get too few turns.
            if self._direct:
                self._write_what_fits()
            if self._has_more or not self.alive:
                self._changed.notify()

    @property
    def _has_more(self) -> bool:
        return self.alive and bool(self._begun or self._waiting or self._snapshots)

    def _snapshot_goes_before(self, update: object, machine: str | None) -> bool:
        if machine not in self._snapshots or isinstance(update, Event | EpisodeScore):
            return False
        # Blocks must not keep it waiting for ever. Before a result or a new run it keeps its place.
        return self._snapshots[machine][1] >= _MOST_PASSED_OVER or not isinstance(update, Block)

    def _queue(self, data: bytes) -> None:
        self._waiting.append(data)
        self.backlog += len(data)

    def _take(self) -> bytes:
        if not self._waiting:
            return self._snapshots.pop(next(iter(self._snapshots)))[0]
        self.backlog -= len(self._waiting[0])
        return self._waiting.popleft()

    def _write_what_fits(self) -> None:
        try:
            while self._has_more:
                self._begun = self._begun or memoryview(self._take())
                self._begun = self._begun[os.write(self._pipe.fileno(), self._begun) :]
                if self._begun:
                    return
        except BlockingIOError:
            pass
        except (OSError, ValueError):
            self.alive = False

    def _write(self) -> None:
        with suppress(OSError, ValueError), self._pipe:
            while self._wait_for_more():
                self._write_when_it_fits() if self._direct else self._write_and_wait()
        self.alive = False

    def _wait_for_more(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._has_more or self._closing or not self.alive)
            self.alive = self._has_more  # from here on, nobody else may use the pipe
            return self.alive

    def _write_when_it_fits(self) -> None:
        select.select([], [self._pipe], [])
        with self._changed:
            self._write_what_fits()

    def _write_and_wait(self) -> None:
        """Many at once, since each write may have to wait for the interpreter afterwards."""
        batch = bytearray()
        with self._changed:
            while self._has_more and len(batch) < 4 * _PIPE_SIZE:
                batch += self._take()
        data = memoryview(batch)
        while data:
            data = data[os.write(self._pipe.fileno(), data) :]


def _unblock(pipe: int) -> bool:
    """Return whether writes now never wait. Windows cannot say when a pipe has room."""
    if sys.platform == "win32":
        return False
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # past the user's allowance
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)
    os.set_blocking(pipe, False)
    return True


@contextmanager
def fed_process(
    module: str, *arguments: str, **streams: Any
) -> Iterator[tuple[Feed, "subprocess.Popen[bytes]"]]:
    """Run a module that reads `updates`, and let it finish them before it is ended."""
    with child(python_module(module, *arguments), stdin=subprocess.PIPE, **streams) as process:
        assert process.stdin
        feed = Feed(process.stdin)
        try:
            yield feed, process
        finally:
            feed.close(_DRAIN_TIMEOUT)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_DRAIN_TIMEOUT)


def updates(pipe: IO[bytes] | None = None) -> Iterator[Any]:
    """Yield what comes until the other process closes its end, or dies.

    The pipe is private to a parent and its child, so its pickles are trusted.
    """
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(pipe or sys.stdin.buffer)
