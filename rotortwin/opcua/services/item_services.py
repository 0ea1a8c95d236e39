"""The services that make, change, link and delete monitored items (Part 4, 5.13)."""

from collections.abc import Collection
from typing import Any

from asyncua import ua
from asyncua.common.utils import ServiceError

from rotortwin.opcua.services import limits
from rotortwin.opcua.services.data_item import DataItem
from rotortwin.opcua.services.encoding import Stamps
from rotortwin.opcua.services.event_item import EventItem
from rotortwin.opcua.services.item import Item
from rotortwin.opcua.services.results import for_each
from rotortwin.opcua.services.session import Session
from rotortwin.opcua.services.subscription import Subscription

Codes = ua.StatusCodes


def room_in(session: Session) -> tuple[int, int]:
    """Return how many more items it may have, and how many of those on events."""
    own = session.publishing.subscriptions.values()
    return _room(own, limits.ITEMS_PER_SESSION, limits.EVENT_ITEMS_PER_SESSION)


def _room(subscriptions: Collection[Subscription], items: int, on_events: int) -> tuple[int, int]:
    return (
        items - sum(len(each.items) for each in subscriptions),
        on_events - sum(each.event_item_count for each in subscriptions),
    )


def _subscription(session: Session, asked: Any, operations: list[Any] | None) -> Subscription:
    subscription = session.publishing.subscription(asked.SubscriptionId)
    limits.check_count(operations, limits.ITEMS_PER_SESSION)
    if getattr(asked, "TimestampsToReturn", None) == Stamps.Invalid:
        raise ServiceError(Codes.BadTimestampsToReturnInvalid)
    return subscription


def _item(subscription: Subscription, id: int) -> Item[Any]:
    if id not in subscription.items:
        raise ServiceError(Codes.BadMonitoredItemIdInvalid)
    return subscription.items[id]


def create(
    session: Session, asked: ua.CreateMonitoredItemsParameters
) -> ua.CreateMonitoredItemsResponse:
    subscription = _subscription(session, asked, asked.ItemsToCreate)
    in_server = _room(session.table.subscriptions(), limits.ITEMS, limits.EVENT_ITEMS)
    room, room_for_events = map(min, room_in(session), in_server)

    def one(each: ua.MonitoredItemCreateRequest) -> ua.MonitoredItemCreateResult:
        nonlocal room, room_for_events
        on_events = each.ItemToMonitor.AttributeId == ua.AttributeIds.EventNotifier
        if room <= 0 or (on_events and room_for_events <= 0):
            raise ServiceError(Codes.BadTooManyMonitoredItems)
        kind = EventItem if on_events else DataItem
        item = kind(session.table.new_id(), subscription, session.nodes, each.ItemToMonitor)
        revised = item.configure(each.RequestedParameters, asked.TimestampsToReturn)
        if not revised.StatusCode.is_good():
            return ua.MonitoredItemCreateResult(
                revised.StatusCode, FilterResult=revised.FilterResult
            )
        subscription.add_item(item)
        item.set_mode(each.MonitoringMode)
        room, room_for_events = room - 1, room_for_events - on_events
        return ua.MonitoredItemCreateResult(
            revised.StatusCode,
            item.id,
            revised.RevisedSamplingInterval,
            revised.RevisedQueueSize,
            revised.FilterResult,
        )

    results = for_each(asked.ItemsToCreate, one, ua.MonitoredItemCreateResult)
    return ua.CreateMonitoredItemsResponse(Results=results)


def modify(
    session: Session, asked: ua.ModifyMonitoredItemsParameters
) -> ua.ModifyMonitoredItemsResponse:
    subscription = _subscription(session, asked, asked.ItemsToModify)

    def one(each: ua.MonitoredItemModifyRequest) -> ua.MonitoredItemModifyResult:
        item = _item(subscription, each.MonitoredItemId)
        return item.configure(each.RequestedParameters, asked.TimestampsToReturn)

    results = for_each(asked.ItemsToModify, one, ua.MonitoredItemModifyResult)
    return ua.ModifyMonitoredItemsResponse(Results=results)


def set_monitoring_mode(
    session: Session, asked: ua.SetMonitoringModeParameters
) -> ua.SetMonitoringModeResult:
    subscription = _subscription(session, asked, ids := asked.MonitoredItemIds)
    results = for_each(ids, lambda id: _item(subscription, id).set_mode(asked.MonitoringMode))
    return ua.SetMonitoringModeResult(results)


def set_triggering(session: Session, asked: ua.SetTriggeringParameters) -> ua.SetTriggeringResult:
    to_add, to_remove = asked.LinksToAdd or [], asked.LinksToRemove or []
    subscription = _subscription(session, asked, to_add + to_remove)
    links = _item(subscription, asked.TriggeringItemId).links
    elsewhere = sum(len(item.links) for item in subscription.items.values()) - len(links)

    def remove(id: int) -> None:
        if (item := _item(subscription, id)) not in links:
            raise ServiceError(Codes.BadMonitoredItemIdInvalid)
        links.remove(item)

    def add(id: int) -> None:
        item = _item(subscription, id)
        if item not in links and elsewhere + len(links) >= limits.LINKS_PER_SUBSCRIPTION:
            raise ServiceError(Codes.BadResourceUnavailable)
        links.add(item)

    removed = for_each(to_remove, remove)
    return ua.SetTriggeringResult(AddResults=for_each(to_add, add), RemoveResults=removed)


def delete(
    session: Session, asked: ua.DeleteMonitoredItemsParameters
) -> ua.DeleteMonitoredItemsResponse:
    subscription = _subscription(session, asked, ids := asked.MonitoredItemIds)
    results = for_each(ids, lambda id: subscription.delete_item(_item(subscription, id)))
    for item in subscription.items.values():
        if item.links:
            item.links = {each for each in item.links if each.id in subscription.items}
    return ua.DeleteMonitoredItemsResponse(Results=results)
