"""Browse, BrowseNext, TranslateBrowsePathsToNodeIds and the registering of nodes (Part 4, 5.9)."""

import secrets
from collections.abc import Iterator
from typing import Any, TypeAlias

from asyncua import ua
from asyncua.common.utils import ServiceError

from rotortwin.opcua.services import limits
from rotortwin.opcua.services.hierarchy import hierarchy_of
from rotortwin.opcua.services.results import for_each
from rotortwin.opcua.services.session import Session

Codes, Mask = ua.StatusCodes, ua.BrowseResultMask
Direction: TypeAlias = ua.BrowseDirection
Reference: TypeAlias = ua.ReferenceDescription
_REFERENCES = ua.NodeId(ua.ObjectIds.References)
_WHOLE_PATH = (1 << 32) - 1
_FIELDS = {
    Mask.ReferenceTypeId: "ReferenceTypeId",
    Mask.IsForward: "IsForward",
    Mask.NodeClass: "NodeClass",
    Mask.BrowseName: "BrowseName",
    Mask.DisplayName: "DisplayName",
    Mask.TypeDefinition: "TypeDefinition",
}


class _Pages:
    """Cuts the references of one request into pages."""

    def __init__(self, session: Session) -> None:
        self._points = session.continuations
        self._room = limits.REFERENCES_PER_ANSWER
        self._points_made = 0

    def first(self, references: list[Reference], size: int, mask: int) -> ua.BrowseResult:
        taken = min(size, max(1, self._room))
        page, rest, point = references[:taken], references[taken:], None
        if rest:
            if self._points_made >= limits.CONTINUATION_POINTS:
                raise ServiceError(Codes.BadNoContinuationPoints)
            if len(self._points) >= limits.CONTINUATION_POINTS:
                del self._points[next(iter(self._points))]  # one of an earlier request
            self._points[point := secrets.token_bytes(16)] = rest, size, mask
            self._points_made += 1
        self._room -= len(page)
        return ua.BrowseResult(ua.StatusCode(), point, [_masked(each, mask) for each in page])


def _masked(reference: Reference, mask: int) -> Reference:
    if mask & Mask.All == Mask.All:
        return reference
    kept = {name: getattr(reference, name) for bit, name in _FIELDS.items() if mask & bit}
    return Reference(NodeId=reference.NodeId, **{"IsForward": False, **kept})


def _references(
    aspace: Any, node: ua.NodeId, direction: Direction, type: ua.NodeId, with_subtypes: bool
) -> Iterator[Reference]:
    types, any_type = hierarchy_of(aspace), type.is_null()
    for each in aspace[node].references if node in aspace else ():
        if direction != Direction.Both and each.IsForward != (direction == Direction.Forward):
            continue
        own = each.ReferenceTypeId
        if any_type or own == type or (with_subtypes and types.is_a(own, type)):
            yield each


def browse(session: Session, asked: ua.BrowseParameters) -> ua.BrowseResponse:
    limits.check_count(asked.NodesToBrowse, limits.NODES_PER_BROWSE)
    if not asked.View.ViewId.is_null():
        raise ServiceError(Codes.BadViewIdUnknown)
    aspace, pages, most = session.nodes.aspace, _Pages(session), limits.REFERENCES_PER_NODE
    size = min(asked.RequestedMaxReferencesPerNode or most, most)

    def one(each: ua.BrowseDescription) -> ua.BrowseResult:
        type, classes = each.ReferenceTypeId, each.NodeClassMask
        if each.NodeId not in aspace:
            raise ServiceError(Codes.BadNodeIdUnknown)
        if each.BrowseDirection == Direction.Invalid:
            raise ServiceError(Codes.BadBrowseDirectionInvalid)
        if not (type.is_null() or hierarchy_of(aspace).is_a(type, _REFERENCES)):
            raise ServiceError(Codes.BadReferenceTypeIdInvalid)
        found = _references(aspace, each.NodeId, each.BrowseDirection, type, each.IncludeSubtypes)
        wanted = [r for r in found if not classes or classes & r.NodeClass]
        return pages.first(wanted, size, each.ResultMask)

    return ua.BrowseResponse(Results=for_each(asked.NodesToBrowse, one, ua.BrowseResult))


def browse_next(session: Session, asked: ua.BrowseNextParameters) -> ua.BrowseNextResult:
    limits.check_count(asked.ContinuationPoints, limits.NODES_PER_BROWSE)
    pages = _Pages(session)

    def one(point: bytes) -> ua.BrowseResult:
        if not (rest := session.continuations.pop(point, None)):
            raise ServiceError(Codes.BadContinuationPointInvalid)
        return ua.BrowseResult() if asked.ReleaseContinuationPoints else pages.first(*rest)

    return ua.BrowseNextResult(for_each(asked.ContinuationPoints, one, ua.BrowseResult))


def translate(
    session: Session, asked: ua.TranslateBrowsePathsToNodeIdsParameters
) -> ua.TranslateBrowsePathsToNodeIdsResponse:
    limits.check_count(asked.BrowsePaths, limits.PATHS_PER_TRANSLATE)
    aspace = session.nodes.aspace
    results = for_each(asked.BrowsePaths, lambda path: _follow(aspace, path), ua.BrowsePathResult)
    return ua.TranslateBrowsePathsToNodeIdsResponse(Results=results)


def _follow(aspace: Any, path: ua.BrowsePath) -> ua.BrowsePathResult:
    if path.StartingNode not in aspace:
        raise ServiceError(Codes.BadNodeIdUnknown)
    if not (steps := path.RelativePath.Elements):
        raise ServiceError(Codes.BadNothingToDo)
    if len(steps) > limits.PATH_LENGTH:
        raise ServiceError(Codes.BadQueryTooComplex)
    if not all(step.TargetName.Name for step in steps):
        raise ServiceError(Codes.BadBrowseNameInvalid)
    reached = {path.StartingNode: None}
    for step in steps:
        direction = Direction.Inverse if step.IsInverse else Direction.Forward
        way = direction, step.ReferenceTypeId, step.IncludeSubtypes
        found = (each for node in reached for each in _references(aspace, node, *way))
        reached = {each.NodeId: None for each in found if each.BrowseName == step.TargetName}
    if not reached:
        raise ServiceError(Codes.BadNoMatch)
    return ua.BrowsePathResult(Targets=[ua.BrowsePathTarget(node, _WHOLE_PATH) for node in reached])


def register_nodes(_: Session, asked: ua.RegisterNodesParameters) -> ua.RegisterNodesResult:
    """No other id would be quicker than a node's own."""
    limits.check_count(asked.NodesToRegister, limits.NODES_PER_REGISTER)
    return ua.RegisterNodesResult(asked.NodesToRegister)


def unregister_nodes(_: Session, asked: ua.UnregisterNodesParameters) -> ua.UnregisterNodesResponse:
    limits.check_count(asked.NodesToUnregister, limits.NODES_PER_REGISTER)
    return ua.UnregisterNodesResponse()
