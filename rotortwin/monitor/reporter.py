"""Tells the terminal, the log and the services what a monitor sees, as a run would tell them."""

import time
from collections import Counter, deque
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path

import numpy as np

from rotortwin.hil.link.board import Board
from rotortwin.hil.link.messages import Identity
from rotortwin.hil.monitor_status import Activity, MonitorCounts, MonitorStatus, Raised
from rotortwin.hil.observe import Block, Event, RunInfo, Snapshot, Update
from rotortwin.monitor.channels import Inputs
from rotortwin.monitor.detector import Verdict
from rotortwin.monitor.folder import MonitorFolder, local_time
from rotortwin.monitor.stretch import Tail
from rotortwin.scoring.expect import Expect
from rotortwin.scoring.labels import NO_ANSWER
from rotortwin.scoring.progress import LinkCounts
from rotortwin.scoring.score import Score
from rotortwin.scoring.timing import Timing
from rotortwin.system.text import percent, printable
from rotortwin.twin.machine import Floats

STALE_AFTER = 2.0
"""Seconds by which samples or a verdict may be overdue."""
_SHOWN_SECONDS = 0.5
"""Of a snapshot. It overlaps the one before, so that a view can join them."""
_LINES_A_MINUTE = 60
"""Of each topic, so that a bad line or a flickering verdict fills no disk."""
_ALARMS_LISTED = 8


class Reporter:
    def __init__(
        self,
        folder: MonitorFolder,
        board: Board,
        detector: Board,
        observe: Callable[[Update | Block], None],
        print_line: Callable[[str], None],
    ) -> None:
        self.counts = MonitorCounts()
        self.latest: Verdict | None = None
        """None while no verdict is current."""
        self._folder, self._board, self._detector = folder, board, detector
        self._observe, self._print = observe, print_line
        self._began = time.monotonic()
        self._identity: Identity | None = None
        self._inputs: Inputs | None = None
        self._last_samples = -np.inf
        self._raised: deque[Raised] = deque(maxlen=_ALARMS_LISTED)
        self._lines: Counter[str] = Counter()
        self._minute = 0
        self._recent, self._recent_from, self._next_index = Tail(), 0.0, 0

    @property
    def now(self) -> float:
        return time.monotonic() - self._began

    @property
    def has_samples(self) -> bool:
        return self.now - self._last_samples < STALE_AFTER

    def say(self, topic: str, text: str) -> None:
        if self._write(topic, text):
            self._observe(Event(self.now, "monitor", text, topic))

    def verdict(self, verdict: Verdict | None) -> None:
        """None withdraws the last verdict, so that it is not shown as current."""
        before, self.latest = self.latest, verdict
        if verdict:
            self.counts.verdicts[verdict.label] += 1
        if (verdict and verdict.label) != (before and before.label):
            self._observe(Event(self.now, "verdict", verdict.label if verdict else NO_ANSWER))
            if verdict:
                self._write("verdict", f"{verdict.label}, confidence {percent(verdict.confidence)}")

    def alarm(self, wall_time: float, label: str, folder: Path) -> None:
        self.counts.alarms[label] += 1
        self._raised.append(Raised(wall_time, label, folder.name))

    def not_saved(self, folder: Path, cause: str) -> None:
        self.counts.unsaved += 1
        for place, each in enumerate(list(self._raised)):
            if each.folder == folder.name:
                self._raised[place] = each._replace(folder="")
        self.say("not saved", f"{folder.name}: {cause}")

    def describe(self, inputs: Inputs, detector: Identity) -> None:
        if (inputs, detector) != (self._inputs, self._identity):
            self._inputs, self._identity = inputs, detector
            about = self._folder.path.name, inputs.machine, 0.0, np.inf, 0
            self._observe(RunInfo(*about, "realtime", Expect(), self._detector, detector))

    def samples(self, values: Floats) -> None:
        assert self._inputs
        rate, recent = self._inputs.source.rate, self._recent
        if not recent.end:
            self._recent_from = self.now - len(values) / rate
        start = self._recent_from + recent.end / rate
        self._observe(Block(self._inputs.names, rate, self._next_index, start, values))
        self._next_index += len(values)
        self._last_samples = self.now
        recent.add(values)
        recent.forget_before(first := recent.end - round(_SHOWN_SECONDS * rate) - 1)
        unscored = "", None, None, None, Score(), Timing(), LinkCounts()
        self._observe(Snapshot(start + len(values) / rate, recent.since(first), {}, *unscored))

    def gap(self, lost: int | None = None) -> None:
        """A client that follows the blocks sees it in their index."""
        if self._recent.end:
            self._recent, self._next_index = Tail(), self._next_index + (lost or 1)

    def status(
        self, activity: Activity, detail: str, delay: float, commissioned: float | None
    ) -> None:
        self._observe(
            MonitorStatus(
                time=self.now,
                name=self._folder.path.absolute().name,
                port=self._board.name,
                detector=self._detector.name,
                activity=activity,
                detail=detail,
                source=self._inputs.source if self._inputs else None,
                has_samples=self.has_samples and activity != "no_board",
                labels=self._identity.labels if self._identity else (),
                verdict=self.latest.label if self.latest else None,
                confidence=self.latest.confidence if self.latest else None,
                severity=self.latest.severity if self.latest else None,
                delay=delay,
                commissioned=commissioned,
                counts=deepcopy(self.counts),
                raised=tuple(self._raised),
            )
        )

    def _write(self, topic: str, text: str) -> bool:
        if (minute := int(self.now // 60)) != self._minute:
            self._minute, self._lines = minute, Counter()
        self._lines[topic] += 1
        if self._lines[topic] > _LINES_A_MINUTE:
            return False
        line = f"{local_time(time.time())}  {topic:<13} {printable(text)}"
        if self._lines[topic] == _LINES_A_MINUTE:
            line += " (more of these are left out for up to a minute)"
        self._folder.write_line(line)
        self._print(line)
        return True
