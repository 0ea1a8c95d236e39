"""`NAME.Detector`: the nodes of a client that is the board, and its port towards the bench.

The bench reaches it as it would any board, by the wire protocol, so it never holds the truth.
"""

import asyncio
import socket
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

from rotortwin.hil.link import pulse
from rotortwin.hil.link.messages import Decoder, Log, Message
from rotortwin.hil.observe import MachineInfo
from rotortwin.opcua.branch import Part
from rotortwin.opcua.detector import methods
from rotortwin.opcua.detector.declaration import check_against, identity_of
from rotortwin.opcua.detector.exchange import Exchange, Reply
from rotortwin.opcua.detector.methods import FOLDER
from rotortwin.opcua.detector.run import ClientRun
from rotortwin.opcua.model import Caller
from rotortwin.opcua.nodes import Folder, Node, Type, Variable
from rotortwin.opcua.profile import DETECTOR

_STATE, _BLOCK, _LAST_ERROR = (f"{FOLDER}.{name}" for name in ("State", "Block", "LastError"))
_READ_SIZE = 1 << 16
_WAITING = f"Waiting for an OPC UA client to log in as '{DETECTOR}' and call Declare."


class Gateway(Part):
    """It takes none of the run's updates."""

    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self._exchange = Exchange(lambda: self.branch.refresh(_BLOCK, _STATE))
        self._last_error = ""
        self._one_run_at_a_time = asyncio.Lock()
        self._connections: set[asyncio.StreamWriter] = set()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Serve the bench. Leave it before the OPC UA server closes: the client is told then."""
        server = await asyncio.start_server(self._serve, sock=self._listener)
        try:
            yield
        finally:
            server.close()
            for writer in self._connections:
                writer.close()
        await self._exchange.finish()

    def nodes(self, machine: MachineInfo | None) -> Iterator[Node]:
        return (replace(node, public=True) for node in self._nodes())

    def _nodes(self) -> Iterator[Node]:
        exchange = self._exchange
        yield Folder(FOLDER, f"For the user '{DETECTOR}', who is scored as the board.")
        yield Variable(
            _STATE,
            "'no client' until a Declare, then 'waiting' or 'running', and 'done' at the end.",
            Type.String,
            lambda _: exchange.state,
            "told",
        )
        yield Variable(
            _BLOCK,
            "The latest block: Run, First, Time, Commissioning, Due, and then its samples. "
            "It has no samples as a run begins, and Run is 0 once that has ended.",
            Type.Double,
            lambda _: exchange.news.as_numbers(),
            "told",
            array=True,
        )
        yield Variable(
            _LAST_ERROR,
            "Why the latest call that was refused here was refused.",
            Type.String,
            lambda _: self._last_error,
            "told",
        )
        for method in (
            methods.declare(self._declare),
            methods.read(self._read),
            methods.report(self._report),
        ):
            yield from replace(method, roles=("detector",), report=self._note).nodes()

    async def _declare(self, caller: Caller, *declared: Any) -> None:
        identity = identity_of(*declared)
        if self.branch.machine:
            check_against(self.branch.machine, identity)
        await self._exchange.declare(caller.session, identity)

    async def _read(self, caller: Caller, run: int, first: float) -> Reply:
        return await self._exchange.read(caller.session, run, first)

    async def _report(self, caller: Caller, run: int, *said: Any) -> tuple[bool]:
        return (self._exchange.report(caller.session, run, said),)

    def _note(self, method: str, _asked: str, cause: str) -> None:
        """A refusal also goes into the run's log, where the bench's user sees it."""
        if cause and (error := f"{method}: {cause}") != self._last_error:
            self._last_error = error
            self.branch.refresh(_LAST_ERROR)
            if run := self._exchange.run:
                run.send(Log(f"Refused: {error}"))

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._connections.add(writer)
        try:
            with suppress(OSError):
                # Or the ACK after a verdict would wait for 40 ms.
                writer.get_extra_info("socket").setsockopt(
                    socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
                )
                if (data := await reader.read(_READ_SIZE)) == pulse.ASK:
                    await self._beat(writer)
                elif data:
                    async with self._one_run_at_a_time:
                        await self._relay_run(reader, writer, data)
        finally:
            self._connections.discard(writer)
            writer.close()

    async def _relay_run(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, data: bytes
    ) -> None:
        def send(message: Message) -> None:
            if exchange.run is run and not writer.is_closing():
                writer.write(message.encode())

        exchange, decoder = self._exchange, Decoder()
        # Not `close`, which would reset the connection, and the bench might lose the last message.
        exchange.begin(run := ClientRun(send, writer.write_eof))
        if not exchange.identity:
            send(Log(_WAITING))
        try:
            while data:
                for message in decoder.messages(data) if exchange.run is run else ():
                    exchange.take(run, message)
                data = await reader.read(_READ_SIZE)
        finally:
            exchange.end(run)

    async def _beat(self, writer: asyncio.StreamWriter) -> None:
        began, beat = time.monotonic(), 0
        while not writer.is_closing():
            writer.write(pulse.DECLARED if self._exchange.identity else pulse.ALONE)
            await writer.drain()
            # A timer may fire a little early, which must not give one beat twice.
            beat = max(beat + 1, int((time.monotonic() - began) / pulse.BEAT) + 1)
            await asyncio.sleep(began + beat * pulse.BEAT - time.monotonic())
