"""The records of `journal.jsonl`, one JSON object a line.

docs/reference/run-folder.md describes them.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from rotortwin import __version__
from rotortwin.hil.journal import Heard, JournalChunk, ReceivedTrip
from rotortwin.hil.observe import Event, Result, RunInfo, Update
from rotortwin.scoring.impairment import ImpairedSamples
from rotortwin.scoring.progress import RunProgress
from rotortwin.scoring.reasons import Reason
from rotortwin.scoring.truth import Span

FORMAT = 2
Record = dict[str, Any]
_BOARD_KEYS = ("name", "kind", "baud", "stop_bits", "latches", "trips", "recloses")


def as_lines(some: Iterable[Record]) -> str:
    return "".join(f"{json.dumps(each, default=float)}\n" for each in some)


def records(update: Update | JournalChunk) -> Iterator[Record]:
    match update:
        case RunInfo():
            yield _run(update)
        case Event(time=time, kind=kind, text=text, detail=detail):
            yield {"record": "event", "time": time, "kind": kind, "text": text, "detail": detail}
        case JournalChunk():
            if update.format:
                yield {"record": "counts", **asdict(update.format)}
            yield from map(_span, update.spans)
            for start, motion in update.motions:
                yield {"record": "motion", "start": start, "motion": motion}
            yield from ({"record": "setting", **each._asdict()} for each in update.settings)
            yield from map(_heard, update.heard)
            # Last, since it is what makes the records before it count.
            if update.progress:
                yield {"record": "standing", **_progress(update.progress)}
        case Result():
            if update.info.identity:  # which observers are not told of if it was refused
                yield _run(update.info)
            reasons = list(map(_reason, update.reasons))
            yield {"record": "end", "outcome": update.outcome, "reasons": reasons}


def _run(info: RunInfo) -> Record:
    board, machine, plain = info.board, info.machine, info.board.plain
    return {
        "record": "run",
        "format": FORMAT,
        "rotortwin": __version__,
        "scenario": info.scenario,
        "scenario_digest": info.scenario_digest,
        "start": info.start,
        "end": info.end,
        "seed": info.seed,
        "clock": info.clock,
        "expect": info.expect.shown(digits=15),
        "machine": {
            "kind": machine.kind,
            "rate": machine.rate,
            "channels": [asdict(channel) for channel in machine.channels],
            "vibration_channels": [asdict(channel) for channel in machine.vibration_channels],
            "thermal_channels": [asdict(channel) for channel in machine.thermal_channels],
            "facts": dict(machine.facts),
        },
        "board": {name: getattr(board, name) for name in _BOARD_KEYS},
        "plain": plain and {"latency": plain.latency, "on_change": plain.on_change},
        "identity": info.identity and asdict(info.identity),
        "link_faults": [asdict(fault) for fault in info.link_faults],
        "site": asdict(info.site),
        "cautions": info.cautions,
        "about": asdict(info.about),
        "is_control": info.is_control,
        "has_control": info.control is not None,
    }


def _reason(reason: Reason | None) -> Record | None:
    return {"code": reason.code, "text": reason} if reason else None


def _progress(progress: RunProgress) -> Record:
    return asdict(progress) | {
        "violations": list(map(_reason, progress.violations)),
        "error": _reason(progress.error),
        "second_reader": _reason(progress.second_reader),
    }


def _span(span: Span) -> Record:
    keys = ("label", "onset", "established", "severity", "severity_unit", "decoy")
    faults = [
        {key: getattr(fault, key) for key in keys} | {"trip": fault.trip and asdict(fault.trip)}
        for fault in span.faults
    ]
    state = {"unscored": span.unscored, "power": span.power}
    return {"record": "truth", "start": span.start, "faults": faults, **state}


def _heard(heard: Heard) -> Record:
    if isinstance(heard, ImpairedSamples):
        return {"record": "harm", **asdict(heard)}
    progress = {"samples_sent": heard.samples_sent, "now": heard.now}
    if isinstance(heard, ReceivedTrip):
        return {"record": "trip", **asdict(heard.trip), **progress}
    if heard.verdict is None:
        return {"record": "reset", "now": heard.now}
    return {"record": "verdict", **vars(heard.verdict), **progress}
