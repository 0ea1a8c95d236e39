"""A bounded history of values and events, and the HistoryRead service on it.

asyncua's own keeps a DataValue for each entry, cuts a long answer short with no continuation point,
and ignores an event filter's where clause.
"""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from operator import itemgetter
from typing import Any

import numpy as np
from asyncua import ua
from numpy.typing import NDArray

from rotortwin.opcua.model import Event, Role
from rotortwin.opcua.nodes import Type
from rotortwin.opcua.services.event_filter import EventFilter

VALUES_KEPT = 3600
EVENTS_KEPT = 1000
"""Of each type and machine, so that no flood of one type pushes another out."""
_MACHINES_KEPT_IN_FULL = 4
"""More machines share the room of so many."""
MOST_PER_ANSWER = 1000
"""Over all the nodes of a request, so that no client holds up the others for long."""

_EPOCH = datetime(1601, 1, 1, tzinfo=UTC)
"""OPC UA's zero, which stands for a time that is not given."""
_MICROSECOND = timedelta(microseconds=1)
_SECOND = 1_000_000
_GOOD = 0

Integers = NDArray[np.int64]


def _ticks(time: datetime | None) -> int:
    return 0 if time is None else (time - _EPOCH) // _MICROSECOND


class _Values:
    """A ring that takes all of its memory at the start."""

    def __init__(self, type: Type, thinned: bool, size: int) -> None:
        self.added = 0
        self._size = size
        self._type = type
        self._thinned = thinned and type == Type.Double
        self._times = np.full(size, -1, np.int64)
        self._statuses = np.full(size, 1, np.uint32)
        kinds = {Type.String: object, Type.Double: float, Type.Boolean: bool}
        self._values = np.full(size, 1, kinds.get(type, np.int64))

    def add(self, value: Any, ticks: int) -> None:
        status = value.value if isinstance(value, ua.StatusCode) else _GOOD
        last = (self.added - 1) % self._size
        same_second = self._times[last] // _SECOND == ticks // _SECOND
        if self._thinned and same_second and status == self._statuses[last]:
            self.added -= 1  # a second keeps its last value
        slot = self.added % self._size
        self._times[slot], self._statuses[slot] = ticks, status
        if status == _GOOD:
            self._values[slot] = value
        self.added += 1

    def entries(self) -> tuple[Integers, Integers]:
        """Return the serial numbers and the times, oldest first."""
        serials = np.arange(max(0, self.added - self._size), self.added)
        return serials, self._times[serials % self._size]

    def data(self, serials: Sequence[int]) -> ua.HistoryData:
        return ua.HistoryData([self._value(serial) for serial in serials])

    def _value(self, serial: int) -> ua.DataValue:
        slot = serial % self._size
        status, time = self._statuses.item(slot), _EPOCH + self._times.item(slot) * _MICROSECOND
        value = ua.Variant(self._values.item(slot), self._type) if status == _GOOD else ua.Variant()
        return ua.DataValue(value, ua.StatusCode(status), time, time)


class History:
    def __init__(self, aspace: Any, machines: int = 1) -> None:
        self._aspace = aspace
        self._share = min(1.0, _MACHINES_KEPT_IN_FULL / max(1, machines))
        self._values: dict[ua.NodeId, _Values] = {}
        self._events: dict[object, deque[tuple[int, Event]]] = defaultdict(
            lambda: deque(maxlen=round(EVENTS_KEPT * self._share))
        )
        self._serial = 0

    def keep_values(self, node: ua.NodeId, type: Type, thinned: bool) -> None:
        """`thinned` keeps one number a second. Any other change is always kept."""
        self._values[node] = _Values(type, thinned, round(VALUES_KEPT * self._share))

    def forget(self, node: ua.NodeId) -> None:
        self._values.pop(node, None)

    def add_value(self, node: ua.NodeId, value: Any, time: datetime) -> None:
        self._values[node].add(value, _ticks(time))

    def add_event(self, event: Event) -> None:
        # Not a count, which a continuation point would show to those who may not see every event.
        self._serial = max(self._serial + 1, time.time_ns())
        self._events[event.notifiers, event.type].append((self._serial, event))

    def read(
        self, request: ua.HistoryReadParameters, role: Role, may_read: Callable[[ua.NodeId], bool]
    ) -> list[ua.HistoryReadResult]:
        nodes, details = request.NodesToRead or [], request.HistoryReadDetails
        if request.ReleaseContinuationPoints:
            return [ua.HistoryReadResult() for _ in nodes]
        most = max(1, MOST_PER_ANSWER // max(1, len(nodes)))
        return [
            self._read(details, item, most, role)
            if may_read(item.NodeId)
            else _refusal("BadUserAccessDenied")
            for item in nodes
        ]

    def _read(
        self, details: Any, item: ua.HistoryReadValueId, most: int, role: Role
    ) -> ua.HistoryReadResult:
        raw = isinstance(details, ua.ReadRawModifiedDetails) and not details.IsReadModified
        if raw and (values := self._values.get(item.NodeId)):
            chosen = _choose(*values.entries(), details, details.ReturnBounds)
            return _page(chosen, details, item, most, values.data)
        if isinstance(details, ua.ReadEventDetails) and self._keeps_events(item.NodeId):
            return self._read_events(details, item, most, role)
        known = item.NodeId in self._aspace
        return _refusal("BadHistoryOperationUnsupported" if known else "BadNodeIdUnknown")

    def _keeps_events(self, node: ua.NodeId) -> bool:
        notifier = self._aspace.read_attribute_value(node, ua.AttributeIds.EventNotifier).Value
        return bool(notifier and (notifier.Value or 0) & 1 << ua.EventNotifier.HistoryRead)

    def _read_events(
        self, details: ua.ReadEventDetails, item: ua.HistoryReadValueId, most: int, role: Role
    ) -> ua.HistoryReadResult:
        wanted = EventFilter(self._aspace, details.Filter)
        if wanted.status.is_bad():
            return ua.HistoryReadResult(wanted.status)
        kept = sorted((each for kind in self._events.values() for each in kind), key=itemgetter(0))
        events = {n: e for n, e in kept if e.reaches(item.NodeId, role) and wanted.matches(e)}

        def data(page: Sequence[int]) -> ua.HistoryEvent:
            fields = (wanted.fields(events[n]) for n in page)
            return ua.HistoryEvent([ua.HistoryEventFieldList(each) for each in fields])

        times = np.array([_ticks(event.time) for event in events.values()], np.int64)
        chosen = _choose(np.array(list(events), np.int64), times, details, bounds=False)
        return _page(chosen, details, item, most, data)


def _backwards(details: Any) -> bool:
    start, end = _ticks(details.StartTime), _ticks(details.EndTime)
    return not start or 0 < end < start


def _choose(serials: Integers, times: Integers, details: Any, bounds: bool) -> Integers:
    """Return the entries from the start time up to the end time, in that direction."""
    start, end = _ticks(details.StartTime), _ticks(details.EndTime)
    if not start:
        start, end = end or np.iinfo(np.int64).max, 0
    if _backwards(details):
        serials, times, start, end = serials[::-1], -times[::-1], -start, -end
    before = times < start
    after = (times >= end) & (times > start) if end else np.zeros_like(before)
    inside = ~before & ~after
    if bounds:
        if start not in times:
            inside[np.flatnonzero(before)[-1:]] = True
        inside[np.flatnonzero(after)[:1]] = True
    return serials[inside]


def _page(
    chosen: Integers,
    details: Any,
    item: ua.HistoryReadValueId,
    most: int,
    data: Callable[[Sequence[int]], Any],
) -> ua.HistoryReadResult:
    """A continuation point is the next entry's serial number, so the server keeps nothing."""
    if point := item.ContinuationPoint:
        if len(point) != 8:
            return _refusal("BadContinuationPointInvalid")
        serial = int.from_bytes(point, signed=True)
        chosen = chosen[chosen <= serial if _backwards(details) else chosen >= serial]
    size = min(most, details.NumValuesPerNode or most)
    # With one time left out, the request is for that many values and no more.
    only_so_many = not (_ticks(details.StartTime) and _ticks(details.EndTime))
    done = len(chosen) <= size or (only_so_many and size == details.NumValuesPerNode)
    return ua.HistoryReadResult(
        ua.StatusCode(ua.StatusCodes.Good if len(chosen) else ua.StatusCodes.GoodNoData),
        None if done else chosen.item(size).to_bytes(8),
        data(chosen[:size].tolist()),
    )


def _refusal(status: str) -> ua.HistoryReadResult:
    return ua.HistoryReadResult(ua.StatusCode(getattr(ua.StatusCodes, status)))
