"""A run's samples, cut into the blocks that a client reads."""

from bisect import bisect_right
from dataclasses import dataclass, replace

import numpy as np

from rotortwin.hil.link.messages import Identity, Samples
from rotortwin.twin.adc_format import AdcFormat
from rotortwin.twin.machine import Floats

KEPT_SECONDS = 60
_MOST_KEPT = 1 << 24
_MOST_IN_A_BLOCK = 1 << 15
"""Both count the values of all channels."""


@dataclass(frozen=True, slots=True)
class Block:
    first: int
    end: int
    commissioning: bool = False
    due: bool = False
    """A window ends with it, and needs a verdict."""
    words: bytes = b""


class Blocks:
    """A block ends with a window, where the commissioning begins or ends, or after a second.

    So its bounds follow from what the client has declared, and never from the bench's frames.
    """

    def __init__(self, identity: Identity) -> None:
        self.format = AdcFormat(identity.rate, (0.0,) * len(identity.channels))
        self.end = 0
        """Of the latest block."""
        self.latest_due = 0
        """The end of the latest block that needs a verdict."""
        self._period, self._window_end = identity.period, identity.window
        channels = len(identity.channels)
        self._row_size = 2 * channels
        self._most_rows = min(identity.rate, _MOST_IN_A_BLOCK // channels)
        self._kept_rows = min(KEPT_SECONDS * identity.rate, _MOST_KEPT // channels)
        self._kept: list[Block] = []
        self._uncut = bytearray()
        self._commissioning = False

    @property
    def latest(self) -> Block:
        return self._kept[-1] if self._kept else Block(0, 0)

    def add(self, samples: Samples) -> list[Block]:
        """Return the blocks that these samples complete. The line loses none."""
        whole = self.flush() if samples.commissioning != self._commissioning else []
        self._commissioning = samples.commissioning
        self._uncut += samples.words
        while (rows := min(self._window_end - self.end, self._most_rows)) <= self._uncut_rows:
            whole.append(self._cut(rows))
        return whole

    def flush(self) -> list[Block]:
        return [self._cut(self._uncut_rows)] if self._uncut else []

    def beginning_at(self, first: int) -> Block | None:
        """Return the rest of the block that holds this sample, or else the oldest that is kept."""
        if first >= self.end:
            return None
        block = self._kept[bisect_right(self._kept, first, key=lambda each: each.end)]
        if first <= block.first:
            return block
        skipped = (first - block.first) * self._row_size
        return replace(block, first=first, words=block.words[skipped:])

    def values(self, block: Block) -> Floats:
        """Return SI values: each channel's first sample, then each one's second, and so on."""
        counts = np.frombuffer(block.words, "<i2").reshape(-1, self._row_size // 2)
        return self.format.to_values(counts).ravel()

    @property
    def _uncut_rows(self) -> int:
        return len(self._uncut) // self._row_size

    def _cut(self, rows: int) -> Block:
        first, size = self.end, rows * self._row_size
        self.end += rows
        ends_a_window = self.end == self._window_end
        if ends_a_window:
            self._window_end += self._period
        due = ends_a_window and not self._commissioning
        if due:
            self.latest_due = self.end
        block = Block(first, self.end, self._commissioning, due, bytes(self._uncut[:size]))
        del self._uncut[:size]
        self._kept.append(block)
        # A good many at once, since each deletion moves all the others.
        if self.end - self._kept[0].end > 1.1 * self._kept_rows:
            oldest = self.end - self._kept_rows
            del self._kept[: bisect_right(self._kept, oldest, key=lambda each: each.end)]
        return block
