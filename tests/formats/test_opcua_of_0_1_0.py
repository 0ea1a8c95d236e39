"""Every node that 0.1.0 served is where its clients look for it, by id and by browse path."""

import csv
from pathlib import Path

import pytest
from asyncua import ua

from rotortwin.opcua.profile import Profile
from tests.opcua.parts import client, machine_info, node, served

with (Path(__file__).parent / "opcua-nodes-0.1.0.csv").open(encoding="utf-8") as file:
    RELEASED = list(csv.reader(file))[1:]
"""From the NodeSets that 0.1.0 exported. A machine is given by its first letter."""


async def described(found):
    name, kind = await found.read_browse_name(), await found.read_node_class()
    more = ""
    if kind == ua.NodeClass.Variable:
        more = ua.ObjectIdNames[(await found.read_data_type()).Identifier]
        more += "[]" * (await found.read_value_rank() == 1)
    if name.Name == "InputArguments":
        more = " ".join([more, *(each.Name for each in await found.read_value())])
    return [str(name.NamespaceIndex), kind.name, more]


@pytest.mark.parametrize("machine", ["induction-1.1kw", "dc-motor", "amb-compressor"])
async def test_each_node_has_its_id_path_class_type_and_arguments(machine):
    rows = [row[1:] for row in RELEASED if machine[0] in row[0]]
    namespaces = {id: namespace for id, namespace, *_ in rows}
    async with served(Profile()) as server, client(server.url) as viewer:
        await server.begin(machine_info(machine))
        assert await viewer.get_namespace_index("urn:rotortwin") == 2
        for id, *expected in rows:
            assert await described(node(viewer, id)) == expected, id
            parent, _, name = id.rpartition(".")
            if id.startswith("Twin."):
                child = await node(viewer, parent).get_child(f"{namespaces[id]}:{name}")
                assert child.nodeid.Identifier == id
        assert await viewer.nodes.objects.get_child("2:Twin") == node(viewer, "Twin")
