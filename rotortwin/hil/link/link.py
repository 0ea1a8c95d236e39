"""Messages to and from a board, in any protocol: questions, answers, and the count of losses."""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import Callable

from rotortwin.hil.link.board import Board
from rotortwin.hil.link.connection import Connection
from rotortwin.hil.link.injector import FaultInjector
from rotortwin.hil.link.messages import (
    WRAP,
    Ack,
    Capture,
    Identity,
    Message,
    Ready,
    Start,
    Sync,
    unwrap,
)
from rotortwin.hil.link.plain_protocol import PlainProtocol
from rotortwin.hil.link.protocol import FramedProtocol, LinkProtocol
from rotortwin.scoring.progress import LinkCounts

_REPEAT = 0.25
_POLL = 0.05
_QUIET = 0.01
"""Seconds with no byte, after which the port is taken to be empty."""
_LONGEST_READING = 0.5


def _nothing() -> None:
    pass


def protocol_of(board: Board) -> LinkProtocol:
    return PlainProtocol(board.plain, board.name) if board.plain else FramedProtocol()


class Link:
    """A protocol over a connection, with or without a fault injector between them.

    It keeps a board's messages in order until they are taken.
    """

    def __init__(
        self, connection: Connection, protocol: LinkProtocol, injector: FaultInjector | None = None
    ) -> None:
        self.connection = connection
        self.protocol = protocol
        self.injector = injector
        self.on_message: Callable[[Message], None] = lambda _: None
        """Takes each message that is no answer to a question."""
        self.streaming = False
        """Whether messages are handed on as they arrive, rather than when an answer is awaited."""
        self._line = injector or connection
        self._counts = injector.counts if injector else LinkCounts()
        self._inbox: deque[Message] = deque()
        self._arrived = asyncio.Event()
        self._session = 0
        self._token = 0
        self._syncs: deque[tuple[int, int, int, float]] = deque(maxlen=64)
        self._received_before_reset = self._damaged_before_reset = 0
        self._destroyed_when_confirmed = 0
        self._line.listen(self._receive)

    def counts(self) -> LinkCounts:
        counts = self.protocol.counted(self._counts)
        # Whatever a board claims, it got no frame that never left.
        left = counts.frames_sent - counts.frames_destroyed - counts.frames_refused
        counts.frames_received = min(counts.frames_received, left)
        return counts

    def send(self, message: Message) -> None:
        if data := self.protocol.encode(message):
            self._line.write(data)

    def send_samples(self, frames: list[bytes]) -> None:
        self._counts.frames_sent += len(frames)
        if frames and not self._line.write(b"".join(frames)):
            self._counts.frames_refused += len(frames)

    async def greet(self, timeout: float) -> Identity:
        return await self.protocol.greet(self.ask, self.connection, timeout)

    async def start(self, start: Start, timeout: float) -> bool:
        """Return whether the board said that it is ready. What came before is of an older run."""
        if not self.protocol.acknowledges:
            self.send(start)
        elif not await self.ask(start, lambda answer: answer == Ready(start.session), timeout):
            return False
        self.connection.expects_reset, self.connection.time_away = False, 0.0
        return True

    async def read_what_waits(self) -> None:
        """Before the first samples: a plain board's older words would count as its answers."""
        if self.protocol.acknowledges:
            return
        for _ in range(round(_LONGEST_READING / _QUIET)):
            before = self.connection.bytes_read
            await asyncio.sleep(_QUIET)
            if self.connection.bytes_read == before:
                return

    def new_session(self, next_end: int, full_scales: tuple[float, ...]) -> Start:
        # Not from the seed, which the board must not learn. A reset board gets the same one.
        self._session = self._session or 1 + secrets.randbelow(WRAP - 1)
        return Start(self._session, next_end % WRAP, full_scales)

    def board_was_reset(self) -> None:
        """Its counts begin again, so what it got since it last gave them will never be known."""
        counts = self._counts
        destroyed = counts.frames_destroyed - self._destroyed_when_confirmed
        counts.frames_unknown += counts.frames_sent - counts.frames_confirmed - destroyed
        counts.frames_confirmed = counts.frames_sent
        self._destroyed_when_confirmed = counts.frames_destroyed
        self._received_before_reset = counts.frames_received
        self._damaged_before_reset = counts.frames_damaged_at_board

    def next_sync(self) -> Sync:
        self._token = (self._token + 1) % WRAP
        sent, destroyed = self._counts.frames_sent, self._counts.frames_destroyed
        self._syncs.append((self._token, sent, destroyed, time.perf_counter()))
        return Sync(self._token)

    async def synchronise(self, timeout: float, meanwhile: Callable[[], None] = _nothing) -> bool:
        """Return whether the board acknowledged all that was sent. What follows that stays.

        `meanwhile` is called while the board works.
        """
        if not self.protocol.acknowledges:
            return False
        if self.injector:
            timeout = await self.injector.before_sync(timeout)
        sync = self.next_sync()

        def acknowledges(message: Message) -> bool:
            return isinstance(message, Ack) and message.token == sync.token

        return await self.ask(sync, acknowledges, timeout, meanwhile) is not None

    async def ask(
        self,
        question: Message | None,
        answers: Callable[[Message], bool],
        timeout: float,
        meanwhile: Callable[[], None] = _nothing,
    ) -> Message | None:
        """Repeat a question, if any, until it is answered or for `timeout` seconds."""
        waited, ask_at, last = 0.0, 0.0, time.perf_counter()
        while True:
            if question and last >= ask_at:
                self.send(question)
                meanwhile()
                last = time.perf_counter()
                ask_at = last + _REPEAT
            while message := self._take():
                if answers(message):
                    return message
                self.on_message(message)
            self.connection.check()
            if waited > timeout and not self.connection.away:
                return None
            self._arrived.clear()
            poll = asyncio.get_running_loop().call_later(_POLL, self._arrived.set)
            await self._arrived.wait()
            poll.cancel()
            now = time.perf_counter()
            # Time in which the host stood still, or had no port, is not held against the board.
            if not self.connection.away:
                waited += min(now - last, 2 * _POLL)
            last = now

    def _receive(self, data: bytes) -> None:
        self._inbox.extend(self.protocol.decode(data))
        self._arrived.set()
        if self.streaming:
            self.hand_on()

    def hand_on(self) -> None:
        """Give `on_message` all that has come."""
        while message := self._take():
            self.on_message(message)

    def _take(self) -> Message | None:
        """Return the next message. An acknowledgement is counted on its way."""
        message = self._inbox.popleft() if self._inbox else None
        if isinstance(message, Ack):
            self._account(message)
        elif isinstance(message, Capture):  # a recording goes on through any number of resets
            self.connection.back_by = None
        return message

    def _account(self, ack: Ack) -> None:
        counts = self._counts
        for token, frames_sent, destroyed, sent_at in self._syncs:
            if token == ack.token and frames_sent >= counts.frames_confirmed:
                since_reset = unwrap(ack.frames_received, frames_sent - self._received_before_reset)
                received = self._received_before_reset + since_reset
                counts.frames_confirmed, self._destroyed_when_confirmed = frames_sent, destroyed
                counts.frames_received = max(counts.frames_received, min(received, frames_sent))
                counts.frames_damaged_at_board = self._damaged_before_reset + ack.frames_damaged
                counts.round_trip = time.perf_counter() - sent_at
