"""Cuts all that a run measures into blocks of equal time, wherever its steps and changes fall."""

from collections.abc import Callable, Sequence

import numpy as np

from rotortwin.hil.observe import BLOCKS_A_SECOND, Block
from rotortwin.scenarios.player import Player
from rotortwin.twin.machine import (
    STEPS_PER_SECOND,
    VIBRATION_RATE,
    Channel,
    Floats,
    samples_before,
)

BLOCK_STEPS = STEPS_PER_SECOND // BLOCKS_A_SECOND
_STEPS_TO_WAIT = 3


class _Unsent:
    """Of channels that share a rate."""

    def __init__(self, channels: Sequence[Channel], rate: float) -> None:
        self.pieces: list[Floats] = []
        self._names = tuple(channel.name for channel in channels)
        self._rate = rate
        self._first = 0

    def take(self, step: int, zero: float) -> Block | None:
        first, end = self._first, samples_before(step, self._rate)
        if not self.pieces or end == first:
            return None
        rows = np.concatenate(self.pieces) if len(self.pieces) > 1 else self.pieces[0]
        self.pieces, self._first = [rows[end - first :]], end
        return Block(self._names, self._rate, first, first / self._rate - zero, rows[: end - first])


class BlockCutter:
    def __init__(self, player: Player, zero: float, send: Callable[[Block], None]) -> None:
        self._player = player
        self._zero = zero
        self._send = send
        self._signals = _Unsent(player.machine.channels, player.machine.rate)
        self._vibration = _Unsent(player.machine.vibration_channels, VIBRATION_RATE)
        self._sent = 0
        self._step = 0

    def add(self, signals: Floats) -> None:
        # In real time the step that ends a block is busy: the temperatures move in it too.
        wait = _STEPS_TO_WAIT if self._player.step == self._step + 1 else 0
        self._step = self._player.step
        self._signals.pieces.append(signals)
        if self._player.vibration is not None:
            self._vibration.pieces.append(self._player.vibration)
        while self._sent + BLOCK_STEPS + wait <= self._step:
            self._send_up_to(self._sent + BLOCK_STEPS)

    def finish(self) -> None:
        while self._sent < self._step:
            self._send_up_to(min(self._sent + BLOCK_STEPS, self._step))

    def _send_up_to(self, step: int) -> None:
        self._sent = step
        for unsent in (self._signals, self._vibration):
            if block := unsent.take(step, self._zero):
                self._send(block)
