"""What a client's calls do: it declares itself, reads the runs' blocks, and reports on them."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from asyncua import ua

from rotortwin.hil.link.messages import Identity, Message
from rotortwin.opcua.commands import NotNow
from rotortwin.opcua.detector.blocks import Block
from rotortwin.opcua.detector.run import ClientRun
from rotortwin.opcua.detector.seat import Seat
from rotortwin.twin.machine import Floats

READ_WAIT = 0.25
"""Short, since a connection's other requests wait meanwhile, the client's keep-alive among them."""
_PATIENCE_IN_A_RUN, _PATIENCE_BETWEEN_RUNS = 2.0, 0.5
_FAREWELL = 2.0


class Reply(NamedTuple):
    """The outputs of `Read`."""

    state: str
    run: int = 0
    first: int = 0
    time: float = 0.0
    commissioning: bool = False
    due: bool = False
    samples: Floats = np.empty(0)

    def as_numbers(self) -> Floats:
        return np.concatenate([np.array(self[1:-1], float), self.samples])


class Exchange:
    """A call may be repeated: it names what it wants, and nothing is handed out only once."""

    def __init__(self, on_news: Callable[[], None]) -> None:
        self.identity: Identity | None = None
        self.run: ClientRun | None = None
        self.news = Reply("waiting")
        """The latest that there is to read."""
        self._on_news = on_news
        self._seat = Seat()
        self._changed = asyncio.Event()
        self._ended_run = 0
        self._is_done = False
        self._has_heard_done = asyncio.Event()

    @property
    def state(self) -> str:
        if self._is_done:
            return "done"
        return "no client" if not self.identity else "running" if self.run else "waiting"

    def begin(self, run: ClientRun) -> None:
        self.run = run
        self._tell(Reply("begin", run.token))

    def take(self, run: ClientRun, message: Message) -> None:
        for block in run.handle(message):
            self._tell(_reply(run, block))

    def end(self, run: ClientRun) -> None:
        if run is self.run:
            self.run, self._ended_run = None, run.token
            self._tell(Reply("end"))

    async def finish(self) -> None:
        """Tell the client that no run follows, and give it a moment to hear that."""
        if self.run:
            self.end(self.run)
        self._is_done = True
        self._tell(Reply("done"))
        if self._seat.is_held(_FAREWELL):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._has_heard_done.wait(), _FAREWELL)
            await asyncio.sleep(READ_WAIT)  # in which it closes its session

    async def declare(self, session: ua.NodeId, identity: Identity) -> None:
        patience = _PATIENCE_BETWEEN_RUNS
        if self.run and (running := self.run.identity):
            patience = _PATIENCE_IN_A_RUN + running.period / running.rate
        await self._seat.claim(session, patience)
        self.identity = identity
        if (run := self.run) and run.identity not in (None, identity):
            # The bench holds that against the run, and the next is for the new detector.
            run.send(identity)
            run.hang_up()
            self.end(run)
        self._tell(self.news)

    async def read(self, session: ua.NodeId, token: int, first: float) -> Reply:
        self._admit(session, token)
        with suppress(TimeoutError):
            async with asyncio.timeout(READ_WAIT):
                while not (reply := self._answer(token, first)):
                    await self._changed.wait()
                    self._seat.check(session)
                return reply
        rate = self.identity.rate if self.identity else 1
        return Reply("waiting", token, round(first), first / rate) if token else Reply("waiting")

    def report(self, session: ua.NodeId, token: int, said: Sequence[Any]) -> bool:
        """Return whether its run was still going. A client cannot know that when it calls."""
        self._admit(session, token)
        if run := self._taken_up(token):
            run.report(*said)
        elif not token or token != self._ended_run:
            raise NotNow(f"Run {token} is neither the present run nor the one before it.")
        return run is not None

    def _admit(self, session: ua.NodeId, token: int) -> None:
        known = (self._ended_run, self.run.token if self.run else 0)
        self._seat.admit(session, bool(self.identity and token and token in known))

    def _taken_up(self, token: int) -> ClientRun | None:
        if not (self.run and self.identity and token == self.run.token):
            return None
        self.run.take_up(self.identity)
        return self.run

    def _answer(self, token: int, first: float) -> Reply | None:
        if run := self._taken_up(token):
            assert run.blocks
            block = run.blocks.beginning_at(run.asked_from(first))
            return _reply(run, block) if block else None
        if token:
            return Reply("end")
        if self.run and self.identity:
            start = self.run.offer()
            return Reply("begin", self.run.token, start, start / self.identity.rate)
        if self._is_done:
            self._has_heard_done.set()
            return Reply("done")
        return None

    def _tell(self, news: Reply) -> None:
        self.news = news
        self._changed.set()
        self._changed = asyncio.Event()
        self._on_news()


def _reply(run: ClientRun, block: Block) -> Reply:
    assert run.blocks
    time, values = block.first / run.blocks.format.rate, run.blocks.values(block)
    return Reply(
        "block", run.token, block.first, time, block.commissioning, run.is_due(block), values
    )
