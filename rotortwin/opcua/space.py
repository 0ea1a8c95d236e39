"""Puts declared nodes into an asyncua server."""

from collections.abc import Callable
from typing import Any

from asyncua import Server, ua

from rotortwin.opcua.nodes import NAMESPACE_INDEX, Folder, Link, Method, Node, Variable, as_id

Ids = ua.ObjectIds
Locate = Callable[[str], ua.NodeId]
"""Returns the id of a path."""

_READ = ua.AccessLevel.CurrentRead.mask
_WRITE = ua.AccessLevel.CurrentWrite.mask
_HISTORY = ua.AccessLevel.HistoryRead.mask
_NOTIFIES = 1 << ua.EventNotifier.SubscribeToEvents | 1 << ua.EventNotifier.HistoryRead
_SCALAR, _ONE_DIMENSION = -1, 1
_INTERVALS_MS = {"run": 0.0, "slow": 1000.0, "fast": 100.0, "told": 0.0}
_OWN_ATTRIBUTES = (ua.AttributeIds.NodeId, ua.AttributeIds.Value)


class AddressSpace:
    def __init__(self, server: Server, value_of: Callable[[ua.NodeId], ua.DataValue]) -> None:
        self._aspace, self._service = server.iserver.aspace, server.iserver.node_mgt_service
        self._value_of = lambda node, _: value_of(node)
        self._shared: dict[tuple[int, str], Any] = {}

    def shrink(self) -> None:
        """Have the standard nodes share their attributes too. The machines' then fill the gaps."""
        for id in list(self._aspace.keys()):
            self._share_attributes(id)

    def add(self, node: Node, locate: Locate) -> None:
        id = locate(node.path)
        name = node.browse_name or ua.QualifiedName(
            id.Identifier.rpartition(".")[2], NAMESPACE_INDEX
        )
        texts = {
            "DisplayName": ua.LocalizedText(name.Name),
            "Description": ua.LocalizedText(node.meaning),
        }
        item = ua.AddNodesItem(*_place(node, locate), id, name)
        if isinstance(node, Folder):
            item.NodeClass, item.TypeDefinition = ua.NodeClass.Object, as_id(node.definition)
            notifier = _NOTIFIES if node.notifies else 0
            item.NodeAttributes = ua.ObjectAttributes(**texts, EventNotifier=notifier)
        elif isinstance(node, Method):
            item.NodeClass = ua.NodeClass.Method
            item.NodeAttributes = ua.MethodAttributes(**texts, Executable=True, UserExecutable=True)
        else:
            item.NodeClass, item.TypeDefinition = ua.NodeClass.Variable, as_id(node.definition)
            item.NodeAttributes = _variable_attributes(node, texts)
        self._service.add_nodes([item])[0].StatusCode.check()
        if isinstance(node, Variable):
            self._aspace.set_attribute_value_callback(id, ua.AttributeIds.Value, self._value_of)
        for link in node.links:
            target = _target(link, locate)
            for start, forward, end in ((id, link.forward, target), (target, not link.forward, id)):
                added = ua.AddReferencesItem(start, link.type, forward, TargetNodeId=end)
                self._service.add_references([added])[0].check()
        self._share_attributes(id)

    def describe(self, id: ua.NodeId, meaning: str) -> None:
        attributes, key = self._aspace[id].attributes, ua.AttributeIds.Description
        text = ua.DataValue(ua.Variant(ua.LocalizedText(meaning)))
        attributes[key] = type(attributes[key])(text)

    def delete(self, node: Node, locate: Locate) -> None:
        # Left to find the references itself, the library would search the whole address space.
        id = locate(node.path)
        inward = [(_target(link, locate), link.type, not link.forward) for link in node.links]
        for start, type, forward in ((*_place(node, locate), True), *inward):
            self._service.delete_references(
                [ua.DeleteReferencesItem(start, type, forward, id, False)]
            )
        del self._aspace[id]

    def _share_attributes(self, id: ua.NodeId) -> None:
        """Most are alike from node to node, and would take most of a plant's memory."""
        attributes = self._aspace[id].attributes
        for key, held in attributes.items():
            if key not in _OWN_ATTRIBUTES:
                attributes[key] = self._shared.setdefault((key, repr(held.value.Value.Value)), held)


def _target(link: Link, locate: Locate) -> ua.NodeId:
    return locate(link.target) if isinstance(link.target, str) else link.target


def _place(node: Node, locate: Locate) -> tuple[ua.NodeId, ua.NodeId]:
    """Return a node's parent, and the type of the reference from there."""
    if not node.path:
        return ua.NodeId(Ids.ObjectsFolder), ua.NodeId(Ids.Organizes)
    is_property = isinstance(node, Variable) and node.definition == Ids.PropertyType
    usual = ua.NodeId(Ids.HasProperty if is_property else Ids.HasComponent)
    return locate(node.path.rpartition(".")[0]), node.reference or usual


def _variable_attributes(variable: Variable, texts: dict[str, Any]) -> ua.VariableAttributes:
    access = _READ | (_HISTORY if variable.history else 0) | (_WRITE if variable.write else 0)
    return ua.VariableAttributes(
        **texts,
        DataType=as_id(variable.data_type or variable.type.value),
        ValueRank=_ONE_DIMENSION if variable.array else _SCALAR,
        ArrayDimensions=[0] if variable.array else None,
        AccessLevel=access,
        UserAccessLevel=access,
        MinimumSamplingInterval=_INTERVALS_MS[variable.pace],
        Historizing=variable.history,
    )
