"""A client's connection. All that depends on private parts of asyncua is here, with its check."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

from asyncua import Server, ua
from asyncua.common.connection import MessageChunk
from asyncua.server.binary_server_asyncio import OPCUAProtocol
from asyncua.server.uaprocessor import UaProcessor
from asyncua.ua.ua_binary import nodeid_from_binary, struct_from_binary

from rotortwin.errors import BenchError
from rotortwin.opcua.services import limits
from rotortwin.opcua.services.channel import Request
from rotortwin.opcua.services.dispatch import Services, may_wait

HOOKS = {
    Server: "_setup_server_nodes _policies",
    OPCUAProtocol: "_buffer max_connections max_pending_activation_seconds",
    UaProcessor: "process_message _connection _limits",
}
"""What is overridden, read or replaced. Python would not miss a name that has gone."""


def check_hooks() -> None:
    """Refuse to serve with a library that would pass the access rules by."""
    for owner, names in HOOKS.items():
        methods = (each.__code__ for each in vars(owner).values() if hasattr(each, "__code__"))
        known = set(dir(owner)).union(*(code.co_names for code in methods))
        if missing := set(names.split()) - known:
            raise BenchError(
                f"this version of asyncua has no {owner.__name__}.{min(missing)}, on which the "
                "OPC UA server depends. Install rotortwin again, to get a version that suits it."
            )


async def prepare(
    server: Server, services: Services, clients: "list[ClientConnection]"
) -> Callable[[], Any]:
    """Make the endpoints, and return what makes a connection. `Server.start` would bind a port."""
    server.iserver.max_connections = limits.CONNECTIONS
    server.iserver.max_pending_activation_seconds = 0  # it knows nothing of our sessions
    await server._setup_server_nodes()
    policies = server._policies
    return partial(ClientConnection, services, server.iserver, policies, clients, [], server.limits)


class ClientConnection(OPCUAProtocol):
    def __init__(self, services: Services, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._services = services

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        if self.transport:
            transport.set_write_buffer_limits(limits.NOTIFICATION_BYTES)
            self.processor = _Channel(self._services, self.iserver, transport, self.limits)
            self.processor.set_policies(self.policies)
            self.processor.hang_up_if_unused()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        # The library would wait for a message of any declared length.
        if len(self._buffer) > self.limits.max_message_size:
            self.transport.abort()

    def pause_writing(self) -> None:
        self.processor.congested = True

    def resume_writing(self) -> None:
        self.processor.congested = False
        for session in self._services.sessions.on(self.processor):
            session.publishing.flush()

    def connection_lost(self, error: BaseException | None) -> None:
        super().connection_lost(error)
        self.closing_tasks[:] = [task for task in self.closing_tasks if not task.done()]


class _Channel(UaProcessor):
    """The library opens the secure channel and joins the chunks. None of its services is used."""

    def __init__(self, services: Services, iserver: Any, transport: Any, sizes: Any) -> None:
        super().__init__(iserver, transport, sizes)
        self.congested = False
        self._services = services
        self._socket = transport
        self._waiting: set[asyncio.Task[None]] = set()
        self._hanging_up: asyncio.TimerHandle | None = None

    @property
    def policy(self) -> Any:
        return self._connection.security_policy

    @property
    def largest_message(self) -> int:
        agreed = self._limits
        chunk = MessageChunk.max_body_size(
            self.policy.symmetric_cryptography, agreed.max_send_buffer
        )
        return min(agreed.max_message_size, agreed.max_chunk_count * chunk)

    async def process_message(self, sequence: Any, body: Any) -> bool:
        """Return whether the connection stays open."""
        try:
            kind = nodeid_from_binary(body)
            header = struct_from_binary(ua.RequestHeader, body)
        except (ua.UaError, ValueError):
            return False  # with no header, there is nothing to answer to
        request = Request(self, sequence.RequestId, header, self.largest_message)
        serving = self._services.serve(kind, request, body)
        # Behind a request that waits for the run, a client's keep-alive would time out.
        if may_wait(kind) and len(self._waiting) < limits.WAITING_REQUESTS:
            self._waiting.add(task := asyncio.create_task(serving))
            task.add_done_callback(self._waiting.discard)
        else:
            await serving
        # Requests begin in their order, and a client that sends many lets the others in.
        await asyncio.sleep(0)
        return True

    def send(self, request_id: int, message: bytes) -> None:
        if self._socket.get_write_buffer_size() > limits.UNREAD_BYTES:
            self._socket.abort()
        if not self._socket.is_closing():
            self._socket.write(self._connection.message_to_binary(message, request_id=request_id))

    def hang_up_if_unused(self) -> None:
        if self._hanging_up:
            self._hanging_up.cancel()
        if not self._socket.is_closing():
            loop = asyncio.get_running_loop()
            self._hanging_up = loop.call_later(limits.LOGIN_SECONDS, self._hang_up)

    def _hang_up(self) -> None:
        if not any(session.activated for session in self._services.sessions.on(self)):
            self._socket.abort()

    async def close(self) -> None:
        if self._hanging_up:
            self._hanging_up.cancel()
        self._services.sessions.lose(self)
