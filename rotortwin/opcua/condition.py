"""The state of one alarm, as Part 9 of OPC UA defines it. It has no branches."""

import uuid
from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Generic, TypeVar

from asyncua import ua

from rotortwin.opcua.view import WAITING

Codes = ua.StatusCodes
GOOD = ua.StatusCode()
_EVENTS_KNOWN = 16
_LONGEST_LOCALE = 64
T = TypeVar("T")


def _now() -> datetime:
    return datetime.now(UTC)


@dataclass(slots=True)
class Stamped(Generic[T]):
    value: T
    time: datetime = field(default_factory=_now)
    """When it last changed."""

    def set(self, value: T, time: datetime) -> bool:
        """Return whether that is a change."""
        if changed := value != self.value:
            self.value, self.time = value, time
        return changed


@dataclass(frozen=True, slots=True)
class Finding:
    """What a condition's input says."""

    labels: tuple[str, ...] = ()
    """The alarm is active if there are any."""
    severity: int = 0
    quality: ua.StatusCode = field(default_factory=ua.StatusCode)


class Condition:
    """`take` returns whether an event is due. One is due after each method that returns Good."""

    def __init__(self, severity: int) -> None:
        self.enabled = Stamped(True)
        self.active = Stamped(False)
        self.acked = Stamped(True)
        self.quality = Stamped(WAITING)
        self.comment = Stamped(ua.LocalizedText(""))
        self.last_severity = Stamped(0)
        self.severity = severity
        self.user = ""
        self.labels: tuple[str, ...] = ()
        """What the alarm is about, or was when it was last active."""
        self.time = _now()
        self.finding = Finding(quality=WAITING)
        self._event_ids: deque[bytes] = deque(maxlen=_EVENTS_KNOWN)

    @property
    def retain(self) -> bool:
        return self.enabled.value and (self.active.value or not self.acked.value)

    @property
    def event_id(self) -> bytes:
        return self._event_ids[-1] if self._event_ids else b""

    def take(self, finding: Finding, time: datetime) -> bool:
        self.finding, was_retained = finding, self.retain
        if self.enabled.value and self._evaluate(time) and (was_retained or self.retain):
            self._new_event(time)
            return True
        return False

    def acknowledge(self, event_id: bytes, comment: ua.LocalizedText, user: str) -> int:
        if refusal := self._refusal(event_id, comment):
            return refusal
        if not self.acked.set(True, _now()):
            return Codes.BadConditionBranchAlreadyAcked
        return self.add_comment(event_id, comment, user)

    def add_comment(self, event_id: bytes, comment: ua.LocalizedText, user: str) -> int:
        if refusal := self._refusal(event_id, comment):
            return refusal
        now = _now()
        # A null comment keeps the one before. An empty text with a locale removes it.
        if comment.Text or comment.Locale:
            self.comment, self.user = Stamped(comment, now), user
        self._new_event(now)
        return Codes.Good

    def disable(self) -> int:
        if not self.enabled.set(False, now := _now()):
            return Codes.BadConditionAlreadyDisabled
        self._new_event(now)
        return Codes.Good

    def enable(self) -> int:
        if not self.enabled.set(True, now := _now()):
            return Codes.BadConditionAlreadyEnabled
        # It starts afresh: a fault that is on may be another than the one that was acknowledged.
        self.active.set(False, now)
        self._evaluate(now)
        self._new_event(now)
        return Codes.Good

    def _evaluate(self, time: datetime) -> bool:
        labels, severity = self.finding.labels, self.finding.severity
        before = self.labels if self.active.value else ()
        if not set(labels) <= set(before):
            self.acked.set(False, time)
            # Nobody may acknowledge this onset by an event of the one before.
            self._event_ids.clear()
        if labels:
            self.labels = labels
            if severity != self.severity:
                self.last_severity, self.severity = Stamped(self.severity, time), severity
        self.active.set(bool(labels), time)
        return self.quality.set(self.finding.quality, time) or labels != before

    def _new_event(self, time: datetime) -> None:
        self.time = time
        self._event_ids.append(uuid.uuid4().bytes)

    def _refusal(self, event_id: bytes, comment: ua.LocalizedText) -> int | None:
        if not self.enabled.value:
            return Codes.BadConditionDisabled
        if event_id not in self._event_ids:
            return Codes.BadEventIdUnknown
        if len(comment.Locale or "") > _LONGEST_LOCALE:
            return Codes.BadInvalidArgument
        return None
