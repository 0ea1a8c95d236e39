"""Tells a run's observers what happens, no faster than they can take it."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from rotortwin.hil.blocks import BlockCutter
from rotortwin.hil.journal import MAX_BOARD_BYTES, Journal
from rotortwin.hil.observe import Block, Event, Observer, Result, Snapshot, Update
from rotortwin.scenarios.player import Player
from rotortwin.scoring.progress import LinkCounts
from rotortwin.scoring.reasons import Reason
from rotortwin.scoring.score import EpisodeScore, Score
from rotortwin.scoring.timing import Timing
from rotortwin.scoring.windows import Verdict
from rotortwin.twin.machine import RECENT_STEPS, STEPS_PER_SECOND

SNAPSHOT_INTERVAL = 0.1
MAX_LOG_LINES = 10_000


class RunPublisher:
    def __init__(
        self,
        observers: Sequence[Observer],
        zero: float,
        journal: Journal | None = None,
        blocks: Callable[[Block], None] | None = None,
    ) -> None:
        self._blocks = blocks
        self._cutter: BlockCutter | None = None
        self.journal = journal or Journal(None)
        self._first_events: dict[str, Event] = {}
        """The machine's first of each name."""
        self._event_counts: Counter[str] = Counter()
        self.log_lines = 0
        self.last_log = ""
        self._observers = observers
        self._zero = zero
        self._spans_told = self._episodes_told = 0
        self._was_tripped = False
        self._last_snapshot = 0
        self._next_snapshot = 0.0

    def watch(self, player: Player) -> None:
        """Call it before the first step, so that the blocks miss no sample."""
        if self._blocks:
            self._cutter = BlockCutter(player, self._zero, self._blocks)
            player.on_advance = self._cutter.add

    def publish(self, update: Update) -> None:
        if self._cutter and isinstance(update, Result):
            self._cutter.finish()
        for observer in self._observers:
            observer(update)

    def emit_event(self, machine_time: float, kind: Any, text: str, detail: str = "") -> Event:
        event = Event(round(machine_time - self._zero, 6), kind, text, detail)
        self.publish(event)
        return event

    def follow(self, player: Player) -> None:
        """Tell of what the timeline and the machine did since the last call."""
        for span in player.truth.spans[self._spans_told :]:
            self._spans_told += 1
            if self._was_tripped and span.power != "tripped":
                self.emit_event(span.start, "reclose", "the contactor has closed")
            self._was_tripped = span.power == "tripped"
            self.emit_event(span.start, "truth", span.label, span.unscored or "")
        for happened in player.twin.take_events():
            event = self.emit_event(happened.time, "machine", happened.name, happened.detail)
            self._first_events.setdefault(happened.name, event)
            self._event_counts[happened.name] += 1

    def board_log(self, machine_time: float, text: str) -> None:
        self.log_lines, self.last_log = self.log_lines + 1, text
        if self.log_lines <= MAX_LOG_LINES:
            self.emit_event(machine_time, "log", text)

    def notes(self) -> list[str]:
        """Return what happened that the reader of the result should know."""
        notes = []
        for name, event in self._first_events.items():
            first = f"The machine had a {event.text} at {event.time:g} s"
            more = f" It had {count - 1} more." if (count := self._event_counts[name]) > 1 else ""
            notes.append(f"{first}: {event.detail.removesuffix('.')}.{more}")
        if (dropped := self.log_lines - MAX_LOG_LINES) > 0:
            notes.append(f"The board's log was cut: {dropped} more lines came.")
        if self.journal.board_bytes > MAX_BOARD_BYTES:
            notes.append(
                f"Only the first {MAX_BOARD_BYTES >> 20} MiB of the board's bytes were kept."
            )
        return notes

    def snapshot(
        self,
        player: Player,
        score: Score,
        timing: Timing,
        link: LinkCounts,
        latest: Verdict | None = None,
        cannot_pass: tuple[Reason, ...] = (),
    ) -> Snapshot:
        span, since = player.truth.spans[-1], player.step - self._last_snapshot
        self._last_snapshot = player.step
        # Snapshots that do not overlap cannot be joined, and a velocity needs a longer record.
        steps = RECENT_STEPS if since < RECENT_STEPS else STEPS_PER_SECOND
        return Snapshot(
            time=player.step / STEPS_PER_SECOND - self._zero,
            signals=player.recent_signals.samples(),
            vibration=player.recent_vibration.samples(steps),
            settings=player.settings,
            truth=span.label,
            unscored=span.unscored,
            verdict=latest.label if latest else None,
            confidence=latest.confidence if latest else None,
            score=score,
            timing=timing,
            link=link,
            severities={fault.label: fault.severity for fault in span.faults},
            temperatures=player.temperatures,
            pins=dict(player.timeline.pins),
            tripped=player.timeline.contactor.is_tripped,
            cannot_pass=cannot_pass,
        )

    def wants_snapshot(self) -> bool:
        return bool(self._observers) and time.perf_counter() >= self._next_snapshot

    def emit_snapshot(self, snapshot: Snapshot, closed: Sequence[EpisodeScore] = ()) -> None:
        """Each of the `closed` episodes goes out once, so a snapshot does not grow with the run."""
        self._next_snapshot = time.perf_counter() + SNAPSHOT_INTERVAL
        for episode in closed[self._episodes_told :]:
            self.publish(episode)
        self.publish(snapshot)
        self._episodes_told = len(closed)
