"""A machine's address space as NodeSet2 XML."""

from xml.etree import ElementTree

from asyncua import ua
from asyncua.common.xmlexporter import XmlExporter

from rotortwin import __version__
from rotortwin.hil.observe import MachineInfo
from rotortwin.opcua.access import Access
from rotortwin.opcua.nodes import NAMESPACE, NAMESPACE_INDEX
from rotortwin.opcua.plant import Plant, ServedMachine
from rotortwin.opcua.profile import Profile
from rotortwin.opcua.server import new_server

_OPC_UA = "http://opcfoundation.org/UA/"
# asyncua marks a structure with its data type, where the standard has its XML encoding.
_ENCODINGS = {
    f"i={getattr(ua.ObjectIds, name)}": f"i={getattr(ua.ObjectIds, f'{name}_Encoding_DefaultXml')}"
    for name in ("Argument", "EUInformation", "Range")
}


async def nodeset_xml(machine: MachineInfo, scenarios: tuple[str, ...] = ()) -> bytes:
    """Return every node of the namespace, with the values that do not depend on a run."""
    server = await new_server(Access(Profile()))
    await Plant(server, [ServedMachine(machine=machine, scenarios=scenarios)]).build()
    own = (node for node in server.iserver.aspace.keys() if node.NamespaceIndex == NAMESPACE_INDEX)  # noqa: SIM118
    exporter = XmlExporter(server, export_values=True)
    await exporter.build_etree([server.get_node(node) for node in own])
    root = exporter.etree.getroot()
    for type_id in root.iter("uax:TypeId"):
        type_id[0].text = _ENCODINGS[type_id[0].text]
    models = ElementTree.Element("Models")
    model = ElementTree.SubElement(models, "Model", ModelUri=NAMESPACE, Version=__version__)
    ElementTree.SubElement(model, "RequiredModel", ModelUri=_OPC_UA, Version="1.04")
    root.insert(1, models)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n"
