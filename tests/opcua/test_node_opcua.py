"""node-opcua, which shares no code with the server, uses every machine on both profiles."""

import asyncio
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from rotortwin.opcua.events import BASE_TYPE, EVENT_TYPES
from rotortwin.opcua.nodes import Method
from rotortwin.opcua.tree import tree
from tests.opcua.parts import PASSWORD, forwarded, machine_info
from tests.service.serving import serve

SCRIPTS = Path(__file__).parent / "node"
pytestmark = pytest.mark.skipif(
    not (shutil.which("node") and (SCRIPTS / "node_modules").is_dir()),
    reason="needs Node.js, and `npm ci --ignore-scripts --prefix tests/opcua/node`",
)

COMMON = {"NodeId", "NodeClass", "BrowseName", "DisplayName", "Description"}
MANDATORY = {
    "Object": COMMON | {"EventNotifier"},
    "ObjectType": COMMON | {"IsAbstract"},
    "Method": COMMON | {"Executable", "UserExecutable"},
    "Variable": COMMON | {"DataType", "ValueRank", "AccessLevel", "UserAccessLevel", "Historizing"},
}
EXTENSION_OBJECT, LAST_BUILT_IN = 22, 25


def paths_of(machine):
    types = {BASE_TYPE, f"{BASE_TYPE}.Label", f"{BASE_TYPE}.MachineTime", *EVENT_TYPES}
    return {node.path for node in tree(machine)} | types


async def tour(folder, name, profile, scope="own", *more):
    options = ["--machine", name, *["--secure"] * (profile == "secure"), *more]
    async with serve(folder, *options) as twin, forwarded(twin.port) as port:
        node = await asyncio.create_subprocess_exec(
            *("node", SCRIPTS / "tour.cjs", port.url, folder, folder / "pki", profile, scope),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**os.environ, "ROTORTWIN_PASSWORD": PASSWORD},
        )
        output, _ = await node.communicate()
    assert node.returncode == 0, output.decode()
    seen = json.loads((folder / "seen.json").read_text("utf-8"))
    assert set(seen["endpoints"]) == {port.url}
    assert PASSWORD.encode() not in port.sent
    assert (b"Twin.Control" in port.sent) == (profile == "local")
    return seen


def check_nodes(seen, machine):
    assert set(seen["nodes"]) == paths_of(machine)
    for path, node in seen["nodes"].items():
        assert set(node["good"]) >= MANDATORY[node["class"]], path
        assert node["description"], path
        if node["class"] == "Variable":
            assert node["stamped"] and seen["changes"][path], path
            data_type, rank = node["declared"]
            on_the_wire = [EXTENSION_OBJECT if data_type > LAST_BUILT_IN else data_type, rank]
            assert node["status"] != "Good" or node["actual"] == on_the_wire, path
        if path.startswith("Twin.Machine.") and node["class"] == "Variable":
            assert node["status"] == "Good", path


def check_steering(seen, machine):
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

    methods = {n.path.rpartition(".")[2] for n in tree(machine) if isinstance(n, Method)}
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
    for seen in (local, secure):
        check_nodes(seen, machine_info(name))
        check_steering(seen, machine_info(name))
    assert event in {type for type, _ in local["events"]}
    assert "BadSecurityChecksFailed" in secure["untrusted"]
