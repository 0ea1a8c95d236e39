"""Reads the samples of a CSV file, a block at a time."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np

from rotortwin.files.units import COULD_BE_THOUSANDS
from rotortwin.files.user_files import LocatedError, open_text
from rotortwin.recordings.columns import (
    BLOCK_VALUES,
    HEAD_LINES,
    OVER_RANGE,
    Block,
    ColumnSource,
    Header,
    Roles,
    why_no_number,
)
from rotortwin.recordings.table import csv_rows, find_delimiter, find_table, is_value
from rotortwin.recordings.times import TimeOfDay

MAX_LINE = 20_000
_LINES_THAT_SHOW_A_FORMAT = 100
_SERIAL_MONITOR = re.compile(r"^(\d\d:\d\d:\d\d\.\d+) -> ?")


@contextmanager
def open_csv(path: Path, single_column: bool) -> Iterator[ColumnSource]:
    with open_text(path) as file:
        lines, size = chain.from_iterable(_batches_of_lines(path, file)), path.stat().st_size
        yield Csv(path, lines, lambda: file.buffer.tell() / size, single_column)


def _with_a_time_column(path: Path, head: list[str]) -> Callable[[str], str]:
    """Arduino's serial monitor puts `10:00:00.000 -> ` before each line, the header included."""
    delimiter = find_delimiter(path, [_SERIAL_MONITOR.sub("", line) for line in head])

    def convert(line: str) -> str:
        time, text = _SERIAL_MONITOR.match(line), _SERIAL_MONITOR.sub("", line)
        if not time or not text.strip():
            return text
        is_a_sample = any(is_value(cell.strip()) for cell in text.split(delimiter))
        return f"{time[1] if is_a_sample else 'time'}{delimiter}{text}"

    return convert


def _batches_of_lines(path: Path, file: TextIO) -> Iterator[list[str]]:
    lines, first = iter(partial(file.readline, MAX_LINE + 1), ""), 1
    while batch := list(islice(lines, HEAD_LINES)):
        if "\0" in "".join(batch) or max(map(len, batch)) > MAX_LINE:
            _refuse_lines(path, batch, first)
        first += len(batch)
        yield batch


def _refuse_lines(path: Path, lines: list[str], first: int) -> None:
    for number, line in enumerate(lines, first):
        if "\0" in line:
            cause = "this is not text. If it is of another format, give it that format's suffix"
            raise LocatedError(f"{path}:{number}: {cause}, or else cut off what a crash has left.")
        if len(line) > MAX_LINE:
            cause = f"this line has over {MAX_LINE:,} characters. Save a row for each sample."
            raise LocatedError(f"{path}:{number}: {cause}")


def _is_cut_short(lines: list[str], delimiter: str) -> bool:
    """Return whether the last line has no end, and fewer decimals than each line before it."""
    cells = (line.rstrip().rpartition(delimiter)[2].replace(",", ".") for line in lines)
    *before, last = (len(cell.partition(".")[2]) for cell in cells)
    return not lines[-1].endswith("\n") and len(set(before)) == 1 and last < before[0]


class Csv(ColumnSource):
    """NumPy reads a block that is in order. Any other is read cell by cell, to name the fault."""

    def __init__(
        self,
        path: Path,
        lines: Iterator[str],
        done: Callable[[], float],
        single_column: bool = False,
        delimiter: str = "",
    ) -> None:
        head = list(islice(lines, HEAD_LINES))
        if any(map(_SERIAL_MONITOR.match, head)):
            convert = _with_a_time_column(path, head)
            head, lines = list(map(convert, head)), map(convert, lines)
        table = find_table(path, head, single_column, delimiter)
        self.header, self._done = table.header, done
        self._lines = chain(head[table.first_line - 1 :], lines)
        self._line, self._delimiter = table.first_line, table.delimiter
        self._fewest = table.width
        self._most = self.header.columns[-1].position + 1
        self._numbers = _Numbers(self.header, table.delimiter)
        self._empty_line: int | None = None

    def done(self) -> float:
        return self._done()

    def blocks(self, roles: Roles) -> Iterator[Block]:
        self._fewest = max(self._fewest, *(column.position + 1 for column in roles.numbers))
        count = HEAD_LINES  # few at first, since these show the decimal mark cell by cell
        tail: list[str] = []
        while lines := list(islice(self._lines, count)):
            if "".join(lines).count('"') % 2:  # a cell in quotes goes on
                lines += self._rest_of_cell()
            block = self._read_at_once(lines, roles) or self._read_by_cell(lines, roles)
            self._line += len(lines)
            count = max(BLOCK_VALUES // (self._most + 2), HEAD_LINES)
            tail = (tail + lines)[-_LINES_THAT_SHOW_A_FORMAT:]
            if block.lines:
                yield block
        self._numbers.finish()
        if len(tail) == _LINES_THAT_SHOW_A_FORMAT and _is_cut_short(tail, self._delimiter):
            cause = "the file ends in the middle of a number. Remove this line."
            raise self.header.error(cause, self._line - 1)

    def _rest_of_cell(self) -> Iterator[str]:
        for line in islice(self._lines, HEAD_LINES):
            yield line
            if line.count('"') % 2:
                return

    def _read_at_once(self, lines: list[str], roles: Roles) -> Block | None:
        text = self._numbers.with_points("".join(lines))
        if text is None or self._empty_line or "#" in text or ' "' in text:
            return None
        spaced = self._delimiter == " "
        first = next(csv_rows(self.header.path, lines, self._delimiter))[1]
        if (cells := len(lines[0].split() if spaced else first)) < self._fewest:
            return None
        kinds = {column.position: "f8" for column in roles.numbers}
        if roles.label:
            kinds[roles.label.position] = "O"
        with suppress(ValueError, IndexError):
            rows = np.loadtxt(
                text.split("\n"),
                [(str(n), kinds.get(n, "U1")) for n in range(cells)],
                comments=None,
                delimiter=None if spaced else self._delimiter,
                quotechar='"',
                ndmin=1,
            )
            values = np.column_stack([rows[str(column.position)] for column in roles.numbers])
            if (
                len(rows) == len(lines)
                and np.abs(values).max() < OVER_RANGE
                and all((rows[str(n)] == "").all() for n in range(self._most, cells))
            ):
                labels = rows[str(roles.label.position)] if roles.label else None
                return Block(values, labels, range(self._line, self._line + len(lines)))
        return None

    def _read_by_cell(self, lines: list[str], roles: Roles) -> Block:
        numbers = self._numbers
        readers = [
            (numbers.read_time if c in roles.times else numbers.read, c) for c in roles.numbers
        ]
        values, labels, kept = [], [], []
        for line, row in csv_rows(self.header.path, lines, self._delimiter, self._line):
            if self._is_a_sample(line, row, roles):
                values.append([read(row[c.position], line, c.name) for read, c in readers])
                kept.append(line)
                if roles.label:
                    labels.append(
                        row[roles.label.position] if roles.label.position < len(row) else ""
                    )
        return Block(np.array(values), np.array(labels, object) if roles.label else None, kept)

    def _is_a_sample(self, line: int, row: list[str], roles: Roles) -> bool:
        if not "".join(row).strip():
            # Times or sample numbers show any gap; without them an empty row may be a lost sample.
            if (len(row) > 1 or self._most == 1) and not (roles.times or roles.counter):
                self._empty_line = self._empty_line or line
            return False
        if row[0].startswith("# "):
            return False
        if self._empty_line:
            cause = "this row is empty. A recording cannot have gaps."
            raise self.header.error(cause, self._empty_line)
        if len(row) < self._fewest or "".join(row[self._most :]).strip():
            text = self._delimiter.join(row)
            cause = f"expected {self._most} cells, not the {len(row)} of {text!r:.60}."
            raise self.header.error(cause, line)
        # An unclosed quotation mark takes the following rows into its cell.
        if any(
            re.search(rf"\n.*\d{re.escape(self._delimiter)}", cell) for cell in row if "\n" in cell
        ):
            raise self.header.error("a quotation mark here is not closed.", line)
        return True


class _Numbers:
    """Reads cells, and makes sure that a file keeps to one meaning of comma and point."""

    def __init__(self, header: Header, delimiter: str) -> None:
        self._error = header.error
        self._marks = ",.".replace(delimiter, "")
        self._first_use: dict[str, tuple[int, str]] = {}
        self._is_decimal = {",": False, ".": delimiter in ", "}
        self._clock = TimeOfDay()

    def with_points(self, text: str) -> str | None:
        """Return rows with decimal points, or None if they have a mark that is still in doubt."""
        for mark in self._marks:
            if mark in text and not (mark in self._first_use and self._is_decimal[mark]):
                return None
        return text.replace(",", ".") if "," in self._marks else text

    def read(self, cell: str, line: int, name: str) -> float:
        mark = "," if "," in cell else "." if "." in cell else ""
        try:
            value = float(cell.replace(",", ".").replace("−", "-"))
        except ValueError:
            value = math.nan
        if not abs(value) < OVER_RANGE or "_" in cell:
            raise self._error(why_no_number(cell.strip(), name), line)
        if mark:
            if mark not in self._first_use:
                for other_line, other in self._first_use.values():
                    cause = f"{cell!r} and {other!r} on line {other_line} differ in decimal mark."
                    raise self._error(f"{cause} Save with no thousands marks.", line)
                self._first_use[mark] = line, cell
            if not self._is_decimal[mark] and not COULD_BE_THOUSANDS.fullmatch(cell.strip()):
                self._is_decimal[mark] = True
        return value

    def read_time(self, cell: str, line: int, name: str) -> float:
        """Read a number, or a time of day as seconds since the first."""
        if ":" not in cell:
            return self.read(cell, line, name)
        text = cell.strip()
        try:
            return self._clock.seconds(text)
        except (ValueError, TypeError):
            cause = f"{text!r:.40} is neither seconds nor a time such as '2024-05-31 14:03:07.125'."
            raise self._error(cause, line) from None

    def finish(self) -> None:
        for mark, (line, cell) in self._first_use.items():
            if not self._is_decimal[mark]:
                cause = f"the '{mark}' in {cell!r} could mark decimals or thousands."
                advice = "Save with no thousands marks, and with other than three decimals."
                raise self._error(f"{cause} {advice}", line)
