"""A plant as its overview shows it: a few words for each machine."""

from typing import Any

from rotortwin.hil.link.board import NO_BOARD
from rotortwin.report.state import RunState
from rotortwin.service.page.view import status_of
from rotortwin.system.text import percent, printable

PAUSED_AFTER = 3.0
"""Seconds with no snapshot, as on a machine's own page."""
_LONGEST_TEXT = 200


def sealed_row(name: str) -> dict[str, Any]:
    return {"name": name, "status": "sealed", "note": "Only the operator can see it."}


def row(name: str, state: RunState, now: float) -> dict[str, Any]:
    """`now` is the wall clock's time."""
    info, latest, status = state.info, state.latest, status_of(state)
    if status == "running" and state.snapshot and now - state.snapshot.wall_time > PAUSED_AFTER:
        status = "paused"
    shown: dict[str, Any] = {"name": name, "status": status, "note": _note(state)}
    if info is None or latest is None or not latest.timing.steps:
        return shown
    figures = [("truth", _text(state.truth.text or "-"), bool(state.faults))]
    if info.board == NO_BOARD:
        return shown | {"figures": [*figures, ("verdict", "no board", False)]}
    accuracy, alarms, expect = latest.score.windows.accuracy, latest.score.false_alarms, info.expect
    figures += [
        ("verdict", _text(state.verdict or "-"), False),
        ("accuracy", percent(accuracy), accuracy is not None and accuracy < expect.accuracy),
        ("false alarms", str(alarms.count), alarms.count > expect.false_alarms),
    ]
    return shown | {"figures": figures}


def _note(state: RunState) -> str:
    """What runs, or else why nothing does. That stays while the next run tries to begin."""
    ended = state.result or (None if state.snapshot else state.previous)
    if ended and ended.ending in ("fail", "error"):
        return _text(ended.reasons[-1])
    return _text(f"{state.info.machine.kind}, {state.info.scenario}") if state.info else ""


def _text(text: str) -> str:
    return printable(text.strip(), _LONGEST_TEXT)
