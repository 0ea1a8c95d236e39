"""A result as text and plots, from which both the terminal's lines and a page are made."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from rotortwin.files.units import show

_NAMEPLATE = ("power", "voltage", "current", "set_current", "speed", "frequency", "mass")


class TextTable(NamedTuple):
    title: str
    header: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]


class Chart(NamedTuple):
    title: str
    figure: Any
    keys: Sequence[tuple[str, str, str]]
    """The legend: each entry's text, colour and shape."""
    is_half: bool = False
    """Two of them share a row."""


@dataclass(frozen=True)
class Section:
    title: str
    sentences: Sequence[str] = ()
    tables: Sequence[TextTable] = ()
    charts: Sequence[Chart] = ()


@dataclass(frozen=True)
class Sheet:
    title: str
    facts: Sequence[tuple[str, str]]
    """What was tested, on what, and when."""
    warnings: Sequence[str]
    sections: Sequence[Section]
    outcome: str = ""
    tone: str = ""
    """`pass`, `fail` or `error`, for the outcome's colour."""
    reasons: Sequence[str] = ()
    description: str = ""

    def shown_sections(self) -> Iterator[Section]:
        return (each for each in self.sections if each.sentences or each.tables or each.charts)


def nameplate_text(facts: Mapping[str, Sequence[Any]]) -> str:
    return ", ".join(show(*facts[name]) for name in _NAMEPLATE if name in facts)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def date_text(stamp: str) -> str:
    return f"{datetime.fromisoformat(stamp).astimezone(UTC):%Y-%m-%d %H:%M} UTC"
