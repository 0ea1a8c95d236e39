"""Event filters (Part 4, 7.7 and 7.22.3), event queues, and ConditionRefresh (Part 9, 5.5.7)."""

import math
from datetime import UTC, datetime
from itertools import product
from uuid import UUID

import pytest
from asyncua import ua

from rotortwin.opcua.services import limits, operators
from rotortwin.opcua.services.event_filter import EventFilter
from tests.opcua.services.parts import (
    NUMBER,
    SECRET,
    Attribute,
    Ids,
    element,
    event,
    event_filter,
    field,
    messages,
    names,
)

pytestmark = pytest.mark.asyncio(loop_scope="session")
SEVERITY, MESSAGE, ABSENT, NEXT = (
    field("Severity"),
    field("Message"),
    field("Retain"),
    ua.ElementOperand(1),
)
YES, NO, UNKNOWN = element("Equals", 1, 1), element("Equals", 1, 2), element("Equals", ABSENT, 1)
ALARM = event("bearing/outer is on", 500, Ids.AlarmConditionType)


@pytest.fixture
def made(running_lab):
    aspace = running_lab.plant._server.iserver.aspace
    return lambda *where, **select: EventFilter(aspace, event_filter(*where, **select))


def types(events):
    return [ua.ObjectIdNames[each.EventFields[1].Value.Identifier] for each in events]


@pytest.mark.parametrize(
    ("pattern", "matching", "others"),
    [
        # The standard's own examples, and then the edges.
        ("main%", ["main", "mainly"], ["domain", "Main"]),
        ("%en%", ["entail", "green", "content"], ["ne"]),
        ("_ould", ["would", "could"], ["should", "ould"]),
        ("5[%]", ["5%"], ["50"]),
        ("5[_]", ["5_"], ["50"]),
        (r"\\\%\_", [r"\%_"], [r"\ab"]),
        ("abc[13-68]", ["abc1", "abc3", "abc5", "abc8"], ["abc2", "abc7", "abc-"]),
        ("ABC[^13-5]", ["ABC2", "ABC6"], ["ABC1", "ABC4", "ABC"]),
        ("a.*(%", ["a.*(\n"], ["abc("]),
        ("%ab%ab", ["abab", "xabyabab"], ["ab", "ababx"]),
        ("%a" * 40 + "b", ["a" * 40 + "b"], ["a" * 2000]),
    ],
)
async def test_like_matches_as_the_standard_says(made, pattern, matching, others):
    like = made(element("Like", MESSAGE, pattern))
    assert [text for text in matching + others if like.matches(event(text))] == matching


async def test_each_operator_gives_what_the_standard_says(made):
    byte, string = ua.NodeId(Ids.Byte), ua.NodeId(Ids.String)
    pair = NEXT, ua.ElementOperand(2)
    for expected, *where in [
        (True, element("Equals", SEVERITY, 500.0)),
        (True, element("Equals", SEVERITY, "500")),
        (False, element("Equals", SEVERITY, "many")),
        (True, element("Equals", MESSAGE, "bearing/outer is on")),
        (False, element("Equals", field("Time"), 1)),
        (True, element("Equals", field("SourceName", part="0:1"), "La")),
        (True, element("GreaterThan", SEVERITY, 499.5)),
        (False, element("GreaterThan", SEVERITY, 500)),
        (True, element("GreaterThanOrEqual", SEVERITY, 500)),
        (False, element("LessThan", SEVERITY, 500)),
        (True, element("LessThanOrEqual", SEVERITY, 500)),
        (True, element("GreaterThan", field("Time"), datetime(2020, 1, 1, tzinfo=UTC))),
        (True, element("Between", SEVERITY, 500, 600)),
        (False, element("Between", SEVERITY, 600, 400)),
        (True, element("InList", SEVERITY, 1, 500, 3)),
        (False, element("InList", SEVERITY, 1)),
        (True, element("IsNull", ABSENT)),
        (False, element("IsNull", SEVERITY)),
        (False, element("Like", SEVERITY, "5%")),
        (True, element("OfType", ua.NodeId(Ids.ConditionType))),
        (False, element("OfType", ua.NodeId(Ids.LimitAlarmType))),
        (True, element("Equals", NEXT, 0x104), element("BitwiseAnd", SEVERITY, 0x10F)),
        (True, element("Equals", NEXT, 0x1F7), element("BitwiseOr", SEVERITY, 3)),
        (True, element("Like", NEXT, "5_0"), element("Cast", SEVERITY, string)),
        (True, element("IsNull", NEXT), element("Cast", SEVERITY, byte)),
        (True, element("Equals", NEXT, 3), element("Cast", 2.5, byte)),
        (True, element("Not", NEXT), NO),
        (False, element("Not", NEXT), UNKNOWN),
        (True, element("And", *pair), YES, YES),
        (False, element("And", *pair), YES, UNKNOWN),
        (True, element("Or", *pair), UNKNOWN, YES),
        (False, element("Or", *pair), NO, NO),
        (True, element("Not", NEXT), element("And", False, ABSENT)),
        (False, element("Not", NEXT), element("Or", False, ABSENT)),
    ]:
        filter = made(*where)
        assert (filter.status.name, filter.matches(ALARM)) == ("Good", expected), where


async def test_no_operand_makes_an_operator_raise_into_whoever_emits_the_event():
    Type = ua.VariantType
    plain = [None, True, -1, 1e300, math.nan, "", "1", "i=", "ns=x;g=1", b"", [1, 2], ["a"], [[1]]]
    plain += [UUID(int=1), ALARM.time, ua.LocalizedText(), ua.QualifiedName(), ua.StatusCode()]
    plain += [ua.ExpandedNodeId("a", 1), ua.Range(), ua.DataValue(1)]
    plain += [ua.NodeId(data_type) for data_type in range(26)]
    operands = [*map(ua.Variant, plain), ua.Variant(255, Type.Byte), ua.Variant(1.0, Type.Float)]
    binary = [kind for kind in ua.FilterOperator if operators.takes(kind, 2)]
    for kind, *pair in product(filter(operators.is_supported, binary), operands, operands):
        assert isinstance(operators.apply(kind, pair), ua.Variant)


async def test_a_where_clause_that_cannot_be_applied_is_refused_with_the_place_of_its_fault(raw):
    invalid, operand = "BadEventFilterInvalid", "BadFilterOperandInvalid"
    unsupported = "BadMonitoredItemFilterUnsupported", "BadFilterOperatorUnsupported"
    of_a_node = ua.AttributeOperand(SECRET, AttributeId=Attribute.Value)
    for where, *expected in [
        (element("InView", ua.NodeId(Ids.ViewsFolder)), *unsupported),
        (element("RelatedTo", *[1] * 6), *unsupported),
        (element("Equals", 1), invalid, "BadFilterOperandCountMismatch"),
        (element("Not", True, True), invalid, "BadFilterOperandCountMismatch"),
        (element("Not", ua.ElementOperand(0)), invalid, operand, "BadFilterElementInvalid"),
        (element("Not", NEXT), invalid, operand, "BadFilterElementInvalid"),
        (element("IsNull", of_a_node), invalid, operand, operand),
        (element("IsNull", field("Severty")), invalid, operand, "BadNodeIdUnknown"),
        (element("OfType", NUMBER), invalid, operand, "BadTypeDefinitionInvalid"),
        (element("Like", MESSAGE, "[a"), invalid, operand, "Good", "BadFilterLiteralInvalid"),
        (element("Like", MESSAGE, "[z-a]"), invalid, operand, "Good", "BadFilterLiteralInvalid"),
        (element("Cast", 1, NUMBER), invalid, operand, "Good", "BadFilterLiteralInvalid"),
    ]:
        item = await raw.listen(event_filter(where))
        (result,) = item.FilterResult.WhereClauseResult.ElementResults
        assert names([item, result, *result.OperandStatusCodes]) == expected, where


async def test_a_bad_select_clause_is_named_and_gives_a_null_field(lab, raw):
    clauses = {
        "Good": field("Severity"),
        "BadNodeIdUnknown": field("Severty"),
        "BadTypeDefinitionInvalid": field("Severity", Ids.FolderType),
        "BadBrowseNameInvalid": field("Severity/"),
        "BadAttributeIdInvalid": field("Severity", attribute=Attribute.DataType),
        "BadIndexRangeInvalid": field("Message", part="x"),
    }
    item = await raw.listen(event_filter(select=clauses.values()))
    assert names([item, *item.FilterResult.SelectClauseResults]) == ["Good", *clauses]
    lab.emit("one")
    assert [each.Value for each in (await raw.drain())[0].EventFields] == [100, *[None] * 5]
    for none_good in ([], ["Severty"]):
        assert names([await raw.listen(event_filter(select=none_good))]) == [
            "BadEventFilterInvalid"
        ]


async def test_a_field_of_a_subtype_is_null_for_other_events(made):
    condition_id = field("", Ids.ConditionType, Attribute.NodeId)
    filter = made(select=["ActiveState/Id", field("Severity", Ids.ConditionType), condition_id])
    fields = {"ActiveState/Id": ua.Variant(True), "": ua.Variant(NUMBER)}
    alarm = event("alarm", 7, Ids.AlarmConditionType, **fields)
    assert [each.Value for each in filter.fields(alarm)] == [True, 7, NUMBER]
    assert [each.Value for each in filter.fields(event("plain"))] == [None] * 3


async def test_a_filter_may_be_as_large_as_advertised(made):
    for extra, status in enumerate(["Good", "BadMonitoredItemFilterUnsupported"]):
        assert made(select=["Time"] * (limits.SELECT_CLAUSES + extra)).status.name == status
        assert made(element("InList", *[1] * (limits.WHERE_OPERANDS + extra))).status.name == status


async def test_a_subscriber_gets_what_its_filter_lets_through(lab, raw):
    item = await raw.listen(event_filter(element("Like", MESSAGE, "bearing%")))
    lab.emit("bearing/outer", "overload", "bearing/ball")
    assert messages(await raw.drain()) == ["bearing/outer", "bearing/ball"]
    await raw.modify(item, filter=event_filter(element("Like", MESSAGE, "over%")))
    lab.emit("bearing/outer", "overload")
    assert messages(await raw.drain()) == ["overload"]


@pytest.mark.parametrize(("discard_oldest", "kept", "place"), [(True, "def", 0), (False, "abf", 3)])
async def test_lost_events_are_marked_by_one_that_no_filter_stops(
    lab, raw, discard_oldest, kept, place
):
    short = event_filter(element("Like", MESSAGE, "_"))
    await raw.listen(short, size=3, discard_oldest=discard_oldest)
    for _ in range(2):
        lab.emit(*"abcdef")
        heard = await raw.drain()
        assert types([heard.pop(place)]) == ["EventQueueOverflowEventType"]
        assert messages(heard) == list(kept)


@pytest.mark.parametrize(("user", "seen"), [(None, ["high"]), ("operator", ["high", "hidden"])])
async def test_a_refresh_sends_the_retained_conditions_between_two_marks(
    lab, connect, monkeypatch, user, seen
):
    retained = [event("low"), event("high", 900), event("hidden", 900, operator_only=True)]
    monkeypatch.setattr(lab.plant, "retained", lambda: iter(retained))
    raw, refresh = await connect(user), Ids.ConditionType_ConditionRefresh
    on_data = await raw.monitor(NUMBER, ua.MonitoringMode.Disabled)
    assert names([await raw.call(Ids.ConditionType, refresh, raw.subscription)]) == [
        "BadNothingToDo"
    ]
    severe = event_filter(element("GreaterThan", SEVERITY, 500))
    _, second = [await raw.listen(severe, handle=handle) for handle in (1, 2)]

    assert names([await raw.call(Ids.ConditionType, refresh, raw.subscription)]) == ["Good"]
    heard = await raw.drain()
    for handle in (1, 2):
        start, *conditions, end = (each for each in heard if each.ClientHandle == handle)
        assert types([start, end]) == ["RefreshStartEventType", "RefreshEndEventType"]
        assert messages(conditions) == seen

    for item, status in ((on_data, "BadMonitoredItemIdInvalid"), (second, "Good")):
        ids = raw.subscription, item.MonitoredItemId
        result = await raw.call(Ids.ConditionType, Ids.ConditionType_ConditionRefresh2, *ids)
        assert result.StatusCode.name == status
    assert [each.ClientHandle for each in await raw.drain()] == [2] * (len(seen) + 2)
