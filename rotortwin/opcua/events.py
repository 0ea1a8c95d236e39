"""The twin's event types."""

from collections.abc import Mapping

from asyncua import Node, Server, ua

from rotortwin.opcua.nodes import NAMESPACE_INDEX, node_id

BASE_TYPE = "TwinEventType"
EVENT_TYPES = {
    "FaultInjectedEventType": "A fault has begun.",
    "FaultClearedEventType": "A fault has ended.",
    "VerdictEventType": "The board has changed its verdict.",
    "MachineEventType": "The machine has had a touchdown or a stall.",
    "TripEventType": "The board has tripped the machine.",
    "RecloseEventType": "The contactor has closed again after a trip.",
    "RunStartedEventType": "A run has begun.",
    "RunEndedEventType": "A run has ended.",
    "CommandEventType": "The operator has called a method, or written a setpoint.",
    "BenchEventType": "The board has reset, or the host has stalled.",
}
_OWN_FIELDS = {
    "Label": (ua.Variant(""), "The fault, verdict, finding, scenario, outcome or the like."),
    "MachineTime": (ua.Variant(0.0), "When, in seconds of the run's machine time."),
}
LOW, INFO, WARNING, ALARM = 50, 100, 500, 800


async def add_event_types(server: Server) -> None:
    meaning = "Something has happened to the twin."
    await add_type_family(server.nodes.base_event_type, BASE_TYPE, meaning, EVENT_TYPES)
    await server.nodes.server.set_event_notifier(
        [ua.EventNotifier.SubscribeToEvents, ua.EventNotifier.HistoryRead]
    )


async def add_type_family(
    parent: Node, base_name: str, base_meaning: str, subtypes: Mapping[str, str]
) -> None:
    """Add a type with the twin's own fields, and its subtypes, by name and meaning."""

    async def describe(node: Node, meaning: str) -> None:
        text = ua.DataValue(ua.Variant(ua.LocalizedText(meaning)))
        await node.write_attribute(ua.AttributeIds.Description, text)

    def named(path: str) -> tuple[ua.NodeId, ua.QualifiedName]:
        return node_id(path), ua.QualifiedName(path.rpartition(".")[2], NAMESPACE_INDEX)

    base = await parent.add_object_type(*named(base_name))
    await describe(base, base_meaning)
    for name, (empty, meaning) in _OWN_FIELDS.items():
        own_field = await base.add_property(*named(f"{base_name}.{name}"), empty)
        await own_field.set_modelling_rule(True)
        await describe(own_field, meaning)
    for name, meaning in subtypes.items():
        await describe(await base.add_object_type(*named(name)), meaning)
