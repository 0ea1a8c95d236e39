"""The OPC UA server, which is asyncua's with its unsafe defaults closed, and its NodeSet2 XML."""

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
from xml.etree import ElementTree

from asyncua import Server, ua
from asyncua.common.connection import TransportLimits
from asyncua.common.xmlexporter import XmlExporter
from asyncua.crypto.security_policies import SecurityPolicyBasic256Sha256

from rotortwin import __version__
from rotortwin.hil.observe import MachineInfo
from rotortwin.opcua.access import Access
from rotortwin.opcua.certificates import application_uri
from rotortwin.opcua.hooks import (
    ClientConnection,
    check_hooks,
    close_sessions,
    prepare,
)
from rotortwin.opcua.methods import Operator
from rotortwin.opcua.nodes import NAMESPACE, NAMESPACE_INDEX
from rotortwin.opcua.profile import Profile
from rotortwin.opcua.publisher import Publisher
from rotortwin.opcua.session import ClientSession

SWEEP_INTERVAL = 5.0
_BUFFER, _LARGEST_MESSAGE = 65535, 4 << 20
_SECURE_POLICIES = [
    ua.SecurityPolicyType.Basic256Sha256_SignAndEncrypt,
    ua.SecurityPolicyType.Aes128Sha256RsaOaep_SignAndEncrypt,
    ua.SecurityPolicyType.Aes256Sha256RsaPss_SignAndEncrypt,
]
_OPC_UA = "http://opcfoundation.org/UA/"
# asyncua marks a structure with its data type, where the standard has its XML encoding.
_ENCODINGS = {
    f"i={getattr(ua.ObjectIds, name)}": f"i={getattr(ua.ObjectIds, f'{name}_Encoding_DefaultXml')}"
    for name in ("Argument", "EUInformation", "Range")
}


async def _new_server(access: Access) -> Server:
    """Return a server with the standard nodes, that does not listen yet."""
    check_hooks()
    # It logs every client's mistake, and at some levels whole requests.
    logging.getLogger("asyncua").setLevel(logging.CRITICAL)
    server = Server(user_manager=access)
    server.name = server.manufacturer_name = "rotortwin"
    server.product_uri = "urn:rotortwin:product"
    server.application_type = ua.ApplicationType.Server
    await server.init()
    await server.set_application_uri(
        application_uri(access.pki.certificate if access.pki else None)
    )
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
    machine: MachineInfo | None = None,
    operator: Operator | None = None,
    scenarios: Sequence[str] = (),
) -> AsyncIterator[Publisher]:
    """Serve on a socket that is bound, and yield what takes the runs' updates."""
    server = await _new_server(access := Access(profile))
    iserver = server.iserver
    publisher = Publisher(server, operator, scenarios)
    await publisher.build(machine)
    server.set_endpoint(url)
    clients: list[ClientConnection] = []
    connection = await prepare(server, access, partial(ClientSession, iserver, publisher), clients)
    if not profile.secure:
        # The channel is open, so the password is encrypted by itself, to the server's key.
        for token in iserver.endpoints[0].UserIdentityTokens:
            if token.TokenType == ua.UserTokenType.UserName:
                token.SecurityPolicyUri = SecurityPolicyBasic256Sha256.URI
    await iserver.start()
    listening = await asyncio.get_running_loop().create_server(connection, sock=listener)
    watching = asyncio.create_task(publisher.watch())
    try:
        yield publisher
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


async def nodeset_xml(machine: MachineInfo, scenarios: tuple[str, ...] = ()) -> bytes:
    """Return every node of the namespace, with the values that do not depend on a run."""
    server = await _new_server(Access(Profile()))
    await Publisher(server, scenarios=scenarios).build(machine)
    own = (node for node in server.iserver.aspace.keys() if node.NamespaceIndex == NAMESPACE_INDEX)  # noqa: SIM118
    exporter = XmlExporter(server, export_values=True)
    await exporter.build_etree([server.get_node(node) for node in own])
    root = exporter.etree.getroot()
    for type_id in root.iter("uax:TypeId"):
        type_id[0].text = _ENCODINGS[type_id[0].text]
    models = ElementTree.Element("Models")
    model = ElementTree.SubElement(models, "Model", ModelUri=NAMESPACE, Version=__version__)
    ElementTree.SubElement(model, "RequiredModel", ModelUri=_OPC_UA, Version="1.04")
    root.insert(1, models)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n"
