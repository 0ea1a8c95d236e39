"""One run between the bench and a client: a board's side of the wire protocol."""

import math
import secrets
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from rotortwin.errors import InputError, suggest
from rotortwin.hil.link.messages import (
    WRAP,
    Ack,
    Identity,
    Message,
    Ready,
    Reclose,
    Samples,
    Start,
    Stop,
    Sync,
    Trip,
    VerdictMessage,
)
from rotortwin.opcua.detector.blocks import Block, Blocks

COMMANDS = ("trip", "reclose")
_GREATEST_SEVERITY = 1e38
"""The wire has a 32-bit number for it."""
_MOST_SYNCS = 16


class _Owed(NamedTuple):
    """An ACK, which waits until the client has dealt with the samples before its SYNC."""

    ack: Ack
    due: int
    end: int


class ClientRun:
    """The hello is answered only once the client has taken the run up, which shows that it lives.

    In lockstep the bench goes on at each ACK. So a client sees no later sample before it has
    reported, and the gateway need not know which clock it serves.
    """

    def __init__(self, send: Callable[[Message], None], hang_up: Callable[[], None]) -> None:
        self.token = 1 + secrets.randbelow((1 << 31) - 1)
        """Names the run to the client. A count would tell a control run from the run itself."""
        self.send, self.hang_up = send, hang_up
        self.identity: Identity | None = None
        """What the bench has been told."""
        self.blocks: Blocks | None = None
        self._is_taken_up = False
        self._frames = 0
        self._answered = self._read = 0
        self._owed: deque[_Owed] = deque(maxlen=_MOST_SYNCS)

    def take_up(self, identity: Identity) -> Blocks:
        self._is_taken_up = True
        if not self.blocks:
            self.identity, self.blocks = identity, Blocks(identity)
            self.send(identity)
        return self.blocks

    def offer(self) -> int:
        """Return the sample at which a client begins. One that begins again has been reset."""
        if not (self.blocks and self.identity):
            return 0
        if self._is_taken_up:
            self._is_taken_up = False
            self.send(self.identity)
        self._answered = max(self._answered, self.blocks.latest.first)
        return max(0, self.blocks.end - self.identity.window)

    def handle(self, message: Message) -> list[Block]:
        """Take a message of the bench, and return the blocks that it completes."""
        if not (blocks := self.blocks):
            return []
        match message:
            case Start(session, _, full_scales):
                blocks.format = replace(blocks.format, full_scales=full_scales)
                self.send(Ready(session))
            case Samples():
                self._frames += 1
                return blocks.add(message)
            case Stop():
                return blocks.flush()
            case Sync(token) if not (self._owed and self._owed[-1].ack.token == token):
                ack = Ack(token, self._frames % WRAP, 0)
                self._owed.append(_Owed(ack, blocks.latest_due, blocks.end))
                self._acknowledge()
        return []

    def asked_from(self, first: float) -> int:
        self._read = max(self._read, index := self._index("From", first))
        self._acknowledge()
        return index

    def is_due(self, block: Block) -> bool:
        return block.due and block.end > self._answered

    def report(
        self, end: float, label: str, confidence: float, severity: float, command: str
    ) -> None:
        """An empty label gives no verdict, and lets the bench go on all the same."""
        index, command = self._index("End", end), command.lower()
        if command and command not in COMMANDS:
            raise InputError(f"Command is empty, 'trip' or 'reclose', not {command!r:.60}.")
        if label:
            self.send(self._verdict(index, label.lower(), confidence, severity))
        if command:
            self.send(Trip(index % WRAP) if command == "trip" else Reclose())
        self._answered = max(self._answered, index)
        self._acknowledge()

    def _verdict(self, end: int, label: str, confidence: float, severity: float) -> VerdictMessage:
        assert self.identity
        labels, count = self.identity.labels, min(end, self.identity.window)
        if label not in labels:
            raise InputError(f"Label: {label!r:.60} was not declared. {suggest(label, labels)}")
        if not count:
            raise InputError("End is the index after the last sample judged, so it cannot be 0.")
        if not 0 <= confidence <= 1:
            raise InputError(f"Confidence is from 0 to 1, not {confidence:g}.")
        if abs(severity) > _GREATEST_SEVERITY:
            raise InputError(f"Severity is in SI units, or 0 for none, and not {severity:g}.")
        first = (end - count) % WRAP
        return VerdictMessage(first, count, labels.index(label), confidence, severity or math.nan)

    def _index(self, name: str, given: float) -> int:
        end = self.blocks.end if self.blocks else 0
        if not (0 <= given <= end and given == round(given)):
            raise InputError(
                f"{name} must be a whole number from 0 to {end}, where the latest block ends, "
                f"not {given:.15g}."
            )
        return round(given)

    def _acknowledge(self) -> None:
        owed, seen = self._owed, max(self._answered, self._read)
        while owed and owed[0].due <= self._answered and owed[0].end <= seen:
            self.send(owed.popleft().ack)
