"""A subscription (Part 4, 5.14.1): when a message is due, and what goes into it."""

import math
from typing import Any, Protocol

from asyncua import ua

from rotortwin.opcua.model import Role
from rotortwin.opcua.services import limits
from rotortwin.opcua.services.data_item import DataItem
from rotortwin.opcua.services.encoding import (
    NO_DIAGNOSTICS,
    encode_array,
    encode_extension,
    encode_time,
    uint32,
)
from rotortwin.opcua.services.event_item import EventItem
from rotortwin.opcua.services.item import Item, Mode
from rotortwin.opcua.services.retransmission import Retransmission
from rotortwin.opcua.services.ticker import Ticker

Ids = ua.ObjectIds
_KEEP_ALIVES_PER_LIFETIME = 3


def encode_message(number: int, notifications: list[bytes]) -> bytes:
    return b"".join([uint32(number), encode_time(), encode_array(notifications)])


class Outlet(Protocol):
    """Where a session's subscriptions send their messages."""

    role: Role
    queued: limits.Budget
    unacknowledged: limits.Budget

    def has_requests(self) -> bool: ...

    def flush(self) -> None: ...

    def end(self, subscription: "Subscription", status: int) -> None: ...


class Subscription:
    def __init__(self, id: int, outlet: Outlet, asked: ua.CreateSubscriptionParameters) -> None:
        self.id = id
        self.enabled = asked.PublishingEnabled
        self.items: dict[int, Item[Any]] = {}
        self.event_item_count = 0
        self.ready: dict[Item[Any], None] = {}
        self.sent = Retransmission(outlet.unacknowledged)
        self.interval_ms = 0.0
        self._outlet = outlet
        self._ticker: Ticker | None = None
        self._late = False
        """A message is due, and waits for a Publish request."""
        self._quiet_ticks = math.inf  # so that the first cycle ends with a message
        self._unattended_ticks = 0
        self.configure(asked)

    @property
    def role(self) -> Role:
        return self._outlet.role

    @property
    def budget(self) -> limits.Budget:
        return self._outlet.queued

    @property
    def due(self) -> bool:
        return self._late or (self.enabled and self.sent.has_doubts)

    @property
    def has_news(self) -> bool:
        return self.enabled and bool(self.ready or self.sent.has_doubts)

    @property
    def data_items(self) -> list[DataItem]:
        return [item for item in self.items.values() if isinstance(item, DataItem)]

    @property
    def event_items(self) -> list[EventItem]:
        return [item for item in self.items.values() if isinstance(item, EventItem)]

    def configure(self, asked: Any) -> None:
        """Take the parameters of CreateSubscription or ModifySubscription."""
        interval = limits.within(asked.RequestedPublishingInterval, limits.PUBLISHING_INTERVAL_MS)
        most_quiet = int(limits.KEEP_ALIVE_MS // interval)
        self.keep_alive_count = max(1, min(asked.RequestedMaxKeepAliveCount, most_quiet))
        shortest, longest = (math.ceil(each / interval) for each in limits.LIFETIME_MS)
        self.lifetime_count = max(
            min(max(asked.RequestedLifetimeCount, shortest), longest),
            _KEEP_ALIVES_PER_LIFETIME * self.keep_alive_count,
        )
        self.priority = asked.Priority
        self._most_notifications = asked.MaxNotificationsPerPublish or math.inf
        if interval != self.interval_ms:
            if self._ticker:
                self._ticker.stop()
            self.interval_ms, self._ticker = interval, Ticker(interval, self._tick)

    def attend(self) -> None:
        """The client has shown that it is there."""
        self._unattended_ticks = 0

    def hurry(self) -> None:
        self._late |= self.has_news

    def add_item(self, item: Item[Any]) -> None:
        self.items[item.id] = item
        self.event_item_count += isinstance(item, EventItem)

    def delete_item(self, item: Item[Any]) -> None:
        self.event_item_count -= isinstance(item, EventItem)
        item.set_mode(Mode.Disabled)
        item.links.clear()
        del self.items[item.id]

    def start_afresh(self) -> None:
        """Forget all that was gathered for another user."""
        self.sent.clear()
        for item in self.items.values():
            item.start_afresh()

    def move_to(self, outlet: Outlet) -> None:
        queued = sum(item.queued_bytes for item in self.items.values())
        self._outlet.queued.add(-queued)
        outlet.queued.add(queued)
        self.sent.move_to(outlet.unacknowledged)
        self._outlet = outlet

    def close(self) -> None:
        if self._ticker:
            self._ticker.stop()
        for item in list(self.items.values()):
            self.delete_item(item)
        self.sent.clear()

    def next_message(self, most_bytes: int) -> bytes:
        """Return a NotificationMessage, with notifications of at most that size."""
        self._quiet_ticks = 0
        if self.enabled and (again := self.sent.next_in_doubt()):
            message = again
        elif self.has_news:
            message = encode_message(self.sent.next_number, self._notifications(most_bytes))
            self.sent.keep(message)
        else:
            message = encode_message(self.sent.announce(), [])
        self._late = self.has_news
        return message

    def _notifications(self, most_bytes: int) -> list[bytes]:
        changes: list[bytes] = []
        events: list[bytes] = []
        room, count = most_bytes, 0
        for item in list(self.ready):
            taken = events if isinstance(item, EventItem) else changes
            while item in self.ready and count < self._most_notifications:
                notification = item.peek(most_bytes)
                if count and len(notification) > room:
                    break
                item.pop()
                taken.append(notification)
                room, count = room - len(notification), count + 1
                if item in self.ready:
                    # It goes to the back, so that its backlog keeps no other item waiting.
                    self.ready[item] = self.ready.pop(item)
            if item in self.ready:
                break
        data = []
        if changes:
            body = encode_array(changes) + NO_DIAGNOSTICS
            data.append(encode_extension(Ids.DataChangeNotification_Encoding_DefaultBinary, body))
        if events:
            body = encode_array(events)
            data.append(encode_extension(Ids.EventNotificationList_Encoding_DefaultBinary, body))
        return data

    def _tick(self) -> None:
        self._unattended_ticks = 0 if self._outlet.has_requests() else self._unattended_ticks + 1
        if self._unattended_ticks >= self.lifetime_count:
            self._outlet.end(self, ua.StatusCodes.BadTimeout)
            return
        self._quiet_ticks += 1
        self._late |= self.has_news or self._quiet_ticks >= self.keep_alive_count
        if self._late:
            self._outlet.flush()
