"""One server for all these tests. Each finds it with no session, and the probe as at first."""

import pytest_asyncio

from tests.opcua.parts import until
from tests.opcua.services.parts import FIRST, Raw, laboratory


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def running_lab(tmp_path_factory):
    async with laboratory(tmp_path_factory.mktemp("pki")) as lab:
        yield lab


@pytest_asyncio.fixture(loop_scope="session")
async def lab(running_lab, caplog):
    for node, value in FIRST.items():
        running_lab.set(node, value)
    yield running_lab
    for transport in running_lab.transports:
        transport.abort()
    await until(lambda: not running_lab.transports)
    sessions = running_lab.sessions
    for session in sessions:
        session.close(delete_subscriptions=True)
    assert (sessions.queued.used, sessions.unacknowledged.used) == (0, 0)
    assert not any(value.watchers for value in running_lab.probe.branch.values.values())
    assert not [r for r in caplog.get_records("call") if r.exc_info]


@pytest_asyncio.fixture(loop_scope="session")
async def connect(lab):
    made = []

    async def connect(user=None, url=None, session=True):
        made.append(raw := await Raw(url or lab.url, user).open())
        return await raw.log_in() if session else raw

    yield connect
    for raw in made:
        raw.client.disconnect_socket()
        await raw.client.disconnect()


@pytest_asyncio.fixture(loop_scope="session")
async def raw(connect):
    return await connect()
