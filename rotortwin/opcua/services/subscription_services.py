"""The services that make, change, move and delete subscriptions (Part 4, 5.14)."""

from asyncua import ua
from asyncua.common.utils import ServiceError

from rotortwin.opcua.services import limits
from rotortwin.opcua.services.item_services import room_in
from rotortwin.opcua.services.results import for_each
from rotortwin.opcua.services.session import Session
from rotortwin.opcua.services.subscription import Subscription

Codes = ua.StatusCodes


def _revised(subscription: Subscription) -> tuple[float, int, int]:
    return subscription.interval_ms, subscription.lifetime_count, subscription.keep_alive_count


def create(session: Session, asked: ua.CreateSubscriptionParameters) -> ua.CreateSubscriptionResult:
    own, all = session.publishing.subscriptions, session.table.subscriptions()
    if len(own) >= limits.SUBSCRIPTIONS_PER_SESSION or len(all) >= limits.SUBSCRIPTIONS:
        raise ServiceError(Codes.BadTooManySubscriptions)
    id = session.table.new_id()
    own[id] = Subscription(id, session.publishing, asked)
    return ua.CreateSubscriptionResult(id, *_revised(own[id]))


def modify(session: Session, asked: ua.ModifySubscriptionParameters) -> ua.ModifySubscriptionResult:
    subscription = session.publishing.subscription(asked.SubscriptionId)
    subscription.configure(asked)
    return ua.ModifySubscriptionResult(*_revised(subscription))


def set_publishing_mode(
    session: Session, asked: ua.SetPublishingModeParameters
) -> ua.SetPublishingModeResult:
    limits.check_count(asked.SubscriptionIds, limits.SUBSCRIPTIONS)

    def one(id: int) -> None:
        session.publishing.subscription(id).enabled = asked.PublishingEnabled

    return ua.SetPublishingModeResult(for_each(asked.SubscriptionIds, one))


def delete(
    session: Session, asked: ua.DeleteSubscriptionsParameters
) -> ua.DeleteSubscriptionsResponse:
    limits.check_count(asked.SubscriptionIds, limits.SUBSCRIPTIONS)
    own = session.publishing
    results = for_each(asked.SubscriptionIds, lambda id: own.delete(own.subscription(id)))
    own.flush()
    return ua.DeleteSubscriptionsResponse(Results=results)


def republish(session: Session, asked: ua.RepublishParameters) -> bytes:
    sent = session.publishing.subscription(asked.SubscriptionId).sent
    if not (message := sent.republish(asked.RetransmitSequenceNumber)):
        raise ServiceError(Codes.BadMessageNotAvailable)
    return message


def transfer(
    session: Session, asked: ua.TransferSubscriptionsParameters
) -> ua.TransferSubscriptionsResult:
    limits.check_count(asked.SubscriptionIds, limits.SUBSCRIPTIONS)

    def one(id: int) -> ua.TransferResult:
        if not (owner := session.table.owner_of(id)):
            raise ServiceError(Codes.BadSubscriptionIdInvalid)
        # asyncua's client transfers its subscriptions to the session that it has just resumed.
        if owner is not session:
            _inherit(session, owner, owner.publishing.subscriptions[id])
        subscription = session.publishing.subscription(id)
        for item in subscription.data_items if asked.SendInitialValues else ():
            item.resend()
        return ua.TransferResult(ua.StatusCode(), subscription.sent.numbers)

    return ua.TransferSubscriptionsResult(for_each(asked.SubscriptionIds, one, ua.TransferResult))


def _inherit(heir: Session, owner: Session, subscription: Subscription) -> None:
    if not heir.may_inherit_from(owner):
        raise ServiceError(Codes.BadUserAccessDenied)
    if len(heir.publishing.subscriptions) >= limits.SUBSCRIPTIONS_PER_SESSION:
        raise ServiceError(Codes.BadTooManySubscriptions)
    items, event_items = room_in(heir)
    if len(subscription.items) > items or subscription.event_item_count > event_items:
        raise ServiceError(Codes.BadTooManyMonitoredItems)
    owner.publishing.hand_over(subscription, heir.publishing)
    subscription.sent.doubt()
    heir.table.tidy()
