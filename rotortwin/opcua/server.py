"""The OPC UA server, made of asyncua's channel and address space, the services and the plant."""

import asyncio
import gc
import logging
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime

from asyncua import Server, ua
from asyncua.common.connection import TransportLimits
from asyncua.crypto.security_policies import SecurityPolicyBasic256Sha256

from rotortwin import __version__
from rotortwin.opcua.access import Access
from rotortwin.opcua.history import MOST_PER_ANSWER
from rotortwin.opcua.hooks import ClientConnection, check_hooks, prepare
from rotortwin.opcua.plant import Plant, ServedMachine
from rotortwin.opcua.profile import Profile
from rotortwin.opcua.services.dispatch import Services
from rotortwin.opcua.services.limits import MESSAGE_BYTES
from rotortwin.opcua.services.server_object import describe_server, keep_time
from rotortwin.system.memory import return_free_pages

SWEEP_INTERVAL = 5.0
_BUFFER, _SMALLEST_BUFFER = 65535, 8192
_SECURE_POLICIES = [
    ua.SecurityPolicyType.Basic256Sha256_SignAndEncrypt,
    ua.SecurityPolicyType.Aes128Sha256RsaOaep_SignAndEncrypt,
    ua.SecurityPolicyType.Aes256Sha256RsaPss_SignAndEncrypt,
]


async def new_server(access: Access) -> Server:
    """Return a server with the standard nodes, that does not listen yet."""
    check_hooks()
    # It logs every client's mistake, and at some levels whole requests.
    logging.getLogger("asyncua").setLevel(logging.CRITICAL)
    server = Server(user_manager=access)
    server.name = server.manufacturer_name = "rotortwin"
    server.product_uri = "urn:rotortwin:product"
    server.application_type = ua.ApplicationType.Server
    await server.init()
    await server.set_application_uri(access.uri)
    await server.set_build_info(
        server.product_uri, server.name, server.name, __version__, "0", datetime.now(UTC)
    )
    server.disable_clock()
    profile, iserver = access.profile, server.iserver
    describe_server(iserver.aspace, MOST_PER_ANSWER)
    policies = _SECURE_POLICIES if profile.secure else [ua.SecurityPolicyType.NoSecurity]
    server.set_security_policy(policies)
    with_password = [ua.UserNameIdentityToken] if profile.passwords else []
    server.set_identity_tokens([ua.AnonymousIdentityToken, *with_password])
    if access.pki:
        iserver.certificate, iserver.private_key = access.pki.certificate, access.pki.key
    chunks = MESSAGE_BYTES // _SMALLEST_BUFFER
    server.limits = TransportLimits(_BUFFER, _BUFFER, chunks, MESSAGE_BYTES)
    return server


@asynccontextmanager
async def serving(
    listener: socket.socket,
    url: str,
    profile: Profile,
    machines: Sequence[ServedMachine],
) -> AsyncIterator[Plant]:
    """Serve on a socket that is bound, and yield what takes the runs' updates."""
    server = await new_server(access := Access(profile, *listener.getsockname()[:2]))
    iserver = server.iserver
    plant = Plant(server, machines)
    await plant.build()
    access.refusals.emit = plant.emit
    server.set_endpoint(url)
    clients: list[ClientConnection] = []
    connection = await prepare(server, services := Services(iserver, access, plant), clients)
    if not profile.secure:
        # The channel is open, so the password is encrypted by itself, to the server's key.
        for token in iserver.endpoints[0].UserIdentityTokens:
            if token.TokenType == ua.UserTokenType.UserName:
                token.SecurityPolicyUri = SecurityPolicyBasic256Sha256.URI
    await iserver.start()
    keep_time(iserver.aspace)
    listening = await asyncio.get_running_loop().create_server(connection, sock=listener)
    watching = asyncio.create_task(plant.watch_for_stalls())
    try:
        yield plant
        await services.send_the_rest()
    finally:
        watching.cancel()
        listening.close()
        for client in clients:
            client.transport.close()
        services.close()


async def sweep() -> None:
    """Free what clients have left. Freeze the standard nodes first, or each pass takes long.

    A lost connection lies in reference cycles, with its buffers and waveforms. In a steady state
    Python's own full collections come only after hundreds of those. And glibc keeps the holes that
    they leave in its heap, which then grows with every new peak, unless it is told to return them.
    """
    while True:
        await asyncio.sleep(SWEEP_INTERVAL)
        gc.collect()
        return_free_pages()
