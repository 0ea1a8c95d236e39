"""HistoryRead, as OPC 10000-11 has it for raw values and events."""

from datetime import UTC, datetime, timedelta

import pytest
from asyncua import ua

from rotortwin.opcua.history import EVENTS_KEPT, MOST_PER_ANSWER, VALUES_KEPT, History
from rotortwin.opcua.model import SERVER, Event, base_fields
from rotortwin.opcua.profile import Profile
from tests.opcua.parts import served

NODE = ua.NodeId("Twin.Value", 2)
ZERO = datetime(2030, 1, 1, tzinfo=UTC)


def at(second):
    return ua.get_win_epoch() if second is None else ZERO + timedelta(seconds=second)


def history_of(seconds, type=ua.VariantType.Double, thinned=False):
    history = History({NODE: None})
    history.keep_values(NODE, type, thinned)
    for second in seconds:
        history.add_value(NODE, second, at(second))
    return history


def pages(history, details, node=NODE):
    point = None
    while True:
        request = ua.HistoryReadParameters(details, NodesToRead=[ua.HistoryReadValueId(node)])
        request.ReleaseContinuationPoints = False
        request.NodesToRead[0].ContinuationPoint = point
        (answer,) = history.read(request, "anonymous", lambda _: True)
        answer.StatusCode.check()
        yield answer.HistoryData
        if not (point := answer.ContinuationPoint):
            return


def values(history, start, end, count=0, bounds=False):
    details = ua.ReadRawModifiedDetails(False, at(start), at(end), count, bounds)
    return [[each.Value.Value for each in page.DataValues] for page in pages(history, details)]


@pytest.mark.parametrize(
    ("start", "end", "count", "bounds", "expected"),
    [
        (2, 6, 0, False, [[2, 4]]),
        (6, 2, 0, False, [[6, 4]]),
        (4, 4, 0, False, [[4]]),
        (3, 5, 0, True, [[2, 4, 6]]),
        (2, 6, 0, True, [[2, 4, 6]]),
        (5, 3, 0, True, [[6, 4, 2]]),
        (3, None, 2, False, [[4, 6]]),
        (None, 7, 2, False, [[6, 4]]),
        (None, None, 0, False, [[8, 6, 4, 2, 0]]),
        (0, 9, 2, False, [[0, 2], [4, 6], [8]]),
        (9, -1, 3, False, [[8, 6, 4], [2, 0]]),
        (20, 30, 0, False, [[]]),
    ],
)
def test_a_read_takes_in_its_start_but_not_its_end(start, end, count, bounds, expected):
    assert values(history_of([0, 2, 4, 6, 8]), start, end, count, bounds) == expected


def test_only_the_latest_values_are_kept_and_a_long_answer_loses_none():
    answer = values(history_of(range(VALUES_KEPT + 50)), 0, 10**6)
    assert max(map(len, answer)) == MOST_PER_ANSWER
    assert [value for page in answer for value in page] == list(range(50, VALUES_KEPT + 50))


def test_a_fast_value_keeps_one_entry_a_second_and_every_change_of_status():
    history = history_of([0.1, 0.5, 0.9, 1.2], thinned=True)
    history.add_value(NODE, ua.StatusCode(ua.StatusCodes.BadNoCommunication), at(1.3))
    history.add_value(NODE, 1.4, at(1.4))
    assert values(history, 0, 9) == [[0.9, 1.2, None, 1.4]]


def test_a_node_with_no_history_says_so():
    history = history_of([])
    history.forget(NODE)
    with pytest.raises(ua.uaerrors.BadHistoryOperationUnsupported):
        values(history, 0, 9)


async def test_events_are_bounded_for_each_type_and_filtered_by_type():
    async with served(Profile()) as server:
        history = server.plant.history
    last = 2 * EVENTS_KEPT + 4
    for second in range(last):
        kind = "VerdictEventType" if second % 2 else "CommandEventType"
        fields = base_fields(ua.NodeId(kind, 2), NODE, "", "", 100, at(second))
        history.add_event(Event(fields | {"MachineTime": ua.Variant(second)}))

    def times(type):
        operand = ua.LiteralOperand(ua.Variant(ua.NodeId(type, 2)))
        where = ua.ContentFilter([ua.ContentFilterElement(ua.FilterOperator.OfType, [operand])])
        path = [ua.QualifiedName("MachineTime", 2)]
        select = ua.SimpleAttributeOperand(ua.NodeId("TwinEventType", 2), path, 13)
        details = ua.ReadEventDetails(0, at(0), at(10**6), ua.EventFilter([select], where))
        found = pages(history, details, SERVER)
        return [event.EventFields[0].Value for page in found for event in page.Events]

    assert times("TwinEventType") == list(range(4, last))
    assert times("VerdictEventType") == list(range(5, last, 2))
