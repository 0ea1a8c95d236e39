"""Tells of the clients that were turned away, in a line and an event, and not too often."""

import logging
import time
from collections.abc import Callable
from datetime import UTC, datetime

from asyncua import ua
from asyncua.common.utils import ServiceError

from rotortwin.opcua.allowance import Allowance, Clock
from rotortwin.opcua.model import SERVER, Event, base_fields

REPORTS_AT_ONCE, REPORT_INTERVAL = 20, 60.0
REPEAT_INTERVAL = 600.0
SEVERITY = 300
"""Below that of any fault."""

_Types = ua.VariantType
_log = logging.getLogger(__name__)


class Refusal(ServiceError):
    """The client is told the status alone. `cause` is for whoever runs the server."""

    def __init__(
        self,
        status: int,
        cause: str,
        event_type: int = ua.ObjectIds.AuditActivateSessionEventType,
        source: str = "Session/ActivateSession",
        **fields: ua.Variant,
    ) -> None:
        super().__init__(status)
        self.cause, self.event_type, self.source, self.fields = cause, event_type, source, fields


class Refusals:
    def __init__(self, server_uri: str, clock: Clock = time.monotonic) -> None:
        self.emit: Callable[[Event], None] = lambda _: None
        self._server_uri, self._clock = server_uri, clock
        self._reports = Allowance(REPORTS_AT_ONCE, REPORT_INTERVAL, clock)
        self._told: dict[str, float] = {}
        """When each of the latest messages was last given."""
        self._untold = 0

    def report(self, refusal: Refusal, address: str) -> None:
        message = f"Refused an OPC UA client at {address}: {refusal.cause}."
        if not self._is_due(message):
            self._untold += 1
            return
        if self._untold:
            message += f" Refusals that were not reported since the last one: {self._untold}."
            self._untold = 0
        _log.warning("%s", message)
        kind = ua.NodeId(refusal.event_type)
        fields = base_fields(kind, SERVER, refusal.source, message, SEVERITY) | {
            "ActionTimeStamp": ua.Variant(datetime.now(UTC), _Types.DateTime),
            "Status": ua.Variant(False, _Types.Boolean),
            "StatusCodeId": ua.Variant(ua.StatusCode(refusal.code), _Types.StatusCode),
            "ServerId": ua.Variant(self._server_uri, _Types.String),
        }
        self.emit(Event(fields | refusal.fields))

    def _is_due(self, message: str) -> bool:
        now, last = self._clock(), self._told.get(message)
        if last is not None and now - last < REPEAT_INTERVAL:
            return False
        # Clients that keep knocking leave room for news.
        if self._reports.wait(spare=0 if last is None else REPORTS_AT_ONCE // 2):
            return False
        self._reports.spend()
        self._told.pop(message, None)
        self._told[message] = now
        if len(self._told) > 10 * REPORTS_AT_ONCE:
            del self._told[next(iter(self._told))]
        return True
