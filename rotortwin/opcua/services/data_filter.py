"""DataChangeFilter (Part 4, 7.22.2, and Part 8, 7.2): which changes of a value are reported."""

import math
from typing import Any

import numpy as np
from asyncua import ua
from asyncua.common.utils import ServiceError

from rotortwin.opcua.model import Role
from rotortwin.opcua.services.encoding import Sample
from rotortwin.opcua.services.nodes import Nodes

Codes, Trigger, Deadband = ua.StatusCodes, ua.DataChangeTrigger, ua.DeadbandType
_DataChangeFilter = ua.uaprotocol_auto.DataChangeFilter


def is_absent(filter: Any) -> bool:
    return filter is None or (isinstance(filter, ua.ExtensionObject) and filter.TypeId.is_null())


class DataFilter:
    def __init__(self, nodes: Nodes, target: ua.ReadValueId, asked: Any, role: Role) -> None:
        """Raises the status of a filter that cannot be applied."""
        self._has_deadband = False
        self._nodes = nodes
        self._trigger = Trigger.StatusValue
        self._band = 0.0
        self._eu_range: ua.NodeId | None = None
        if is_absent(asked):
            return
        if target.AttributeId != ua.AttributeIds.Value or isinstance(asked, ua.EventFilter):
            raise ServiceError(Codes.BadFilterNotAllowed)
        if not isinstance(asked, _DataChangeFilter):
            raise ServiceError(Codes.BadMonitoredItemFilterUnsupported)
        self._trigger = asked.Trigger
        if asked.DeadbandType != Deadband.None_:
            self._take_deadband(target.NodeId, asked, role)

    def _take_deadband(self, node: ua.NodeId, asked: ua.DataChangeFilter, role: Role) -> None:
        widest = {Deadband.Absolute: math.inf, Deadband.Percent: 100}.get(asked.DeadbandType)
        if widest is None or not 0 <= asked.DeadbandValue <= widest:
            raise ServiceError(Codes.BadDeadbandFilterInvalid)
        if not self._nodes.holds(node, ua.ObjectIds.Number):
            raise ServiceError(Codes.BadFilterNotAllowed)
        self._has_deadband, self._band = True, asked.DeadbandValue
        if asked.DeadbandType == Deadband.Percent:
            self._eu_range = self._nodes.child(node, "EURange")
            if not self._eu_range:
                raise ServiceError(Codes.BadDeadbandFilterInvalid)
            if not self._nodes.model.may_read(self._eu_range, role):
                raise ServiceError(Codes.BadUserAccessDenied)

    def passes(self, last: Sample, new: Sample, values: tuple[Any, Any], role: Role) -> bool:
        """`last` is what was last queued. `values` are those of both, which a deadband needs."""
        if new.status != last.status:
            return True
        if self._trigger == Trigger.Status:
            return False
        if self._has_deadband:
            return new.value != last.value and _exceeds(*values, self._width(role))
        stamped = self._trigger == Trigger.StatusValueTimestamp
        return new.value != last.value or (stamped and new.source_time != last.source_time)

    def _width(self, role: Role) -> float:
        if not self._eu_range:
            return self._band
        # The range changes with the machine.
        span = self._nodes.read(self._eu_range, ua.AttributeIds.Value, role).Value.Value
        return self._band / 100 * (span.High - span.Low) if span else 0.0


def _exceeds(old: Any, new: Any, band: float) -> bool:
    """An array is reported whole, if any element exceeds the band. So is what is not a number."""
    if isinstance(old, int | float) and isinstance(new, int | float):
        return not abs(new - old) <= band
    before, after = np.asarray(old, float), np.asarray(new, float)
    with np.errstate(invalid="ignore"):
        return before.shape != after.shape or not np.all(np.abs(after - before) <= band)
