"""A plant as its overview shows it: a few words for each machine."""

from collections.abc import Iterator
from typing import Any

from rotortwin.hil.link.board import NO_BOARD
from rotortwin.report.past_runs import FAILURES
from rotortwin.report.state import RunState
from rotortwin.service.page.results import bars_to_a_pass, flags, status_of
from rotortwin.service.page.view import machine_of
from rotortwin.system.text import percent, printable

PAUSED_AFTER = 3.0
"""Seconds with no snapshot, as on a machine's own page."""
_LONGEST_TEXT = 200


def sealed_row(name: str) -> dict[str, Any]:
    return {"name": name, "status": "hidden", "note": "Only the operator can see it."}


def row(name: str, state: RunState, now: float) -> dict[str, Any]:
    """`now` is the wall clock's time."""
    info, latest, status = state.info, state.latest, status_of(state)
    if status == "running" and state.snapshot and now - state.snapshot.wall_time > PAUSED_AFTER:
        status = "paused"
    shown: dict[str, Any] = {"name": name, "status": status, "note": _note(state)}
    shown |= {"flags": flags(state), "failures": list(_failures(state))}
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
    return _text(f"{machine_of(state.info)}, {state.info.scenario}") if state.info else ""


def _failures(state: RunState) -> Iterator[str]:
    """Yield why this run cannot pass, why the last failed run did so, and the last error."""
    yield from map(_text, bars_to_a_pass(state)[:1])
    for run in filter(None, map(state.past.latest, FAILURES)):
        yield _text(f"Run {run.number}, {run.scenario}: {run.reasons[0]}")


def _text(text: str) -> str:
    return printable(text.strip(), _LONGEST_TEXT)
