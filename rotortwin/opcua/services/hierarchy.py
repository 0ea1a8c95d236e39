"""What the address space says of its types: which derives from which, and what each declares."""

from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary, proxy

from asyncua import ua

_HAS_SUBTYPE = ua.NodeId(ua.ObjectIds.HasSubtype)
_AGGREGATES = ua.NodeId(ua.ObjectIds.Aggregates)
_DEEPEST_FIELD = 6


class Hierarchy:
    def __init__(self, aspace: Any) -> None:
        self.size = len(aspace.keys())
        self._aspace: Any = proxy(aspace)  # or the cache below would keep it for ever
        self._lines: dict[ua.NodeId, frozenset[ua.NodeId]] = {}
        self._fields: dict[ua.NodeId, frozenset[str]] = {}

    def is_a(self, type: ua.NodeId, ancestor: ua.NodeId) -> bool:
        return ancestor in self._line(type)

    def fields(self, type: ua.NodeId) -> frozenset[str]:
        """Return the paths, such as `ActiveState/Id`, that an instance of any subtype may have."""
        if type not in self._fields:
            related = self._line(type).union(self._descendants(type))
            paths = (path for each in related for path in self._paths(each, _DEEPEST_FIELD))
            self._fields[type] = frozenset(paths)
        return self._fields[type]

    def _line(self, type: ua.NodeId) -> frozenset[ua.NodeId]:
        """Return the type and its ancestors."""
        if (line := self._lines.get(type)) is None:
            if type not in self._aspace:
                return frozenset()
            parents = map(self._line, self._relatives(type, forward=False))
            line = self._lines[type] = frozenset([type]).union(*parents)
        return line

    def _descendants(self, type: ua.NodeId) -> Iterator[ua.NodeId]:
        for child in self._relatives(type, forward=True):
            yield child
            yield from self._descendants(child)

    def _relatives(self, type: ua.NodeId, forward: bool) -> list[ua.NodeId]:
        return [
            each.NodeId
            for each in self._references(type)
            if each.IsForward == forward and each.ReferenceTypeId == _HAS_SUBTYPE
        ]

    def _paths(self, node: ua.NodeId, depth: int) -> Iterator[str]:
        for each in self._references(node) if depth else ():
            if each.IsForward and self.is_a(each.ReferenceTypeId, _AGGREGATES):
                yield (name := each.BrowseName.Name)
                yield from (f"{name}/{rest}" for rest in self._paths(each.NodeId, depth - 1))

    def _references(self, node: ua.NodeId) -> list[ua.ReferenceDescription]:
        data = self._aspace.get(node)
        return data.references if data else []


_known: WeakKeyDictionary[Any, Hierarchy] = WeakKeyDictionary()


def hierarchy_of(aspace: Any) -> Hierarchy:
    """Return one that has kept what it worked out, unless nodes have come or gone since."""
    known = _known.get(aspace)
    if known is None or known.size != len(aspace.keys()):
        known = _known[aspace] = Hierarchy(aspace)
    return known
