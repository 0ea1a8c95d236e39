"""Writes a board's own samples as a recording, in which no gap can pass for a signal."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from rotortwin.boards.captures import read_capture
from rotortwin.files.units import to_si
from rotortwin.hil.link.messages import WRAP, Capture, Source, unwrap
from rotortwin.recordings.writers import csv_rows
from rotortwin.twin.conventions import unit_of

_CLOCK_SLACK = 5.0
"""Seconds by which a jump of the index may outrun the host's clock, and still be a plain gap."""


@dataclass(frozen=True)
class Gap:
    time: float
    samples: int | None
    """None where the board reset, so that nobody counted."""

    def __str__(self) -> str:
        words = {None: "the board reset", 1: "a sample was lost"}
        return words.get(self.samples, f"{self.samples} samples were lost")


def column_names(given_names: Iterable[str]) -> list[str]:
    """Return names that are no formula to a spreadsheet, and no time or unit to the reader."""
    names: list[str] = []
    for position, given in enumerate(given_names, 1):
        name = "_".join(re.findall("[a-z0-9]+", given.lower()))
        head, _, tail = name.rpartition("_")
        if head and len(tail) <= 3 and tail not in "abc" and to_si(tail) and not unit_of(name):
            name = head + tail
        if not name[:1].isalpha() or name in ("t", "label", "nan", "inf"):
            name = f"ch{position}"
        while name in names:
            name += f"_{position}"
        names.append(name)
    return names


class CaptureFile:
    """A gap is a remark, a row of empty cells and a jump in time, so the reader refuses it."""

    def __init__(self, file: TextIO, source: Source, label: str | None) -> None:
        self.samples = 0
        self.clipped = 0
        self.gaps: list[Gap] = []
        self.longest = range(0)
        """The lines, from 0, of the longest stretch with no gap."""
        self.names = column_names(name for name, *_ in source.channels)
        self._file = file
        self._source = source
        self._labels = [label] if label else []
        self._position = 0
        self._next_index: int | None = None
        self._last_arrival = 0.0
        self._lines = self._stretch_start = 1
        file.write(",".join(["t (s)", *self.names, *(["label"] if label else [])]) + "\n")

    @property
    def duration(self) -> float:
        """From the first sample on, gaps included."""
        return self._position / self._source.rate

    def add(self, capture: Capture, arrival: float, most: float = math.inf) -> None:
        """Write the samples of a frame that lie within the first `most` seconds."""
        values, is_clipped = read_capture(self._source, capture)
        if not len(values):
            return  # the next frame's index shows the loss
        gap = self._gap_before(capture.first, arrival)
        self._next_index, self._last_arrival = (capture.first + len(values)) % WRAP, arrival
        times = (self._position + np.arange(len(values))) / self._source.rate
        if gap:
            self._mark(gap)
        wanted = times < most - 1e-9
        rows = values[wanted]
        self._file.write(csv_rows(times[wanted], rows, self._labels))
        self.clipped += int(is_clipped[wanted].sum())
        self.samples += len(rows)
        self._position += len(rows)
        self._lines += len(rows)
        self.longest = max(self.longest, range(self._stretch_start, self._lines), key=len)

    def _gap_before(self, first: int, arrival: float) -> Gap | None:
        """Move on in time to the sample with that index."""
        if self._next_index is None or self._next_index == first:
            return None
        jump = unwrap(first, self._next_index) - self._next_index
        elapsed, rate = arrival - self._last_arrival, self._source.rate
        counted = 0 < jump <= (elapsed + _CLOCK_SLACK) * rate
        gap = Gap(self.duration, jump if counted else None)
        self._position += jump if counted else max(1, round(elapsed * rate))
        return gap

    def _mark(self, gap: Gap) -> None:
        self.gaps.append(gap)
        empty_cells = "," * (len(self.names) + len(self._labels))
        self._file.write(f"# gap: {gap}\n{gap.time:.12g}{empty_cells}\n")
        self._lines = self._stretch_start = self._lines + 2


def copy_lines(recording: Path, lines: range, copy: Path) -> None:
    """Write the header and these lines of a recording to a file of their own."""
    with (
        recording.open(encoding="utf-8", newline="") as whole,
        copy.open("w", encoding="utf-8", newline="") as part,
    ):
        part.write(next(whole))
        part.writelines(islice(whole, lines.start - 1, lines.stop - 1))
