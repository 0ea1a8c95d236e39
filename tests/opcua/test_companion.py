"""What a client browses of DI, Machinery and the alarms, against the published NodeSets."""

import socket
from dataclasses import replace
from datetime import datetime

import pytest
import pytest_asyncio
from asyncua import ua

from rotortwin.hil.observe import Event
from rotortwin.opcua.branch import Part
from rotortwin.opcua.companion import IDENTIFICATION, Companion
from rotortwin.opcua.plant import ServedMachine
from rotortwin.opcua.profile import Profile
from rotortwin.opcua.server import serving
from tests.opcua.node_opcua import needs_node
from tests.opcua.parts import client, machine_info, node, result, run_info, snapshot, status
from tests.opcua.published import DI, MACHINERY, UA, published, root_of

pytestmark = pytest.mark.asyncio(loop_scope="module")
Ids = ua.ObjectIds
CHILD = (Ids.HasComponent, Ids.HasProperty)


class Browser:
    """A client that speaks of ids and names as the published files do."""

    def __init__(self, plant, client, uris):
        self.plant, self.client, self.uris = plant, client, uris

    def id(self, id):
        return self.uris[id.NamespaceIndex], id.Identifier

    def name(self, name):
        return self.uris[name.NamespaceIndex], name.Name

    def node(self, uri, identifier):
        return self.client.get_node(ua.NodeId(identifier, self.uris.index(uri)))

    def take(self, *updates):
        for name, branch in self.plant.branches.items():
            for update in updates:
                self.plant.take(name, update, branch.view.run.after(update))

    async def references(self, node):
        found = await node.get_references()
        return {(self.id(r.ReferenceTypeId), r.IsForward, self.id(r.NodeId)) for r in found}

    async def children(self, node):
        return {self.name(r.BrowseName): r for r in await node.get_children_descriptions()}


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"opc.tcp://127.0.0.1:{listener.getsockname()[1]}"
    hidden = ServedMachine("Hidden", machine_info("amb-compressor"), detector=Part())
    machines = [ServedMachine("Twin", machine_info()), hidden]
    async with serving(listener, url, Profile(), machines) as plant, client(url) as anonymous:
        yield Browser(plant, anonymous, await anonymous.get_namespace_array())


@needs_node
async def test_each_of_our_nodes_of_the_two_models_is_as_published(browser):
    ids = map(browser.id, browser.plant._server.iserver.aspace.keys())
    ours = {id for id in ids if id[0] in (DI, MACHINERY)}
    assert {(MACHINERY, 1001), (MACHINERY, 1012), (DI, 6244)} <= ours
    for id in ours:
        served, expected = browser.node(*id), published()[id]
        assert (await served.read_node_class()).name == expected.node_class, id
        assert browser.name(await served.read_browse_name()) == expected.name, id
        if expected.node_class == "Variable":
            assert browser.id(await served.read_data_type()) == expected.data_type, id
            assert await served.read_value_rank() == expected.rank, id
        else:
            name = "EventNotifier" if expected.node_class == "Object" else "IsAbstract"
            value = (await served.read_attribute(ua.AttributeIds[name])).Value.Value
            assert value == (expected.element.get(name) in ("1", "true")), id
        references = {r for r in await browser.references(served) if r[2][0] != "urn:rotortwin"}
        # The inverse of HasTypeDefinition is not kept.
        to_what_we_have = {
            (type, forward, to)
            for type, forward, to in expected.references
            if (to in ours or to[0] == UA) and (forward or type[1] != Ids.HasTypeDefinition)
        }
        assert references == to_what_we_have, id
        assert set(filter(is_mandatory, expected.targets(*CHILD))) <= ours, id


def is_mandatory(id):
    return published()[id].targets(Ids.HasModellingRule) == [(UA, Ids.ModellingRule_Mandatory)]


@needs_node
async def test_the_health_states_and_the_default_name_are_as_published(browser):
    fields = published()[DI, 6244].element.iterfind("{*}Definition/*")
    expected = [(each.get("Name"), int(each.get("Value"))) for each in fields]
    definition = await browser.node(DI, 6244).read_data_type_definition()
    assert [(each.Name, each.Value) for each in definition.Fields] == expected
    texts = await browser.node(DI, 6450).read_value()
    assert [each.Text for each in texts] == published()[DI, 6450].value
    name = browser.name(await browser.node(MACHINERY, 6030).read_value())
    assert name == (DI, published()[MACHINERY, 6030].value[1])


@needs_node
@pytest.mark.parametrize("uri", [DI, MACHINERY])
async def test_the_metadata_names_the_published_release_and_says_that_it_is_a_subset(browser, uri):
    metadata = (await browser.children(browser.client.nodes.namespaces))[uri, uri]
    await check_instance(browser, metadata)
    properties = await browser.children(browser.client.get_node(metadata.NodeId))
    names = ("NamespaceUri", "NamespaceVersion", "NamespacePublicationDate", "IsNamespaceSubset")
    nodes = [browser.client.get_node(properties[UA, name].NodeId) for name in names]
    model = root_of(uri).find("{*}Models/*").attrib
    date = datetime.fromisoformat(model["PublicationDate"])
    assert await browser.client.read_values(nodes) == [uri, model["Version"], date, True]


def supertypes(id):
    return [id, *(t for up in published()[id].targets(45, forward=False) for t in supertypes(up))]


async def check_instance(browser, found, declarations=()):
    """It has the mandatory children of its type and its declarations, and no child is made up."""
    served, parents = browser.client.get_node(found.NodeId), list(declarations)
    if not found.TypeDefinition.is_null():
        type = browser.client.get_node(found.TypeDefinition)
        while browser.id(type.nodeid) not in published():
            type = await type.get_parent()
        parents += supertypes(browser.id(type.nodeid))
    declared = {}
    for parent in parents:
        for reference in CHILD:
            for id in published()[parent].targets(reference):
                declared.setdefault(published()[id].name, (reference, []))[1].append(id)
    children = await browser.children(served)
    mandatory = {name for name, (_, ids) in declared.items() if any(map(is_mandatory, ids))}
    assert mandatory <= set(children), found.NodeId
    for name, child in children.items():
        if name[0] != "urn:rotortwin":
            reference, ids = declared[name]
            assert child.ReferenceTypeId.Identifier == reference, child.NodeId
            await check_child(browser, child, published()[ids[0]])
            await check_instance(browser, child, ids)


async def check_child(browser, child, expected):
    assert child.NodeClass.name == expected.node_class, child.NodeId
    if expected.node_class != "Variable":
        return
    served = browser.client.get_node(child.NodeId)
    assert [browser.id(child.TypeDefinition)] == expected.targets(Ids.HasTypeDefinition)
    assert browser.id(await served.read_data_type()) == expected.data_type, child.NodeId
    assert await served.read_value_rank() == expected.rank, child.NodeId
    value = (await served.read_data_value()).Value
    on_the_wire = {(UA, value.VariantType.value), *{6: [(UA, 29)]}.get(value.VariantType.value, [])}
    assert on_the_wire & set(supertypes(expected.data_type)), child.NodeId
    if expected.name == (UA, "InputArguments"):
        arguments = expected.element.iterfind(".//{*}Argument")
        wanted = [(a.findtext("{*}Name"), a.findtext("{*}DataType/*")) for a in arguments]
        assert [(each.Name, each.DataType.to_string()) for each in value.Value] == wanted


@needs_node
async def test_every_machine_is_found_and_identified_as_machinery_says(browser):
    machines = await browser.children(browser.node(MACHINERY, 1001))
    assert [name for _, name in machines] == ["Twin", "Hidden"]
    for machine in machines.values():
        served = browser.client.get_node(machine.NodeId)
        assert ((UA, Ids.Organizes), False, (MACHINERY, 1001)) in await browser.references(served)
        identification = (await browser.children(served))[DI, "Identification"]
        assert identification.ReferenceTypeId == ua.NodeId(Ids.HasAddIn)
        assert browser.id(identification.TypeDefinition) == (MACHINERY, 1012)
        await check_instance(browser, identification)


@needs_node
async def test_the_health_is_that_of_dis_interface(browser):
    browser.take(result(), run_info(), snapshot(0.1), Event(1.0, "truth", "overload"))
    twin = node(browser.client, "Twin")
    assert ((UA, Ids.HasInterface), True, (DI, 15051)) in await browser.references(twin)
    health = (await browser.children(twin))[published()[DI, 15052].name]
    await check_child(browser, health, published()[DI, 15052])
    value = await browser.client.get_node(health.NodeId).read_value()
    assert published()[DI, 6450].value[value] == "OFF_SPEC"
    assert await node(browser.client, "Twin.Machine.DeviceHealth").read_value() == value
    assert await status(browser.client, "Hidden.DeviceHealth") == "BadUserAccessDenied"


@needs_node
@pytest.mark.parametrize(
    ("folder", "name"), [("Alarms", "Verdict"), ("Alarms.Faults", "BrokenBar")]
)
async def test_a_condition_has_what_its_type_demands(browser, folder, name):
    children = await browser.children(node(browser.client, f"Twin.{folder}"))
    await check_instance(browser, children["urn:rotortwin", name])


async def test_each_machine_has_its_own_identity_whatever_the_seed(browser):
    paths = [
        f"{machine}.{IDENTIFICATION}.{name}"
        for machine in ("Twin", "Hidden")
        for name in ("SerialNumber", "ProductInstanceUri")
    ]
    nodes = [node(browser.client, path) for path in paths]
    before = await browser.client.read_values(nodes)
    browser.take(result(), replace(run_info(), seed=987654))
    assert await browser.client.read_values(nodes) == before
    assert len(set(filter(None, before))) == 4
    assert await node(browser.client, "Twin.Identification.SerialNumber").read_value() == "987654"

    of_another_server = Companion("urn:elsewhere:rotortwin")
    of_another_server.branch = browser.plant.branches["Twin"]
    others = {each.read(None) for each in list(of_another_server.nodes(None))[1:-1]}
    assert not others & set(before)
