"""A monitored item on the events of a notifier."""

from collections.abc import Callable, Iterable

from asyncua import ua
from asyncua.common.utils import ServiceError

from rotortwin.opcua.model import SERVER, Event, base_fields
from rotortwin.opcua.services import limits
from rotortwin.opcua.services.data_filter import is_absent
from rotortwin.opcua.services.encoding import Stamps, encode_array, encode_variant, uint32
from rotortwin.opcua.services.event_filter import EventFilter
from rotortwin.opcua.services.item import Item, Mode, Owner
from rotortwin.opcua.services.nodes import Attribute, Nodes

Codes, Ids = ua.StatusCodes, ua.ObjectIds
_SUBSCRIBE_TO_EVENTS = 1
_TOO_LARGE = encode_variant(ua.Variant(ua.StatusCode(Codes.BadEncodingLimitsExceeded)))
_BYTES_PER_FIELD = 150
_LOSS_SEVERITY, _REFRESH_SEVERITY = 500, 1


def refresh_marks() -> tuple[Event, Event]:
    """Return the events between which ConditionRefresh sends the conditions."""
    start = _own(Ids.RefreshStartEventType, "Server", "Refresh begins", _REFRESH_SEVERITY)
    return start, _own(Ids.RefreshEndEventType, "Server", "Refresh ends", _REFRESH_SEVERITY)


def _own(type: int, source: str, message: str, severity: int) -> Event:
    return Event(base_fields(ua.NodeId(type), SERVER, source, message, severity))


class EventItem(Item[Event]):
    """Fields are selected as an event is sent, so that they fit the filter that then holds."""

    _filter: EventFilter

    def __init__(self, id: int, owner: Owner, nodes: Nodes, target: ua.ReadValueId) -> None:
        super().__init__(id, owner, nodes, target)
        nodes.check(target)
        if not nodes.attribute(target.NodeId, Attribute.EventNotifier) & _SUBSCRIBE_TO_EVENTS:
            raise ServiceError(Codes.BadNotReadable)
        self._loss: Event | None = None
        """It takes no place in the queue, and is never discarded."""
        self._before_loss = 0
        self._stop_listening: Callable[[], None] = lambda: None

    def configure(
        self, asked: ua.MonitoringParameters, stamps: Stamps
    ) -> ua.MonitoredItemModifyResult:
        if is_absent(asked.Filter):
            raise ServiceError(Codes.BadMonitoredItemFilterInvalid)
        if not isinstance(asked.Filter, ua.EventFilter):
            raise ServiceError(Codes.BadFilterNotAllowed)
        filter = EventFilter(self._nodes.aspace, asked.Filter)
        result = ua.MonitoredItemModifyResult(filter.status)
        if not filter.flawless:
            result.FilterResult = filter.result
        if filter.status.is_good():
            self._filter = filter
            # 0 asks for the server's default, and 1 for the least that it needs.
            size = asked.QueueSize if 1 < asked.QueueSize < limits.QUEUE_SIZE else limits.QUEUE_SIZE
            self._take_parameters(asked, size)
            result.RevisedQueueSize = size
        return result

    def refresh(self, marks: tuple[Event, Event], conditions: Iterable[Event]) -> None:
        if self.mode != Mode.Disabled:
            self._put(marks[0])
            for event in conditions:
                self._offer(event)
            self._put(marks[1])

    def peek(self, most_bytes: int) -> bytes:
        event = self._loss if self._loss and not self._before_loss else self._queue[0]
        fields = [encode_variant(each) for each in self._filter.fields(event)]
        if sum(map(len, fields)) + 8 > most_bytes:
            share = most_bytes // len(fields) - 8
            fields = [each if len(each) <= share else _TOO_LARGE for each in fields]
        return uint32(self.handle) + encode_array(fields)

    def pop(self) -> None:
        if self._loss and not self._before_loss:
            self._loss = None
            self._line_up()
        else:
            self._before_loss = max(0, self._before_loss - 1)
            super().pop()

    def _start(self) -> None:
        self._stop_listening = self._nodes.model.listen(self._offer)

    def _stop(self) -> None:
        self._stop_listening()
        self._loss = None

    def _offer(self, event: Event) -> None:
        if event.reaches(self._target.NodeId, self._owner.role) and self._filter.matches(event):
            self._put(event)

    def _bytes_of(self, entry: Event) -> int:
        return _BYTES_PER_FIELD * len(entry.fields)

    def _mark_loss(self) -> None:
        source, message = "Internal/EventQueueOverflow", "Events were lost: the queue was full"
        type = Ids.EventQueueOverflowEventType
        self._loss = self._loss or _own(type, source, message, _LOSS_SEVERITY)
        self._before_loss = 0 if self._discard_oldest else len(self._queue)

    def _line_up(self) -> None:
        super()._line_up()
        if self._loss and not self._queue and self.mode != Mode.Disabled:
            self._owner.ready[self] = None
