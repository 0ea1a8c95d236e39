"""Every sample of each channel, in blocks that follow on, and kept a while to be fetched again."""

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, get_args

import numpy as np
from asyncua import ua

from rotortwin.errors import InputError, suggest
from rotortwin.hil.observe import BLOCKS_A_SECOND, Block, MachineInfo
from rotortwin.opcua.branch import Part
from rotortwin.opcua.commands import Refusal
from rotortwin.opcua.machine_nodes import MACHINE, channel_paths
from rotortwin.opcua.model import Caller, Role
from rotortwin.opcua.nodes import Argument, Method, Node, Type, Variable
from rotortwin.opcua.view import NO_VALUE, View
from rotortwin.twin.machine import Floats

SECONDS_KEPT = 30
"""Among several machines, only of a channel that a client takes: no other can have had a gap."""
TAKEN_FOR = 120.0
"""Seconds after its last watcher, read or fetch: longer than a session waits for its client."""
MOST_SAMPLES = 100_000
"""Of one answer."""

_ARGUMENTS = (
    Argument("Channel", Type.String, "Such as ia, or Ia."),
    Argument("Run", Type.Int64, "The run's number, as a block gives it."),
    Argument("First", Type.Int64, "The index of the first sample."),
    Argument(
        "Count", Type.Int64, f"Fewer come if the run has no more yet, or over {MOST_SAMPLES}."
    ),
)
_OUTPUTS = (Argument("Block", Type.Double, "As the channel's Block, from First on.", array=True),)


class _Piece(NamedTuple):
    run: int
    first: int
    time: float
    rate: float
    samples: Floats

    def as_block(self) -> Floats:
        return np.concatenate([(self.run, self.first, self.time), self.samples])


@dataclass
class _Channel:
    path: str
    pieces: deque[_Piece] = field(default_factory=deque)
    taken_until: float = 0.0

    def take(self) -> None:
        self.taken_until = time.monotonic() + TAKEN_FOR


class Waveforms(Part):
    def __init__(self, machines: int) -> None:
        self._keeps_all = machines == 1
        self._channels: dict[str, _Channel] = {}

    def nodes(self, machine: MachineInfo | None) -> Iterator[Node]:
        if not machine:
            return
        sampled = ((p, c) for p, c in channel_paths(machine) if c not in machine.thermal_channels)
        self._channels = {channel.name: _Channel(f"{path}.Block") for path, channel in sampled}
        meaning = "The run, the index and the machine time of the first sample, and the samples."
        for channel in self._channels.values():
            read = partial(_latest, channel)
            yield Variable(channel.path, meaning, Type.Double, read, "told", array=True)
        meaning = f"Fetch samples of the last {SECONDS_KEPT} s again. Any client may."
        path = f"{MACHINE}.ReadSamples"
        yield from Method(path, meaning, _ARGUMENTS, self._fetch, _OUTPUTS, get_args(Role)).nodes()

    def add(self, block: Block, run: int) -> None:
        now, begun = time.monotonic(), block.wall_time - len(block.samples) / block.rate
        for name, column in zip(block.names, block.samples.T, strict=True):
            channel = self._channels[name]
            is_kept = self._keeps_all or now < channel.taken_until
            # A copy, or one channel that is kept would keep all the others.
            samples = column.copy() if is_kept else column
            channel.pieces.append(_Piece(run, block.first, block.time, block.rate, samples))
            while len(channel.pieces) > (SECONDS_KEPT * BLOCKS_A_SECOND if is_kept else 1):
                channel.pieces.popleft()
        paths = (self._channels[name].path for name in block.names)
        self.branch.refresh(*paths, wall_time=begun)

    async def _fetch(self, _: Caller, name: str, run: int, first: int, count: int) -> list[Floats]:
        channel = self._named(name)
        if first < 0 or count < 1:
            raise InputError("First counts from 0, and Count from 1.")
        channel.take()
        end, parts = first + min(count, MOST_SAMPLES), []
        wanted, start = first, None
        for piece in channel.pieces:
            if piece.run == run and piece.first <= wanted < min(
                end, piece.first + len(piece.samples)
            ):
                start = start or piece
                parts.append(piece.samples[wanted - piece.first : end - piece.first])
                wanted += len(parts[-1])
        if not start:
            raise Refusal(ua.StatusCodes.BadNoData, "that sample is gone, or has yet to come.")
        at = start.time + (first - start.first) / start.rate
        return [_Piece(run, first, at, start.rate, np.concatenate(parts)).as_block()]

    def _named(self, name: str) -> _Channel:
        by_node = {each.path.split(".")[1]: each for each in self._channels.values()}
        if not (channel := self._channels.get(name) or by_node.get(name)):
            raise InputError(f"no channel has that name. {suggest(name, self._channels)}")
        return channel


def _latest(channel: _Channel, _: View) -> Any:
    """It is worked out only for a client, so that is when the channel counts as taken."""
    channel.take()
    return channel.pieces[-1].as_block() if channel.pieces else NO_VALUE
