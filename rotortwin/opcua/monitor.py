"""A real machine's nodes. They have the ids of a twin's, and there is no truth and no score."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any, get_args

from rotortwin.errors import InputError
from rotortwin.files.units import SHARE
from rotortwin.hil.monitor_status import COMMISSIONING_SECONDS, Activity, MonitorStatus
from rotortwin.hil.observe import Event, MachineInfo, Update
from rotortwin.opcua.branch import Part
from rotortwin.opcua.commands import NotNow
from rotortwin.opcua.control import CONTROL
from rotortwin.opcua.events import INFO, WARNING
from rotortwin.opcua.machine_nodes import MACHINE, channel_nodes, health_nodes, health_of
from rotortwin.opcua.model import Caller
from rotortwin.opcua.nodes import (
    Argument,
    Folder,
    Method,
    Node,
    Type,
    Variable,
    analog,
)
from rotortwin.opcua.publisher import Notice, announce, root_folder
from rotortwin.opcua.view import NO_VALUE, STALE, Reading, View
from rotortwin.scoring.labels import NO_ANSWER, UNKNOWN, is_alarm
from rotortwin.system.text import printable

MONITOR = "Monitor"
_COUNTS = {
    "Samples": ("samples", "Samples that the board has sent."),
    "ClippedSamples": ("clipped", "Values at an end of the ADC's range."),
    "Gaps": ("gaps", "Breaks in the samples, resets among them."),
    "BoardResets": ("resets", "Resets of the board."),
    "Disconnections": ("disconnections", "Times that the board was lost."),
    "DetectorFailures": ("detector_failures", "Times that the detector ended or hung."),
    "UnsavedAlarms": ("unsaved", "Alarms whose recording could not be written."),
}
_GOOD_NEWS = ("started", "connected", "commissioning", "commissioned", "saved", "stopped")


def _status(read: Callable[[MonitorStatus], Any]) -> Reading:
    return lambda view: view.run.monitor and read(view.run.monitor)


def _said(read: Callable[[Any], Any]) -> Reading:
    """While no verdict is current, the last one must not be shown as if it were."""

    def reading(view: View) -> Any:
        if (verdict := view.run.verdict) in (None, NO_ANSWER) or view.stale:
            return verdict and STALE
        return NO_VALUE if (value := read(view.run)) is None else value

    return reading


def _health(view: View) -> Any:
    run = view.run
    if run.monitor and run.monitor.activity == "commissioning":
        return health_of((), {}, is_in_doubt=True)
    said = [run.verdict] if run.verdict and is_alarm(run.verdict) else []
    categories = run.info.machine.categories if run.info else {}
    return _said(lambda _: health_of(said, categories, run.verdict == UNKNOWN))(view)


class MonitorNodes(Part):
    def __init__(self, commission: Callable[[float], None]) -> None:
        self._commission = commission

    def nodes(self, machine: MachineInfo | None) -> Iterator[Node]:
        events = "VerdictEventType", "BenchEventType"
        yield root_folder("A real machine, and its detector.", events)
        yield Folder(MACHINE, "The machine, as the board measures it.")
        yield from health_nodes("from the verdict", _health)
        yield from channel_nodes(machine) if machine else ()
        yield from _verdict_nodes()
        yield from _monitor_nodes()
        yield Folder(CONTROL, "For the operator only.")
        meaning = f"Take the next seconds as healthy. {MONITOR}.Commissioned tells when it is done."
        duration = Argument("Duration", Type.Double, "Seconds.")
        yield from Method(f"{CONTROL}.Commission", meaning, (duration,), self._ask).nodes()

    def take(self, update: Update | None, before: View) -> None:
        if not isinstance(update, Event) or update.text == NO_ANSWER:
            return
        text = printable(update.text)
        if update.kind == "verdict":
            severity = WARNING if is_alarm(text) else INFO
            notice = Notice("VerdictEventType", "Board", text, f"The board says {text}.", severity)
        else:
            severity = INFO if update.detail in _GOOD_NEWS else WARNING
            notice = Notice("BenchEventType", MONITOR, update.detail, text, severity)
        announce(self.branch, notice, update)

    async def _ask(self, _: Caller, seconds: float) -> None:
        low, high = COMMISSIONING_SECONDS
        if not low <= seconds <= high:
            raise InputError(f"Duration must be from {low:g} to {high:g} s.")
        status = self.branch.view.run.monitor
        if not status or status.activity in ("no_board", "no_detector"):
            raise NotNow("it takes a board and a detector.")
        self._commission(seconds)


def _verdict_nodes() -> Iterator[Node]:
    yield Folder("Board", "What the detector says. It stands where the bench has its board.")
    verdict = _said(attrgetter("verdict"))
    yield Variable("Board.Verdict", "Its label.", Type.String, verdict, "fast", history=True)
    more = {"pace": "fast", "history": True}
    confidence = _said(attrgetter("monitor.confidence"))
    yield from analog("Board.Confidence", "In that verdict.", SHARE, confidence, (0, 1), **more)
    severity = _said(attrgetter("monitor.severity"))
    yield from analog("Board.Severity", "Its estimate, in SI units.", "", severity, None, **more)
    name = _status(lambda status: printable(status.detector))
    yield Variable("Board.Name", "The detector.", Type.String, name, "slow")
    labels = _status(attrgetter("labels"))
    yield Variable("Board.Labels", "Those it can give.", Type.String, labels, "slow", array=True)


def _monitor_nodes() -> Iterator[Node]:
    def commissioned(status: MonitorStatus) -> Any:
        time = status.commissioned
        return NO_VALUE if time is None else datetime.fromtimestamp(time, UTC)

    at = MONITOR
    yield Folder(at, "The monitor itself. Its counts are since it started.")
    meaning, activity = f"One of: {', '.join(get_args(Activity))}.", attrgetter("activity")
    yield Variable(f"{at}.State", meaning, Type.String, _status(activity), "fast", history=True)
    detail = _status(lambda status: printable(status.detail))
    yield Variable(f"{at}.Detail", "Its cause or progress.", Type.String, detail, "fast")
    meaning = "When the reference was taken."
    yield Variable(f"{at}.Commissioned", meaning, Type.DateTime, _status(commissioned), "fast")
    delay = _status(attrgetter("delay"))
    yield from analog(f"{at}.Delay", "Samples that wait for the detector.", "s", delay, pace="slow")
    alarms = _status(lambda status: status.counts.alarms.total())
    yield Variable(f"{at}.Alarms", "Alarms that have begun.", Type.Int64, alarms, "fast")
    for name, (count, meaning) in _COUNTS.items():
        read = _status(attrgetter(f"counts.{count}"))
        yield Variable(f"{at}.{name}", meaning, Type.Int64, read, "slow")
