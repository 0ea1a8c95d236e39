"""What the services need of a client's connection, and a request that came over it."""

from dataclasses import dataclass
from typing import Any, Protocol

from asyncua import ua
from asyncua.ua.ua_binary import struct_to_binary

from rotortwin.opcua.services.encoding import encode_response

_FAULT = ua.ObjectIds.ServiceFault_Encoding_DefaultBinary


class Channel(Protocol):
    name: tuple[str, ...] | None
    """The client's address."""
    sockname: tuple[str, int] | None
    congested: bool
    """The client has yet to read what it was sent."""

    @property
    def policy(self) -> Any: ...

    @property
    def largest_message(self) -> int:
        """The most bytes that the client takes in one response."""

    def send(self, request_id: int, message: bytes) -> None: ...

    def hang_up_if_unused(self) -> None:
        """Close the connection, unless it has an active session by the time a login may take."""


@dataclass(slots=True)
class Request:
    channel: Channel
    id: int
    header: ua.RequestHeader
    largest_response: int

    def answer(self, response: Any) -> None:
        response.ResponseHeader.RequestHandle = self.header.RequestHandle
        self._send(struct_to_binary(response))

    def answer_encoded(self, encoding: int, body: bytes) -> None:
        self._send(encode_response(encoding, self.header.RequestHandle, body))

    def refuse(self, status: int) -> None:
        self.channel.send(self.id, encode_response(_FAULT, self.header.RequestHandle, b"", status))

    def _send(self, message: bytes) -> None:
        if len(message) > self.largest_response:
            self.refuse(ua.StatusCodes.BadResponseTooLarge)
        else:
            self.channel.send(self.id, message)
