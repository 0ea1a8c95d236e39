"""A machine's address space as NodeSet2 XML."""

from datetime import UTC, datetime
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from asyncua import ua
from asyncua.common.xmlexporter import XmlExporter

from rotortwin import __version__
from rotortwin.hil.observe import MachineInfo
from rotortwin.opcua.access import Access
from rotortwin.opcua.companion import OF_THE_SERVER
from rotortwin.opcua.companion_models import MODELS, PublishedModel
from rotortwin.opcua.nodes import NAMESPACE, NAMESPACE_INDEX, Method, Node, Variable
from rotortwin.opcua.plant import Plant, ServedMachine
from rotortwin.opcua.profile import Profile
from rotortwin.opcua.server import new_server

# The release that DI requires.
_OPC_UA = PublishedModel(
    "http://opcfoundation.org/UA/", "1.05.04", datetime(2025, 1, 8, tzinfo=UTC), 0
)
# asyncua marks a structure with its data type, where the standard has its XML encoding.
_ENCODINGS = {
    f"i={getattr(ua.ObjectIds, name)}": f"i={getattr(ua.ObjectIds, f'{name}_Encoding_DefaultXml')}"
    for name in ("Argument", "EUInformation", "Range")
}


async def nodeset_xml(machine: MachineInfo, scenarios: tuple[str, ...] = ()) -> bytes:
    """Return every node of the namespace, with the values that no run or server changes."""
    server = await new_server(Access(Profile()))
    served = ServedMachine(machine=machine, scenarios=scenarios)
    await (plant := Plant(server, [served])).build()
    own = (node for node in server.iserver.aspace.keys() if node.NamespaceIndex == NAMESPACE_INDEX)  # noqa: SIM118
    exporter = XmlExporter(server, export_values=True)
    await exporter.build_etree([server.get_node(node) for node in own])
    root = exporter.etree.getroot()
    for type_id in root.iter("uax:TypeId"):
        type_id[0].text = _ENCODINGS[type_id[0].text]
    declared = plant.branches[served.name].nodes
    for element in root:
        _, _, path = element.get("NodeId", "").partition(f";s={served.name}.")
        if path:
            _complete(element, declared[path])
    root.insert(1, _models())
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True) + b"\n"


def _complete(element: Element, node: Node) -> None:
    if isinstance(node, Method) and node.declaration:
        element.set("MethodDeclarationId", node.declaration.to_string())
    elif isinstance(node, Variable) and (node.pace != "run" or node.path in OF_THE_SERVER):
        for value in element.findall("Value"):
            element.remove(value)


def _models() -> Element:
    models = Element("Models")
    own = SubElement(models, "Model", ModelUri=NAMESPACE, Version=__version__)
    for model in (_OPC_UA, *MODELS):
        date = f"{model.published:%Y-%m-%dT%H:%M:%SZ}"
        SubElement(
            own, "RequiredModel", ModelUri=model.uri, Version=model.version, PublicationDate=date
        )
    return models
