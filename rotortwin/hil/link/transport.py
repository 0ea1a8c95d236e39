"""Bytes to and from a serial port, without ever blocking the event loop."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from queue import SimpleQueue

import serial

from rotortwin.hil.link.port import READ_TIMEOUT

READ_SIZE = 512
"""Small, so that a board that floods the port holds up a step only briefly."""
MAX_BACKLOG = 1 << 18
"""Bytes kept for a board that is not reading. Frames beyond this are lost."""

OnBytes = Callable[[bytes], None]


class Transport(ABC):
    """Calls `on_bytes` on the running loop. The caller closes the port, after `close`."""

    def __init__(self, port: serial.SerialBase, on_bytes: OnBytes) -> None:
        self.gone: str | None = None
        """Why the port no longer works."""
        self.shared = False
        """Whether another reader was seen to take bytes."""
        self._port = port
        self._on_bytes = on_bytes
        self._loop = asyncio.get_running_loop()

    @property
    @abstractmethod
    def backlog(self) -> int:
        """Bytes that the port has not taken yet."""

    @abstractmethod
    def _send(self, data: bytes) -> None: ...

    @abstractmethod
    def flush(self) -> None:
        """Give the port more of the backlog if it has room very soon, with no turn of the loop."""

    @abstractmethod
    def rest(self, seconds: float) -> None:
        """From `on_bytes`: deliver nothing more for this long. It waits in the port."""

    @abstractmethod
    def close(self) -> None: ...

    def write(self, data: bytes) -> bool:
        """Queue all of `data` or none, and return which."""
        if self.gone or self.backlog > MAX_BACKLOG:
            return False
        self._send(data)
        return True


class ThreadTransport(Transport):
    """For any port that pyserial opens, on any system."""

    def __init__(self, port: serial.SerialBase, on_bytes: OnBytes) -> None:
        super().__init__(port, on_bytes)
        self._outbox: SimpleQueue[bytes] = SimpleQueue()
        self._queued = self._written = 0
        self._open = True
        self._rest = 0.0
        # Held while the loop has bytes to take, so that a flood waits in the port.
        self._delivering = threading.Semaphore()
        self._reader = threading.Thread(target=self._guard, args=[self._read], daemon=True)
        self._reader.start()
        threading.Thread(target=self._guard, args=[self._write], daemon=True).start()

    @property
    def backlog(self) -> int:
        return self._queued - self._written

    def flush(self) -> None:
        """Its thread does not wait for the loop."""

    def rest(self, seconds: float) -> None:
        self._rest = seconds

    def close(self) -> None:
        self._open = False
        self._outbox.put(b"")
        self._delivering.release()
        self._reader.join(10 * READ_TIMEOUT)

    def _send(self, data: bytes) -> None:
        self._queued += len(data)
        self._outbox.put(data)

    def _guard(self, work: Callable[[], None]) -> None:
        try:
            while self._open:
                work()
        except Exception as error:  # pyserial raises all sorts once a port has closed under it
            self.gone = str(error)

    def _write(self) -> None:
        data = self._outbox.get()
        # A write costs about a millisecond on Windows, so it takes all that has gathered.
        data += b"".join(self._outbox.get() for _ in range(self._outbox.qsize()))
        if self._open:
            self._port.write(data)
            self._written += len(data)

    def _read(self) -> None:
        data = self._port.read(1)
        while data and len(data) < READ_SIZE and (waiting := self._port.in_waiting):
            data += self._port.read(min(waiting, READ_SIZE))
        if data:
            self._delivering.acquire()
            if self._open:
                self._loop.call_soon_threadsafe(self._deliver, data)

    def _deliver(self, data: bytes) -> None:
        self._rest = 0.0
        if self._open:
            self._on_bytes(data)
        self._loop.call_later(self._rest, self._delivering.release)
