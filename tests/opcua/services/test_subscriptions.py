"""Subscriptions publish, keep alive, expire and move as Part 4, 5.14, says."""

import asyncio
import math

import pytest
from asyncua import ua
from asyncua.ua import uaerrors as errors

from rotortwin.opcua.services import limits
from tests.opcua.parts import until
from tests.opcua.services.parts import NUMBER, TEXT, Ids, Mode, names, notifications, values

pytestmark = pytest.mark.asyncio(loop_scope="session")


def status_of(result):
    (change,) = result.NotificationMessage.NotificationData
    return change.Status.name


@pytest.mark.parametrize("asked", [0.01, 0.0, -1.0, math.nan])
async def test_a_publishing_interval_has_a_floor(raw, asked):
    assert (await raw.subscribe(asked)).RevisedPublishingInterval == 50
    changed = await raw.send("ModifySubscription", raw.subscription, asked)
    assert changed.RevisedPublishingInterval == 50


async def test_a_lifetime_is_three_keep_alives_at_least_and_outlasts_a_short_cut(raw):
    for asked, granted in [((0, 0), (1, 30)), ((20, 1), (20, 60)), ((10**9, 10**9), (30, 120))]:
        made = await raw.subscribe(1000, asked[0], lifetime=asked[1])
        assert (made.RevisedMaxKeepAliveCount, made.RevisedLifetimeCount) == granted


async def test_the_first_cycle_sends_a_keep_alive_which_uses_up_no_number(raw):
    await raw.subscribe(keep_alive=600)
    first = (await raw.publish()).NotificationMessage
    assert (first.SequenceNumber, first.NotificationData) == (1, [])
    waiting = raw.send("Publish", [])
    await asyncio.sleep(0.2)
    await raw.monitor(NUMBER)
    second = (await waiting).NotificationMessage
    assert (second.SequenceNumber, values(notifications(second))) == (1, [0])


async def test_a_subscription_that_nobody_asks_expires_and_says_so(lab, raw, monkeypatch):
    monkeypatch.setattr(limits, "LIFETIME_MS", (0, 1000))
    await raw.subscribe(lifetime=3)
    await until(lambda: not lab.sessions.subscriptions())
    last = await raw.publish()
    assert (last.SubscriptionId, status_of(last)) == (raw.subscription, "BadTimeout")
    with pytest.raises(errors.BadNoSubscription):
        await raw.publish()


async def test_a_message_holds_no_more_notifications_than_asked(lab, raw):
    await raw.subscribe(most=2)
    await raw.monitor(NUMBER)
    lab.set(NUMBER, 1, 2, 3, 4)
    results = [await raw.publish() for _ in range(3)]
    assert [values(notifications(r.NotificationMessage)) for r in results] == [[0, 1], [2, 3], [4]]
    assert [each.MoreNotifications for each in results] == [True, True, False]


async def test_the_highest_priority_goes_first_and_equals_take_turns(lab, raw):
    ids = []
    for priority in (1, 1, 200):
        ids.append((await raw.subscribe(keep_alive=600, most=1, priority=priority)).SubscriptionId)
        await raw.monitor(NUMBER)
    lab.set(NUMBER, 1)
    await until(lambda: all(lab.held(id).due for id in ids))
    assert [ids.index((await raw.publish()).SubscriptionId) for _ in range(6)] == [2, 2, 0, 1, 0, 1]


async def test_with_publishing_off_values_wait_and_keep_alives_go_on(lab, raw):
    await raw.monitor(NUMBER)
    results = await raw.send("SetPublishingMode", False, [raw.subscription, 0])
    lab.set(NUMBER, 1)
    assert names(results) == ["Good", "BadSubscriptionIdInvalid"]
    assert await raw.drain() == []
    await raw.send("SetPublishingMode", True, [raw.subscription])
    assert values(await raw.drain()) == [0, 1]


async def test_a_message_can_be_had_again_until_it_is_acknowledged(lab, raw):
    await raw.monitor(NUMBER)
    first = await raw.publish(acknowledge=False)
    lab.set(NUMBER, 1)
    assert (await raw.publish(acknowledge=False)).AvailableSequenceNumbers == [1, 2]
    again = await raw.send("Republish", own := raw.subscription, 1)
    assert again.NotificationMessage == first.NotificationMessage
    received = [ua.SubscriptionAcknowledgement(*each) for each in [(own, 1), (own, 1), (0, 2)]]
    result = await raw.send("Publish", received)
    assert names(result.Results) == ["Good", "BadSequenceNumberUnknown", "BadSubscriptionIdInvalid"]
    assert result.AvailableSequenceNumbers == [2]
    with pytest.raises(errors.BadMessageNotAvailable):
        await raw.send("Republish", own, 1)


async def test_sequence_numbers_roll_over_to_one(lab, raw):
    await raw.subscribe(most=1)
    lab.held(raw.subscription).sent.next_number = 2**32 - 1
    await raw.monitor(NUMBER)
    lab.set(NUMBER, 1)
    numbers = [(await raw.publish()).NotificationMessage.SequenceNumber for _ in range(2)]
    assert numbers == [2**32 - 1, 1]


async def test_a_waiting_publish_request_is_answered_whatever_becomes_of_it(raw):
    with pytest.raises(errors.BadNoSubscription):
        await raw.publish()
    await raw.subscribe(keep_alive=600)
    await raw.publish()
    with pytest.raises(errors.BadTimeout):
        await raw.send("Publish", [], timeout=0.01)

    oldest, *others, newest = [raw.send("Publish", []) for _ in range(limits.PUBLISH_REQUESTS + 1)]
    handle = raw.protocol._request_handle
    with pytest.raises(errors.BadTooManyPublishRequests):
        await oldest
    assert (await raw.send("Cancel", handle)).CancelCount == 1
    with pytest.raises(errors.BadRequestCancelledByClient):
        await newest
    await raw.send("DeleteSubscriptions", [raw.subscription])
    refusals = await asyncio.gather(*others, return_exceptions=True)
    assert set(map(type, refusals)) == {errors.BadNoSubscription}

    await raw.subscribe(30_000)
    waiting = raw.send("Publish", [])
    await raw.close_session(True)
    with pytest.raises(errors.BadSessionClosed):
        await waiting


async def test_a_subscription_moves_to_another_session_of_its_user(lab, connect):
    old, new = await connect("operator"), await connect("operator")
    await old.monitor(NUMBER)
    await old.monitor(TEXT)
    await old.drain()
    lab.set(NUMBER, 1)
    (result,) = await new.send("TransferSubscriptions", [old.subscription], True)
    assert (result.StatusCode.name, result.AvailableSequenceNumbers) == ("Good", [])
    assert values(await new.drain()) == [1, "first"]
    assert status_of(await old.publish()) == "GoodSubscriptionTransferred"


@pytest.mark.parametrize(
    ("owner", "taker"),
    [("operator", None), ("operator", "detector"), ("detector", "operator"), (None, None)],
)
async def test_no_other_user_gets_it_nor_an_anonymous_one_on_an_open_channel(connect, owner, taker):
    old, new = await connect(owner), await connect(taker)
    await old.monitor(NUMBER)
    results = await new.send("TransferSubscriptions", [old.subscription, 0], True)
    assert names(results) == ["BadUserAccessDenied", "BadSubscriptionIdInvalid"]
    with pytest.raises(errors.BadSubscriptionIdInvalid):
        await new.send("Republish", old.subscription, 1)
    assert values(await old.drain()) == [0]


@pytest.mark.parametrize(
    ("delete", "status"), [(False, "Good"), (True, "BadSubscriptionIdInvalid")]
)
async def test_a_subscription_outlives_its_session_if_asked_to(lab, connect, delete, status):
    old, new = await connect("operator"), await connect("operator")
    await old.monitor(NUMBER)
    await old.close_session(delete)
    lab.set(NUMBER, 1)
    assert names(await new.send("TransferSubscriptions", [old.subscription], False)) == [status]
    assert delete or values(await new.drain()) == [0, 1]


@pytest.mark.parametrize("user", [None, "operator"])
async def test_get_monitored_items_and_resend_data_work(connect, user):
    raw = await connect(user)
    items = [await raw.monitor(NUMBER, handle=7), await raw.monitor(TEXT, Mode.Sampling, handle=8)]
    listed = await raw.call(Ids.Server, Ids.Server_GetMonitoredItems, raw.subscription)
    ids, handles = (each.Value for each in listed.OutputArguments)
    assert (ids, handles) == ([each.MonitoredItemId for each in items], [7, 8])
    for _ in range(2):  # first with the value still queued
        assert names([await raw.call(Ids.Server, Ids.Server_ResendData, raw.subscription)]) == [
            "Good"
        ]
        assert values(await raw.drain()) == [0]


async def test_the_servers_methods_refuse_what_is_not_the_callers(raw, connect):
    other = await connect("operator")
    await raw.subscribe()
    own, resend = raw.subscription, Ids.Server_ResendData
    text = ua.CallMethodRequest(ua.NodeId(Ids.Server), ua.NodeId(resend), [ua.Variant("1")])
    assert names(
        [
            await other.call(Ids.Server, resend, own),
            await other.call(Ids.Server, Ids.Server_GetMonitoredItems, own),
            await other.call(Ids.ConditionType, Ids.ConditionType_ConditionRefresh, own),
            await raw.call(Ids.Server, resend, 0),
            await raw.call(Ids.Server, resend),
            await raw.call(Ids.Server, resend, own, own),
            await raw.call(Ids.ObjectsFolder, resend, own),
            *await raw.send("Call", [text]),
        ]
    ) == [
        *["BadUserAccessDenied"] * 3,
        "BadSubscriptionIdInvalid",
        "BadArgumentsMissing",
        "BadTooManyArguments",
        "BadMethodInvalid",
        "BadInvalidArgument",
    ]
