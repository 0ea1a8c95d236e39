"""A session's subscriptions, and the Publish requests that wait for them (Part 4, 5.14.5)."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from asyncua import ua
from asyncua.common.utils import ServiceError
from asyncua.ua.ua_binary import extensionobject_to_binary

from rotortwin.opcua.model import Role
from rotortwin.opcua.services import limits
from rotortwin.opcua.services.channel import Request
from rotortwin.opcua.services.encoding import NO_DIAGNOSTICS, encode_array, uint32
from rotortwin.opcua.services.subscription import Subscription, encode_message

Codes = ua.StatusCodes
_RESPONSE = ua.ObjectIds.PublishResponse_Encoding_DefaultBinary
_FRAME_BYTES = 128 + 4 * limits.UNACKNOWLEDGED_MESSAGES
"""The most that a response holds beside its notifications and its results."""


@dataclass(slots=True)
class _Waiting:
    request: Request
    results: bytes
    """Of its acknowledgements."""
    deadline: float


class Publishing:
    def __init__(self, queued: limits.Budget, unacknowledged: limits.Budget) -> None:
        """The budgets are the server's."""
        self.role: Role = "anonymous"
        self.queued = limits.Budget(limits.QUEUED_BYTES_PER_SESSION, queued)
        self.unacknowledged = limits.Budget(limits.UNACKNOWLEDGED_BYTES_PER_SESSION, unacknowledged)
        self.subscriptions: dict[int, Subscription] = {}
        """The one that was served longest ago comes first."""
        self._waiting: deque[_Waiting] = deque()
        self._farewells: deque[tuple[int, bytes]] = deque(maxlen=limits.SUBSCRIPTIONS_PER_SESSION)

    def subscription(self, id: int) -> Subscription:
        if not (found := self.subscriptions.get(id)):
            raise ServiceError(Codes.BadSubscriptionIdInvalid)
        found.attend()
        return found

    def publish(self, request: Request, received: list[ua.SubscriptionAcknowledgement]) -> None:
        if len(received) > limits.ACKNOWLEDGEMENTS:
            raise ServiceError(Codes.BadTooManyOperations)
        results = encode_array([uint32(self._acknowledge(each)) for each in received])
        patience = request.header.TimeoutHint / 1000 or math.inf
        self._waiting.append(_Waiting(request, results, time.monotonic() + patience))
        for subscription in self.subscriptions.values():
            subscription.attend()
        self.flush()
        if len(self._waiting) > limits.PUBLISH_REQUESTS:
            self._waiting.popleft().request.refuse(Codes.BadTooManyPublishRequests)

    def has_requests(self) -> bool:
        now = time.monotonic()
        self._refuse(Codes.BadTimeout, lambda waiting: waiting.deadline < now)
        return bool(self._waiting)

    def flush(self) -> None:
        """Send what is due, for as long as the client asks for it and reads it."""
        while self.has_requests() and not self._waiting[0].request.channel.congested:
            if self._farewells:
                self._answer(*self._farewells.popleft(), available=[], more=False)
            elif due := [each for each in self.subscriptions.values() if each.due]:
                self._serve(max(due, key=lambda each: each.priority))
            else:
                if not self.subscriptions:
                    self.refuse_all(Codes.BadNoSubscription)
                return

    def refuse_all(self, status: int) -> None:
        self._refuse(status, lambda _: True)

    def cancel(self, handle: int) -> int:
        status = Codes.BadRequestCancelledByClient
        return self._refuse(status, lambda each: each.request.header.RequestHandle == handle)

    def delete(self, subscription: Subscription) -> None:
        self.subscriptions.pop(subscription.id).close()

    def delete_all(self) -> None:
        for subscription in list(self.subscriptions.values()):
            self.delete(subscription)

    def end(self, subscription: Subscription, status: int) -> None:
        self.delete(subscription)
        self._say_farewell(subscription, status)

    def hand_over(self, subscription: Subscription, heir: "Publishing") -> None:
        heir.subscriptions[subscription.id] = self.subscriptions.pop(subscription.id)
        subscription.move_to(heir)
        self._say_farewell(subscription, Codes.GoodSubscriptionTransferred)

    def _say_farewell(self, subscription: Subscription, status: int) -> None:
        change = extensionobject_to_binary(ua.StatusChangeNotification(ua.StatusCode(status)))
        message = encode_message(subscription.sent.next_number, [change])
        self._farewells.append((subscription.id, message))
        self.flush()

    def _acknowledge(self, received: ua.SubscriptionAcknowledgement) -> int:
        if not (subscription := self.subscriptions.get(received.SubscriptionId)):
            return Codes.BadSubscriptionIdInvalid
        known = subscription.sent.acknowledge(received.SequenceNumber)
        return Codes.Good if known else Codes.BadSequenceNumberUnknown

    def _serve(self, subscription: Subscription) -> None:
        waiting = self._waiting[0]
        room = waiting.request.largest_response - _FRAME_BYTES - len(waiting.results)
        message = subscription.next_message(min(room, limits.NOTIFICATION_BYTES))
        self.subscriptions[subscription.id] = self.subscriptions.pop(subscription.id)
        self._answer(subscription.id, message, subscription.sent.numbers, subscription.has_news)

    def _answer(self, id: int, message: bytes, available: list[int], more: bool) -> None:
        waiting = self._waiting.popleft()
        numbers = encode_array([uint32(number) for number in available])
        parts = uint32(id), numbers, more.to_bytes(), message, waiting.results, NO_DIAGNOSTICS
        waiting.request.answer_encoded(_RESPONSE, b"".join(parts))

    def _refuse(self, status: int, is_meant: Callable[[_Waiting], bool]) -> int:
        refused = [each for each in self._waiting if is_meant(each)]
        if refused:
            self._waiting = deque(each for each in self._waiting if not is_meant(each))
        for each in refused:
            each.request.refuse(status)
        return len(refused)
