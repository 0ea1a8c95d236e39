"""Shows a machine's runs: its tree of values, and an event for each thing that happens."""

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from asyncua import ua

from rotortwin.hil.observe import Event, MachineInfo, Result, RunInfo, Update
from rotortwin.opcua.branch import Branch, Part, stamp
from rotortwin.opcua.events import ALARM, EVENT_TYPES, INFO, LOW, WARNING
from rotortwin.opcua.model import SERVER, base_fields
from rotortwin.opcua.nodes import Folder, Link, Node, Type, node_id
from rotortwin.opcua.tree import tree
from rotortwin.opcua.view import View
from rotortwin.scoring.labels import HEALTHY
from rotortwin.system.text import printable

STALL_INTERVAL = 60.0
"""Seconds after an event of a stall in which there is no other: a busy host has many."""


class Notice(NamedTuple):
    type: str
    source: str
    label: str
    message: str
    severity: int


def root_folder(meaning: str, event_types: Iterable[str]) -> Folder:
    """Return a machine's own node, which is the notifier of its events."""
    generates = ua.NodeId(ua.ObjectIds.GeneratesEvent)
    links = (
        Link(ua.NodeId(ua.ObjectIds.HasNotifier), SERVER, forward=False),
        *(Link(generates, node_id(name)) for name in event_types),
    )
    return Folder("", meaning, notifies=True, links=links)


def announce(branch: Branch, notice: Notice, cause: Event | None = None) -> None:
    latest = cause or branch.view.run.snapshot
    source, when = branch.id(notice.source), stamp(cause.wall_time if cause else None)
    fields = base_fields(
        node_id(notice.type), source, source.Identifier, notice.message, notice.severity, when
    )
    fields["Label"] = ua.Variant(notice.label, Type.String)
    fields["MachineTime"] = ua.Variant(float(latest.time) if latest else 0.0, Type.Double)
    branch.emit(fields)


class Publisher(Part):
    def __init__(self) -> None:
        self._quiet_until = 0.0

    def nodes(self, machine: MachineInfo | None) -> list[Node]:
        meaning = "A simulated machine, the board that watches it, and the board's score."
        return [root_folder(meaning, EVENT_TYPES), *tree(machine)]

    def take(self, update: Update | None, before: View) -> None:
        branch = self.branch
        if isinstance(update, Event) and not self._is_one_stall_too_many(update):
            for notice in _notices(update, before.run.faults, branch.view.run.faults):
                announce(branch, notice, update)
        elif isinstance(update, Result):
            # A client that pairs the two events must not be left with a fault that is on.
            for label in branch.view.run.faults:
                announce(branch, _fault_cleared(label, "has ended with the run"))
            announce(branch, _run_ended(update))
        elif isinstance(update, RunInfo) and (before.run.result or not before.run.info):
            name = printable(update.scenario)
            message = f"{name} has begun, with seed {update.seed}."
            announce(branch, Notice("RunStartedEventType", "Simulation", name, message, INFO))

    def _is_one_stall_too_many(self, event: Event) -> bool:
        if event.kind != "stall":
            return False
        if (now := time.monotonic()) < self._quiet_until:
            return True
        self._quiet_until = now + STALL_INTERVAL
        return False


def _notices(event: Event, faults_before: list[str], faults: list[str]) -> Iterator[Notice]:
    text, detail = printable(event.text), printable(event.detail)
    if event.kind == "truth":
        for label in faults_before:
            if label not in faults:
                yield _fault_cleared(label, "has ended")
        for label in faults:
            if label not in faults_before:
                yield Notice(
                    "FaultInjectedEventType", "Truth", label, f"{label} has begun.", WARNING
                )
    elif event.kind == "verdict":
        severity = INFO if text == HEALTHY else WARNING
        yield Notice("VerdictEventType", "Board", text, f"The board says {text}.", severity)
    elif event.kind == "machine":
        yield Notice("MachineEventType", "Machine", text, f"{text}: {detail}", ALARM)
    elif event.kind == "trip":
        message = f"The board has tripped the machine {detail}: {text}."
        yield Notice("TripEventType", "Protection", text, message, ALARM)
    elif event.kind == "reclose":
        yield Notice(
            "RecloseEventType", "Protection", event.kind, "The contactor has closed.", INFO
        )
    else:
        severity = LOW if event.kind == "stall" else WARNING
        yield Notice("BenchEventType", "Simulation", event.kind, text, severity)


def _fault_cleared(label: str, how: str) -> Notice:
    return Notice("FaultClearedEventType", "Truth", label, f"{label} {how}.", INFO)


def _run_ended(result: Result) -> Notice:
    word = result.ending
    message = printable(" ".join([f"{result.info.scenario}: {word}.", *result.reasons]))
    severity = WARNING if word in ("fail", "error") else INFO
    return Notice("RunEndedEventType", "Simulation", word, message[:1000], severity)
