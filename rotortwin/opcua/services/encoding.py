"""The binary encoding of what is sent most: a value is encoded once, for all who watch it."""

import struct
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple, TypeAlias

from asyncua import ua
from asyncua.ua.ua_binary import Primitives, nodeid_to_binary, struct_to_binary, variant_to_binary

Stamps: TypeAlias = ua.TimestampsToReturn
uint32 = struct.Struct("<I").pack
NO_DIAGNOSTICS = uint32(0)

_OVERFLOW = 0x480
"""The bit itself, and the info type that gives it its meaning."""
_HAS_VALUE, _HAS_STATUS, _HAS_SOURCE_TIME, _HAS_SERVER_TIME = 1, 2, 4, 8
_DOUBLE, _ARRAY = ua.VariantType.Double, 0x80
_WITH_SOURCE_TIME = (Stamps.Source, Stamps.Both)
_WITH_SERVER_TIME = (Stamps.Server, Stamps.Both)


def encode_variant(variant: ua.Variant) -> bytes:
    value = variant.Value
    if variant.VariantType is not _DOUBLE or value is None or variant.Dimensions:
        return variant_to_binary(variant)
    if not variant.is_array:
        return struct.pack("<Bd", _DOUBLE.value, value)
    # The library would first look at every number, to flatten the array.
    return struct.pack(f"<BI{len(value)}d", _DOUBLE.value | _ARRAY, len(value), *value)


def encode_time(time: datetime | None = None) -> bytes:
    return Primitives.DateTime.pack(time or datetime.now(UTC))


def encode_array(elements: Sequence[bytes]) -> bytes:
    return b"".join([uint32(len(elements)), *elements])


def encode_extension(encoding: int, body: bytes) -> bytes:
    return b"".join([nodeid_to_binary(ua.NodeId(encoding)), b"\x01", uint32(len(body)), body])


def encode_response(encoding: int, handle: int, body: bytes, status: int = 0) -> bytes:
    header = ua.ResponseHeader(RequestHandle=handle, ServiceResult=ua.StatusCode(status))
    return b"".join([nodeid_to_binary(ua.NodeId(encoding)), struct_to_binary(header), body])


class Sample(NamedTuple):
    """A DataValue, with its parts encoded. A part that it lacks is empty."""

    value: bytes
    status: int
    source_time: bytes
    server_time: bytes

    @classmethod
    def of(cls, data: ua.DataValue, server_time: datetime | None = None) -> "Sample":
        status = data.StatusCode or ua.StatusCode()
        return cls(
            b"" if status.is_bad() else encode_variant(data.Value),
            status.value,
            encode_time(data.SourceTimestamp) if data.SourceTimestamp else b"",
            encode_time(server_time or data.ServerTimestamp),
        )

    def after_a_loss(self) -> "Sample":
        return self._replace(status=self.status | _OVERFLOW)

    def encode(self, stamps: Stamps) -> bytes:
        status = uint32(self.status) if self.status else b""
        source = self.source_time if stamps in _WITH_SOURCE_TIME else b""
        server = self.server_time if stamps in _WITH_SERVER_TIME else b""
        mask = (
            (_HAS_VALUE if self.value else 0)
            | (_HAS_STATUS if status else 0)
            | (_HAS_SOURCE_TIME if source else 0)
            | (_HAS_SERVER_TIME if server else 0)
        )
        return b"".join([mask.to_bytes(), self.value, status, source, server])
