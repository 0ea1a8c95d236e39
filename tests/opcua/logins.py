"""Logins by hand, and what a server tells of those that it refuses."""

from contextlib import asynccontextmanager

from asyncua import ua

from rotortwin.opcua.refusals import Refusals
from tests.opcua.parts import (
    Heard,
)


async def open_channel(made):
    await made.connect_socket()
    await made.send_hello()
    await made.open_secure_channel()


@asynccontextmanager
async def audited(server, made):
    """Yield the audit events that a client hears, of a server that has reported none so far."""
    manager, heard = server.iserver.user_manager, Heard()
    emit, manager.refusals = manager.refusals.emit, Refusals(manager.uri)
    manager.refusals.emit = emit
    kinds = [
        ua.ObjectIds.AuditActivateSessionEventType,
        ua.ObjectIds.AuditCertificateUntrustedEventType,
        ua.ObjectIds.AuditCertificateExpiredEventType,
        ua.ObjectIds.AuditCertificateDataMismatchEventType,
    ]
    async with made:
        subscription = await made.create_subscription(50, heard)
        await subscription.subscribe_events(made.nodes.server, kinds)
        yield heard.events


def reported(caplog):
    return [r.getMessage() for r in caplog.records if r.name == "rotortwin.opcua.refusals"]
