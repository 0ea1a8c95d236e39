"""The NodeSets of the OPC Foundation, as node-opcua ships them, and a reader for such files."""

from dataclasses import dataclass, field
from functools import cache
from xml.etree import ElementTree

from tests.opcua.node_opcua import SCRIPTS

NODESETS = SCRIPTS / "node_modules/node-opcua-nodesets/nodesets"
UA = "http://opcfoundation.org/UA/"
DI, MACHINERY = f"{UA}DI/", f"{UA}Machinery/"
FILES = {
    UA: NODESETS / "Opc.Ua.NodeSet2.xml",
    DI: NODESETS / "Opc.Ua.Di.NodeSet2.xml",
    MACHINERY: NODESETS / "Opc.Ua.Machinery.NodeSet2.xml",
}


@dataclass
class Published:
    """An id and a browse name are each a pair, whose first is a namespace's URI."""

    element: ElementTree.Element
    name: tuple
    data_type: tuple
    references: set = field(default_factory=set)
    """Each one's type, whether it is forward, and its target."""

    @property
    def node_class(self):
        return self.element.tag.rpartition("}UA")[2]

    @property
    def rank(self):
        return int(self.element.get("ValueRank", -1))

    @property
    def value(self):
        return "".join(self.element.find("{*}Value").itertext()).split()

    def targets(self, *types, forward=True):
        return [to for (_, type), its, to in self.references if type in types and its == forward]


@cache
def root_of(uri):
    return ElementTree.parse(FILES[uri]).getroot()


@cache
def published():
    """Return the nodes of all three models by id, each with its references in both directions."""
    nodes = {}
    for uri in FILES:
        nodes |= _read(root_of(uri))
    for id, node in nodes.items():
        for type, forward, target in list(node.references):
            if target in nodes:
                nodes[target].references.add((type, not forward, id))
    return nodes


def _read(root):
    uris = [UA, *(each.text for each in root.iterfind("{*}NamespaceUris/*"))]
    aliases = {each.get("Alias"): each.text for each in root.iterfind("{*}Aliases/*")}

    def id_of(text):
        namespace, _, number = aliases.get(text, text).rpartition("i=")
        return uris[int(namespace[3:-1] or 0)], int(number)

    nodes = {}
    for element in root.iterfind("*[@NodeId]"):
        index, _, rest = (name := element.get("BrowseName")).partition(":")
        references = {
            (id_of(each.get("ReferenceType")), each.get("IsForward") != "false", id_of(each.text))
            for each in element.iterfind("{*}References/*")
        }
        name = (uris[int(index)], rest) if index.isdigit() else (UA, name)
        data_type = id_of(element.get("DataType", "i=24"))
        nodes[id_of(element.get("NodeId"))] = Published(element, name, data_type, references)
    return nodes
