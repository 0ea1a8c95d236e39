"""A client's session, and the table of all of them."""

import asyncio
import itertools
import secrets
import time
import uuid
from collections.abc import Iterator

from asyncua import ua
from asyncua.common.utils import ServiceError

from rotortwin.opcua.model import Caller, Role
from rotortwin.opcua.services import limits
from rotortwin.opcua.services.channel import Channel
from rotortwin.opcua.services.nodes import Nodes
from rotortwin.opcua.services.publishing import Publishing
from rotortwin.opcua.services.subscription import Subscription

Codes = ua.StatusCodes
_SECRET_BYTES = 32


class Session:
    def __init__(self, table: "Sessions", channel: Channel, asked: ua.CreateSessionParameters):
        self.table = table
        self.id = ua.NodeId(uuid.uuid4(), 1)
        self.token = ua.NodeId(secrets.token_bytes(_SECRET_BYTES), 1, ua.NodeIdType.ByteString)
        self.nonce = secrets.token_bytes(_SECRET_BYTES)
        self.channel: Channel | None = channel
        self.certificate: bytes | None = channel.policy.peer_certificate
        self.is_signed = channel.policy.Mode != ua.MessageSecurityMode.None_
        self.activated = self.closed = False
        self.timeout_ms = limits.within(asked.RequestedSessionTimeout, limits.SESSION_TIMEOUT_MS)
        self.largest_response = asked.MaxResponseMessageSize or limits.MESSAGE_BYTES
        self.publishing = Publishing(table.queued, table.unacknowledged)
        self.continuations: dict[bytes, tuple[list[ua.ReferenceDescription], int, int]] = {}
        """Of Browse: the references that are left, the size of a page, and the result mask."""
        self.last_request = time.monotonic()
        self._watch()

    @property
    def nodes(self) -> Nodes:
        return self.table.nodes

    @property
    def role(self) -> Role:
        return self.publishing.role

    @property
    def caller(self) -> Caller:
        return Caller(self.role, self.id)

    def may_inherit_from(self, other: "Session") -> bool:
        """Each role has one user. An anonymous client is known only by its certificate."""
        same_client = self.is_signed and other.is_signed and self.certificate == other.certificate
        return self.role == other.role and (self.role != "anonymous" or same_client)

    def activate(self, channel: Channel, role: Role) -> None:
        if channel is not self.channel:
            self.detach(Codes.BadSecureChannelIdInvalid)
        self.channel, self.activated = channel, True
        self.nonce = secrets.token_bytes(_SECRET_BYTES)
        self.last_request = time.monotonic()
        if role != self.role:
            self.publishing.role = role
            for subscription in self.publishing.subscriptions.values():
                subscription.start_afresh()

    def detach(self, status: int) -> None:
        """Leave the connection, and with it the requests that came over it."""
        self.publishing.refuse_all(status)
        for subscription in self.publishing.subscriptions.values():
            subscription.sent.doubt()
        channel, self.channel = self.channel, None
        if channel:
            channel.hang_up_if_unused()

    def close(self, delete_subscriptions: bool) -> None:
        """Subscriptions that another session could inherit live on to the end of their lifetime."""
        self.closed = True
        self._timer.cancel()
        self.continuations.clear()
        self.detach(Codes.BadSessionClosed)
        if delete_subscriptions or not self.may_inherit_from(self):
            self.publishing.delete_all()
        self.table.tidy()

    def _watch(self) -> None:
        left = self.last_request + self.timeout_ms / 1000 - time.monotonic()
        self._timer = asyncio.get_running_loop().call_later(left, self._watch)
        if left <= 0:
            self.close(delete_subscriptions=False)


class Sessions:
    def __init__(self, nodes: Nodes) -> None:
        self.nodes = nodes
        self.queued = limits.Budget(limits.QUEUED_BYTES)
        self.unacknowledged = limits.Budget(limits.UNACKNOWLEDGED_BYTES)
        # A client that returns to a restarted server must not find its old id in another's use.
        self._ids = itertools.count(secrets.randbelow(1 << 30))
        self._by_token: dict[ua.NodeId, Session] = {}

    def __iter__(self) -> Iterator[Session]:
        """Closed ones too, while they hold subscriptions."""
        return iter(list(self._by_token.values()))

    def new_id(self) -> int:
        """Return one for a subscription or an item."""
        return next(self._ids) % ((1 << 32) - 1) + 1

    def subscriptions(self) -> list[Subscription]:
        return [each for session in self for each in session.publishing.subscriptions.values()]

    def owner_of(self, subscription: int) -> Session | None:
        return next((each for each in self if subscription in each.publishing.subscriptions), None)

    def on(self, channel: Channel) -> list[Session]:
        return [session for session in self if session.channel is channel]

    def create(self, channel: Channel, asked: ua.CreateSessionParameters) -> Session:
        self.tidy()
        if len(self._by_token) >= limits.SESSIONS:
            unused = (each for each in self if not (each.activated and each.channel))
            if not (oldest := min(unused, key=lambda each: each.last_request, default=None)):
                raise ServiceError(Codes.BadTooManySessions)
            oldest.close(delete_subscriptions=True)
        session = Session(self, channel, asked)
        self._by_token[session.token] = session
        return session

    def find(self, token: ua.NodeId) -> Session:
        session = self._by_token.get(token)
        if not session or session.closed:
            raise ServiceError(Codes.BadSessionIdInvalid)
        return session

    def lose(self, channel: Channel) -> None:
        for session in self.on(channel):
            session.detach(Codes.BadSecureChannelClosed)
            if not session.activated:
                session.close(delete_subscriptions=True)
        self.tidy()

    def tidy(self) -> None:
        for session in self:
            if session.closed and not session.publishing.subscriptions:
                del self._by_token[session.token]
        abandoned = [session for session in self if not session.channel]
        if len(abandoned) > limits.ABANDONED_SESSIONS:
            # One with no subscription has nothing to lose.
            least = min(abandoned, key=lambda s: (bool(s.publishing.subscriptions), s.last_request))
            least.close(delete_subscriptions=True)
