"""How a filter converts its operands (Part 4, 7.7.3)."""

import math
import struct
from datetime import UTC, datetime
from typing import Any, TypeAlias
from uuid import UUID

from asyncua import ua

Type: TypeAlias = ua.VariantType
NULL = ua.Variant()

INTEGERS = {
    Type.Int64: range(-(1 << 63), 1 << 63),
    Type.UInt64: range(1 << 64),
    Type.Int32: range(-(1 << 31), 1 << 31),
    Type.UInt32: range(1 << 32),
    Type.Int16: range(-(1 << 15), 1 << 15),
    Type.UInt16: range(1 << 16),
    Type.SByte: range(-(1 << 7), 1 << 7),
    Type.Byte: range(1 << 8),
}
NUMBERS = {Type.Double, Type.Float, *INTEGERS}
_PRECEDENCE = (
    *(Type.Double, Type.Float, Type.Int64, Type.UInt64, Type.Int32, Type.UInt32, Type.StatusCode),
    *(Type.Int16, Type.UInt16, Type.SByte, Type.Byte, Type.Boolean, Type.Guid, Type.String),
    *(Type.ExpandedNodeId, Type.NodeId, Type.LocalizedText, Type.QualifiedName),
)
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


def unified(first: ua.Variant, second: ua.Variant) -> tuple[ua.Variant, ua.Variant] | None:
    """Return both in the type of higher precedence, or None if they have no type in common."""
    types = first.VariantType, second.VariantType
    if types[0] == types[1]:
        return first, second
    if not all(each in _PRECEDENCE for each in types):
        return None
    target = min(types, key=_PRECEDENCE.index)
    pair = cast(first, target), cast(second, target)
    return None if any(each is NULL for each in pair) else pair


def cast(variant: ua.Variant, target: Type) -> ua.Variant:
    """Return `NULL` if there is no such conversion, or if the value does not fit."""
    if variant.VariantType == target:
        return variant
    if variant.Value is None or variant.is_array:
        return NULL
    try:
        value = _converted(variant.Value, variant.VariantType, target)
    except (ValueError, OverflowError, ua.UaError):
        return NULL
    return NULL if value is None else ua.Variant(value, target)


def _converted(value: Any, source: Type, target: Type) -> Any:
    if target == Type.String:
        return _text(value, source)
    if source == Type.String:
        return _parsed(value, target)
    if source == Type.StatusCode:
        return _number(value.value, target) if target in INTEGERS else None
    if source in INTEGERS and target == Type.StatusCode:
        return ua.StatusCode(value) if value in INTEGERS[Type.UInt32] else None
    if source in NUMBERS or source == Type.Boolean:
        return _number(value, target)
    match source, target:
        case (Type.NodeId, Type.ExpandedNodeId) | (Type.ExpandedNodeId, Type.NodeId):
            return value
        case Type.QualifiedName, Type.LocalizedText:
            return ua.LocalizedText(value.Name)
        case Type.Guid, Type.ByteString:
            return value.bytes_le
        case Type.ByteString, Type.Guid:
            return UUID(bytes_le=value)
    return None


def _number(value: float, target: Type) -> Any:
    if target in INTEGERS:
        whole = math.floor(value + 0.5) if isinstance(value, float) else int(value)
        return whole if whole in INTEGERS[target] else None
    if target == Type.Float:
        return struct.unpack("<f", struct.pack("<f", float(value)))[0]
    if target == Type.Double:
        return float(value)
    return bool(value) if target == Type.Boolean else None


def _text(value: Any, source: Type) -> str | None:
    match source:
        case Type.Boolean:
            return str(int(value))
        case Type.LocalizedText:
            return value.Text
        case Type.QualifiedName:
            return value.Name
        case Type.NodeId | Type.ExpandedNodeId:
            return value.to_string()
        case Type.DateTime:
            return value.isoformat().replace("+00:00", "Z")
    return str(value) if source in NUMBERS or source == Type.Guid else None


def _parsed(text: str, target: Type) -> Any:
    match target:
        case Type.Boolean:
            return _TRUTHS.get(text.lower())
        case Type.Guid:
            return UUID(text)
        case Type.DateTime:
            time = datetime.fromisoformat(text)
            return time if time.tzinfo else time.replace(tzinfo=UTC)
        case Type.NodeId | Type.ExpandedNodeId:
            return ua.NodeId.from_string(text)
        case Type.LocalizedText:
            return ua.LocalizedText(text)
        case Type.QualifiedName:
            return ua.QualifiedName(text)
    if target in NUMBERS:
        return _number(int(text) if target in INTEGERS else float(text), target)
    return None
