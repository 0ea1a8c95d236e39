"""The server's identity and its refusals, as whoever runs `rotortwin serve` meets them."""

import asyncio
import os
import signal
import sys

import pytest
from asyncua.ua import uaerrors as errors

from tests.opcua.parts import client
from tests.service.serving import children, serve

pytestmark = [
    pytest.mark.asyncio,
    pytest.mark.skipif(sys.platform != "linux", reason="finds the service process in /proc"),
]


async def identity(twin):
    (endpoint,) = await client(twin.opcua_url).connect_and_get_server_endpoints()
    return endpoint.Server.ApplicationUri, endpoint.ServerCertificate


async def next_line(twin, word):
    async with asyncio.timeout(120):
        while word not in (line := (await twin.process.stdout.readline()).decode()):
            assert line, "the server has ended"
    return line.strip()


async def test_a_refusal_reaches_the_terminal_and_the_identity_outlasts_a_restart(tmp_path):
    async with serve(tmp_path, "--machine", "dc-motor") as twin:
        before = await identity(twin)
        assert before[0].endswith(f":rotortwin:{twin.port}")
        with pytest.raises(errors.BadUserAccessDenied):
            await client(twin.opcua_url, "operator", "stale").connect()
        line = await next_line(twin, "Refused")
        assert line == "Refused an OPC UA client at 127.0.0.1: wrong password for 'operator'."

        started = children(twin.process.pid)
        (service,) = [pid for pid, command in started.items() if "service.process" in command]
        os.kill(service, signal.SIGKILL)
        await next_line(twin, "started again")
        assert await identity(twin) == before
