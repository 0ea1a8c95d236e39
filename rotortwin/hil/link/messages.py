"""The messages of the wire protocol, as docs/reference/boards/protocol.md lays them out.

All is little-endian.
"""

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from rotortwin.hil.link.framing import Deframer, frame

WRAP = 1 << 32
"""Sample indices and counters wrap around here."""


def unwrap(value: int, near: int) -> int:
    """Return the number closest to `near` that is `value` on the wire."""
    return near + (value - near + WRAP // 2) % WRAP - WRAP // 2


class _Reader:
    def __init__(self, payload: bytes) -> None:
        self._payload = payload
        self._at = 0

    def take(self, layout: str) -> tuple[Any, ...]:
        values = struct.unpack_from(f"<{layout}", self._payload, self._at)
        self._at += struct.calcsize(f"<{layout}")
        return values

    def number(self, layout: str) -> Any:
        return self.take(layout)[0]

    def text(self) -> str:
        return self.take(f"{self.number('B')}s")[0].decode(errors="replace")


def _text(text: str) -> bytes:
    encoded = text.encode()[:255]
    return bytes([len(encoded)]) + encoded


@dataclass(frozen=True)
class Message:
    """By default a payload is the fields, packed as LAYOUT. Bytes after them are ignored."""

    TYPE: ClassVar[int]
    LAYOUT: ClassVar[str] = ""

    def payload(self) -> bytes:
        return struct.pack(f"<{self.LAYOUT}", *vars(self).values())

    @classmethod
    def parse(cls, payload: bytes) -> Self:
        return cls(*_Reader(payload).take(cls.LAYOUT))

    def encode(self) -> bytes:
        return frame(self.TYPE, self.payload())


@dataclass(frozen=True)
class Hello(Message):
    TYPE = 0x01


@dataclass(frozen=True)
class Start(Message):
    TYPE = 0x02
    session: int
    next_end: int
    """The index after the last sample of the next due window."""
    full_scales: tuple[float, ...]

    def payload(self) -> bytes:
        count = len(self.full_scales)
        return struct.pack(f"<IIB{count}f", self.session, self.next_end, count, *self.full_scales)

    @classmethod
    def parse(cls, payload: bytes) -> Self:
        reader = _Reader(payload)
        session, next_end, count = reader.take("IIB")
        return cls(session, next_end, reader.take(f"{count}f"))


@dataclass(frozen=True)
class Samples(Message):
    TYPE = 0x03
    HEAD: ClassVar[struct.Struct] = struct.Struct("<IB")
    first: int
    commissioning: bool
    words: bytes
    """A 16-bit count per channel, sample after sample."""

    def payload(self) -> bytes:
        return self.payload_of(self.first, self.commissioning, self.words)

    @classmethod
    def payload_of(cls, first: int, commissioning: bool, words: bytes) -> bytes:
        return cls.HEAD.pack(first, commissioning) + words

    @classmethod
    def parse(cls, payload: bytes) -> Self:
        first, flags = cls.HEAD.unpack_from(payload)
        return cls(first, bool(flags & 1), payload[cls.HEAD.size :])


@dataclass(frozen=True)
class Sync(Message):
    TYPE = 0x04
    LAYOUT = "I"
    token: int


@dataclass(frozen=True)
class Stop(Message):
    TYPE = 0x05


@dataclass(frozen=True)
class Record(Message):
    """Asks a board for its own ADC's samples, until a `Stop`."""

    TYPE = 0x06


@dataclass(frozen=True)
class Identity(Message):
    TYPE = 0x81
    name: str
    firmware: str
    channels: tuple[tuple[str, float], ...]
    """Each one's name and full scale. A full scale of zero leaves it to the host."""
    labels: tuple[str, ...]
    rate: int
    window: int
    period: int
    max_rows: int = 256
    """The most samples that the board can take in one frame."""
    bits: int = 16
    signed: bool = True
    anti_alias: bool = True

    def payload(self) -> bytes:
        flags = (not self.signed) | self.anti_alias << 1
        numbers = (self.rate, self.window, self.period, self.max_rows, self.bits, flags)
        return b"".join(
            [
                struct.pack("<IIIHBB", *numbers),
                _text(self.name),
                _text(self.firmware),
                bytes([len(self.channels)]),
                *(_text(name) + struct.pack("<f", scale) for name, scale in self.channels),
                bytes([len(self.labels)]),
                *map(_text, self.labels),
            ]
        )

    @classmethod
    def parse(cls, payload: bytes) -> Self:
        reader = _Reader(payload)
        rate, window, period, max_rows, bits, flags = reader.take("IIIHBB")
        name, firmware = reader.text(), reader.text()
        channels = tuple((reader.text(), reader.number("f")) for _ in range(reader.number("B")))
        labels = tuple(reader.text() for _ in range(reader.number("B")))
        counts = (bits, not flags & 1, bool(flags & 2))
        return cls(name, firmware, channels, labels, rate, window, period, max_rows, *counts)


@dataclass(frozen=True)
class Ready(Message):
    TYPE = 0x82
    LAYOUT = "I"
    session: int


@dataclass(frozen=True)
class VerdictMessage(Message):
    TYPE = 0x83
    LAYOUT = "IIBffI"
    first: int
    count: int
    label: int
    confidence: float = 1.0
    severity: float = math.nan
    compute_us: int = 0


@dataclass(frozen=True)
class Ack(Message):
    TYPE = 0x84
    LAYOUT = "III"
    token: int
    frames_received: int
    frames_damaged: int


@dataclass(frozen=True)
class Log(Message):
    TYPE = 0x85
    text: str

    def payload(self) -> bytes:
        return self.text.encode()[:255]

    @classmethod
    def parse(cls, payload: bytes) -> Self:
        return cls(payload[:255].decode(errors="replace"))


@dataclass(frozen=True)
class Source(Message):
    """What a board can record."""

    TYPE = 0x86
    name: str
    firmware: str
    channels: tuple[tuple[str, float, float], ...]
    """Each one's name, scale and zero: its SI value is (count - zero) * scale."""
    rate: float
    bits: int = 16
    signed: bool = True

    def payload(self) -> bytes:
        return b"".join(
            [
                struct.pack("<fBB", self.rate, self.bits, not self.signed),
                _text(self.name),
                _text(self.firmware),
                bytes([len(self.channels)]),
                *(_text(name) + struct.pack("<ff", *line) for name, *line in self.channels),
            ]
        )

    @classmethod
    def parse(cls, payload: bytes) -> Self:
        reader = _Reader(payload)
        rate, bits, flags = reader.take("fBB")
        name, firmware = reader.text(), reader.text()
        channels = tuple(
            (reader.text(), reader.number("f"), reader.number("f"))
            for _ in range(reader.number("B"))
        )
        return cls(name, firmware, channels, rate, bits, not flags & 1)


@dataclass(frozen=True)
class Capture(Message):
    """Samples of a board's own ADC."""

    TYPE = 0x87
    first: int
    """The board's count of its conversions, sent or not. It starts anywhere."""
    words: bytes
    """A 16-bit count per channel, sample after sample."""

    def payload(self) -> bytes:
        return struct.pack("<I", self.first) + self.words

    @classmethod
    def parse(cls, payload: bytes) -> Self:
        return cls(_Reader(payload).number("I"), payload[4:])


@dataclass(frozen=True)
class Cost(Message):
    """Instructions that the latest verdict took, from a board that can count them."""

    TYPE = 0x88
    LAYOUT = "II"
    judging: int
    receiving: int
    """Those spent on the link since the window before."""


@dataclass(frozen=True)
class Trip(Message):
    """Opens the contactor."""

    TYPE = 0x89
    LAYOUT = "I"
    seen: int
    """The index after the last sample that the board had taken in when it decided."""


@dataclass(frozen=True)
class Reclose(Message):
    TYPE = 0x8A


_TYPES = {message.TYPE: message for message in Message.__subclasses__()}


class Decoder(Deframer):
    def messages(self, data: bytes) -> Iterator[Message]:
        """Yield the messages that `data` completes. Types of a later revision are passed over."""
        for type_code, payload in self.feed(data):
            if type_code in _TYPES:
                try:
                    yield _TYPES[type_code].parse(payload)
                except struct.error:
                    self.damaged += 1
