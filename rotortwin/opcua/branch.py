"""One machine's nodes, under its name, and the parts that declare them."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import get_args

from asyncua import ua

from rotortwin.hil.observe import Event as RunEvent
from rotortwin.hil.observe import MachineInfo, Snapshot, Update
from rotortwin.opcua.companion_models import MACHINES
from rotortwin.opcua.history import History
from rotortwin.opcua.model import SERVER, Event
from rotortwin.opcua.nodes import Link, Node, Pace, Variable, node_id
from rotortwin.opcua.space import AddressSpace
from rotortwin.opcua.values import Moment, Value
from rotortwin.opcua.view import View
from rotortwin.report.state import RunState
from rotortwin.scoring.score import EpisodeScore

SLOW_INTERVAL = 1.0
STALE_AFTER = 2.0

_EVERYTHING: tuple[Pace, ...] = ("run", "slow", "fast")
_GONE = ua.StatusCode(ua.StatusCodes.BadNodeIdUnknown)


class Part:
    """Some of a machine's nodes, and what follows its runs for them."""

    branch: "Branch"
    """It is set before any method is called."""

    def nodes(self, machine: MachineInfo | None) -> Iterable[Node]:
        """Return them, each after its parent. It is asked again when the machine changes."""
        return ()

    def links(self, machine: MachineInfo | None) -> Iterable[tuple[str, Link]]:
        """Return references for the nodes of other parts, each with its node's path."""
        return ()

    def take(self, update: Update | None, before: View) -> None:
        """`branch.view` and the values are as after the update. None: the run has stalled."""


def stamp(wall_time: float | None = None) -> datetime:
    return datetime.fromtimestamp(wall_time or time.time(), UTC)


class Branch:
    def __init__(
        self,
        name: str,
        operator_only: bool,
        parts: Sequence[Part],
        space: AddressSpace,
        history: History,
        emit: Callable[[Event], None],
    ) -> None:
        self.name = name
        self.operator_only = operator_only
        """A client is its board, so all but the public nodes are the operator's alone."""
        self.view = View()
        self.machine: MachineInfo | None = None
        self.nodes: dict[str, Node] = {}
        self.values: dict[str, Value] = {}
        """Also those of nodes that have gone, whose watchers may see them come back."""
        self._parts = parts
        self._space, self._history, self._emit = space, history, emit
        self._paced: dict[Pace, list[Value]] = {}
        self._last_snapshot = self._last_slow = 0.0
        for part in parts:
            part.branch = self

    def id(self, path: str) -> ua.NodeId:
        return node_id(f"{self.name}.{path}" if path else self.name)

    def declare(self, machine: MachineInfo | None) -> None:
        """Have the nodes of this machine. One that stays keeps its subscribers and its history."""
        self.machine = machine
        wanted = {node.path: node for part in self._parts for node in part.nodes(machine)}
        for path, link in (each for part in self._parts for each in part.links(machine)):
            wanted[path] = replace(wanted[path], links=(*wanted[path].links, link))
        for path, node in reversed(list(self.nodes.items())):
            if path not in wanted or wanted[path].hidden != node.hidden:
                self._delete(self.nodes.pop(path))
        self._paced = {pace: [] for pace in get_args(Pace)}
        for path, node in wanted.items():
            if path not in self.nodes:
                self._add(node)
            elif node.meaning != self.nodes[path].meaning and not node.hidden:
                self._space.describe(self.id(path), node.meaning)
            if isinstance(node, Variable):
                self.values[path].variable = node
                self._paced[node.pace].append(self.values[path])
        self.nodes = wanted
        self._advance(get_args(Pace))

    def take(self, update: Update, run: RunState) -> None:
        """`run` is the state after the update."""
        before = self.view
        self.view = replace(
            before, run=run, stale=before.stale and not isinstance(update, Snapshot)
        )
        is_logged = isinstance(update, RunEvent) and update.kind == "log"
        if is_logged or isinstance(update, EpisodeScore):
            return
        if run.info and run.info is not before.run.info and run.info.machine != self.machine:
            self.declare(run.info.machine)
        if isinstance(update, Snapshot):
            self._last_snapshot = now = time.monotonic()
            slow = before.state != "running" or now >= self._last_slow + SLOW_INTERVAL
            self._advance(("slow", "fast") if slow else ("fast",), update.wall_time)
            if slow:
                # Half a snapshot early, or every second would wait for an eleventh.
                self._last_slow = now - 0.05
        elif isinstance(update, RunEvent):
            self._advance(("fast",), update.wall_time)
        else:
            self._advance(_EVERYTHING)
        for part in self._parts:
            part.take(update, before)

    def check_for_a_stall(self) -> None:
        """Give the live values a bad status if snapshots have stopped coming."""
        before = self.view
        if before.state == "running" and time.monotonic() - self._last_snapshot > STALE_AFTER:
            self.view = replace(before, stale=True)
            self._advance(_EVERYTHING)
            for part in self._parts:
                part.take(None, before)

    def refresh(self, *paths: str, wall_time: float | None = None) -> None:
        """Have variables read again, whose part has changed what they read."""
        moment = Moment(self.view, stamp(wall_time))
        for path in paths:
            self.values[path].advance(moment)

    def event(self, fields: Mapping[str, ua.Variant]) -> Event:
        return Event(fields, (SERVER, MACHINES, self.id("")), self.operator_only)

    def emit(self, fields: Mapping[str, ua.Variant]) -> Event:
        self._emit(event := self.event(fields))
        return event

    def _advance(self, paces: Sequence[Pace], wall_time: float | None = None) -> None:
        moment, is_slow = Moment(self.view, stamp(wall_time)), "slow" in paces
        for pace in paces:
            for value in self._paced[pace]:
                value.advance(moment, is_slow)

    def _add(self, node: Node) -> None:
        if not node.hidden:
            self._space.add(node, self.id)
        if isinstance(node, Variable):
            id = self.id(node.path)
            self.values.setdefault(node.path, Value(node, id, self._history))
            if node.history:
                self._history.keep_values(id, node.type, node.pace == "fast")

    def _delete(self, node: Node) -> None:
        if isinstance(node, Variable):
            self.values[node.path].set(_GONE, stamp())
            self._history.forget(self.id(node.path))
        if not node.hidden:
            self._space.delete(node, self.id)
