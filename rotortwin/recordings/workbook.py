"""Reads a sheet of a workbook as the CSV that it would be saved as."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from operator import length_hint
from pathlib import Path

from rotortwin.files.user_files import LocatedError
from rotortwin.recordings.columns import ColumnSource
from rotortwin.recordings.text import Csv


@contextmanager
def open_workbook(path: Path, sheet: str | None) -> Iterator[ColumnSource]:
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(path) as book:
        names = [
            name for name in book.sheet_names if sheet is None or name.lower() == sheet.lower()
        ]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        filled = [each for each in sheets if each.height]
        if len(filled) != 1:
            cause = "name the 'sheet' that has the samples" if filled or sheet else "it is empty"
            raise LocatedError(f"{path}: {cause}. Its sheets are: {', '.join(book.sheet_names)}.")
        rows = filled[0].to_python(skip_empty_area=False)
    # At midnight the library gives a date with no time.
    timed = {n for row in rows for n, value in enumerate(row) if isinstance(value, datetime)}
    for row, n in ((row, n) for row in rows for n in timed if type(row[n]) is date):
        row[n] = f"{row[n]} 00:00:00"
    waiting = iter(rows)
    lines = (",".join(map(_cell, row)) + "\n" for row in waiting)
    yield Csv(path, lines, lambda: 1 - length_hint(waiting) / len(rows), delimiter=",")


def _cell(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    text = " ".join(str(value).replace('"', "'").split())
    return f'"{text}"' if "," in text else text
