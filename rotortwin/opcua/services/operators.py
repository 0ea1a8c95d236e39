"""The operators of a where clause (Part 4, 7.7.3). None stands for the standard's NULL."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, TypeAlias

from asyncua import ua

from rotortwin.opcua.services.conversion import INTEGERS, NULL, NUMBERS, Type, cast, unified

Operator: TypeAlias = ua.FilterOperator
TRUE, FALSE = ua.Variant(True), ua.Variant(False)

_ORDERED = {*NUMBERS, Type.Boolean, Type.String, Type.DateTime}
_TEXTS = {Type.String, Type.LocalizedText, Type.QualifiedName, Type.NodeId, Type.ExpandedNodeId}
_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])+\]|.", re.DOTALL)
_MEMBER = re.compile(r"(\\.|.)(?:-(\\.|.))?", re.DOTALL)
_LONGEST_PATTERN = 1000


def truth(variant: ua.Variant) -> bool | None:
    if variant.VariantType == Type.String:
        variant = cast(variant, Type.Boolean)
    return variant.Value if variant.VariantType == Type.Boolean and not variant.is_array else None


def _equals(first: ua.Variant, second: ua.Variant) -> bool:
    if not (pair := unified(first, second)):
        return False
    one, other = (each.Value for each in pair)
    if isinstance(one, ua.LocalizedText) and isinstance(other, ua.LocalizedText):
        return one.Text == other.Text
    return one == other


def _ordered(holds: Callable[[Any, Any], bool], first: ua.Variant, second: ua.Variant) -> bool:
    pair = unified(first, second)
    if not pair or pair[0].VariantType not in _ORDERED or first.is_array or second.is_array:
        return False
    return holds(pair[0].Value, pair[1].Value)


def _between(value: ua.Variant, low: ua.Variant, high: ua.Variant) -> bool:
    return _ordered(operator.ge, value, low) and _ordered(operator.le, value, high)


def _in_list(value: ua.Variant, *members: ua.Variant) -> bool:
    return any(_equals(value, each) for each in members)


def _not(value: ua.Variant) -> bool | None:
    return None if (known := truth(value)) is None else not known


def _logical(decisive: bool, *operands: ua.Variant) -> bool | None:
    truths = [truth(each) for each in operands]
    if decisive in truths:
        return decisive
    return None if None in truths else not decisive


def _bitwise(combine: Callable[[int, int], int], first: ua.Variant, second: ua.Variant) -> Any:
    pair = unified(first, second)
    if not pair or pair[0].VariantType not in INTEGERS or first.is_array or second.is_array:
        return None
    return ua.Variant(combine(pair[0].Value, pair[1].Value), pair[0].VariantType)


def built_in_type(node: Any) -> Type | None:
    """Return the type that a Cast to this data type gives."""
    standard = isinstance(node, ua.NodeId) and node.NamespaceIndex == 0
    known = standard and node.Identifier in range(Type.Boolean.value, Type.ExtensionObject.value)
    return Type(node.Identifier) if known else None


def _cast(value: ua.Variant, data_type: ua.Variant) -> ua.Variant | None:
    target = built_in_type(data_type.Value)
    return None if target is None else cast(value, target)


def text_of(variant: ua.Variant) -> str | None:
    textual = variant.VariantType in _TEXTS and not variant.is_array
    return cast(variant, Type.String).Value if textual else None


@lru_cache(maxsize=128)
def like_pattern(pattern: str) -> re.Pattern[str] | None:
    """Return None for a pattern that is malformed or too long."""
    if len(pattern) > _LONGEST_PATTERN:
        return None
    runs = [""]
    for token in _TOKEN.findall(pattern):
        if token in ("[", "\\", "[^]"):
            return None
        if token == "%":
            runs.append("")
        elif token.startswith("["):
            runs[-1] += _one_of(token[1:-1])
        else:
            runs[-1] += "." if token == "_" else re.escape(token[-1])
    # A run has a fixed length, so its first match is the best. Without atomic groups, a pattern
    # with many wildcards would take exponential time.
    middle = "".join(f"(?>.*?{run})" for run in runs[1:-1])
    try:
        return re.compile(f"{runs[0]}{middle}.*{runs[-1]}" if runs[1:] else runs[0], re.DOTALL)
    except re.error:
        return None


def _one_of(members: str) -> str:
    negation = "^" if members.startswith("^") else ""
    spans = _MEMBER.findall(members.removeprefix("^"))
    ranges = (f"{re.escape(low[-1])}-{re.escape((high or low)[-1])}" for low, high in spans)
    return f"[{negation}{''.join(ranges)}]"


def _like(value: ua.Variant, pattern: ua.Variant) -> bool:
    text, wanted = text_of(value), text_of(pattern)
    if text is None or wanted is None or not (compiled := like_pattern(wanted)):
        return False
    return compiled.fullmatch(text) is not None


_FUNCTIONS: dict[Operator, Callable[..., Any]] = {
    Operator.Equals: _equals,
    Operator.IsNull: lambda value: value.Value is None,
    Operator.GreaterThan: partial(_ordered, operator.gt),
    Operator.LessThan: partial(_ordered, operator.lt),
    Operator.GreaterThanOrEqual: partial(_ordered, operator.ge),
    Operator.LessThanOrEqual: partial(_ordered, operator.le),
    Operator.Like: _like,
    Operator.Not: _not,
    Operator.Between: _between,
    Operator.InList: _in_list,
    Operator.And: partial(_logical, False),
    Operator.Or: partial(_logical, True),
    Operator.Cast: _cast,
    Operator.BitwiseAnd: partial(_bitwise, operator.and_),
    Operator.BitwiseOr: partial(_bitwise, operator.or_),
}
_COUNTS = {Operator.IsNull: 1, Operator.Not: 1, Operator.OfType: 1, Operator.Between: 3}
_TAKE_NULL = {Operator.IsNull, Operator.And, Operator.Or}


def is_supported(kind: Operator) -> bool:
    """The standard allows no InView and no RelatedTo in an event filter."""
    return kind in _FUNCTIONS or kind == Operator.OfType


def takes(kind: Operator, count: int) -> bool:
    return count >= 2 if kind == Operator.InList else count == _COUNTS.get(kind, 2)


def apply(kind: Operator, operands: list[ua.Variant]) -> ua.Variant:
    if kind not in _TAKE_NULL and any(each.Value is None for each in operands):
        return NULL
    result = _FUNCTIONS[kind](*operands)
    if isinstance(result, bool):
        return TRUE if result else FALSE
    return NULL if result is None else result
