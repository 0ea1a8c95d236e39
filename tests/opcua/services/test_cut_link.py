"""A link that is cut for a while loses nothing, whether or not the client calls Republish."""

import asyncio

import pytest
from asyncua import ua
from asyncua.ua import uaerrors as errors

from tests.opcua.parts import Heard, client, until
from tests.opcua.services.parts import NUMBER, Link, notifications, values

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def lose_three_messages(lab, connect, link, user=None):
    """They are written into a silent connection. A keep-alive has announced the first, number 2."""
    lost = await connect(user, link.url)
    await lost.monitor(NUMBER)
    await lost.drain()
    await lost.send("ModifySubscription", lost.subscription, 50, 10_000, 600)
    waiting = [lost.send("Publish", []) for _ in range(3)]
    await lost.read(NUMBER)
    link.cut(silently=True)
    sent = lab.held(lost.subscription).sent
    for value in (1, 2, 3):
        lab.set(NUMBER, value)
        await until(lambda: len(sent.numbers) == value)  # noqa: B023
    lab.set(NUMBER, 4)
    for each in waiting:
        each.cancel()
    return lost


async def next_values(raw, count):
    heard = []
    async with asyncio.timeout(20):
        while len(heard) < count:
            heard += notifications((await raw.publish()).NotificationMessage)
    return values(heard)


@pytest.mark.parametrize("silently", [False, True])
async def test_five_seconds_without_a_link_lose_no_value(lab, connect, silently):
    async with Link(lab.port) as link:
        lost = await connect(url=link.url)
        await lost.subscribe(100, keep_alive=3, lifetime=9)
        await lost.monitor(NUMBER, size=100)
        heard = values(await lost.drain())
        await lost.send("ModifySubscription", lost.subscription, 100, 0, 300)
        waiting = [lost.send("Publish", []) for _ in range(10)]
        await lost.read(NUMBER)
        link.cut(silently)
        for each in waiting:
            each.cancel()
        for value in range(1, 51):
            lab.set(NUMBER, value)
            await asyncio.sleep(0.1)
        link.mend()
        back = await (await connect(url=link.url, session=False)).resume(lost)
        assert heard + await next_values(back, 50) == list(range(51))


async def test_five_seconds_without_a_link_cost_asyncuas_own_client_nothing(lab):
    async with Link(lab.port) as link:
        await (viewer := client(link.url)).connect(auto_reconnect=True)
        subscription = await viewer.create_subscription(100, heard := Heard())
        await subscription.subscribe_data_change(viewer.get_node(NUMBER), queuesize=100)
        await until(lambda: heard.values)
        link.cut(silently=True)
        for value in range(1, 51):
            lab.set(NUMBER, value)
            await asyncio.sleep(0.1)
        link.mend()
        await until(lambda: {each.Value.Value for each in heard.values} == set(range(51)))
        await viewer.disconnect()


async def test_what_the_client_acknowledges_or_fetches_is_not_sent_twice(lab, connect):
    async with Link(lab.port) as link:
        lost = await lose_three_messages(lab, connect, link)
        back = await (await connect(session=False)).resume(lost)
        back.unacknowledged = [ua.SubscriptionAcknowledgement(lost.subscription, 2)]
        fetched = await back.send("Republish", lost.subscription, 3)
        assert values(notifications(fetched.NotificationMessage)) == [2]
        assert await next_values(back, 2) == [3, 4]


async def test_a_message_that_a_client_skips_after_a_keep_alive_still_comes(lab, connect):
    async with Link(lab.port) as link:
        lost = await lose_three_messages(lab, connect, link)
        back = await (await connect(session=False)).resume(lost)
        for number in (3, 4):
            await back.send("Republish", lost.subscription, number)
        assert await next_values(back, 2) == [1, 4]


async def test_a_client_that_comes_back_with_a_new_session_loses_nothing_either(lab, connect):
    async with Link(lab.port) as link:
        lost = await lose_three_messages(lab, connect, link, "operator")
        back = await connect("operator")
        (moved,) = await back.send("TransferSubscriptions", [lost.subscription], False)
        assert moved.AvailableSequenceNumbers == [2, 3, 4]
        assert await next_values(back, 4) == [1, 2, 3, 4]


async def test_a_session_serves_one_connection_and_moves_only_for_its_own_user(connect):
    first = await connect("operator")
    await first.subscribe(30_000)
    waiting = first.send("Publish", [])
    with pytest.raises(errors.BadIdentityChangeNotSupported):
        await (await connect(session=False)).resume(first)
    assert await first.value(NUMBER) == 0
    second = await (await connect("operator", session=False)).resume(first)
    assert await second.value(NUMBER) == 0
    for refused in (waiting, first.read(NUMBER)):
        with pytest.raises(errors.BadSecureChannelIdInvalid):
            await refused
