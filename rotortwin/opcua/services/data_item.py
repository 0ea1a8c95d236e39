"""A monitored item on an attribute."""

from collections.abc import Callable
from typing import Any

from asyncua import ua

from rotortwin.opcua.services import limits
from rotortwin.opcua.services.data_filter import DataFilter
from rotortwin.opcua.services.encoding import Sample, Stamps, uint32
from rotortwin.opcua.services.item import Item, Mode, Owner
from rotortwin.opcua.services.nodes import Attribute, Nodes, narrowed


class DataItem(Item[Sample]):
    def __init__(self, id: int, owner: Owner, nodes: Nodes, target: ua.ReadValueId) -> None:
        super().__init__(id, owner, nodes, target)
        self._part = nodes.check(target)
        self._filter = DataFilter(nodes, target, None, owner.role)
        self._stamps = Stamps.Both
        self._interval_ms = 0.0
        self._last: Sample | None = None
        self._last_value: Any = None
        self._stop_sampling: Callable[[], None] | None = None

    def configure(
        self, asked: ua.MonitoringParameters, stamps: Stamps
    ) -> ua.MonitoredItemModifyResult:
        self._filter = DataFilter(self._nodes, self._target, asked.Filter, self._owner.role)
        self._stamps = stamps
        self._take_parameters(asked, min(max(1, asked.QueueSize), limits.QUEUE_SIZE))
        wish = asked.SamplingInterval
        if wish < 0:
            # Whoever asks for a queue and leaves the rate to the server wants every change.
            wish = 0.0 if self._size > 1 else self._owner.interval_ms
        interval = limits.within(wish, (self._fastest_ms(), limits.SAMPLING_INTERVAL_MS[1]))
        if interval != self._interval_ms:
            self._interval_ms = interval
            if self.mode != Mode.Disabled:
                self._follow()
        return ua.MonitoredItemModifyResult(ua.StatusCode(), interval, self._size)

    def resend(self) -> None:
        """Repeat the last value, unless one is queued."""
        if self.mode == Mode.Reporting and self._last and not self._queue:
            self._put(self._last)

    def peek(self, most_bytes: int) -> bytes:
        sample = self._queue[0]
        encoded = uint32(self.handle) + sample.encode(self._stamps)
        if len(encoded) <= most_bytes:
            return encoded
        refusal = sample._replace(value=b"", status=ua.StatusCodes.BadEncodingLimitsExceeded)
        return uint32(self.handle) + refusal.encode(self._stamps)

    def _fastest_ms(self) -> float:
        own = self._nodes.attribute(self._target.NodeId, Attribute.MinimumSamplingInterval)
        return max(limits.SAMPLING_INTERVAL_MS[0], own or 0.0)

    def _start(self) -> None:
        self._last = None
        self._follow()

    def _follow(self) -> None:
        self._stop()
        self._sample()
        # A timer at the node's own pace would miss a change whenever two came close together.
        if self._target.AttributeId == Attribute.Value and self._interval_ms <= self._fastest_ms():
            node, role = self._target.NodeId, self._owner.role
            self._stop_sampling = self._nodes.watch(node, role, self._offer)
        if not self._stop_sampling:
            self._stop_sampling = self._nodes.tickers.join(self._interval_ms, self._sample)

    def _stop(self) -> None:
        if self._stop_sampling:
            self._stop_sampling()
            self._stop_sampling = None

    def _sample(self) -> None:
        target = self._target
        self._offer(self._nodes.read(target.NodeId, target.AttributeId, self._owner.role))

    def _offer(self, data: ua.DataValue, sample: Sample | None = None) -> None:
        if self._part or not sample:
            sample = Sample.of(data := narrowed(data, self._part))
        value = data.Value.Value
        values = self._last_value, value
        if not self._last or self._filter.passes(self._last, sample, values, self._owner.role):
            self._last, self._last_value = sample, value
            self._put(sample)

    def _bytes_of(self, entry: Sample) -> int:
        return len(entry.value)

    def _mark_loss(self) -> None:
        if self._size > 1:
            index = 0 if self._discard_oldest else -1
            self._queue[index] = self._queue[index].after_a_loss()
