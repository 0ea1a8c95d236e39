"""The truth and the verdicts as bars on one axis of time, for timeline.js to draw."""

from collections.abc import Iterator, Sequence
from itertools import count
from operator import attrgetter
from typing import Any

from rotortwin.hil.observe import Event, RunInfo
from rotortwin.report import trips
from rotortwin.report.state import RunState
from rotortwin.scoring.labels import is_alarm, kind_of
from rotortwin.system.text import printable

TIMELINE_SECONDS = 120.0
"""Of a longer run, the timeline shows the latest so many seconds until it has ended."""
_WIDTHS = (TIMELINE_SECONDS / 4, TIMELINE_SECONDS / 2, TIMELINE_SECONDS)
COLOURS = 11
"""As many as timeline.js has."""
_LONGEST_LABEL = 300

Bar = list[Any]
"""Its start, its end, its label, and why it is not scored. It may start before the view does."""


def timeline(state: RunState, info: RunInfo) -> dict[str, Any]:
    start, end, now = info.start, info.end, state.time
    if end - start > TIMELINE_SECONDS:
        # The view widens in steps, so that the bars of a young run are not specks.
        end = next((start + width for width in _WIDTHS if now <= start + width), now)
        start = start if state.result else max(start, end - TIMELINE_SECONDS)
    switchings = bars([Event(e.time, e.kind, e.kind) for e in state.switchings], start, now)
    return {
        "range": [start, end],
        "now": now,
        "truth": _rows(state.truths, start, now),
        "verdict": bars(state.verdicts, start, now),
        "tripped": [(first, last) for first, last, kind, _ in switchings if kind == "trip"],
        "marks": [(mark.time, *_mark(mark)) for mark in state.marks if mark.time >= start],
    }


def bars(changes: Sequence[Event], start: float, now: float) -> list[Bar]:
    """Return a bar for each label that has held since `start`, from its true beginning."""
    found: list[Bar] = []
    for change, end in _with_ends(changes, now):
        if found and found[-1][2:] == [change.text, change.detail]:
            found[-1][1] = end
        else:
            found.append([change.time, end, change.text, change.detail])
    return _in_view(found, start)


def colours(state: RunState) -> dict[str, int]:
    """Number the kinds of fault by their colours. Those of one run differ, while colours last."""
    kinds = [kind.name for kind in state.info.machine.faults] if state.info else []
    if state.monitor:
        kinds = list(dict.fromkeys(map(kind_of, filter(is_alarm, state.monitor.labels))))
    usual = {kind: number % COLOURS for number, kind in enumerate(kinds)}
    changes = sorted((*state.truths, *state.verdicts), key=attrgetter("time"))
    texts = dict.fromkeys(change.text for change in changes)
    given: dict[str, int] = {}
    for kind in (kind_of(label) for text in texts for label in text.split("+")):
        if kind in usual and kind not in given and len(given) < COLOURS:
            choices = (number % COLOURS for number in count(usual[kind]))
            given[kind] = next(number for number in choices if number not in given.values())
    return usual | given


def _rows(truths: Sequence[Event], start: float, now: float) -> list[list[Bar]]:
    """Each fault has a bar of its own, so faults that overlap need a row each."""
    rows: list[list[Bar]] = [[]]
    standing: dict[tuple[str, str], Bar] = {}
    for change, end in _with_ends(truths, now):
        keys = [(label, change.detail) for label in change.text.split("+")]
        standing = {key: standing.get(key) or [change.time, end, *key] for key in keys}
        for bar in standing.values():
            bar[1] = end
            if bar[0] == change.time:
                free = next((row for row in rows if not row or row[-1][1] <= change.time), None)
                rows.append([bar]) if free is None else free.append(bar)
    first, *others = (_in_view(row, start) for row in rows)
    return [row for row in (first, *others) if row] or [[]]


def _with_ends(changes: Sequence[Event], now: float) -> Iterator[tuple[Event, float]]:
    ends = [*(change.time for change in changes[1:]), now]
    return ((change, end) for change, end in zip(changes, ends, strict=False) if end > change.time)


def _in_view(row: list[Bar], start: float) -> list[Bar]:
    return [[first, end, *map(_text, words)] for first, end, *words in row if end > start]


def _mark(mark: Event) -> tuple[str, bool]:
    """Return its words, and whether it is a cause for worry."""
    if mark.kind == "trip":
        return f"trip: {_text(mark.text)}", mark.text in trips.WRONG
    return _text(mark.text) if mark.kind == "machine" else mark.kind, mark.kind != "reclose"


def _text(text: str) -> str:
    return printable(text.strip(), _LONGEST_LABEL)
