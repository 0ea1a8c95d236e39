"""The Server object (Part 5, 6.3): it holds the real limits, and nothing that is not there."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from asyncua import ua

from rotortwin.opcua.services import limits

Ids, Type, Value = ua.ObjectIds, ua.VariantType, ua.AttributeIds.Value
_CHILD_REFERENCES = {ua.NodeId(each) for each in (Ids.HasProperty, Ids.HasComponent, Ids.Organizes)}

_CAPABILITIES = {
    "MaxArrayLength": limits.VALUE_LENGTH,
    "MaxStringLength": limits.VALUE_LENGTH,
    "MaxByteStringLength": limits.VALUE_LENGTH,
    "MaxSessions": limits.SESSIONS,
    "MaxSubscriptions": limits.SUBSCRIPTIONS,
    "MaxSubscriptionsPerSession": limits.SUBSCRIPTIONS_PER_SESSION,
    "MaxMonitoredItems": limits.ITEMS,
    "MaxMonitoredItemsPerSubscription": limits.ITEMS_PER_SESSION,
    "MaxMonitoredItemsQueueSize": limits.QUEUE_SIZE,
    "MaxSelectClauseParameters": limits.SELECT_CLAUSES,
    "MaxWhereClauseParameters": limits.WHERE_OPERANDS,
    "OperationLimits_MaxNodesPerRead": limits.NODES_PER_READ,
    "OperationLimits_MaxNodesPerWrite": limits.NODES_PER_WRITE,
    "OperationLimits_MaxNodesPerMethodCall": limits.METHODS_PER_CALL,
    "OperationLimits_MaxNodesPerBrowse": limits.NODES_PER_BROWSE,
    "OperationLimits_MaxNodesPerRegisterNodes": limits.NODES_PER_REGISTER,
    "OperationLimits_MaxNodesPerTranslateBrowsePathsToNodeIds": limits.PATHS_PER_TRANSLATE,
    "OperationLimits_MaxNodesPerHistoryReadData": limits.NODES_PER_VALUE_HISTORY,
    "OperationLimits_MaxNodesPerHistoryReadEvents": limits.NODES_PER_EVENT_HISTORY,
    "OperationLimits_MaxMonitoredItemsPerCall": limits.ITEMS_PER_SESSION,
}
_NO_HISTORY_UPDATES = (
    "InsertData ReplaceData UpdateData DeleteRaw DeleteAtTime InsertEvent ReplaceEvent "
    "UpdateEvent DeleteEvent InsertAnnotation"
)
_UNSUPPORTED = {
    Ids.Server: "UrisVersion LocalTime EstimatedReturnTime SetSubscriptionDurable "
    "RequestServerStateChange Dictionaries Quantities DefaultHAConfiguration "
    "DefaultHEConfiguration ServerConfiguration PublishSubscribe Resources ServerLog",
    Ids.Server_ServerCapabilities: "RoleSet",
    Ids.Server_ServerCapabilities_OperationLimits: "MaxNodesPerNodeManagement "
    "MaxNodesPerHistoryUpdateData MaxNodesPerHistoryUpdateEvents",
    Ids.Server_ServerDiagnostics: "SamplingIntervalDiagnosticsArray",
    Ids.Server_ServerRedundancy: "RedundantServerArray",
    Ids.OPCUANamespaceMetadata: "DefaultRolePermissions DefaultUserRolePermissions "
    "DefaultAccessRestrictions",
}
"""Optional nodes, by their parent, that the library has and that would promise too much."""


def describe_server(aspace: Any, history_page: int) -> None:
    """`history_page` is the most values or events in one answer of HistoryRead."""
    for parent, names in _UNSUPPORTED.items():
        _remove(aspace, ua.NodeId(parent), names.split())
    for name, value in _values(history_page).items():
        _fix(aspace, ua.NodeId(getattr(Ids, name)), ua.DataValue(value))
    # As the standard has it while diagnostics are off.
    off = ua.DataValue(StatusCode=ua.StatusCode(ua.StatusCodes.BadNotReadable))
    for node in _below(aspace, ua.NodeId(Ids.Server_ServerDiagnostics)):
        is_flag = node.Identifier == Ids.Server_ServerDiagnostics_EnabledFlag
        if Value in aspace[node].attributes:
            _fix(aspace, node, ua.DataValue(False) if is_flag else off)


def keep_time(aspace: Any) -> None:
    """Have the status tell the time whenever it is read."""
    node = ua.NodeId(Ids.Server_ServerStatus)
    status = aspace.read_attribute_value(node, Value).Value.Value
    _tell(aspace, node, lambda now: replace(status, CurrentTime=now))
    _tell(aspace, ua.NodeId(Ids.Server_ServerStatus_CurrentTime), lambda now: now)


def _values(history_page: int) -> dict[str, ua.Variant]:
    capabilities = {name: ua.Variant(most, Type.UInt32) for name, most in _CAPABILITIES.items()} | {
        # No profile is claimed, as none has been certified.
        "ServerProfileArray": ua.Variant([], Type.String),
        "ConformanceUnits": ua.Variant([], Type.QualifiedName),
        "SoftwareCertificates": ua.Variant([], Type.ExtensionObject),
        "LocaleIdArray": ua.Variant(["en"], Type.String),
        "MinSupportedSampleRate": ua.Variant(limits.SAMPLING_INTERVAL_MS[0]),
        "MaxBrowseContinuationPoints": ua.Variant(limits.CONTINUATION_POINTS, Type.UInt16),
        # 0 is no limit: there is no Query, and history keeps nothing for a continuation point.
        "MaxQueryContinuationPoints": ua.Variant(0, Type.UInt16),
        "MaxHistoryContinuationPoints": ua.Variant(0, Type.UInt16),
    }
    history = {f"{name}Capability": ua.Variant(False) for name in _NO_HISTORY_UPDATES.split()} | {
        "AccessHistoryDataCapability": ua.Variant(True),
        "AccessHistoryEventsCapability": ua.Variant(True),
        "ServerTimestampSupported": ua.Variant(True),
        "MaxReturnDataValues": ua.Variant(history_page, Type.UInt32),
        "MaxReturnEventValues": ua.Variant(history_page, Type.UInt32),
    }
    return {
        **{f"Server_ServerCapabilities_{name}": value for name, value in capabilities.items()},
        **{f"HistoryServerCapabilities_{name}": value for name, value in history.items()},
        "Server_Auditing": ua.Variant(False),
        "Server_ServerStatus_SecondsTillShutdown": ua.Variant(0, Type.UInt32),
        "Server_ServerStatus_ShutdownReason": ua.Variant(ua.LocalizedText("")),
        "Server_ServerRedundancy_RedundancySupport": ua.Variant(0, Type.Int32),
        "OPCUANamespaceMetadata_StaticStringNodeIdPattern": ua.Variant(""),
    }


def _fix(aspace: Any, node: ua.NodeId, data: ua.DataValue) -> None:
    aspace[node].attributes[Value].value = replace(data, SourceTimestamp=datetime.now(UTC))


def _tell(aspace: Any, node: ua.NodeId, value_at: Callable[[datetime], Any]) -> None:
    def read(*_: Any) -> ua.DataValue:
        # Whole seconds, or every subscriber would be told the time at every sample.
        now = datetime.now(UTC).replace(microsecond=0)
        return ua.DataValue(ua.Variant(value_at(now)), SourceTimestamp=now)

    aspace.set_attribute_value_callback(node, Value, read).check()


def _children(aspace: Any, node: ua.NodeId) -> list[ua.ReferenceDescription]:
    references = aspace[node].references
    return [r for r in references if r.IsForward and r.ReferenceTypeId in _CHILD_REFERENCES]


def _below(aspace: Any, node: ua.NodeId) -> Iterator[ua.NodeId]:
    for child in _children(aspace, node):
        yield child.NodeId
        yield from _below(aspace, child.NodeId)


def _remove(aspace: Any, parent: ua.NodeId, names: list[str]) -> None:
    """The library's way would search the whole address space for each node."""
    tops = [each.NodeId for each in _children(aspace, parent) if each.BrowseName.Name in names]
    gone = {node for top in tops for node in (top, *_below(aspace, top))}
    neighbours = {each.NodeId for node in gone for each in aspace[node].references} | {parent}
    for node in neighbours - gone:
        references = aspace[node].references
        references[:] = [each for each in references if each.NodeId not in gone]
    for node in gone:
        del aspace[node]
