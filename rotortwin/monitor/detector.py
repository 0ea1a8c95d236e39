"""The detector, in its own process behind the wire protocol, exactly as on the bench."""

import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import NamedTuple

from rotortwin.boards.attach import SCHEMES, BoardPlan, is_board_file, plan_board
from rotortwin.boards.builtin import REJECTED
from rotortwin.boards.runtimes import RUNTIMES
from rotortwin.errors import BenchError, InputError
from rotortwin.files.user_code import is_python
from rotortwin.hil.link.connection import open_connection
from rotortwin.hil.link.link import Link
from rotortwin.hil.link.messages import (
    WRAP,
    Identity,
    Log,
    Message,
    Samples,
    Start,
    VerdictMessage,
    unwrap,
)
from rotortwin.hil.link.negotiation import check_identity, rows_per_frame
from rotortwin.hil.link.protocol import FramedProtocol
from rotortwin.scoring.labels import UNKNOWN
from rotortwin.twin.adc import Counts
from rotortwin.twin.adc_format import AdcFormat

TIMEOUT = 20.0
"""For a second of samples. Past this the detector has hung, and is started again."""


class Verdict(NamedTuple):
    end: int
    """The index after its window's last sample, in the detector's samples of its stretch."""
    label: str
    confidence: float
    severity: float | None


def plan_detector(name: str) -> BoardPlan:
    """A model and a Python detector need no `builtin:` or `python:` in front."""
    if name.partition(":")[0] not in (*SCHEMES, *RUNTIMES) and not is_board_file(name):
        name = f"{'python' if is_python(name) else 'builtin'}:{name}"
    plan = plan_board(name)
    if not plan.command or plan.board.plain:
        raise InputError(
            f"{name} is no detector for a monitor. It must run on this computer, and speak the "
            "wire protocol."
        )
    return plan


class Detector:
    def __init__(self, link: Link, identity: Identity, on_log: Callable[[str], None]) -> None:
        self.identity = identity
        self._link, self._on_log = link, on_log
        self._session = self._sent = self._base = 0
        self._heard: list[Verdict] = []
        self.has_rejected = False
        """It found nothing to learn in this stretch's reference."""
        link.on_message = self._take

    async def begin(self, format: AdcFormat, reference: Counts | None) -> None:
        """Begin a stretch, with a detector that knows the reference and nothing else.

        Whatever it remembered would join the samples before a gap to those after it.
        """
        self._session, self._sent, self.has_rejected = self._session + 1, 0, False
        start = Start(self._session, self.identity.window, format.full_scales)
        if not await self._link.start(start, TIMEOUT):
            raise BenchError("it never said that it was ready.")
        if reference is not None:
            await self._send(reference, commissioning=True)
            # To a detector a jump is a lost frame, so no window holds samples of both sides.
            self._sent += self.identity.period
        self._base = self._sent

    def check(self) -> None:
        """Raise BenchError if its process has ended."""
        self._link.hand_on()
        self._link.connection.check()

    async def judge(self, counts: Counts) -> list[Verdict]:
        self._heard = []
        await self._send(counts, commissioning=False)
        return self._heard

    async def can_learn(self, format: AdcFormat, reference: Counts) -> bool:
        """Return False for a reference that gives it nothing to go by, as of a stopped motor."""
        await self.begin(format, reference)
        labels = {verdict.label for verdict in await self.judge(reference)}
        return not self.has_rejected and labels != {UNKNOWN}

    async def _send(self, counts: Counts, commissioning: bool) -> None:
        me = self.identity
        per_frame = rows_per_frame(me)
        for start in range(0, len(counts), me.rate):
            second, frames = counts[start : start + me.rate].astype("<u2"), []
            for first in range(0, len(second), per_frame):
                words = second[first : first + per_frame].tobytes()
                frames.append(Samples((self._sent + first) % WRAP, commissioning, words).encode())
            self._sent += len(second)
            self._link.send_samples(frames)
            if not await self._link.synchronise(TIMEOUT):
                raise BenchError(f"it gave no answer for {TIMEOUT:g} s.")

    def _take(self, message: Message) -> None:
        if message == Log(REJECTED):
            self.has_rejected = True
        if isinstance(message, Log):
            self._on_log(message.text)
        elif isinstance(message, VerdictMessage):
            end = unwrap(message.first, self._sent) + message.count
            if message.label >= len(self.identity.labels) or end > self._sent:
                raise BenchError("it named a label that it has not declared, or samples to come.")
            self._heard.append(
                Verdict(
                    end - self._base,
                    self.identity.labels[message.label],
                    min(1.0, max(0.0, message.confidence)),
                    message.severity if math.isfinite(message.severity) else None,
                )
            )


@asynccontextmanager
async def started(plan: BoardPlan, on_log: Callable[[str], None]) -> AsyncIterator[Detector]:
    """Raise BenchError if it does not start, or ends."""
    with plan.attach() as board, open_connection(board, TIMEOUT) as connection:
        link = Link(connection, FramedProtocol())
        identity = await link.greet(board.time_for_hello(TIMEOUT))
        check_identity(identity)
        yield Detector(link, identity, on_log)
