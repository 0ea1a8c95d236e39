"""The kinds of node that the address space is declared with.

A path leads from the machine to a node, and follows the machine's name in the node's string id.
"""

import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from asyncua import ua

from rotortwin.files.units import CELSIUS, SHARE
from rotortwin.opcua.model import Role
from rotortwin.opcua.view import Reading, always

NAMESPACE = "urn:rotortwin"
NAMESPACE_INDEX = 2

Type: TypeAlias = ua.VariantType
Pace = Literal["run", "slow", "fast", "told"]
"""When a value may change: with the run, each second, with each snapshot, or as its part tells."""
Report = Callable[[str, str, str], None]
"""Is told a method's name or a setpoint's path, what it was to change, and why that failed."""

# By their codes in UNECE Recommendation 20.
_UNITS = {
    # A share is served as the fraction that it is, like every other SI value.
    SHARE: ("C62", "1", "one"),
    CELSIUS: ("CEL", "°C", "degree Celsius"),
    "1/s": ("C97", "s⁻¹", "reciprocal second"),
    "A": ("AMP", "A", "ampere"),
    "H": ("81", "H", "henry"),
    "Hz": ("HTZ", "Hz", "hertz"),
    "K": ("KEL", "K", "kelvin"),
    "kg": ("KGM", "kg", "kilogram"),
    "kg m": ("M94", "kg·m", "kilogram metre"),
    "kg m^2": ("B32", "kg·m²", "kilogram metre squared"),
    "m": ("MTR", "m", "metre"),
    "m/s": ("MTS", "m/s", "metre per second"),
    "m/s^2": ("MSK", "m/s²", "metre per second squared"),
    "N m": ("NU", "N·m", "newton metre"),
    "N m s": ("C53", "N·m·s", "newton metre second"),
    "N m/A": ("F90", "N·m/A", "newton metre per ampere"),
    "ohm": ("OHM", "Ω", "ohm"),
    "rad": ("C81", "rad", "radian"),
    "rad/s": ("2A", "rad/s", "radian per second"),
    "s": ("SEC", "s", "second"),
    "V": ("VLT", "V", "volt"),
    "W": ("WTT", "W", "watt"),
}
_UNITS_NAMESPACE = "http://www.opcfoundation.org/UA/units/un/cefact"
_NO_CODE = -1


def node_id(identifier: str) -> ua.NodeId:
    return ua.NodeId(identifier, NAMESPACE_INDEX)


def as_id(given: int | ua.NodeId) -> ua.NodeId:
    """A number is that of a standard node."""
    return ua.NodeId(given) if isinstance(given, int) else given


def camel_case(name: str) -> str:
    return "".join(word.capitalize() for word in re.findall(r"[^\W_]+", name))


class Link(NamedTuple):
    """A reference beside the one from a node's parent. Its target gets the inverse."""

    type: ua.NodeId
    target: ua.NodeId | str
    """A path must have been declared before."""
    forward: bool = True


@dataclass(frozen=True)
class _Node:
    path: str
    meaning: str
    _: KW_ONLY
    browse_name: ua.QualifiedName | None = None
    """If it is not the end of the path, in our namespace."""
    reference: ua.NodeId | None = None
    """From the parent, if it is not HasComponent or HasProperty."""
    links: tuple[Link, ...] = ()
    public: bool = False
    """It tells nothing of the truth, so anybody may read it, even on a hidden machine."""
    hidden: bool = False
    """It is left out of the address space, as a condition and its methods may be."""

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]


@dataclass(frozen=True)
class Folder(_Node):
    definition: int | ua.NodeId = ua.ObjectIds.BaseObjectType
    notifies: bool = False
    """Clients can subscribe to its events, and read their history."""


@dataclass(frozen=True)
class Variable(_Node):
    type: Type
    read: Reading
    pace: Pace = "run"
    history: bool = False
    array: bool = False
    definition: int | ua.NodeId = ua.ObjectIds.BaseDataVariableType
    data_type: int | ua.NodeId | None = None
    """Where `type` does not say it all."""
    write: Callable[[Any], Awaitable[bool]] | None = None
    """Carries out the operator's write, and returns whether that changed anything."""
    report: Report | None = None


class Argument(NamedTuple):
    name: str
    type: Type
    meaning: str
    array: bool = False


@dataclass(frozen=True)
class Method(_Node):
    arguments: tuple[Argument, ...]
    handle: Callable[..., Awaitable[Sequence[Any] | None]]
    """Takes the `Caller` and the plain arguments, and returns the outputs. See `commands.py`."""
    outputs: tuple[Argument, ...] = ()
    roles: tuple[Role, ...] = ("operator",)
    declaration: ua.NodeId | None = None
    """The method of its object's type, by which a client may call it too."""
    report: Report | None = None

    def nodes(self) -> "Iterator[Node]":
        """Yield it and its properties."""
        yield self
        for name, verb, listed in (
            ("InputArguments", "takes", self.arguments),
            ("OutputArguments", "returns", self.outputs),
        ):
            if listed:
                path, meaning = f"{self.path}.{name}", f"What the method {verb}."
                described = list(map(_described, listed))
                yield _structure(path, meaning, described, ua.ObjectIds.Argument, array=True)


Node = Folder | Variable | Method


def _described(argument: Argument) -> ua.Argument:
    rank, dimensions = (1, [0]) if argument.array else (-1, [])
    data_type, meaning = ua.NodeId(argument.type.value), ua.LocalizedText(argument.meaning)
    return ua.Argument(argument.name, data_type, rank, dimensions, meaning)


def constant(path: str, meaning: str, type: Type, value: Any, **more: Any) -> Variable:
    """Return a property."""
    definition = ua.ObjectIds.PropertyType
    return Variable(path, meaning, type, always(value), definition=definition, **more)


def standard_name(path: str) -> ua.QualifiedName:
    return ua.QualifiedName(path.rpartition(".")[2], 0)


def _structure(path: str, meaning: str, value: Any, data_type: int, **more: Any) -> Variable:
    """Return a property that OPC UA defines, with a structure for its value."""
    more |= {"browse_name": standard_name(path), "data_type": data_type, "public": True}
    return constant(path, meaning, Type.ExtensionObject, value, **more)


def analog(
    path: str,
    meaning: str,
    unit: str,
    read: Reading,
    limits: tuple[float, float] | None = None,
    **more: Any,
) -> Iterator[Variable]:
    """Yield a number with its unit and range, where it has them."""
    ids = ua.ObjectIds
    plain = ids.AnalogUnitType if unit else ids.BaseDataVariableType
    definition = ids.AnalogItemType if limits else plain
    yield Variable(path, meaning, Type.Double, read, definition=definition, **more)
    if unit:
        units = _engineering_units(unit)
        yield _structure(f"{path}.EngineeringUnits", "The unit.", units, ids.EUInformation)
    if limits:
        span = ua.Range(*map(float, limits))
        yield _structure(f"{path}.EURange", "The range of the value.", span, ids.Range)


def _engineering_units(unit: str) -> ua.EUInformation:
    code, symbol, name = _UNITS.get(unit, ("", unit, unit))
    unit_id = int.from_bytes(code.encode()) if code else _NO_CODE
    return ua.EUInformation(
        _UNITS_NAMESPACE, unit_id, ua.LocalizedText(symbol), ua.LocalizedText(name)
    )
