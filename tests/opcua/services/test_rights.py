"""Every service acts with the rights of the session's present user."""

from datetime import UTC, datetime

import pytest
from asyncua import ua
from asyncua.ua import uaerrors as errors

from rotortwin.opcua.nodes import node_id
from tests.opcua.services.parts import (
    NUMBER,
    SECRET,
    SETPOINT,
    Attribute,
    Ids,
    Stamps,
    messages,
    names,
    target,
    values,
)

pytestmark = pytest.mark.asyncio(loop_scope="session")
WHO = node_id("Lab.Probe.Who")
READ, WRITE, HISTORY = 1, 2, 4


def setting(value):
    return [ua.WriteValue(SETPOINT, Attribute.Value, Value=ua.DataValue(value))]


@pytest.mark.parametrize("user", [None, "detector"])
async def test_a_hidden_value_tells_nothing_not_even_when_it_changes(lab, connect, user):
    raw, operator = await connect(user), await connect("operator")
    await operator.monitor(SECRET)
    stamped = ua.DataChangeFilter(ua.DataChangeTrigger.StatusValueTimestamp)
    items = [await raw.monitor(SECRET, filter=stamped, interval=each) for each in (0, 150)]
    lab.set(SECRET, 1, 2)
    assert names(items) == ["Good", "Good"]
    assert values(await operator.drain()) == [0, 1, 2]
    told = [each.Value for each in await raw.drain()]
    told += await raw.read(SECRET, target(SECRET, IndexRange="5"))
    assert names(told) == ["BadUserAccessDenied"] * 4
    assert {(each.Value.Value, each.SourceTimestamp) for each in told} == {(None, None)}
    details = ua.ReadRawModifiedDetails(False, datetime(2020, 1, 1, tzinfo=UTC), NumValuesPerNode=5)
    history = details, Stamps.Both, False, [ua.HistoryReadValueId(SECRET)]
    assert names(await raw.send("HistoryRead", *history)) == ["BadUserAccessDenied"]
    assert names(await operator.send("HistoryRead", *history)) == ["Good"]


@pytest.mark.parametrize(
    ("user", "levels", "may_call"),
    [
        (None, [READ, 0, 0], False),
        ("detector", [READ, 0, 0], True),
        ("operator", [READ, READ | HISTORY, READ | WRITE], True),
    ],
)
async def test_the_user_attributes_tell_what_the_user_may_do(lab, connect, user, levels, may_call):
    raw = await connect(user)
    nodes = NUMBER, SECRET, SETPOINT
    assert [await raw.value(each, Attribute.UserAccessLevel) for each in nodes] == levels
    assert await raw.value(SETPOINT, Attribute.AccessLevel) == READ | WRITE
    assert await raw.value(WHO, Attribute.UserExecutable) is may_call
    assert await raw.value(Ids.Server_ResendData, Attribute.UserExecutable) is True
    (result,) = await raw.send("Call", [ua.CallMethodRequest(node_id("Lab.Probe"), WHO)])
    assert result.StatusCode.name == ("Good" if may_call else "BadUserAccessDenied")
    assert [each.Value for each in result.OutputArguments] == [user] * may_call


async def test_a_session_that_changes_its_user_keeps_nothing_of_the_old_one(lab, connect):
    raw = await connect("operator")
    await raw.monitor(SECRET)
    await raw.listen()
    await raw.publish(acknowledge=False)
    lab.set(SECRET, 1)
    lab.emit("queued", operator_only=True)
    await raw.become(None)
    lab.set(SECRET, 2)
    lab.emit("later", operator_only=True)
    with pytest.raises(errors.BadMessageNotAvailable):
        await raw.send("Republish", raw.subscription, 1)
    for _ in range(2):
        assert names(each.Value for each in await raw.drain()) == ["BadUserAccessDenied"]
        await raw.call(Ids.Server, Ids.Server_ResendData, raw.subscription)

    await raw.become("operator")
    lab.emit("again", operator_only=True)
    value, event = await raw.drain()
    assert (values([value]), messages([event])) == ([2], ["again"])


async def test_a_write_that_waits_for_the_run_holds_up_no_other_request(lab, raw, connect):
    assert names(await raw.send("Write", setting(1.0))) == ["BadUserAccessDenied"]
    operator = await connect("operator")
    await operator.subscribe()
    writing = operator.send("Write", setting(2.0))
    assert await lab.probe.written.get() == 2
    assert await operator.value(NUMBER) == 0
    assert await operator.drain() == []
    assert not writing.done()
    lab.probe.run_goes_on.set()
    assert names(await writing) == ["Good"]


async def test_a_session_serves_nothing_before_its_login_or_after_its_end(connect):
    raw = await connect(session=False)
    with pytest.raises(errors.BadSessionIdInvalid):
        await raw.read(NUMBER)
    await raw.client.create_session()
    with pytest.raises(errors.BadSessionNotActivated):
        await raw.read(NUMBER)
    with pytest.raises(errors.BadSecureChannelIdInvalid):
        await (await connect(session=False)).resume(raw)
    await raw.become(None)
    assert await raw.value(NUMBER) == 0
    await raw.close_session(True)
    with pytest.raises(errors.BadSessionIdInvalid):
        await raw.read(NUMBER)
