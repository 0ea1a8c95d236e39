"""A client's session: it writes nothing, touches only what is its own, and stays within limits."""

import secrets
from dataclasses import replace
from typing import Any

from asyncua import ua
from asyncua.common.utils import ServiceError
from asyncua.crypto.permission_rules import User
from asyncua.server.internal_session import InternalSession

from rotortwin.opcua.access import Access
from rotortwin.opcua.hooks import MonitoredItems
from rotortwin.opcua.model import Caller, Model

PUBLISHING_INTERVALS_MS = (50.0, 30_000.0)
MOST_SUBSCRIPTIONS = 20
MOST_ITEMS = 2000
"""Both for one session."""

Codes = ua.StatusCodes


class ClientSession(InternalSession):
    def __init__(self, iserver: Any, model: Model, name: str, **_: Any) -> None:
        super().__init__(iserver, iserver.aspace, iserver.subscription_service, name, User())
        # The token lets a new connection take a session over, and the library's just count up.
        self.auth_token = ua.NodeId(secrets.token_bytes(32), 1, ua.NodeIdType.ByteString)
        self.external = True
        self._model = model
        iserver.register_external_session(self)

    async def read(self, params: ua.ReadParameters) -> list[ua.DataValue]:
        results = await super().read(params)
        for index, item in enumerate(params.NodesToRead):
            asked = item.AttributeId == ua.AttributeIds.UserExecutable
            if asked and results[index].StatusCode.is_good() and not self._may_call(item.NodeId):
                results[index] = replace(results[index], Value=ua.Variant(False))
        return results

    async def write(self, params: ua.WriteParameters) -> list[ua.StatusCode]:
        return [await self._model.write(item, self._caller) for item in params.NodesToWrite]

    async def history_read(self, params: ua.HistoryReadParameters) -> list[ua.HistoryReadResult]:
        return self._model.read_history(params, self._caller.role)

    async def call(self, params: list[ua.CallMethodRequest]) -> list[ua.CallMethodResult]:
        return [await self._model.call(request, self._caller) for request in params]

    async def create_subscription(self, params: Any, *callbacks: Any, **more: Any) -> Any:
        if len(self._own()) >= MOST_SUBSCRIPTIONS:
            raise ServiceError(Codes.BadTooManySubscriptions)
        result = await super().create_subscription(_revised(params), *callbacks, **more)
        subscription = self.subscription_service.subscriptions[result.SubscriptionId]
        subscription.monitored_item_srv = MonitoredItems(subscription, self.aspace)
        return result

    def modify_subscription(self, params: Any) -> Any:
        return super().modify_subscription(_revised(self._of_own(params)))

    async def delete_subscriptions(self, ids: list[int]) -> list[ua.StatusCode]:
        return await super().delete_subscriptions(self._only_own(ids))

    async def set_publishing_mode(self, params: Any) -> list[ua.StatusCode]:
        ids = self._only_own(params.SubscriptionIds)
        return await super().set_publishing_mode(replace(params, SubscriptionIds=ids))

    async def transfer_subscriptions(self, params: Any, callback: Any) -> list[ua.TransferResult]:
        # The library hands any subscription to anybody. Told this, a client makes a new one.
        refusal = ua.StatusCode(Codes.BadSubscriptionIdInvalid)
        return [ua.TransferResult(refusal) for _ in params.SubscriptionIds]

    def republish(self, params: Any) -> ua.NotificationMessage:
        return super().republish(self._of_own(params))

    async def create_monitored_items(self, params: Any) -> list[Any]:
        held = sum(len(each.monitored_item_srv) for each in self._own().values())
        if held + len(params.ItemsToCreate) > MOST_ITEMS:
            refusal = ua.StatusCode(Codes.BadTooManyMonitoredItems)
            return [ua.MonitoredItemCreateResult(refusal) for _ in params.ItemsToCreate]
        return await super().create_monitored_items(self._of_own(params))

    async def modify_monitored_items(self, params: Any) -> list[Any]:
        return await super().modify_monitored_items(self._of_own(params))

    async def delete_monitored_items(self, params: Any) -> list[ua.StatusCode]:
        return await super().delete_monitored_items(self._of_own(params))

    async def set_monitoring_mode(self, params: Any) -> list[ua.StatusCode]:
        return await super().set_monitoring_mode(self._of_own(params))

    @property
    def _caller(self) -> Caller:
        return Caller(Access.role_of(self.user), self.session_id)

    def _may_call(self, method: ua.NodeId) -> bool:
        return self._model.may_call(method, self._caller.role)

    def _own(self) -> dict[int, Any]:
        subscriptions = self.subscription_service.subscriptions.items()
        return {id: each for id, each in subscriptions if each.session_id == self.session_id}

    def _of_own(self, params: Any) -> Any:
        if params.SubscriptionId not in self._own():
            raise ServiceError(Codes.BadSubscriptionIdInvalid)
        return params

    def _only_own(self, ids: list[int]) -> list[int]:
        """Put an id that no subscription has in the place of each that is another's."""
        own = self._own()
        return [id if id in own else 0 for id in ids]


def _revised(params: Any) -> Any:
    shortest, longest = PUBLISHING_INTERVALS_MS
    # In this order, what is not a number becomes the shortest.
    interval = min(longest, max(shortest, params.RequestedPublishingInterval))
    return replace(params, RequestedPublishingInterval=interval)
