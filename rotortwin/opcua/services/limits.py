"""What a client may ask for. The Server object advertises these same numbers."""

from collections.abc import Sized

from asyncua import ua
from asyncua.common.utils import ServiceError

MEGABYTE = 1 << 20

CONNECTIONS = SESSIONS = 100
ABANDONED_SESSIONS = 20
"""Sessions that wait, with their subscriptions, for a client to come back."""
SESSION_TIMEOUT_MS = (5_000.0, 60_000.0)
LOGIN_SECONDS = 10.0
"""How long a connection may be without an active session."""

MESSAGE_BYTES = 4 * MEGABYTE
UNREAD_BYTES = 4 * MEGABYTE
NOTIFICATION_BYTES = 256 << 10
"""Of one Publish response, so that a backlog holds up no other answer for long."""
VALUE_LENGTH = 65_535
"""Of an array, a string or a byte string that a client sends."""

NODES_PER_READ = 10_000
NODES_PER_WRITE = METHODS_PER_CALL = 100
NODES_PER_BROWSE = PATHS_PER_TRANSLATE = NODES_PER_REGISTER = 1_000
NODES_PER_VALUE_HISTORY, NODES_PER_EVENT_HISTORY = 1_000, 100
REFERENCES_PER_NODE, REFERENCES_PER_ANSWER = 1_000, 20_000
CONTINUATION_POINTS = 100
PATH_LENGTH = 32
WAITING_REQUESTS = 16
"""Writes and calls of one connection that wait for the run side by side."""

SUBSCRIPTIONS, SUBSCRIPTIONS_PER_SESSION = 400, 20
PUBLISHING_INTERVAL_MS = (50.0, 30_000.0)
KEEP_ALIVE_MS = 30_000.0
LIFETIME_MS = (30_000.0, 120_000.0)
PUBLISH_REQUESTS = 40
UNACKNOWLEDGED_MESSAGES = 100
ACKNOWLEDGEMENTS = UNACKNOWLEDGED_MESSAGES * SUBSCRIPTIONS_PER_SESSION

ITEMS, ITEMS_PER_SESSION = 25_000, 5_000
EVENT_ITEMS, EVENT_ITEMS_PER_SESSION = 1_000, 200
LINKS_PER_SUBSCRIPTION = 5_000
SAMPLING_INTERVAL_MS = (100.0, 3_600_000.0)
QUEUE_SIZE = 1_000
SELECT_CLAUSES = WHERE_OPERANDS = 500
FILTER_BYTES = 32 << 10

QUEUED_BYTES, QUEUED_BYTES_PER_SESSION = 192 * MEGABYTE, 64 * MEGABYTE
UNACKNOWLEDGED_BYTES, UNACKNOWLEDGED_BYTES_PER_SESSION = 64 * MEGABYTE, 16 * MEGABYTE
ASSURED_BYTES = MEGABYTE
"""Of either kind, what a session may hold whatever the others have taken."""


def within(value: float, bounds: tuple[float, float]) -> float:
    # In this order, what is not a number becomes the lower bound.
    return min(bounds[1], max(bounds[0], value))


def check_count(operations: Sized | None, most: int) -> None:
    if not operations:
        raise ServiceError(ua.StatusCodes.BadNothingToDo)
    if len(operations) > most:
        raise ServiceError(ua.StatusCodes.BadTooManyOperations)


class Budget:
    """Counts the bytes that a session holds, which also count towards the server's."""

    def __init__(self, most: int, server: "Budget | None" = None) -> None:
        self.used = 0
        self._most = most
        self._server = server

    def add(self, size: int) -> None:
        self.used += size
        if self._server:
            self._server.used += size

    @property
    def spent(self) -> bool:
        if self.used <= ASSURED_BYTES:
            return False
        return self.used > self._most or bool(self._server and self._server.spent)
