"""Reads a measured recording in any of its formats, as spreadsheets and instruments save it."""

import unicodedata
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from rotortwin.errors import InputError
from rotortwin.files.misplaced import refuse_misplaced
from rotortwin.files.units import show
from rotortwin.files.user_files import LocatedError, check_file, reading_progress
from rotortwin.recordings.columns import Block, Column, ColumnSource, Header, Roles
from rotortwin.recordings.formats import files_of, format_of
from rotortwin.recordings.layout import Layout
from rotortwin.recordings.libraries import open_by_library
from rotortwin.recordings.machine import RecordingReader
from rotortwin.recordings.roles import assign_roles
from rotortwin.recordings.scaling import Scaling, check_unit, constant, scaling_of
from rotortwin.recordings.spool import Spool
from rotortwin.recordings.text import open_csv
from rotortwin.recordings.times import SampleNumbers, Times, rate_of_interval
from rotortwin.twin.conventions import unit_of
from rotortwin.twin.machine import MAX_DURATION

MAX_VALUES = 2_000_000_000
"""18 hours of three channels at 10 kHz."""
MAX_VALUES_IN_MEMORY = 100_000_000
BYTES_PER_VALUE = 10
"""About what CSV takes. The limit on size follows from it, and needs no reading."""
MAX_LABEL_CHANGES = 100_000
SLOWEST_RATE, FASTEST_RATE = 1.0, 1e8
_LONG_READ_BYTES = 20_000_000
_BLOCKS_OF_A_WAVE = 64


def open_recording(path: Path, layout: Layout, uncalibrated: bool = False) -> RecordingReader:
    """Check a whole file, and return its recording in SI units.

    docs/reference/recordings.md has the rules.

    With `uncalibrated`, the caller fits the currents' scale, so they may be in any unit.
    """
    reader = scan_file(path, layout, MAX_VALUES, uncalibrated)
    if not reader.steps:
        raise LocatedError(f"{path}: it lasts less than a millisecond, which is one step.")
    return reader


def _open(path: Path, layout: Layout) -> AbstractContextManager[ColumnSource]:
    if layout.sheet is not None and format_of(path) != "Excel":
        raise InputError(f"{path} is no workbook, so it has no 'sheet'.")
    if format_of(path) == "CSV":
        return open_csv(path, len(layout.channels) == 1 and not layout.is_mapped)
    return open_by_library(path, layout.sheet)


def scan_file(
    path: Path, layout: Layout, most_values: int, uncalibrated: bool = False
) -> RecordingReader:
    refuse_misplaced(path)
    for file in (path, *files_of(path)):
        check_file(file, BYTES_PER_VALUE * most_values)
    if layout.rate is not None:
        _check_rate(path, layout.rate)
    is_long = files_of(path)[-1].stat().st_size > _LONG_READ_BYTES
    try:
        with (
            reading_progress.get()() if is_long else nullcontext() as on_progress,
            _open(path, layout) as source,
        ):
            roles = assign_roles(source.header, layout, partial(_turns, path, layout))
            reader = _scan(source, roles, layout, uncalibrated, most_values, on_progress)
    except OSError as error:
        raise LocatedError(f"{path}: {error.strerror}.") from None
    _check_rate(path, reader.rate)
    if reader.duration > MAX_DURATION:
        raise LocatedError(f"{path}: it lasts over the limit of {MAX_DURATION / 86400:g} days.")
    return reader


def _turns(path: Path, layout: Layout, column: Column) -> bool:
    """A wave falls about as often as it rises, where a time falls only if it starts again."""
    rises = falls = 0
    with _open(path, layout) as source:
        for block in islice(source.blocks(Roles([column], [], None, None)), _BLOCKS_OF_A_WAVE):
            steps = np.diff(block.values[:, 0])
            rises, falls = rises + int((steps > 0).sum()), falls + int((steps < 0).sum())
            if falls > max(10, rises / 10):
                return True
    return False


def _check_rate(path: Path, rate: float) -> None:
    if not SLOWEST_RATE <= rate <= FASTEST_RATE:
        limits = f"{SLOWEST_RATE:g} Hz to {FASTEST_RATE / 1e6:g} MHz"
        raise InputError(f"the rate of {path}, {show(rate, 'Hz')}, is outside {limits}.")


def _channels(
    header: Header, roles: Roles, layout: Layout, uncalibrated: bool
) -> dict[str, tuple[int, Scaling]]:
    """Return each channel's place among the signals, and its scaling."""
    found = {}
    for place, column in enumerate(roles.signals):
        scaling = scaling_of(header, column, layout.channels.get(column.name))
        if not (uncalibrated and unit_of(column.name) == "A"):
            check_unit(header, column, scaling)
        found[column.name] = place, scaling
    if not layout.is_mapped:
        return found
    return {
        name: (0, constant(header, name, *source.value)) if source and source.value else found[name]
        for name, source in layout.channels.items()
    }


def _scan(
    source: ColumnSource,
    roles: Roles,
    layout: Layout,
    uncalibrated: bool,
    most_values: int,
    on_progress: Callable[[str, float], None] | None,
) -> RecordingReader:
    header, rate = source.header, layout.rate
    channels = _channels(header, roles, layout, uncalibrated)
    places, gains, offsets = map(
        np.array, zip(*((n, s.gain, s.offset) for n, s in channels.values()), strict=True)
    )
    width, read = len(channels), len(roles.signals)
    times = Times(header, roles, rate) if roles.times else None
    if times is None and not layout.has_no_time:
        rate = rate_of_interval(header, roles.signals, rate)
    if times is None and rate is None:
        raise LocatedError(
            f"{header.path}: there is no time column, so give the rate, such as '1 kHz', "
            "or name the column as 'time'."
        )
    spool, peaks, squares = Spool(width), np.zeros(width), np.zeros(width)
    numbers, labels = SampleNumbers(header, roles), _Labels(header)
    for block in source.blocks(roles):
        if times:
            times.add(block.values[:, read : read + len(roles.times)], block.lines)
        if roles.counter:
            numbers.add(block.values[:, -1], block.lines)
        labels.add(block, spool.length)
        samples = block.values.take(places, axis=1) * gains + offsets
        peaks = np.maximum(peaks, np.abs(samples).max(axis=0))
        squares += np.einsum("ij,ij->j", samples, samples)
        spool.append(samples)
        if (source.rows or spool.length) * width > most_values:
            cause = f"the limit is {most_values:,} values. Split the recording, or pick channels."
            raise LocatedError(f"{header.path}: {cause}")
        if on_progress:
            on_progress(f"Reading {header.path.name}", source.done())
    if spool.length < 2:
        raise LocatedError(f"{header.path}: a recording needs at least two samples.")
    rate = times.rate() if times else rate
    assert rate
    basis = "as given" if layout.rate else "as the file states"
    basis = f"with the times of {roles.times[0].title}" if times else basis
    facts = [f"{spool.length:,} samples at {show(rate, 'Hz', 9)}, {basis}"]
    for (name, (_, scaling)), rms in zip(
        channels.items(), np.sqrt(squares / spool.length), strict=True
    ):
        size = show(rms, scaling.unit or unit_of(name) or "")
        facts.append(f"{name} is {scaling.origin}: RMS {size}")
    runs = labels.runs(spool.length)
    return RecordingReader(
        tuple(channels), rate, spool.length, peaks, spool.blocks, runs, tuple(facts)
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
