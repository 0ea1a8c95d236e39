"""A run's updates, folded into the one state that the terminal, page, metrics and OPC UA show."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from rotortwin.hil.monitor_status import MonitorStatus
from rotortwin.hil.observe import Event, Result, RunInfo, Snapshot, Update
from rotortwin.report.past_runs import Filed, PastRuns
from rotortwin.report.record import Record
from rotortwin.report.signals import Level, levels, velocity_rms
from rotortwin.scoring.labels import HEALTHY, NO_ANSWER, TOUCHDOWN
from rotortwin.scoring.score import EpisodeScore, Windows
from rotortwin.twin.machine import STEPS_PER_SECOND, VIBRATION_RATE, Channel, Floats

CHANGES_KEPT = 1000
LINES_KEPT = 8
_NO_FAULTS = ("", HEALTHY, TOUCHDOWN)


@dataclass(frozen=True)
class RunState:
    """The present run, or the last. It is replaced and never changed, so any thread may read it."""

    number: int = 0
    info: RunInfo | None = None
    snapshot: Snapshot | None = None
    """Its score has all the episodes."""
    result: Result | None = None
    filed: Result | None = None
    """The result as its folder has it, once that is complete."""
    previous: Result | None = None
    past: PastRuns = field(default_factory=PastRuns)
    """With this run, once it has ended."""
    truths: tuple[Event, ...] = ()
    verdicts: tuple[Event, ...] = ()
    marks: tuple[Event, ...] = ()
    """Touchdowns, resets, stalls, trips and recloses."""
    switchings: tuple[Event, ...] = ()
    """Trips and recloses, in turn."""
    lines: tuple[Event, ...] = ()
    """The latest marks and lines of the board's log."""
    broken_down: bool = False
    """The machine has had a touchdown or a stall, and has not been healthy since."""
    closed: Mapping[tuple[str, float], EpisodeScore] = field(default_factory=dict)
    record: Record = field(default_factory=Record)
    vibration: Record = field(default_factory=Record)
    monitor: MonitorStatus | None = None
    """It is there from the start if the machine is real, and has no truth."""

    def after(self, update: Update | Filed | PastRuns) -> "RunState":
        match update:
            case PastRuns():
                return replace(self, past=update)
            case Filed():
                return replace(self, filed=update.result, past=self.past.after(update))
            case Event():
                return self._after_event(update)
            case EpisodeScore():
                return replace(self, closed={**self.closed, (update.label, update.onset): update})
            case Snapshot():
                return self._after_snapshot(update)
            case MonitorStatus():
                if update.verdict and not self.verdicts:  # this observer has begun late
                    first = Event(update.time, "verdict", update.verdict)
                    return replace(self, monitor=update, verdicts=(first,))
                return replace(self, monitor=update)
            case RunInfo() if self.monitor:  # another board, which may have other channels
                fresh = replace(self, snapshot=None, record=Record())
                return replace(fresh, number=self.number + 1, info=update)
        state = self
        if self.result or not self.info:
            state = RunState(self.number + 1, previous=self.result, past=self.past)
        if isinstance(update, Result):
            return replace(state, info=update.info, result=update, past=self.past.after(update))
        return replace(state, info=update)

    @property
    def outcome(self) -> Result | None:
        """The result that stands."""
        return self.result and (self.filed or self.result)

    @property
    def latest(self) -> Snapshot | Result | None:
        """What has the run's totals."""
        return self.result or self.snapshot

    @property
    def time(self) -> float:
        steps = self.latest.timing.steps if self.latest else 0
        return (self.info.start if self.info else 0) + steps / STEPS_PER_SECOND

    @property
    def truth(self) -> Event:
        return self.truths[-1] if self.truths else Event(0, "truth", "")

    @property
    def faults(self) -> list[str]:
        return [label for label in self.truth.text.split("+") if label not in _NO_FAULTS]

    @property
    def verdict(self) -> str | None:
        """The board's last label, or `no_answer` once it has fallen silent."""
        return self.verdicts[-1].text if self.verdicts else None

    @property
    def tripped(self) -> bool:
        """From a trip's arrival until the contactor has closed again."""
        return bool(self.switchings) and self.switchings[-1].kind == "trip"

    @property
    def temperatures(self) -> list[tuple[Channel, float]]:
        """Each thermal channel and its value, the winding's first. Empty unless the heat is on."""
        known = self.snapshot.temperatures if self.snapshot else {}
        channels = self.info.machine.thermal_channels if self.info else ()
        return [(channel, known[channel.name]) for channel in channels if channel.name in known]

    @cached_property
    def levels(self) -> list[Level]:
        """Of the machine's channels, and then of its vibration's, if anybody takes those."""
        now = self.snapshot
        return levels(now.signals) + levels(now.vibration) if now else []

    @property
    def accelerations(self) -> list[tuple[Channel, Floats, float]]:
        """Each channel of acceleration that has samples, with those and their rate."""
        if not self.info:
            return []
        machine = self.info.machine
        sorts = (machine.channels, self.record), (machine.vibration_channels, self.vibration)
        return [
            (channel, values, record.rate)
            for channels, record in sorts
            if record.blocks and any(each.quantity == "acceleration" for each in channels)
            for channel, values in zip(channels, record.samples().T, strict=True)
            if channel.quantity == "acceleration"
        ]

    @cached_property
    def velocities(self) -> dict[str, float]:
        """The RMS velocity of each channel of acceleration whose record is long enough."""
        facts = self.info.machine.facts if self.info else {}
        found = {
            c.name: velocity_rms(values, rate, facts) for c, values, rate in self.accelerations
        }
        return {name: value for name, value in found.items() if value is not None}

    def _after_event(self, event: Event) -> "RunState":
        if event.kind == "truth":
            broken_down = self.broken_down and event.text != HEALTHY
            return replace(self, truths=_with(self.truths, event), broken_down=broken_down)
        if event.kind == "verdict":
            return replace(self, verdicts=_with(self.verdicts, event))
        if event.kind in ("trip", "reclose"):
            return replace(self._marked(event), switchings=_with(self.switchings, event))
        return self._marked(event)

    def _marked(self, event: Event) -> "RunState":
        marks = self.marks if event.kind == "log" else _with(self.marks, event)
        lines, broken_down = _with(self.lines, event, LINES_KEPT), event.kind == "machine"
        return replace(self, marks=marks, lines=lines, broken_down=self.broken_down or broken_down)

    def _after_snapshot(self, now: Snapshot) -> "RunState":
        state, silent = self, self._is_silent(now)
        if not self.truths:  # this observer has begun in the middle of the run
            state = state._after_event(Event(now.time, "truth", now.truth, now.unscored or ""))
        if now.tripped and not self.switchings:  # likewise
            state = replace(state, switchings=(Event(now.time, "trip", ""),))
        verdict = NO_ANSWER if silent else now.verdict
        if verdict and (not self.verdicts or silent != (self.verdict == NO_ANSWER)):
            time = max([now.time, *(last.time for last in self.verdicts[-1:])])
            state = state._after_event(Event(time, "verdict", verdict))
        whole = now
        if self.closed or now.score.episodes:
            whole = replace(now, score=now.score.with_closed(self.closed.values()))
        rate = self.info.machine.rate if self.info else 0.0
        record = self.record.joined(now.signals, now.time, rate)
        vibration = self.vibration.joined(now.vibration, now.time, VIBRATION_RATE)
        return replace(state, snapshot=whole, record=record, vibration=vibration)

    def _is_silent(self, now: Snapshot) -> bool:
        """A board that hangs sends no event, and its last verdict must not seem to stand."""
        earlier, later = (
            self.snapshot.score.windows if self.snapshot else Windows(),
            now.score.windows,
        )
        due = later.due - earlier.due
        return later.no_answer - earlier.no_answer == due if due else self.verdict == NO_ANSWER


def _with(events: tuple[Event, ...], event: Event, most: int = CHANGES_KEPT) -> tuple[Event, ...]:
    return (*events[1 - most :], event)
