"""Joins the samples of snapshots into a longer record."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rotortwin.twin.machine import Floats

RECORD_SECONDS = 2.0
"""Resolves 0.5 Hz, which parts a broken bar's sidebands from the supply."""
_MOST_ROWS = 2**16

Singles = NDArray[np.float32]


def _single(rows: Floats) -> Singles:
    with np.errstate(over="ignore"):
        return rows.astype(np.float32)


@dataclass(frozen=True)
class Record:
    rate: float = 0.0
    time: float = 0.0
    """Of its end."""
    blocks: tuple[Singles, ...] = ()
    """The latest samples that have no gap between them. Half the size is fine enough to show."""
    last_row: list[float] | None = None
    """Exactly."""

    def samples(self) -> Floats:
        """Return up to `RECORD_SECONDS`: a row each, a column per channel."""
        return np.concatenate(self.blocks, dtype=float)[-self._rows_wanted :]

    def joined(self, rows: Floats, time: float, rate: float) -> "Record":
        """Snapshots overlap in real time. One that does not begins a new record."""
        if not len(rows):
            return self
        expected, last = round((time - self.time) * rate), rows[-1].tolist()
        # A step holds no whole number of samples at every rate.
        for fresh in (expected, expected - 1, expected + 1) if self.blocks else ():
            if 0 <= fresh < len(rows) and rows[-1 - fresh].tolist() == self.last_row:
                blocks = self._extended(_single(rows[len(rows) - fresh :]))
                return Record(self.rate, time, blocks, last)
        return Record(rate, time, (_single(rows),), last)

    @property
    def _rows_wanted(self) -> int:
        return min(max(round(RECORD_SECONDS * self.rate), 256), _MOST_ROWS)

    def _extended(self, block: Singles) -> tuple[Singles, ...]:
        blocks = (*self.blocks, block) if len(block) else self.blocks
        spare = sum(map(len, blocks)) - self._rows_wanted
        while (spare := spare - len(blocks[0])) >= 0:
            blocks = blocks[1:]
        return blocks
