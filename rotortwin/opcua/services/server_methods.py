"""The methods with which a client acts on its own subscriptions (Part 5, 9, and Part 9, 5.5)."""

from collections.abc import Callable, Sequence

from asyncua import ua
from asyncua.common.utils import ServiceError

from rotortwin.opcua.services.event_item import EventItem, refresh_marks
from rotortwin.opcua.services.session import Session
from rotortwin.opcua.services.subscription import Subscription

Codes, Ids, UInt32 = ua.StatusCodes, ua.ObjectIds, ua.VariantType.UInt32


def _get_monitored_items(_: Session, subscription: Subscription) -> list[ua.Variant]:
    handles = [item.handle for item in subscription.items.values()]
    return [ua.Variant(list(subscription.items), UInt32), ua.Variant(handles, UInt32)]


def _resend_data(_: Session, subscription: Subscription) -> None:
    for item in subscription.data_items:
        item.resend()


def _refresh_subscription(session: Session, subscription: Subscription) -> None:
    if not subscription.event_items:
        raise ServiceError(Codes.BadNothingToDo)
    _refresh(session, subscription.event_items)


def _refresh_item(session: Session, subscription: Subscription, id: int) -> None:
    if not isinstance(item := subscription.items.get(id), EventItem):
        raise ServiceError(Codes.BadMonitoredItemIdInvalid)
    _refresh(session, [item])


def _refresh(session: Session, items: Sequence[EventItem]) -> None:
    marks, conditions = refresh_marks(), list(session.nodes.model.retained())
    for item in items:
        item.refresh(marks, conditions)


_METHODS: dict[int, tuple[int, int, Callable[..., list[ua.Variant] | None]]] = {
    Ids.Server_GetMonitoredItems: (Ids.Server, 1, _get_monitored_items),
    Ids.Server_ResendData: (Ids.Server, 1, _resend_data),
    Ids.ConditionType_ConditionRefresh: (Ids.ConditionType, 1, _refresh_subscription),
    Ids.ConditionType_ConditionRefresh2: (Ids.ConditionType, 2, _refresh_item),
}
"""The object of each, how many ids it takes, and what it does."""


def call_server_method(session: Session, asked: ua.CallMethodRequest) -> ua.CallMethodResult:
    holder, count, perform = _METHODS[asked.MethodId.Identifier]
    arguments = asked.InputArguments or []
    try:
        if asked.ObjectId not in session.nodes.aspace:
            raise ServiceError(Codes.BadNodeIdUnknown)
        if asked.ObjectId != ua.NodeId(holder):
            raise ServiceError(Codes.BadMethodInvalid)
        if len(arguments) != count:
            too_few = len(arguments) < count
            raise ServiceError(Codes.BadArgumentsMissing if too_few else Codes.BadTooManyArguments)
        fits = [each.VariantType == UInt32 and not each.is_array for each in arguments]
        if not all(fits):
            statuses = [ua.StatusCode(Codes.Good if fit else Codes.BadTypeMismatch) for fit in fits]
            return ua.CallMethodResult(ua.StatusCode(Codes.BadInvalidArgument), statuses)
        id, *rest = (each.Value for each in arguments)
        if session.table.owner_of(id) not in (session, None):
            raise ServiceError(Codes.BadUserAccessDenied)
        outputs = perform(session, session.publishing.subscription(id), *rest)
    except ServiceError as refusal:
        return ua.CallMethodResult(ua.StatusCode(refusal.code))
    return ua.CallMethodResult(OutputArguments=outputs or [])
