"""All that needs POSIX: ports served from the event loop itself, and pseudo-terminals."""

import asyncio
import os
import select
import tty
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO

import serial
from serial.urlhandler import protocol_socket

from rotortwin.hil.link.transport import READ_SIZE, OnBytes, Transport

_FLUSH_WAIT = 0.5e-3


class DescriptorTransport(Transport):
    """Uses the port's non-blocking descriptor, which spares each step a switch of threads."""

    @staticmethod
    def suits(port: serial.SerialBase) -> bool:
        # Not their subclasses: `spy://`, for one, must see the bytes.
        return type(port) in (serial.Serial, protocol_socket.Serial)

    def __init__(self, port: serial.SerialBase, on_bytes: OnBytes) -> None:
        super().__init__(port, on_bytes)
        self._descriptor = port.fileno()
        self._outbox = bytearray()
        self._resting: asyncio.TimerHandle | None = None
        self._loop.add_reader(self._descriptor, self._read)

    @property
    def backlog(self) -> int:
        return len(self._outbox)

    def flush(self) -> None:
        if self._outbox and select.select([], [self._descriptor], [], _FLUSH_WAIT)[1]:
            self._drain()

    def rest(self, seconds: float) -> None:
        self._loop.remove_reader(self._descriptor)
        self._resting = self._loop.call_later(
            seconds, self._loop.add_reader, self._descriptor, self._read
        )

    def close(self) -> None:
        if self._resting:
            self._resting.cancel()
        self._loop.remove_reader(self._descriptor)
        self._loop.remove_writer(self._descriptor)

    def _send(self, data: bytes) -> None:
        if self._outbox:
            self._outbox += data
        elif rest := data[self._write(data) :]:
            self._outbox += rest
            if not self.gone:
                self._loop.add_writer(self._descriptor, self._drain)

    def _drain(self) -> None:
        del self._outbox[: self._write(self._outbox)]
        if not self._outbox:
            self._loop.remove_writer(self._descriptor)

    def _write(self, data: bytes | bytearray) -> int:
        try:
            return os.write(self._descriptor, data)
        except BlockingIOError:
            return 0
        except OSError as error:
            self._lose(str(error.strerror))
            return 0

    def _read(self) -> None:
        try:
            data = os.read(self._descriptor, READ_SIZE)
        except BlockingIOError:
            data = None
        except OSError as error:
            return self._lose(str(error.strerror))
        if data:
            self._on_bytes(data)
        elif data is not None and select.select([self._descriptor], [], [], 0)[0]:
            self._lose("the other end closed it")  # only then does a port stay ready with nothing
        else:
            self.shared = type(self._port) is serial.Serial

    def _lose(self, cause: str) -> None:
        self.gone = cause
        self.close()


@contextmanager
def pseudo_terminal() -> Iterator[tuple[FileIO, str]]:
    """Yield a board's end of a raw pty, and the path of the host's.

    The host's end is held open meanwhile, or the board would read an end of input at once.
    """
    board_end, host_end = os.openpty()
    with FileIO(board_end, "r+") as board, FileIO(host_end):
        tty.setraw(host_end)
        yield board, os.ttyname(host_end)
