"""A variable's value. It is worked out only for those who read it, watch it or keep its history."""

import math
import operator
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
from asyncua import ua

from rotortwin.opcua.history import History
from rotortwin.opcua.nodes import Type, Variable
from rotortwin.opcua.view import NO_VALUE, WAITING, View


class Moment(NamedTuple):
    view: View
    time: datetime


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected text, not {value!r}")
    return str(value)


# `index` refuses a float, which in an integer's place would stop a whole subscription.
_CONVERSIONS: dict[Type, Callable[[Any], Any]] = {
    Type.Boolean: bool,
    Type.Double: float,
    Type.String: _text,
    Type.LocalizedText: lambda value: ua.LocalizedText(_text(value)),
    **dict.fromkeys((Type.UInt16, Type.Int32, Type.UInt32, Type.Int64), operator.index),
}


def typed(value: Any, type: Type, array: bool = False) -> Any:
    """Return plain data of the right type that shares no list with `value`, or raise TypeError."""
    convert = _CONVERSIONS.get(type, lambda same: same)
    if not array:
        return convert(value)
    return np.asarray(value, float).tolist() if type == Type.Double else list(map(convert, value))


class Value:
    __slots__ = ("_data", "_history", "_id", "_moment", "_plain", "variable", "watchers")

    def __init__(self, variable: Variable, id: ua.NodeId, history: History) -> None:
        self.variable = variable
        self.watchers: list[Callable[[ua.DataValue], None]] = []
        self._id = id
        self._history = history
        self._moment: Moment | None = None
        """Set while the value has yet to be worked out for it."""
        self._plain: Any = None
        self._data: ua.DataValue | None = None

    def advance(self, moment: Moment, is_slow: bool = True) -> None:
        """A number's history has one entry a second, so it waits for a slow moment."""
        self._moment, variable = moment, self.variable
        is_kept = variable.history and (is_slow or variable.type != Type.Double)
        # A late reading's timestamp would tell a hidden machine's client of the run's moments.
        if self.watchers or is_kept or variable.public:
            self.read()

    def read(self) -> ua.DataValue:
        if moment := self._moment:
            self._moment = None
            self.set(self.variable.read(moment.view), moment.time)
        return self._data

    def set(self, value: Any, time: datetime) -> None:
        """Take a value, a status that says why there is none, or None if it has yet to come."""
        variable = self.variable
        if value is None or isinstance(value, ua.StatusCode):
            plain = value or WAITING
        elif isinstance(value, ua.Variant):
            plain = value
        elif isinstance(plain := typed(value, variable.type, variable.array), float):
            plain = plain if math.isfinite(plain) else NO_VALUE
        if type(self._plain) is type(plain) and self._plain == plain:
            return
        stamps = {"SourceTimestamp": time, "ServerTimestamp": datetime.now(UTC)}
        if isinstance(plain, ua.StatusCode):
            data = ua.DataValue(StatusCode=plain, **stamps)
        elif isinstance(plain, ua.Variant):
            data = ua.DataValue(plain, **stamps)
        else:
            data = ua.DataValue(ua.Variant(plain, variable.type, is_array=variable.array), **stamps)
        self._plain, self._data = plain, data
        if variable.history:
            self._history.add_value(self._id, plain, time)
        for watcher in tuple(self.watchers):
            watcher(data)
