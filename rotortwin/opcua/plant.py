"""All the machines of a server: what its services ask of the nodes is answered here."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from asyncua import Server, ua

from rotortwin.hil.observe import Block, MachineInfo, Update
from rotortwin.opcua import commands
from rotortwin.opcua.alarms import Alarms, add_alarm_types
from rotortwin.opcua.branch import Branch, Part
from rotortwin.opcua.companion import Companion
from rotortwin.opcua.companion_models import add_companion_models
from rotortwin.opcua.control import Control, Operator
from rotortwin.opcua.events import add_event_types
from rotortwin.opcua.history import History
from rotortwin.opcua.model import Caller, Event, Role
from rotortwin.opcua.nodes import NAMESPACE, NAMESPACE_INDEX, Folder, Method, Node, Variable
from rotortwin.opcua.publisher import Publisher
from rotortwin.opcua.space import AddressSpace
from rotortwin.opcua.values import Value
from rotortwin.opcua.waveforms import Waveforms
from rotortwin.report.state import RunState

Codes = ua.StatusCodes
_WATCH_INTERVAL = 0.25


@dataclass(frozen=True)
class ServedMachine:
    name: str = "Twin"
    machine: MachineInfo | None = None
    """Given this, its nodes are there before the first run."""
    scenarios: Sequence[str] = ()
    """Those that the operator may start."""
    operator: Operator | None = None
    detector: Part | None = None
    """The nodes of a client that is its board. They hide the machine from all but the operator."""
    monitor: Part | None = None
    """The nodes of a real machine, in place of those of a twin and its runs."""


class Plant:
    """It is the `Model` of the services."""

    def __init__(self, server: Server, machines: Sequence[ServedMachine]) -> None:
        self.history = History(server.iserver.aspace, len(machines))
        self.branches: dict[str, Branch] = {}
        self._server = server
        self._machines = machines
        self._space = AddressSpace(server, self._read)
        self._waveforms: dict[str, Waveforms] = {}
        self._alarms: list[Alarms] = []
        self._listeners: list[Callable[[Event], None]] = []
        self._declarations: dict[ua.NodeId, Method] = {}

    async def build(self) -> None:
        if len(self._machines) > 1:  # one machine would rather start sooner
            self._space.shrink()
        await self._server.register_namespace(NAMESPACE)
        await add_event_types(self._server)
        await add_alarm_types(self._server)
        await add_companion_models(self._server)
        for served in self._machines:
            self._add(served)

    def _add(self, served: ServedMachine) -> None:
        name, detector = served.name, served.detector
        self._waveforms[name] = waveforms = Waveforms(len(self._machines))
        self._alarms.append(alarms := Alarms(len(self._machines), has_truth=not served.monitor))
        if served.monitor:
            parts = [served.monitor, waveforms, alarms]
        else:
            parts = [Publisher(), waveforms, Control(served.operator, served.scenarios), alarms]
            parts += [Companion(self._server.get_application_uri()), *filter(None, [detector])]
        branch = Branch(name, bool(detector), parts, self._space, self.history, self.emit)
        self.branches[name] = branch
        branch.declare(served.machine)
        methods = (node for node in branch.nodes.values() if isinstance(node, Method))
        self._declarations |= {each.declaration: each for each in methods if each.declaration}

    def take(self, name: str, update: Update | Block, run: RunState) -> None:
        """`run` is the machine's state after the update."""
        if isinstance(update, Block):
            self._waveforms[name].add(update, run.number)
        else:
            self.branches[name].take(update, run)

    async def watch_for_stalls(self) -> None:
        while True:
            await asyncio.sleep(_WATCH_INTERVAL)
            for branch in self.branches.values():
                branch.check_for_a_stall()

    def may_read(self, node: ua.NodeId, role: Role) -> bool:
        branch, path = self._locate(node)
        if role == "operator" or not (branch and branch.operator_only):
            return True
        # What has gone or is yet to come is withheld too: a watcher would see it come back.
        found = branch.nodes.get(path)
        return isinstance(found, Folder) or bool(found and found.public)

    def may_write(self, node: ua.NodeId, role: Role) -> bool:
        found = self._node(node)
        return role == "operator" and isinstance(found, Variable) and bool(found.write)

    def may_call(self, method: ua.NodeId, role: Role) -> bool:
        found = self._declarations.get(method) or self._node(method)
        return isinstance(found, Method) and role in found.roles and self.may_read(method, role)

    def watch(
        self, node: ua.NodeId, on_change: Callable[[ua.DataValue], None]
    ) -> Callable[[], None] | None:
        if not (value := self._value(node)):
            return None
        value.read()
        value.watchers.append(on_change)
        return partial(value.watchers.remove, on_change)

    def listen(self, on_event: Callable[[Event], None]) -> Callable[[], None]:
        self._listeners.append(on_event)
        return partial(self._listeners.remove, on_event)

    def retained(self) -> Iterator[Event]:
        for alarms in self._alarms:
            yield from alarms.retained()

    def emit(self, event: Event) -> None:
        self.history.add_event(event)
        for listener in tuple(self._listeners):
            listener(event)

    async def write(self, item: ua.WriteValue, caller: Caller) -> ua.StatusCode:
        found, aspace = self._node(item.NodeId), self._server.iserver.aspace
        if item.NodeId not in aspace:
            return ua.StatusCode(Codes.BadNodeIdUnknown)
        if item.AttributeId not in aspace[item.NodeId].attributes:
            return ua.StatusCode(Codes.BadAttributeIdInvalid)
        is_a_setpoint = isinstance(found, Variable) and found.write
        if not is_a_setpoint or item.AttributeId != ua.AttributeIds.Value:
            return ua.StatusCode(Codes.BadNotWritable)
        if not self.may_write(item.NodeId, caller.role):
            return ua.StatusCode(Codes.BadUserAccessDenied)
        assert isinstance(found, Variable)
        return await commands.write(found, item)

    async def call(self, request: ua.CallMethodRequest, caller: Caller) -> ua.CallMethodResult:
        declared = self._declarations.get(request.MethodId)
        if not self._node(request.ObjectId):
            if declared:  # as Part 9 says of a condition's methods
                return ua.CallMethodResult(ua.StatusCode(Codes.BadNodeIdInvalid))
            if request.ObjectId not in self._server.iserver.aspace:
                return ua.CallMethodResult(ua.StatusCode(Codes.BadNodeIdUnknown))
        branch, path = self._locate(request.ObjectId)
        if declared:
            found = branch.nodes.get(f"{path}.{declared.name}") if branch else None
        else:
            found = self._node(request.MethodId)
        is_its_own = branch and found and branch.nodes.get(f"{path}.{found.name}") is found
        if not (branch and isinstance(found, Method) and is_its_own):
            return ua.CallMethodResult(ua.StatusCode(Codes.BadMethodInvalid))
        if not self.may_call(branch.id(found.path), caller.role):
            return ua.CallMethodResult(ua.StatusCode(Codes.BadUserAccessDenied))
        return await commands.call(found, request.InputArguments or (), caller)

    def read_history(
        self, request: ua.HistoryReadParameters, role: Role
    ) -> list[ua.HistoryReadResult]:
        return self.history.read(request, role, partial(self.may_read, role=role))

    def _locate(self, node: ua.NodeId) -> tuple[Branch | None, str]:
        if node.NamespaceIndex != NAMESPACE_INDEX or not isinstance(node.Identifier, str):
            return None, ""
        name, _, path = node.Identifier.partition(".")
        return self.branches.get(name), path

    def _node(self, node: ua.NodeId) -> Node | None:
        branch, path = self._locate(node)
        return branch.nodes.get(path) if branch else None

    def _value(self, node: ua.NodeId) -> Value | None:
        branch, path = self._locate(node)
        return branch.values.get(path) if branch else None

    def _read(self, node: ua.NodeId) -> ua.DataValue:
        value = self._value(node)
        assert value
        return value.read()
