"""Joins the samples of snapshots into a longer record."""

from dataclasses import dataclass

import numpy as np

from rotortwin.twin.machine import Floats

RECORD_SECONDS = 2.0
"""Resolves 0.5 Hz, which parts a broken bar's sidebands from the supply."""
_MOST_ROWS = 2**16


@dataclass(frozen=True)
class Record:
    rate: float = 0.0
    time: float = 0.0
    """Of its end."""
    blocks: tuple[Floats, ...] = ()
    """The latest samples that have no gap between them."""

    def samples(self) -> Floats:
        """Return up to `RECORD_SECONDS`: a row each, a column per channel."""
        return np.concatenate(self.blocks)[-self._rows_wanted :]

    def joined(self, rows: Floats, time: float, rate: float) -> "Record":
        """Snapshots overlap in real time. One that does not begins a new record."""
        if not len(rows):
            return self
        expected = round((time - self.time) * rate)
        # A step holds no whole number of samples at every rate.
        for fresh in (expected, expected - 1, expected + 1) if self.blocks else ():
            if 0 <= fresh < len(rows) and rows[-1 - fresh].tolist() == self.blocks[-1][-1].tolist():
                blocks = self._extended(rows[len(rows) - fresh :].copy())
                return Record(self.rate, time, blocks)
        return Record(rate, time, (rows,))

    @property
    def _rows_wanted(self) -> int:
        return min(max(round(RECORD_SECONDS * self.rate), 256), _MOST_ROWS)

    def _extended(self, block: Floats) -> tuple[Floats, ...]:
        blocks = (*self.blocks, block) if len(block) else self.blocks
        spare = sum(map(len, blocks)) - self._rows_wanted
        while (spare := spare - len(blocks[0])) >= 0:
            blocks = blocks[1:]
        return blocks
