"""How a call of a method and a write of a setpoint are checked, carried out and answered."""

from collections.abc import Sequence
from typing import Any

from asyncua import ua

from rotortwin.errors import InputError
from rotortwin.opcua.model import Caller
from rotortwin.opcua.nodes import Argument, Method, Type, Variable
from rotortwin.opcua.values import typed

Codes = ua.StatusCodes

_LONGEST_TEXT = 500
_WHOLE = set(map(ua.VariantType, range(ua.ObjectIds.SByte, ua.ObjectIds.UInt64 + 1)))
_NUMBERS = _WHOLE | {Type.Float, Type.Double}


class Refusal(InputError):
    """One with a status of its own. Any other InputError says that a value is wrong."""

    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


class NotNow(Refusal):
    """The values are valid, but the twin is in no state to take them."""

    def __init__(self, cause: str) -> None:
        super().__init__(Codes.BadInvalidState, cause)


def _status(error: InputError | TimeoutError, wrong_value: int) -> ua.StatusCode:
    if isinstance(error, TimeoutError):
        return ua.StatusCode(Codes.BadTimeout)
    return ua.StatusCode(error.status if isinstance(error, Refusal) else wrong_value)


async def call(method: Method, given: Sequence[ua.Variant], caller: Caller) -> ua.CallMethodResult:
    result, asked, cause = ua.CallMethodResult(), "…", ""
    try:
        values = _read_arguments(method.arguments, given, result)
        asked = ", ".join(map(repr, values))
        outputs = await method.handle(caller, *values) or ()
        result.OutputArguments = [
            ua.Variant(typed(value, each.type, each.array), each.type, is_array=each.array)
            for each, value in zip(method.outputs, outputs, strict=True)
        ]
    except (InputError, TimeoutError) as error:
        result.StatusCode, cause = _status(error, Codes.BadInvalidArgument), str(error)
    if method.report:
        method.report(method.name, f"{method.name}({asked})", cause)
    return result


def _read_arguments(
    wanted: Sequence[Argument], given: Sequence[ua.Variant], result: ua.CallMethodResult
) -> list[Any]:
    if len(given) != len(wanted):
        listed = ", ".join(f"{each.name} ({each.type.name})" for each in wanted)
        status = (
            Codes.BadArgumentsMissing if len(given) < len(wanted) else Codes.BadTooManyArguments
        )
        raise Refusal(status, f"it takes {listed or 'no arguments'}.")
    values, refusals = [], {}
    for index, (argument, variant) in enumerate(zip(wanted, given, strict=True)):
        try:
            values.append(_read_argument(argument, variant))
        except Refusal as refusal:
            refusals[index] = refusal
    if refusals:
        statuses = (refusals[n].status if n in refusals else Codes.Good for n in range(len(given)))
        result.InputArgumentResults = list(map(ua.StatusCode, statuses))
        raise InputError(" ".join(map(str, refusals.values())))
    return values


def _read_argument(argument: Argument, variant: ua.Variant) -> Any:
    """Any kind of number will do that loses nothing: many clients have no way to choose one."""
    name, type = argument.name, argument.type
    alike = _NUMBERS if type in _NUMBERS else {type}
    values = (variant.Value or []) if variant.is_array else [variant.Value]
    shaped = bool(variant.is_array) == argument.array and len(variant.Dimensions or ()) < 2
    if variant.VariantType not in alike or not shaped or (type == Type.String and None in values):
        kind = f"an array of {type.name}" if argument.array else f"a {type.name}"
        raise Refusal(Codes.BadTypeMismatch, f"{name} must be {kind}.")
    if type in _WHOLE and not all(float(each).is_integer() for each in values):
        raise Refusal(Codes.BadTypeMismatch, f"{name} must be a whole number.")
    texts = (getattr(each, "Text", each) for each in values)
    if any(isinstance(text, str) and len(text) > _LONGEST_TEXT for text in texts):
        raise Refusal(Codes.BadOutOfRange, f"{name} may have up to {_LONGEST_TEXT} characters.")
    if type in _NUMBERS:
        values = list(map(int if type in _WHOLE else float, values))
    return values if argument.array else values[0]


async def write(variable: Variable, item: ua.WriteValue) -> ua.StatusCode:
    assert variable.write
    status, asked, cause, changed = ua.StatusCode(), "…", "", True
    try:
        asked = repr(value := _written_value(variable, item))
        changed = await variable.write(value)
    except (InputError, TimeoutError) as error:
        status, cause = _status(error, Codes.BadOutOfRange), str(error)
    if variable.report:
        variable.report(variable.path, f"{variable.path} = {asked}" if changed else "", cause)
    return status


def _written_value(variable: Variable, item: ua.WriteValue) -> Any:
    """Its timestamps are passed over and not refused, since common clients send one unasked."""
    data, type = item.Value, variable.type
    if item.IndexRange:
        raise Refusal(Codes.BadIndexRangeNoData, "it is no array, so it takes no index range.")
    if data.StatusCode and not data.StatusCode.is_good():
        raise Refusal(Codes.BadWriteNotSupported, "it takes only a value whose status is good.")
    if not data.Value or data.Value.VariantType != type or data.Value.is_array:
        raise Refusal(Codes.BadTypeMismatch, f"the value must be one {type.name}.")
    return data.Value.Value
