"""Read, Write, HistoryRead and Call (Part 4, 5.11 and 5.12), with the rights of the session."""

import asyncio
from collections.abc import Iterable
from datetime import UTC, datetime

from asyncua import ua
from asyncua.common.utils import ServiceError

from rotortwin.opcua.services import limits
from rotortwin.opcua.services.encoding import NO_DIAGNOSTICS, Sample, Stamps, encode_array
from rotortwin.opcua.services.nodes import SERVER_METHODS, narrowed
from rotortwin.opcua.services.server_methods import call_server_method
from rotortwin.opcua.services.session import Session

Codes = ua.StatusCodes


def read(session: Session, asked: ua.ReadParameters) -> bytes:
    limits.check_count(asked.NodesToRead, limits.NODES_PER_READ)
    if not asked.MaxAge >= 0:
        raise ServiceError(Codes.BadMaxAgeInvalid)
    if asked.TimestampsToReturn == Stamps.Invalid:
        raise ServiceError(Codes.BadTimestampsToReturnInvalid)
    # The server holds the newest of every value, so any age can be met.
    nodes, now, size, results = session.nodes, datetime.now(UTC), 0, []
    for each in asked.NodesToRead:
        try:
            part = nodes.check(each)
            data = narrowed(nodes.read(each.NodeId, each.AttributeId, session.role), part)
        except ServiceError as refusal:
            data = ua.DataValue(StatusCode=ua.StatusCode(refusal.code))
        results.append(Sample.of(data, now).encode(asked.TimestampsToReturn))
        if (size := size + len(results[-1])) > limits.MESSAGE_BYTES:
            raise ServiceError(Codes.BadResponseTooLarge)
    return encode_array(results) + NO_DIAGNOSTICS


def history_read(session: Session, asked: ua.HistoryReadParameters) -> ua.HistoryReadResponse:
    of_events = isinstance(asked.HistoryReadDetails, ua.ReadEventDetails)
    most = limits.NODES_PER_EVENT_HISTORY if of_events else limits.NODES_PER_VALUE_HISTORY
    limits.check_count(asked.NodesToRead, most)
    stamps = asked.TimestampsToReturn
    if stamps == Stamps.Invalid or (stamps == Stamps.Neither and not of_events):
        raise ServiceError(Codes.BadTimestampsToReturnInvalid)
    results = session.nodes.model.read_history(asked, session.role)
    for result in results:
        for value in getattr(result.HistoryData, "DataValues", ()):
            if stamps == Stamps.Source:
                value.ServerTimestamp = None
            elif stamps == Stamps.Server:
                value.SourceTimestamp = None
    return ua.HistoryReadResponse(Results=results)


async def write(session: Session, asked: ua.WriteParameters) -> ua.WriteResponse:
    limits.check_count(asked.NodesToWrite, limits.NODES_PER_WRITE)
    for each in asked.NodesToWrite:
        _check_lengths([each.Value.Value])
    # Side by side, and begun in their order, so that no later request gets in between.
    writes = (session.nodes.model.write(each, session.caller) for each in asked.NodesToWrite)
    return ua.WriteResponse(Results=await asyncio.gather(*writes))


async def call(session: Session, asked: ua.CallParameters) -> ua.CallResponse:
    limits.check_count(asked.MethodsToCall, limits.METHODS_PER_CALL)
    caller, results = session.caller, []
    for each in asked.MethodsToCall:
        _check_lengths(each.InputArguments or ())
    for each in asked.MethodsToCall:
        if each.MethodId in SERVER_METHODS:
            results.append(call_server_method(session, each))
        else:
            results.append(await session.nodes.model.call(each, caller))
    return ua.CallResponse(Results=results)


def _check_lengths(variants: Iterable[ua.Variant]) -> None:
    for variant in variants:
        value = variant.Value
        content = value.Text if isinstance(value, ua.LocalizedText) else value
        if isinstance(content, str | bytes | list) and len(content) > limits.VALUE_LENGTH:
            raise ServiceError(Codes.BadEncodingLimitsExceeded)
