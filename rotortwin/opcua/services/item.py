"""What all monitored items have (Part 4, 5.13.1): a mode, a queue, and items that they trigger."""

from abc import ABC, abstractmethod
from collections import deque
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

from asyncua import ua

from rotortwin.opcua.model import Role
from rotortwin.opcua.services.encoding import Stamps
from rotortwin.opcua.services.limits import Budget
from rotortwin.opcua.services.nodes import Nodes

Mode: TypeAlias = ua.MonitoringMode
Entry = TypeVar("Entry")
_BYTES_PER_ENTRY = 300
"""What Python needs to keep one, beside its data."""


class Owner(Protocol):
    """The item's subscription."""

    ready: "dict[Item[Any], None]"
    """The items that have something to report, in turn."""
    interval_ms: float

    @property
    def role(self) -> Role: ...

    @property
    def budget(self) -> Budget: ...


class Item(ABC, Generic[Entry]):
    def __init__(self, id: int, owner: Owner, nodes: Nodes, target: ua.ReadValueId) -> None:
        self.id = id
        self.handle = 0
        self.mode = Mode.Disabled
        self.links: set[Item[Any]] = set()
        self.queued_bytes = 0
        self._owner, self._nodes, self._target = owner, nodes, target
        self._queue: deque[Entry] = deque()
        self._size, self._discard_oldest = 1, True
        self._triggered = 0
        """How many entries are to be reported although the item only samples."""

    @abstractmethod
    def configure(
        self, asked: ua.MonitoringParameters, stamps: Stamps
    ) -> ua.MonitoredItemModifyResult:
        """Nothing changes if this raises, or if the result is bad."""

    @abstractmethod
    def peek(self, most_bytes: int) -> bytes:
        """Return the next notification, or one that says that it is larger than any message."""

    @abstractmethod
    def _start(self) -> None: ...

    @abstractmethod
    def _stop(self) -> None: ...

    @abstractmethod
    def _bytes_of(self, entry: Entry) -> int: ...

    @abstractmethod
    def _mark_loss(self) -> None:
        """Let the client know that an entry has just been discarded."""

    def set_mode(self, mode: Mode) -> None:
        before, self.mode, self._triggered = self.mode, mode, 0
        if mode == Mode.Disabled and before != mode:
            self._stop()
            while self._queue:
                self._remove(0)
        elif before == Mode.Disabled and before != mode:
            self._start()
        self._line_up()

    def start_afresh(self) -> None:
        mode = self.mode
        self.set_mode(Mode.Disabled)
        self.set_mode(mode)

    def pop(self) -> None:
        self._remove(0)
        self._triggered = max(0, self._triggered - 1)
        self._line_up()

    def _take_parameters(self, asked: ua.MonitoringParameters, size: int) -> None:
        self.handle = asked.ClientHandle
        self._size, self._discard_oldest = size, asked.DiscardOldest
        while len(self._queue) > size:
            self._discard()

    def _put(self, entry: Entry) -> None:
        self._queue.append(entry)
        self._count(self._bytes_of(entry) + _BYTES_PER_ENTRY)
        held = len(self._queue)
        if held > self._size or (held > 2 and self._owner.budget.spent):
            self._discard()
        if self.mode == Mode.Reporting:
            self._owner.ready[self] = None
        for linked in self.links:
            if linked.mode == Mode.Sampling:
                linked._triggered = len(linked._queue)
                linked._line_up()

    def _discard(self) -> None:
        # The newest is always kept: it takes the place of the one before it.
        self._remove(0 if self._discard_oldest else -2)
        self._mark_loss()

    def _remove(self, index: int) -> None:
        self._count(-self._bytes_of(self._queue[index]) - _BYTES_PER_ENTRY)
        del self._queue[index]

    def _count(self, size: int) -> None:
        self.queued_bytes += size
        self._owner.budget.add(size)

    def _line_up(self) -> None:
        if self._queue and (self.mode == Mode.Reporting or self._triggered):
            self._owner.ready[self] = None
        else:
            self._owner.ready.pop(self, None)
