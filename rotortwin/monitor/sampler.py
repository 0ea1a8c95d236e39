"""Keeps a board's samples coming, through resets and pulled cables, and marks each break."""

import asyncio
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from rotortwin.boards.attach import BoardPlan
from rotortwin.boards.captures import (
    REPEAT,
    ask_for_source,
    check_source,
    read_capture,
    stop_samples,
)
from rotortwin.errors import BenchError, InputError
from rotortwin.hil.link.board import Board
from rotortwin.hil.link.connection import open_connection
from rotortwin.hil.link.link import Link
from rotortwin.hil.link.messages import WRAP, Capture, Log, Message, Record, Source, unwrap
from rotortwin.hil.link.protocol import FramedProtocol
from rotortwin.twin.machine import Floats

_RETRY_PAUSE = 1.0


@dataclass(frozen=True)
class Rows:
    """Samples that follow on from the last, in SI units."""

    values: Floats
    clipped: int


@dataclass(frozen=True)
class Jump:
    lost: int | None
    """Samples, or None where the board has reset."""


@dataclass(frozen=True)
class Lost:
    """There is no board, or no longer."""

    cause: str


News = Source | Rows | Jump | Lost | Log
"""A `Source` comes first on each connection, and again if the board describes another ADC."""


class Sampler:
    """It has a thread to itself, since opening a port or resetting a board may take seconds."""

    def __init__(self, plan: BoardPlan, timeout: float, tell: Callable[[News], None]) -> None:
        if plan.board.plain or plan.board.is_client or plan.board.forgets_at_the_start:
            raise InputError(
                f"{plan.board.name} cannot send samples. Give the port of a board that reads its "
                "own ADC as --board, and the model as --detector."
            )
        self.stop = threading.Event()
        self._plan, self._timeout, self._tell = plan, timeout, tell
        self._source: Source | None = None
        self._next_index: int | None = None
        self._last_samples = 0.0

    def run(self) -> None:
        while not self.stop.is_set():
            try:
                with self._plan.attach() as board:
                    asyncio.run(self._listen(board))
            except BenchError as error:
                self._tell(Lost(str(error)))
                self.stop.wait(_RETRY_PAUSE)

    def _check_stop(self) -> None:
        if self.stop.is_set():
            raise BenchError("the monitor has stopped.")

    async def _listen(self, board: Board) -> None:
        self._source = None
        with open_connection(board, self._timeout, self._check_stop) as connection:
            link = Link(connection, protocol := FramedProtocol())
            link.on_message = self._take
            try:
                self._take(await ask_for_source(link, protocol, board, self._timeout))
                connection.expects_reset = False  # so that a lost port is reported at once
                while time.monotonic() - self._last_samples < self._timeout:
                    await link.ask(Record(), lambda _: False, REPEAT)
            finally:
                await stop_samples(link)
        raise BenchError(f"the board sent no samples for {self._timeout:g} s.")

    def _take(self, message: Message) -> None:
        if isinstance(message, Log):
            self._tell(message)
        elif isinstance(message, Source) and message != self._source:
            check_source(message)
            self._source, self._next_index, self._last_samples = message, None, time.monotonic()
            self._tell(message)
        elif isinstance(message, Capture) and self._source:
            values, is_clipped = read_capture(self._source, message)
            if not len(values):
                return  # the next frame's index shows the loss
            if self._next_index is not None and message.first != self._next_index:
                jump = unwrap(message.first, self._next_index) - self._next_index
                self._tell(Jump(jump if 0 < jump <= self._timeout * self._source.rate else None))
            self._next_index = (message.first + len(values)) % WRAP
            self._last_samples = time.monotonic()
            self._tell(Rows(values, int(is_clipped.sum())))
