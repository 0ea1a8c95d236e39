"""Read, Browse and their kin (Part 4, 5.9 and 5.11), and what the Server object says (Part 5)."""

import math
from datetime import UTC, datetime

import pytest
from asyncua import ua
from asyncua.ua import uaerrors as errors

from rotortwin.opcua.nodes import node_id
from rotortwin.opcua.services import limits
from tests.opcua.services.parts import (
    ARRAY,
    NUMBER,
    TEXT,
    Attribute,
    Ids,
    Stamps,
    event_filter,
    names,
    target,
    wish,
)

pytestmark = pytest.mark.asyncio(loop_scope="session")
PROBE, UNKNOWN = node_id("Lab.Probe"), node_id("Lab.Nothing")
CHILDREN = ua.NodeId(Ids.HierarchicalReferences)
LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)


def children_of(node, **changes):
    asked = {"ReferenceTypeId": CHILDREN, "IncludeSubtypes": True, "ResultMask": 63} | changes
    return ua.BrowseDescription(NodeId=node, **asked)


def path(start, *steps):
    elements = [
        ua.RelativePathElement(CHILDREN, False, True, ua.QualifiedName(s, 2)) for s in steps
    ]
    return ua.BrowsePath(start, ua.RelativePath(elements))


async def browse(raw, *descriptions, most=0):
    return await raw.send("Browse", ua.ViewDescription(), most, list(descriptions))


async def test_no_variable_under_the_server_object_is_good_and_null(raw):
    found, level = {}, [ua.NodeId(Ids.Server)]
    while level:
        results = await browse(raw, *map(children_of, level))
        assert set(names(results)) == {"Good"}
        new = {r.NodeId: r for each in results for r in each.References if r.NodeId not in found}
        found |= new
        level = [each for each in new if each.NamespaceIndex != 2]
    variables = [id for id, each in found.items() if each.NodeClass == ua.NodeClass.Variable]
    read = dict(zip(variables, await raw.read(*variables), strict=True))
    assert read[ua.NodeId(2735)].Value.Value == limits.CONTINUATION_POINTS
    assert not [id for id, v in read.items() if v.StatusCode.is_good() and v.Value.Value is None]
    assert set(names(read.values())) == {"Good", "BadNotReadable"}
    for id, value in read.items():
        declared = await raw.value(id, Attribute.DataType)
        if value.StatusCode.is_good() and declared.Identifier < Ids.Structure:
            assert value.Value.VariantType.value == declared.Identifier, id


async def test_no_reference_leads_to_a_node_that_was_taken_out(lab):
    aspace = lab.plant._server.iserver.aspace
    assert ua.NodeId(Ids.PublishSubscribe) not in aspace
    nodes = aspace.keys()
    assert not [r for node in nodes for r in aspace[node].references if r.NodeId not in aspace]


async def test_each_advertised_limit_is_the_one_enforced(raw):
    await raw.subscribe()
    of_values = ua.ReadRawModifiedDetails(False, LONG_AGO, NumValuesPerNode=1), Stamps.Both, False
    of_events = ua.ReadEventDetails(1, LONG_AGO, Filter=event_filter()), Stamps.Both, False
    item = ua.MonitoredItemCreateRequest(target(UNKNOWN), RequestedParameters=wish())
    for limit, service, fixed, operation in [
        ("NodesPerRead", "Read", (0, Stamps.Neither), target(UNKNOWN)),
        ("NodesPerWrite", "Write", (), ua.WriteValue(UNKNOWN, Attribute.Value)),
        ("NodesPerMethodCall", "Call", (), ua.CallMethodRequest(UNKNOWN, UNKNOWN)),
        ("NodesPerBrowse", "Browse", (ua.ViewDescription(), 0), children_of(UNKNOWN)),
        ("NodesPerRegisterNodes", "RegisterNodes", (), NUMBER),
        ("NodesPerTranslateBrowsePathsToNodeIds", "TranslateBrowsePathsToNodeIds", (), path(PROBE)),
        ("NodesPerHistoryReadData", "HistoryRead", of_values, ua.HistoryReadValueId(UNKNOWN)),
        ("NodesPerHistoryReadEvents", "HistoryRead", of_events, ua.HistoryReadValueId(UNKNOWN)),
        ("MonitoredItemsPerCall", "CreateMonitoredItems", (raw.subscription, Stamps.Both), item),
        ("MonitoredItemsPerCall", "DeleteMonitoredItems", (raw.subscription,), 0),
    ]:
        most = await raw.value(
            getattr(Ids, f"Server_ServerCapabilities_OperationLimits_Max{limit}")
        )
        results = await raw.send(service, *fixed, [operation] * most)
        assert len(getattr(results, "RegisteredNodeIds", results)) == most
        with pytest.raises(errors.BadTooManyOperations):
            await raw.send(service, *fixed, [operation] * (most + 1))
        with pytest.raises(errors.BadNothingToDo):
            await raw.send(service, *fixed, [])


async def test_every_other_empty_request_has_nothing_to_do(raw):
    item = (await raw.monitor(NUMBER)).MonitoredItemId
    for service, *parameters in [
        ("BrowseNext", False, []),
        ("UnregisterNodes", []),
        ("DeleteSubscriptions", []),
        ("SetPublishingMode", True, []),
        ("TransferSubscriptions", [], False),
        ("ModifyMonitoredItems", raw.subscription, Stamps.Both, []),
        ("SetMonitoringMode", raw.subscription, ua.MonitoringMode.Sampling, []),
        ("SetTriggering", raw.subscription, item, [], []),
    ]:
        with pytest.raises(errors.BadNothingToDo):
            await raw.send(service, *parameters)


async def test_a_text_may_be_as_long_as_advertised(raw):
    most = await raw.value(Ids.Server_ServerCapabilities_MaxStringLength)
    fits, too_long = (ua.DataValue("x" * length) for length in (most, most + 1))
    results = await raw.send("Write", [ua.WriteValue(TEXT, Attribute.Value, Value=fits)])
    assert names(results) == ["BadNotWritable"]
    with pytest.raises(errors.BadEncodingLimitsExceeded):
        await raw.send("Write", [ua.WriteValue(TEXT, Attribute.Value, Value=too_long)])


async def test_a_read_returns_the_timestamps_asked_for(raw):
    name = target(NUMBER, Attribute.BrowseName)
    for stamps, source, server in [
        (Stamps.Source, True, False),
        (Stamps.Server, False, True),
        (Stamps.Both, True, True),
        (Stamps.Neither, False, False),
    ]:
        read = await raw.read(NUMBER, name, stamps=stamps)
        had = [(bool(each.SourceTimestamp), bool(each.ServerTimestamp)) for each in read]
        assert had == [(source, server), (False, server)]
    with pytest.raises(errors.BadTimestampsToReturnInvalid):
        await raw.read(NUMBER, stamps=Stamps.Invalid)
    for age in (-1.0, math.nan):
        with pytest.raises(errors.BadMaxAgeInvalid):
            await raw.read(NUMBER, age=age)


async def test_history_returns_the_timestamps_asked_for(raw):
    details = ua.ReadRawModifiedDetails(False, LONG_AGO, NumValuesPerNode=1)
    nodes = [ua.HistoryReadValueId(TEXT)]
    for stamps, expected in [(Stamps.Source, (True, False)), (Stamps.Server, (False, True))]:
        (result,) = await raw.send("HistoryRead", details, stamps, False, nodes)
        value = result.HistoryData.DataValues[0]
        assert (bool(value.SourceTimestamp), bool(value.ServerTimestamp)) == expected
    with pytest.raises(errors.BadTimestampsToReturnInvalid):
        await raw.send("HistoryRead", details, Stamps.Neither, False, nodes)


async def test_an_index_range_selects_a_part_or_says_why_not(raw):
    invalid, no_data = "BadIndexRangeInvalid", "BadIndexRangeNoData"
    for node, part, expected in [
        (ARRAY, "1", [1]),
        (ARRAY, "1:9", [1, 2]),
        (TEXT, "1:2", "ir"),
        (Ids.Server_NamespaceArray, "0,0:3", ["http"]),
        (ARRAY, "3", no_data),
        (ARRAY, "0,0", no_data),
        (NUMBER, "0", no_data),
        *((ARRAY, each, invalid) for each in ("1:1", "2:1", "-1", "1:", " 1", "a", "0:1:2", "0,")),
    ]:
        (read,) = await raw.read(target(node, IndexRange=part))
        assert (read.Value.Value or read.StatusCode.name) == expected, part


async def test_only_a_structure_has_an_encoding_and_that_is_binary(raw):
    span = node_id("Lab.Probe.Number.EURange")
    for node, attribute, encoding, status in [
        (span, Attribute.Value, "Default Binary", "Good"),
        (span, Attribute.Value, "Default XML", "BadDataEncodingUnsupported"),
        (span, Attribute.Value, "Morse", "BadDataEncodingInvalid"),
        (span, Attribute.BrowseName, "Default Binary", "BadDataEncodingInvalid"),
        (NUMBER, Attribute.Value, "Default Binary", "BadDataEncodingInvalid"),
        (NUMBER, 99, None, "BadAttributeIdInvalid"),
    ]:
        asked = target(node, attribute, DataEncoding=ua.QualifiedName(encoding))
        assert names(await raw.read(asked)) == [status]


async def test_browsing_in_pages_gives_the_same_references(raw):
    (whole,), (page,) = (
        await browse(raw, children_of(PROBE)),
        await browse(raw, children_of(PROBE), most=3),
    )
    references, used = list(page.References), page.ContinuationPoint
    while page.ContinuationPoint:
        assert len(page.References) == 3
        (page,) = await raw.send("BrowseNext", False, [page.ContinuationPoint])
        references += page.References
    assert references == whole.References and len(references) == 7
    assert names(await raw.send("BrowseNext", False, [used])) == ["BadContinuationPointInvalid"]


async def test_continuation_points_run_out_within_a_request_and_old_ones_give_way(raw):
    most = await raw.value(Ids.Server_ServerCapabilities_MaxBrowseContinuationPoints)
    pages = await browse(raw, *[children_of(PROBE)] * (most + 1), most=1)
    assert names(pages) == ["Good"] * most + ["BadNoContinuationPoints"]
    assert names(await browse(raw, children_of(PROBE), most=1)) == ["Good"]
    points = [pages[index].ContinuationPoint for index in (0, 1, 1)]
    released = await raw.send("BrowseNext", True, points)
    assert names(released) == ["BadContinuationPointInvalid", "Good", "BadContinuationPointInvalid"]
    assert released[1].References == []


async def test_browse_heeds_its_masks_and_refuses_what_makes_no_sense(raw):
    methods, parents, exact, *refused = await browse(
        raw,
        children_of(PROBE, NodeClassMask=ua.NodeClass.Method, ResultMask=8),
        children_of(PROBE, BrowseDirection=ua.BrowseDirection.Inverse),
        children_of(PROBE, IncludeSubtypes=False),
        children_of(UNKNOWN),
        children_of(PROBE, ReferenceTypeId=ua.NodeId(Ids.Server)),
        children_of(PROBE, BrowseDirection=ua.BrowseDirection.Invalid),
    )
    assert [(r.BrowseName.Name, r.DisplayName.Text) for r in methods.References] == [("Who", None)]
    assert ([r.NodeId for r in parents.References], exact.References) == ([node_id("Lab")], [])
    expected = ["BadNodeIdUnknown", "BadReferenceTypeIdInvalid", "BadBrowseDirectionInvalid"]
    assert names(refused) == expected
    with pytest.raises(errors.BadViewIdUnknown):
        await raw.send("Browse", ua.ViewDescription(PROBE), 0, [children_of(PROBE)])


async def test_a_browse_path_leads_to_its_node_or_says_why_not(raw):
    paths = {
        "Good": path(ua.NodeId(Ids.ObjectsFolder), "Lab", "Probe", "Text"),
        "BadNoMatch": path(PROBE, "Nothing"),
        "BadNodeIdUnknown": path(UNKNOWN, "Text"),
        "BadNothingToDo": path(PROBE),
        "BadBrowseNameInvalid": path(PROBE, ""),
    }
    results = await raw.send("TranslateBrowsePathsToNodeIds", list(paths.values()))
    assert names(results) == list(paths)
    assert [each.TargetId for each in results[0].Targets] == [TEXT]
