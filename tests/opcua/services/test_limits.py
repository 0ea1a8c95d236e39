"""No client can make the server grow or spin, and a backlog goes out in pieces that fit."""

import asyncio
import gc
import socket
import weakref

import numpy as np
import pytest
from asyncua import ua
from asyncua.ua import uaerrors as errors

from rotortwin.opcua.server import sweep
from rotortwin.opcua.services import limits
from tests.opcua.parts import until
from tests.opcua.services.parts import (
    ARRAY,
    NUMBER,
    OVERFLOW,
    Ids,
    Raw,
    Stamps,
    names,
    notifications,
    target,
    values,
    wish,
)

pytestmark = pytest.mark.asyncio(loop_scope="session")
BLOCK = 2563


def blocks(count):
    return (np.full(BLOCK, index) for index in range(1, count + 1))


async def with_small_messages(lab, size=0, chunks=0):
    raw = Raw(lab.url)
    raw.client.max_messagesize, raw.client.max_chunkcount = size, chunks
    return await (await raw.open()).log_in()


async def test_thirty_seconds_of_blocks_wait_for_a_client_that_reads_slowly(lab, raw):
    await raw.subscribe(keep_alive=600)
    items = [await raw.monitor(ARRAY, size=300, handle=handle) for handle in range(2)]
    assert [each.RevisedQueueSize for each in items] == [300, 300]
    lab.set(ARRAY, *blocks(300))
    (transport,) = lab.transports
    transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 16)
    raw.protocol.transport.pause_reading()
    waiting = [raw.send("Publish", []) for _ in range(limits.PUBLISH_REQUESTS)]
    await until(lambda: transport.get_protocol().processor.congested)
    raw.protocol.transport.resume_reading()
    results = await asyncio.gather(*waiting)
    while results[-1].MoreNotifications:
        results.append(await raw.publish())
    heard = [each for result in results for each in notifications(result.NotificationMessage)]
    for handle in range(2):
        own = values(each for each in heard if each.ClientHandle == handle)
        assert [(block[0], len(block)) for block in own] == [(n, BLOCK) for n in range(1, 301)]
    assert {each.ClientHandle for each in heard[:30]} == {0, 1}


@pytest.mark.parametrize("limit", [{"size": 50_000}, {"chunks": 1}])
async def test_a_backlog_comes_in_messages_that_the_client_can_take(lab, limit):
    raw = await with_small_messages(lab, **limit)
    await raw.monitor(ARRAY)
    lab.set(ARRAY, *blocks(20))
    assert [block[0] for block in values(await raw.drain())] == list(range(21))
    with pytest.raises(errors.BadResponseTooLarge):
        await raw.read(*[ARRAY] * 4)
    await raw.client.disconnect()


async def test_a_value_that_fits_no_message_comes_as_a_status(lab):
    raw = await with_small_messages(lab, size=10_000)
    await raw.monitor(ARRAY)
    lab.set(ARRAY, *blocks(1), [1.0])
    heard = [each.Value for each in await raw.drain()]
    assert names(heard) == ["Good", "BadEncodingLimitsExceeded", "Good"]
    await raw.client.disconnect()


async def test_a_session_that_has_used_up_its_bytes_overflows_alone(lab, connect, monkeypatch):
    modest = await connect()
    monkeypatch.setattr(limits, "QUEUED_BYTES_PER_SESSION", 2 << 20)
    greedy = await connect()
    await modest.monitor(ARRAY, size=300)
    advertised = await greedy.value(Ids.Server_ServerCapabilities_MaxMonitoredItemsQueueSize)
    assert (await greedy.monitor(ARRAY, size=10**6)).RevisedQueueSize == advertised
    lab.set(ARRAY, *blocks(150))
    assert lab.held(greedy.subscription).budget.used < (2 << 20) + 9 * BLOCK
    heard = await greedy.drain()
    assert [each.Value.StatusCode.value for each in heard] == [OVERFLOW] + [0] * (len(heard) - 1)
    assert values(heard)[-1][0] == 150
    assert len(await modest.drain()) == 151


async def test_the_servers_budget_holds_all_sessions_but_leaves_each_a_share():
    server = limits.Budget(3 * limits.MEGABYTE)
    large, small = (limits.Budget(10 * limits.MEGABYTE, server) for _ in range(2))
    large.add(3 * limits.MEGABYTE)
    assert not large.spent
    small.add(1000)
    assert (large.spent, small.spent) == (True, False)


async def test_messages_that_are_never_acknowledged_are_dropped(lab, raw):
    await raw.subscribe(most=1)
    await raw.monitor(NUMBER, size=200)
    lab.set(NUMBER, *range(1, 110))
    results = [await raw.publish(acknowledge=False) for _ in range(110)]
    assert results[-1].AvailableSequenceNumbers == list(range(11, 111))


async def test_one_session_cannot_take_every_subscription_or_item(raw, connect, monkeypatch):
    for _ in range(await raw.value(Ids.Server_ServerCapabilities_MaxSubscriptionsPerSession)):
        await raw.subscribe(1000)
    with pytest.raises(errors.BadTooManySubscriptions):
        await raw.subscribe(1000)
    most = await raw.value(Ids.Server_ServerCapabilities_MaxMonitoredItemsPerSubscription)
    await raw.monitor(NUMBER)
    items = [ua.MonitoredItemCreateRequest(target(NUMBER), RequestedParameters=wish())] * most
    results = await raw.send("CreateMonitoredItems", raw.subscription, Stamps.Both, items)
    assert names(results) == ["Good"] * (most - 1) + ["BadTooManyMonitoredItems"]
    other = await connect()
    monkeypatch.setattr(limits, "ITEMS", most + 1)
    assert names([await other.monitor(NUMBER) for _ in range(2)]) == names(results[-2:])


async def test_a_frozen_client_loses_its_session_and_its_connection(lab, connect, monkeypatch):
    raw = await connect()
    await raw.monitor(ARRAY)
    (session,) = lab.sessions
    monkeypatch.setattr(limits, "LOGIN_SECONDS", 0.1)
    session.timeout_ms = 100
    session._watch()
    await until(lambda: not list(lab.sessions) and not lab.transports)


async def test_a_connection_that_never_logs_in_is_closed(lab, monkeypatch):
    monkeypatch.setattr(limits, "LOGIN_SECONDS", 0.1)
    reader, writer = await asyncio.open_connection("127.0.0.1", lab.port)
    await asyncio.wait([ended := asyncio.ensure_future(reader.read())], timeout=60)
    assert ended.done() and (ended.exception() or ended.result() == b"")
    writer.close()


async def test_a_session_timeout_has_a_floor_and_a_ceiling(connect):
    raw = await connect(session=False)
    for asked, granted in [(0, 5000), (3_600_000, 60_000)]:
        made = await raw.send("CreateSession", RequestedSessionTimeout=asked)
        assert made.RevisedSessionTimeout == granted


async def test_sessions_that_never_log_in_give_way_to_new_ones(lab, raw, connect, monkeypatch):
    monkeypatch.setattr(limits, "SESSIONS", 3)
    idle = await connect(session=False)
    for _ in range(5):
        await idle.send("CreateSession")
    await connect(), await connect()
    assert [each.activated for each in lab.sessions] == [True] * 3
    with pytest.raises(errors.BadTooManySessions):
        await idle.send("CreateSession")
    assert await raw.value(NUMBER) == 0


async def test_a_client_that_dies_over_and_over_leaves_few_sessions(lab, connect):
    ids = []
    for _ in range(limits.ABANDONED_SESSIONS + 3):
        ids.append((await (dying := await connect()).subscribe(1000)).SubscriptionId)
        dying.protocol.transport.abort()
    await until(lambda: len(list(lab.sessions)) == limits.ABANDONED_SESSIONS)
    assert [each.id for each in lab.sessions.subscriptions()] == ids[3:]


async def test_what_a_client_leaves_does_not_wait_for_pythons_own_collection(lab, raw, monkeypatch):
    monkeypatch.setattr("rotortwin.opcua.server.SWEEP_INTERVAL", 0.2)
    await raw.monitor(NUMBER)
    left = [weakref.ref(lab.held(raw.subscription)), weakref.ref(*lab.sessions)]
    gc.disable()
    sweeping = asyncio.create_task(sweep())
    try:
        await raw.close_session(True)
        await until(lambda: not any(each() for each in left), timeout=30)
    finally:
        sweeping.cancel()
        gc.enable()


async def test_a_client_that_asks_and_never_reads_is_cut_off(lab, raw):
    lab.set(ARRAY, *blocks(1))
    with pytest.raises(errors.BadResponseTooLarge):
        await raw.read(*[ARRAY] * 1000)
    raw.protocol.transport.pause_reading()
    answers = [raw.send("Read", 0, Stamps.Both, [target(ARRAY)] * 100) for _ in range(30)]
    await until(lambda: not lab.transports, timeout=30)
    for answer in answers:
        answer.cancel()
