"""Reads a measured recording from CSV, Parquet or MDF, as spreadsheets and instruments save it."""

import unicodedata
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from itertools import pairwise
from pathlib import Path

import numpy as np

from rotortwin.errors import InputError
from rotortwin.files.units import show
from rotortwin.files.user_files import LocatedError, check_file, reading_progress
from rotortwin.recordings.binary import open_binary
from rotortwin.recordings.columns import Block, ColumnSource, Header, assign_roles
from rotortwin.recordings.formats import format_of
from rotortwin.recordings.machine import RecordingReader
from rotortwin.recordings.spool import Spool
from rotortwin.recordings.text import open_csv
from rotortwin.recordings.times import SampleNumbers, Times, rate_of_interval
from rotortwin.twin.machine import MAX_DURATION

MAX_VALUES = 2_000_000_000
"""18 hours of three channels at 10 kHz."""
MAX_VALUES_IN_MEMORY = 100_000_000
BYTES_PER_VALUE = 10
"""About what CSV takes. The limit on size follows from it, and needs no reading."""
MAX_LABEL_CHANGES = 100_000
SLOWEST_RATE, FASTEST_RATE = 1.0, 1e8
_LONG_READ_BYTES = 20_000_000


def open_recording(
    path: Path, rate: float | None = None, channels: Sequence[str] | None = None
) -> RecordingReader:
    """Check a whole file, and return its recording in SI units. docs/files.md lists the forms.

    `rate`, in hertz, is needed without a time column and checked against one. `channels` names
    the columns of a file with no header; under a header it picks columns, or renames them all.
    """
    reader = scan_file(path, rate, channels or (), MAX_VALUES)
    if not reader.steps:
        raise LocatedError(f"{path}: it lasts less than a millisecond, which is one step.")
    return reader


def scan_file(
    path: Path, rate: float | None, channels: Sequence[str], most_values: int
) -> RecordingReader:
    check_file(path, BYTES_PER_VALUE * most_values)
    if rate is not None:
        _check_rate(path, rate)
    is_csv = format_of(path) == "CSV"
    is_long = path.stat().st_size > _LONG_READ_BYTES
    try:
        with (
            reading_progress.get()() if is_long else nullcontext() as on_progress,
            open_csv(path, len(channels) == 1) if is_csv else open_binary(path) as source,
        ):
            reader = _scan(source, rate, channels, most_values, on_progress)
    except OSError as error:
        raise LocatedError(f"{path}: {error.strerror}.") from None
    _check_rate(path, reader.rate)
    if reader.duration > MAX_DURATION:
        raise LocatedError(f"{path}: it lasts over the limit of {MAX_DURATION / 86400:g} days.")
    return reader


def _check_rate(path: Path, rate: float) -> None:
    if not SLOWEST_RATE <= rate <= FASTEST_RATE:
        limits = f"{SLOWEST_RATE:g} Hz to {FASTEST_RATE / 1e6:g} MHz"
        raise InputError(f"the rate of {path}, {show(rate, 'Hz')}, is outside {limits}.")


def _scan(
    source: ColumnSource,
    rate: float | None,
    channels: Sequence[str],
    most_values: int,
    on_progress: Callable[[str, float], None] | None,
) -> RecordingReader:
    header = source.header
    roles = assign_roles(header, channels)
    width = len(roles.signals)
    scales = [header.scale(column) for column in roles.signals]
    times = Times(header, roles.times[0]) if roles.times else None
    if times is None and (rate := rate_of_interval(header, rate)) is None:
        raise LocatedError(
            f"{header.path}: there is no time column, so give the rate, such as '1 kHz'."
        )
    spool, peaks = Spool(width), np.zeros(width)
    numbers, labels = SampleNumbers(header), _Labels(header)
    for block in source.blocks(roles):
        if times:
            times.add(block.values[:, width : width + len(roles.times)], block.lines)
        if roles.counter:
            numbers.add(block.values[:, -1], block.lines)
        labels.add(block, spool.length)
        samples = block.values[:, :width] * scales
        peaks = np.maximum(peaks, np.abs(samples).max(axis=0))
        spool.append(samples)
        if (source.rows or spool.length) * width > most_values:
            cause = f"the limit is {most_values:,} values. Split the recording, or pick channels."
            raise LocatedError(f"{header.path}: {cause}")
        if on_progress:
            on_progress(f"Reading {header.path.name}", source.done())
    if spool.length < 2:
        raise LocatedError(f"{header.path}: a recording needs at least two samples.")
    rate = times.rate(rate) if times else rate
    assert rate
    names = tuple(column.name for column in roles.signals)
    units = tuple(column.si_unit for column in roles.signals)
    return RecordingReader(
        names, rate, spool.length, peaks, spool.blocks, labels.runs(spool.length), units
    )


class _Labels:
    """Keeps only the changes of a `label` column."""

    def __init__(self, header: Header) -> None:
        self._header = header
        self._changes: list[tuple[str, int]] = []

    def add(self, block: Block, first: int) -> None:
        if (cells := block.labels) is None:
            return
        for row in (0, *np.flatnonzero(cells[1:] != cells[:-1]) + 1):
            label = unicodedata.normalize("NFKC", str(cells[row])).strip().lower()
            if not self._changes or label != self._changes[-1][0]:
                self._changes.append((label, first + int(row)))
            if len(self._changes) > MAX_LABEL_CHANGES:
                cause = f"the label changes more than {MAX_LABEL_CHANGES:,} times."
                raise self._header.error(cause, block.lines[row])

    def runs(self, length: int) -> tuple[tuple[str, int], ...] | None:
        pairs = pairwise([*self._changes, ("", length)])
        return tuple((label, end - start) for (label, start), (_, end) in pairs) or None
