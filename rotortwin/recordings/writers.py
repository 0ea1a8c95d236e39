"""Writes signals and labels as CSV, Parquet or MDF4, a block at a time."""

import csv
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotortwin.errors import InputError
from rotortwin.recordings.formats import check_output, format_of
from rotortwin.system.outputs import written_aside
from rotortwin.twin.machine import Channel, Floats

Write = Callable[[Floats, Floats, Sequence[str]], None]
"""Takes times, a row of values for each, and the labels that hold for all of them."""

_BATCH_ROWS = 1 << 16
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


@contextmanager
def signals_writer(
    path: Path, channels: Sequence[Channel], labels: Sequence[str]
) -> Iterator[Write]:
    """Write `t`, the channels and a column of text for each of `labels`, as the suffix says."""
    check_output(path)
    for name in {"t", *labels} & {channel.name for channel in channels}:
        raise InputError(f"a channel is named '{name}', like a column that {path} needs.")
    writer = {"CSV": _csv, "Parquet": _parquet, "MDF": _mdf}[format_of(path)]
    with written_aside(path) as draft, writer(draft, channels, labels) as write:
        yield write


def as_text_cell(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, quoted or not."""
    # Where it splits at semicolons or tabs, a formula can follow one of those too.
    text = text.replace(";", " ").replace("\t", " ")
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text


def csv_rows(time: Floats, values: Floats, texts: Sequence[str] = ()) -> str:
    """Return a line for each time, with its row of values and then the texts."""
    cells = (as_text_cell(text).replace("%", "%%") for text in texts)
    row = ",".join(["%.12g", *["%.7g"] * values.shape[1], *cells]) + "\n"
    return row * len(time) % tuple(np.column_stack([time, values]).flat)


@contextmanager
def _csv(path: Path, channels: Sequence[Channel], labels: Sequence[str]) -> Iterator[Write]:
    def write(time: Floats, values: Floats, texts: Sequence[str]) -> None:
        file.write(csv_rows(time, values, texts))

    with path.open("w", encoding="utf-8", newline="") as file:
        names = [*(channel.name for channel in channels), *labels]
        cells = list(map(as_text_cell, names))
        csv.writer(file, lineterminator="\n").writerow(["t (s)", *cells])
        yield write


class _Batches:
    """Gathers blocks into long columns, with each label as its index in a list of texts."""

    def __init__(self, labels: Sequence[str], take: Callable[[list[NDArray[Any]]], None]) -> None:
        self.texts: list[dict[str, int]] = [{} for _ in labels]
        self._take = take
        self._blocks: list[list[NDArray[Any]]] = []
        self._rows = 0

    def write(self, time: Floats, values: Floats, labels: Sequence[str]) -> None:
        codes = (
            np.full(len(time), texts.setdefault(label, len(texts)), np.int32)
            for texts, label in zip(self.texts, labels, strict=True)
        )
        self._blocks.append([time, *values.T, *codes])
        self._rows += len(time)
        if self._rows >= _BATCH_ROWS:
            self.flush()

    def flush(self) -> None:
        if self._rows:
            self._take([np.concatenate(column) for column in zip(*self._blocks, strict=True)])
        self._blocks, self._rows = [], 0


@contextmanager
def _parquet(path: Path, channels: Sequence[Channel], labels: Sequence[str]) -> Iterator[Write]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    units = [("t", "s"), *((channel.name, channel.unit) for channel in channels)]
    fields = [pa.field(name, pa.float64(), metadata={"unit": unit}) for name, unit in units]
    schema = pa.schema([*fields, *((name, pa.string()) for name in labels)])

    def take(columns: list[NDArray[Any]]) -> None:
        coded = zip(batches.texts, columns[len(fields) :], strict=True)
        words = [pa.array(list(texts)).take(codes) for texts, codes in coded]
        writer.write_table(pa.table([*columns[: len(fields)], *words], schema=schema))

    batches, plain = _Batches(labels, take), ["t", *labels]
    # Noise does not compress, and to try would take a tenth of a simulation's time.
    options = {"compression": "none", "use_dictionary": list(labels), "write_statistics": plain}
    with (
        path.open("wb") as file,
        pq.ParquetWriter(file, schema, **options) as writer,
    ):
        yield batches.write
        batches.flush()


@contextmanager
def _mdf(path: Path, channels: Sequence[Channel], labels: Sequence[str]) -> Iterator[Write]:
    from asammdf import MDF, Signal
    from asammdf.blocks.conversion_utils import from_dict

    units = [(channel.name, channel.unit) for channel in channels] + [(name, "") for name in labels]

    def take(columns: list[NDArray[Any]]) -> None:
        if mdf.groups:
            mdf.extend(0, [(column, None) for column in columns])
        else:
            named = zip(columns[1:], units, strict=True)
            signals = [Signal(values, columns[0], unit, name) for values, (name, unit) in named]
            mdf.append(signals, comment="rotortwin", common_timebase=True)

    batches = _Batches(labels, take)
    # asammdf spools the samples to disk, and the system's temporary folder may be memory.
    with MDF(version="4.10", temporary_folder=path.parent) as mdf:
        yield batches.write
        batches.flush()
        coded = mdf.groups[0].channels[-len(labels) :]
        for channel, texts in zip(coded, batches.texts, strict=True):
            table = {f"val_{code}": code for code in texts.values()}
            channel.conversion = from_dict(table | {f"text_{n}": t for t, n in texts.items()})
        with path.open("w+b") as file:
            mdf.save(file)
