"""Finds a machine by its built-in name or its file."""

from importlib import import_module
from pathlib import Path

from rotortwin.errors import suggest
from rotortwin.scenarios.document import Document
from rotortwin.scenarios.user_files import files_by_name, find_file
from rotortwin.twin.machine import Machine

BUILTIN_MACHINES = Path(__file__).parent / "builtin" / "machines"
KINDS = ("induction", "dc", "amb")
"""Each is a module of `machine_files`, with `read(document) -> Machine`."""


def builtin_machines() -> dict[str, Path]:
    return files_by_name(BUILTIN_MACHINES, ".yaml")


def find_machine(name: str | Path, folder: Path = Path()) -> Path:
    """Return the file of the built-in machine `name`, or that file, relative to `folder`."""
    return find_file(name, builtin_machines(), "machine", folder)


def load_machine(name: str | Path, folder: Path = Path()) -> Machine:
    return read_machine(Document(find_machine(name, folder)))


def read_machine(document: Document) -> Machine:
    kind = document.data.pop("kind", None)
    kind = kind.lower() if isinstance(kind, str) else kind
    if kind not in KINDS:
        cause = "'kind' is missing." if kind is None else f"unknown kind of machine {kind!r}."
        raise document.error(["kind"], f"{cause} {suggest(str(kind), KINDS)}")
    with document.at():
        return import_module(f"rotortwin.scenarios.machine_files.{kind}").read(document)
