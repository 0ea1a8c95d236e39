"""node-opcua's alarm tools, which share no code with the server, on `rotortwin serve`."""

from tests.opcua.node_opcua import needs_node, script
from tests.opcua.parts import client
from tests.service.serving import serve, until_value


@needs_node
async def test_a_viewer_refreshes_acknowledges_comments_and_sees_the_alarms_go(tmp_path):
    async with serve(tmp_path) as twin:
        async with client(twin.opcua_url) as reader:
            await until_value(reader, "Twin.Simulation.State", "running")
        seen = await script("alarms.cjs", twin.opcua_url, tmp_path, tmp_path / "seen.json")
    assert seen["calls"] == ["Good", "BadConditionBranchAlreadyAcked", "Good"]
    # A stall of the host would repeat a row, with another quality.
    assert list(dict.fromkeys(tuple(row.values()) for row in seen["rows"])) == [
        ("BrokenBar", True, False, True, "", ""),
        ("BrokenBar", True, True, True, "on my way", "operator"),
        ("BrokenBar", True, True, True, "two bars", "operator"),
        ("BrokenBar", False, True, False, "two bars", "operator"),
        ("Overload", True, False, True, "", ""),
        ("Overload", False, False, True, "", ""),
        ("Overload", False, True, False, "all seen", "operator"),
    ]
    assert seen["left"] == 0
