"""How messages become bytes and back: what any protocol does, and the wire protocol's way."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from typing import Protocol

from rotortwin.errors import BenchError
from rotortwin.hil.link.connection import Connection
from rotortwin.hil.link.framing import DELIMITER, VERSION, frame
from rotortwin.hil.link.messages import Decoder, Hello, Identity, Message, Samples
from rotortwin.hil.link.port_errors import cause_of_silence
from rotortwin.scoring.progress import LinkCounts
from rotortwin.scoring.reasons import Code, Reason

Ask = Callable[[Message | None, Callable[[Message], bool], float], Awaitable[Message | None]]
"""As `Link.ask`."""


class LinkProtocol(Protocol):
    acknowledges: bool
    """Whether the board answers START and SYNC."""

    async def greet(self, ask: Ask, connection: Connection, timeout: float) -> Identity:
        """Raises BenchError if no board is there."""

    def encode(self, message: Message) -> bytes:
        """Return no bytes for a message that this protocol lacks."""

    def encode_samples(self, first: int, commissioning: bool, words: bytes) -> bytes:
        """Take the fields of `Samples`, since a run makes a thousand of them a second."""

    def decode(self, data: bytes) -> Iterator[Message]: ...

    def counted(self, counts: LinkCounts) -> LinkCounts:
        """Return a copy, with what only the protocol knows."""


class FramedProtocol(LinkProtocol):
    acknowledges = True

    def __init__(self) -> None:
        self._decoder = Decoder()

    async def greet(self, ask: Ask, connection: Connection, timeout: float) -> Identity:
        answer = await ask(Hello(), lambda message: isinstance(message, Identity), timeout)
        if not isinstance(answer, Identity):
            raise self.no_hello(connection, timeout)
        return answer

    def encode(self, message: Message) -> bytes:
        # The zero byte ends whatever noise the board has in its buffer.
        return DELIMITER + message.encode()

    def encode_samples(self, first: int, commissioning: bool, words: bytes) -> bytes:
        return frame(Samples.TYPE, Samples.payload_of(first, commissioning, words))

    def decode(self, data: bytes) -> Iterator[Message]:
        return self._decoder.messages(data)

    def counted(self, counts: LinkCounts) -> LinkCounts:
        return replace(counts, frames_damaged=self._decoder.damaged)

    def no_hello(self, connection: Connection, timeout: float) -> BenchError:
        """Return the error, with the likely cause."""
        port, count = connection.port.port, connection.bytes_read
        came = f"{count} bytes but no identity" if count else "nothing"
        cause = f"{came} came in {timeout:g} s. {cause_of_silence(connection.first_bytes, port)}"
        if (version := self._decoder.other_version) is not None:
            cause = f"the board speaks protocol {version}, and this is {VERSION}."
        return BenchError(Reason(Code.NO_HELLO, f"no answer to the hello on {port}: {cause}"))
