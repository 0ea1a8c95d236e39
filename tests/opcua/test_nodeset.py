"""`rotortwin nodeset`, against the schema and two programs that import it."""

import asyncio
import json
import logging
import subprocess

import pytest
from asyncua import Server, ua
from lxml import etree
from pytest import approx
from typer.testing import CliRunner

from rotortwin.cli.app import app
from rotortwin.opcua.access import Access
from rotortwin.opcua.plant import Plant, ServedMachine
from rotortwin.opcua.profile import Profile
from rotortwin.opcua.server import new_server
from tests.opcua.node_opcua import SCRIPTS, needs_node
from tests.opcua.parts import machine_info
from tests.opcua.published import DI, MACHINERY, NODESETS, UA, root_of

pytestmark = needs_node


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    file = tmp_path_factory.mktemp("nodeset") / "twin.xml"
    assert CliRunner().invoke(app, ["nodeset", "induction-1.1kw", "-o", file]).exit_code == 0
    return file


@pytest.fixture(scope="module")
def served_ids():
    async def build():
        server = await new_server(Access(Profile()))
        await Plant(server, [ServedMachine(machine=machine_info())]).build()
        return ids_in(server, 2)

    return asyncio.run(build())


def ids_in(server, namespace):
    ids = server.iserver.aspace.keys()
    return {id.Identifier for id in ids if id.NamespaceIndex == namespace}


def test_it_is_valid_by_the_schema(exported):
    etree.XMLSchema(etree.parse(NODESETS / "UANodeSet.xsd")).assertValid(etree.parse(exported))


def test_it_requires_the_published_releases_and_has_no_node_of_theirs(exported):
    root = etree.parse(exported).getroot()
    di = root_of(DI).find("{*}Models/*")
    expected = [di.find("{*}RequiredModel"), di, root_of(MACHINERY).find("{*}Models/*")]
    for required, model in zip(root.iterfind(".//{*}RequiredModel"), expected, strict=True):
        assert set(required.items()) <= set(model.items()) and len(required.items()) == 3
    assert [each.text for each in root.find("{*}NamespaceUris")] == ["urn:rotortwin", DI, MACHINERY]
    assert all(each.get("NodeId").startswith("ns=1;") for each in root.iterfind("*[@NodeId]"))
    assert expected[0].get("ModelUri") == UA


def test_it_is_the_same_on_any_computer_and_day(exported, tmp_path, monkeypatch):
    monkeypatch.setattr("socket.gethostname", lambda: "elsewhere")
    CliRunner().invoke(app, ["nodeset", "induction-1.1kw", "-o", tmp_path / "again.xml"])
    assert (tmp_path / "again.xml").read_bytes() == exported.read_bytes()


async def test_asyncua_imports_it(exported, served_ids, caplog):
    await (server := Server()).init()
    for name in ("Di", "IA", "Machinery"):
        await server.import_xml(NODESETS / f"Opc.Ua.{name}.NodeSet2.xml")
    caplog.clear()
    with caplog.at_level(logging.WARNING, "asyncua"):
        await server.import_xml(exported)
    assert not caplog.messages
    own, di, machinery = [
        await server.get_namespace_index(u) for u in ("urn:rotortwin", DI, MACHINERY)
    ]
    assert ids_in(server, own) >= served_ids
    path = [f"{machinery}:Machines", f"{own}:Twin", f"{di}:Identification", f"{di}:Manufacturer"]
    assert (await (await server.nodes.objects.get_child(path)).read_value()).Text == "rotortwin"
    power = server.get_node(ua.NodeId("Twin.Machine.Nameplate.MotorPowerRated", own))
    assert await power.read_value() == 1100


def test_node_opcua_imports_it_with_every_node_and_its_constant_values(exported, served_ids):
    node = subprocess.run(["node", SCRIPTS / "load.cjs", exported], capture_output=True, check=True)
    assert not node.stderr
    loaded = json.loads(node.stdout)
    assert loaded["machines"] == [["Twin", "MachineIdentificationType", "DeviceHealthEnumeration"]]
    nodes = loaded["nodes"]
    assert set(nodes) == served_ids
    assert nodes["Twin.Machine.Nameplate.MotorPowerRated"] == 1100
    assert nodes["Twin.Machine.Speed.EURange"]["high"] == approx(227, abs=0.1)
    assert nodes["Twin.Machine.Ia.EngineeringUnits"]["displayName"]["text"] == "A"
    arguments = nodes["Twin.Control.InjectFault.InputArguments"]
    assert [each["name"] for each in arguments] == ["Label", "Severity", "Ramp", "Duration"]
