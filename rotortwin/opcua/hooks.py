"""All that depends on private parts of asyncua, with the check that they are there."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from asyncua import Server, ua
from asyncua.crypto import uacrypto
from asyncua.server.binary_server_asyncio import OPCUAProtocol
from asyncua.server.index_range import read_index_range
from asyncua.server.internal_server import InternalServer
from asyncua.server.monitored_item_service import MonitoredItemService, WhereClauseEvaluator
from asyncua.server.uaprocessor import UaProcessor
from asyncua.ua.ua_binary import nodeid_from_binary

from rotortwin.errors import BenchError
from rotortwin.opcua.access import CREATE, Access, requests
from rotortwin.opcua.events import BASE_TYPE
from rotortwin.opcua.model import Event
from rotortwin.opcua.nodes import node_id

MOST_UNSENT_BYTES = 4 << 20
MOST_ABANDONED_SESSIONS = 8
"""Sessions that wait, with their subscriptions, for a client to come back."""
VALUE_QUEUE, ARRAY_QUEUE, EVENT_QUEUE = 100, 4, 1000
LIMITS = {
    "max_connections": 100,
    "max_subscriptions": 400,
    "max_session_timeout_ms": 60_000,
    "max_pending_activation_seconds": 10,
    "max_unacked_messages_per_subscription": 20,
}

HOOKS = {
    Server: "_setup_server_nodes _policies",
    InternalServer: "_external_sessions create_session decrypt_user_token time_task "
    + " ".join(LIMITS),
    OPCUAProtocol: "_buffer",
    UaProcessor: "_process_message _connection _transport _session_watchdog_task",
    MonitoredItemService: "_make_monitored_item_common _create_events_monitored_item "
    "_modify_monitored_item _is_deadband_exceeded _monitored_items _monitored_datachange",
    WhereClauseEvaluator: "_eval_el _eval_op",
}
"""What is overridden, read or replaced. Python would not miss a name that has gone."""

_MOST_CALLS_AT_ONCE = 16
_ACTIVATE, _CALL = requests("ActivateSession"), requests("Call")


# Each subscription gets a logger of its own, which `logging` would keep for ever: by its name, and
# also in the placeholder of its parent unless that is a real logger.
logging.getLogger(MonitoredItemService.__module__)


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
    server: Server, access: Access, session: Callable[..., Any], clients: "list[ClientConnection]"
) -> Callable[[], Any]:
    """Make the endpoints, and return what makes a connection. `Server.start` would bind a port."""
    replaced = {"create_session": session, "decrypt_user_token": access.decrypt_user_token}
    vars(server.iserver).update(LIMITS | replaced)
    await server._setup_server_nodes()
    return partial(ClientConnection, server.iserver, server._policies, clients, [], server.limits)


def sessions_of(iserver: InternalServer) -> list[Any]:
    return list(iserver._external_sessions.values())


async def close_sessions(iserver: InternalServer) -> None:
    iserver.time_task.cancel()
    for session in sessions_of(iserver):
        await session.close_session()


class ClientConnection(OPCUAProtocol):
    """Every request passes here, whatever the channel's security policy."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        if self.transport:
            transport.set_write_buffer_limits(MOST_UNSENT_BYTES)
            self.processor = _Processor(self.iserver, transport, self.limits)
            self.processor.set_policies(self.policies)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        # The library would wait for a message of any declared length.
        if len(self._buffer) > self.limits.max_message_size:
            self.transport.abort()

    def pause_writing(self) -> None:
        """The client has stopped reading."""
        self.transport.abort()

    def connection_lost(self, error: BaseException | None) -> None:
        super().connection_lost(error)
        attended = {client.processor.session for client in self.clients}
        abandoned = [session for session in sessions_of(self.iserver) if session not in attended]
        for session in abandoned[:-MOST_ABANDONED_SESSIONS]:
            self.closing_tasks.append(asyncio.create_task(session.close_session()))
        self.closing_tasks[:] = [task for task in self.closing_tasks if not task.done()]


class _Processor(UaProcessor):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._logged_in: Any = None
        """The session that has been activated on this very connection."""
        self._calls: set[asyncio.Task[Any]] = set()

    async def process_message(self, sequence: Any, body: Any) -> Any:
        # The library answers in turn. Behind a call that waits for the run, a client's keep-alive
        # would time out, and the client hang up.
        answering = super().process_message(sequence, body)
        if nodeid_from_binary(body.copy()) not in _CALL or len(self._calls) >= _MOST_CALLS_AT_ONCE:
            return await answering
        self._calls.add(call := asyncio.create_task(answering))
        call.add_done_callback(self._calls.discard)
        return True

    async def _process_message(self, kind: ua.NodeId, header: Any, *rest: Any) -> Any:
        access, policy = self.iserver.user_manager, self._connection.security_policy
        access.check_request(
            kind, header.AuthenticationToken, policy, self.session, self._logged_in
        )
        if kind in CREATE and self.session:
            await self._leave_session()
        async with access.login(kind, self.name, policy, rest[-1]):
            answered = await super()._process_message(kind, header, *rest)
        if kind in _ACTIVATE:
            self._logged_in = self.session
        return answered

    def send_response(self, handle: Any, sequence: Any, response: Any, *rest: Any) -> None:
        # Given no certificate here, node-opcua sends the password in clear text.
        if isinstance(response, ua.CreateSessionResponse) and self.iserver.certificate:
            response.Parameters.ServerCertificate = uacrypto.der_from_x509(self.iserver.certificate)
        super().send_response(handle, sequence, response, *rest)

    async def close(self) -> None:
        await super().close()
        # Also called when a session times out, and a frozen client must not keep its place.
        self._transport.abort()

    async def _leave_session(self) -> None:
        if self._session_watchdog_task:
            self._session_watchdog_task.cancel()
        await self.session.close_session()


def selected(event: Event, clauses: list[ua.SimpleAttributeOperand] | None) -> list[ua.Variant]:
    paths = ("/".join(name.Name for name in each.BrowsePath or ()) for each in clauses or ())
    return [event.fields.get(path, ua.Variant()) for path in paths]


class EventFilter(WhereClauseEvaluator):
    """The library's, but `OfType` takes in subtypes and `Between` has its bounds the right way."""

    def __init__(self, aspace: Any, where: ua.ContentFilter) -> None:
        super().__init__(logging.getLogger("asyncua"), aspace, where)

    def _eval_el(self, index: int, event: Event) -> Any:
        element = self.elements[index]
        values = (self._eval_op(operand, event) for operand in element.FilterOperands)
        if element.FilterOperator == ua.FilterOperator.OfType:
            own = event.type, node_id(BASE_TYPE), ua.NodeId(ua.ObjectIds.BaseEventType)
            return next(values) in own
        if element.FilterOperator == ua.FilterOperator.Between:
            value, low, high = values
            return low <= value <= high
        return super()._eval_el(index, event)

    def _eval_op(self, operand: Any, event: Event) -> Any:
        if isinstance(operand, ua.SimpleAttributeOperand):
            return selected(event, [operand])[0].Value
        return super()._eval_op(operand, event)


class MonitoredItems(MonitoredItemService):
    def __init__(self, subscription: Any, aspace: Any) -> None:
        super().__init__(subscription, aspace)
        logging.root.manager.loggerDict.pop(self.logger.name, None)

    def __len__(self) -> int:
        return len(self._monitored_items)

    async def datachange_callback(self, handle: int, value: Any, error: Any = None) -> None:
        # The library would send the whole array to an item that is for a part of it.
        item = self._monitored_items[self._monitored_datachange[handle]]
        if not error and (part := item.read_value_id.IndexRange):
            value = read_index_range(value, part)
        await super().datachange_callback(handle, value, error)

    def _make_monitored_item_common(self, params: Any) -> tuple[Any, Any]:
        result, item = super()._make_monitored_item_common(params)
        self._revise(item, params.RequestedParameters, result)
        return result, item

    def _create_events_monitored_item(self, params: Any) -> Any:
        if not isinstance(params.RequestedParameters.Filter, ua.EventFilter):
            return ua.MonitoredItemCreateResult(ua.StatusCode(ua.StatusCodes.BadEventFilterInvalid))
        result = super()._create_events_monitored_item(params)
        if item := self._monitored_items.get(result.MonitoredItemId):
            self._revise(item, params.RequestedParameters, result)
        return result

    def _modify_monitored_item(self, params: Any) -> Any:
        item = self._monitored_items.get(params.MonitoredItemId)
        if item is None:
            return super()._modify_monitored_item(params)
        result = ua.MonitoredItemModifyResult()
        result.RevisedSamplingInterval = self.isub.data.RevisedPublishingInterval
        self._revise(item, params.RequestedParameters, result)
        return result

    def _revise(self, item: Any, asked: ua.MonitoringParameters, result: Any) -> None:
        """Bound the item's queue, and take its filter if that is of the right kind."""
        if item.read_value_id.AttributeId == ua.AttributeIds.EventNotifier:
            size = asked.QueueSize if 1 < asked.QueueSize < EVENT_QUEUE else EVENT_QUEUE
            if isinstance(asked.Filter, ua.EventFilter):
                item.filter = asked.Filter
                item.where_clause_evaluator = EventFilter(self.aspace, asked.Filter.WhereClause)
        else:
            rank = self._attribute(item.read_value_id.NodeId, ua.AttributeIds.ValueRank)
            most = ARRAY_QUEUE if rank == 1 else VALUE_QUEUE
            size = min(asked.QueueSize or most, most)
            item.filter = self._absolute(asked.Filter, item.read_value_id.NodeId)
        result.RevisedQueueSize = item.queue_size = size

    def _absolute(self, asked: Any, node: ua.NodeId) -> ua.DataChangeFilter | None:
        """The library knows no deadband in percent of the range."""
        if not isinstance(asked, ua.uaprotocol_auto.DataChangeFilter):
            return None
        if asked.DeadbandType == ua.DeadbandType.Percent:
            eu_range = ua.NodeId(f"{node.Identifier}.EURange", node.NamespaceIndex)
            if span := self._attribute(eu_range, ua.AttributeIds.Value):
                band = asked.DeadbandValue / 100 * (span.High - span.Low)
                return ua.DataChangeFilter(asked.Trigger, ua.DeadbandType.Absolute, band)
        return asked

    def _is_deadband_exceeded(self, values: Any, wanted: ua.DataChangeFilter) -> bool:
        # The library's raises on a bad status, and the item then reports nothing more.
        pair = values.get_old_datavalue(), values.get_current_datavalue()
        numbers = all(
            each and each.Value and type(each.Value.Value) in (int, float) for each in pair
        )
        return not numbers or super()._is_deadband_exceeded(values, wanted)

    def _attribute(self, node: ua.NodeId, attribute: int) -> Any:
        variant = self.aspace.read_attribute_value(node, attribute).Value
        return variant and variant.Value
