"""node-opcua, which shares no code with the server, uses every machine on both profiles."""

import asyncio

import numpy as np
import pytest
from pytest import approx

from rotortwin import api
from rotortwin.opcua.nodes import NAMESPACE_INDEX, Method
from rotortwin.opcua.profile import Profile
from tests.opcua.node_opcua import needs_node, script
from tests.opcua.parts import PASSWORD, forwarded, machine_info, served
from tests.service.serving import serve

pytestmark = needs_node

COMMON = {"NodeId", "NodeClass", "BrowseName", "DisplayName", "Description"}
MANDATORY = {
    "Object": COMMON | {"EventNotifier"},
    "ObjectType": COMMON | {"IsAbstract"},
    "Method": COMMON | {"Executable", "UserExecutable"},
    "Variable": COMMON | {"DataType", "ValueRank", "AccessLevel", "UserAccessLevel", "Historizing"},
}
EXTENSION_OBJECT, LAST_BUILT_IN = 22, 25
DERIVED = {294: 13, 6244: 6}  # UtcTime is a DateTime, and DI's DeviceHealthEnumeration an Int32


async def declared(machine):
    """Return the ids of a server's own nodes, and the names of the methods of Control."""
    async with served(Profile()) as server:
        await server.begin(machine)
        ids = server.iserver.aspace.keys()
        control = (node for path, node in server.branch.nodes.items() if path.startswith("Control"))
        methods = {node.name for node in control if isinstance(node, Method)}
        return {id.Identifier for id in ids if id.NamespaceIndex == NAMESPACE_INDEX}, methods


async def tour(folder, name, profile, scope="own", *more):
    options = ["--machine", name, *["--secure"] * (profile == "secure"), *more]
    async with serve(folder, *options) as twin, forwarded(twin.port) as port:
        seen = await script("tour.cjs", port.url, folder, folder / "pki", profile, scope)
    assert set(seen["endpoints"]) == {port.url}
    assert PASSWORD.encode() not in port.sent
    assert (b"Twin.Control" in port.sent) == (profile == "local")
    return seen


def check_nodes(seen, ids):
    assert set(seen["nodes"]) == ids
    for path, node in seen["nodes"].items():
        assert set(node["good"]) >= MANDATORY[node["class"]], path
        assert node["description"], path
        if node["class"] == "Variable":
            assert node["stamped"] and seen["changes"][path], path
            data_type, rank = node["declared"]
            data_type = DERIVED.get(data_type, data_type)
            on_the_wire = [EXTENSION_OBJECT if data_type > LAST_BUILT_IN else data_type, rank]
            assert node["status"] != "Good" or node["actual"] == on_the_wire, path
        if path.startswith("Twin.Machine.") and node["class"] == "Variable":
            assert node["status"] == "Good", path


def check_steering(seen, machine, methods):
    labels = [
        f"{kind.name}/{place}" if place else kind.name
        for kind in machine.faults
        for place in kind.places or [None]
    ]
    assert seen["faults"] == {label: ["Good", label, "Good"] for label in labels}
    for truths in (seen["truths"], seen["history"]["truths"]):
        assert [truth for truth in truths if truth in labels][: len(labels)] == labels
    for events in (seen["events"], seen["history"]["events"]):
        for kind in ("FaultInjectedEventType", "FaultClearedEventType"):
            assert [label for type, label in events if type == kind][: len(labels)] == labels
        assert ["RunEndedEventType", "stopped"] in events
    assert any(seen["history"]["speeds"])

    assert seen["calls"] == dict.fromkeys(methods - {"InjectFault", "ClearFault"}, "Good")
    assert seen["anonymous"] == "BadUserAccessDenied"
    assert seen["refusal"][0] == "BadInvalidArgument"
    assert "unknown fault 'gremlins'" in seen["refusal"][1]


@pytest.mark.parametrize(
    ("name", "local_options", "event"),
    [
        ("induction-1.1kw", ("own", "--board", "builtin:som"), "VerdictEventType"),
        ("dc-motor", ("all",), "CommandEventType"),
        ("amb-compressor", (), "MachineEventType"),
    ],
)
async def test_a_tour_of_every_node_fault_and_method(tmp_path, name, local_options, event):
    local, secure = await asyncio.gather(
        tour(tmp_path / "local", name, "local", *local_options),
        tour(tmp_path / "secure", name, "secure"),
    )
    ids, methods = await declared(machine_info(name))
    for seen in (local, secure):
        check_nodes(seen, ids)
        check_steering(seen, machine_info(name), methods)
    assert event in {type for type, _ in local["events"]}
    assert "BadSecurityChecksFailed" in secure["untrusted"]


MINUTE = """
machine: induction-1.1kw
duration: 61 s
timeline:
  - {at: 12.345 s, load: 60 %}
  - {at: 32.1 s, inject: winding_short/b, severity: 5 %, for: 10 s}
"""


async def test_a_minute_of_three_currents_through_a_cut_link_is_that_of_simulate(tmp_path):
    (scenario := tmp_path / "minute.yaml").write_text(MINUTE, "utf-8")
    async with serve(tmp_path, scenario, "--seed", 3) as twin:
        seen = await script("collect.cjs", twin.opcua_url, tmp_path)
    assert seen["reconnections"]
    expected = api.simulate(scenario, seed=3)
    for name in ("Ia", "Ib", "Ic"):
        samples = np.fromfile(tmp_path / f"{name}.bin")
        assert np.array_equal(samples, expected[name.lower()][:600_000]), name


async def test_writes_alone_start_load_and_break_a_motor(tmp_path):
    async with serve(tmp_path) as twin:
        seen = await script("plc.cjs", twin.opcua_url, tmp_path)
    facts = machine_info().facts
    stopped, started, loaded, broken = seen.values()
    current, torque, speed = (facts[name][0] for name in ("current", "torque", "speed"))
    assert stopped["Ia"] < 0.05 * current
    assert speed < started["Speed"]
    assert loaded["Speed"] == approx(speed, rel=0.03)
    assert loaded["Torque"] == approx(torque, rel=0.1)
    assert loaded["Torque"] - started["Torque"] == approx(0.8 * torque, rel=0.1)
    assert broken["Ia"] < 0.05 * current < 1.5 * current < broken["Ib"]
    assert [each["Label"] for each in seen.values()] == [*["healthy"] * 3, "open_phase/a"]
