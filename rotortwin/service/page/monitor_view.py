"""A monitor of a real machine as the page shows it: no truth, and no score."""

from collections.abc import Iterator
from typing import Any

from rotortwin.hil.monitor_status import MonitorStatus
from rotortwin.report.state import RunState
from rotortwin.scoring.labels import NO_ANSWER
from rotortwin.service.page.lanes import TIMELINE_SECONDS, bars, colours
from rotortwin.service.page.plots import signal_plots
from rotortwin.service.page.results import clock
from rotortwin.service.page.view import (
    Figure,
    readings,
    shortened,
    tile,
)
from rotortwin.system.text import percent


def monitor_view(state: RunState, status: MonitorStatus) -> dict[str, Any]:
    info = state.info if status.has_samples else None  # old samples must not pass for the present
    about = [("board", status.port), ("detector", status.detector)]
    if source := status.source:
        about.insert(1, ("firmware", f"{source.name} {source.firmware}"))
    is_in_trouble = status.activity.startswith("no_")
    return {
        "run": state.number,
        "status": "waiting" if is_in_trouble else "running",
        "message": [shortened(status.detail)] if is_in_trouble else [],
        "scenario": shortened(status.name),
        "about": [(name, shortened(value)) for name, value in about],
        "colours": colours(state),
        "tiles": list(_tiles(status, is_in_trouble)),
        "timeline": _timeline(state, status.time),
        "plots": signal_plots(info, state) if info else [],
        "machine": list(readings(info, state)) if info else [],
        "link": list(_link(status)),
        "alarms": [
            (clock(time), label, f"alarms/{folder}" if folder else "not saved")
            for time, label, folder in reversed(status.raised)
        ],
        "lines": [(clock(e.wall_time), e.detail, shortened(e.text)) for e in state.lines],
    }


def _tiles(status: MonitorStatus, is_in_trouble: bool) -> Iterator[dict[str, Any]]:
    counts = status.counts
    note = f"{counts.unsaved} not saved" if counts.unsaved else "since the start"
    yield tile("Alarms", str(counts.alarms.total()), note, bad=bool(counts.alarms))
    said, notes = status.verdict or NO_ANSWER, []
    if status.confidence is not None:
        notes.append(f"confidence {percent(status.confidence)}")
    if status.severity is not None:
        notes.append(f"severity {status.severity:.3g}")
    yield tile("Verdict", said, ", ".join(notes), label=said)
    detail = "" if is_in_trouble else status.detail
    yield tile("Monitor", status.activity.replace("_", " "), detail, bad=is_in_trouble)
    if status.commissioned is None:
        yield tile("Reference", "none", "rotortwin commission")
    else:
        yield tile("Reference", *clock(status.commissioned).split())


def _timeline(state: RunState, now: float) -> dict[str, Any]:
    """Its times count back from the present, since a monitor runs for months."""
    start = now - TIMELINE_SECONDS
    return {
        "range": [-TIMELINE_SECONDS, 0],
        "now": 0,
        "verdict": [[a - now, b - now, *rest] for a, b, *rest in bars(state.verdicts, start, now)],
        "tripped": [],
        "marks": [
            (mark.time - now, mark.detail, mark.detail.startswith(("no", "gap", "refused")))
            for mark in state.marks
            if mark.time >= start
        ],
    }


def _link(status: MonitorStatus) -> Iterator[Figure]:
    counts = status.counts
    if status.source:
        yield "sample rate", f"{status.source.rate:g} Hz", False
    yield "samples", str(counts.samples), False
    for name, count in {
        "values clipped": counts.clipped,
        "gaps": counts.gaps,
        "board resets": counts.resets,
        "board lost": counts.disconnections,
        "detector failed": counts.detector_failures,
    }.items():
        yield name, str(count), count > 0
