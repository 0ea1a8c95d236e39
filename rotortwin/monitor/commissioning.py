"""Gathers a reference, and asks a monitor that runs in another process for one."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TextIO

from rotortwin.errors import BenchError, InputError
from rotortwin.monitor.channels import Inputs
from rotortwin.monitor.folder import MonitorFolder, local_time
from rotortwin.monitor.stretch import Tail
from rotortwin.recordings.machine import Recording
from rotortwin.system.outputs import written_aside
from rotortwin.twin.machine import Floats

ATTEMPTS = 3
BEGUN, DONE, REFUSED = "commissioning", "commissioned", "refused"
"""The topics of its lines in the log."""
CANCEL = "cancel"
"""A request that withdraws the one before."""
_POLL = 0.1
_TIME_TO_BEGIN = 10.0


@dataclass
class Commissioning:
    """It takes one unbroken stretch, or the detector would learn the joint as healthy."""

    seconds: float
    attempt: int = 1
    is_cancelled: bool = False
    rows: Tail = field(default_factory=Tail)

    def add(self, inputs: Inputs, values: Floats) -> Recording | None:
        """Return the reference, once it is long enough."""
        self.rows.add(values)
        if self.rows.end < (wanted := round(self.seconds * inputs.source.rate)):
            return None
        return Recording(inputs.names, inputs.source.rate, self.rows.since(0)[:wanted])


def commission(
    folder: MonitorFolder, seconds: float, progress: Callable[[float], None], stop: threading.Event
) -> str:
    """Return the monitor's words once it has a new reference. It answers in its log."""
    if not folder.is_watched:
        raise InputError(f"no monitor runs in {folder.path}. Start 'rotortwin monitor' first.")
    folder.write_line(f"{local_time(time.time())}  asked         For a reference of {seconds:g} s.")
    with folder.log.open(encoding="utf-8", errors="replace") as log:
        log.seek(0, 2)
        _request(folder, f"{seconds!r} s")
        asked, began = time.monotonic(), None
        while folder.is_watched:
            for topic, words in _new_lines(log):
                if topic == DONE and began:
                    return words
                if topic == REFUSED:
                    raise BenchError(words)
                began = time.monotonic() if topic == BEGUN else began
            if stop.is_set() or (not began and time.monotonic() > asked + _TIME_TO_BEGIN):
                _request(folder, CANCEL)
                why = "interrupted" if stop.is_set() else f"no answer came in {folder.log}"
                raise BenchError(f"{why}, so the commissioning is cancelled.")
            progress(min((time.monotonic() - began) / seconds, 1) if began else 0)
            stop.wait(_POLL)
    raise BenchError("the monitor has ended, and its reference is as it was.")


def _request(folder: MonitorFolder, text: str) -> None:
    with written_aside(folder.request) as draft:
        draft.write_text(text, encoding="utf-8")


def _new_lines(log: TextIO) -> Iterator[tuple[str, str]]:
    for line in log.readlines():
        topic, _, words = line.partition("  ")[2].partition(" ")
        yield topic, words.strip()
