"""One alarm as clients see it: the fields of its events, and its nodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from asyncua import ua

from rotortwin.opcua.branch import Branch
from rotortwin.opcua.commands import Refusal
from rotortwin.opcua.condition import Condition
from rotortwin.opcua.model import CONDITION_ID, Caller, Event
from rotortwin.opcua.nodes import (
    Argument,
    Folder,
    Link,
    Method,
    Node,
    Type,
    Variable,
    node_id,
    standard_name,
)

Ids = ua.ObjectIds
HAS_CONDITION = ua.NodeId(Ids.HasCondition)

_DISABLED = ua.StatusCode(ua.StatusCodes.BadConditionDisabled)
_STATE, _STAMPED = Ids.TwoStateVariableType, Ids.ConditionVariableType


class _Field(NamedTuple):
    type: Type
    meaning: str
    definition: int = Ids.PropertyType


_TIME = _Field(Type.DateTime, "When it last changed.")
_ID = _Field(Type.Boolean, "The state, as true or false.")
# A disabled condition keeps these, and has no others.
_LASTING = {
    "EventId": _Field(Type.ByteString, "Of its latest event."),
    "EventType": _Field(Type.NodeId, "Its type."),
    "SourceNode": _Field(Type.NodeId, "What it is about."),
    "SourceName": _Field(Type.String, "What it is about."),
    "Time": _Field(Type.DateTime, "Of its latest event."),
    "ReceiveTime": _Field(Type.DateTime, "When the server learnt of that."),
    "Message": _Field(Type.LocalizedText, "Its state, in words."),
    "Severity": _Field(Type.UInt16, "By the fault's category, up to 1000."),
    "Label": _Field(Type.String, "The faults or the verdict that it is about, or last was."),
    "MachineTime": _Field(Type.Double, "Of its latest event, in seconds of the run."),
    "ConditionClassId": _Field(Type.NodeId, "Whom it concerns."),
    "ConditionClassName": _Field(Type.LocalizedText, "Whom it concerns."),
    "ConditionName": _Field(Type.String, "Its name."),
    "BranchId": _Field(Type.NodeId, "Always null: it has no branches."),
    "Retain": _Field(Type.Boolean, "It is active, or waits for an acknowledgement."),
    "EnabledState": _Field(Type.LocalizedText, "Enabled or Disabled.", _STATE),
    "EnabledState/Id": _ID,
    "EnabledState/TransitionTime": _TIME,
}
_FIELDS = _LASTING | {
    "ActiveState": _Field(Type.LocalizedText, "Active or Inactive.", _STATE),
    "ActiveState/Id": _ID,
    "ActiveState/TransitionTime": _TIME,
    "ActiveState/EffectiveDisplayName": _Field(Type.LocalizedText, "Active or Inactive."),
    "AckedState": _Field(Type.LocalizedText, "Acknowledged or Unacknowledged.", _STATE),
    "AckedState/Id": _ID,
    "AckedState/TransitionTime": _TIME,
    "Quality": _Field(Type.StatusCode, "Whether its input can be trusted.", _STAMPED),
    "Quality/SourceTimestamp": _TIME,
    "LastSeverity": _Field(Type.UInt16, "The severity before this one.", _STAMPED),
    "LastSeverity/SourceTimestamp": _TIME,
    "Comment": _Field(Type.LocalizedText, "The operator's latest comment.", _STAMPED),
    "Comment/SourceTimestamp": _TIME,
    "ClientUserId": _Field(Type.String, "Who made that comment."),
    "InputNode": _Field(Type.NodeId, "The variable that it follows."),
    "SuppressedOrShelved": _Field(Type.Boolean, "Always false."),
}
_OWN_FIELDS = ("Label", "MachineTime")
_SUBSTATES = ("ActiveState", "AckedState")
_COMMENTED = (
    Argument("EventId", Type.ByteString, "Of an event since the alarm last came."),
    Argument("Comment", Type.LocalizedText, "A null one keeps the comment that is there."),
)
_METHODS = {
    "Acknowledge": ("Say that the alarm has been seen.", _COMMENTED),
    "AddComment": ("Replace its comment.", _COMMENTED),
    "Disable": ("Have it send no events.", ()),
    "Enable": ("Have it follow its input again.", ()),
}


@dataclass(frozen=True)
class Subject:
    """What an alarm is about. The paths lead from the machine."""

    path: str
    meaning: str
    type: str
    source: str
    input: str
    messages: tuple[str, str]
    """While it is active, and afterwards, with `{}` for the label."""
    is_of_process: bool = False
    """It concerns those who run the plant, and not those who maintain the machine."""


class Alarm:
    def __init__(self, branch: Branch, subject: Subject, severity: int) -> None:
        self.subject = subject
        self.condition = Condition(severity)
        self._branch = branch
        self._machine_time = 0.0
        self._received = self.condition.time
        self._fields: dict[str, ua.Variant] | None = None
        self._variables: list[str] = []

    def nodes(self, exposed: bool) -> Iterator[Node]:
        """An alarm that is not exposed has only its id, and the methods of its type."""
        subject, self._variables = self.subject, []
        links = (Link(HAS_CONDITION, subject.source, forward=False),)
        type = node_id(subject.type)
        yield Folder(subject.path, subject.meaning, type, links=links, hidden=not exposed)
        for name, (meaning, arguments) in _METHODS.items():
            method = self._method(name, meaning, arguments, exposed)
            yield from method.nodes() if exposed else [method]
        for name in _FIELDS if exposed else ():
            self._variables.append((variable := self._variable(name)).path)
            yield variable

    def changed(self, is_an_event: bool, machine_time: float, received: datetime) -> None:
        self._fields = None
        if is_an_event:
            self._machine_time, self._received = machine_time, received
        self._branch.refresh(*self._variables)
        if is_an_event:
            self._branch.emit(self.fields)

    @property
    def event(self) -> Event:
        """The latest, as long as the alarm is retained."""
        return self._branch.event(self.fields)

    @property
    def fields(self) -> dict[str, ua.Variant]:
        if self._fields is None:
            values = self._values()
            kept = _FIELDS if self.condition.enabled.value else _LASTING
            self._fields = {name: ua.Variant(values[name], kept[name].type) for name in kept}
            self._fields[CONDITION_ID] = ua.Variant(self._branch.id(self.subject.path))
        return self._fields

    def _values(self) -> dict[str, Any]:
        now, subject, locate = self.condition, self.subject, self._branch.id
        its_class = f"{'Process' if subject.is_of_process else 'Maintenance'}ConditionClassType"
        values = {
            "EventId": now.event_id,
            "EventType": node_id(subject.type),
            "SourceNode": locate(subject.source),
            "SourceName": locate(subject.source).Identifier,
            "Time": now.time,
            "ReceiveTime": self._received,
            "Message": ua.LocalizedText(self._message()),
            "Severity": now.severity,
            "Label": "+".join(now.labels),
            "MachineTime": float(self._machine_time),
            "ConditionClassId": ua.NodeId(getattr(Ids, its_class)),
            "ConditionClassName": ua.LocalizedText(its_class),
            "ConditionName": subject.path.rpartition(".")[2],
            "BranchId": ua.NodeId(),
            "Retain": now.retain,
            "ClientUserId": now.user,
            "InputNode": locate(subject.input),
            "SuppressedOrShelved": False,
        }
        for name, state, words in (
            ("EnabledState", now.enabled, ("Disabled", "Enabled")),
            ("ActiveState", now.active, ("Inactive", "Active")),
            ("AckedState", now.acked, ("Unacknowledged", "Acknowledged")),
        ):
            values[name] = ua.LocalizedText(words[state.value], "en")
            values |= {f"{name}/Id": state.value, f"{name}/TransitionTime": state.time}
        values["ActiveState/EffectiveDisplayName"] = values["ActiveState"]
        stamped = {
            "Quality": now.quality,
            "LastSeverity": now.last_severity,
            "Comment": now.comment,
        }
        for name, each in stamped.items():
            values |= {name: each.value, f"{name}/SourceTimestamp": each.time}
        return values

    def _message(self) -> str:
        now, (active, gone) = self.condition, self.subject.messages
        if not now.enabled.value:
            return "The alarm is disabled."
        if not now.labels:
            return "There has been no alarm."
        message = (active if now.active.value else gone).format("+".join(now.labels))
        is_held = now.active.value and now.quality.value.is_bad()
        return f"{message} Nothing has been heard since." if is_held else message

    def _variable(self, name: str) -> Variable:
        field, at = _FIELDS[name], self.subject.path
        path = f"{at}.{name.replace('/', '.')}"
        above = Link(ua.NodeId(Ids.HasTrueSubState), f"{at}.EnabledState", forward=False)
        return Variable(
            path,
            field.meaning,
            field.type,
            lambda _: self.fields.get(name, _DISABLED),
            "told",
            definition=field.definition,
            data_type=Ids.UtcTime if field.type == Type.DateTime else None,
            browse_name=None if name in _OWN_FIELDS else standard_name(path),
            links=(above,) if name in _SUBSTATES else (),
        )

    def _method(
        self, name: str, meaning: str, arguments: tuple[Argument, ...], exposed: bool
    ) -> Method:
        path = f"{self.subject.path}.{name}"
        owner = "AcknowledgeableConditionType" if name == "Acknowledge" else "ConditionType"
        return Method(
            path,
            meaning,
            arguments,
            partial(self._call, name),
            declaration=ua.NodeId(getattr(Ids, f"{owner}_{name}")),
            browse_name=standard_name(path),
            hidden=not exposed,
        )

    async def _call(self, name: str, caller: Caller, *arguments: Any) -> Sequence[Any]:
        now = self.condition
        if arguments:
            act = now.acknowledge if name == "Acknowledge" else now.add_comment
            status = act(arguments[0], arguments[1] or ua.LocalizedText(), caller.role)
        else:
            status = now.enable() if name == "Enable" else now.disable()
        if status != ua.StatusCodes.Good:
            raise Refusal(status, ua.StatusCode(status).doc)
        self.changed(True, self._branch.view.run.time, now.time)
        return ()
