"""Asks a board for its own ADC's samples, and saves them as they come."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from rotortwin.boards.capture_file import CaptureFile
from rotortwin.boards.captures import REPEAT, ask_for_source, stop_samples
from rotortwin.errors import BenchError, InputError
from rotortwin.hil.link.board import Board
from rotortwin.hil.link.connection import open_connection
from rotortwin.hil.link.link import Link
from rotortwin.hil.link.messages import Capture, Log, Message, Record, Source
from rotortwin.hil.link.protocol import FramedProtocol


@dataclass
class Recorder:
    """Whatever ends a recording, `saved` has what came until then."""

    path: Path
    duration: float = math.inf
    label: str | None = None
    timeout: float = 5.0
    """For the board's first answer, and for any silence after it."""
    stop: threading.Event = field(default_factory=threading.Event)
    tell: Callable[[str], None] = lambda line: None
    on_progress: Callable[[float], None] = lambda seconds: None
    saved: CaptureFile | None = None

    async def record(self, board: Board) -> None:
        if board.plain:
            raise InputError(f"{board.name} speaks a plain protocol, which cannot record.")
        with open_connection(board, self.timeout, self._check_stop) as connection:
            link = Link(connection, protocol := FramedProtocol())
            link.on_message = self._log
            source = await ask_for_source(link, protocol, board, self.timeout)
            names = ", ".join(name for name, *_ in source.channels)
            self.tell(f"Recording {names} at {source.rate:g} Hz from {source.name}.")
            try:
                await self._save(link, source)
            except OSError as error:
                raise BenchError(f"cannot write {self.path}: {error.strerror}.") from None
            finally:
                await stop_samples(link)

    def _check_stop(self) -> None:
        if self.stop.is_set() and not self.saved:
            raise BenchError("interrupted before any sample came.")

    def _log(self, message: Message) -> None:
        if isinstance(message, Log):
            self.tell(f"The board says: {message.text}")

    async def _save(self, link: Link, source: Source) -> None:
        last_samples = time.perf_counter()
        with ExitStack() as stack:

            def write(capture: Capture) -> bool:
                nonlocal last_samples
                if not self.saved:  # only now, so that a board with no samples replaces no file
                    file = stack.enter_context(self.path.open("w", 1, "utf-8", newline=""))
                    self.saved = CaptureFile(file, source, self.label)
                last_samples = time.perf_counter()
                self.saved.add(capture, last_samples, self.duration)
                return self.saved.duration >= self.duration - 1e-9

            def is_the_last(message: Message) -> bool:
                if isinstance(message, Source) and message != source:
                    raise BenchError("the board came back with other channels or another rate.")
                return isinstance(message, Capture) and write(message)

            done = False
            while not done and not self.stop.is_set():
                done = await link.ask(Record(), is_the_last, REPEAT) is not None
                self.on_progress(self.saved.duration if self.saved else 0.0)
                if time.perf_counter() - last_samples > self.timeout:
                    raise BenchError(f"the board sent no samples for {self.timeout:g} s.")
            self._check_stop()
