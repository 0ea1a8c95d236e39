"""The OPC UA server, which is asyncua's with its unsafe defaults closed."""

import asyncio
import ctypes
import gc
import logging
import platform
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from functools import partial

from asyncua import Server, ua
from asyncua.common.connection import TransportLimits
from asyncua.crypto.security_policies import SecurityPolicyBasic256Sha256

from rotortwin import __version__
from rotortwin.opcua.access import Access
from rotortwin.opcua.hooks import (
    ClientConnection,
    check_hooks,
    close_sessions,
    prepare,
)
from rotortwin.opcua.plant import Plant, ServedMachine
from rotortwin.opcua.profile import Profile
from rotortwin.opcua.session import ClientSession

SWEEP_INTERVAL = 5.0
_BUFFER, _LARGEST_MESSAGE = 65535, 4 << 20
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
    for kind in ("Data", "Events"):
        capability = f"HistoryServerCapabilities_AccessHistory{kind}Capability"
        await server.get_node(getattr(ua.ObjectIds, capability)).write_value(True)
    server.allow_remote_admin(False)
    profile, iserver = access.profile, server.iserver
    policies = _SECURE_POLICIES if profile.secure else [ua.SecurityPolicyType.NoSecurity]
    server.set_security_policy(policies, access)
    with_password = [ua.UserNameIdentityToken] if profile.passwords else []
    server.set_identity_tokens([ua.AnonymousIdentityToken, *with_password])
    if access.pki:
        iserver.certificate, iserver.private_key = access.pki.certificate, access.pki.key
    chunks = _LARGEST_MESSAGE // 8192
    server.limits = TransportLimits(_BUFFER, _BUFFER, chunks, _LARGEST_MESSAGE)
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
    connection = await prepare(server, access, partial(ClientSession, iserver, plant), clients)
    if not profile.secure:
        # The channel is open, so the password is encrypted by itself, to the server's key.
        for token in iserver.endpoints[0].UserIdentityTokens:
            if token.TokenType == ua.UserTokenType.UserName:
                token.SecurityPolicyUri = SecurityPolicyBasic256Sha256.URI
    await iserver.start()
    listening = await asyncio.get_running_loop().create_server(connection, sock=listener)
    watching = asyncio.create_task(plant.watch_for_stalls())
    try:
        yield plant
        await _flush_subscriptions(iserver)
    finally:
        watching.cancel()
        listening.close()
        for client in clients:
            client.transport.close()
        await close_sessions(iserver)


async def sweep() -> None:
    """Free what clients have left. Freeze the standard nodes first, or each pass takes long.

    A lost connection lies in reference cycles, with its buffers and waveforms. In a steady state
    Python's own full collections come only after hundreds of those. And glibc keeps the holes that
    they leave in its heap, which then grows with every new peak, unless it is told to return them.
    """
    glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
    while True:
        await asyncio.sleep(SWEEP_INTERVAL)
        gc.collect()
        if glibc:
            glibc.malloc_trim(0)


async def _flush_subscriptions(iserver: Server) -> None:
    """Send what is queued, the end of the run among it, without waiting for each interval."""
    for subscription in list(iserver.subscription_service.subscriptions.values()):
        await subscription.publish_results()
    await asyncio.sleep(0.1)
