"""What the OPC UA services need of the nodes: values, events, methods and who may use them."""

import uuid
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, Protocol

from asyncua import ua

Role = Literal["anonymous", "detector", "operator"]
SERVER = ua.NodeId(ua.ObjectIds.Server)
CONDITION_ID = ""
"""The field that a select clause with no browse path asks for."""


@dataclass(frozen=True, slots=True)
class Caller:
    role: Role
    session: ua.NodeId


@dataclass(frozen=True, slots=True)
class Event:
    fields: Mapping[str, ua.Variant]
    """By the names of their browse path, such as `Message` or `ActiveState/Id`."""
    notifiers: tuple[ua.NodeId, ...] = (SERVER,)
    operator_only: bool = False

    @property
    def type(self) -> ua.NodeId:
        return self.fields["EventType"].Value

    @property
    def time(self) -> datetime:
        return self.fields["Time"].Value

    def reaches(self, notifier: ua.NodeId, role: Role) -> bool:
        return notifier in self.notifiers and (role == "operator" or not self.operator_only)


def base_fields(
    type: ua.NodeId,
    source: ua.NodeId,
    source_name: str,
    message: str,
    severity: int,
    time: datetime | None = None,
) -> dict[str, ua.Variant]:
    """Return the fields that every event has."""
    now, types = datetime.now(UTC), ua.VariantType
    return {
        "EventId": ua.Variant(uuid.uuid4().bytes, types.ByteString),
        "EventType": ua.Variant(type, types.NodeId),
        "SourceNode": ua.Variant(source, types.NodeId),
        "SourceName": ua.Variant(source_name, types.String),
        "Time": ua.Variant(time or now, types.DateTime),
        "ReceiveTime": ua.Variant(now, types.DateTime),
        "Message": ua.Variant(ua.LocalizedText(message), types.LocalizedText),
        "Severity": ua.Variant(severity, types.UInt16),
    }


class Model(Protocol):
    """It answers for any node, the standard ones too. Nothing that it hands out may be changed."""

    def may_read(self, node: ua.NodeId, role: Role) -> bool:
        """Of the value, whether read or monitored. The other attributes tell no secret."""

    def may_write(self, node: ua.NodeId, role: Role) -> bool: ...

    def may_call(self, method: ua.NodeId, role: Role) -> bool: ...

    def watch(
        self, node: ua.NodeId, on_change: Callable[[ua.DataValue], None]
    ) -> Callable[[], None] | None:
        """Tell of each later change of a value, and return what ends that.

        Returns None for a node that tells of no change, and so must be sampled.
        """

    def listen(self, on_event: Callable[[Event], None]) -> Callable[[], None]:
        """Tell of each later event, and return what ends that."""

    def retained(self) -> Iterable[Event]:
        """Return the last event of each condition that ConditionRefresh must send again."""

    def emit(self, event: Event) -> None: ...

    async def write(self, item: ua.WriteValue, caller: Caller) -> ua.StatusCode: ...

    async def call(self, request: ua.CallMethodRequest, caller: Caller) -> ua.CallMethodResult: ...

    def read_history(
        self, request: ua.HistoryReadParameters, role: Role
    ) -> list[ua.HistoryReadResult]: ...
