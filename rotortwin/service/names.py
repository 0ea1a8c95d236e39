"""The names of a plant's machines, and the options that begin with one: `NAME=VALUE`."""

import os
import re
from collections.abc import Collection, Iterable, Sequence

from rotortwin.errors import InputError, suggest

TWIN = "Twin"
"""The machine that was given no name."""
LONGEST = 40

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
_STANDARD_NODES = ("server", "machines", "aliases", "locations", "deviceset")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


def is_plant(names: Iterable[str]) -> bool:
    """Return whether labels, folders and lines must say which machine they are of."""
    return list(names) != [TWIN]


def check_names(names: Iterable[str]) -> None:
    """A name becomes the first part of node ids, a folder, a label and a part of a URL."""
    seen: dict[str, str] = {}
    for name in names:
        if flaw := _flaw(name):
            raise InputError(f"a machine cannot be called '{name}': {flaw}.")
        if other := seen.get(name.lower()):
            alike = "" if other == name else f" and '{other}', which differ only in their case"
            raise InputError(f"two machines are called '{name}'{alike}. Give each its own name.")
        seen[name.lower()] = name


def _flaw(name: str) -> str:
    if "." in name:
        return "a dot parts the levels of a node's id"
    if not _NAME.fullmatch(name) or len(name) > LONGEST:
        return f"begin with a letter, and use up to {LONGEST} of A to Z, a to z, 0 to 9, _ and -"
    if name.lower() in _STANDARD_NODES:
        return "OPC UA has a node of that name"
    if name.endswith("Type"):
        return "the ids that end in 'Type' are those of the types"
    if _WINDOWS_DEVICE.fullmatch(name.lower()):
        return "Windows allows no folder of that name"
    return ""


def split_file(text: str) -> tuple[str | None, str]:
    """Return the name, if any, and the file. A file's own path may hold '='."""
    name, equals, file = text.partition("=")
    is_a_file = os.path.isfile(text.partition("::")[0])  # noqa: PTH113 (Path's raises for some)
    return (name, file) if equals and not is_a_file else (None, text)


def by_machine(option: str, texts: Sequence[str], names: Collection[str]) -> dict[str | None, str]:
    """Return an option's value for each machine that it names, and under None one that names none.

    What stands before the '=' of a command or a URL has a colon, and so is never taken for a name.
    """
    values: dict[str | None, str] = {}
    for text in texts:
        first, equals, rest = text.partition("=")
        is_named = equals and (first in names or (is_plant(names) and _NAME.fullmatch(first)))
        name, value = (first, rest) if is_named else (None, text)
        if is_named and first not in names:
            advice = suggest(first, names)
            raise InputError(f"{option} {text}: there is no machine '{first}'. {advice}")
        if name in values and is_plant(names):
            raise InputError(f"{option} is given twice{f' for {name}' if name else ''}.")
        if name and not value:
            raise InputError(f"{option} {text}: nothing follows the '='.")
        values[name] = value
    return values
