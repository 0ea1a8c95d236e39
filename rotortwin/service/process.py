"""The service process: updates come on its standard input, and commands leave by its output."""

import asyncio
import errno
import gc
import os
import pickle
import socket
import sys
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from typing import Any

from rotortwin.errors import BenchError, InputError
from rotortwin.hil.feed import updates
from rotortwin.hil.observe import Block
from rotortwin.service.messages import Listening, Setup, Told
from rotortwin.system.memory import share_one_heap

_READ_AHEAD = 6
_NICENESS = 5
"""However busy its clients keep it, the clock goes first."""


def listen(host: str, port: int, purpose: str, option: str) -> socket.socket:
    try:
        # Of a name's addresses, IPv4 is the one that every client tries.
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        return socket.create_server(address, family=family)
    except (socket.gaierror, UnicodeError):
        raise InputError(f"cannot listen on '{host}': no such host is known.") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise BenchError(
                f"port {port} on {host}, for {purpose}, is in use. "
                f"Stop the program that has it, or choose another with {option}."
            ) from None
        # The system's own words: `create_server` adds to them, and `os.strerror` lacks Winsock's.
        cause = str(getattr(error.__context__ or error, "strerror", error)).rstrip(". ")
        # Windows keeps whole ranges of ports for Hyper-V, as Linux keeps the low ones for root.
        advice = f" Choose another with {option}." if isinstance(error, PermissionError) else ""
        raise BenchError(
            f"cannot listen on {host}:{port}, for {purpose}: {cause}.{advice}"
        ) from None


def url_of(scheme: str, listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}"


def tell_parent(message: object) -> None:
    with suppress(OSError):
        sys.stdout.buffer.write(pickle.dumps(message))
        sys.stdout.buffer.flush()


async def received(messages: Iterator[Any], in_bundles: bool) -> AsyncIterator[tuple[str, Told]]:
    """Read only a few ahead: while this process is busy, the feed drops snapshots.

    `in_bundles`, blocks of samples wait for the next message, so the loop wakes less often.
    """
    loop, room = asyncio.get_running_loop(), threading.Semaphore(_READ_AHEAD)
    queue: asyncio.Queue[list[tuple[str, Told]]] = asyncio.Queue()

    def read() -> None:
        bundle = []
        try:
            for name, message in messages:
                bundle.append((name, message))
                if not (in_bundles and isinstance(message, Block) and len(bundle) < _READ_AHEAD):
                    room.acquire()
                    loop.call_soon_threadsafe(queue.put_nowait, bundle)
                    bundle = []
        finally:
            loop.call_soon_threadsafe(queue.put_nowait, [])

    threading.Thread(target=read, daemon=True).start()
    while bundle := await queue.get():
        room.release()
        for each in bundle:
            yield each


async def serve(setup: Setup, messages: Iterator[Any]) -> None:
    options = setup.options
    opcua = listen(options.host, options.opcua_port, "OPC UA", "--opcua-port")
    http = listen(options.page_host, options.http_port, "HTTP", "--http-port")
    boards = {
        each.name: socket.create_server(("127.0.0.1", setup.board_ports.get(each.name, 0)))
        for each in setup.machines
        if each.has_detector
    }

    # Only now, so that a port in use is told at once.
    from rotortwin.opcua.server import sweep
    from rotortwin.service.hub import serving_all

    opcua_url, http_url = url_of("opc.tcp", opcua), url_of("http", http)
    async with serving_all(setup, opcua, opcua_url, http, boards, tell_parent) as hub:
        # A full collection would walk the whole standard address space, for a quarter second.
        gc.freeze()
        gc.enable()
        sweeping = asyncio.create_task(sweep())
        if hasattr(os, "nice"):
            os.nice(_NICENESS)
        ports = {name: listener.getsockname()[1] for name, listener in boards.items()}
        tell_parent(
            Listening(opcua_url, http_url, opcua.getsockname()[1], http.getsockname()[1], ports)
        )
        async for name, message in received(messages, in_bundles=len(setup.machines) > 1):
            hub.take(name, message)
        sweeping.cancel()


def main() -> None:
    share_one_heap()
    gc.disable()  # until the server has been built
    # Not `sys.stdin`, whose lock Python needs as it exits, and a reading thread may hold.
    messages: Iterator[Any] = updates(os.fdopen(os.dup(0), "rb"))
    if setup := next(messages, None):
        try:
            asyncio.run(serve(setup, messages))
        except (BenchError, InputError) as error:
            tell_parent(error)


if __name__ == "__main__":
    main()
