"""Monitored items sample, filter, queue and trigger as Part 4, 5.13, and Part 8, 7.2, say."""

import asyncio
import math
import time

import pytest
from asyncua import ua

from tests.opcua.services.parts import (
    ARRAY,
    NUMBER,
    OVERFLOW,
    PLAIN,
    TEXT,
    Attribute,
    Ids,
    Mode,
    Stamps,
    event_filter,
    names,
    notifications,
    target,
    values,
)

pytestmark = pytest.mark.asyncio(loop_scope="session")
ABSOLUTE, PERCENT = 1, 2


def change_filter(kind=0, band=0.0, trigger="StatusValue"):
    return ua.DataChangeFilter(ua.DataChangeTrigger[trigger], kind, band)


def flagged(changes):
    return [(each.Value.Value.Value, each.Value.StatusCode.value) for each in changes]


@pytest.mark.parametrize(
    ("size", "discard_oldest", "expected"),
    [
        (3, True, [(17, OVERFLOW), (18, 0), (19, 0)]),
        (3, False, [(0, 0), (1, 0), (19, OVERFLOW)]),
        (1, True, [(19, 0)]),
        (0, False, [(19, 0)]),
    ],
)
async def test_a_full_queue_discards_as_asked_and_says_so(lab, raw, size, discard_oldest, expected):
    item = await raw.monitor(NUMBER, size=size, discard_oldest=discard_oldest)
    lab.set(NUMBER, *range(1, 20))
    assert item.RevisedQueueSize == max(1, size)
    assert flagged(await raw.drain()) == expected


async def test_a_queue_that_is_made_smaller_overflows(lab, raw):
    item = await raw.monitor(NUMBER)
    lab.set(NUMBER, 1, 2, 3, 4)
    assert (await raw.modify(item, size=2, handle=9)).RevisedQueueSize == 2
    changes = await raw.drain()
    assert flagged(changes) == [(3, OVERFLOW), (4, 0)]
    assert {each.ClientHandle for each in changes} == {9}


@pytest.mark.parametrize("interval", [0.0, -1.0, 100.0, math.nan])
async def test_at_the_fastest_rate_changes_that_come_at_once_all_arrive(lab, raw, interval):
    assert (await raw.monitor(NUMBER, interval=interval)).RevisedSamplingInterval == 100
    lab.set(NUMBER, 1, 2, 1, 3)
    assert values(await raw.drain()) == [0, 1, 2, 1, 3]


async def test_sampling_at_5_s_is_granted_and_skips_what_lies_between(lab, raw):
    await raw.subscribe(200)
    start = time.monotonic()
    assert (await raw.monitor(NUMBER, interval=5000)).RevisedSamplingInterval == 5000
    heard, count = [], 0
    while len(heard) < 2:
        lab.set(NUMBER, count := count + 1)
        heard += notifications((await raw.publish()).NotificationMessage)
    assert 1 <= len(heard) - 1 <= (time.monotonic() - start) / 4.9
    assert values(heard)[0] == 0 and values(heard)[1] > 0


async def test_an_interval_is_never_shorter_than_the_nodes_own(raw):
    await raw.subscribe(700)
    slow = ua.NodeId("Lab.Machine.Ia.Rms", 2)
    own = await raw.value(slow, Attribute.MinimumSamplingInterval)
    assert (await raw.monitor(slow)).RevisedSamplingInterval == own == 1000
    assert (await raw.monitor(NUMBER, interval=-1, size=1)).RevisedSamplingInterval == 700


async def test_a_standard_node_and_another_attribute_are_sampled(raw):
    await raw.monitor(target(NUMBER, Attribute.BrowseName), handle=1)
    await raw.monitor(Ids.Server_ServerStatus_CurrentTime, handle=2)
    heard = []
    while len(heard) < 3:
        heard += notifications((await raw.publish()).NotificationMessage)
    name, earlier, later, *_ = values(heard)
    assert name.Name == "Number" and earlier < later


@pytest.mark.parametrize(
    ("kind", "band", "expected"),
    [(ABSOLUTE, 10.0, [0, 11, 22, 1]), (PERCENT, 10.0, [0, 22, 1]), (ABSOLUTE, 0.0, None)],
)
async def test_a_deadband_is_measured_from_the_last_value_queued(lab, raw, kind, band, expected):
    await raw.monitor(NUMBER, filter=change_filter(kind, band))  # its range is 200 wide
    lab.set(NUMBER, *(steps := [6, 10, 11, 20, 22, 1]))
    assert values(await raw.drain()) == (expected or [0, *steps])


async def test_a_deadband_holds_back_no_change_of_status(lab, raw):
    await raw.monitor(NUMBER, filter=change_filter(ABSOLUTE, 10))
    lab.set(NUMBER, ua.StatusCode(ua.StatusCodes.BadNoData), 1, 2)
    assert names(each.Value for each in await raw.drain()) == ["Good", "BadNoData", "Good"]


async def test_an_array_is_sent_whole_when_one_element_exceeds_the_deadband(lab, raw):
    await raw.monitor(ARRAY, filter=change_filter(ABSOLUTE, 1))
    lab.set(ARRAY, [1, 2, 3], [0, 1, 3.5], [0, 1])
    assert values(await raw.drain()) == [[0, 1, 2], [0, 1, 3.5], [0, 1]]


async def test_the_trigger_status_reports_no_change_of_value(lab, raw):
    await raw.monitor(NUMBER, filter=change_filter(trigger="Status"))
    lab.set(NUMBER, 1, 2, ua.StatusCode(ua.StatusCodes.BadNoData), 3, 4)
    assert values(await raw.drain()) == [0, None, 3]


@pytest.mark.parametrize(
    ("trigger", "expected"),
    [("StatusValue", [[0], [5]]), ("StatusValueTimestamp", [[0], [0], [5]])],
)
async def test_an_item_on_a_part_of_an_array_sees_only_that(lab, raw, trigger, expected):
    await raw.monitor(target(ARRAY, IndexRange="0"), filter=change_filter(trigger=trigger))
    await asyncio.sleep(0.02)  # a clock on Windows may be that coarse
    lab.set(ARRAY, [0, 7, 7], [5, 7, 7])
    assert values(await raw.drain()) == expected


async def test_what_cannot_be_monitored_is_refused_with_its_status(raw):
    average = ua.AggregateFilter(AggregateType=ua.NodeId(Ids.AggregateFunction_Average))
    events = target(Ids.Server, Attribute.EventNotifier)
    for what, filter, status in [
        (NUMBER, average, "BadMonitoredItemFilterUnsupported"),
        (NUMBER, change_filter(ABSOLUTE, -1), "BadDeadbandFilterInvalid"),
        (NUMBER, change_filter(ABSOLUTE, math.nan), "BadDeadbandFilterInvalid"),
        (NUMBER, change_filter(PERCENT, 101), "BadDeadbandFilterInvalid"),
        (NUMBER, change_filter(3, 1), "BadDeadbandFilterInvalid"),
        (PLAIN, change_filter(PERCENT, 1), "BadDeadbandFilterInvalid"),
        (TEXT, change_filter(ABSOLUTE, 1), "BadFilterNotAllowed"),
        (NUMBER, event_filter(), "BadFilterNotAllowed"),
        (target(NUMBER, Attribute.DisplayName), change_filter(), "BadFilterNotAllowed"),
        (events, change_filter(), "BadFilterNotAllowed"),
        (events, None, "BadMonitoredItemFilterInvalid"),
        (target(Ids.ObjectsFolder, Attribute.EventNotifier), event_filter(), "BadNotReadable"),
        (target(NUMBER, Attribute.EventNotifier), event_filter(), "BadAttributeIdInvalid"),
        (ua.NodeId("Lab.Nothing", 2), None, "BadNodeIdUnknown"),
        (target(ARRAY, IndexRange="2:1"), None, "BadIndexRangeInvalid"),
    ]:
        assert (await raw.monitor(what, filter=filter)).StatusCode.name == status, (what, filter)
    assert await raw.drain() == []


async def test_a_refused_change_leaves_the_item_as_it_was(lab, raw):
    item = await raw.monitor(NUMBER, filter=change_filter(ABSOLUTE, 5))
    refused = await raw.modify(item, filter=change_filter(ABSOLUTE, -1), size=1)
    lab.set(NUMBER, 1, 6)
    assert refused.StatusCode.name == "BadDeadbandFilterInvalid"
    assert values(await raw.drain()) == [0, 6]


async def test_an_item_gets_the_timestamps_that_it_asked_for(raw):
    for stamps in (Stamps.Source, Stamps.Server, Stamps.Both, Stamps.Neither):
        await raw.monitor(NUMBER, stamps=stamps)
    had = [
        (bool(c.Value.SourceTimestamp), bool(c.Value.ServerTimestamp)) for c in await raw.drain()
    ]
    assert had == [(True, False), (False, True), (True, True), (False, False)]
    with pytest.raises(ua.uaerrors.BadTimestampsToReturnInvalid):
        await raw.monitor(NUMBER, stamps=Stamps.Invalid)


async def test_sampling_queues_and_disabling_forgets(lab, raw):
    ids = [(await raw.monitor(NUMBER, Mode.Sampling)).MonitoredItemId]
    lab.set(NUMBER, 1)
    assert await raw.drain() == []
    await raw.send("SetMonitoringMode", raw.subscription, Mode.Reporting, ids)
    assert values(await raw.drain()) == [0, 1]
    lab.set(NUMBER, 2, 1)
    await raw.send("SetMonitoringMode", raw.subscription, Mode.Disabled, ids)
    assert await raw.drain() == []
    results = await raw.send("SetMonitoringMode", raw.subscription, Mode.Reporting, [*ids, 0])
    assert names(results) == ["Good", "BadMonitoredItemIdInvalid"]
    assert values(await raw.drain()) == [1]


async def test_a_triggering_item_has_the_items_linked_to_it_report(lab, raw):
    trigger = (await raw.monitor(TEXT, Mode.Sampling)).MonitoredItemId
    linked = (await raw.monitor(NUMBER, Mode.Sampling, size=1)).MonitoredItemId
    result = await raw.send("SetTriggering", raw.subscription, trigger, [linked, 0], [linked])
    assert names(result.AddResults) == ["Good", "BadMonitoredItemIdInvalid"]
    assert names(result.RemoveResults) == ["BadMonitoredItemIdInvalid"]  # removing comes first
    lab.set(NUMBER, 1, 2)
    assert await raw.drain() == []
    lab.set(TEXT, "now")
    assert values(await raw.drain()) == [2]
    lab.set(NUMBER, 3)
    assert await raw.drain() == []
    await raw.send("SetTriggering", raw.subscription, trigger, [], [linked])
    lab.set(TEXT, "again")
    assert await raw.drain() == []


async def test_a_deleted_item_sends_nothing_more(lab, raw):
    ids = [(await raw.monitor(NUMBER)).MonitoredItemId] * 2
    results = await raw.send("DeleteMonitoredItems", raw.subscription, ids)
    lab.set(NUMBER, 1)
    assert names(results) == ["Good", "BadMonitoredItemIdInvalid"]
    assert await raw.drain() == []
