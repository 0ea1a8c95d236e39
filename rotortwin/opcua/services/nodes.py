"""The nodes as one user may see them, for Read and for monitored items alike."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from asyncua import ua
from asyncua.common.utils import ServiceError

from rotortwin.opcua.model import Model, Role
from rotortwin.opcua.services.encoding import Sample
from rotortwin.opcua.services.hierarchy import hierarchy_of
from rotortwin.opcua.services.index_range import Range, parse_range, part_of
from rotortwin.opcua.services.ticker import SharedTickers

Attribute, Codes = ua.AttributeIds, ua.StatusCodes
Watcher = Callable[[ua.DataValue, Sample], None]
SERVER_METHODS = {
    ua.NodeId(ua.ObjectIds.Server_GetMonitoredItems),
    ua.NodeId(ua.ObjectIds.Server_ResendData),
    ua.NodeId(ua.ObjectIds.ConditionType_ConditionRefresh),
    ua.NodeId(ua.ObjectIds.ConditionType_ConditionRefresh2),
}
"""Any user may call these, on the session's own subscriptions."""

_READING = ua.AccessLevel.CurrentRead.mask | ua.AccessLevel.HistoryRead.mask
_WRITING = ua.AccessLevel.CurrentWrite.mask
_BINARY = ua.QualifiedName("Default Binary")
_ENCODINGS = (_BINARY, ua.QualifiedName("Default XML"), ua.QualifiedName("Default JSON"))
_DENIED = ua.DataValue(StatusCode=ua.StatusCode(Codes.BadUserAccessDenied))


def narrowed(data: ua.DataValue, part: Range) -> ua.DataValue:
    if not part or data.StatusCode.is_bad():
        return data
    if selected := part_of(data.Value, part):
        return replace(data, Value=selected)
    return replace(data, Value=None, StatusCode=ua.StatusCode(Codes.BadIndexRangeNoData))


class Nodes:
    def __init__(self, aspace: Any, model: Model) -> None:
        self.aspace = aspace
        self.model = model
        self.tickers = SharedTickers()
        self._watchers: dict[tuple[ua.NodeId, Role], dict[Watcher, None]] = {}
        self._endings: dict[tuple[ua.NodeId, Role], Callable[[], None]] = {}

    def check(self, asked: ua.ReadValueId) -> Range:
        """Raise the status of what cannot be read by anybody, or return its index range."""
        if not (node := self.aspace.get(asked.NodeId)):
            raise ServiceError(Codes.BadNodeIdUnknown)
        if asked.AttributeId not in node.attributes:
            raise ServiceError(Codes.BadAttributeIdInvalid)
        if asked.DataEncoding.Name:
            structured = self.holds(asked.NodeId, ua.ObjectIds.Structure)
            is_value = asked.AttributeId == Attribute.Value
            if not (structured and is_value and asked.DataEncoding in _ENCODINGS):
                raise ServiceError(Codes.BadDataEncodingInvalid)
            if asked.DataEncoding != _BINARY:
                raise ServiceError(Codes.BadDataEncodingUnsupported)
        return parse_range(asked.IndexRange)

    def read(self, node: ua.NodeId, attribute: int, role: Role) -> ua.DataValue:
        if attribute == Attribute.Value:
            allowed = self.model.may_read(node, role)
            return self.aspace.read_attribute_value(node, attribute) if allowed else _DENIED
        data = self.aspace.read_attribute_value(node, attribute)
        value = data.Value
        if data.StatusCode.is_good() and attribute == Attribute.UserAccessLevel:
            level = self.attribute(node, Attribute.AccessLevel)
            level &= ~0 if self.model.may_read(node, role) else ~_READING
            level &= ~0 if self.model.may_write(node, role) else ~_WRITING
            value = ua.Variant(level, ua.VariantType.Byte)
        elif data.StatusCode.is_good() and attribute == Attribute.UserExecutable:
            value = ua.Variant(node in SERVER_METHODS or self.model.may_call(node, role))
        # Only a value has a source timestamp.
        return ua.DataValue(value, data.StatusCode)

    def attribute(self, node: ua.NodeId, attribute: int) -> Any:
        """Return any attribute but the value, or None if the node has no such attribute."""
        return self.aspace.read_attribute_value(node, attribute).Value.Value

    def holds(self, node: ua.NodeId, data_type: int) -> bool:
        declared = self.attribute(node, Attribute.DataType)
        return hierarchy_of(self.aspace).is_a(declared, ua.NodeId(data_type))

    def child(self, node: ua.NodeId, name: str) -> ua.NodeId | None:
        references = self.aspace[node].references if node in self.aspace else ()
        found = (r.NodeId for r in references if r.IsForward and r.BrowseName.Name == name)
        return next(found, None)

    def watch(self, node: ua.NodeId, role: Role, watcher: Watcher) -> Callable[[], None] | None:
        """As the model's, but a change is encoded once for all watchers in one role."""
        if (key := (node, role)) not in self._watchers:
            if not (ending := self.model.watch(node, partial(self._tell, node, role))):
                return None
            self._watchers[key], self._endings[key] = {}, ending
        self._watchers[key][watcher] = None
        return partial(self._unwatch, key, watcher)

    def _tell(self, node: ua.NodeId, role: Role, data: ua.DataValue) -> None:
        if not self.model.may_read(node, role):
            data = _DENIED
        sample = Sample.of(data)
        for watcher in self._watchers[node, role]:
            watcher(data, sample)

    def _unwatch(self, key: tuple[ua.NodeId, Role], watcher: Watcher) -> None:
        del self._watchers[key][watcher]
        if not self._watchers[key]:
            del self._watchers[key]
            self._endings.pop(key)()
