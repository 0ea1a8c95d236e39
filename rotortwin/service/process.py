"""The service process: updates come on its standard input, and commands leave by its output."""

import asyncio
import errno
import gc
import os
import pickle
import socket
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from rotortwin.errors import BenchError, InputError
from rotortwin.hil.feed import updates
from rotortwin.service.messages import Listening, Played, Setup, Steerable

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


async def serve(setup: Setup, messages: Iterator[Any]) -> None:
    options = setup.options
    http_host = options.http_host or ("127.0.0.1" if options.profile.secure else options.host)
    opcua = listen(options.host, options.opcua_port, "OPC UA", "--opcua-port")
    http = listen(http_host, options.http_port, "HTTP", "--http-port")

    # Only now, so that a port in use is told at once.
    from rotortwin.files.units import parse
    from rotortwin.opcua.plant import ServedMachine
    from rotortwin.opcua.server import serving, sweep
    from rotortwin.report.state import RunState
    from rotortwin.service.http import serving_http
    from rotortwin.service.operator import RemoteOperator

    if options.profile.password:
        parse("1 rpm", "rad/s")  # loads the units, which the first call would otherwise wait for
    state, operator = RunState(), RemoteOperator(tell_parent, setup.scenarios)
    opcua_url, http_url = url_of("opc.tcp", opcua), url_of("http", http)
    machines = [ServedMachine("Twin", setup.machine, setup.scenarios, operator)]
    async with serving(opcua, opcua_url, options.profile, machines) as plant:
        with serving_http(http) as web_app:
            # A full collection would walk the whole standard address space, for a quarter second.
            gc.freeze()
            gc.enable()
            sweeping = asyncio.create_task(sweep())
            if hasattr(os, "nice"):
                os.nice(_NICENESS)
            tell_parent(
                Listening(opcua_url, http_url, opcua.getsockname()[1], http.getsockname()[1])
            )
            # One at a time: while this process is busy, the feed drops snapshots.
            while message := await asyncio.to_thread(next, messages, None):
                if isinstance(message, Steerable):
                    # A service that was started again has not seen all the runs.
                    state = replace(state, number=message.run - 1)
                elif not isinstance(message, Played):
                    web_app.show(state := state.after(message))
                    plant.take("Twin", message, state)
                operator.take(message)
            sweeping.cancel()


def main() -> None:
    gc.disable()  # until the server has been built
    messages: Iterator[Any] = updates()
    if setup := next(messages, None):
        try:
            asyncio.run(serve(setup, messages))
        except (BenchError, InputError) as error:
            tell_parent(error)


if __name__ == "__main__":
    main()
