"""NumericRange (Part 4, 7.27): a part of an array, of a string, or of each string of an array."""

import re
from typing import Any

from asyncua import ua
from asyncua.common.utils import ServiceError

Range = tuple[slice, ...]
"""One slice for each dimension. An empty one is the whole value."""

_DIMENSION = re.compile(r"([0-9]{1,10})(?::([0-9]{1,10}))?")
_MOST_DIMENSIONS = 8


def parse_range(text: str | None) -> Range:
    slices = []
    for dimension in text.split(",", _MOST_DIMENSIONS - 1) if text else ():
        bounds = _DIMENSION.fullmatch(dimension)
        if not bounds or (bounds[2] and int(bounds[1]) >= int(bounds[2])):
            raise ServiceError(ua.StatusCodes.BadIndexRangeInvalid)
        slices.append(slice(int(bounds[1]), int(bounds[2] or bounds[1]) + 1))
    return tuple(slices)


def part_of(variant: ua.Variant, part: Range) -> ua.Variant | None:
    """Return None if nothing lies in the range."""
    selected = _select(variant.Value, part)
    if selected is None:
        return None
    return ua.Variant(selected, variant.VariantType, is_array=variant.is_array)


def _select(value: Any, part: Range) -> Any:
    if not hasattr(value, "__getitem__") or not len(selected := value[part[0]]):
        return None
    if len(part) == 1:
        return selected
    if isinstance(value, str | bytes):
        return None
    inner = [_select(each, part[1:]) for each in selected]
    return None if all(each is None for each in inner) else inner
