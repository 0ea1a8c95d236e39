"""node-opcua, which shares no code with the server, finds the services as the standard has them."""

import asyncio
import json
import subprocess

import pytest

from rotortwin.opcua.services import limits
from tests.opcua.node_opcua import SCRIPTS, needs_node
from tests.opcua.services.parts import NUMBER, TEXT, Ids, Link

pytestmark = [pytest.mark.asyncio(loop_scope="session"), needs_node]
LAST = 60


async def findings(node):
    other = []
    while not (line := await node.stdout.readline()).startswith(b"found "):
        assert line, b"".join(other).decode()
        other.append(line)
    return json.loads(line.removeprefix(b"found "))


@pytest.mark.parametrize("silently", [False, True])
async def test_it_is_served_and_loses_nothing_in_a_cut_of_five_seconds(lab, tmp_path, silently):
    async with Link(lab.port) as link, asyncio.timeout(120):
        command = "node", SCRIPTS / "services.cjs", link.url, tmp_path, str(LAST)
        node = await asyncio.create_subprocess_exec(
            *command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        try:
            before = await findings(node)
            link.cut(silently)
            lab.set(TEXT, *"abcdef")
            lab.emit("overload", "bearing/outer")
            for value in range(1, LAST + 1):
                lab.set(NUMBER, value)
                await asyncio.sleep(0.1)
                if value == 50:
                    link.mend()
            after = await findings(node)
            assert await node.wait() == 0
        finally:
            if node.returncode is None:
                node.kill()
    assert before == {
        "statuses": {
            **dict.fromkeys(["number", "text", "like", "refresh"], "Good"),
            "deadband": "BadFilterNotAllowed",
            "aggregate": "BadMonitoredItemFilterUnsupported",
        },
        "items": 3,
        "continuationPoints": limits.CONTINUATION_POINTS,
    }
    # It may ask for a message that is already on its way again, and then gets it twice.
    assert set(after["numbers"]) == set(range(LAST + 1))
    texts, events = (list(dict.fromkeys(map(tuple, after[key]))) for key in ("texts", "events"))
    assert texts == [("first", False), ("d", True), ("e", False), ("f", False)]
    start, end, only = events
    assert (start[1], end[1]) == (Ids.RefreshStartEventType, Ids.RefreshEndEventType)
    assert only == ("bearing/outer", Ids.BaseEventType)
