"""One operation of a request may fail without the others."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from asyncua import ua
from asyncua.common.utils import ServiceError

Asked = TypeVar("Asked")


def for_each(
    operations: Iterable[Asked],
    perform: Callable[[Asked], Any],
    result_type: Callable[[ua.StatusCode], Any] = lambda status: status,
) -> list[Any]:
    """Return the results. An operation that returns None has succeeded."""
    results = []
    for operation in operations:
        try:
            result = perform(operation)
        except ServiceError as refusal:
            result = result_type(ua.StatusCode(refusal.code))
        results.append(ua.StatusCode() if result is None else result)
    return results
