"""Passes a connection's bytes through two faulty wires, and knows what they destroyed."""

import asyncio
import math
import time
from collections.abc import Sequence
from copy import copy

from rotortwin.errors import BenchError
from rotortwin.hil.link.board import Board
from rotortwin.hil.link.connection import Connection
from rotortwin.hil.link.framing import DELIMITER, MAX_PAYLOAD, Deframer, frame_size
from rotortwin.hil.link.messages import (
    Ack,
    Identity,
    Ready,
    Reclose,
    Samples,
    Start,
    Trip,
    VerdictMessage,
)
from rotortwin.hil.link.transport import MAX_BACKLOG, OnBytes
from rotortwin.hil.link.wire import Wire
from rotortwin.scenarios.link_faults import LinkFault
from rotortwin.scoring.progress import LinkCounts

_POLL = 0.005
# In a plant a trip has a wire of its own.
_AS_SENT = {each.TYPE for each in (VerdictMessage, Identity, Ready, Trip, Reclose)}


class FaultInjector:
    """A receiver of its own listens at the far end of each wire, so no board is asked what it lost.

    In lockstep SYNC and ACK are the clock, so they are spared, and nothing can take time.
    """

    def __init__(
        self,
        connection: Connection,
        board: Board,
        faults: Sequence[LinkFault],
        seed: int,
        lockstep: bool,
    ) -> None:
        self.lockstep = lockstep
        byte_rate = math.inf if lockstep else board.byte_rate
        self.to_board = Wire(faults, "to_board", seed, byte_rate)
        self.from_board = Wire(faults, "from_board", seed, byte_rate)
        self.counts = LinkCounts()
        self.impaired: list[Samples] = []
        """Those destroyed or held back, until they are taken from here."""
        self._connection = connection
        self._board = board
        self._at_board, self._at_host = Deframer(), Deframer()
        self._rest = b""
        self._unacknowledged = 0
        self._pause = 0.0

    def listen(self, on_bytes: OnBytes) -> None:
        self._on_bytes = on_bytes
        self._connection.listen(self._receive)

    def write(self, data: bytes) -> bool:
        """Take frames of samples, or one other frame."""
        decoded = list(Deframer().feed(data))
        code, away = decoded[0][0], self._connection.away
        if code == Samples.TYPE:
            if self._connection.backlog > MAX_BACKLOG:
                return False
            for frame, (_, payload) in zip(data.split(DELIMITER), decoded, strict=False):
                self.counts.frames_destroyed += 1
                arrived = [] if away else self._put(self.to_board.damage(frame + DELIMITER))
                if self.lockstep and payload is decoded[-1][1]:
                    # A SYNC follows at once, and its first byte makes up for a lost delimiter.
                    arrived += [each for _, each in copy(self._at_board).feed(DELIMITER)]
                if payload not in arrived or self.to_board.holding:
                    self.impaired.append(Samples.parse(payload))
        elif self.lockstep or code == Start.TYPE:
            self.write_unharmed(data)
            return True
        elif not away:
            self._put(self.to_board.damage(data))
        self.deliver()
        return True

    def write_unharmed(self, data: bytes) -> None:
        """It joins no queue, or a board could jam the line by faking resets, and be excused."""
        if self.to_board.backlog or self.to_board.holding:
            self._connection.write(data)
        elif not self._connection.away:
            self._put(data)
            self.deliver()

    def deliver(self) -> None:
        """Pass on what has reached the end of either wire."""
        if not self._connection.away and (data := self.to_board.take()):
            self._connection.write(data)
            self._unacknowledged += len(data)
        if data := self.from_board.take():
            self._on_bytes(data)

    def reset_board(self, seconds: float) -> None:
        """Reset the board, off the loop. It may take `seconds` to boot."""
        connection = self._connection
        if connection.away:
            raise BenchError("a reset was still under way when the next one was due.")
        # Lockstep would be past the reset before a slow relay had even closed.
        self._pause = seconds if self.lockstep and not self._board.is_process else 0.0
        self._rest, connection.back_by, connection.expects_reset = b"", None, True
        connection.lend(self._board.control.restart)

    async def before_sync(self, timeout: float) -> float:
        """Wait out a reset, and return the time that the board then has for its answer."""
        while self._connection.away:
            timeout = self._board.time_for_hello(timeout)
            await asyncio.sleep(_POLL)
            self._connection.check()
        resume_at, self._pause = time.monotonic() + self._pause, 0.0
        while time.monotonic() < resume_at:
            await asyncio.sleep(_POLL)
            self._connection.check()
        if self.lockstep:  # what a hang held back comes on top of the exchange's own samples
            timeout += self._unacknowledged / self._board.byte_rate
            self._unacknowledged = 0
        return timeout

    def _put(self, data: bytes) -> list[bytes]:
        """Return the payloads of samples that `data` will complete at the board."""
        self.to_board.put(data)
        payloads = [payload for code, payload in self._at_board.feed(data) if code == Samples.TYPE]
        self.counts.frames_destroyed -= len(payloads)
        return payloads

    def _receive(self, data: bytes) -> None:
        *frames, self._rest = (self._rest + data).split(DELIMITER)
        self._rest = self._rest[: frame_size(MAX_PAYLOAD) + 1]
        left = b"".join(self._carry(frame + DELIMITER) for frame in frames if frame)
        if not self.lockstep:
            self.from_board.put(left)
            left = self.from_board.take()
        self._on_bytes(left)

    def _carry(self, frame: bytes) -> bytes:
        """Return what the wire leaves of a frame and then, if the run needs it, the frame itself.

        So a board neither loses a right verdict to the bench, nor is spared a wrong one.
        """
        code = next((code for code, _ in Deframer().feed(frame)), None)
        if self.lockstep and code == Ack.TYPE:
            list(self._at_host.feed(DELIMITER))
            return DELIMITER + frame
        left = self.from_board.damage(frame)
        if code not in _AS_SENT:
            list(self._at_host.feed(left))
            return left
        left += DELIMITER
        if any(heard == code for heard, _ in list(self._at_host.feed(left))):
            return left
        self.counts.verdicts_destroyed += code == VerdictMessage.TYPE
        return left + frame
