"""Every request passes here, whatever the security of its channel, on the way to its service."""

import asyncio
import inspect
import logging
import struct
import time
from collections.abc import Callable
from typing import Any

from asyncua import ua
from asyncua.common.utils import Buffer, ServiceError
from asyncua.ua.ua_binary import Primitives, struct_from_binary

from rotortwin.opcua.access import Access
from rotortwin.opcua.model import Model
from rotortwin.opcua.services import (
    attribute_services,
    item_services,
    login_services,
    subscription_services,
    view_services,
)
from rotortwin.opcua.services.channel import Request
from rotortwin.opcua.services.nodes import Nodes
from rotortwin.opcua.services.session import Session, Sessions

Codes = ua.StatusCodes
_FAREWELL_SECONDS = 1.0
_log = logging.getLogger(__name__)


def _cancel(session: Session, asked: ua.CancelParameters) -> ua.CancelResult:
    return ua.CancelResult(session.publishing.cancel(asked.RequestHandle))


_IN_SESSION: dict[str, Callable[[Session, Any], Any]] = {
    "Cancel": _cancel,
    "Read": attribute_services.read,
    "Write": attribute_services.write,
    "HistoryRead": attribute_services.history_read,
    "Call": attribute_services.call,
    "Browse": view_services.browse,
    "BrowseNext": view_services.browse_next,
    "TranslateBrowsePathsToNodeIds": view_services.translate,
    "RegisterNodes": view_services.register_nodes,
    "UnregisterNodes": view_services.unregister_nodes,
    "CreateSubscription": subscription_services.create,
    "ModifySubscription": subscription_services.modify,
    "SetPublishingMode": subscription_services.set_publishing_mode,
    "DeleteSubscriptions": subscription_services.delete,
    "TransferSubscriptions": subscription_services.transfer,
    "Republish": subscription_services.republish,
    "CreateMonitoredItems": item_services.create,
    "ModifyMonitoredItems": item_services.modify,
    "SetMonitoringMode": item_services.set_monitoring_mode,
    "SetTriggering": item_services.set_triggering,
    "DeleteMonitoredItems": item_services.delete,
}
"""Each returns its response, the parameters of that, or those encoded."""
_OTHERS = "GetEndpoints FindServers CreateSession ActivateSession CloseSession Publish"


def _encoding(message: str) -> int:
    return getattr(ua.ObjectIds, f"{message}_Encoding_DefaultBinary")


_NAMES = {ua.NodeId(_encoding(f"{name}Request")): name for name in (*_IN_SESSION, *_OTHERS.split())}


def may_wait(kind: ua.NodeId) -> bool:
    """Return whether such a request may have to wait for the run."""
    return _NAMES.get(kind) in ("Write", "Call")


class Services:
    def __init__(self, iserver: Any, access: Access, model: Model) -> None:
        self.sessions = Sessions(Nodes(iserver.aspace, model))
        self._iserver, self._access = iserver, access

    async def serve(self, kind: ua.NodeId, request: Request, body: Buffer) -> None:
        channel = request.channel
        try:
            if not (name := _NAMES.get(kind)):
                raise ServiceError(Codes.BadServiceUnsupported)
            async with self._access.login(kind, channel.name, channel.policy, body):
                result = await self._result(name, request, body)
            if isinstance(result, bytes):
                request.answer_encoded(_encoding(f"{name}Response"), result)
            elif result is not None:
                response = getattr(ua, f"{name}Response")
                is_whole = isinstance(result, response)
                request.answer(result if is_whole else response(Parameters=result))
        except (ServiceError, ua.UaStatusCodeError) as refusal:
            request.refuse(refusal.code)
        except Exception:
            _log.exception("OPC UA: the server failed to answer %s", _NAMES[kind])
            request.refuse(Codes.BadInternalError)

    async def send_the_rest(self) -> None:
        """Send what is queued, the end of the run among it, without waiting for each interval."""
        deadline = time.monotonic() + _FAREWELL_SECONDS
        while True:
            outlets = [each.publishing for each in self.sessions if each.channel]
            for outlet in outlets:
                for subscription in outlet.subscriptions.values():
                    subscription.hurry()
                outlet.flush()
            is_sent = not any(s.has_news for each in outlets for s in each.subscriptions.values())
            await asyncio.sleep(0.1)
            if is_sent or time.monotonic() > deadline:
                return

    def close(self) -> None:
        for session in self.sessions:
            session.close(delete_subscriptions=True)

    async def _result(self, name: str, request: Request, body: Buffer) -> Any:
        iserver, channel, asked = self._iserver, request.channel, _parameters(name, body)
        if name == "GetEndpoints":
            endpoints = await iserver.get_endpoints(asked, channel.sockname)
            wanted = asked.ProfileUris
            endpoints = [e for e in endpoints if not wanted or e.TransportProfileUri in wanted]
            return ua.GetEndpointsResponse(Endpoints=endpoints)
        if name == "FindServers":
            return ua.FindServersResponse(Servers=iserver.find_servers(asked, channel.sockname))
        if name == "CreateSession":
            return await login_services.create_session(iserver, self.sessions, channel, asked)
        session = self.sessions.find(request.header.AuthenticationToken)
        if name == "ActivateSession":
            return await login_services.activate_session(self._access, session, channel, asked)
        if session.channel is not channel:
            raise ServiceError(Codes.BadSecureChannelIdInvalid)
        if name == "CloseSession":
            session.close(delete_subscriptions=asked)
            return ua.CloseSessionResponse()
        if not session.activated:
            raise ServiceError(Codes.BadSessionNotActivated)
        self._access.check_still_trusted(channel.policy)
        session.last_request = time.monotonic()
        request.largest_response = min(request.largest_response, session.largest_response)
        if name == "Publish":
            session.publishing.publish(request, asked.SubscriptionAcknowledgements or [])
            return None
        result = _IN_SESSION[name](session, asked)
        return await result if inspect.isawaitable(result) else result


def _parameters(name: str, body: Buffer) -> Any:
    try:
        if name == "CloseSession":
            return Primitives.Boolean.unpack(body)
        return struct_from_binary(getattr(ua, f"{name}Parameters"), body)
    except (ua.UaError, ValueError, TypeError, IndexError, struct.error):
        raise ServiceError(Codes.BadDecodingError) from None
