"""A port's bytes, across the resets in which the port is lent out, or vanishes and comes back."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager

import serial

from rotortwin.errors import BenchError
from rotortwin.hil.link.board import Board
from rotortwin.hil.link.port import await_port, open_port
from rotortwin.hil.link.port_errors import PortVanished, SecondReader
from rotortwin.hil.link.transport import READ_SIZE, OnBytes, ThreadTransport, Transport
from rotortwin.system.scheduling import leave_clock_core

_REST_PER_WORK = 3
_FIRST_BYTES = 4096


class ProgramEnded(BenchError):
    """The user's program, which was the board, has ended."""

    def __init__(self, status: int) -> None:
        self.status, self.how = status, f"exit code {status}"
        if status < 0:
            self.how = f"signal {-status} ({signal.strsignal(-status)})"
        elif status >> 31:  # a crash on Windows, whose manuals give these in hex
            self.how = f"status 0x{status:08X}"
        super().__init__(f"the board's program ended with {self.how}.")


def connect(port: serial.SerialBase, on_bytes: OnBytes) -> Transport:
    """Return the quickest transport that suits the port."""
    if os.name == "posix":
        from rotortwin.hil.link.posix import DescriptorTransport

        if DescriptorTransport.suits(port):
            return DescriptorTransport(port, on_bytes)
    return ThreadTransport(port, on_bytes)


class Connection:
    """While it is `away`, another thread has the port, and whatever is written is lost.

    A reset takes a USB port away, and the port then has `timeout` seconds to come back. At any
    other time the bench cannot tell a crash from a pulled cable, so that is a bench error.
    """

    def __init__(
        self,
        port: serial.SerialBase,
        timeout: float = 0.0,
        check_stop: Callable[[], None] = lambda: None,
    ) -> None:
        self.port = port
        self.expects_reset = True
        """Until the board is ready, a reset may come from the bench, or from opening the port."""
        self.rationed = False
        """Whether a board that floods the port gets only a share of the loop's time."""
        self.back_by: float | None = None
        self.time_away = 0.0
        """The seconds for which the port has been waited for, in all."""
        self.bytes_read = 0
        self.first_bytes = b""
        self._timeout = timeout
        self._check_stop = check_stop
        self._listeners: list[OnBytes] = []
        self._transport = connect(port, self._receive)
        self._thread = ThreadPoolExecutor(1, initializer=leave_clock_core)
        self._errand: Future[None] | None = None
        self._closing = threading.Event()

    @property
    def away(self) -> bool:
        return self._errand is not None

    @property
    def backlog(self) -> int:
        return 0 if self._errand else self._transport.backlog

    def listen(self, on_bytes: OnBytes) -> None:
        self._listeners.append(on_bytes)

    def write(self, data: bytes) -> bool:
        """Queue all of `data` or none, and return which."""
        return self._errand is None and self._transport.write(data)

    def flush(self) -> None:
        if self._errand is None:
            self._transport.flush()

    def check(self) -> None:
        """Take the port back if it is ready. Raise BenchError if the work cannot go on."""
        self._check_stop()
        if self._errand:
            if self._errand.done():
                self._errand.result()
                self._errand, self._transport = None, connect(self.port, self._receive)
        elif self._transport.shared:
            raise SecondReader(self.port.port)
        elif cause := self._transport.gone:
            if not (self._timeout and self.expects_reset):
                raise PortVanished(self.port.port, cause)
            self.back_by = self.back_by or time.monotonic() + self._timeout
            if time.monotonic() > self.back_by:
                raise PortVanished(self.port.port, "it came back, and went again")
            self.lend(lambda port: port.close())

    def lend(self, work: Callable[[serial.SerialBase], None]) -> None:
        """Let `work` have the port, off the loop. If it leaves it closed, wait for it."""

        def errand() -> None:
            work(self.port)
            if not self.port.is_open:
                began = time.monotonic()
                await_port(self.port, self._timeout, self._check_closing)
                self.time_away += time.monotonic() - began

        self._transport.close()
        self._errand = self._thread.submit(errand)

    def close(self) -> None:
        self._closing.set()
        self._thread.shutdown()
        if self._errand is None:
            self._transport.close()

    def _check_closing(self) -> None:
        if self._closing.is_set():
            raise CancelledError

    def _receive(self, data: bytes) -> None:
        began = time.thread_time() if self.rationed and len(data) >= READ_SIZE else None
        if self.bytes_read < _FIRST_BYTES:
            self.first_bytes += data
        self.bytes_read += len(data)
        for on_bytes in self._listeners:
            on_bytes(data)
        if began is not None and not self._transport.gone:
            self._transport.rest(_REST_PER_WORK * (time.thread_time() - began))


@contextmanager
def open_connection(
    board: Board, timeout: float, check_stop: Callable[[], None] = lambda: None
) -> Iterator[Connection]:
    """Yield the connection to a board that has just been started or reset. Needs a running loop.

    The port has as long to appear, or to come back from a reset, as the board has for its hello.
    """
    timeout = 0.0 if board.is_process else board.time_for_hello(timeout)
    with open_port(board.url, board.baud, board.stop_bits, timeout, check_stop) as port:
        board.control.switch_on(port)
        if not port.is_open:
            await_port(port, timeout, check_stop)
        try:
            with closing(Connection(port, timeout, check_stop)) as connection:
                yield connection
        except PortVanished:
            status = board.control.exit_status()
            check_stop()  # on Windows, Ctrl-Break may reach the board's program before us
            if status is None:
                raise
            raise ProgramEnded(status) from None
