"""EventFilter (Part 4, 7.22.3): which events a client gets, and which of their fields."""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from asyncua import ua
from asyncua.common.utils import ServiceError
from asyncua.ua.ua_binary import struct_to_binary

from rotortwin.opcua import events
from rotortwin.opcua.model import CONDITION_ID, Event
from rotortwin.opcua.nodes import node_id
from rotortwin.opcua.services import limits, operators
from rotortwin.opcua.services.conversion import NULL
from rotortwin.opcua.services.hierarchy import hierarchy_of
from rotortwin.opcua.services.index_range import Range, parse_range, part_of
from rotortwin.opcua.services.operators import FALSE, TRUE, Operator

Codes = ua.StatusCodes
_BASE_TYPE = ua.NodeId(ua.ObjectIds.BaseEventType)
_TWIN_TYPE = node_id(events.BASE_TYPE)


@dataclass(frozen=True, slots=True)
class _Field:
    path: str
    type: ua.NodeId | None
    """Only events of this type have the field. None stands for any."""
    part: Range


_Operand: TypeAlias = _Field | ua.Variant | int
"""A field, a literal, or the index of a later element."""


class EventFilter:
    """If `status` is bad, no event matches. A select clause that is bad gives a null field."""

    def __init__(self, aspace: Any, asked: ua.EventFilter) -> None:
        self.result = ua.EventFilterResult()
        self._aspace = aspace
        self._types = hierarchy_of(aspace)
        self._selected: list[_Field | None] = []
        self._elements: list[tuple[Operator, list[_Operand]]] = []
        self.status = ua.StatusCode(self._take(asked))

    @property
    def flawless(self) -> bool:
        return self.status.is_good() and None not in self._selected

    def matches(self, event: Event) -> bool:
        if not self.status.is_good():
            return False
        # An element refers only to later ones, so one pass from the end evaluates them all.
        results = [TRUE] * max(1, len(self._elements))
        for index, (kind, operands) in reversed(list(enumerate(self._elements))):
            values = [self._resolve(each, event, results) for each in operands]
            if kind == Operator.OfType:
                results[index] = TRUE if self._types.is_a(event.type, values[0].Value) else FALSE
            else:
                results[index] = operators.apply(kind, values)
        return operators.truth(results[0]) is True

    def fields(self, event: Event) -> list[ua.Variant]:
        return [self._value(field, event) if field else NULL for field in self._selected]

    def _resolve(self, operand: _Operand, event: Event, results: list[ua.Variant]) -> ua.Variant:
        if isinstance(operand, _Field):
            return self._value(operand, event)
        return results[operand] if isinstance(operand, int) else operand

    def _value(self, field: _Field, event: Event) -> ua.Variant:
        value = event.fields.get(field.path)
        if value is None or (field.type and not self._types.is_a(event.type, field.type)):
            return NULL
        return (part_of(value, field.part) or NULL) if field.part else value

    def _take(self, asked: ua.EventFilter) -> int:
        clauses, elements = asked.SelectClauses or [], asked.WhereClause.Elements or []
        if (
            len(clauses) > limits.SELECT_CLAUSES
            or sum(len(each.FilterOperands or [None]) for each in elements) > limits.WHERE_OPERANDS
            or len(struct_to_binary(asked)) > limits.FILTER_BYTES
        ):
            return Codes.BadMonitoredItemFilterUnsupported
        self.result.SelectClauseResults = [self._select(each) for each in clauses]
        where = [self._element(each, index, len(elements)) for index, each in enumerate(elements)]
        self.result.WhereClauseResult.ElementResults = where
        faults = {each.StatusCode.value for each in where} - {Codes.Good}
        if not any(self._selected) or faults - {Codes.BadFilterOperatorUnsupported}:
            return Codes.BadEventFilterInvalid
        return Codes.BadMonitoredItemFilterUnsupported if faults else Codes.Good

    def _select(self, clause: ua.SimpleAttributeOperand) -> ua.StatusCode:
        try:
            field = self._field(clause)
        except ServiceError as refusal:
            self._selected.append(None)
            return ua.StatusCode(refusal.code)
        # To a client of 0.1.0 every event is of that type, and an alarm must not come as nulls.
        self._selected.append(replace(field, type=None) if field.type == _TWIN_TYPE else field)
        return ua.StatusCode()

    def _field(self, asked: ua.SimpleAttributeOperand) -> _Field:
        type = _BASE_TYPE if asked.TypeDefinitionId.is_null() else asked.TypeDefinitionId
        self._check_event_type(type)
        names = [each.Name for each in asked.BrowsePath or []]
        if not all(names):
            raise ServiceError(Codes.BadBrowseNameInvalid)
        if asked.AttributeId != (ua.AttributeIds.Value if names else ua.AttributeIds.NodeId):
            raise ServiceError(Codes.BadAttributeIdInvalid)
        path = "/".join(names) if names else CONDITION_ID
        if names and path not in self._types.fields(type):
            raise ServiceError(Codes.BadNodeIdUnknown)
        return _Field(path, None if type == _BASE_TYPE else type, parse_range(asked.IndexRange))

    def _check_event_type(self, type: ua.NodeId) -> None:
        if type not in self._aspace:
            raise ServiceError(Codes.BadNodeIdUnknown)
        if not self._types.is_a(type, _BASE_TYPE):
            raise ServiceError(Codes.BadTypeDefinitionInvalid)

    def _element(
        self, element: ua.ContentFilterElement, index: int, count: int
    ) -> ua.ContentFilterElementResult:
        kind, asked = element.FilterOperator, element.FilterOperands or []
        if not operators.is_supported(kind):
            return ua.ContentFilterElementResult(ua.StatusCode(Codes.BadFilterOperatorUnsupported))
        if not operators.takes(kind, len(asked)):
            return ua.ContentFilterElementResult(ua.StatusCode(Codes.BadFilterOperandCountMismatch))
        operands, statuses = [], []
        for place, each in enumerate(asked):
            try:
                operands.append(self._operand(each, range(index + 1, count)))
                self._check_suits(kind, place, operands[-1])
                statuses.append(ua.StatusCode())
            except ServiceError as refusal:
                statuses.append(ua.StatusCode(refusal.code))
        self._elements.append((kind, operands))
        if all(each.is_good() for each in statuses):
            return ua.ContentFilterElementResult()
        return ua.ContentFilterElementResult(ua.StatusCode(Codes.BadFilterOperandInvalid), statuses)

    def _operand(self, asked: Any, later: range) -> _Operand:
        if isinstance(asked, ua.LiteralOperand):
            if not isinstance(asked.Value.VariantType, ua.VariantType):
                raise ServiceError(Codes.BadFilterLiteralInvalid)
            return asked.Value
        if isinstance(asked, ua.SimpleAttributeOperand):
            return self._field(asked)
        # An AttributeOperand would read a node, and the standard allows none in an event filter.
        if not isinstance(asked, ua.ElementOperand):
            raise ServiceError(Codes.BadFilterOperandInvalid)
        if asked.Index not in later:
            raise ServiceError(Codes.BadFilterElementInvalid)
        return asked.Index

    def _check_suits(self, kind: Operator, place: int, operand: _Operand) -> None:
        literal = operand if isinstance(operand, ua.Variant) else None
        if kind == Operator.OfType:
            if not (literal and isinstance(literal.Value, ua.NodeId)):
                raise ServiceError(Codes.BadFilterOperandInvalid)
            self._check_event_type(literal.Value)
        elif literal and place == 1 and kind == Operator.Cast:
            if operators.built_in_type(literal.Value) is None:
                raise ServiceError(Codes.BadFilterLiteralInvalid)
        elif literal and place == 1 and kind == Operator.Like:
            pattern = operators.text_of(literal)
            if pattern is None or not operators.like_pattern(pattern):
                raise ServiceError(Codes.BadFilterLiteralInvalid)
