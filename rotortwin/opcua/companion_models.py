"""The nodes that we use of the DI and Machinery companion models, by their published ids."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from asyncua import Server, ua

from rotortwin.opcua.nodes import NAMESPACE_INDEX, Type, as_id

Ids = ua.ObjectIds


@dataclass(frozen=True)
class PublishedModel:
    uri: str
    version: str
    published: datetime
    index: int

    def id(self, number: int) -> ua.NodeId:
        return ua.NodeId(number, self.index)

    def name(self, name: str) -> ua.QualifiedName:
        return ua.QualifiedName(name, self.index)


DI = PublishedModel(
    "http://opcfoundation.org/UA/DI/",
    "1.05.0",
    datetime(2025, 11, 15, tzinfo=UTC),
    NAMESPACE_INDEX + 1,
)
MACHINERY = PublishedModel(
    "http://opcfoundation.org/UA/Machinery/",
    "1.04.1",
    datetime(2026, 1, 1, tzinfo=UTC),
    NAMESPACE_INDEX + 2,
)
MODELS = (DI, MACHINERY)

MACHINES = MACHINERY.id(1001)
IDENTIFICATION_TYPE = MACHINERY.id(1012)
HEALTH_INTERFACE = DI.id(15051)
HEALTH_TYPE = DI.id(6244)
HEALTH_STATES = ("NORMAL", "FAILURE", "CHECK_FUNCTION", "OFF_SPEC", "MAINTENANCE_REQUIRED")
"""NAMUR NE 107, in the order of their numbers."""

_MANDATORY, _OPTIONAL = Ids.ModellingRule_Mandatory, Ids.ModellingRule_Optional
_READ = ua.AccessLevel.CurrentRead.mask


async def add_companion_models(server: Server) -> None:
    for model in MODELS:
        index = await server.register_namespace(model.uri)
        assert index == model.index
    space = _Declarer(server)
    _add_metadata(space, DI, 15001, (15002, 15003, 15004, 15005, 15006, 15007, 15008))
    _add_metadata(space, MACHINERY, 5001, (6033, 6034, 6032, 6031, 6035, 6036, 6037))
    _add_health(space)
    _add_identification(space)
    attributes = ua.ObjectAttributes(EventNotifier=1 << ua.EventNotifier.SubscribeToEvents)
    name = MACHINERY.name("Machines")
    space.add(Ids.ObjectsFolder, Ids.Organizes, MACHINES, name, attributes, Ids.FolderType)


def _add_metadata(
    space: "_Declarer", model: PublishedModel, number: int, properties: tuple[int, ...]
) -> None:
    parent, name, definition = model.id(number), model.name(model.uri), Ids.NamespaceMetadataType
    attributes = ua.ObjectAttributes()
    space.add(Ids.Server_Namespaces, Ids.HasComponent, parent, name, attributes, definition)
    values = (
        ("NamespaceUri", Ids.String, ua.Variant(model.uri)),
        ("NamespaceVersion", Ids.String, ua.Variant(model.version)),
        ("NamespacePublicationDate", Ids.DateTime, ua.Variant(model.published)),
        ("IsNamespaceSubset", Ids.Boolean, ua.Variant(True)),
        ("StaticNodeIdTypes", Ids.IdType, ua.Variant([int(ua.IdType.Numeric)], Type.Int32)),
        ("StaticNumericNodeIdRange", Ids.NumericRange, ua.Variant([], Type.String)),
        ("StaticStringNodeIdPattern", Ids.String, ua.Variant("")),
    )
    for own, (text, data_type, value) in zip(properties, values, strict=True):
        space.variable(parent, model.id(own), ua.QualifiedName(text), data_type, value=value)


def _add_health(space: "_Declarer") -> None:
    texts = list(map(ua.LocalizedText, HEALTH_STATES))
    fields = [ua.EnumField(n, text, Name=text.Text) for n, text in enumerate(texts)]
    attributes = ua.DataTypeAttributes(IsAbstract=False)
    attributes.DataTypeDefinition = ua.EnumDefinition(fields)
    name = DI.name("DeviceHealthEnumeration")
    space.add(Ids.Enumeration, Ids.HasSubtype, HEALTH_TYPE, name, attributes)
    name, value = ua.QualifiedName("EnumStrings"), ua.Variant(texts, Type.LocalizedText)
    space.variable(HEALTH_TYPE, DI.id(6450), name, Ids.LocalizedText, value=value)
    space.object_type(Ids.BaseInterfaceType, HEALTH_INTERFACE, DI.name("IDeviceHealthType"), True)
    name = DI.name("DeviceHealth")
    space.variable(HEALTH_INTERFACE, DI.id(15052), name, HEALTH_TYPE, _OPTIONAL, is_property=False)


def _add_identification(space: "_Declarer") -> None:
    group, item, machine = DI.id(1005), MACHINERY.id(1004), IDENTIFICATION_TYPE
    space.object_type(Ids.FolderType, group, DI.name("FunctionalGroupType"), False)
    space.object_type(group, item, MACHINERY.name("MachineryItemIdentificationType"), True)
    space.object_type(item, machine, MACHINERY.name("MachineIdentificationType"), False)
    for parent, number, name, data_type, rule in (
        (item, 6002, "Manufacturer", Ids.LocalizedText, _MANDATORY),
        (item, 6003, "SerialNumber", Ids.String, _MANDATORY),
        (item, 6008, "Model", Ids.LocalizedText, _OPTIONAL),
        (item, 6011, "SoftwareRevision", Ids.String, _OPTIONAL),
        (machine, 6015, "ProductInstanceUri", Ids.String, _MANDATORY),
    ):
        space.variable(parent, MACHINERY.id(number), DI.name(name), data_type, rule)
    default, value = ua.QualifiedName("DefaultInstanceBrowseName"), DI.name("Identification")
    space.variable(machine, MACHINERY.id(6030), default, Ids.QualifiedName, value=ua.Variant(value))


class _Declarer:
    _CLASSES = (
        (ua.ObjectAttributes, ua.NodeClass.Object),
        (ua.ObjectTypeAttributes, ua.NodeClass.ObjectType),
        (ua.DataTypeAttributes, ua.NodeClass.DataType),
        (ua.VariableAttributes, ua.NodeClass.Variable),
    )

    def __init__(self, server: Server) -> None:
        self._service = server.iserver.node_mgt_service

    def add(
        self,
        parent: int | ua.NodeId,
        reference: int,
        id: ua.NodeId,
        name: ua.QualifiedName,
        attributes: Any,
        definition: int = Ids.Null,
    ) -> None:
        attributes.DisplayName = ua.LocalizedText(name.Name)
        its_class = dict(self._CLASSES)[type(attributes)]
        item = ua.AddNodesItem(
            as_id(parent), as_id(reference), id, name, its_class, attributes, as_id(definition)
        )
        self._service.add_nodes([item])[0].StatusCode.check()

    def object_type(
        self, parent: int | ua.NodeId, id: ua.NodeId, name: ua.QualifiedName, abstract: bool
    ) -> None:
        self.add(parent, Ids.HasSubtype, id, name, ua.ObjectTypeAttributes(IsAbstract=abstract))

    def variable(
        self,
        parent: ua.NodeId,
        id: ua.NodeId,
        name: ua.QualifiedName,
        data_type: int | ua.NodeId,
        rule: int | None = None,
        value: ua.Variant | None = None,
        is_property: bool = True,
    ) -> None:
        is_array = bool(value and value.is_array)
        attributes = ua.VariableAttributes(
            Value=value or ua.Variant(),
            DataType=as_id(data_type),
            ValueRank=1 if is_array else -1,
            ArrayDimensions=[0] if is_array else None,
            AccessLevel=_READ,
            UserAccessLevel=_READ,
        )
        if is_property:
            self.add(parent, Ids.HasProperty, id, name, attributes, Ids.PropertyType)
        else:
            self.add(parent, Ids.HasComponent, id, name, attributes, Ids.BaseDataVariableType)
        if rule:
            item = ua.AddReferencesItem(
                id, as_id(Ids.HasModellingRule), True, TargetNodeId=as_id(rule)
            )
            self._service.add_references([item])[0].check()
